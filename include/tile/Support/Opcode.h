// The elementwise operations, apart from any IR. Each is the op of its name.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace tile {

// clang-format off
enum class Opcode : uint8_t {
  Neg, Abs, Add, Sub, Mul, Fma, Div, FloorDiv, CeilDiv, TruncDiv, Mod, Rem,
  Max, Min, MaxNum, MinNum, Not, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge,
  Select, Floor, Ceil, Trunc, Round, Sqrt, Rsqrt, Exp, Exp2, Expm1, Log, Log2,
  Log1p, Sin, Cos, Tan, Tanh, Erf, Sigmoid, Pow, Atan2,
};
// clang-format on
constexpr size_t NumOpcodes = size_t(Opcode::Atan2) + 1;

/// Which types an operation takes, and how they are promoted.
enum class OpcodeFamily : uint8_t {
  Arithmetic, ///< Any numbers; bool counts as i32.
  Ordering,   ///< Any numbers; bool stays bool.
  Division,   ///< Floats of 32 bits or more; the rest becomes f32.
  Integer,    ///< Integers; bool counts as i32.
  Bitwise,    ///< Integers; bool stays bool.
  Shift,      ///< Integers, in the type of the left operand.
  Comparison, ///< Any numbers; gives bool.
  Select,     ///< A bool and any two numbers.
  Rounded,    ///< Floats, with a correctly rounded result.
  Math,       ///< Floats, with a result within 4 ulp.
};

struct OpcodeInfo {
  llvm::StringLiteral opName;
  unsigned numOperands;
  OpcodeFamily family;
};

const OpcodeInfo &getInfo(Opcode opcode);

} // namespace tile
