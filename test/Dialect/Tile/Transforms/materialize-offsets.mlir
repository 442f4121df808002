// RUN: tile-opt %s --tile-materialize-offsets --tile-check-each | FileCheck %s \
// RUN:   --implicit-check-not='tile.{{load|store|tile |buffer_|valid}}'
// RUN: tile-opt %s --tile-set-target=target=npu --tile-materialize-offsets --tile-check-each -o /dev/null

// Nothing bounds a stride, so the offset needs 64 bits.
// CHECK-LABEL: @general
// CHECK: %[[BASE:.*]] = tile.advance %x_ptr by program.x * x.stride0 * 64
// CHECK: tile.read %[[BASE]][x.stride0 * d0] if [{{.*}}program.x * 64 + d0 < N] : f32[64]
// CHECK-NOT: tile.advance
// CHECK: tile.write %{{.*}}, %[[BASE]][x.stride0 * d0]
tile.kernel @general(%x: view<f32[N]>) warps 1 {
  %blocks = tile.tile %x [64]
  %block = tile.program %blocks
  %v = tile.load %block
  tile.store %v, %block
}

// A variant states the loosest bound under which it fits in 32.
// CHECK-LABEL: @guarded
// CHECK-NEXT: where [x.stride0 >= 0, x.stride0 <= 33554432]
// CHECK: tile.read %x_ptr[x.stride0 * d0] {{.*}}narrow
tile.kernel @guarded(%x: view<f32[64]>) example [x.stride0 = 3] {
  %v = tile.load %x
  tile.store %v, %x
}

// CHECK-LABEL: @wide
// CHECK-NOT: {{where|narrow}}
tile.kernel @wide(%x: view<f32[2]>) example [x.stride0 = 4294967296] {
  %v = tile.load %x
  tile.store %v, %x
}

// Flattening contiguous rows leaves no division in the offset.
// CHECK-LABEL: @flat
// CHECK: tile.read %x_ptr[d0] if
tile.kernel @flat(%x: view<f32[4, 6]>) where [x.stride0 == 6, x.stride1 == 1] {
  %flat = tile.flatten %x
  %v = tile.load %flat
  tile.store %v, %flat
}

// CHECK-LABEL: @hoisted
// CHECK: %[[ROW:.*]] = tile.index program.x floordiv K
// CHECK: %[[BASE:.*]] = tile.advance %x_ptr by %[[ROW]] * x.stride0
// CHECK: tile.for
// CHECK-NEXT: tile.read %[[BASE]][0] if {{.*}} other %
tile.kernel @hoisted(%x: view<f32[M]>, %y: view<f32[M, K, 3]>) grid [M * K] {
  %five = tile.constant 5
  %filled = tile.fill %x with %five
  tile.for %i = 0 to 3 {
    %v = tile.buffer_load %filled[program.x floordiv K] protected
    tile.buffer_store %v, %y[program.x floordiv K, program.x mod K, %i]
  }
}

// CHECK-LABEL: @valid
// CHECK: tile.test [d0 >= 2, d0 <= N + 1] : i1[16]
tile.kernel @valid(%x: view<f32[N]>, %y: view<i1[16]>) {
  %padded = tile.view %x [16] at [d0 - 2]
  %inside = tile.valid %padded
  tile.store %inside, %y
}
