// Constants, casts, arithmetic and math.

include "tile/Dialect/Tile/IR/OpBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Tile_ConstantOp : Tile_Op<"constant", [ConstantLike, Pure, Tile_Named]> {
  let summary = "a number, or a tile filled with one";
  let description = [{
    Without a type the result is a literal, which takes the type of the values
    that it meets and keeps full precision until then.

    ```mlir
    %half = tile.constant 0.5
    %low = tile.constant -inf : f32
    %zeros = tile.constant 0 : f32[64, 64]
    ```
  }];
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Tile_Operand:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_CastOp : Tile_Op<"cast", [Pure]> {
  let summary = "converts to another number or pointer type";
  let description = [{
    A cast to a float rounds once, to nearest even; with `saturate`, what would
    overflow gives the largest finite value. A float becomes an integer by
    truncating and saturating, and NaN gives 0. Integers wrap. A cast to `i1`
    tests against zero. The type may name the element type alone. A pointer
    converts as its address does, which is a `ui64`.

    ```mlir
    %wide = tile.cast %x : f32
    ```
  }];
  let arguments = (ins Tile_Stored:$input, UnitAttr:$saturate);
  let results = (outs Tile_Carried:$result);
  let assemblyFormat = Tile_Use<"input">.s # [{
    (`saturate` $saturate^)? attr-dict `:`
    custom<CastType>(type($result), ref(type($input)))
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_BitcastOp : Tile_Op<"bitcast", [Pure]> {
  let summary = "reads the same bits as another type of the same width";
  let description = [{
    A float of 4 or 6 bits also pairs with an 8-bit integer, as its low bits.

    ```mlir
    %bits = tile.bitcast %x : ui32
    ```
  }];
  let arguments = (ins Tile_Data:$input);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"input">.s # [{
    attr-dict `:` custom<CastType>(type($result), ref(type($input)))
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

class Tile_ElementwiseOp<string opcode, string text, dag ins_,
                         list<Trait> traits = []>
    : Tile_Op<!tolower(opcode), traits # [Pure, Tile_ElementwiseOpInterface]> {
  let summary = text;
  let arguments = ins_;
  let results = (outs Tile_Data:$result);
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
  let extraClassDeclaration =
      "static Opcode getOpcode() { return Opcode::" # opcode # "; }";
  let extraClassDefinition = [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseElementwise(parser, state, getOpcode());
    }
    void $cppClass::print(OpAsmPrinter &printer) {
      printElementwise(printer, *this);
    }
    OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return foldElementwise(*this, adaptor.getOperands());
    }
  }];
}

class Tile_UnaryOp<string opcode, string text>
    : Tile_ElementwiseOp<opcode, text, (ins Tile_Operand:$input)>;
class Tile_BinaryOp<string opcode, string text, list<Trait> traits = []>
    : Tile_ElementwiseOp<opcode, text,
                         (ins Tile_Operand:$lhs, Tile_Operand:$rhs), traits>;

def Tile_NegOp : Tile_UnaryOp<"Neg", "negation; integers wrap">;
def Tile_AbsOp : Tile_UnaryOp<"Abs", "absolute value; the lowest integer stays itself">;
def Tile_AddOp : Tile_BinaryOp<"Add", "sum, wrapped or correctly rounded", [Commutative]>;
def Tile_SubOp : Tile_BinaryOp<"Sub", "difference, wrapped or correctly rounded">;
def Tile_MulOp : Tile_BinaryOp<"Mul", "product, wrapped or correctly rounded", [Commutative]>;
def Tile_FmaOp : Tile_ElementwiseOp<"Fma", "`lhs * rhs + addend`, rounded once",
    (ins Tile_Operand:$lhs, Tile_Operand:$rhs, Tile_Operand:$addend)>;
def Tile_DivOp : Tile_BinaryOp<"Div", "correctly rounded quotient, in f32 or f64"> {
  let description = [{
    With `{fastmath}` the error is as for `tile.exp`, and a subnormal divisor may
    give any result.

    ```mlir
    %ratio = tile.div %x, %y {fastmath}
    ```
  }];
}
def Tile_FloorDivOp : Tile_BinaryOp<"FloorDiv", "quotient rounded down; an integer over 0 gives 0">;
def Tile_CeilDivOp : Tile_BinaryOp<"CeilDiv", "integer quotient rounded up; over 0 gives 0">;
def Tile_TruncDivOp : Tile_BinaryOp<"TruncDiv", "integer quotient rounded toward zero; over 0 gives 0">;
def Tile_ModOp : Tile_BinaryOp<"Mod", "remainder with the sign of `rhs`; an integer over 0 gives `lhs`">;
def Tile_RemOp : Tile_BinaryOp<"Rem", "remainder with the sign of `lhs`; an integer over 0 gives `lhs`">;
def Tile_MaxOp : Tile_BinaryOp<"Max", "the greater, with -0 < +0; NaN if either is", [Commutative]>;
def Tile_MinOp : Tile_BinaryOp<"Min", "the lesser, with -0 < +0; NaN if either is", [Commutative]>;
def Tile_MaxNumOp : Tile_BinaryOp<"MaxNum", "the greater, skipping a NaN", [Commutative]>;
def Tile_MinNumOp : Tile_BinaryOp<"MinNum", "the lesser, skipping a NaN", [Commutative]>;

