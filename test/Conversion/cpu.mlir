// RUN: tile-opt %s --split-input-file --tile-to-cpu=arch=cpu256 --verify-diagnostics | FileCheck %s
// RUN: tile-translate %examples/softmax.mlir --to-llvmir --arch=cpu512 | FileCheck %s --check-prefix=IR
// IR: define i32 @kernel_softmax_aligned(ptr %0, ptr %1)
// IR: @llvm.masked.load.v32f32
// RUN: not tile-translate %examples/add.mlir --to-ptx --arch=cpu 2>&1 | FileCheck %s --check-prefix=PTX
// PTX: error: {{.*}} the target 'cpu' has none
// RUN: not tile-opt %examples/add.mlir --convert-tile-to-cpu 2>&1 | FileCheck %s --check-prefix=GPU
// RUN: not tile-run %examples/add.mlir --target=cpu --arch=sm_90a 2>&1 | FileCheck %s --check-prefix=GPU
// GPU: error: 'sm_90a' is not a CPU

// CHECK-LABEL: llvm.func @kernel_fill_aligned(
// CHECK: llvm.store {{.*}}nontemporal{{.*}} : vector<16xf32>
// CHECK: llvm.intr.masked.store
tile.kernel @fill(%x: view<f32[N]>) where [N <= 100] {
  %one = tile.constant 1.0
  tile.store %one, %x
}

// -----

// The loaded value crosses the barrier in the thread's frame.
// CHECK-LABEL: llvm.func @kernel_swap(
// CHECK-SAME: pauses
// CHECK-SAME: thread_bytes = 128
// CHECK: llvm.switch
// CHECK-COUNT-2: llvm.return
tile.kernel @swap(%x: view<i32[2]>) threads [2] {
  %v = tile.buffer_load %x[thread.x]
  tile_gpu.barrier
  tile.buffer_store %v, %x[1 - thread.x]
}

// -----

// CHECK: llvm.func internal @kernel_spread.loop(
// CHECK: llvm.func @kernel_spread(
// CHECK: llvm.mlir.addressof @kernel_spread.loop
// CHECK: llvm.call
tile.kernel @spread(%x: view<i64[N]>) threads [1] {
  tile.for %i = 0 to N parallel on 8 {
    tile.buffer_store %i, %x[%i]
  }
}

// -----

tile.kernel @assembly() threads [1] {
  // expected-error @+1 {{is not supported on this target: a CPU cannot run PTX}}
  tile.asm "exit;" volatile
}

// -----

tile.kernel @black_box() threads [1] {
  // expected-error @+1 {{is not supported on this target: a CPU cannot run a black box}}
  tile.asm blackbox "exit;"
}

// -----

// expected-error @+1 {{the shared buffers of 'huge' take 4294967296 bytes, but cpu256 has 1073741824}}
tile.kernel @huge(%x: view<f32>) threads [1] {
  // expected-note @+1 {{this buffer takes 4294967296 bytes}}
  %stage = tile.declare shared : view<f32[32768, 32768]>
  %v = tile.load %x
  tile.buffer_store %v, %stage[0, 0]
}
