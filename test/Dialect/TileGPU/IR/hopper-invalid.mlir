// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k(%a: view<f16[M, K]>, %i: index) threads [128] {
  // expected-error @below {{needs a block-level kernel}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) threads [128] {
  %v = tile.constant 0.0 : f16[8, 16]
  // expected-error @below {{needs a block-level kernel}}
  tile_gpu.tensor_store %v, %a[%i, %i] axes [0, 1]
}

// -----

tile.kernel @k() {
  // expected-error @below {{needs a kernel with a multiple of 128 'threads' along one axis}}
  tile_gpu.copy_wait pending 0
}

// -----

tile.kernel @k() threads [96] {
  // expected-error @below {{needs a kernel with a multiple of 128 'threads' along one axis}}
  tile_gpu.wgmma_wait() pending 0
}

// -----

tile.kernel @k() threads [128, 2] {
  // expected-error @below {{needs a kernel with a multiple of 128 'threads' along one axis}}
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  %part = tile.permute %a [1, 0]
  // expected-error @below {{needs a whole argument or workspace of 2 to 5 axes}}
  %0 = tile_gpu.tensor_load %part[%i, %i] axes [0, 1] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M]>, %i: index) {
  // expected-error @below {{needs a whole argument or workspace of 2 to 5 axes}}
  %0 = tile_gpu.tensor_load %a[%i] axes [0, 1] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected 2 indices, found 1}}
  %0 = tile_gpu.tensor_load %a[%i] axes [0, 1] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected two different axes below 2}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [1, 1] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected two different axes below 2}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 2] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected two different axes below 2}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0] stages 1 : f16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{needs a box in a swizzled buffer: up to 256 rows, in eights, of a multiple of 32 bytes}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : f16[264, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{needs a box in a swizzled buffer: up to 256 rows, in eights, of a multiple of 32 bytes}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : f16[60, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{needs a box in a swizzled buffer: up to 256 rows, in eights, of a multiple of 32 bytes}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : f16[64, 24]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{needs a box in a swizzled buffer: up to 256 rows, in eights, of a multiple of 32 bytes}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : f16[2, 64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{needs a box in a swizzled buffer: up to 256 rows, in eights, of a multiple of 32 bytes}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : f16[M, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) threads [128] {
  %plain = tile.declare shared : view<f16[1, 1, 8, 16]>
  // expected-error @below {{needs a box in a swizzled buffer: up to 256 rows, in eights, of a multiple of 32 bytes}}
  tile_gpu.copy_out %a[%i, %i] axes [0, 1] from %plain[%i]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected elements of type 'f16', found 'bf16'}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 1 : bf16[64, 32]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{attribute 'stages' failed to satisfy constraint}}
  %0 = tile_gpu.tensor_load %a[%i, %i] axes [0, 1] stages 0 : f16[64, 32]
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{attribute 'arrivals' failed to satisfy constraint}}
  %full = tile_gpu.mbarriers arrivals 0 : view<i64[1]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{attribute 'pending' failed to satisfy constraint}}
  tile_gpu.copy_wait pending 64
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{attribute 'pending' failed to satisfy constraint}}
  tile_gpu.wgmma_wait() pending 8
}

// -----

tile.kernel @k(%wide: i64) threads [128] {
  // expected-error @below {{expected sums of 'f32' or 'i32', found 'i64'}}
  %0 = tile_gpu.wgmma_wait(%wide) pending 0
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected a view of 1 to 256 i64, found 'view<i32[1]>'}}
  %full = tile_gpu.mbarriers arrivals 1 : view<i32[1]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected a view of 1 to 256 i64, found 'view<i64[257]>'}}
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[257]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected a view of 1 to 256 i64, found 'view<i64[2, 2]>'}}
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[2, 2]>
}

// -----

tile.kernel @k() threads [128] {
  tile.for %i = 0 to 2 {
    // expected-error @below {{must be directly in its kernel's body}}
    %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  }
}

// -----

