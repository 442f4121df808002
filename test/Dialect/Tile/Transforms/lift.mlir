// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-set-target=target=npu --tile-tiling --tile-check-each -o /dev/null

// REMARK: "the programs are cut anew, as they are too small"
// CHECK-LABEL: @one_element(
// CHECK-NEXT: grid [(N + {{[0-9]+}}) floordiv [[#BLOCK:]]]
// CHECK: tile.load %{{.*}} : f32[[[#BLOCK]]]
tile.kernel @one_element(%x: view<f32[N]>, %y: view<f32[N]>) grid [N] {
  %v = tile.buffer_load %x[program.x]
  tile.buffer_store %v, %y[program.x]
}

// REMARK: "the programs are cut anew, as they are too large"
// REMARK: "2 split in blocks of 1, 20000 split in blocks of
// CHECK-LABEL: @too_large(
// CHECK-NOT: tile.for
tile.kernel @too_large(%x: view<i32[2, 20000]>) {
  %rows = tile.tile %x [1, -1]
  %row = tile.program %rows
  %v = tile.load %row
  %r = tile.neg %v
  tile.store %r, %row
}

// REMARK: "the programs are cut anew, as each takes single elements from many rows"
// CHECK-LABEL: @columns(
// CHECK: tile.load %{{.*}} : i32[16, 1024]
tile.kernel @columns(%x: view<i32[1024, 16]>, %y: view<i32[16]>) grid [16]
    where [x.stride0 == 16, x.stride1 == 1] {
  %column = tile.view %x [1024] at [d0, program.x]
  %v = tile.load %column
  %r = tile.reduce sum %v over [0]
  tile.buffer_store %r, %y[program.x]
}

// A stated choice is about the programs as they are written.
// CHECK-LABEL: @kept(
// CHECK-NEXT: grid [N]
// CHECK: tile.buffer_load %x[program.x] : f32
tile.kernel @kept(%x: view<f32[N]>, %y: view<f32[N]>) grid [N] warps 1 {
  %v = tile.buffer_load %x[program.x]
  tile.buffer_store %v, %y[program.x]
}
