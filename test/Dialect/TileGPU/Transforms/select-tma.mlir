// DEFINE: %{passes} = --tile-specialize --tile-select-mma --tile-select-tma
// DEFINE: %{remarks} = tile-opt %{passes} --remarks-filter=tile-select-tma --remark-format=emitRemark -o /dev/null
// RUN: tile-opt %s %{passes} --tile-check-each | FileCheck %s
// RUN: %{remarks} %s 2>&1 | FileCheck %s --check-prefix=USED

// The engine's needs join the guard, and the general variant does without.
// CHECK-LABEL: @product_
// CHECK: a.address mod 16 == 0
// CHECK: tile.for
// CHECK: %[[LHS:.*]] = tile_gpu.tensor_load %a[{{.*}}] axes [0, 1] stages 8 : f16[64, 32]
// CHECK: %[[RHS:.*]] = tile_gpu.tensor_load %b[{{.*}}] axes [1, 0] transposed stages 8 : f16[32, 16]
// CHECK-NEXT: tile.dot %[[LHS]], %[[RHS]]
// CHECK: tile_gpu.tensor_store %{{.*}}, %c[{{.*}}] axes [0, 1]
// CHECK-LABEL: @product(
// CHECK-NOT: tile_gpu.tensor_
// USED-COUNT-2: the access uses TMA, with 8 stages
// USED: the access uses TMA, with 1 stages
// USED: without TMA, as neither of its axes is known to be contiguous
tile.kernel @product(%a: view<f16[M, K]>, %b: view<f16[N, K]>, %c: view<f32[M, N]>)
    grid [M ceildiv 64] where [N <= 16, K <= 96] {
  %row = tile.index program.x * 64
  %zero = tile.constant 0.0 : f32[64, 16]
  %product = tile.for %k = 0 to K step 32 carry(%sums = %zero) {
    %left = tile.view %a [64, 32] at [%row + d0, %k + d1]
    %right = tile.view %b [16, 32] at [d0, %k + d1]
    %lhs = tile.load %left
    %rows = tile.load %right
    %rhs = tile.transpose %rows [1, 0]
    %next = tile.dot %lhs, %rhs acc %sums
    tile.yield %next
  }
  %block = tile.view %c [64, 16] at [%row + d0, d1]
  tile.store %product, %block
}

// Each line below changes the kernel so that an access keeps from the engine.

// RUN: sed 's/load %left/& {tile_gpu.tma = false}/' %s | %{remarks} 2>&1 | grep 'as it says so'
// RUN: sed 's/%a \[64, 32\] at \[%row + d0/& * 2/' %s | %{remarks} 2>&1 | grep 'as its lanes are no box'
// RUN: sed 's/%lhs = .*/%one = tile.constant 1.0 : f16 %lhs = tile.load %left other %one/' %s \
// RUN:   | %{remarks} 2>&1 | grep 'as it has a mask, or a fill other than 0'
// RUN: sed 's/%k + d1/& + 4/' %s | %{remarks} 2>&1 | grep 'as its rows may not start at a multiple of 16'
// RUN: sed 's/%left = tile.view %a/%most = tile.slice %a axis 0 from 0 to -1 %left = tile.view %most/' %s \
// RUN:   | %{remarks} 2>&1 | grep 'as its view ends inside the argument'
// RUN: sed 's/tile.store .*/& &/' %s | %{remarks} 2>&1 | grep 'as another access may meet it'
// RUN: sed 's/K <= 96/a.stride0 == 100/' %s | %{remarks} 2>&1 | grep 'as its address, sizes or strides do not suit'
// RUN: sed 's/%a: view<f16\[/&1, 1, 1, 1, /; s/%a \[64, 32\] at \[/&0, 0, 0, 0, /' %s \
// RUN:   | %{remarks} 2>&1 | grep 'as the engine does not take its rank or type'
// RUN: sed 's/\[16, 32\] at \[d0, %k + d1/[272, 16] at [%k + d0, d1/; s/64, 32/64, 272/; s/%rows \[1, 0/%rows [0, 1/' %s \
// RUN:   | %{remarks} 2>&1 | grep 'as its block is not up to 256 rows'
// RUN: sed 's/16\]/256]/; s/\[16, /[256, /; s/32\]/224]/' %s | %{remarks} 2>&1 | grep 'as shared memory is short'

// The engine faults on a store that starts at a negative index.
// RUN: sed 's/%c \[64, 16\] at \[%row/& - 8/' %s | %{remarks} 2>&1 | grep 'as it may start before the argument'

// It faults too on a column that is not aligned, so one past 32 bits is clamped to one that is.
// RUN: sed 's/%k + d1/& + 4294967296/' %s | tile-opt %{passes} --tile-check-each | grep 2147418112
