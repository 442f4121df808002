// RUN: tile-opt %s --tile-assign-layouts | FileCheck %s --check-prefix=DECIDED
// RUN: tile-opt %s --tile-assign-layouts -o /dev/null --remarks-filter=tile-assign-layouts \
// RUN:   --remark-format=emitRemark 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-to-threads | FileCheck %s
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null

// Each row starts somewhere else in a vector.
// REMARK: the access goes through a wide, flat copy in shared memory
// DECIDED-LABEL: @odd_rows
// DECIDED: tile.read {{.*}}tile_gpu.staged = true
// DECIDED: tile.write {{.*}}tile_gpu.staged = true
// CHECK-LABEL: @odd_rows
// CHECK: tile.read {{.*}} aligned : bf16[8]
// CHECK: tile_gpu.barrier
// CHECK: tile_gpu.barrier
// CHECK-NOT: tile_gpu.barrier
// CHECK: tile.write {{.*}} aligned
tile.kernel @odd_rows(%x: view<bf16[9, 251]>, %y: view<bf16[9, 251]>) warps 4
    where [x.stride0 == 251, x.stride1 == 1, x.address mod 16 == 0,
           y.stride0 == 251, y.stride1 == 1, y.address mod 16 == 0] {
  %xs = tile.tile %x [1, -1]
  %ys = tile.tile %y [1, -1]
  %from = tile.program %xs
  %to = tile.program %ys
  %v = tile.load %from
  %negated = tile.neg %v
  tile.store %negated, %to
}

// DECIDED-LABEL: @short_rows
// DECIDED: tile.read {{.*}}tile_gpu.staged = true
// DECIDED-NOT: staged
// CHECK-LABEL: @short_rows
tile.kernel @short_rows(%x: view<i32[61, 17]>, %y: view<i32[61]>)
    where [x.stride0 == 17, x.stride1 == 1, x.address mod 16 == 0] {
  %from = tile.address %x
  %v = tile.read %from[d0 * 17 + d1] if [d0 < 61, d1 < 17] : i32[64, 20]
  %sums = tile.reduce sum %v over [1]
  tile.buffer_store %sums, %y[d0] protected
}

// Each block copies its own part, which may be a few elements or none.
// DECIDED-LABEL: @in_cluster
// DECIDED-COUNT-2: tile_gpu.staged = true
tile.kernel @in_cluster(%x: view<i8[3, N]>, %y: view<i8[3, N]>) cluster 4
    where [N <= 256, x.stride0 == N, x.stride1 == 1, x.address mod 16 == 0,
           y.stride0 == N, y.stride1 == 1, y.address mod 16 == 0] {
  %xs = tile.tile %x [1, -1]
  %ys = tile.tile %y [1, -1]
  %from = tile.program %xs
  %to = tile.program %ys
  %v = tile.load %from
  tile.store %v, %to
}

// The store has another contiguous axis, and a short one.
// DECIDED-LABEL: @channels_last
// DECIDED-NOT: {{staged|convert_layout}}
// DECIDED: tile.write {{.*}}tile_gpu.staged = true
tile.kernel @channels_last(%x: view<bf16[3, 512]>, %y: view<bf16[512, 3]>)
    where [x.stride0 == 512, x.stride1 == 1, x.address mod 16 == 0,
           y.stride0 == 3, y.stride1 == 1, y.address mod 16 == 0] {
  %from = tile.address %x
  %to = tile.address %y
  %v = tile.read %from[d0 + d1 * 512] order [0, 1] : bf16[512, 3]
  tile.write %v, %to[d0 * 3 + d1] order [1, 0]
}

// DECIDED-LABEL: @forbidden
// DECIDED-NOT: staged = true
tile.kernel @forbidden(%x: view<bf16[251]>) where [x.stride0 == 1, x.address mod 16 == 0]
    attributes {tile_gpu.staged = false} {
  %v = tile.load %x
  %negated = tile.neg %v
  tile.store %negated, %x
}

// REMARK: not staged, as its lanes are not known to follow one another
// DECIDED-LABEL: @gaps
// DECIDED-NOT: staged
tile.kernel @gaps(%x: view<bf16[4, 63]>)
    where [x.stride0 == 65, x.stride1 == 1, x.address mod 16 == 0] {
  %v = tile.load %x
  %negated = tile.neg %v
  tile.store %negated, %x
}

// A variant for given sizes takes its rows to follow one another.
// DECIDED-LABEL: @sizes_only
// DECIDED: N <= x.stride0, N >= x.stride0
// DECIDED: tile_gpu.staged = true
tile.kernel @sizes_only(%x: view<bf16[4, N]>) grid [1] warps 4
    where [N <= 64, x.stride1 == 1, x.address mod 16 == 0] example [N = 63] {
  %v = tile.load %x
  %negated = tile.neg %v
  tile.store %negated, %x
}

// Staging may take half of shared memory, which two of these four accesses fill.
// REMARK: not staged, as shared memory is short
// DECIDED-LABEL: @crowded
// DECIDED-COUNT-2: narrow {tile_gpu.staged = true}
// DECIDED-NOT: staged
tile.kernel @crowded(%x: view<f32[12001]>, %y: view<f32[12001]>) grid [1]
    where [x.stride0 == 1, x.address mod 16 == 0, y.stride0 == 1, y.address mod 16 == 0]
    attributes {tile_gpu.staged = true} {
  %a = tile.load %x
  %b = tile.load %y
  tile.store %a, %y
  tile.store %b, %x
}
