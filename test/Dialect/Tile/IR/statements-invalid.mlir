// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k() {
  // expected-error @below {{the step cannot be 0}}
  tile.for %i = 0 to 4 step 0 {
  }
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{needs a result of the type of each carried value}}
  %0 = "tile.for"(%x) <{exprs = [#tile.expr<0>, #tile.expr<4>, #tile.expr<1>], operandSegmentSizes = array<i32: 0, 1>}> ({
  ^bb0(%i: index, %y: f32):
    "tile.yield"(%y) : (f32) -> ()
  }) : (f32) -> i32
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{has block arguments that do not match its operands}}
  "tile.let"(%x) ({
    "tile.yield"() : () -> ()
  }) : (f32) -> ()
}

// -----

tile.kernel @k() {
  // expected-error @below {{needs each region to end in a yield or an exit}}
  "tile.let"() ({
  ^bb0:
  }) : () -> ()
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{needs an 'i1' as its first carried value}}
  %0 = tile.while (%y = %x) {
    tile.yield %y
  }
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{must be 1-bit signless integer}}
  tile.if %x {
  }
}

// -----

tile.kernel @k(%x: f32, %go: i1) {
  // expected-error @below {{expected 1 operands, found 0}}
  %0 = tile.if %go {
    tile.yield %x
  }
}

// -----

tile.kernel @k(%x: f32, %y: i128) {
  %0 = tile.for %i = 0 to 4 carry(%z = %x) {
    // expected-error @below {{expected operand 0 to have type 'f32', found 'i128'}}
    tile.break %y
  }
}

// -----

tile.kernel @k(%go: i1) {
  tile.if %go {
    // expected-error @below {{is not inside a loop}}
    tile.continue
  }
}

// -----

tile.kernel @k() {
  %0 = tile.constant 1
  // expected-error @below {{expected a typed number, a tile or a pointer, found '!tile.literal<i32>'}}
  %1 = tile.variable %0
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{expected a variable, found 'f32'}}
  %0 = tile.get %x
}

// -----

tile.kernel @k(%x: f32, %y: i32) {
  %0 = tile.variable %x
  // expected-error @below {{expected operand 1 to have type 'f32', found 'i32'}}
  tile.assign %0 = %y
}

// -----

tile.kernel @k(%x: i32) threads {
  // expected-error @below {{needs a last result of the type of each in-out}}
  %0 = tile.asm "" inouts(%x) : f32
}

// -----

tile.kernel @k(%x: i32) threads {
  // expected-error @below {{expected 1 constraint letters, found 2}}
  tile.asm "" ins(%x) constraints "rr"
}

// -----

tile.kernel @k(%x: i32) threads {
  // expected-error @below {{operand %0 of type 'i32' does not fit its constraint}}
  tile.asm "" ins(%x) constraints "n"
}

// -----

tile.kernel @k(%x: i1) threads {
  // expected-error @below {{operand %0 of type 'i1' does not fit its constraint}}
  tile.asm "" ins(%x)
}

// -----

tile.kernel @k(%x: i32) threads {
  // expected-error @below {{expected a number or a second '%' after each '%'}}
  %0 = tile.asm "mov.u32 %0, %laneid;" : i32
}

// -----

tile.kernel @k(%x: i32) threads {
  // expected-error @below {{template names %1, but there are 1 operands}}
  tile.asm "%1" ins(%x)
}

// -----

tile.kernel @k() {
  // expected-error @below {{needs a thread-level kernel}}
  tile.asm "exit;"
}

// -----

tile.kernel @k() {
  %x = tile.constant 0 : i32[4]
  // expected-error @below {{works on tiles, so it needs results that are tiles}}
  %0 = tile.asm "" ins(%x) : i32
}

// -----

tile.kernel @k() {
  %x = tile.constant 0 : i32[4]
  // expected-error @below {{expected an operand of type 'i32[8]', found 'i32[4]'}}
  %0 = tile.asm "" ins(%x) : i32[8]
}
