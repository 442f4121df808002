// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k(%x: f32) {
  // expected-error @below {{expected a view, found 'f32'}}
  %0 = tile.load %x
}

// -----

tile.func @f(%x: view<f32[2][2]>) {
  // expected-error @below {{expected a view of one level, found 'view<f32[2][2]>'; pick an element with tile.program or tile.subview}}
  %0 = tile.load %x
}

// -----

tile.kernel @k(%x: view<f32[N]>) {
  // expected-error @below {{expected the result type 'f32[N]', found 'f16[N]'}}
  %0 = tile.load %x : f16[N]
}

// -----

tile.func @f(%x: view<f32[N]>, %m: i1[4]) {
  // expected-error @below {{expected a mask of type 'i1[N]', found 'i1[4]'}}
  %0 = tile.load %x mask %m
}

// -----

tile.func @f(%x: view<f32[N]>, %o: f32[4]) {
  // expected-error @below {{expected 'other' of type 'f32[N]', found 'f32[4]'}}
  %0 = tile.load %x other %o
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 axes after 'order', found 1}}
  %0 = tile.load %x order [0]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{axis 1 appears twice}}
  %0 = tile.load %x order [1, 1]
}

// -----

tile.func @f(%x: view<f32[N]>, %v: f32[4]) {
  // expected-error @below {{expected the shape of 'view<f32[N]>', found 'f32[4]'}}
  tile.store %v, %x
}

// -----

tile.kernel @k(%x: view<ui8[N]>) {
  %0 = tile.constant -1
  // expected-error @below {{literal -1 does not fit in 'ui8'}}
  tile.store %0, %x
}

// -----

tile.kernel @k(%x: view<f32[N]>) {
  // expected-error @below {{expected the result type 'i1[N]', found 'i1[4]'}}
  %0 = tile.valid %x : i1[4]
}

// -----

tile.kernel @k() threads {
  // expected-error @below {{takes 'at' only for a shared buffer}}
  %0 = tile.declare global at 0 : view<f32[4]>
}

// -----

tile.kernel @k() {
  // expected-error @below {{needs a thread-level kernel}}
  %0 = tile.declare shared : view<f32[4]>
}

// -----

tile.kernel @k() threads {
  // expected-error @below {{expected a view of one level}}
  %0 = tile.declare shared : view<f32[2][2]>
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 index expressions, found 1}}
  %0 = tile.buffer_load %x[0]
}

// -----

tile.kernel @k(%x: view<f32[N]>) {
  // expected-error @below {{expected the result type 'f32', found 'i32'}}
  %0 = tile.buffer_load %x[0] : i32
}

// -----

tile.kernel @k(%x: view<f32[N]>, %v: f32) {
  // expected-error @below {{uses 'd0', but has 0 axes}}
  tile.buffer_store %v, %x[d0]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  %0 = tile.flatten %x
  // expected-error @below {{expected a view that is a kernel's argument or a declared buffer}}
  %1 = tile.address %0
}

// -----

tile.func @f(%x: view<f32[M, N]>) {
  // expected-error @below {{expected a view that is a kernel's argument or a declared buffer}}
  // expected-error @below {{failed to infer returned types}}
  %p = tile.address %x
}

// -----

tile.kernel @k(%x: view<f32[N]>) {
  %p = tile.address %x
  // expected-error @below {{uses 'd0', but has 0 axes}}
  %0 = tile.advance %p by d0
}

// -----

tile.kernel @k(%x: view<f32[N]>) {
  %p = tile.address %x
  // expected-error @below {{expected elements of type 'f32', found 'i32[4]'}}
  %0 = tile.read %p[d0] : i32[4]
}

// -----

tile.kernel @k(%x: view<f32[N]>, %o: i32) {
  %p = tile.address %x
  // expected-error @below {{expected 'other' to have the elements of 'f32', found 'i32'}}
  %0 = tile.read %p[0] other %o : f32
}

// -----

tile.kernel @k(%x: view<f32[N]>, %v: i32) {
  %p = tile.address %x
  // expected-error @below {{expected elements of type 'f32', found 'i32'}}
  tile.write %v, %p[0]
}

// -----

tile.kernel @k(%x: view<f32[N]>, %v: f32) {
  %p = tile.address %x
  // expected-error @below {{needs an offset}}
  "tile.write"(%v, %p) <{exprs = [], operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (f32, !tile.ptr<f32>) -> ()
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  %0 = tile.load %x
  // expected-error @below {{expected 2 sizes after 'split', each positive or -1}}
  tile.store %0, %x split [8]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  %0 = tile.load %x
  // expected-error @below {{expected 2 sizes after 'split', each positive or -1}}
  tile.store %0, %x split [0, -1]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  %0 = tile.load %x
  // expected-error @below {{expected 2 sizes after 'split', each positive or -1}}
  tile.store %0, %x split [1, -2]
}
