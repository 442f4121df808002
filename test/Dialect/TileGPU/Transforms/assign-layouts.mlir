// RUN: tile-opt %s --tile-assign-layouts --tile-check-each --mlir-print-local-scope | FileCheck %s

// A stated `grid` and `elements` keep tiling from cutting the tiles anew.

// A warp takes a row, in runs of 16 bytes, so the reduction stays in the warp.
// CHECK-LABEL: @rows
// CHECK: warps 4
// CHECK: bf16[4, 768] in #tile_gpu.layout<[warp 4:1], [register 3:8, lane 32:1, register 8:1]>
// CHECK: tile.reduce {{.*}} f32[4] in #tile_gpu.layout<[warp 4:1] replicas [lane 32:1]>
// CHECK-NOT: convert_layout
tile.kernel @rows(%x: view<bf16[4, 768]>, %y: view<f32[4]>) grid [1] elements 16384
    where [x.stride0 == 768, x.stride1 == 1, x.address mod 16 == 0] {
  %v = tile.load %x
  %sum = tile.reduce sum %v over [1]
  tile.store %sum, %y
}

// Each of two accesses that disagree keeps its own contiguous axis.
// CHECK-LABEL: @transpose
// CHECK: tile_gpu.convert_layout
tile.kernel @transpose(%x: view<f32[32, 32]>, %y: view<f32[32, 32]>) {
  %v = tile.load %x
  %t = tile.broadcast %v along [1, 0] : f32[32, 32]
  tile.store %t, %y
}

// A small operand of a large tile is loaded where it is needed.
// CHECK-LABEL: @replication
// CHECK: f32[1024] in #tile_gpu.layout<[register 8:1, warp 4:1, lane 32:1]>
// CHECK: f32[2, 4, 1024] in #tile_gpu.layout<[register 2:32], [register 4:8], [register 8:1, warp 4:1, lane 32:1]>
tile.kernel @replication(%x: view<f32[1024]>, %y: view<f32[2, 4, 1024]>) grid [1] warps 4 {
  %v = tile.load %x
  %all = tile.broadcast %v : f32[2, 4, 1024]
  tile.store %all, %y
}

#stated = #tile_gpu.layout<[lane 32:1, register 3:1] replicas [warp 2:1]>

// CHECK-LABEL: @stated
// CHECK: warps 2
// CHECK: f32[96] in #tile_gpu.layout<[lane 32:1, register 3:1] replicas [warp 2:1]>
tile.kernel @stated(%x: view<f32[96]>) {
  %v = tile.load %x : f32[96] in #stated
  %negated = tile.neg %v
  tile.store %negated, %x
}

// Eight warps take a row that leaves each thread whole wide accesses.
// CHECK-LABEL: @even_row
// CHECK: warps 8
// CHECK-LABEL: @uneven_row
// CHECK: warps 4
tile.kernel @even_row(%x: view<bf16[4096]>, %y: view<bf16[4096]>) grid [1] elements 16384 {
  %v = tile.load %x
  tile.store %v, %y
}
tile.kernel @uneven_row(%x: view<bf16[5120]>, %y: view<bf16[5120]>) grid [1] elements 16384 {
  %v = tile.load %x
  tile.store %v, %y
}

// With an odd factor, a shorter run leaves no warp idle.
// CHECK-LABEL: @odd_factor
// CHECK: bf16[3584] in #tile_gpu.layout<[register 7:4, warp 4:1, lane 32:1, register 4:1]>
tile.kernel @odd_factor(%x: view<bf16[3584]>) grid [1] elements 16384 where [x.stride0 == 1, x.address mod 16 == 0] {
  %v = tile.load %x
  %negated = tile.neg %v
  tile.store %negated, %x
}

// Where there are rows for all threads, a row takes few lanes.
// CHECK-LABEL: @short_rows
// CHECK: f32[16, 256] in #tile_gpu.layout<[warp 4:1, lane 4:8], [register 8:4, lane 8:1, register 4:1]>
tile.kernel @short_rows(%x: view<f32[16, 256]>, %y: view<f32[16]>) grid [1] elements 16384
    where [x.stride0 == 256, x.stride1 == 1, x.address mod 16 == 0] {
  %v = tile.load %x
  %sum = tile.reduce sum %v over [1]
  tile.store %sum, %y
}

// Two blocks of 512 threads have 64 registers for each, which is room for a row.
// CHECK-LABEL: @resident
// CHECK: warps 16
// CHECK-SAME: tile_gpu.resident = 2
tile.kernel @resident(%x: view<f32[16384]>) grid [1] elements 16384 {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  %rest = tile.sub %v, %top
  tile.store %rest, %x
}
