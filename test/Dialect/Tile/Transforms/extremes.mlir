// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-set-target=target=npu --tile-tiling --tile-check-each -o /dev/null
// RUN: tile-opt %s --tile-masking --tile-check-each | FileCheck %s --check-prefix=MASKS

// Each part subtracts its own maximum, and the second step rescales the sums
// without reading x.
// REMARK: each with its own extreme: one online pass
// CHECK-LABEL: @online_sum(
// CHECK: steps [(N + 63) floordiv 64, 1]
// CHECK: tile.view %x
// CHECK: tile.reduce max
// CHECK: tile.reduce sum
// CHECK-NOT: tile.view %x
// CHECK: tile.exp
// CHECK-NEXT: tile.mul
// CHECK-NOT: tile.view %x
tile.kernel @online_sum(%x: view<f32[N]>, %y: view<f32>) elements 64 {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  %tops = tile.broadcast %top : f32[N]
  %shifted = tile.sub %v, %tops
  %e = tile.exp %shifted
  %total = tile.reduce sum %e over [0]
  tile.store %total, %y
}

// REMARK: each with its own extreme: one online pass
// CHECK-LABEL: @online_argmax(
// CHECK: tile.view %x
// CHECK: tile.reduce max
// CHECK: tile.reduce min
// CHECK: program.y == 1
// CHECK-NOT: tile.view %x
tile.kernel @online_argmax(%x: view<f32[N]>, %y: view<index>) elements 64 {
  %v = tile.load %x
  %at = tile.reduce argmax %v over [0]
  tile.store %at, %y
}

// Padding reads as the identity, so the reduction needs no mask.
// CHECK-LABEL: @filled(
// CHECK: %[[LOWEST:.*]] = tile.constant -inf
// CHECK: tile.load %x other %[[LOWEST]]
// MASKS-LABEL: @filled(
// MASKS: %[[V:.*]] = tile.read {{.*}} other
// MASKS-NEXT: tile.reduce max %[[V]] over [0] schedule
tile.kernel @filled(%x: view<f32[100]>, %y: view<f32>) {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  tile.store %top, %y
}
