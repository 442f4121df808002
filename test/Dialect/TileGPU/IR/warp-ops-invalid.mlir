// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k() threads [48] {
  %buffer = tile.declare shared : view<f16[64]>
  %s = tile.address %buffer
  // expected-error @below {{needs a kernel with a multiple of 32 'threads'}}
  %0 = tile_gpu.ldmatrix %s[0] : f16[8]
}

// -----

tile.kernel @k() threads [32] {
  // expected-error @below {{needs factors, and a result for each accumulator}}
  %0 = "tile_gpu.mma"() : () -> f32
}

// -----

tile.kernel @k() threads [32] {
  %f = tile.constant 0.0 : f32[4]
  // expected-error @below {{cannot multiply 'f32'}}
  %0 = tile_gpu.mma(%f, %f) acc(%f)
}

// -----

tile.kernel @k() threads [32] {
  %h = tile.constant 0.0 : f16[4]
  %f = tile.constant 0.0 : f32[4]
  // expected-error @below {{expected 24 bytes of 'f16' and 4 sums of 'f32'}}
  %0 = tile_gpu.mma(%h, %h) acc(%f)
}

// -----

tile.kernel @k() threads [32] {
  %h = tile.constant 0.0 : f16[4]
  // expected-error @below {{expected 24 bytes of 'f16' and 4 sums of 'f32'}}
  %0 = tile_gpu.mma(%h, %h, %h) acc(%h)
}

// -----

tile.kernel @k(%x: view<f16[64]>) threads [32] {
  %g = tile.address %x
  // expected-error @below {{needs a pointer to shared memory}}
  %0 = tile_gpu.ldmatrix %g[0] : f16[8]
}

// -----

tile.kernel @k() threads [32] {
  %buffer = tile.declare shared : view<f16[64]>
  %s = tile.address %buffer
  // expected-error @below {{expected 1, 2 or 4 words of 'f16'}}
  %0 = tile_gpu.ldmatrix %s[0] : f16[6]
}

// -----

tile.kernel @k() threads [32] {
  %buffer = tile.declare shared : view<f16[64]>
  %s = tile.address %buffer
  %f = tile.constant 0.0 : f32[4]
  // expected-error @below {{expected 1, 2 or 4 words of 'f16'}}
  tile_gpu.stmatrix %s[0] (%f)
}

// -----

tile.kernel @k() threads [32] {
  %buffer = tile.declare shared : view<f32[64]>
  %s = tile.address %buffer
  // expected-error @below {{can transpose only elements of 16 bits}}
  %0 = tile_gpu.ldmatrix %s[0] transposed : f32[4]
}

// -----

tile.kernel @k(%x: view<f16[64]>) threads [32] {
  %g = tile.address %x
  %buffer = tile.declare shared : view<f16[64]>
  %s = tile.address %buffer
  // expected-error @below {{needs a global and a shared pointer to one type of whole bytes}}
  tile_gpu.async_copy %s[0] to %g[0] bytes 16
}

// -----

tile.kernel @k(%x: view<f16[64]>) threads [32] {
  %g = tile.address %x
  %buffer = tile.declare shared : view<f16[64]>
  %s = tile.address %buffer
  // expected-error @below {{expected 4, 8 or 16 bytes of whole elements, found 2}}
  tile_gpu.async_copy %g[0] to %s[0] bytes 2
}

// -----

tile.kernel @k() {
  // expected-error @below {{thread}}
  tile_gpu.async_commit
}

// -----

// expected-error @below {{expected 'tile_gpu.stages' to be from 1 to 8, on a kernel}}
tile.kernel @k() attributes {tile_gpu.stages = 0} {
}
