// RUN: tile-opt %s --tile-to-nvvm -o %t.mlir
// RUN: tile-translate %t.mlir --to-ptx | FileCheck %s
// RUN: %if ptxas %{ tile-translate %t.mlir --to-cubin -o %t.cubin %}

// RUN: not tile-translate %s --to-ptx --arch=sm_80 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tile-translate %s --to-ptx --arch=sm_90 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tile-run %examples/cuda/hopper_matmul.mlir --target=cpu 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: error: 'tile_gpu.mbarriers' op is not supported on this target: it needs sm_90a

// DEFINE: %{malformed} = %t.mlir | not tile-translate - --to-ptx 2>&1 | FileCheck %s --check-prefix
// RUN: sed 's/memory =/other =/' %{malformed}=MAP
// RUN: sed 's/memory = "pointer 0"/memory = "slot 0"/' %{malformed}=MAP
// RUN: sed 's/memory = "pointer 0"/memory = "workspace 0"/' %{malformed}=MAP
// RUN: sed 's/box = array<i64: 64, /box = array<i64: /' %{malformed}=MAP
// RUN: sed 's/element_bytes = 2/element_bytes = 3/' %{malformed}=MAP
// RUN: sed 's/64, 64>, element/64, 0>, element/' %{malformed}=MAP
// RUN: sed 's/64, 64>, element/64, 512>, element/' %{malformed}=MAP
// RUN: sed 's/sizes = \[/&1, /' %{malformed}=MAP
// RUN: sed 's/strides = \[[^,]*,/strides = [/' %{malformed}=MAP
// RUN: sed 's/written =/write =/' %{malformed}=MAP
// MAP: error: malformed 'tile.plan': this is no tensor map
// RUN: sed 's/"tensor_map 1"/"tensor_map 2"/' %{malformed}=NUMBER
// NUMBER: error: malformed 'tile.plan': the kernel has no parameter "tensor_map 2"

// CHECK: parameters: {{.*}}tensor map 0, tensor map 1
// CHECK-LABEL: .entry copies
// CHECK: .param .align 64 .b8 {{.*}}[128]
// CHECK: .minnctapersm 1
// CHECK: .shared .align 1024
// CHECK: mbarrier.init.shared::cta.b64 [{{.*}}+0], 1;
// CHECK-NEXT: mbarrier.init.shared::cta.b64 [{{.*}}+8], 1;
// CHECK-NEXT: fence.mbarrier_init
// CHECK: bar.sync 0;
tile.kernel @copies(%x: view<f16[M, N]>, %y: view<f16[M, N]>, %i: i32) threads [384] grid [1]
    example [] attributes {tile_gpu.producers = 128} {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[2, 2, 64, 64]>
  %out = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 64]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[2]>
  %produces = tile.test [thread.x >= 256]
  tile.if %produces {
    // One instruction for each panel.
    // CHECK: setmaxnreg.dec.sync.aligned.u32 40;
    // CHECK: mbarrier.arrive.expect_tx.shared::cta.b64 _, [{{.*}}], 16384;
    // CHECK-NEXT: cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [{{.*}}+0],
    // CHECK-NEXT: cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [{{.*}}+8192],
    tile_gpu.role producer
    tile_gpu.copy_in %x[%i, %i] axes [0, 1] to %ring[%i] on %full[%i]
  } else {
    // CHECK: setmaxnreg.inc.sync.aligned.u32 232;
    // CHECK: mbarrier.try_wait.parity.acquire.cta.shared::cta.b64
    tile_gpu.role consumer
    tile_gpu.wait %full[%i] parity %i

    // Without the fence, the next copy could overtake the read.
    // CHECK: xor.b32
    // CHECK: ld.shared
    // CHECK: fence.proxy.async.shared::cta;
    // CHECK: elect.sync
    // CHECK-NEXT: mbarrier.arrive.shared::cta.b64
    %v = tile.buffer_load %ring[0, 0, thread.x floordiv 64, thread.x mod 64]
    tile_gpu.arrive %full[%i]

    // CHECK: st.shared
    // CHECK: fence.proxy.async.shared::cta;
    // CHECK: bar.sync 1, 256;
    // CHECK: cp.async.bulk.tensor.2d.global.shared::cta.bulk_group
    // CHECK-NEXT: cp.async.bulk.commit_group;
    // CHECK: cp.async.bulk.wait_group.read 0;
    tile.buffer_store %v, %out[0, 0, thread.x floordiv 64, thread.x mod 64]
    tile_gpu.barrier
    tile_gpu.copy_out %y[%i, %i] axes [0, 1] from %out[%i]
    tile_gpu.copy_wait pending 0
  }
}

// The first step needs no accumulator, and only types of 16 bits have orientations.
// CHECK-LABEL: .entry products
// CHECK: wgmma.fence.sync.aligned;
// CHECK-NEXT: wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 {{.*}}}, %rd{{.*}}, 0, 1, 1, 1, 1;
// CHECK-NEXT: wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 {{.*}}}, %rd{{.*}}, 1, 1, 1, 1, 1;
// CHECK-NEXT: wgmma.commit_group.sync.aligned;
// CHECK: wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 {{.*}}}, {%r{{.*}}}, %rd{{[0-9]+}}, 1, 1, 1, 1;
// CHECK: wgmma.mma_async.sync.aligned.m64n64k32.s32.s8.s8 {{.*}}}, %rd{{[0-9]+}}, %rd{{[0-9]+}}, 0;
// CHECK: wgmma.wait_group.sync.aligned 1;
// CHECK: wgmma.wait_group.sync.aligned 0;
tile.kernel @products(%y: view<f32[2, 4]>, %z: view<i32[2, 16]>, %i: i32) threads [128] example [] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<bf16[1, 1, 32, 64]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<bf16[1, 1, 32, 16]>
  %bytes = tile.declare shared {tile_gpu.swizzled} : view<i8[1, 1, 64, 32]>
  %zero = tile.constant 0.0 : f32[2, 4]
  %none = tile.constant 0 : i32[2, 16]
  %own = tile.constant 1.0 : bf16[2, 8]
  %first = tile_gpu.wgmma %a[%i] transposed, %b[%i] acc(%zero)
  %second = tile_gpu.wgmma (%own), %b[%i] acc(%first)
  %third = tile_gpu.wgmma %bytes[%i], %bytes[%i] transposed acc(%none)
  %sums = tile_gpu.wgmma_wait(%second) pending 1
  %counts = tile_gpu.wgmma_wait(%third) pending 0
  tile.store %sums, %y
  tile.store %counts, %z
}
