// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-set-target=target=npu --tile-tiling --tile-check-each \
// RUN:   | FileCheck %s --check-prefix=NPU
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null
// RUN: tile-opt %s --tile-masking | tile-opt --tile-to-threads -o /dev/null
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// What one program does with its tiles; `grid [1] warps 4` keeps it from being
// split, which split.mlir tests.

// REMARK: axis 1, of extent N, is looped in sub-blocks of 64

// An example fixes the size class, which becomes the guard.
// CHECK-LABEL: @size_class
// CHECK-NEXT: where [N >= 769, N <= 831]
// CHECK: tile.load %x other %{{.*}} : f32[N pad 832]
tile.kernel @size_class(%x: view<f32[N]>, %y: view<f32>) example [N = 781] {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  tile.store %top, %y
}

// CHECK-LABEL: @bounded
// CHECK: tile.load %x : f32[600 pad 640]
// CHECK: tile.load %z : f32[N pad 104]
// CHECK: tile.load %w : f32[8, 176]
// NPU-LABEL: @bounded
// NPU: tile.load %x : f32[600]
tile.kernel @bounded(%x: view<f32[600]>, %z: view<f32[N]>, %w: view<f32[8, 176]>)
    where [N <= 100] {
  %a = tile.load %x
  tile.store %a, %x
  %b = tile.load %z
  tile.store %b, %z
  %c = tile.load %w
  tile.store %c, %w
}

// Each row's maximum is found once, before the loop that subtracts it. The
// kernel may still run in place.
// CHECK-LABEL: @whole_tensors(
// CHECK-NOT: where
// CHECK: tile.for %{{.*}} = 0 to M step 64 parallel {
// CHECK:   tile.for %{{.*}} = 0 to N step 64 parallel carry
// CHECK:     tile.reduce max {{.*}} mask {{.*}} schedule partial : f32[64]
// CHECK:   tile.for %{{.*}} = 0 to N step 64 parallel {
// CHECK:     tile.store
// NPU-LABEL: @whole_tensors(
// NPU: tile.load %{{.*}} : f32[64, 128]
tile.kernel @whole_tensors(%x: view<f32[M, N]>, %y: view<f32[M, N]>) grid [1] warps 4 {
  %v = tile.load %x
  %top = tile.reduce max %v over [1]
  %tops = tile.broadcast %top along [0] : f32[M, N]
  %result = tile.sub %v, %tops
  tile.store %result, %y
}

// Both stores see the old x, so they share one loop.
// CHECK-LABEL: @two_stores(
// CHECK: tile.reduce sum
// CHECK: tile.for
// CHECK-COUNT-1: tile.load
// CHECK-NOT: tile.for
// CHECK-COUNT-2: tile.store
tile.kernel @two_stores(%x: view<i32[N]>, %y: view<i32[N]>) grid [1] warps 4 {
  %v = tile.load %x
  %twice = tile.add %v, %v
  tile.store %twice, %x
  %sum = tile.reduce sum %twice over [0]
  %result = tile.sub %twice, %sum
  tile.store %result, %y
}

// Done in parts, a reversal cannot be in place.
// CHECK-LABEL: @reversal(
// CHECK: where [x.address ne y.address]
tile.kernel @reversal(%x: view<i32[N]>, %y: view<i32[N]>) grid [1] warps 4 {
  %back = tile.slice %x axis 0 step -1
  %v = tile.load %back
  tile.store %v, %y
}

// CHECK-LABEL: @product(
// CHECK: tile.for %{{.*}} = 0 to K step 64 parallel carry
// CHECK:   tile.dot {{.*}} : f32[64, 64]
tile.kernel @product(%a: view<f32[M, K]>, %b: view<f32[K, N]>, %c: view<f32[M, N]>) grid [1] warps 4 {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %result = tile.dot %lhs, %rhs
  tile.store %result, %c
}

// CHECK-LABEL: @by_index(
// CHECK: tile.buffer_store %{{.*}}, %y[N - %{{.*}} - d0 - 1] mask
tile.kernel @by_index(%y: view<index[N]>) grid [1] warps 4 {
  %iota = tile.index d0 * d0 : index[N]
  tile.buffer_store %iota, %y[N - 1 - d0]
}

// CHECK-LABEL: @static_but_large(
// CHECK: tile.for %{{.*}} = 0 to 20000 step 4096 parallel
tile.kernel @static_but_large(%x: view<i32[20000]>) grid [1] warps 4 {
  %v = tile.load %x
  %negated = tile.neg %v
  tile.store %negated, %x
}
