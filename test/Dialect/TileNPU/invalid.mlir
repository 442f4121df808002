// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @f() {
  // expected-error @below {{expected a buffer on chip; a pointer stands for global memory}}
  %x = tile_npu.buffer : <gm, 8 x f32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected numbers of whole bytes, found 'f4E2M1FN'}}
  %x = tile_npu.buffer : <ub, 8 x f4E2M1FN>
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected from 0 to 2147483647 elements, found -1}}
  %x = tile_npu.buffer : <ub, -1 x f32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{is misaligned: expected an address in l0a to be a multiple of 512, found 256}}
  %x = tile_npu.buffer at 256 : <l0a, 256 x f16>
}

// -----

tile.kernel @f() {
  // expected-error @below {{overflows ub of 188160 bytes: it has 64 at 188128}}
  %x = tile_npu.buffer at 188128 : <ub, 16 x f32>
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected the 4096 bytes of}}
  %x = tile_npu.reinterpret %f : <ub, 1024 x f16>
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected an id from 0 to 5, found 6}}
  tile_npu.set_flag mte2 to v id 6
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected an id from 0 to 1, found 2}}
  tile_npu.wait_flag fix to s id 2
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected two pipes that have flags; there is none from v to v}}
  tile_npu.set_flag v to v id 0
}

// -----

tile.kernel @f() {
  // expected-error @below {{there is none from m to v}}
  tile_npu.set_flag m to v id 0
}

// -----

tile.kernel @f() {
  // expected-error @below {{cannot order a scalar pipe, which runs in order}}
  tile_npu.barrier s
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 2 places, found 1}}
  tile_npu.unary abs %f[0] mask 64
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 4 index expressions, of symbols and numbers}}
  tile_npu.unary abs %f[d0], %f[0] mask 64
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected place 1 to be in ub}}
  tile_npu.unary abs %f[0], %p[0] mask 64
}

// -----

tile.kernel @f(%p4: ptr<f4E2M1FN>) {
  %bits = tile_npu.buffer : <ub, 128 x ui8>
  // expected-error @below {{expected numbers of whole bytes, found 'f4E2M1FN'}}
  tile_npu.copy_in %bits[0], %p4[0] length 2
}

// -----

tile.kernel @f() {
  %i = tile_npu.buffer : <ub, 1024 x i32>
  // expected-error @below {{expected place 0 to hold one of f16, f32; found 'i32'}}
  tile_npu.unary exp %i[0], %i[0] mask 64
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  %h = tile_npu.buffer : <ub, 1024 x f16>
  // expected-error @below {{expected place 1 to hold 'f32', found 'f16'}}
  tile_npu.unary exp %f[0], %h[0] mask 64
}

// -----

tile.kernel @f(%n: i32) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a scalar of type 'f32', found 'i32'}}
  tile_npu.binary add %f[0], %f[0] mask 64 scalar %n
}

// -----

tile.kernel @f() {
  %l = tile_npu.buffer : <ub, 512 x i64>
  // expected-error @below {{expected a type on which the hardware has 'add' of two places; the places hold 'i64', 'i64', 'i64'}}
  tile_npu.binary add %l[0], %l[0], %l[0] mask 32
}

// -----

tile.kernel @f(%v: f32) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{the hardware has 'div' with a scalar}}
  tile_npu.binary div %f[0], %f[0] mask 64 scalar %v
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a scalar}}
  tile_npu.duplicate %f[0] mask 64
}

// -----

tile.kernel @f() {
  %bits = tile_npu.buffer : <ub, 128 x ui8>
  %i = tile_npu.buffer : <ub, 1024 x i32>
  // expected-error @below {{expected place 1 to hold one of f16, f32; found 'i32'}}
  tile_npu.compare lt %bits[0], %i[0], %i[0] mask 64
}

// -----

