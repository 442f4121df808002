// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected argument 'x' to be a number, a global pointer or a view of one level, found 'f32[4]'}}
tile.kernel @k(%x: f32[4]) {
}

// -----

// expected-error @below {{found 'view<f32[2][2]>'}}
tile.kernel @k(%x: view<f32[2][2]>) {
}

// -----

// expected-error @below {{iN is the signed integer type}}
tile.kernel @k(%x: si32) {
}

// -----

// expected-error @below {{expected argument 'x' to be a number, a tile, a pointer or a view}}
tile.func @f(%x: !tile.var<f32>) {
}

// -----

// expected-error @below {{cannot have results}}
tile.kernel @k() -> f32 {
}

// -----

// expected-error @below {{needs one name for each argument}}
"tile.kernel"() <{sym_name = "k", function_type = () -> (), arg_names = ["x"]}> ({
  "tile.return"() : () -> ()
}) : () -> ()

// -----

// expected-error @below {{cannot name an argument 'd0'}}
"tile.kernel"() <{sym_name = "k", function_type = (f32) -> (), arg_names = ["d0"]}> ({
  ^bb0(%x: f32):
  "tile.return"() : () -> ()
}) : () -> ()

// -----

// expected-error @below {{needs its body to end in tile.return}}
"tile.kernel"() <{sym_name = "k", function_type = () -> (), arg_names = []}> ({
  "tile.break"() : () -> ()
}) : () -> ()

// -----

// expected-error @below {{needs 64-bit integers in its example}}
"tile.kernel"() <{sym_name = "k", function_type = () -> (), arg_names = [], example = {N = 1.0}}> ({
  "tile.return"() : () -> ()
}) : () -> ()

// -----

// expected-error @below {{expected at most 3 sizes after 'grid', found 4}}
tile.kernel @k() grid [1, 1, 1, 1] {
}

// -----

// expected-error @below {{expected at most 3 sizes after 'threads', found 4}}
tile.kernel @k() threads [1, 1, 1, 1] {
}

// -----

// expected-error @below {{needs from 1 to 1024 threads}}
tile.kernel @k() threads [64, 32] {
}

// -----

// expected-error @below {{needs from 1 to 1024 threads}}
tile.kernel @k() threads [0] {
}

// -----

// expected-error @below {{takes 'warps' only at block level: a power of two up to 32}}
tile.kernel @k() warps 3 {
}

// -----

// expected-error @below {{takes 'warps' only at block level}}
tile.kernel @k() threads warps 4 {
}

// -----

// expected-error @below {{cannot have a second 'grid' here}}
tile.kernel @k() grid [1] grid [2] {
}

// -----

// expected-error @below {{cannot have 'threads' here}}
tile.func @f() threads {
}

// -----

// expected-error @below {{expected a symbol}}
tile.kernel @k() example ["" = 1] {
}

// -----

// expected-error @below {{meta symbol 'B' needs a positive value}}
tile.kernel @k() meta [B = 0] {
}

// -----

// expected-error @below {{or a range that holds a power of two}}
tile.kernel @k() meta [B in 5 to 7] {
}

// -----

// expected-error @below {{cannot name a meta symbol 'B'}}
tile.kernel @k() meta [B, B] {
}

// -----

// expected-error @below {{uses the unknown symbol 'N'; a size must be a whole axis of some argument}}
tile.kernel @k(%x: view<f32[2 * N]>) {
}

// -----

// expected-error @below {{cannot use 'program.x' here, where only the launch's symbols are known}}
tile.kernel @k() grid [program.x] {
}

// -----

tile.host @h() {
  // expected-error @below {{cannot use 'program.x' here}}
  %0 = tile.index program.x
}

// -----

// expected-error @below {{has neither meta symbols nor a grid}}
tile.host @h() grid [1] {
}

// -----

tile.host @h(%x: view<f32[N]>) {
  // expected-error @below {{cannot be in a host function}}
  %0 = tile.load %x
}

// -----

tile.kernel @k() {
  // expected-error @below {{has no meaning in a kernel or function}}
  %0 = builtin.unrealized_conversion_cast to !tile.view<f32>
}

// -----

