// RUN: tile-opt %s --tile-set-target=target=cpu256 --tile-vectorize --tile-masking -o %t
// RUN: FileCheck %s --check-prefix=SPLIT < %t
// RUN: tile-opt %t --tile-expand-indices --tile-check-each | FileCheck %s --implicit-check-not=' if ['

// The interior has no masks, and the edge ends with the view, not with the block.
// SPLIT-LABEL: @runs
// SPLIT: tile.for %{{.*}} = 0 to min(
// SPLIT-NOT: if [
// SPLIT: tile.for %{{.*}} to min({{.*}}N{{.*}}) step 16
// SPLIT: tile.write {{.*}} if [

// CHECK-LABEL: @runs
// CHECK: tile.for
// CHECK: tile.read %{{.*}}[d0 * 2] : f32[16]
// CHECK: tile.write %{{.*}}[d0]{{$}}
// CHECK: tile.for
// CHECK: %[[MASK:.*]] = tile.ge {{.*}} : i1[16]
// CHECK: tile.write %{{.*}}[d0] mask
tile.kernel @runs(%x: view<f32[N]>, %y: view<f32[N]>)
    where [x.stride0 == 2, y.stride0 == 1, x.address ne y.address] {
  %xs = tile.tile %x [256]
  %ys = tile.tile %y [256]
  %from = tile.program %xs
  %to = tile.program %ys
  %v = tile.load %from
  tile.store %v, %to
}

// The offsets of a gather are narrow where proven, and computed before the loop.
// CHECK-LABEL: @gathers
// CHECK: %[[OFFSETS:.*]] = tile.mul {{.*}} : i32[16]
// CHECK: tile.for
// CHECK: tile.read %{{.*}}[%[[OFFSETS]]] : i32[16]
tile.kernel @gathers(%x: view<i32[64]>, %y: view<i32>) where [x.stride0 >= 0, x.stride0 <= 1000] {
  %v = tile.load %x
  %sum = tile.reduce sum %v over [0]
  tile.store %sum, %y
}