tile.kernel @f() {
  %bits = tile_npu.buffer : <ub, 128 x ui8>
  %f = tile_npu.buffer : <ub, 1024 x f32>
  %h = tile_npu.buffer : <ub, 1024 x f16>
  // expected-error @below {{expected operands of one type}}
  tile_npu.compare lt %bits[0], %f[0], %h[0] mask 64
}

// -----

tile.kernel @f() {
  %bits = tile_npu.buffer : <ub, 128 x ui8>
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 'mask' to be from 64 to 64, found 63}}
  tile_npu.compare lt %bits[0], %f[0], %f[0] mask 63
}

// -----

tile.kernel @f() {
  %h = tile_npu.buffer : <ub, 1024 x f16>
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a cast that the hardware has with 'none'}}
  tile_npu.cast none %h[0], %f[0] mask 64
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 'mask' to be from 0 to 64, found 65}}
  tile_npu.unary abs %f[0], %f[0] mask 65
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 'repeats' to be from 0 to 255, found 256}}
  tile_npu.unary abs %f[0], %f[0] mask 64 repeats 256
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a stride for each place}}
  tile_npu.unary abs %f[0], %f[0] mask 64 repeat_strides [8]
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a repeat stride to be from 0 to 255, found 256}}
  tile_npu.unary abs %f[0], %f[0] mask 64 repeat_strides [8, 256]
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a repeat stride to be from 0 to 255, found 9223372036854775807}}
  tile_npu.unary abs %f[0], %f[0] mask 64 repeat_strides [8, 9223372036854775807]
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected a block stride to be from 1 to 255, found 0}}
  tile_npu.unary abs %f[0], %f[0] mask 64 block_strides [0, 1]
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{is misaligned: expected the byte offset of place 1 to be a multiple of 32, found 16}}
  tile_npu.unary abs %f[0], %f[4] mask 64
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{overflows its buffer of 4096 bytes: it touches bytes 32 to 4127}}
  tile_npu.unary abs %f[8], %f[0] mask 64 repeats 16
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected the offset of place 0 to be a multiple of 2, found 1}}
  tile_npu.reduce max %f[1], %f[0] mask 64
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  %i = tile_npu.buffer : <ub, 1024 x i32>
  // expected-error @below {{expected place 2 to hold one of ui32; found 'i32'}}
  tile_npu.gather %f[0], %f[0], %i[0] count 8
}

// -----

tile.kernel @f(%v: f32) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 'count' to be from 0 to 16320, found 16321}}
  tile_npu.iota %f[0] count 16321 first %v
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 3 places, found 2}}
  tile_npu.merge %f[0], %f[64] length 8
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 'rows' to be from 0 to 4095, found 4096}}
  tile_npu.copy_in %f[0], %p[0] length 1 rows 4096 to_pitch 8 from_pitch 1
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected the byte pitch of place 0 to be from 512 to}}
  tile_npu.copy_in %f[0], %p[0] length 126 rows 2 to_pitch 126 from_pitch 126
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected the byte pitch of place 1 to be from 32 to}}
  tile_npu.copy_in %f[0], %p[0] length 8 rows 2 to_pitch 8 from_pitch 4
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected 'right' to be from 0 to 8, found 9}}
  tile_npu.copy_in %f[0], %p[0] length 1 right 9
}

// -----

tile.kernel @f(%pl: ptr<i64>) {
  %l = tile_npu.buffer : <ub, 512 x i64>
  // expected-error @below {{expected place 0 to hold one of f16, bf16, f32, i8, i16, i32; found 'i64'}}
  tile_npu.copy_out %pl[0], %l[0] length 1 atomic max
}

// -----

tile.kernel @f() {
  %f = tile_npu.buffer : <ub, 1024 x f32>
  // expected-error @below {{expected the bytes of a row to be a multiple of 32, found 28}}
  tile_npu.copy %f[0], %f[64] length 7
}

// -----

