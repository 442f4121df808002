// Casts in terms of simpler ops. Convert.cpp defines them.

#include "CastExpander.h"

#include <cmath>

namespace tile {

using enum Opcode;

namespace {
/// The fields of a float's bits, less the padding of a tf32.
struct Encoding {
  explicit Encoding(NumberFormat format)
      : semantics(*format.semantics),
        digits(int(APFloat::semanticsPrecision(semantics)) - 1),
        padding(int(format.width - APFloat::getSizeInBits(semantics))),
        hasSign(APFloat::semanticsHasSignedRepr(semantics)),
        hasNaN(APFloat::semanticsHasNaN(semantics)),
        hasInfinity(APFloat::semanticsHasInf(semantics)),
        signPlace(int(format.width) - padding - hasSign),
        bias(int(get(APFloat::getOne(semantics)) >> digits)),
        largest(get(APFloat::getLargest(semantics))),
        nan(hasNaN ? get(APFloat::getQNaN(semantics)) : largest) {}

  Bits get(const APFloat &value) const { return fromAPFloat(value) >> padding; }
  Bits getSignBit() const { return Bits(1) << signPlace; }
  /// Whether NaN takes the place of -0.
  bool hasOneZero() const { return nan == getSignBit(); }

  const llvm::fltSemantics &semantics;
  /// The bits after the point, and the unused ones below those.
  int digits, padding;
  bool hasSign, hasNaN, hasInfinity;
  int signPlace, bias;
  /// `nan` is what a NaN becomes, also where the format has none.
  Bits largest, nan;
};
} // namespace

Value CastExpander::bitsLike(Value other, Bits bits) {
  Type element = getElementType(other.getType());
  return builder.constant(element, toAttr(bits, element));
}

Value CastExpander::realLike(Value other, double value) {
  return builder.constant(getElementType(other.getType()), value);
}

Value CastExpander::asBits(Value value) {
  return builder.bitcast(value, getUnsigned(8 * getFormat(value).getBytes()));
}

Value CastExpander::cast(Value value, Type element, bool saturate) {
  NumberFormat from = getFormat(value), to = NumberFormat::of(element);
  if (target.hasCast(from, to, saturate) || getConstant(value))
    return builder.createOrFold<CastOp>(
        withElementType(value.getType(), element), value, saturate);
  if (!from.isFloat())
    return cast(integerToFloat(value, to), element, saturate);
  if (from.isNarrowFloat())
    return cast(decode(value), element, saturate);
  if (!to.isFloat())
    return floatToWideInteger(builder.cast(value, builder.getF64Type()),
                              element);
  if (from.width < 64)
    value = builder.cast(value, builder.getF32Type());
  if (!to.isNarrowFloat() || !target.hasCast(getFormat(value), to, true))
    return encode(value, element, saturate);
  return saturate ? cast(value, element, true) : undoSaturation(value, element);
}

Value CastExpander::decode(Value value) {
  Type f16 = builder.getF16Type(), f32 = builder.getF32Type();
  if (target.hasCast(getFormat(value), NumberFormat::of(f16), false))
    return builder.cast(builder.cast(value, f16), f32);

  Encoding from(getFormat(value)), to(NumberFormat::of(f32));
  Value code = builder.cast(asBits(value), getUnsigned(32));
  Value size = op(And, code, from.getSignBit() - 1);
  Value moved = op(Shl, size, to.digits - from.digits);
  // Scaling mends the bias, and makes a subnormal number normal. Without any
  // digits there are no subnormals: an exponent of 0 is just the next power.
  if (from.digits == 0)
    moved = op(Max, moved, Bits(1) << (to.digits - 1));
  Value result = builder.bitcast(moved, f32);
  result =
      op(Mul, result, realLike(result, std::ldexp(1, to.bias - from.bias)));

  if (from.hasNaN)
    result = select(from.hasOneZero() ? op(Eq, code, from.nan)
                                      : op(Gt, size, from.largest),
                    realLike(result, NAN), result);
  if (from.hasInfinity)
    result = select(op(Eq, size, from.largest + 1), realLike(result, HUGE_VAL),
                    result);
  if (!from.hasSign)
    return result;
  Value sign = op(Shl, op(Xor, code, size), to.signPlace - from.signPlace);
  return builder.bitcast(op(Or, asBits(result), sign), f32);
}

Value CastExpander::roundMagnitude(Value magnitude, NumberFormat format) {
  Encoding from(getFormat(magnitude)), to(format);
  Value size = asBits(magnitude);
  // Ties go to the even significand. One of no digits is 1, so they go up.
  int dropped = from.digits - to.digits;
  Value isOdd =
      to.digits ? op(And, op(Shr, size, dropped), 1) : bitsLike(size, 1);
  Value raised = op(Add, op(Add, size, isOdd), (Bits(1) << (dropped - 1)) - 1);
  Value normal =
      op(Sub, op(Shr, raised, dropped), Bits(from.bias - to.bias) << to.digits);
  if (to.digits && from.bias == to.bias)
    return normal;

  double leastNormal = std::ldexp(1, 1 - to.bias);
  Value small;
  if (to.digits) {
    // Adding this rounds to a multiple of the least number, and leaves the
    // multiplier in the low bits.
    Value magic = realLike(magnitude, std::ldexp(leastNormal, dropped));
    small = op(Sub, asBits(op(Add, magnitude, magic)), asBits(magic));
  } else {
    small =
        builder.cast(op(Ge, magnitude, realLike(magnitude, 0.75 * leastNormal)),
                     getElementType(size.getType()));
  }
  return select(op(Lt, magnitude, realLike(magnitude, leastNormal)), small,
                normal);
}

Value CastExpander::encode(Value value, Type element, bool saturate) {
  NumberFormat format = NumberFormat::of(element);
  Encoding from(getFormat(value)), to(format);
  Value size = roundMagnitude(op(Abs, value), format);
  Value isNaN = op(Ne, value, value);
  if (saturate || !to.hasNaN)
    size = op(Min, size, to.largest);
  else if (to.hasInfinity)
    size = op(Min, size, to.largest + 1);
  else
    isNaN = op(Gt, size, to.largest);

  Value code = size;
  if (to.hasSign) {
    Value sign = op(Shr, asBits(value), from.signPlace - to.signPlace);
    code = op(Or, size, op(And, sign, to.getSignBit()));
  } else {
    isNaN = op(Or, isNaN, op(Lt, value, realLike(value, 0)));
  }
  if (to.hasOneZero())
    code = select(op(Eq, size, Bits(0)), size, code);
  code = op(Shl, select(isNaN, bitsLike(code, to.nan), code), to.padding);
  return builder.bitcast(builder.cast(code, getUnsigned(8 * format.getBytes())),
                         element);
}

Value CastExpander::undoSaturation(Value value, Type element) {
  NumberFormat format = NumberFormat::of(element);
  Encoding to(format);
  double largest = toDouble(to.largest, format);
  double tie = largest + (largest - toDouble(to.largest - 1, format)) / 2;
  Value overflows =
      op(to.largest & 1 ? Ge : Gt, op(Abs, value), realLike(value, tie));
  Value code = asBits(cast(value, element, /*saturate=*/true));
  Value special = to.hasInfinity ? op(Add, code, 1) : bitsLike(code, to.nan);
  return builder.bitcast(select(overflows, special, code), element);
}

Value CastExpander::addToOdd(Value a, Value b) {
  // Knuth's two-sum gives what the sum lost, or NaN beside an infinity.
  Value sum = op(Add, a, b), part = op(Sub, sum, a);
  Value error = op(Add, op(Sub, a, op(Sub, sum, part)), op(Sub, b, part));
  Value zero = realLike(sum, 0);
  Value isInexact = op(Gt, op(Abs, error), zero);
  Value isTooLarge =
      op(And, isInexact, op(Ne, op(Lt, error, zero), op(Lt, sum, zero)));
  Type u64 = getUnsigned(64);
  Value truncated = op(Sub, asBits(sum), builder.cast(isTooLarge, u64));
  return builder.bitcast(op(Or, truncated, builder.cast(isInexact, u64)),
                         builder.getF64Type());
}

Value CastExpander::integerToFloat(Value value, NumberFormat to) {
  NumberFormat from = getFormat(value);
  Type f64 = builder.getF64Type(), u64 = getUnsigned(64);
  // What f32 has to round overflows such a format either way.
  if (from.width <= 16 || APFloat::semanticsMaxExponent(*to.semantics) < 24)
    return cast(value, builder.getF32Type());
  if (from.width == 32)
    return builder.cast(value, f64);

  // The magnitude becomes two exact f64, which have room for 104 bits.
  constexpr int Half = 52, Excess = 128 - 2 * Half;
  Value size = builder.cast(op(Abs, value), getUnsigned(from.width)), isLarge;
  if (from.width == 128) {
    isLarge = op(Ge, size, Bits(1) << (2 * Half));
    Value sticky = op(Ne, op(And, size, (Bits(1) << Excess) - 1), Bits(0));
    size = select(
        isLarge,
        op(Or, op(Shr, size, Excess), builder.cast(sticky, getUnsigned(128))),
        size);
  }
  auto toReal = [&](Value part) {
    return builder.cast(builder.cast(part, u64), f64);
  };
  Value low = toReal(op(And, size, (Bits(1) << Half) - 1));
  Value high =
      op(Mul, toReal(op(Shr, size, Half)), realLike(low, std::ldexp(1, Half)));
  Value result = to.width == 64 ? op(Add, high, low) : addToOdd(high, low);
  if (isLarge)
    result = select(
        isLarge, op(Mul, result, realLike(low, std::ldexp(1, Excess))), result);
  return from.isSigned()
             ? select(op(Lt, value, Bits(0)), op(Neg, result), result)
             : result;
}

/// `value` is an f64.
Value CastExpander::floatToWideInteger(Value value, Type element) {
  NumberFormat to = NumberFormat::of(element);
  Type u64 = getUnsigned(64);
  Value size = op(Abs, value);
  Value high = builder.cast(op(Mul, size, realLike(size, 0x1p-64)), u64);
  Value taken =
      op(Mul, builder.cast(high, builder.getF64Type()), realLike(size, 0x1p64));
  Value low = builder.cast(op(Sub, size, taken), u64);
  Value whole = op(Or, op(Shl, builder.cast(high, element), 64),
                   builder.cast(low, element));

  Value overflows =
      op(Ge, size, realLike(size, to.isSigned() ? 0x1p127 : 0x1p128));
  Value negative = bitsLike(whole, getLowest(to));
  if (to.isSigned())
    negative = select(overflows, negative, op(Neg, whole));
  return select(op(Lt, value, realLike(value, 0)), negative,
                select(overflows, bitsLike(whole, getHighest(to)), whole));
}

} // namespace tile
