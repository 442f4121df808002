// RUN: %roundtrip %s | FileCheck %s

// The copy engine and tensor cores.

// CHECK-LABEL: tile.kernel @boxes(
// CHECK: tile_gpu.persistent = false
// CHECK-NEXT: tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 4 : f16[64, 32]
// CHECK-NEXT: tile_gpu.tensor_load %b[%i, %j, %j] axes [2, 1] transposed stages 1 : f16[32, 16]
// CHECK-NEXT: tile.dot {{.*}} {tile_gpu.mma = "wgmma"}
// CHECK-NEXT: tile_gpu.tensor_store %{{.*}}, %c[%i, %j] axes [0, 1]{{$}}
// CHECK-NEXT: tile_gpu.tensor_store %{{.*}}, %c[%i, %j] axes [1, 0] transposed
// CHECK-NEXT: tile.load %a {tile_gpu.tma = false}
tile.kernel @boxes(%a: view<f16[M, K]>, %b: view<f16[B, N, K]>, %c: view<f32[M, N]>, %i: index,
                   %j: i32) attributes {tile_gpu.persistent = false} {
  %lhs = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 4 : f16[64, 32]
  %rhs = tile_gpu.tensor_load %b[%i, %j, %j] axes [2, 1] transposed stages 1 : f16[32, 16]
  %product = tile.dot %lhs, %rhs {tile_gpu.mma = "wgmma"}
  tile_gpu.tensor_store %product, %c[%i, %j] axes [0, 1]
  tile_gpu.tensor_store %product, %c[%i, %j] axes [1, 0] transposed
  %all = tile.load %a {tile_gpu.tma = false}
}

// CHECK-LABEL: tile.kernel @copies(
// CHECK: tile_gpu.producers = 128
// CHECK-NEXT: %[[RING:.*]] = tile.declare shared {tile_gpu.swizzled} : view<f16[2, 1, 64, 32]>
// CHECK-NEXT: %[[FULL:.*]] = tile_gpu.mbarriers arrivals 5 : view<i64[2]>
// CHECK-NEXT: tile_gpu.role producer
// CHECK-NEXT: tile_gpu.role consumer
// CHECK-NEXT: tile_gpu.copy_in %a[%i, %i] axes [0, 1] to %[[RING]][%j] on %[[FULL]][%j]
// CHECK-NEXT: tile_gpu.arrive %[[FULL]][%j]
// CHECK-NEXT: tile_gpu.wait %[[FULL]][%j] parity %i
// CHECK-NEXT: tile_gpu.copy_out %a[%i, %i] axes [1, 0] from %[[RING]][%j]
// CHECK-NEXT: tile_gpu.copy_wait pending 2
tile.kernel @copies(%a: view<f16[M, K]>, %i: index, %j: i32) threads [256]
    attributes {tile_gpu.producers = 128} {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[2, 1, 64, 32]>
  %full = tile_gpu.mbarriers arrivals 5 : view<i64[2]>
  tile_gpu.role producer
  tile_gpu.role consumer
  tile_gpu.copy_in %a[%i, %i] axes [0, 1] to %ring[%j] on %full[%j]
  tile_gpu.arrive %full[%j]
  tile_gpu.wait %full[%j] parity %i
  tile_gpu.copy_out %a[%i, %i] axes [1, 0] from %ring[%j]
  tile_gpu.copy_wait pending 2
}

// CHECK-LABEL: tile.kernel @products(
// CHECK: %[[A:.*]] = tile.declare
// CHECK-NEXT: %[[B:.*]] = tile.declare
// CHECK: %[[FIRST:.*]] = tile_gpu.wgmma %[[A]][%i] transposed, %[[B]][%i] acc(%{{.*}})
// CHECK-NEXT: %[[NEXT:.*]] = tile_gpu.wgmma (%{{.*}}), %[[B]][%i] transposed acc(%[[FIRST]])
// CHECK-NEXT: %[[LIST:.*]]:8 = tile_gpu.wgmma (%h, %h, %h, %h, %h, %h, %h, %h), %[[B]][%i] acc(%s, %s,
// CHECK-NEXT: tile_gpu.wgmma_wait() pending 2
// CHECK-NEXT: tile_gpu.wgmma_wait(%[[NEXT]], %[[LIST]]#7) pending 0
tile.kernel @products(%i: index, %h: bf16, %s: f32) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<bf16[1, 1, 16, 64]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<bf16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  %own = tile.constant 1.0 : bf16[2, 4]
  %first = tile_gpu.wgmma %a[%i] transposed, %b[%i] acc(%zero)
  %next = tile_gpu.wgmma (%own), %b[%i] transposed acc(%first)
  %list:8 = tile_gpu.wgmma (%h, %h, %h, %h, %h, %h, %h, %h), %b[%i]
      acc(%s, %s, %s, %s, %s, %s, %s, %s)
  tile_gpu.wgmma_wait() pending 2
  %done:2 = tile_gpu.wgmma_wait(%next, %list#7) pending 0
}