tile.kernel @k() threads [128] {
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{cannot use mbarriers}}
  %0 = tile.buffer_load %full[0]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) threads [128] {
  // expected-error @below {{needs the result of a 'tile_gpu.mbarriers'}}
  tile_gpu.arrive %a[%i]
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) threads [128] {
  // expected-error @below {{needs the result of a 'tile_gpu.mbarriers'}}
  tile_gpu.wait %a[%i] parity %i
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  // expected-error @below {{needs the result of a 'tile_gpu.mbarriers'}}
  tile_gpu.copy_in %a[%i, %i] axes [0, 1] to %ring[%i] on %a[%i]
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{needs a kernel with 'tile_gpu.producers'}}
  tile_gpu.role producer
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared : view<f16[64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{needs stages of swizzled buffers, and a result for each accumulator}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f32[1, 1, 64, 8]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f32[1, 1, 16, 8]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{cannot multiply 'f32'}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected N to be a multiple of 16 up to 256, and K one of 32 bytes, found 8 and 16}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] transposed acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 17, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected N to be a multiple of 16 up to 256, and K one of 32 bytes, found 272 and 16}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected N to be a multiple of 16 up to 256, and K one of 32 bytes, found 16 and 8}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<i8[1, 1, 64, 32]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<i8[1, 1, 32, 32]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{needs both operands in stages with K along the columns, as they are 'i8'}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<bf16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected an lhs of 'f16' with K = 16 and M a multiple of 64}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 32]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected an lhs of 'f16' with K = 16 and M a multiple of 64}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 32, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected an lhs of 'f16' with K = 16 and M a multiple of 64}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.constant 0.0 : f16[2, 8]
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-error @below {{expected 8 lanes of 'f16' in the lhs}}
  %0 = tile_gpu.wgmma (%a), %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 8]
  // expected-error @below {{expected 8 lanes of 'f32' in the accumulator}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f16[2, 4]
  // expected-error @below {{expected 8 lanes of 'f32' in the accumulator}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  // expected-note @below {{the product starts here}}
  %0 = tile_gpu.wgmma %a[%i], %b[%i] acc(%zero)
  // expected-error @below {{uses a product before its 'tile_gpu.wgmma_wait'}}
  %1 = tile.neg %0
}

// -----

tile.kernel @k(%i: index) threads [128] {
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 64, 16]>
  %b = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 16, 16]>
  %zero = tile.constant 0.0 : f32[2, 4]
  %all = tile.for %k = 0 to 2 carry(%sums = %zero) {
    // expected-note @below {{the product starts here}}
    %next = tile_gpu.wgmma %a[%i], %b[%i] acc(%sums)
    tile.yield %next
  }
  // expected-error @below {{uses a product before its 'tile_gpu.wgmma_wait'}}
  %1 = tile.neg %all
}

// -----

tile.kernel @k() {
  %x = tile.constant 0.0 : f16[64, 64]
  // expected-error @below {{expected 'tile_gpu.mma' to be "wgmma", "mma" or "fma", on a dot}}
  %0 = tile.dot %x, %x {tile_gpu.mma = "fast"}
}

// -----

// expected-error @below {{expected 'tile_gpu.mma' to be "wgmma", "mma" or "fma", on a dot}}
tile.kernel @k() attributes {tile_gpu.mma = "fma"} {
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected 'tile_gpu.tma' to be false, on a load or a store}}
  %0 = tile.load %a {tile_gpu.tma = true}
}

// -----

// expected-error @below {{expected 'tile_gpu.tma' to be false, on a load or a store}}
tile.kernel @k() attributes {tile_gpu.tma = false} {
}

// -----

// expected-error @below {{expected 'tile_gpu.persistent' to be false, or from 1 to 65535, on a kernel}}
tile.kernel @k() attributes {tile_gpu.persistent = true} {
}

// -----

