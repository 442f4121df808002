// DEFINE: %{passes} = --tile-distribute --tile-specialize-warps
// DEFINE: %{remarks} = tile-opt %{passes} --remarks-filter=tile-specialize-warps --remark-format=emitRemark -o /dev/null
// RUN: tile-opt %s %{passes} --tile-check-each | FileCheck %s
// RUN: %{remarks} %s 2>&1 | grep 'a producer runs the copies ahead'

// However small its tiles are, such a kernel gets a whole warpgroup.
// RUN: sed 's/ warps 4//' %s | tile-opt %{passes} | FileCheck %s

// The producer repeats the loop and the read of its bound, but not the sum.
// CHECK: threads [256]
// CHECK: tile_gpu.producers = 128
// CHECK: tile_gpu.role producer
// CHECK: tile.read
// CHECK: tile.for
// CHECK-NOT: carry
// CHECK: tile_gpu.wait
// CHECK-NEXT: tile_gpu.copy_in
// CHECK: tile_gpu.role consumer
// CHECK: tile.for {{.*}} carry
// CHECK-NOT: copy_in
// CHECK: tile_gpu.wait
// CHECK: tile_gpu.arrive
// CHECK-NOT: copy_in
tile.kernel @total(%x: view<i32[40, 16]>, %counts: view<i32[1]>, %y: view<i32[8, 16]>) grid [1] warps 4
    where [x.address mod 16 == 0, x.stride0 == 16, x.stride1 == 1, x.address ne y.address] {
  %zero = tile.index 0
  %count = tile.buffer_load %counts[0]
  %start = tile.constant 0 : i32[8, 16]
  %total = tile.for %row = 0 to %count mod 16 + 24 step 8 carry(%sums = %start) {
    %rows = tile_gpu.tensor_load %x[%row, %zero] axes [0, 1] stages 2 : i32[8, 16]
    %next = tile.add %sums, %rows
    tile.yield %next
  }
  tile.store %total, %y
}

// A bound that the kernel writes might reach the producer too early.
// RUN: sed 's/tile.store .*/& tile.buffer_store %zero, %counts[0]/' %s > %t.mlir
// RUN: %{remarks} %t.mlir 2>&1 | grep 'the copies cannot run ahead, as a producer would have to repeat this'
// RUN: tile-opt %t.mlir %{passes} --tile-check-each | not grep tile_gpu.role
