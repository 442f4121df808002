// RUN: tile-opt %s --tile-assign-layouts --mlir-print-local-scope | FileCheck %s --check-prefix=LAYOUT
// RUN: tile-opt %s --tile-distribute | FileCheck %s
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null

// The one access that disagrees gets a layout of its own. In shared memory,
// every 8 of its rows start 16 bytes later in the banks.
// LAYOUT-LABEL: @two_ways
// LAYOUT: tile.read {{.*}} order [0, 1] : bf16[64, 64] in #tile_gpu.layout<[lane 8:1, register 8:4],
// LAYOUT: tile_gpu.convert_layout
// LAYOUT-NOT: tile_gpu.convert_layout
// CHECK-LABEL: @two_ways
// CHECK: tile.declare shared : view<bf16[4160]>
tile.kernel @two_ways(%a: view<bf16[4096]>, %b: view<bf16[4096]>, %c: view<bf16[4096]>)
    where [a.stride0 == 1, b.stride0 == 1, c.stride0 == 1,
           a.address mod 16 == 0, b.address mod 16 == 0, c.address mod 16 == 0] {
  %pa = tile.address %a
  %pb = tile.address %b
  %pc = tile.address %c
  %y = tile.read %pb[d0 + d1 * 64] order [0, 1] : bf16[64, 64]
  %x = tile.read %pa[d0 * 64 + d1] order [1, 0] : bf16[64, 64]
  %sum = tile.add %x, %y
  tile.write %sum, %pc[d0 * 64 + d1] order [1, 0]
}

// Neighbours are in one thread, so only the far swap takes a shuffle.
// LAYOUT-LABEL: @network
// LAYOUT: tile_gpu.resident = 16
// LAYOUT: tile.min {{.*}} #tile_gpu.layout<[lane 4:8], [lane 8:1, register 32:1]>
// CHECK-LABEL: @network
// CHECK: tile.declare shared
// CHECK-NOT: {{tile.declare|shuffle}}
// CHECK: tile_gpu.shuffle %{{.*}} xor 1
// CHECK-NOT: shuffle
tile.kernel @network(%x: view<i32[4, 256]>) where [x.stride0 == 256, x.stride1 == 1, x.address mod 16 == 0] {
  %v0 = tile.load %x
  %g1 = tile.gather %v0[d0, d1 + 1 - (d1 mod 2) * 2] : i32[4, 256]
  %low = tile.min %v0, %g1
  %high = tile.max %v0, %g1
  %first = tile.test [d1 mod 2 == 0] : i1[4, 256]
  %v1 = tile.select %first, %low, %high
  %g2 = tile.gather %v1[d0, d1 + 3 - (d1 mod 4) * 2] : i32[4, 256]
  %v2 = tile.sub %v1, %g2
  %g3 = tile.gather %v2[d0, d1 + 63 - (d1 mod 64) * 2] : i32[4, 256]
  %v3 = tile.sub %v2, %g3
  tile.store %v3, %x
}

// A swap between warps goes through shared memory; a mere condition does not.
// CHECK-LABEL: @far_and_near
// CHECK: tile.declare shared
// CHECK-NOT: tile.declare
// CHECK: tile.select
tile.kernel @far_and_near(%x: view<i32[256]>, %fill: i32) warps 4 {
  %v = tile.load %x
  %flipped = tile.gather %v[255 - d0] : i32[256]
  %some = tile.gather %flipped[d0] if [d0 < 100] other %fill : i32[256]
  tile.store %some, %x
}
