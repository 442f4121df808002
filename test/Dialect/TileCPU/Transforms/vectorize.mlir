// RUN: tile-opt %s --tile-set-target=target=cpu256 --tile-vectorize --tile-check-each -o %t
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --tile-vectorize | diff %t -
// RUN: not tile-opt %s --tile-vectorize 2>&1 | FileCheck %s --check-prefix=GPU
// GPU: error: 'sm_90a' is not a CPU; pick one with --tile-set-target=target=cpu

// Two reductions and a store share one loop, and no tile gets a buffer.
// CHECK-LABEL: @one_nest
// CHECK: threads [1]
// CHECK-NOT: tile.declare
// CHECK: tile.for %[[I:.*]] = 0 to N step 16 carry(
// CHECK: tile.read %{{.*}}[%[[I]] + d0] if [%[[I]] + d0 < N] : i32[16]
// CHECK-NOT: tile.for
// CHECK: tile.write
// CHECK-NOT: tile.for
// CHECK: tile.reduce sum
// CHECK: tile.reduce xor
tile.kernel @one_nest(%x: view<i32[N]>, %y: view<i64[2]>, %z: view<i16[N]>)
    where [N <= 100, x.stride0 == 1] {
  %v = tile.load %x
  %sum = tile.reduce sum %v over [0]
  %parity = tile.reduce xor %v over [0]
  tile.store %v, %z
  tile.buffer_store %sum, %y[0]
  tile.buffer_store %parity, %y[1]
}

// What is costly is kept for the next loop. What is cheap is read again, and the
// next program's part is then prefetched.
// CHECK-LABEL: @kept
// CHECK: tile.declare register : view<f32[64]>
// CHECK: tile.for
// CHECK: tile.read %[[ROW:[a-z_0-9]*]][
// CHECK: tile.for
// CHECK: tile_cpu.prefetch %x
// CHECK: tile.read %[[ROW]][
// CHECK: tile.exp
// CHECK: tile.for
// CHECK-NOT: tile.exp
// CHECK: tile.div
tile.kernel @kept(%x: view<f32[M, 64]>, %y: view<f64[M, 64]>) grid [M] where [x.stride1 == 1] {
  %row = tile.view %x [64] at [program.x, d0]
  %v = tile.load %row
  %top = tile.reduce max %v over [0]
  %shifted = tile.sub %v, %top
  %e = tile.exp %shifted
  %total = tile.reduce sum %e over [0]
  %share = tile.div %e, %total
  tile.buffer_store %share, %y[program.x, d0]
}

// All lanes are read before any is overwritten.
// CHECK-LABEL: @reversed_in_place
// CHECK: tile.declare register : view<i32[100]>
// CHECK-COUNT-2: tile.for
tile.kernel @reversed_in_place(%x: view<i32[100]>) {
  %v = tile.load %x
  tile.buffer_store %v, %x[99 - d0]
}

// CHECK-LABEL: @updated_in_place
// CHECK-NOT: tile.declare
// CHECK: tile.for
// CHECK-NOT: tile.for
tile.kernel @updated_in_place(%x: view<i32[100]>) {
  %v = tile.load %x
  %twice = tile.add %v, %v
  tile.store %twice, %x
}

// CHECK-LABEL: @transposed
// CHECK-COUNT-8: tile.read {{.*}} : f32[8]
// CHECK-COUNT-48: tile.gather
tile.kernel @transposed(%x: view<f32[20, 30]>, %y: view<f32[20, 30]>)
    where [x.stride0 == 1, y.stride1 == 1] {
  %v = tile.load %x
  tile.store %v, %y
}

// A loop over the merged rows makes the lanes neighbours again.
// CHECK-LABEL: @merged_rows
// CHECK: tile.for
// CHECK: tile.for
// CHECK-NOT: mod
// CHECK: tile.write
tile.kernel @merged_rows(%x: view<f32[M, N]>) where [N >= 6, x.stride1 == 1] {
  %flat = tile.flatten %x
  %blocks = tile.tile %flat [64]
  %block = tile.program %blocks
  %one = tile.constant 1.0
  tile.store %one, %block
}

// Four rows of two registers stay in registers through the depth.
// CHECK-LABEL: @dot
// CHECK: tile.for %{{.*}} = 0 to 10 carry(
// CHECK-COUNT-4: tile.fma {{.*}} : f32[16]
// CHECK-NEXT: tile.yield
tile.kernel @dot(%a: view<f32[9, 10]>, %b: view<f32[10, 40]>, %c: view<f32[9, 40]>) {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %product = tile.dot %lhs, %rhs
  tile.store %product, %c
}

// The next tile needs all of the last, so the two take turns in two buffers.
// CHECK-LABEL: @carried
// CHECK: tile.for %{{.*}} = 0 to 5 carry(%[[LAST:.*]] = %{{.*}}, %[[NEXT:.*]] = %{{.*}}) {
// CHECK: tile.yield %[[NEXT]], %[[LAST]]
tile.kernel @carried(%x: view<i32[50]>) {
  %start = tile.load %x
  %end = tile.for %i = 0 to 5 carry(%v = %start) {
    %moved = tile.gather %v[d0 - 1] : i32[50]
    %sum = tile.add %v, %moved
    tile.yield %sum
  }
  tile.store %end, %x
}
