// The one evaluator of scalar operations, for folding and interpretation.

#pragma once

#include "tile/Support/MLIR.h"
#include "tile/Support/Opcode.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace tile {

/// The bits of one number as memory holds them, padded with zeros. A tf32 has
/// the bits of the equal f32.
using Bits = unsigned __int128;

/// What the evaluator needs to know of a number type.
struct NumberFormat {
  enum Kind : uint8_t { Bool, Signed, Unsigned, Float };

  /// `type` is an integer, index or float type, or else a pointer, which
  /// counts as its address.
  static NumberFormat of(Type type);
  static NumberFormat getF64() { return {Float, 64, &APFloat::IEEEdouble()}; }

  bool isFloat() const { return kind == Float; }
  bool isSigned() const { return kind == Signed; }
  /// The bytes that one number takes, in a register or unpacked in memory.
  unsigned getBytes() const { return (width + 7) / 8; }
  /// Whether several numbers share a byte of an argument's memory.
  bool isPacked() const { return isFloat() && width < 8; }
  bool isNarrowFloat() const { return isFloat() && width < 16; }
  bool isTF32() const { return semantics == &APFloat::FloatTF32(); }
  /// All of the bits that a number has.
  Bits getMask() const { return ~Bits(0) >> (128 - width); }
  bool operator==(const NumberFormat &) const = default;

  Kind kind = Bool;
  unsigned width = 1;
  const llvm::fltSemantics *semantics = nullptr;
};

/// Applies an operation to operands of one `format` (but for the condition of
/// a select). Comparisons give 0 or 1.
Bits evaluate(Opcode opcode, NumberFormat format, Bits a, Bits b = 0,
              Bits c = 0);

/// `evaluate` for one operation and format, with its dispatch compiled away.
/// Null but for the commonest formats: f32, bool, i32 and i64.
using Evaluator = uint64_t (*)(uint64_t a, uint64_t b, uint64_t c);
Evaluator getEvaluator(Opcode opcode, NumberFormat format);

/// Casts a number, as `tile.cast` does.
Bits convert(Bits bits, NumberFormat from, NumberFormat to,
             bool saturate = false);

/// The value of an integer or bool. A ui128 above the signed range wraps.
__int128 toInteger(Bits bits, NumberFormat format);
Bits fromInteger(__int128 value, NumberFormat format);
double toDouble(Bits bits, NumberFormat format);
Bits fromDouble(double value, NumberFormat format);
APFloat toAPFloat(Bits bits, NumberFormat format);
Bits fromAPFloat(const APFloat &value);

/// The least and the greatest value, infinite where the format allows it.
Bits getLowest(NumberFormat format);
Bits getHighest(NumberFormat format);

/// `attr` is an IntegerAttr or a FloatAttr.
Bits toBits(TypedAttr attr);
TypedAttr toAttr(Bits bits, Type type);

} // namespace tile
