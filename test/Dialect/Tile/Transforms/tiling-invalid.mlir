// RUN: tile-opt %s --tile-tiling --split-input-file --verify-diagnostics

tile.kernel @reversed_in_place(%x: view<f32[N]>) grid [1] warps 4 {
  %back = tile.slice %x axis 0 step -1
  // expected-error @+1 {{doing it in parts would change what it sees}}
  %v = tile.load %back
  // expected-note @+1 {{the same memory is written here}}
  tile.store %v, %x
}

// -----

tile.kernel @carried(%x: view<f32[N]>) grid [1] warps 4 {
  %v = tile.load %x
  // expected-error @+1 {{a tile of type 'f32[N]' cannot be computed in parts}}
  %result = tile.for %i = 0 to 3 carry(%old = %v) {
    %new = tile.add %old, %old
    tile.yield %new
  }
  tile.store %result, %x
}

// -----

tile.kernel @only_carried(%x: view<f32[N]>, %y: view<f32>) {
  // expected-error @+1 {{a tile of type 'f32[N]' cannot be computed in parts}}
  %v = tile.load %x
  %result = tile.for %i = 0 to 3 carry(%old = %v) {
    %zero = tile.constant 0 : f32
    tile.store %zero, %y
    tile.yield %old
  }
}

// -----

tile.kernel @bad_binding(%x: view<f32[N]>) meta [B = 2] {
  // expected-error @+1 {{expected a size of at least 1, found 0}}
  %blocks = tile.tile %x [B - 2]
  %block = tile.subview %blocks[0]
  %v = tile.load %block
  tile.store %v, %block
}
