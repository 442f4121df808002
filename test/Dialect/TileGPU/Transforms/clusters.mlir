// RUN: tile-opt %s --tile-assign-layouts --mlir-print-local-scope | FileCheck %s --check-prefix=LAYOUT
// RUN: tile-opt %s --tile-distribute | FileCheck %s
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null
// RUN: tile-translate %s --to-ptx | FileCheck %s --check-prefix=PTX

// Each block has a contiguous part of the row, and sends one number.
// LAYOUT-LABEL: @row
// LAYOUT: i32[1, 512] in #tile_gpu.layout<[], [block 4:1, register 2:1, warp 2:1, lane 32:1]>
// CHECK-LABEL: @row
// CHECK: grid [M * 4]
// CHECK: cluster 4
// CHECK: program.x floordiv 4
// CHECK: tile.declare shared : view<i32[4, 1]>
// CHECK-NEXT: tile.address
// CHECK-NEXT: tile_gpu.all_gather
// CHECK-NOT: barrier
// CHECK: tile.read
// PTX: cluster: 4
// PTX-LABEL: .entry row
// PTX: mbarrier.init
// PTX: barrier.cluster.arrive.relaxed
// PTX: ld.global
// PTX: barrier.cluster.wait
// PTX: st.async
// PTX: mbarrier.try_wait.parity
// PTX-NOT: barrier.cluster
// PTX: ret;
tile.kernel @row(%x: view<i32[M, 512]>, %y: view<i32[M, 512]>) cluster 4 warps 2
    where [M <= 2, x.address ne y.address] {
  %xs = tile.tile %x [1, -1]
  %ys = tile.tile %y [1, -1]
  %from = tile.program %xs
  %to = tile.program %ys
  %v = tile.load %from
  %sum = tile.reduce sum %v over [1] keep
  %sums = tile.broadcast %sum : i32[1, 512]
  %rest = tile.sub %sums, %v
  tile.store %rest, %to
}

// A block first combines its warps, a thread to each column.
// CHECK-LABEL: @columns
// CHECK: tile.if
// CHECK: tile.declare shared : view<i32[2, 32]>
tile.kernel @columns(%x: view<i32[64, 32]>, %y: view<i32[32]>) grid [1] cluster 2 warps 4 {
  %v = tile.load %x
  %sums = tile.reduce sum %v over [0]
  tile.store %sums, %y
}

// CHECK-LABEL: @scan_in_loop
// CHECK: tile.for
// CHECK: tile_gpu.all_gather
// CHECK-NOT: tile_gpu.all_gather
// CHECK: tile.yield
tile.kernel @scan_in_loop(%x: view<i32[768]>, %y: view<i32[768]>) cluster 4 warps 1 {
  %zero = tile.constant 0 : i32
  %end = tile.for %i = 0 to 768 step 256 carry(%carry = %zero) {
    %v = tile.buffer_load %x[%i + d0] : i32[256]
    %sums = tile.scan sum %v axis 0
    %total = tile.reduce sum %v over [0]
    %all = tile.add %sums, %carry
    tile.buffer_store %all, %y[%i + d0]
    %next = tile.add %carry, %total
    tile.yield %next
  }
}

// Lanes that stay in their block need no exchange.
// CHECK-LABEL: @gather_in_block
// CHECK-NOT: all_gather
tile.kernel @gather_in_block(%x: view<i16[4, 32]>, %y: view<i16[4, 32]>) grid [1] cluster 2 {
  %v = tile.load %x
  %moved = tile.gather %v[d0, d1 - 3] : i16[4, 32]
  tile.store %moved, %y
}

// CHECK-LABEL: @across_blocks
// CHECK-COUNT-2: tile_gpu.all_gather
tile.kernel @across_blocks(%x: view<i8[16, 16]>, %y: view<i8[16, 16]>) grid [1] cluster 2 {
  %v = tile.load %x
  %moved = tile.gather %v[d0 - 3, d1] : i8[16, 16]
  %turned = tile.broadcast %moved along [1, 0] : i8[16, 16]
  tile.store %turned, %y
}

// CHECK-LABEL: @dot
tile.kernel @dot(%a: view<i8[16, 8]>, %b: view<i8[8, 16]>, %c: view<i32[16, 16]>) grid [1] cluster 4 {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %product = tile.dot %lhs, %rhs
  tile.store %product, %c
}

// Another block wrote what this load reads.
// CHECK-LABEL: @store_then_load
// CHECK: tile.write
// CHECK: tile_gpu.barrier cluster
// CHECK: tile.read
// PTX-LABEL: .entry store_then_load
// PTX: barrier.cluster.arrive;
tile.kernel @store_then_load(%x: view<i32[128]>, %y: view<i32[128]>) grid [1] cluster 2 {
  %iota = tile.index d0 : index[128]
  tile.store %iota, %x
  %v = tile.buffer_load %x[127 - d0] : i32[128]
  tile.store %v, %y
}
