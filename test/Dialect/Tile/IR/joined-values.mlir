// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @branches
// CHECK: tile.cast %a : f32
// CHECK: else
// CHECK: tile.cast %b : f32
// CHECK: tile.cast %cst : f16
tile.kernel @branches(%c: i1, %a: f16, %b: bf16, %y: view<f32>) {
  %half = tile.constant 0.5
  %both, %weak = tile.if %c {
    tile.yield %a, %a
  } else {
    tile.yield %b, %half
  }
}

// -----

// CHECK-LABEL: @loops
// CHECK-DAG: tile.cast %c0 : i32
// CHECK-DAG: tile.cast %c0 : f32
// CHECK: tile.for
// CHECK: tile.cast %h : f32
// CHECK: tile.break
// CHECK: tile.cast %n : i32
// CHECK: tile.yield
tile.kernel @loops(%c: i1, %h: f16, %n: i8) {
  %zero = tile.constant 0
  %count, %total = tile.for %i = 0 to 4 carry(%k = %zero, %sum = %zero : f32) {
    tile.if %c {
      tile.break %k, %h
    }
    tile.yield %n, %sum
  }
}

// -----

tile.kernel @narrowing_start(%a: f32) {
  // expected-error @below {{a start of type 'f32' does not promote to 'f16'}}
  %r = tile.for %i = 0 to 4 carry(%v = %a : f16) {
    tile.yield %v
  }
}

// -----

// All that is computed from a carried value widens with it, inner statements and
// other carried values too. A cast that the author wrote stays.
// CHECK-LABEL: @widening
// CHECK: tile.for
// CHECK:   tile.mul {{.*}} : f32[4]
// CHECK:   tile.cast {{.*}} : i16[4]
// CHECK:   tile.if
// CHECK-NOT: f16
// CHECK:   tile.for
// CHECK:     tile.reduce max {{.*}} : f32
// CHECK:     tile.broadcast {{.*}} : f32[4]
// CHECK: tile.neg {{.*}} : f32[4]
// CHECK: tile.neg {{.*}} : f32[4]
tile.kernel @widening(%c: i1, %a: f32, %h: f16) {
  %zeros = tile.constant 0 : i8[4]
  %first, %second = tile.for %i = 0 to 4 carry(%v = %zeros, %late = %zeros) {
    %square = tile.mul %v, %v
    %kept = tile.cast %square : i16
    %half = tile.add %square, %h
    %joined = tile.if %c {
      tile.yield %square
    } else {
      tile.yield %half
    }
    %inner = tile.for %j = 0 to 4 carry(%w = %joined) {
      %top = tile.reduce max %w over [0]
      %tops = tile.broadcast %top : f16[4]
      tile.yield %tops
    }
    %next = tile.add %v, %a
    tile.yield %next, %inner
  }
  %x = tile.neg %first
  %y = tile.neg %second
}

// -----

// CHECK-LABEL: @widening_exit
// CHECK: tile.cast %c0 : i64
// CHECK: tile.while
// CHECK: tile.add {{.*}} : i64
tile.kernel @widening_exit(%c: i1, %big: i64) {
  %zero = tile.constant 0
  %done, %count = tile.while (%go = %c, %n = %zero) {
    %twice = tile.add %n, %n
    tile.if %c {
      tile.break %go, %big
    }
    tile.yield %go, %twice
  }
}

// -----

tile.kernel @no_common_type(%a: f8E5M2, %b: f8E4M3FN) {
  %r = tile.for %i = 0 to 4 carry(%v = %a) {
    // expected-error @below {{expected operand 0 to have type 'f8E5M2', found 'f8E4M3FN'}}
    tile.yield %b
  }
}

// -----

tile.kernel @malformed_body(%a: f32, %h: f16) {
  %r = tile.for %i = 0 to 4 carry(%v = %h) {
    // expected-error @below {{requires attribute}}
    %s = "tile.reduce"(%v) : (f16) -> f16
    tile.yield %a
  }
}
