// RUN: %roundtrip %s | FileCheck %s
// RUN: tile-run %s --target=interpreter --check
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o %t && %roundtrip %t > /dev/null
// RUN: tile-translate --to-ptx %s --arch=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: not tile-translate --to-ptx %s --arch=sm_80 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: %if ptxas %{ tile-translate --to-cubin %s --arch=sm_90 -o /dev/null %}
// RUN: %if gpu %{ tile-run %s --target=cuda --check %}

// One warp multiplies 16 x 16 by 16 x 8, with the last 4 rows of %a as zeros.

// CHECK: tile_gpu.async_copy %{{.*}}[0] to %{{.*}}[0] bytes 16 mask %
// CHECK: tile_gpu.async_copy %{{.*}}[0] to %{{.*}}[256] bytes 8
// CHECK-NEXT: tile_gpu.async_commit
// CHECK-NEXT: tile_gpu.async_wait pending 0
// CHECK: tile_gpu.ldmatrix %{{.*}}[0] : f16[8]
// CHECK: tile_gpu.ldmatrix %{{.*}}[256] transposed : f16[4]
// CHECK: tile_gpu.mma(%{{.*}}, %{{.*}}) acc(%{{.*}})
// CHECK: tile_gpu.stmatrix %{{.*}}[384] (%{{.*}})

// PTX: cp.async.cg.shared.global [{{.*}}+0], [{{.*}}+0], 16, %r
// PTX: cp.async.ca.shared.global [{{.*}}+512], [{{.*}}+0], 8;
// PTX: cp.async.commit_group;
// PTX: cp.async.wait_group 0;
// PTX: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// PTX: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16
// PTX: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// PTX: stmatrix.sync.aligned.m8n8.x2.shared.b16

// OLD: 'tile_gpu.stmatrix' {{.*}} it needs sm_90
tile.kernel @product(%a: view<f16[192]>, %b: view<f16[128]>, %c: view<f16[128]>) threads [32]
    where [a.stride0 == 1, a.address mod 16 == 0, b.stride0 == 1, b.address mod 16 == 0] {
  %buffer = tile.declare shared : view<f16[512]>
  %shared = tile.address %buffer
  %a_start = tile.address %a
  %b_start = tile.address %b
  %a_from = tile.advance %a_start by thread.x * 8
  %b_from = tile.advance %b_start by thread.x * 4
  %line = tile.advance %shared by thread.x * 8
  %b_to = tile.advance %shared by thread.x * 4
  %inside = tile.test [thread.x < 24]
  tile_gpu.async_copy %a_from[0] to %line[0] bytes 16 mask %inside
  tile_gpu.async_copy %b_from[0] to %b_to[256] bytes 8
  tile_gpu.async_commit
  tile_gpu.async_wait pending 0
  tile_gpu.barrier

  %row = tile.advance %shared by (thread.x mod 16) * 16 + (thread.x floordiv 16) * 8
  %lhs = tile_gpu.ldmatrix %row[0] : f16[8]
  %rhs = tile_gpu.ldmatrix %line[256] transposed : f16[4]
  %zeros = tile.constant 0.0 : f32[4]
  %sums = tile_gpu.mma(%lhs, %rhs) acc(%zeros)
  %halves = tile.cast %sums : f16[4]
  tile_gpu.stmatrix %line[384] (%halves)
  tile_gpu.barrier
  %own = tile.buffer_load %buffer[thread.x * 4 + d0 + 384] : f16[4]
  tile.buffer_store %own, %c[thread.x * 4 + d0]
}
