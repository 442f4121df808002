// RUN: %roundtrip %s | FileCheck %s
// RUN: tile-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD
// RUN: tile-opt %s --tile-expand-collectives | FileCheck %s --check-prefix=EXPANDED \
// RUN:   --implicit-check-not='tile.{{reshape|transpose|flip|cat|.*_slice|moments|scan %|combine|sort|bucketize|masked|frexp|random}}'

// CHECK-LABEL: @shapes
// CHECK: tile.reshape %x : f32[N, 2, 2]
// CHECK: tile.transpose %x [1, 0]
// CHECK: tile.flip %x [0]
// CHECK: tile.cat %x, %x axis 0
// CHECK: tile.extract_slice %x at [%i + 1, 0] step [2, 1] : f32[2, 4]
// CHECK: tile.insert_slice %{{.*}}, %x at [%i, 0] : f32[N, 4]
// CHECK: tile.gather %x[%i - d0, 1] if [d0 <= 1] other %a : f32[3]
// EXPANDED-LABEL: @shapes
// EXPANDED: tile.gather %x[N - d0 - 1, d1]
tile.func @shapes(%x: f32[N, 4], %i: index, %a: f32) {
  %0 = tile.reshape %x : f32[N, 2, 2]
  %1 = tile.transpose %x [1, 0]
  %2 = tile.flip %x [0]
  %3 = tile.cat %x, %x axis 0
  %4 = tile.extract_slice %x at [%i + 1, 0] step [2, 1] : f32[2, 4]
  %5 = tile.insert_slice %4, %x at [%i, 0]
  %6 = tile.gather %x[%i - d0, 1] if [d0 < 2] other %a : f32[3]
}

// CHECK-LABEL: @sequences
// CHECK: tile.reduce argmax %x over [1] keep : index[N, 1]
// CHECK: tile.moments %x over [0] mask %m
// CHECK: tile.scan sum %x axis 1 reverse
// CHECK: tile.scan %x axis 0 with (%{{.*}}, %{{.*}}) {
// CHECK: tile.combine %x over [0, 1] keep mask %m identity (%a) with
// CHECK: tile.sort %x axis 1 descending
// CHECK: tile.bucketize %x, %edges right sorter %order
// EXPANDED-LABEL: @sequences
// EXPANDED: tile.scan sum
// EXPANDED: tile.while
tile.func @sequences(%x: f32[N, 4], %m: i1[N, 4], %a: f32, %edges: view<f32[K]>, %order: i32[K]) {
  %0 = tile.reduce argmax %x over [1] keep
  %1:2 = tile.moments %x over [0] mask %m
  %2 = tile.scan sum %x axis 1 reverse
  %3 = tile.scan %x axis 0 with (%p, %q) {
    tile.yield %q
  }
  %4 = tile.combine %x over [0, 1] keep mask %m identity (%a) with (%p, %q) {
    %sum = tile.add %p, %q
    tile.yield %sum
  }
  %5:2 = tile.sort %x axis 1 descending
  %6 = tile.bucketize %x, %edges right sorter %order
}

// CHECK-LABEL: @lanes
// CHECK: tile.masked %m fill (%a) {
// CHECK: tile.frexp %a
// CHECK: tile.random normal %i, %i
// EXPANDED-LABEL: @lanes
// EXPANDED: tile.load %v mask %m
tile.func @lanes(%v: view<f32[N]>, %m: i1[N], %a: f32, %i: i32) {
  %0 = tile.masked %m fill (%a) {
    %x = tile.load %v
    tile.yield %x
  }
  %1:2 = tile.frexp %a
  %2 = tile.random normal %i, %i
}

// FOLD-LABEL: @folds
// FOLD-NEXT: tile.return %x
tile.func @folds(%x: f32[N, 4]) -> f32[N, 4] {
  %same = tile.reshape %x : f32[N, 4]
  %again = tile.gather %same[d0, d1] : f32[N, 4]
  tile.return %again
}
