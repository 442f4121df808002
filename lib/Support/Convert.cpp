// Casts between number types, and between numbers and their attributes.

#include "tile/Support/Number.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APSInt.h"

#include <bit>
#include <cmath>

namespace tile {

constexpr auto Nearest = APFloat::rmNearestTiesToEven;

/// APFloat packs a tf32 into 19 bits; we keep it as the equal f32.
static unsigned getPadding(const llvm::fltSemantics &semantics) {
  return &semantics == &APFloat::FloatTF32() ? 13 : 0;
}

static APInt toAPInt(Bits bits, unsigned width) {
  return APInt(128, {uint64_t(bits), uint64_t(bits >> 64)}).trunc(width);
}

static Bits fromAPInt(const APInt &value) {
  APInt wide = value.zext(128);
  return Bits(wide.getRawData()[1]) << 64 | wide.getRawData()[0];
}

NumberFormat NumberFormat::of(Type type) {
  if (auto floatType = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &semantics = floatType.getFloatSemantics();
    return {Float, APFloat::getSizeInBits(semantics) + getPadding(semantics),
            &semantics};
  }
  if (type.isIndex())
    return {Signed, 64};
  if (!type.isInteger())
    return {Unsigned, 64};
  unsigned width = type.getIntOrFloatBitWidth();
  if (width == 1)
    return {};
  return {type.isUnsignedInteger() ? Unsigned : Signed, width};
}

__int128 toInteger(Bits bits, NumberFormat format) {
  unsigned unused = format.isSigned() ? 128 - format.width : 0;
  return __int128(bits << unused) >> unused;
}

APFloat toAPFloat(Bits bits, NumberFormat format) {
  unsigned padding = getPadding(*format.semantics);
  return {*format.semantics, toAPInt(bits >> padding, format.width - padding)};
}

Bits fromAPFloat(const APFloat &value) {
  return fromAPInt(value.bitcastToAPInt()) << getPadding(value.getSemantics());
}

/// Rounds once to a float format. The cases ahead of APFloat's conversion are
/// those where the format lacks the class or the sign of the value.
static Bits roundFloat(APFloat value, NumberFormat to, bool saturate) {
  const llvm::fltSemantics &semantics = *to.semantics;
  bool negative = value.isNegative();
  bool hasSign = APFloat::semanticsHasSignedRepr(semantics);
  bool hasNaN = APFloat::semanticsHasNaN(semantics);
  if (value.isNaN() || (negative && !hasSign && !value.isZero()))
    return fromAPFloat(hasNaN ? APFloat::getQNaN(semantics)
                              : APFloat::getLargest(semantics));
  if (value.isZero() && !APFloat::semanticsHasZero(semantics))
    return fromAPFloat(APFloat::getSmallest(semantics));
  if (value.isFinite()) {
    bool losesInfo = false;
    value.convert(semantics, Nearest, &losesInfo);
    if (value.isFinite())
      return fromAPFloat(value);
  }
  if (saturate || !hasNaN)
    return fromAPFloat(APFloat::getLargest(semantics, negative));
  return fromAPFloat(APFloat::semanticsHasInf(semantics)
                         ? APFloat::getInf(semantics, negative)
                         : APFloat::getQNaN(semantics));
}

/// The f64 next to `value` whose last bit is set if anything was lost. Rounding
/// that to a narrower format is the same as rounding `value` itself.
static APFloat roundToOdd(const APInt &value, bool isSigned) {
  APFloat result(APFloat::IEEEdouble());
  if (result.convertFromAPInt(value, isSigned, APFloat::rmTowardZero) ==
      APFloat::opOK)
    return result;
  return {APFloat::IEEEdouble(), result.bitcastToAPInt() | 1};
}

/// APFloat is slow, so the zeros and normal numbers of f16 and bf16, which have
/// `Digits` bits after the point, go around it.
template <int Digits>
struct ShortFloat {
  static constexpr int Dropped = 52 - Digits;
  static constexpr uint64_t Least = 1 << Digits, Infinity = 0x8000 - Least;
  /// The difference between the biases of the exponents, in the place of f64's.
  static constexpr uint64_t Bias = uint64_t(1024 - (1 << (14 - Digits))) << 52;

  static std::optional<double> widen(uint64_t bits) {
    uint64_t size = bits & 0x7FFF;
    if (size && (size < Least || size >= Infinity))
      return std::nullopt;
    return std::bit_cast<double>(bits >> 15 << 63 |
                                 (size ? (size << Dropped) + Bias : 0));
  }

