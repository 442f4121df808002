// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-set-target=target=npu --tile-tiling --tile-check-each \
// RUN:   | FileCheck %s --check-prefix=NPU --implicit-check-not=atomic

// REMARK: "M split in blocks of 1, N scanned in blocks of 64"
// CHECK-LABEL: @loop(
// CHECK-NEXT: grid [M]
// CHECK: tile.for %{{.*}} = 0 to N step 64 carry(%[[BEFORE:.*]] = %{{.*}})
// CHECK: tile.scan sum
// CHECK: tile.add %[[BEFORE]]
tile.kernel @loop(%x: view<i32[M, N]>, %y: view<i32[M, N]>) elements 64 {
  %v = tile.load %x
  %r = tile.scan sum %v axis 1
  tile.store %r, %y
}

// Programs take their blocks in the order in which they start.
// REMARK: 17000 scanned with look-back in blocks of 256"
// CHECK-LABEL: @one_level(
// CHECK: steps [{{[0-9]+}}, 134]
// CHECK: tile.buffer_atomic add
// CHECK: tile.scan sum
// CHECK: tile.buffer_atomic store
// CHECK: tile.while
// CHECK-NOT: tile.while
tile.kernel @one_level(%x: view<i32[2, 17000]>, %y: view<i32[2, 17000]>) elements 256 {
  %v = tile.load %x
  %r = tile.scan sum %v axis 1
  tile.store %r, %y
}

// With over 128 blocks, each 128 also publish their total.
// REMARK: "20000 scanned with look-back in blocks of 128"
// CHECK-LABEL: @two_levels(
// CHECK-COUNT-2: tile.while
// CHECK-NOT: tile.while
// NPU-LABEL: @two_levels(
// NPU: steps [{{[0-9]+}}, 1, {{[0-9]+}}]
tile.kernel @two_levels(%x: view<i32[20000]>, %y: view<i32[20000]>) elements 128 {
  %v = tile.load %x
  %r = tile.scan sum %v axis 0
  tile.store %r, %y
}

// A total of 64 bits leaves no room in its word for a mark.
// REMARK: "the scan is split into parts of 128"
// CHECK-LABEL: @three_steps(
// CHECK: steps [157, 1, 157]
// CHECK: tile.reduce sum
// CHECK: program.y == 1
// CHECK: tile.scan sum
// CHECK: program.y == 2
// CHECK: tile.scan sum
tile.kernel @three_steps(%x: view<i64[20000]>, %y: view<i64[20000]>) elements 128 {
  %v = tile.load %x
  %r = tile.scan sum %v axis 0
  tile.store %r, %y
}

// CHECK-LABEL: @network(
// CHECK-NEXT: grid [(M + 15) floordiv 16]
// CHECK: tile.gather %{{.*}}[d0, d1 - (d1 mod 2) * 2 + 1]
// CHECK: tile.gather %{{.*}}[d0, d1 - (d1 mod 4) * 2 + 3]
// CHECK: tile.gather %{{.*}}[d0, d1 - (d1 mod 2) * 2 + 1]
// CHECK-NOT: {{tile.gather|tile.sort}}
tile.kernel @network(%x: view<i32[M, 4]>, %y: view<i32[M, 4]>) elements 64 {
  %v = tile.load %x
  %r, %places = tile.sort %v axis 1
  tile.store %r, %y
}