def Tile_NotOp : Tile_UnaryOp<"Not", "bitwise or logical complement">;
def Tile_AndOp : Tile_BinaryOp<"And", "bitwise or logical and", [Commutative]>;
def Tile_OrOp : Tile_BinaryOp<"Or", "bitwise or logical or", [Commutative]>;
def Tile_XorOp : Tile_BinaryOp<"Xor", "bitwise or logical exclusive or", [Commutative]>;
def Tile_ShlOp : Tile_BinaryOp<"Shl", "left shift; a negative or over-long one gives 0">;
def Tile_ShrOp : Tile_BinaryOp<"Shr", "right shift that keeps the sign; a negative or over-long one leaves only the sign">;

def Tile_EqOp : Tile_BinaryOp<"Eq", "equal; false beside a NaN", [Commutative]>;
def Tile_NeOp : Tile_BinaryOp<"Ne", "not equal; true beside a NaN", [Commutative]>;
def Tile_LtOp : Tile_BinaryOp<"Lt", "less, by value whatever the signedness">;
def Tile_LeOp : Tile_BinaryOp<"Le", "less or equal, by value whatever the signedness">;
def Tile_GtOp : Tile_BinaryOp<"Gt", "greater, by value whatever the signedness">;
def Tile_GeOp : Tile_BinaryOp<"Ge", "greater or equal, by value whatever the signedness">;
def Tile_SelectOp : Tile_ElementwiseOp<"Select", "picks one of two values in each lane",
    (ins Tile_Mask:$condition, Tile_Operand:$ifTrue, Tile_Operand:$ifFalse)>;

def Tile_FloorOp : Tile_UnaryOp<"Floor", "rounds a float down to a whole number">;
def Tile_CeilOp : Tile_UnaryOp<"Ceil", "rounds a float up to a whole number">;
def Tile_TruncOp : Tile_UnaryOp<"Trunc", "rounds a float toward zero to a whole number">;
def Tile_RoundOp : Tile_UnaryOp<"Round", "rounds a float to the nearest whole number, ties to even">;
def Tile_SqrtOp : Tile_UnaryOp<"Sqrt", "correctly rounded square root">;
def Tile_RsqrtOp : Tile_UnaryOp<"Rsqrt", "`1 / sqrt(x)`, within 4 ulp">;
def Tile_ExpOp : Tile_UnaryOp<"Exp", "exponential, within 4 ulp"> {
  let description = [{
    `{fastmath}` allows 128 ulp of f32, and 0 for a subnormal result. It leaves
    f64 alone. Only this op, `tile.exp2` and `tile.div` take it.

    ```mlir
    %weights = tile.exp %x {fastmath}
    ```
  }];
}
def Tile_Exp2Op : Tile_ElementwiseOp<"Exp2", "exponential to base 2, within 4 ulp",
    (ins Tile_Operand:$input, UnitAttr:$flush)> {
  let description = [{
    With `{flush}`, a subnormal result may be 0. `{fastmath}` is as for `tile.exp`.

    ```mlir
    %weights = tile.exp2 %x {flush}
    ```
  }];
}
def Tile_Expm1Op : Tile_UnaryOp<"Expm1", "`exp(x) - 1`, within 4 ulp">;
def Tile_LogOp : Tile_UnaryOp<"Log", "natural logarithm, within 4 ulp">;
def Tile_Log2Op : Tile_UnaryOp<"Log2", "logarithm to base 2, within 4 ulp">;
def Tile_Log1pOp : Tile_UnaryOp<"Log1p", "`log(1 + x)`, within 4 ulp">;
def Tile_SinOp : Tile_UnaryOp<"Sin", "sine, within 4 ulp">;
def Tile_CosOp : Tile_UnaryOp<"Cos", "cosine, within 4 ulp">;
def Tile_TanOp : Tile_UnaryOp<"Tan", "tangent, within 4 ulp">;
def Tile_TanhOp : Tile_UnaryOp<"Tanh", "hyperbolic tangent, within 4 ulp">;
def Tile_ErfOp : Tile_UnaryOp<"Erf", "error function, within 4 ulp">;
def Tile_SigmoidOp : Tile_UnaryOp<"Sigmoid", "`1 / (1 + exp(-x))`, within 4 ulp">;
def Tile_PowOp : Tile_BinaryOp<"Pow", "`lhs` to the power `rhs`, within 4 ulp">;
def Tile_Atan2Op : Tile_BinaryOp<"Atan2", "the angle of the point `(rhs, lhs)`, within 4 ulp">;
