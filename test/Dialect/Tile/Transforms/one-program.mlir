// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// REMARK: "one program does all the work, as its effects have an order"
// CHECK-LABEL: @ordered(
// CHECK-NOT: grid
// CHECK: tile.for %{{.*}} = 0 to N step
tile.kernel @ordered(%x: view<i32[N]>, %y: view<i32[N]>) {
  %v = tile.load %x
  tile.for %i = 0 to 5 {
    tile.store %v, %y
  }
}

// REMARK: "one program does all the work, as it works on pointers or buffers"
// CHECK-LABEL: @buffers(
// CHECK-NOT: grid
tile.kernel @buffers(%x: view<i32[4]>) {
  %buffer = tile.declare global dynamic : view<i32[4]>
  %v = tile.load %x
  tile.store %v, %buffer
  %w = tile.load %buffer
  tile.store %w, %x
}

// REMARK: "one program does all the work, as its padding or layout is stated"
// CHECK-LABEL: @padded(
// CHECK-NOT: grid
tile.kernel @padded(%x: view<i32[3]>) {
  %v = tile.load %x : i32[3 pad 4]
  tile.store %v, %x
}

// REMARK: "one program does all the work, as it asks for the number of its program"
// CHECK-LABEL: @numbered(
// CHECK-NOT: grid
tile.kernel @numbered(%x: view<index[N]>) {
  %v = tile.index d0 + program.x : index[N]
  tile.store %v, %x
}

// The launch states the programs.
// CHECK-LABEL: @launched(
// CHECK-NOT: grid
// CHECK: tile.for %{{.*}} = 0 to N step
// CHECK: tile.launch @launched(%x) grid [1]
tile.kernel @launched(%x: view<i32[N]>) {
  %v = tile.load %x
  tile.store %v, %x
}

tile.host @main(%x: view<i32[N]>) {
  tile.launch @launched(%x) grid [1]
}

// REMARK: "one program does all the work, as it gives a large tile"
// CHECK-LABEL: @large_result(
// CHECK-NOT: grid
tile.kernel @large_result(%x: view<i32[200, 100]>) {
  %v = tile.load %x
  %r = tile.for %i = 0 to 5 carry(%old = %v) {
    %new = tile.scan sum %old axis 1
    tile.yield %new
  }
  tile.store %r, %x
}
