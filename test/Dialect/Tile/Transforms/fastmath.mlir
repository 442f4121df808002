// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-expand-math --tile-check-each | FileCheck %s

// The mode survives promotion.
// CHECK-LABEL: @fast
// CHECK: %[[POWER:.*]] = tile.mul
// CHECK-NEXT: %[[E:.*]] = tile.exp2 %[[POWER]] {flush}
// CHECK: %[[RECIPROCAL:.*]] = tile.div
// CHECK-NEXT: tile.mul %{{.*}}, %[[RECIPROCAL]]
tile.kernel @fast(%x: view<f16[100]>, %y: view<f32[100]>, %n: i32) {
  %v = tile.load %x
  %e = tile.exp %v {fastmath}
  %share = tile.div %e, %n {fastmath}
  tile.store %share, %y
}

// -----

tile.kernel @other(%x: f32) {
  // expected-error @+1 {{has no 'fastmath'; exp, exp2 and div do}}
  %twice = tile.add %x, %x {fastmath}
}
