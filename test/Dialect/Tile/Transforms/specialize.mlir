// RUN: tile-opt %s --tile-specialize --tile-specialize --tile-check-each | FileCheck %s

// With no example: an aligned variant, then the general one. A second run adds
// nothing.
// CHECK-LABEL: @any_aligned
// CHECK-NEXT: variant_of @any
// CHECK-NEXT: where [x.stride1 == 1, x.address mod 16 == 0, x.stride0 mod 8 == 0, N mod 8 == 0]
// CHECK-NEXT: example []
// CHECK-NOT: tile.kernel
// CHECK: tile.kernel @any(%x: view<bf16[M, N]>, %unused: view<f32[N]>) {
tile.kernel @any(%x: view<bf16[M, N]>, %unused: view<f32[N]>) {
  %v = tile.load %x
  tile.store %v, %x
}

// CHECK-LABEL: @column_major
// CHECK-NEXT: where [x.stride1 ne 1, x.stride0 == 1, x.address mod 16 == 0, M mod 4 + x.stride1 mod 4 >= 1, M mod 2 == 0, x.stride1 mod 2 == 0]
tile.kernel @column_major(%x: view<f32[M, N]>)
    example [M = 6, N = 5, x.stride0 = 1, x.stride1 = 6, x.address = 0] {
  %v = tile.load %x
  tile.store %v, %x
}

// What the example refutes is ruled out, so aligned launches get their own variant.
// CHECK-LABEL: @misaligned
// CHECK-NEXT: where [x.stride0 == 1, x.address mod 16 >= 1, N mod 2 + x.address mod 8 >= 1]
tile.kernel @misaligned(%x: view<f32[N]>) example [N = 64, x.stride0 = 1, x.address = 4] {
  %v = tile.load %x
  tile.store %v, %x
}

// CHECK-LABEL: @strided
// CHECK-NEXT: where [x.stride0 ne 1]
tile.kernel @strided(%x: view<f32[N]>) example [N = 64, x.stride0 = 2, x.address = 0] {
  %v = tile.load %x
  tile.store %v, %x
}