tile.kernel @f(%ph: ptr<f16>) {
  %l1 = tile_npu.buffer : <l1, 4096 x f16>
  // expected-error @below {{expected 'from_pitch' to be from 1 to 65535, found 65536}}
  tile_npu.copy_nz %l1[0], %ph[0] length 16 rows 16 to_rows 16 from_pitch 65536
}

// -----

tile.kernel @f(%ph: ptr<f16>) {
  %l1 = tile_npu.buffer : <l1, 4096 x f16>
  // expected-error @below {{expected 'to_rows' to be from 17 to 16384, found 16}}
  tile_npu.copy_nz %l1[0], %ph[0] length 16 rows 17 to_rows 16 from_pitch 16
}

// -----

tile.kernel @f() {
  %a = tile_npu.buffer : <l0a, 4096 x f16>
  %l1 = tile_npu.buffer : <l1, 4096 x f16>
  // expected-error @below {{expected the byte offset of place 0 to be a multiple of 512, found 32}}
  tile_npu.load %a[16], %l1[0] repeats 1
}

// -----

tile.kernel @f() {
  %af = tile_npu.buffer : <l0a, 4096 x f32>
  %l1f = tile_npu.buffer : <l1, 4096 x f32>
  // expected-error @below {{expected 'from_stride' to be a multiple of 2, found 1}}
  tile_npu.load %af[0], %l1f[0] repeats 1 transposed
}

// -----

tile.kernel @f() {
  %c = tile_npu.buffer : <l0c, 4096 x f32>
  %a = tile_npu.buffer : <l0a, 4096 x f16>
  %b = tile_npu.buffer : <l0b, 4096 x f16>
  // expected-error @below {{expected 'k' to be from 0 to 4095, found 4096}}
  tile_npu.mmad %c[0], %a[0], %b[0] m 16 n 16 k 4096
}

// -----

tile.kernel @f() {
  %c = tile_npu.buffer : <l0c, 4096 x f32>
  %af = tile_npu.buffer : <l0a, 4096 x f32>
  %b = tile_npu.buffer : <l0b, 4096 x f16>
  // expected-error @below {{expected operands of one type}}
  tile_npu.mmad %c[0], %af[0], %b[0] m 16 n 16 k 16
}

// -----

tile.kernel @f() {
  %ci = tile_npu.buffer : <l0c, 4096 x i32>
  %a = tile_npu.buffer : <l0a, 4096 x f16>
  %b = tile_npu.buffer : <l0b, 4096 x f16>
  // expected-error @below {{expected sums of f32 for floats, and of i32 for i8}}
  tile_npu.mmad %ci[0], %a[0], %b[0] m 16 n 16 k 16
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %ci = tile_npu.buffer : <l0c, 4096 x i32>
  // expected-error @below {{expected f32 to become f16, bf16 or f32, and i32 to stay}}
  tile_npu.fixpipe %p[0], %ci[0] length 16 rows 16 to_pitch 16 from_rows 16
}

// -----

tile.kernel @f(%p: ptr<f32>) {
  %c = tile_npu.buffer : <l0c, 4096 x f32>
  // expected-error @below {{expected 'from_rows' to be a multiple of 16, found 8}}
  tile_npu.fixpipe %p[0], %c[0] length 16 rows 8 to_pitch 16 from_rows 8
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected 'tile_npu.synchronized' to be a unit, on a kernel}}
  tile.print "x" {tile_npu.synchronized}
}

// -----

tile.kernel @f() {
  // expected-error @below {{expected 'tile_npu.stages' to be 1 or 2, on a kernel}}
  tile.print "x" {tile_npu.stages = 2}
}

// -----

tile.kernel @f() {
  // expected-error @below {{to be a unit, on a 'tile.if' directly in a 'tile.for'}}
  tile.print "x" {tile_npu.next_turn}
}

// -----

tile.kernel @f() {
  // expected-error @below {{has the unknown attribute 'tile_npu.fast'}}
  tile.print "x" {tile_npu.fast}
}
