// RUN: tile-opt %s --split-input-file --tile-set-target=target=cpu128 --tile-expand-indices --tile-check-each \
// RUN:   | FileCheck %s

// The scan shares the loop of its store, and so needs no buffer.
// CHECK-LABEL: @scan(
// CHECK-NOT: tile.declare
// CHECK: tile.for
// CHECK: tile.gather %{{.*}}[d0 - 1] other
// CHECK: tile.gather %{{.*}}[d0 - 2] other
// CHECK: tile.gather %{{.*}}[d0 - 4] other
// CHECK: %[[CARRY:.*]] = tile.gather %{{.*}}[7]
// CHECK: tile.write
// CHECK: tile.yield %[[CARRY]]
tile.kernel @scan(%x: view<f32[64]>, %y: view<f32[64]>) where [x.stride0 == 1, y.stride0 == 1] {
  %v = tile.load %x
  %sums = tile.scan sum %v axis 0
  tile.store %sums, %y
}

// -----

// The near swap stays in registers, under a mask that no iteration changes. The far one reads a
// whole vector.
// CHECK-LABEL: @swaps(
// CHECK: %[[ODD:.*]] = tile.g{{[et]}} {{.*}} : i1[8]
// CHECK: tile.for
// CHECK: %[[V:.*]] = tile.read %{{.*}}[d0] : i32[8]
// CHECK-NEXT: tile.gather %[[V]][
// CHECK: tile.select %[[ODD]]
// CHECK: tile.for
// CHECK: %[[FAR:.*]] = tile.read %{{.*}}[d0{{.*}}] : i32[8]
// CHECK-NEXT: tile.gather %[[FAR]][
tile.kernel @swaps(%x: view<i32[64]>) where [x.stride0 == 1] {
  %v = tile.load %x
  %near = tile.gather %v[d0 + 1 - 2 * (d0 mod 2)] : i32[64]
  %odd = tile.test [d0 mod 2 >= 1] : i1[64]
  %picked = tile.select %odd, %near, %v
  %far = tile.gather %picked[63 - d0] : i32[64]
  tile.store %far, %x
}
