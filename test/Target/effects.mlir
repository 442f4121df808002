// RUN: tile-translate %s --to-ptx | FileCheck %s
// RUN: %if ptxas %{ tile-translate %s --to-cubin -o %t %}
// RUN: %if ptxas %{ tile-translate %s --to-cubin --arch=sm_80 -o %t %}

// Only a kernel with asserts gets their parameters.
// CHECK: parameters: {{.*}}failure word, first failure code
// CHECK: parameters: a, b, c, v{{$}}

// CHECK-LABEL: .entry reports(
// CHECK-NOT:     trap
// CHECK:         atom.relaxed.gpu.global.cas.b64
// CHECK:         vprintf
tile.kernel @reports(%ok: i1, %x: bf16, %n: ui8) threads [1] {
  tile.assert %ok, "not ok"
  tile.print "100% \FF" values(%x, %n, %ok)
}

// CHECK-LABEL: .entry native(
// CHECK:         atom.acq_rel.gpu.global.max.s32
// CHECK:         atom.relaxed.sys.global.min.u64
// CHECK:         atom.acquire.gpu.global.cas.b32
// CHECK:         st.release.gpu.global.b32
// CHECK:         atom.acq_rel.cta.shared.exch.b32
// CHECK:         atom.acq_rel.gpu.global.add.noftz.bf16
tile.kernel @native(%a: view<i32>, %b: view<ui64>, %c: view<bf16>, %v: i32) threads [1] {
  %s = tile.declare shared : view<i32[2]>
  tile.buffer_atomic max %v, %a[]
  tile.buffer_atomic min %v, %b[] order relaxed scope system
  tile.buffer_atomic cas %v, %a[] expected %v order acquire
  tile.buffer_atomic store %v, %a[]
  tile.buffer_atomic exchange %v, %s[1] scope program
  tile.buffer_atomic add %v, %c[]
}

// CHECK-LABEL: .entry looped(
// CHECK:         atom.acq_rel.gpu.global.cas.b32
// CHECK:         atom.acq_rel.gpu.global.cas.b16
// CHECK:         atom.acq_rel.gpu.global.cas.b64
tile.kernel @looped(%a: view<i8>, %b: view<f16>, %c: view<f64>, %v: i32) threads [1] {
  tile.buffer_atomic add %v, %a[]
  tile.buffer_atomic max %v, %b[]
  tile.buffer_atomic min %v, %c[]
}
