// RUN: tile-opt %s --tile-select-mma | FileCheck %s
// RUN: tile-opt %s --tile-select-mma --tile-check-each --remarks-filter=tile-select-mma \
// RUN:   --remark-format=emitRemark 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: tile-opt %s --tile-set-target=target=sm_90 --tile-select-mma | FileCheck %s --check-prefix=OTHER
// RUN: tile-opt %s --tile-set-target=target=sm_90 --tile-select-mma --remarks-filter=tile-select-mma \
// RUN:   --remark-format=emitRemark 2>&1 >/dev/null | FileCheck %s --check-prefix=TARGET

// OTHER-NOT: "wgmma"
// TARGET: the dot is an mma of

// CHECK-LABEL: @halves
// CHECK: warps 8
// CHECK: tile.dot {{.*}} {tile_gpu.mma = "wgmma"}
// CHECK: tile.dot {{.*}} {tile_gpu.mma = "fma"}
// REMARK: the dot is a wgmma of 8 warps
tile.kernel @halves(%a: view<f16[128, 16]>, %b: view<f16[16, 16]>, %c: view<f32[128, 16]>) grid [1] {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %first = tile.dot %lhs, %rhs
  %second = tile.dot %lhs, %rhs acc %first {tile_gpu.mma = "fma"}
  tile.store %second, %c
}

// The tensor cores would lose bits of the accumulator.
// CHECK-LABEL: @bytes
// CHECK: %[[OWN:.*]] = tile.dot %{{[a-z0-9_]+}}, %{{[a-z0-9_]+}} {native, tile_gpu.mma = "wgmma"}
// CHECK-NEXT: tile.add %{{.*}}, %[[OWN]]
// REMARK: the dot is a wgmma of 4 warps
tile.kernel @bytes(%a: view<f8E5M2[64, 32]>, %b: view<f8E5M2[32, 16]>, %c: view<f32[64, 16]>) grid [1] {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %start = tile.load %c
  %sums = tile.dot %lhs, %rhs acc %start
  tile.store %sums, %c
}

// CHECK-NOT: "wgmma"
// CHECK-LABEL: @many

// REMARK: without tensor cores, as they do not take its types
tile.kernel @types(%a: view<f32[64, 16]>, %b: view<f32[16, 16]>, %c: view<f32[64, 16]>)
    grid [1] {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %sums = tile.dot %lhs, %rhs
  tile.store %sums, %c
}

// REMARK: without tensor cores, as the kernel states its threads or a cluster
tile.kernel @cluster(%a: view<f16[64, 16]>, %b: view<f16[16, 16]>, %c: view<f32[64, 16]>)
    grid [1] cluster 2 {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %sums = tile.dot %lhs, %rhs
  tile.store %sums, %c
}

// REMARK: without tensor cores, as its block has a batch
tile.kernel @batch(%a: view<f16[2, 64, 16]>, %b: view<f16[2, 16, 16]>, %c: view<f32[2, 64, 16]>)
    grid [1] {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %sums = tile.dot %lhs, %rhs
  tile.store %sums, %c
}

// REMARK: the dot is an mma of 8 warps
tile.kernel @warps(%a: view<f16[64, 16]>, %b: view<f16[16, 16]>, %c: view<f32[64, 16]>)
    grid [1] warps 8 {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %sums = tile.dot %lhs, %rhs
  tile.store %sums, %c
}

// REMARK: the dot is an mma of 4 warps
tile.kernel @columns(%a: view<f16[64, 16]>, %b: view<f16[16, 8]>, %c: view<f32[64, 8]>)
    grid [1] {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %sums = tile.dot %lhs, %rhs
  tile.store %sums, %c
}

// REMARK: without tensor cores, as the kernel states layouts
tile.kernel @layouts(%a: view<f16[64, 16]>, %b: view<f16[16, 16]>, %c: view<f32[64, 16]>)
    grid [1] {
  %lhs = tile.load %a : f16[64, 16] in #tile_gpu.layout<[warp 4:1, lane 16:2], [lane 2:1, register 8:1]>
  %rhs = tile.load %b
  %sums = tile.dot %lhs, %rhs
  tile.store %sums, %c
}

// Each dot keeps buffers of 48 KiB, so the fourth has no room.
// REMARK-COUNT-3: the dot is a wgmma of 4 warps
// REMARK: without tensor cores, as shared memory is short
tile.kernel @many(%a: view<tf32[64, 128]>, %b: view<tf32[128, 32]>, %c: view<f32[64, 32]>) grid [1] {
  %lhs = tile.load %a
  %rhs = tile.load %b
  %0 = tile.dot %lhs, %rhs
  %1 = tile.dot %lhs, %rhs acc %0
  %2 = tile.dot %lhs, %rhs acc %1
  %3 = tile.dot %lhs, %rhs acc %2
  tile.store %3, %c
}