// expected-error @below {{is not inside a kernel or function}}
tile.return

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{expected 0 operands, found 1}}
  tile.return %x
}

// -----

tile.func @f(%x: i32) -> f32 {
  // expected-error @below {{expected operand 0 to have type 'f32', found 'i32'}}
  tile.return %x
}

// -----

tile.kernel @k() {
  // expected-error @below {{there is no tile.func named @k}}
  tile.call @k()
}

// -----

// expected-note @below {{declared here}}
tile.func @f(%x: f32[N], %y: f32[N]) {
}

tile.kernel @k() {
  // expected-error @below {{expected 2 arguments, found 0}}
  tile.call @f()
}

// -----

// expected-note @below {{declared here}}
tile.func @f(%x: f32[N], %y: f32[N]) {
}

tile.kernel @k() {
  %0 = tile.constant 0 : f32[4]
  %1 = tile.constant 0 : f32[8]
  // expected-error @below {{expected argument 'y' to be 'f32[N]', found 'f32[8]'}}
  tile.call @f(%0, %1)
}

// -----

// expected-note @below {{declared here}}
tile.func @f(%x: view<f32[N]>) {
}

tile.kernel @k(%x: view<f32[M, N]>) {
  // expected-error @below {{expected argument 'x' to be 'view<f32[N]>', found 'view<f32[M, N]>'}}
  tile.call @f(%x)
}

// -----

tile.func @f(%x: f32) -> f32 {
  tile.return %x
}

tile.kernel @k(%x: f32) {
  // expected-error @below {{expected the result types ('f32')}}
  %0 = tile.call @f(%x) : i32
}

// -----

tile.host @h() {
  // expected-error @below {{there is no tile.kernel named @h}}
  tile.launch @h()
}

// -----

tile.kernel @k() {
}

tile.host @h() {
  // expected-error @below {{expected at most 3 sizes after 'cluster', found 4}}
  tile.launch @k() cluster [1, 1, 1, 1]
}

// -----

tile.kernel @k() threads {
}

tile.host @h() {
  // expected-error @below {{needs a 'block', as @k states no threads}}
  tile.launch @k()
}

// -----

tile.kernel @k() {
}

tile.host @h() {
  // expected-error @below {{takes no 'block', as @k has its own}}
  tile.launch @k() block [32]
}

// -----

tile.kernel @k() grid [1] {
}

tile.host @h() {
  // expected-error @below {{takes no 'grid', as @k has its own}}
  tile.launch @k() grid [2]
}

// -----

// expected-note @below {{declared here}}
tile.kernel @k(%x: f32) {
}

tile.host @h(%x: i32) {
  // expected-error @below {{expected argument 'x' to be 'f32', found 'i32'}}
  tile.launch @k(%x)
}

// -----

// expected-error @below {{takes a power of two up to 16 after 'cluster'}}
tile.kernel @k() cluster 3 {
}

// -----

// expected-error @below {{takes a power of two up to 16 after 'cluster'}}
tile.kernel @k() cluster 32 {
}

// -----

// expected-error @below {{takes 'elements' only at block level: a power of two up to 2^20}}
tile.kernel @k() elements 1000 {
}

// -----

// expected-error @below {{takes 'elements' only at block level: a power of two up to 2^20}}
tile.kernel @k() elements 2097152 {
}

// -----

// expected-error @below {{takes 'elements' only at block level: a power of two up to 2^20}}
tile.kernel @k() threads elements 1024 {
}

// -----

// expected-error @below {{takes 'steps' only with a grid of two axes, the second of which counts them}}
tile.kernel @k() grid [4] steps [4] {
}

// -----

// expected-error @below {{takes 'steps' only with a grid of two axes, the second of which counts them}}
tile.kernel @k() grid [4, 3] steps [4, 1] {
}

// -----

// expected-error @below {{cannot use 'program.x' here, where only the launch's symbols are known}}
tile.kernel @k() grid [4, 1] steps [program.x] {
}

// -----

// expected-error @+1 {{needs an array<i64> of argument numbers in 'read_once', found array<i64: 1>}}
tile.kernel @k(%x: view<f32[4]>) attributes {read_once = array<i64: 1>} {
}

// -----

// expected-error @below {{needs a name}}
tile.kernel @""() {}
