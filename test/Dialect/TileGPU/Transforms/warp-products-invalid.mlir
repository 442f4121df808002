// RUN: tile-opt %s --tile-assign-layouts --split-input-file --verify-diagnostics

tile.kernel @k(%a: view<f32[16, 16]>, %b: view<f32[16, 8]>, %c: view<f32[16, 8]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as they do not take its types}}
  %product = tile.dot %x, %y {tile_gpu.mma = "mma"} : f32[16, 8]
  tile.store %product, %c
}

// -----

tile.kernel @k(%a: view<f16[16, 16]>, %b: view<f16[16, 8]>, %c: view<f32[16, 8]>) cluster 2 {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as the kernel states its threads or a cluster}}
  %product = tile.dot %x, %y {tile_gpu.mma = "mma"} : f32[16, 8]
  tile.store %product, %c
}

// -----

tile.kernel @k(%a: view<f16[2, 16, 16]>, %b: view<f16[2, 16, 8]>, %c: view<f32[2, 16, 8]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as its block has a batch}}
  %product = tile.dot %x, %y {tile_gpu.mma = "mma"} : f32[2, 16, 8]
  tile.store %product, %c
}

// -----

tile.kernel @k(%a: view<f16[16, 8]>, %b: view<f16[8, 8]>, %c: view<f32[16, 8]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as they need rows in sixteens}}
  %product = tile.dot %x, %y {tile_gpu.mma = "mma"} : f32[16, 8]
  tile.store %product, %c
}

// -----

#rows = #tile_gpu.layout<[lane 16:2], [lane 2:1, register 4:1]>
tile.kernel @k(%a: view<f16[16, 16]>, %b: view<f16[16, 8]>, %c: view<f32[16, 8]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as its result has another layout than theirs}}
  %product = tile.dot %x, %y {tile_gpu.mma = "mma"} : f32[16, 8] in #rows
  tile.store %product, %c
}

// -----

module attributes {tile.target = "sm_86"} {
tile.kernel @k(%a: view<tf32[64, 256]>, %b: view<tf32[256, 16]>, %c: view<f32[64, 16]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as shared memory is short}}
  %product = tile.dot %x, %y {tile_gpu.mma = "mma"} : f32[64, 16]
  tile.store %product, %c
}
}

// -----

// What single warps can do is still an error if it says "wgmma".
module attributes {tile.target = "sm_90"} {
tile.kernel @k(%a: view<f16[64, 16]>, %b: view<f16[16, 16]>, %c: view<f32[64, 16]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as the target has none that Tile uses}}
  %product = tile.dot %x, %y {tile_gpu.mma = "wgmma"} : f32[64, 16]
  tile.store %product, %c
}
}

// -----

tile.kernel @k(%a: view<f16[64, 16]>, %b: view<f16[16, 16]>, %c: view<f32[64, 16]>) warps 8 {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as they need 64, 128 or 256 rows, and a warp for each 16}}
  %product = tile.dot %x, %y {tile_gpu.mma = "wgmma"} : f32[64, 16]
  tile.store %product, %c
}

// -----

tile.kernel @k(%a: view<f16[64, 16]>, %b: view<f16[16, 8]>, %c: view<f32[64, 8]>) {
  %x = tile.load %a
  %y = tile.load %b
  // expected-error @below {{cannot use tensor cores, as they need a multiple of 16 columns up to 256}}
  %product = tile.dot %x, %y {tile_gpu.mma = "wgmma"} : f32[64, 8]
  tile.store %product, %c
}
