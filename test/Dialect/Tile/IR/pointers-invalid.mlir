// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected argument 'p' to be a number, a global pointer or a view of one level}}
tile.kernel @on_chip(%p: ptr<f32, shared>) {}

// -----

tile.kernel @tile_of_pointers(%table: view<ptr<f32>[4]>) {
  // expected-error @below {{pointers are only loaded and stored, one at a time}}
  %all = tile.load %table
}

// -----

tile.kernel @atomic(%table: view<ptr<f32>[4]>, %v: ui64) {
  // expected-error @below {{pointers are only loaded and stored, one at a time}}
  %old = tile.buffer_atomic exchange %v, %table[0] : ui64
}

// -----

tile.kernel @cast_of_tile(%x: view<ui64[4]>) {
  %v = tile.load %x
  // expected-error @below {{makes a pointer of one number, found 'ui64[4]'}}
  %p = tile.cast %v : ptr<f32>
}

// -----

tile.kernel @reinterpret(%p: ptr<f32>) {
  // expected-error @below {{expected a pointer on one side and 'ui64' on the other}}
  %q = tile.reinterpret %p : ptr<i8>
}
