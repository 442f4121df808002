// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{expected as many lanes of the same type}}
  %0 = tile.reshape %x : f32[N, 5]
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{expected 2 axes, found 1}}
  %0 = tile.transpose %x [0]
}

// -----

tile.func @f(%a: f32) {
  // expected-error @+1 {{expected a tile, found 'f32'}}
  %0 = tile.flip %a [0]
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %0 = tile.flip %x [2]
}

// -----

tile.func @f() {
  // expected-error @+1 {{expected one or more tiles}}
  %0 = tile.cat axis 0
}

// -----

tile.func @f(%x: f32[N, 4], %m: i1[N, 4]) {
  // expected-error @+1 {{differ in more than axis 0}}
  %0 = tile.cat %x, %m axis 0
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{cannot be a slice of}}
  %0 = tile.extract_slice %x at [0, 0] : f32[2]
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{needs a positive step for each axis}}
  %0 = tile.extract_slice %x at [0, 0] step [1, 0] : f32[2, 2]
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{expected 2 indices into 'f32[N, 4]', found 1}}
  %0 = tile.gather %x[0]
}

// -----

tile.func @f(%x: f32[N, 4], %i: i32) {
  // expected-error @+1 {{expected 'other' to have elements of type 'f32'}}
  %0 = tile.gather %x[0, 0] other %i
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{needs an index for each axis}}
  %0 = "tile.gather"(%x) <{exprs = [], operandSegmentSizes = array<i32: 1, 0, 0>}> : (!tile.tile<f32[N, 4]>) -> f32
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{unknown combiner 'mean'}}
  %0 = tile.scan mean %x axis 0
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{a named scan takes one tile, and gives values}}
  %0 = tile.scan argmax %x axis 0
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{expected 2 names, found 1}}
  %0 = tile.scan %x axis 0 with (%p) { tile.yield %p }
}

// -----

tile.func @f(%x: f32[N, 4], %i: i32) {
  // expected-error @+1 {{expected operand 0 to have type 'f32'}}
  %0 = tile.scan %x axis 0 with (%p, %q) { tile.yield %i }
}

// -----

tile.func @f(%x: f32[N, 4], %s: view<f32>) {
  // expected-error @+1 {{cannot be in a combiner}}
  %0 = tile.scan %x axis 0 with (%p, %q) { %r = tile.load %s tile.yield %r }
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{needs a region that takes a number of each input twice}}
  %0 = tile.scan %x axis 0 with (%p, %q) { tile.return }
}

// -----

tile.func @f() {
  // expected-error @+1 {{needs one or more tiles}}
  "tile.scan"() <{axis = 0 : i64}> ({}) : () -> ()
}

// -----

tile.func @f(%x: f32[N, 4]) {
  // expected-error @+1 {{expected the result types ('f32[N, 4]')}}
  %0 = "tile.scan"(%x) <{axis = 0 : i64, combiner = 0 : i32}> ({}) : (!tile.tile<f32[N, 4]>) -> !tile.tile<f32[4]>
}

// -----

tile.func @f(%x: f32[N, 4], %a: f32) {
  // expected-error @+1 {{a named combiner or a region, not both}}
  %0 = "tile.scan"(%x) <{axis = 0 : i64, combiner = 0 : i32}> ({ tile.yield %a }) : (!tile.tile<f32[N, 4]>) -> !tile.tile<f32[N, 4]>
}

// -----

tile.func @f(%x: f32[N, 4], %i: i32) {
  // expected-error @+1 {{needs an identity of the element type}}
  %0 = tile.combine %x over [0] identity (%i) with (%p, %q) { tile.yield %p }
}

// -----

tile.func @f(%x: f32[N, 4], %a: f32) {
  // expected-error @+1 {{expected numbers along one axis as boundaries}}
  %0 = tile.bucketize %a, %x
}

// -----

tile.func @f(%a: f32, %v: view<f32[8]>) {
  // expected-error @+1 {{expected a signed integer for each boundary}}
  %0 = tile.bucketize %a, %v sorter %v
}

// -----

tile.func @f(%x: f32[N, 4], %m: i1[N, 4]) {
  // expected-error @+1 {{a fill for each value yielded}}
  %0 = tile.masked %m { tile.yield %x }
}

// -----

tile.func @f(%m: i1[N, 4], %a: f32) {
  // expected-error @+1 {{expected results with the lanes of the mask}}
  %0 = tile.masked %m fill (%a) { tile.yield %a }
}

// -----

tile.func @f(%m: i1[N, 4], %a: f32, %s: view<f32>) {
  // expected-error @+1 {{expected the lanes of the region's mask}}
  tile.masked %m { tile.store %a, %s }
}

// -----

tile.func @f(%m: i1[N, 4]) {
  // expected-error @+1 {{has effects that a masked region cannot confine}}
  tile.masked %m { tile_gpu.barrier }
}

// -----

tile.func @f(%i: i32) {
  // expected-error @+1 {{expected floats, found 'i32'}}
  %0:2 = tile.frexp %i
}

// -----

tile.func @f(%a: f32, %i: i32) {
  // expected-error @+1 {{expected typed integers, found 'f32'}}
  %0 = tile.random bits %a, %i
}
