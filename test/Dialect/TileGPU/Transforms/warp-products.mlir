// RUN: tile-opt %s --tile-select-mma --tile-assign-layouts | FileCheck %s --check-prefix=DECIDED
// RUN: tile-opt %s --tile-select-mma -o /dev/null --remarks-filter=tile-select-mma \
// RUN:   --remark-format=emitRemark 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-select-mma --tile-distribute | FileCheck %s
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null

module attributes {tile.target = "sm_80"} {

// The second product takes its lhs from the registers of the first.
// REMARK-COUNT-2: the dot is an mma of 2 warps
// DECIDED: #[[SUMS:.*]] = #tile_gpu.layout<[warp 2:1, register 2:4, lane 8:4], [register 2:2, lane 4:1, register 2:1]>
// DECIDED-LABEL: @chained
// DECIDED-COUNT-2: tile.dot {{.*}}tile_gpu.mma = "mma"{{.*}} in #[[SUMS]]
// CHECK-LABEL: @chained
// CHECK-COUNT-3: tile.declare shared {tile_gpu.swizzled}
// CHECK-NOT: tile.declare
// CHECK: tile_gpu.barrier
// CHECK-COUNT-2: tile_gpu.ldmatrix
// CHECK-COUNT-2: tile_gpu.mma(
// CHECK: tile_gpu.ldmatrix
// CHECK-NOT: tile_gpu.ldmatrix
// CHECK-COUNT-2: tile_gpu.mma(
tile.kernel @chained(%a: view<f16[32, 16]>, %b: view<f16[16, 16]>, %c: view<f32[32, 16]>) warps 2 {
  %x = tile.load %a
  %y = tile.load %b
  %first = tile.dot %x, %y : f32[32, 16]
  %halves = tile.cast %first : f16[32, 16]
  %second = tile.dot %halves, %y : f32[32, 16]
  tile.store %second, %c
}

// REMARK: the dot does without tensor cores, as they do not take its types
// DECIDED-LABEL: @floats
// DECIDED: tile.dot {{.*}}tile_gpu.mma = "fma"
// CHECK-LABEL: @floats
// CHECK-COUNT-2: tile.declare shared {tile_gpu.swizzled}
// CHECK-COUNT-2: tile.dot {{.*}} : f32[4, 4]
tile.kernel @floats(%a: view<f32[32, 8]>, %b: view<f32[8, 64]>, %c: view<f32[32, 64]>)
    where [a.stride0 == 8, a.stride1 == 1, a.address mod 16 == 0,
           b.stride0 == 64, b.stride1 == 1, b.address mod 16 == 0] {
  %x = tile.load %a
  %y = tile.load %b
  %product = tile.dot %x, %y
  tile.store %product, %c
}

// REMARK: the dot does without tensor cores, as they need rows in sixteens
// CHECK-LABEL: @short
// CHECK-NOT: tile_gpu.swizzled
tile.kernel @short(%a: view<f16[8, 16]>, %b: view<f16[16, 16]>, %c: view<f32[8, 16]>) {
  %x = tile.load %a
  %y = tile.load %b
  %product = tile.dot %x, %y : f32[8, 16]
  tile.store %product, %c
}

}