  static std::optional<Bits> narrow(double value) {
    uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    if (value == 0)
      return sign;
    uint64_t size = std::bit_cast<uint64_t>(std::fabs(value)) - Bias;
    if (size >> Dropped < Least || size >> Dropped >= Infinity)
      return std::nullopt;
    // To nearest even. A carry out of the largest number gives infinity.
    size += (uint64_t(1) << (Dropped - 1)) - 1 + (size >> Dropped & 1);
    return sign | size >> Dropped;
  }
};
using Half = ShortFloat<10>;
using BFloat = ShortFloat<7>;

Bits convert(Bits bits, NumberFormat from, NumberFormat to, bool saturate) {
  if (from == to && !saturate)
    return bits;
  if (from.isFloat()) {
    double value = toDouble(bits, from);
    if (to.kind == NumberFormat::Bool)
      return value != 0;
    if (to.isFloat())
      return saturate ? roundFloat(APFloat(value), to, true)
                      : fromDouble(value, to);
    llvm::APSInt result(to.width, !to.isSigned());
    bool isExact = false;
    APFloat(value).convertToInteger(result, APFloat::rmTowardZero, &isExact);
    return fromAPInt(result);
  }
  if (!to.isFloat())
    return fromInteger(toInteger(bits, from), to);
  // These are exact in f64.
  if (auto small = int32_t(toInteger(bits, from));
      !saturate && from.width <= 64 && small == toInteger(bits, from))
    return fromDouble(small, to);
  APInt value = toAPInt(bits, from.width);
  if (to.width < 64)
    return roundFloat(roundToOdd(value, from.isSigned()), to, saturate);
  APFloat result(*to.semantics);
  result.convertFromAPInt(value, from.isSigned(), Nearest);
  return fromAPFloat(result);
}

Bits fromInteger(__int128 value, NumberFormat format) {
  if (format.isFloat())
    return convert(value, {NumberFormat::Signed, 128}, format);
  if (format.kind == NumberFormat::Bool)
    return value != 0;
  return Bits(value) & format.getMask();
}

double toDouble(Bits bits, NumberFormat format) {
  if (format.width == 32 && format.isFloat())
    return std::bit_cast<float>(uint32_t(bits));
  if (format.width == 64 && format.isFloat())
    return std::bit_cast<double>(uint64_t(bits));
  if (format.width == 16 && format.isFloat())
    if (std::optional<double> value = format.semantics == &APFloat::IEEEhalf()
                                          ? Half::widen(bits)
                                          : BFloat::widen(bits))
      return *value;
  // LLVM 22's APFloat widens the NaN of f8E8M0FNU to infinity.
  if (format.semantics == &APFloat::Float8E8M0FNU() &&
      toAPFloat(bits, format).isNaN())
    return NAN;
  if (format.isFloat())
    return toAPFloat(bits, format).convertToDouble();
  return format.isSigned() ? double(toInteger(bits, format)) : double(bits);
}

Bits fromDouble(double value, NumberFormat format) {
  if (format.semantics == &APFloat::IEEEsingle())
    return std::bit_cast<uint32_t>(float(value));
  if (format.semantics == &APFloat::IEEEdouble())
    return std::bit_cast<uint64_t>(value);
  if (format.width == 16 && format.isFloat())
    if (std::optional<Bits> bits = format.semantics == &APFloat::IEEEhalf()
                                       ? Half::narrow(value)
                                       : BFloat::narrow(value))
      return *bits;
  if (format.isFloat())
    return roundFloat(APFloat(value), format, /*saturate=*/false);
  return convert(std::bit_cast<uint64_t>(value), NumberFormat::getF64(),
                 format);
}

static Bits getExtreme(NumberFormat format, bool lowest) {
  if (format.kind == NumberFormat::Bool)
    return !lowest;
  double infinity = lowest ? -HUGE_VAL : HUGE_VAL;
  if (!format.isFloat() || APFloat::semanticsHasInf(*format.semantics))
    return fromDouble(infinity, format);
  if (lowest && !APFloat::semanticsHasSignedRepr(*format.semantics))
    return fromAPFloat(APFloat::getSmallest(*format.semantics));
  return fromAPFloat(APFloat::getLargest(*format.semantics, lowest));
}

Bits getLowest(NumberFormat format) { return getExtreme(format, true); }
Bits getHighest(NumberFormat format) { return getExtreme(format, false); }

Bits toBits(TypedAttr attr) {
  if (auto integer = dyn_cast<IntegerAttr>(attr))
    return fromAPInt(integer.getValue());
  return fromAPFloat(cast<FloatAttr>(attr).getValue());
}

TypedAttr toAttr(Bits bits, Type type) {
  NumberFormat format = NumberFormat::of(type);
  if (format.isFloat())
    return FloatAttr::get(type, toAPFloat(bits, format));
  return IntegerAttr::get(type, toAPInt(bits, format.width));
}

} // namespace tile
