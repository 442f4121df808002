// RUN: tile-opt %s --tile-tiling --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-tiling --remarks-filter=tile-tiling --remark-format=emitRemark \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-set-target=target=npu --tile-tiling --tile-check-each \
// RUN:   | FileCheck %s --check-prefix=NPU
// RUN: tile-opt %s --tile-distribute | FileCheck %s --check-prefix=WARPS

// REMARK: "N split in blocks of 256"
// CHECK-LABEL: @blocks(
// CHECK-NEXT: grid [(N + 255) floordiv 256]
// CHECK: tile.view %x [256] at [program.x * 256 + d0]
// NPU-LABEL: @blocks(
// NPU-NEXT: grid [(N + 255) floordiv 256]
tile.kernel @blocks(%x: view<f32[N]>, %y: view<f32[N]>) elements 256 {
  %v = tile.load %x
  %r = tile.neg %v
  tile.store %r, %y
}

// REMARK: "M split in blocks of 4, N split in blocks of 32"
// CHECK-LABEL: @stated_split(
// CHECK: tile.load %{{.*}} : f32[4, 32]
tile.kernel @stated_split(%x: view<f32[M, N]>, %y: view<f32[M, N]>) {
  %v = tile.load %x
  tile.store %v, %y split [4, 32]
}

// CHECK-LABEL: @stated_warps(
// CHECK-NEXT: grid [(N + 255) floordiv 256]
// CHECK: warps 2
// WARPS: @stated_warps(
// WARPS: threads [64]
tile.kernel @stated_warps(%x: view<f32[N]>, %y: view<f32[N]>) warps 2 elements 256 {
  %v = tile.load %x
  tile.store %v, %y
}

// CHECK-LABEL: @small(
// CHECK-NOT: grid
// CHECK: tile.load %x : f32[8, 8]
tile.kernel @small(%x: view<f32[8, 8]>, %y: view<f32[8, 8]>) {
  %v = tile.load %x
  tile.store %v, %y
}

// The load and the store each get whole runs of memory.
// REMARK: "N split in blocks of 32, M split in blocks of 32"
// CHECK-LABEL: @two_ways(
// CHECK: tile.load %{{.*}} : f32[32, 32]
tile.kernel @two_ways(%x: view<f32[M, N]>, %y: view<f32[N, M]>) elements 1024 {
  %v = tile.load %x
  %r = tile.transpose %v [1, 0]
  tile.store %r, %y
}

// CHECK-LABEL: @persistent(
// CHECK-NEXT: grid [(M + 3) floordiv 4]
// CHECK-NOT: tile.for
// CHECK: tile.load %{{.*}} : f32[4, 64]
tile.kernel @persistent(%x: view<f32[M, 64]>, %y: view<f32[M]>) elements 256 {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1]
  tile.store %r, %y
}

// CHECK-LABEL: @stated_persistent(
// CHECK-NOT: {{cluster|steps|tile.for}}
// CHECK: tile.load %{{.*}} : i32[32768]
tile.kernel @stated_persistent(%x: view<i32[2, 32768]>, %y: view<i32[2]>) {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1] schedule persistent
  tile.store %r, %y
}

// REMARK: "axis 0, of extent 1024, is looped in sub-blocks of 256"
// CHECK-LABEL: @stated_looped(
// CHECK-NEXT: grid [3]
// CHECK: tile.for %{{.*}} = 0 to 1024 step 256
tile.kernel @stated_looped(%x: view<i32[3, 1024]>, %y: view<i32[3]>) elements 256 {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1] schedule looped
  tile.store %r, %y
}

// REMARK: "2 split in blocks of 1, on clusters of {{[0-9]+}}"
// CHECK-LABEL: @cluster(
// CHECK: cluster {{[0-9]+}} {
// CHECK: tile.load %{{.*}} : i32[32768]
// NPU-LABEL: @cluster(
// NPU-NOT: cluster
// NPU: steps [
tile.kernel @cluster(%x: view<i32[2, 32768]>, %y: view<i32[2]>) {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1]
  tile.store %r, %y
}

// CHECK-LABEL: @stated_cluster(
// CHECK: cluster 4 {
tile.kernel @stated_cluster(%x: view<i32[3, 1024]>, %y: view<i32[3]>) cluster 4 {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1]
  tile.store %r, %y
}

// CHECK-LABEL: @cluster_schedule(
// CHECK: cluster 2 {
tile.kernel @cluster_schedule(%x: view<i32[3, 1024]>, %y: view<i32[3]>) {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1] schedule cluster
  tile.store %r, %y
}

