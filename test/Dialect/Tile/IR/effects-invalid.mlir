// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.func @f(%a: i1[4], %b: i1[8]) {
  // expected-error @below {{expected an operand of type 'i1[4]', found 'i1[8]'}}
  tile.assert %a, "no" mask %b
}

// -----

tile.func @f(%a: i1) {
  // expected-error @below {{cannot have a NUL in its text}}
  tile.assert %a, "a\00b"
}

// -----

tile.func @f(%a: i128) {
  // expected-error @below {{expected numbers of at most 64 bits, found 'i128'}}
  tile.print "a" values(%a)
}

// -----

tile.func @f(%a: i8[2]) {
  // expected-error @below {{expected at most 32 values and coordinates, found 33}}
  tile.print "a" values(%a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a,
                        %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a)
}

// -----

tile.func @f(%x: view<f32>, %v: f32) {
  // expected-error @below {{has no atomic 'xor' for 'f32'}}
  %0 = tile.buffer_atomic xor %v, %x[]
}

// -----

tile.func @f(%x: view<f6E2M3FN>, %v: f32) {
  // expected-error @below {{has no atomic 'exchange' for 'f6E2M3FN'}}
  %0 = tile.buffer_atomic exchange %v, %x[]
}

// -----

tile.func @f(%x: view<i32>, %v: i32) {
  // expected-error @below {{takes 'expected' if it is a 'cas', and only then}}
  %0 = tile.buffer_atomic cas %v, %x[]
}

// -----

tile.func @f(%x: view<i32>, %v: i32) {
  // expected-error @below {{expected the result type 'i32', found 'f32'}}
  %0 = tile.buffer_atomic add %v, %x[] : f32
}

// -----

tile.func @f(%v: i32) {
  %x = tile.declare register : view<i32[1]>
  // expected-error @below {{cannot update a register buffer}}
  %0 = tile.buffer_atomic add %v, %x[0]
}

// -----

tile.func @f(%v: i8) {
  %x = tile.declare shared : view<i32[1]>
  %p = tile.address %x
  // expected-error @below {{expected elements of type 'i32', found 'i8'}}
  %0 = tile.atomic add %v, %p[0] : i32
}

// -----

tile.func @f(%v: i32) {
  %x = tile.declare shared : view<i32[1]>
  %p = tile.address %x
  // expected-error @below {{needs an offset}}
  %0 = "tile.atomic"(%v, %p) <{exprs = [], kind = 0 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>}> : (i32, !tile.ptr<i32, shared>) -> i32
}

// -----

tile.func @f(%x: view<f32[M, N]>, %i: i32[4]) {
  // expected-error @below {{expected 2 index expressions, found 1}}
  %0 = tile.index_load %x[%i]
}

// -----

tile.func @f(%x: view<f32[N]>, %i: i32[4]) {
  // expected-error @below {{axis 1 is out of range for rank 1}}
  %0 = tile.index_select %x axis 1 at %i
}

// -----

tile.func @f(%x: view<i1[N]>, %i: i32[4]) {
  // expected-error @below {{has no atomic 'add' for 'i1'}}
  tile.index_put %i, %x[%i] accumulate
}

// -----

tile.func @f(%x: view<f32[N]>) {
  // expected-error @below {{expected offsets of one axis and a signed integer type, found 'view<f32[N]>'}}
  %0 = tile.jagged %x by %x[0] max 4
}

// -----

tile.func @f(%x: view<f32>, %offsets: view<i32[N]>) {
  // expected-error @below {{axis 0 is out of range for rank 0}}
  %0 = tile.jagged %x by %offsets[0] max 4
}
