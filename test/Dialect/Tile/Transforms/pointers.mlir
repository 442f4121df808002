// RUN: %roundtrip %s
// RUN: tile-opt %s --tile-structure --tile-check-each | FileCheck %s

// Passes that may come first take pointers as they are.
// RUN: tile-opt %s --canonicalize --cse --tile-promote-types --tile-expand-collectives --tile-to-threads --tile-check-each -o /dev/null
// RUN: tile-run %s --entry=table --target=cpu --check

// CHECK-LABEL: @table(%table: view<ui64[2]>, %p: ptr<ui64>, %y: view<ui64[4]>)
// CHECK-NOT:     ptr<ptr
// CHECK:         tile.reinterpret {{.*}} : ptr<i8>
// CHECK:         tile.reinterpret {{.*}} : ui64
tile.kernel @table(%table: view<ptr<f32>[2]>, %p: ptr<ptr<i8>>, %y: view<ui64[4]>) {
  %far = tile.constant 123456789012
  %no = tile.constant false
  %first = tile.take %table axis 0 at 0
  %other = tile.load %first mask %no other %far
  %moved = tile.advance %other by 3
  tile.buffer_store %moved, %y[0]
  %filled = tile.fill %table with %far
  %outside = tile.buffer_load %filled[5] protected
  tile.buffer_store %outside, %y[1]
  %byte = tile.read %p[1] : ptr<i8>
  %rest = tile.slice %y axis 0 from 2
  tile.store %byte, %rest
  tile.buffer_store %far, %table[1]
}

// CHECK-LABEL: @buffers
// CHECK:         tile.declare shared : view<ui64[4]>
tile.kernel @buffers(%y: view<i1>) threads [1] {
  %null = tile.constant 0
  %table = tile.declare shared init %null : view<ptr<ptr<f16>>[4]>
  %p = tile.buffer_load %table[3]
  tile.store %p, %y
}