// REMARK: "the reduction is split into parts"
// CHECK-LABEL: @parts(
// CHECK: steps [(N + {{[0-9]+}}) floordiv {{[0-9]+}}, 1]
// CHECK: %[[PARTS:.*]] = tile.declare global dynamic
// CHECK: program.y == 0
// CHECK: tile.reduce sum
// CHECK: tile.view %[[PARTS]] [] at [program.x]
// CHECK: program.y == 1
// CHECK: tile.view %[[PARTS]]
// CHECK: tile.reduce sum
tile.kernel @parts(%x: view<i32[N]>, %y: view<i32>) elements 64 {
  %v = tile.load %x
  %r = tile.reduce sum %v over [0]
  tile.store %r, %y
}

// CHECK-LABEL: @stated_parts(
// CHECK: steps [8, 1]
// CHECK: tile.reduce sum %{{.*}} schedule split
tile.kernel @stated_parts(%x: view<i32[1000]>, %y: view<i32>) elements 64 {
  %v = tile.load %x
  %r = tile.reduce sum %v over [0] schedule split
  tile.store %r, %y
}

// All of the old x is saved before any is overwritten.
// CHECK-LABEL: @in_place(
// CHECK: steps [(N + 63) floordiv 64, (N + 63) floordiv 64]
// CHECK: %[[OLD:.*]] = tile.declare global dynamic : view<i32[N]>
// CHECK: tile.view %x [N] at [N - d0 - 1]
// CHECK: program.y == 1
// CHECK-NEXT: tile.if
// CHECK-NEXT: tile.view %[[OLD]]
tile.kernel @in_place(%x: view<i32[N]>) elements 64 {
  %v = tile.load %x
  %r = tile.flip %v [0]
  tile.store %r, %x
}

// Between two arguments, a check at the launch does instead.
// CHECK-LABEL: @distinct(
// CHECK-NOT: steps
// CHECK: where [x.address ne y.address]
tile.kernel @distinct(%x: view<i32[N]>, %y: view<i32[N]>) elements 64 {
  %v = tile.load %x
  %r = tile.flip %v [0]
  tile.store %r, %y
}

// CHECK-LABEL: @lane_wise_loop(
// CHECK-NEXT: grid [(N + 63) floordiv 64]
// CHECK: tile.for %{{.*}} = 0 to 5 carry
// CHECK-NEXT: tile.add %{{.*}} : i32[64]
tile.kernel @lane_wise_loop(%x: view<i32[N]>) elements 64 {
  %v = tile.load %x
  %r = tile.for %i = 0 to 5 carry(%old = %v) {
    %new = tile.add %old, %v
    tile.yield %new
  }
  tile.store %r, %x
}

// REMARK: the cluster is left out, as the kernel has several steps
// CHECK-LABEL: @steps_and_cluster(
// CHECK-NOT: cluster
// CHECK: tile.declare global
tile.kernel @steps_and_cluster(%x: view<i32[N]>) cluster 2 elements 64 {
  %v = tile.load %x
  %r = tile.flip %v [0]
  tile.store %r, %x
}

// REMARK: axis 0 is looped only if it does not fit, as another op needs all of that extent at once
// CHECK-LABEL: @loop_beside_scan(
// CHECK: tile.scan
tile.kernel @loop_beside_scan(%x: view<i32[48]>, %y: view<i32[48]>, %top: view<i32>) elements 64 {
  %v = tile.load %x
  %sums = tile.scan sum %v axis 0
  %most = tile.reduce max %v over [0] schedule looped
  tile.store %sums, %y
  tile.store %most, %top
}

// The stores that need no reduction take its rows, so all is read once.
// CHECK-LABEL: @beside_rows(
// CHECK-NOT: steps
// CHECK: tile.load
// CHECK-NOT: tile.load
// CHECK-COUNT-3: tile.store
tile.kernel @beside_rows(%x: view<f32[M, 64]>, %before: view<f32[M, 64]>, %y: view<f32[M, 64]>,
                         %after: view<f32[M, 64]>) elements 256 {
  %v = tile.load %x
  %squares = tile.mul %v, %v
  %sums = tile.reduce sum %squares over [1]
  %spread = tile.broadcast %sums along [0] : f32[M, 64]
  %scaled = tile.mul %v, %spread
  tile.store %squares, %before
  tile.store %scaled, %y
  tile.store %v, %after
}

// CHECK-LABEL: @moments(
// CHECK-COUNT-2: tile.reduce
// CHECK-NOT: tile.reduce
tile.kernel @moments(%x: view<f32[M, 64]>, %means: view<f32[M]>, %variances: view<f32[M]>) {
  %v = tile.load %x
  %mean, %variance = tile.moments %v over [1]
  tile.store %mean, %means
  tile.store %variance, %variances
}
