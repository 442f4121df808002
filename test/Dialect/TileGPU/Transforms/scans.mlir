// RUN: tile-opt %s --tile-distribute | FileCheck %s
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null

// Runs in registers, then lanes, then one total for each warp. The reduction
// takes the scan's total, and needs no shuffles or memory of its own.
// CHECK-LABEL: @row
// CHECK: tile.scan sum %{{.*}} axis 1
// CHECK-COUNT-5: tile_gpu.shuffle
// CHECK-NOT: tile_gpu.shuffle
// CHECK: tile.declare shared : view<i32[4]>
// CHECK-NOT: {{tile_gpu.shuffle|tile.declare}}
tile.kernel @row(%x: view<i32[1024]>, %y: view<i32[1024]>, %total: view<i32>)
    where [x.stride0 == 1, x.address mod 16 == 0] {
  %v = tile.load %x
  %sum = tile.reduce sum %v over [0]
  %sums = tile.scan sum %v axis 0
  tile.store %sums, %y
  tile.store %sum, %total
}

// CHECK-LABEL: @columns
tile.kernel @columns(%x: view<f32[24, 8]>, %y: view<f32[24, 8]>, %top: view<f32[1, 8]>) warps 2 {
  %v = tile.load %x
  %tops = tile.scan max %v axis 0 reverse
  %last = tile.reduce max %v over [0] keep
  tile.store %tops, %y
  tile.store %last, %top
}

#mixed = #tile_gpu.layout<[lane 2:1], [lane 4:8, register 3:2, warp 2:2, register 2:1, lane 2:4]
                          replicas [warp 2:1, lane 2:2]>

// CHECK-LABEL: @any_layout
tile.kernel @any_layout(%x: view<i32[2, 96]>, %y: view<i32[2, 96]>) {
  %v = tile.load %x : i32[2, 96] in #mixed
  %forwards = tile.scan sum %v axis 1
  %backwards = tile.scan sum %forwards axis 1 reverse
  tile.store %backwards, %y
}

// A thread's own scan is a chain.
// CHECK-LABEL: @in_thread
tile.kernel @in_thread(%x: view<i32[3, 4]>, %y: view<i32[3, 4]>) threads [1] {
  %v = tile.load %x
  %down = tile.scan sum %v axis 0
  %left = tile.scan min %down axis 1 reverse
  tile.store %left, %y
}
