// RUN: tile-opt %s --tile-distribute --verify-diagnostics

// expected-error @+1 {{'k' has a 'cluster', and so must state its own grid}}
tile.kernel @k() cluster 2 {
}

tile.host @launch() {
  tile.launch @k() grid [3]
}
