// RUN: tile-opt %s --tile-distribute --tile-check-each | FileCheck %s
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null

// In place, each thread rewrites its own elements, so no barrier is needed.
// CHECK-LABEL: @elementwise
// CHECK: threads [128]
// CHECK: tile.read %x_ptr[(d0 floordiv 4) * 512 + d0 mod 4 + thread.x * 4] narrow : f32[8]
// CHECK-NOT: barrier
tile.kernel @elementwise(%x: view<f32[1024]>) where [x.stride0 == 1, x.address mod 16 == 0] {
  %v = tile.load %x
  %negated = tile.neg %v
  tile.store %negated, %x
}

// CHECK-LABEL: @block_reduction
// CHECK: tile.reduce max %{{.*}} : f32[1]
// CHECK-COUNT-5: tile_gpu.shuffle
// CHECK: tile.declare shared : view<f32[4]>
// CHECK: tile.write %{{.*}}[thread.x floordiv 32] if [thread.x mod 32 == 0]
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.read %{{.*}}[d0] narrow : f32[4]
// CHECK: tile.write %{{.*}}, %y_ptr[0] if [thread.x <= 0]
tile.kernel @block_reduction(%x: view<f32[640]>, %y: view<f32>) warps 4 {
  %v = tile.load %x
  %top = tile.reduce max %v over [0]
  tile.store %top, %y
}

// The next iteration must not overwrite what a thread has yet to read.
// CHECK-LABEL: @dot_in_loop
// CHECK: tile.for
// CHECK:   tile_gpu.barrier
// CHECK-NEXT: tile.for %{{.*}} = 0 to 12 step 4
// CHECK:     tile.dot
// CHECK:   tile_gpu.barrier
// CHECK-NEXT: tile.yield
tile.kernel @dot_in_loop(%a: view<i8[24, 12]>, %b: view<i8[12, 40]>, %c: view<i32[24, 40]>) {
  %zero = tile.constant 0 : i32[24, 40]
  %result = tile.for %i = 0 to 2 carry(%sum = %zero) {
    %lhs = tile.load %a
    %rhs = tile.load %b
    %next = tile.dot %lhs, %rhs acc %sum
    tile.yield %next
  }
  tile.store %result, %c
}

// Other threads wrote what this load reads.
// CHECK-LABEL: @store_then_load
// CHECK: tile.write
// CHECK: tile_gpu.barrier
// CHECK: tile.read
tile.kernel @store_then_load(%x: view<index[8, 256]>, %y: view<index[256, 8]>) {
  %iota = tile.index d0 * 256 + d1 : index[8, 256]
  tile.store %iota, %x
  %transposed = tile.permute %x [1, 0]
  %v = tile.load %transposed
  tile.store %v, %y
}

// Many threads read each element before one of them overwrites it.
// CHECK-LABEL: @load_then_store
// CHECK: tile.read
// CHECK: tile_gpu.barrier
// CHECK: tile.write
tile.kernel @load_then_store(%x: view<i32[8]>, %y: view<i32[8, 512]>) {
  %one = tile.constant 1
  %v = tile.load %x
  %more = tile.add %v, %one
  tile.store %more, %x
  %wide = tile.broadcast %v along [0] : i32[8, 512]
  tile.store %wide, %y
}

// CHECK-LABEL: @several_axes
// CHECK-NOT: convert_layout
tile.kernel @several_axes(%x: view<i32[6, 20, 16]>, %y: view<i32[20]>, %z: view<i32[16, 6]>) {
  %v = tile.load %x
  %sums = tile.reduce sum %v over [2, 0]
  tile.store %sums, %y
  %tops = tile.reduce max %v over [1]
  %transposed = tile.broadcast %tops along [1, 0] : i32[16, 6]
  tile.store %transposed, %z
}
