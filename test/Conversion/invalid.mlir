// RUN: tile-opt %s --split-input-file --convert-tile-to-nvvm --verify-diagnostics

// expected-error @+1 {{'tile.kernel' op is not lowered far enough; run --tile-to-nvvm or --tile-to-cpu}}
tile.kernel @block_level() {
}

// -----

// expected-error @+1 {{is not lowered}}
tile.kernel @unbound(%x: view<f32[N]>) meta [BLOCK] grid [N ceildiv BLOCK] threads [32] {
}

// -----

tile.kernel @expression() threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.index thread.x + 1
}

// -----

tile.kernel @bound(%x: view<f32[N]>) threads [32] {
  // expected-error @+1 {{is not lowered}}
  tile.for %i = 0 to N {
  }
}

// -----

tile.kernel @offset(%x: view<f32[N]>) threads [32] {
  %p = tile.address %x
  // expected-error @+1 {{is not lowered}}
  %q = tile.advance %p by N
}

// -----

tile.kernel @view(%x: view<f32[N]>) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.buffer_load %x[0]
}

// -----

tile.kernel @condition(%x: view<f32[N]>) threads [32] {
  %p = tile.address %x
  // expected-error @+1 {{is not lowered}}
  %0 = tile.read %p[0] if [0 < N] : f32
}

// -----

tile.kernel @wide(%x: view<f32[N]>) threads [32] {
  %p = tile.address %x
  // expected-error @+1 {{is not lowered}}
  %0 = tile.read %p[d0] aligned : f32[8]
}

// -----

tile.kernel @tiles() threads [32] {
  %0 = tile.constant 1 : f32[4]
  // expected-error @+1 {{is not lowered}}
  %1 = tile.neg %0
}

// -----

tile.kernel @literal() threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.constant 1
}

// -----

tile.kernel @mixed(%a: f32, %b: i32) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.add %a, %b
}

// -----

tile.kernel @half(%a: f16) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.add %a, %a
}

// -----

tile.kernel @early_return(%a: i1) threads [32] {
  tile.if %a {
    // expected-error @+1 {{is not lowered}}
    tile.return
  }
}

// -----

tile.kernel @dynamic_buffer(%x: view<f32[N]>) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.declare shared : view<f32[N]>
}

// -----

tile.kernel @narrow_float(%a: f8E5M2) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.cast %a : f32
}

// -----

tile.kernel @narrow_fma(%a: f8E5M2) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.fma %a, %a, %a
}

// -----

tile.kernel @packed_asm(%x: view<f4E2M1FN[8]>) threads [32] {
  %p = tile.address %x
  // expected-error @+1 {{PTX has no pointers to parts of a byte}}
  tile.asm "prefetch.global.L2 [%0];" ins(%p)
}

// -----

tile.kernel @wide_integer(%a: f32) threads [32] {
  // expected-error @+1 {{is not lowered}}
  %0 = tile.cast %a : i128
}

// -----

tile.kernel @foreign() threads [32] {
  // expected-error @+1 {{a kernel may hold only ops of Tile's dialects}}
  %0 = llvm.mlir.constant(1 : i32) : i32
}

// -----

tile.kernel @text() threads [32] {
  // expected-error @+1 {{PTX is ASCII text}}
  tile.asm "// caf\C3\A9"
}

// -----

tile.kernel @immediate() threads [32] {
  %0 = tile.constant 1 : i128
  // expected-error @+1 {{a constant in PTX has at most 64 bits}}
  tile.asm "// %0" ins(%0)
}

// -----

// expected-error @+1 {{the shared buffers of 'overflow' take 262160 bytes, but sm_90a has 232448}}
tile.kernel @overflow() threads [32] {
  // expected-note @+1 {{this buffer takes 262144 bytes}}
  %0 = tile.declare shared : view<f32[256, 256]>
  // expected-note @+1 {{this buffer takes 2 bytes}}
  %1 = tile.declare shared : view<f16[1]>
}

// -----

// expected-error @+1 {{the register buffers of 'huge' take 18446744073709551615 bytes}}
tile.kernel @huge() threads [32] {
  // expected-note @+1 {{this buffer takes}}
  %0 = tile.declare register : view<f32[4294967296, 4294967296]>
}

// -----

// expected-error @+1 {{'npu' is not an NVIDIA GPU}}
module attributes {tile.target = "npu"} {
}
