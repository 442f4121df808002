// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected 'register', 'lane', 'warp' or 'block'}}
#layout = #tile_gpu.layout<[thread 32:1]>

// -----

// expected-error @below {{expected a positive size and stride}}
#layout = #tile_gpu.layout<[lane 0:1]>

// -----

// expected-error @below {{fewer than 2^31 elements in all}}
#layout = #tile_gpu.layout<[register 65536:1], [register 65536:65536]>

// -----

// expected-error @below {{the factors of each owner must spell each of its ids once}}
#layout = #tile_gpu.layout<[lane 4:1, lane 8:1]>

// -----

tile.func @f(%x: f32[32]) {
  // expected-error @below {{can change only the layout, found 'f32[32]' and 'f16[32]'}}
  %0 = tile_gpu.convert_layout %x : f16[32]
}

// -----

tile.kernel @k() {
  // expected-error @below {{needs a thread-level kernel}}
  tile_gpu.barrier
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{needs a thread-level kernel}}
  %0 = tile_gpu.shuffle %x xor 1
}

// -----

tile.kernel @k(%x: i32) threads {
  // expected-error @below {{whose maximum value is 31}}
  %0 = tile_gpu.shuffle %x xor 32
}

// -----

tile.kernel @no_cluster() threads [32] {
  // expected-error @below {{needs a kernel that states a 'cluster', and 'threads' along one axis}}
  tile_gpu.barrier cluster
}

// -----

tile.kernel @registers() grid [2] threads [32] cluster 2 {
  %from = tile.declare : view<f32[4]>
  %to = tile.declare shared : view<f32[2, 4]>
  // expected-error @below {{needs whole shared buffers of constant, positive sizes}}
  tile_gpu.all_gather %from, %to
}

// -----

tile.kernel @too_small() grid [4] threads [32] cluster 4 {
  %from = tile.declare shared : view<f32[4]>
  %to = tile.declare shared : view<f32[2, 4]>
  // expected-error @below {{expected to fill 'view<f32[4, 4]>', found 'view<f32[2, 4]>'}}
  tile_gpu.all_gather %from, %to
}

// -----

// expected-error @below {{expected 'tile_gpu.staged' to be true or false, on a kernel, a read or a write}}
tile.kernel @k() attributes {tile_gpu.staged} {
}

// -----

// expected-error @below {{expected 'tile_gpu.resident' to be from 1 to 32, on a kernel}}
tile.kernel @k() attributes {tile_gpu.resident = 0} {
}

// -----

// expected-error @below {{has the unknown attribute "tile_gpu.stage"}}
tile.kernel @k() attributes {tile_gpu.stage = true} {
}
