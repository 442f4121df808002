// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-set-target=target=npu --tile-tiling --tile-check-each -o /dev/null
// RUN: tile-opt %s --tile-materialize-offsets --tile-check-each | FileCheck %s --check-prefix=OFFSETS
// RUN: tile-opt %s --tile-to-threads --tile-check-each | FileCheck %s --check-prefix=VECTORS

// REMARK: "2 axes are merged into one of extent M * N"
// CHECK-LABEL: @merged(
// CHECK-NEXT: grid [(M * N + 255) floordiv 256]
// OFFSETS-LABEL: @merged(
// OFFSETS: tile.advance %x_ptr by program.x * 256{{$}}
// OFFSETS: tile.read %{{.*}}[d0]
// OFFSETS: tile.write %{{.*}}[d0]
tile.kernel @merged(%x: view<f32[M, N]>, %y: view<f32[M, N]>)
    where [x.stride0 == N, x.stride1 == 1, y.stride0 == N, y.stride1 == 1, N >= 1]
    elements 256 {
  %v = tile.load %x
  tile.store %v, %y
}

// CHECK-LABEL: @gaps(
// CHECK: tile.load %{{.*}} : f32[4, 64]
tile.kernel @gaps(%x: view<f32[M, 64]>, %y: view<f32[M, 64]>)
    where [x.stride0 == 80, x.stride1 == 1, y.stride0 == 64, y.stride1 == 1] elements 256 {
  %v = tile.load %x
  tile.store %v, %y
}

// CHECK-LABEL: @flattened(
// CHECK-NEXT: grid [(M * N + 255) floordiv 256]
// OFFSETS-LABEL: @flattened(
// OFFSETS: tile.advance %x_ptr by program.x * 256{{$}}
// OFFSETS: tile.read %{{.*}}[d0]
// OFFSETS: tile.write %{{.*}}[d0]
tile.kernel @flattened(%x: view<f32[M, N]>, %y: view<f32[M * N]>)
    where [x.stride0 == N, x.stride1 == 1, y.stride0 == 1, N >= 1] elements 256 {
  %v = tile.load %x
  %r = tile.reshape %v : f32[M * N]
  tile.store %r, %y
}

// The store splits its axis as the load does, so neither divides.
// CHECK-LABEL: @reshape_undone(
// CHECK-NOT: {{floordiv|mod|gather}}
// CHECK: tile.view %y [M, 32, 20] at [d0, d1 * 20 + d2]
tile.kernel @reshape_undone(%x: view<f32[M, 32, 20]>, %y: view<f32[M, 640]>)
    where [x.stride1 == 24, x.stride2 == 1, y.stride1 == 1] elements 1024 {
  %v = tile.load %x
  %r = tile.reshape %v : f32[M, 640]
  tile.store %r, %y
}

// CHECK-LABEL: @cat(
// CHECK-NOT: {{tile.select|tile.gather}}
// CHECK: tile.view %z [M, 64] at [d0, d1]
// CHECK-NOT: {{tile.select|tile.gather}}
// CHECK: tile.view %z [M, 32] at [d0, d1 + 64]
tile.kernel @cat(%x: view<f32[M, 64]>, %y: view<f32[M, 32]>, %z: view<f32[M, 96]>) elements 256 {
  %a = tile.load %x
  %b = tile.load %y
  %r = tile.cat %a, %b axis 1
  tile.store %r, %z
}

// Each lane of the window is a tile. The one at offset 1 is misaligned, so a
// thread takes three of its four elements from the aligned vector.
// CHECK-LABEL: @window(
// CHECK-COUNT-6: tile.load %{{.*}} : i32[1024]
// CHECK-COUNT-5: tile.max
// CHECK-NOT: tile.reduce
// VECTORS-LABEL: @window(
// VECTORS: %[[VECTOR:.*]] = tile.read %{{.*}}[d0] aligned : i32[4]
// VECTORS-NEXT: tile.extract %[[VECTOR]][1]
// VECTORS-NEXT: tile.extract %[[VECTOR]][2]
// VECTORS-NEXT: tile.extract %[[VECTOR]][3]
// VECTORS-NEXT: tile.read %{{.*}}[4] : i32
tile.kernel @window(%x: view<i32[3, 1028]>, %y: view<i32[2, 1024]>)
    where [x.stride0 == 1028, x.stride1 == 1, x.address mod 16 == 0,
           y.stride0 == 1024, y.stride1 == 1, y.address mod 16 == 0]
    warps 8 elements 1024 attributes {tile_gpu.staged = false} {
  %windows = tile.view %x [2, 1024, 2, 3] at [d0 + d2, d1 + d3]
  %v = tile.load %windows
  %r = tile.reduce max %v over [2, 3]
  tile.store %r, %y
}
