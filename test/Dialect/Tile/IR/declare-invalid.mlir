// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k() threads [4] {
  // expected-error @below {{expected 'at' to be a multiple of 16 from 0 to 2^31, found 8}}
  %0 = tile.declare shared at 8 : view<f32[4]>
}

// -----

tile.kernel @k() threads [4] {
  // expected-error @below {{found -16}}
  %0 = tile.declare shared at -16 : view<f32[4]>
}

// -----

tile.kernel @k() threads [4] {
  // expected-error @below {{takes no 'at', as the launch gives its bytes}}
  %0 = tile.declare shared dynamic at 0 : view<f32[4]>
}

// -----

tile.func @f() {
  // expected-error @below {{must be directly in a kernel to be 'dynamic'}}
  %0 = tile.declare shared dynamic : view<f32[4]>
}

// -----

tile.kernel @k() threads [4] {
  // expected-note @below {{the first is here}}
  %0 = tile.declare shared dynamic : view<f32[4]>
  // expected-error @below {{is the second 'dynamic' buffer of its kernel}}
  %1 = tile.declare shared dynamic : view<f32[4]>
}

// -----

tile.kernel @k(%a: f32) threads [4] {
  // expected-error @below {{needs a constant as the 'init' of a global buffer}}
  %0 = tile.declare global init %a : view<f32[4]>
}

// -----

tile.kernel @k() threads [4] {
  %0 = tile.index d0 : index[4]
  // expected-error @below {{expected a number after 'init'}}
  %1 = tile.declare init %0 : view<f32[4]>
}

// -----

tile.kernel @k() threads [4] {
  %0 = tile.constant 300
  // expected-error @below {{literal 300 does not fit in 'i8'}}
  %1 = tile.declare init %0 : view<i8[4]>
}

// -----

tile.kernel @k(%n: index) threads [4] {
  // expected-error @below {{takes 'static' only for a global buffer of constant size, directly in a kernel}}
  %0 = tile.declare global static : view<f32[n]>
}

// -----

tile.kernel @k() threads [4] {
  // expected-error @below {{takes 'dynamic' only for a shared or global buffer}}
  %0 = tile.declare dynamic : view<f32[4]>
}

// -----

tile.kernel @k() threads [4] {
  %0 = tile.constant 0
  // expected-error @below {{is a workspace, which holds nothing at first}}
  %1 = tile.declare global dynamic init %0 : view<f32[4]>
}

// -----

tile.kernel @k(%c: i1) {
  tile.if %c {
    // expected-error @below {{must be directly in a kernel to be 'dynamic'}}
    %0 = tile.declare global dynamic : view<f32[4]>
  }
}

// -----

tile.kernel @k() threads [4] {
  // expected-error @below {{takes a 'pitch' from 1 to 4096, and only for a workspace with rows}}
  %0 = tile.declare global dynamic {pitch = 0} : view<f32[4, 4]>
}

// -----

tile.kernel @k() threads [4] {
  // expected-error @below {{takes a 'pitch' from 1 to 4096, and only for a workspace with rows}}
  %0 = tile.declare global dynamic {pitch = 8192} : view<f32[4, 4]>
}

// -----

tile.kernel @k() threads [4] {
  // expected-error @below {{takes a 'pitch' from 1 to 4096, and only for a workspace with rows}}
  %0 = tile.declare shared {pitch = 8} : view<f32[4, 4]>
}