tile.kernel @k(%a: view<f16[M, K]>, %i: index) {
  // expected-error @below {{expected 'tile_gpu.persistent' to be false, or from 1 to 65535, on a kernel}}
  %0 = tile.load %a {tile_gpu.persistent = false}
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected 'tile_gpu.swizzled' to be on a shared buffer [stages, panels, rows, width]}}
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[8, 16]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected 'tile_gpu.swizzled' to be on a shared buffer [stages, panels, rows, width]}}
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 4, 16]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected 'tile_gpu.swizzled' to be on a shared buffer [stages, panels, rows, width]}}
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 8]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected 'tile_gpu.swizzled' to be on a shared buffer [stages, panels, rows, width]}}
  %a = tile.declare register {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected 'tile_gpu.swizzled' to be on a shared buffer [stages, panels, rows, width]}}
  %a = tile.declare shared at 512 {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{expected 'tile_gpu.swizzled' to be on a shared buffer [stages, panels, rows, width]}}
  %a = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %p = tile.address %a
  %number = tile.cast %p : ui64
}

// -----

// expected-error @below {{expected 'tile_gpu.producers' to be a multiple of 128, on a kernel with more 'threads'}}
tile.kernel @k() attributes {tile_gpu.producers = 128} {
}

// -----

// expected-error @below {{expected 'tile_gpu.producers' to be a multiple of 128, on a kernel with more 'threads'}}
tile.kernel @k() threads [128] attributes {tile_gpu.producers = 128} {
}

// -----

// expected-error @below {{expected 'tile_gpu.producers' to be a multiple of 128, on a kernel with more 'threads'}}
tile.kernel @k() threads [256] attributes {tile_gpu.producers = 32} {
}

// -----

// expected-error @below {{expected 'tile_gpu.producers' to be a multiple of 128, on a kernel with more 'threads'}}
tile.kernel @k() grid [2] threads [256] cluster 2 attributes {tile_gpu.producers = 128} {
  tile_gpu.barrier cluster
}

// -----

tile.kernel @k(%a: view<f16[B, M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{expected 'wraps' to be pairs of a length that divides the rows and another axis}}
  tile_gpu.copy_in %a[%i, %i, %i] axes [1, 2] wraps [4] to %ring[%i] on %full[%i]
}

// -----

tile.kernel @k(%a: view<f16[B, M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{expected 'wraps' to be pairs of a length that divides the rows and another axis}}
  tile_gpu.copy_in %a[%i, %i, %i] axes [1, 2] wraps [3, 0] to %ring[%i] on %full[%i]
}

// -----

tile.kernel @k(%a: view<f16[B, M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{expected 'wraps' to be pairs of a length that divides the rows and another axis}}
  tile_gpu.copy_in %a[%i, %i, %i] axes [1, 2] wraps [0, 0] to %ring[%i] on %full[%i]
}

// -----

tile.kernel @k(%a: view<f16[B, M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{expected 'wraps' to be pairs of a length that divides the rows and another axis}}
  tile_gpu.copy_in %a[%i, %i, %i] axes [1, 2] wraps [4, 1] to %ring[%i] on %full[%i]
}

// -----

tile.kernel @k(%a: view<f16[B, M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{expected 'wraps' to be pairs of a length that divides the rows and another axis}}
  tile_gpu.copy_in %a[%i, %i, %i] axes [1, 2] wraps [4, 3] to %ring[%i] on %full[%i]
}

// -----

tile.kernel @k(%a: view<f16[B, M, K]>, %i: index) threads [128] {
  %ring = tile.declare shared {tile_gpu.swizzled} : view<f16[1, 1, 8, 16]>
  %full = tile_gpu.mbarriers arrivals 1 : view<i64[1]>
  // expected-error @below {{expected 'wraps' to be pairs of a length that divides the rows and another axis}}
  tile_gpu.copy_in %a[%i, %i, %i] axes [1, 2] wraps [2, 0, 2, 0] to %ring[%i] on %full[%i]
}

// -----

tile.kernel @k() threads [128] {
  // expected-error @below {{requires attribute 'space'}}
  %0 = "tile.declare"() {tile_gpu.swizzled} : () -> !tile.view<i32[1, 1, 16, 8]>
}
