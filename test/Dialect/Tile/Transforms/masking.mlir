// RUN: tile-opt %s --tile-masking --tile-check-each | FileCheck %s --implicit-check-not=' pad '
// RUN: tile-opt %s --tile-set-target=target=npu --tile-masking --tile-check-each -o /dev/null

// Stating `warps` keeps these small programs from being merged.
// CHECK-LABEL: @interior_and_edge
// CHECK: %[[INTERIOR:.*]] = tile.test [program.x * 64 < N - 63]
// CHECK-NEXT: tile.if %[[INTERIOR]] {
// CHECK-NEXT:   tile.read %base[x.stride0 * d0] : f32[64]
// CHECK-NEXT:   tile.write %{{.*}}, %base[x.stride0 * d0]{{$}}
// CHECK-NEXT: } else {
// CHECK-NEXT:   tile.read %base[x.stride0 * d0] if [program.x * 64 + d0 < N] :
tile.kernel @interior_and_edge(%x: view<f32[N]>) warps 1 {
  %blocks = tile.tile %x [64]
  %block = tile.program %blocks
  %v = tile.load %block
  tile.store %v, %block
}

// CHECK-LABEL: @no_edge
// CHECK-NOT: if
tile.kernel @no_edge(%x: view<f32[M, N]>) where [N mod 64 == 0] warps 1 {
  %blocks = tile.tile %x [1, 64]
  %block = tile.program %blocks
  %v = tile.load %block
  tile.store %v, %block
}

// CHECK-LABEL: @counter
// CHECK-NOT: if
tile.kernel @counter(%x: view<f32[N]>) {
  tile.for %i = 0 to N {
    %v = tile.buffer_load %x[N - 1 - %i] protected
    tile.buffer_store %v, %x[%i] protected
  }
}

// CHECK-LABEL: @identities
// CHECK: %[[LOWEST:.*]] = tile.constant -inf
// CHECK: %[[V:.*]] = tile.read %x_ptr[x.stride0 * d0] if [d0 < N] other %[[LOWEST]] : f32[3]
// CHECK-NEXT: tile.reduce max %[[V]]
// CHECK: %[[ONE:.*]] = tile.constant 1.0
// CHECK: tile.select %{{.*}}, %[[V]], %[[ONE]]
tile.kernel @identities(%x: view<f32[N]>, %top: view<f32>, %product: view<f32>) where [N <= 3] {
  %v = tile.load %x
  %a = tile.reduce max %v over [0]
  %b = tile.reduce product %v over [0]
  tile.store %a, %top
  tile.store %b, %product
}

// What is computed from padding no longer holds the identity.
// CHECK-LABEL: @computed_identity
// CHECK: %[[V:.*]] = tile.neg
// CHECK: %[[LOWEST:.*]] = tile.constant -inf
// CHECK: tile.select %{{.*}}, %[[V]], %[[LOWEST]]
tile.kernel @computed_identity(%x: view<f32[N]>, %top: view<f32>) where [N <= 3] {
  %v = tile.load %x
  %negated = tile.neg %v
  %a = tile.reduce max %negated over [0]
  tile.store %a, %top
}

// Padding along the depth may hold anything, here 1 / 0. A plain read has zeros there.
// CHECK-LABEL: @dot
// CHECK: tile.select
// CHECK-NOT: tile.select
// CHECK: tile.dot
tile.kernel @dot(%a: view<f32[4, K]>, %b: view<f32[K, 4]>, %c: view<f32[4, 4]>) where [K <= 7] {
  %one = tile.constant 1
  %lhs = tile.load %a
  %rhs = tile.load %b
  %inverse = tile.div %one, %lhs
  %product = tile.dot %inverse, %rhs
  tile.store %product, %c
}

// With one wide access for each thread, the masks cost too little for a copy.
// CHECK-LABEL: @cheap_masks
// CHECK-NOT: tile.if
// CHECK: tile.read {{.*}} if [
// CHECK-NOT: tile.if
// CHECK: tile.write {{.*}} if [
tile.kernel @cheap_masks(%x: view<f16[N]>)
    where [N mod 8 == 0, x.stride0 == 1, x.address mod 16 == 0] {
  %xs = tile.tile %x [1024]
  %block = tile.program %xs
  %v = tile.load %block
  tile.store %v, %block
}
