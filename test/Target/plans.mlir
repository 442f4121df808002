// RUN: tile-translate %s --to-ptx -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx

// Converted IR gives the same code and plans.
// RUN: tile-opt %s --tile-to-nvvm | tile-translate - --to-ptx | diff - %t.ptx

// RUN: tile-opt %s --tile-to-nvvm=arch=sm_80 | tile-translate - --to-ptx | FileCheck %s --check-prefix=SM80
// RUN: tile-translate %s --to-ptx --arch=sm_86 | FileCheck %s --check-prefix=SM86
// RUN: tile-translate %s --to-llvmir | FileCheck %s --check-prefix=LLVM

// CHECK:      // fill runs 'fill'
// CHECK-NEXT: //   guard: N mod 4 == 0
// CHECK-NEXT: //   grid: N floordiv 4
// CHECK-NEXT: //   block: 1, 1, 1
// CHECK-NEXT: //   dynamic shared memory: 65536 bytes
// CHECK-NEXT: //   parameters: y, value, first program.x
// CHECK:      .version 8.4
// CHECK-NEXT: .target sm_90a
// CHECK:      .extern .shared .align 16 .b8 _shared_fill[];
// CHECK:      .reqntid 1

// SM80:      .version 8.4
// SM80-NEXT: .target sm_80
// SM86:      .version 8.4

// LLVM: target triple = "nvptx64-nvidia-cuda"
// LLVM: define ptx_kernel void @fill(ptr addrspace(1) %0, f
tile.kernel @fill(%y: view<f32[N]>, %value: f32) grid [N floordiv 4] threads [1]
    where [N mod 4 == 0] {
  %stage = tile.declare shared : view<f32[16384]>
  %p = tile.address %y
  %s = tile.address %stage
  %i = tile.index program.x
  %q = tile.advance %p by %i
  tile.write %value, %q[0]
  tile.write %value, %s[0]
}
