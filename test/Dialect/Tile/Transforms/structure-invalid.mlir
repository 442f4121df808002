// RUN: tile-opt %s --tile-structure --split-input-file --verify-diagnostics

tile.func @forever() {
  // expected-error @+1 {{is recursive}}
  tile.call @forever()
}
tile.kernel @k() {
  tile.call @forever()
}

// -----

tile.func @wait() {
  // expected-error @+1 {{needs a thread-level kernel}}
  tile_gpu.barrier
}
tile.kernel @k() {
  tile.call @wait()
}
