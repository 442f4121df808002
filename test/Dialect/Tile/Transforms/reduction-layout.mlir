// RUN: tile-opt %s --tile-reduction-layout --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-set-target=target=npu --tile-reduction-layout --tile-check-each \
// RUN:   | FileCheck %s --check-prefix=NPU

// CHECK-LABEL: @persistent
// CHECK: tile.load %x order [1, 0]
// CHECK: tile.reduce sum %{{.*}} over [1] schedule persistent
tile.kernel @persistent(%x: view<f32[8, 64]>, %y: view<f32[8]>) {
  %v = tile.load %x
  %sum = tile.reduce sum %v over [1]
  tile.store %sum, %y
}

// The loop keeps an accumulator for each lane, and reduces once at the end.
// CHECK-LABEL: @looped
// CHECK: %[[LANES:.*]] = tile.for {{.*}} carry
// CHECK-NOT: tile.reduce
// CHECK:   tile.max %{{.*}} : f32[4096]
// CHECK: tile.reduce max %[[LANES]] over [0] schedule looped : f32
tile.kernel @looped(%x: view<f32[N]>, %y: view<f32>) {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  tile.store %top, %y
}

// CHECK-LABEL: @column_major
// CHECK: tile.load %x order [0, 1]
// CHECK: tile.store %{{.*}}, %x order [0, 1]
tile.kernel @column_major(%x: view<f32[32, 32]>) where [x.stride0 == 1, x.stride1 == 32] {
  %v = tile.load %x
  tile.store %v, %x
}

// Where accesses disagree, each keeps its order if threads can exchange lanes.
// Otherwise the store wins.
// CHECK-LABEL: @disagree
// CHECK: tile.load %{{.*}} order [0, 1]
// CHECK: tile.store %{{.*}} order [1, 0]
// NPU-LABEL: @disagree
// NPU: tile.load %{{.*}} order [1, 0]
// NPU: tile.store %{{.*}} order [1, 0]
tile.kernel @disagree(%x: view<f32[32, 32]>, %y: view<f32[32, 32]>) {
  %transposed = tile.permute %x [1, 0]
  %v = tile.load %transposed
  tile.store %v, %y
}

// CHECK-LABEL: @stated
// CHECK: tile.store %{{.*}}, %x order [0, 1]
tile.kernel @stated(%x: view<f32[32, 32]>) {
  %v = tile.load %x order [0, 1]
  tile.store %v, %x
}
