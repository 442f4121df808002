// RUN: tile-opt %s --tile-assign-layouts --split-input-file --verify-diagnostics

tile.kernel @half_a_warp(%x: view<f32[16]>) {
  // expected-error @+1 {{expected a layout of this tile's shape over 32 lanes and 1 warps}}
  %v = tile.load %x : f32[16] in #tile_gpu.layout<[lane 16:1]>
  tile.store %v, %x
}

// -----

module attributes {tile.target = "npu"} {
  // expected-error @+1 {{cannot be spread over threads, as the target 'npu' has none}}
  tile.kernel @k() {
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // expected-error @+1 {{'k' asks for a cluster of 2 thread blocks, but sm_80 has at most 1}}
  tile.kernel @k() cluster 2 {
  }
}

// -----

tile.kernel @one_block(%x: view<f32[32]>) cluster 2 {
  // expected-error @+1 {{over 32 lanes and 1 warps of 2 blocks}}
  %v = tile.load %x : f32[32] in #tile_gpu.layout<[lane 32:1]>
  tile.store %v, %x
}

// -----

tile.kernel @interleaved(%x: view<f32[64]>) cluster 2 {
  // expected-error @+1 {{expected a 'block' factor to be the first of its axis}}
  %v = tile.load %x : f32[64] in #tile_gpu.layout<[lane 32:1, block 2:1]>
  tile.store %v, %x
}

// -----

tile.kernel @unaligned(%p: ptr<f32>) {
  // expected-error @+1 {{cannot be staged, as its memory is not known to be aligned}}
  %v = tile.read %p[d0] {tile_gpu.staged = true} : f32[64]
  tile.write %v, %p[d0]
}

// -----

tile.kernel @masked(%x: view<f32[64]>) where [x.address mod 16 == 0] {
  %p = tile.address %x
  %v = tile.read %p[d0] : f32[64]
  %isNaN = tile.ne %v, %v
  // expected-error @+1 {{cannot be staged, as it has a mask}}
  tile.write %v, %p[d0] mask %isNaN {tile_gpu.staged = true}
}

// -----

tile.kernel @number(%p: ptr<f32>, %v: f32) {
  // expected-error @+1 {{cannot be staged, as it is not a tile of whole bytes}}
  tile.write %v, %p[0] {tile_gpu.staged = true}
}

// -----

tile.kernel @triangle(%x: view<f32[64]>) where [x.address mod 16 == 0] {
  %p = tile.address %x
  %v = tile.read %p[d0 * 8 + d1] : f32[8, 8]
  // expected-error @+1 {{cannot be staged, as a condition is not a bound of one axis}}
  tile.write %v, %p[d0 * 8 + d1] if [d1 <= d0] {tile_gpu.staged = true}
}

// -----

tile.kernel @rotated(%x: view<f32[64]>) where [x.address mod 16 == 0] {
  %p = tile.address %x
  // expected-error @+1 {{cannot be staged, as its offset is not linear in each axis}}
  %v = tile.read %p[(d0 + 1) mod 64] {tile_gpu.staged = true} : f32[64]
  tile.write %v, %p[d0]
}

// -----

tile.kernel @few_rows(%x: view<f16[32, 32]>) grid [1] {
  %v = tile.load %x
  // expected-error @+1 {{cannot use tensor cores, as they need 64, 128 or 256 rows}}
  %0 = tile.dot %v, %v {tile_gpu.mma = "wgmma"}
  tile.store %0, %x
}

// -----

#rows = #tile_gpu.layout<[warp 4:1, lane 16:2], [lane 2:1, register 32:1]>
tile.kernel @other_layout(%x: view<f16[64, 64]>, %y: view<f32[64, 64]>) grid [1] {
  %v = tile.load %x
  // expected-error @+1 {{cannot use tensor cores, as its result has another layout than theirs}}
  %0 = tile.dot %v, %v {tile_gpu.mma = "wgmma"} : f32[64, 64] in #rows
  tile.store %0, %y
}
