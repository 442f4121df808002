// RUN: tile-opt %s --tile-to-threads --tile-check-each --remarks-filter=tile-overlap-mma \
// RUN:   --remark-format=emitRemark 2>&1 >/dev/null | grep 'the product stays pending into the next turn'
// RUN: tile-opt %s --tile-select-mma --tile-select-tma --tile-distribute --tile-specialize-warps \
// RUN:   --tile-overlap-mma | FileCheck %s

// CHECK: tile_gpu.role consumer
// CHECK: %[[ALL:.*]] = tile.for {{.*}} carry(%[[OLD:.*]] =
// CHECK: tile_gpu.wgmma %
// CHECK: tile_gpu.wgmma_wait(%[[OLD]]) pending 0
// CHECK: tile_gpu.arrive
// CHECK: %[[NEW:.*]] = tile_gpu.wgmma (
// CHECK-NOT: tile_gpu
// CHECK: tile.yield %[[NEW]]
// CHECK: tile_gpu.wgmma_wait(%[[ALL]]) pending 0
// CHECK: tile_gpu.arrive
tile.kernel @chain(%q: view<f16[64, 16]>, %v: view<f16[160, 16]>, %y: view<f32[64, 16]>) grid [1]
    where [v.address mod 16 == 0, v.stride0 == 16, v.stride1 == 1] {
  %queries = tile.load %q
  %zero = tile.constant 0.0 : f32[64, 16]
  %all = tile.for %row = 0 to 160 step 16 carry(%sums = %zero) {
    %block = tile.view %v [16, 16] at [%row + d0, d1]
    %values = tile.load %block
    %scores = tile.dot %queries, %values
    %weights = tile.cast %scores : f16[64, 16]
    %next = tile.dot %weights, %values acc %sums
    tile.yield %next
  }
  tile.store %all, %y
}
