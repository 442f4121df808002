// RUN: tile-translate --to-ptx %s | FileCheck %s

// CHECK-LABEL: .entry streamed
// CHECK: ld.global.cs.v4
tile.kernel @streamed(%x: view<f32[2048, 32768]>, %y: view<f32[2048]>)
    where [x.stride0 == 32768, x.stride1 == 1, x.address mod 16 == 0, x.address ne y.address] {
  %v = tile.load %x
  %r = tile.reduce sum %v over [1]
  tile.store %r, %y
}

// Only a part of each row's cache line fits on chip.
// CHECK-LABEL: .entry columns
// CHECK: ld.global.L2::128B.v4
tile.kernel @columns(%x: view<f32[8192, 4096]>, %y: view<f32[8192, 4096]>)
    where [x.stride0 == 4096, x.stride1 == 1, x.address mod 16 == 0, x.address ne y.address,
           y.stride0 == 4096, y.stride1 == 1, y.address mod 16 == 0] {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  %tops = tile.broadcast %top along [1] : f32[8192, 4096]
  %r = tile.sub %v, %tops
  tile.store %r, %y
}
