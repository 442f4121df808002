// Names and assembly are text, whatever they hold.
// RUN: tile-opt %s --convert-tile-to-nvvm -o %t.mlir
// RUN: tile-translate %t.mlir --to-ptx | FileCheck %s
// RUN: %if ptxas %{ tile-translate %t.mlir --to-cubin -o %t %}

// CHECK: // a_b runs 'a.b'
// CHECK: // a_b_0 runs 'a\22b'
// CHECK: // k______ runs '\C3\A9\0A\C3\A9'
// CHECK: // k_WARP_SZ runs 'WARP_SZ'
// CHECK: // k_function_name runs 'function_name'
// CHECK: // k___nv_sinf runs '__nv_sinf'
// CHECK: // add runs 'add'
tile.kernel @a.b() threads [1] {}
tile.kernel @"a\22b"() threads [1] {}
tile.kernel @"é\0Aé"() threads [1] {}
tile.kernel @WARP_SZ() threads [1] {}
tile.kernel @function_name() threads [1] {}
tile.kernel @__nv_sinf() threads [1] {}

// CHECK-LABEL: .entry add(
// CHECK:         { .reg .b32 $t; mov.u32 $t, %laneid; mad.lo.s32 [[SUM:%r[0-9]+]], $t, -3, [[SUM]]; }
// CHECK:         cvt.s16.s32 %rs[[#]], %r[[#]]; ld.global.f32 %r[[#]], [%rd[[#]]];
tile.kernel @add(%a: i32, %x: view<f32[1]>, %y: view<i8[1]>) threads [1] {
  %k = tile.constant -3 : i8
  %sum = tile.asm "{ .reg .b32 $t; mov.u32 $t, %%laneid; mad.lo.s32 %0, $t, %1, %0; }"
      inouts(%a) ins(%k) : i32
  %p = tile.address %x
  %byte, %loaded = tile.asm "cvt.s16.s32 %0, %2; ld.global.f32 %1, [%3];" ins(%sum, %p)
      memory : i8, f32
  %q = tile.address %y
  tile.write %byte, %q[0]
  tile.write %loaded, %p[0]
}
