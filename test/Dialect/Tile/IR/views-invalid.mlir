// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k(%x: f32) {
  // expected-error @below {{expected a view, found 'f32'}}
  %0 = tile.tile %x [4]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{'view<f32[M, N]>' has no level 1}}
  %0 = tile.flatten %x level 1
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 sizes for level 0 of 'view<f32[M, N]>', found 1}}
  %0 = tile.tile %x [4]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 strides}}
  %0 = tile.tile %x [4, 4] strides [1]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 dilations}}
  %0 = tile.tile %x [4, 4] dilation [1]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected a size of at least 1, found 0}}
  %0 = tile.tile %x [0, 4]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected a stride of at least 1, found 0}}
  %0 = tile.tile %x [4, 4] strides [0, 1]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected a dilation of at least 1, found -1}}
  %0 = tile.tile %x [4, 4] dilation [-1, 1]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 sizes}}
  %0 = tile.expand %x [4]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{whose size -2 is negative}}
  %0 = tile.expand %x [-2, -1]
}

// -----

tile.kernel @k(%x: view<f32[4]>) {
  // expected-error @below {{expected axis 0 to have size 1, found 4}}
  %0 = tile.squeeze %x [0]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{axis 3 is out of range for rank 3}}
  %0 = tile.unsqueeze %x 3
}

// -----

tile.kernel @k(%x: view<f32[1, 1, 1, 1, 1, 1, 1, 1]>) {
  %0 = tile.unsqueeze %x 0
  // expected-error @below {{rank 9 is past the limit of 8}}
  %1 = tile.load %0
}

// -----

tile.kernel @k(%x: view<f32[1, 1, 1, 1, 1, 1, 1, 1]>) {
  %0 = tile.tile %x [1, 1, 1, 1, 1, 1, 1, 1]
  %1 = tile.ravel %0
  // expected-error @below {{rank 17 is past the limit of 16}}
  %2 = tile.unsqueeze %1 0
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 axes}}
  %0 = tile.permute %x [0]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{axis 0 appears twice}}
  %0 = tile.permute %x [0, 0]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 0 <= from < to <= 2, found 1 and 1}}
  %0 = tile.flatten %x from 1 to 1
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 amounts}}
  %0 = tile.pad %x low [1] high [1, 1]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{the step cannot be 0}}
  %0 = tile.slice %x axis 0 step 0
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{axis -1 is out of range for rank 2}}
  %0 = tile.take %x axis -1 at 0
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected 2 indices into 'view<f32[M, N]>', found 1}}
  %0 = tile.subview %x[0]
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{index 'd1' uses more than 1 axes}}
  %0 = tile.view %x [4] at [d0, d1]
}

// -----

tile.kernel @k(%x: view<f32[A, B, C, D, E, F, G, H]>) {
  %wide = tile.expand %x [A + B + 1, B + C + 1, C + D + 1, D + E + 1, E + F + 1, F + G + 1, G + H + 1, H + A + 1]
  // expected-error @below {{a size is past the limit of 4096 nodes}}
  %0 = tile.flatten %wide
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) grid [M, N] {
  // expected-error @below {{needs a function whose grid has one axis}}
  %0 = tile.program %x
}

// -----

tile.func @f(%x: view<f32[M, N]>, %v: f32[4]) {
  // expected-error @below {{expected a number, found 'f32[4]'}}
  %0 = tile.fill %x with %v
}

// -----

tile.kernel @k(%x: view<i8[N]>) {
  %0 = tile.constant 300
  // expected-error @below {{literal 300 does not fit in 'i8'}}
  %1 = tile.fill %x with %0
}

// -----

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{use of undefined value '%y'}}
  %0 = tile.ravel %y
}
