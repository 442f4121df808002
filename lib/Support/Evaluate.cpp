// The meaning of each elementwise operation.

#include "tile/Support/Number.h"

#include <bit>
#include <cmath>

namespace tile {

template <typename T>
static bool compare(Opcode opcode, T a, T b) {
  switch (opcode) {
  case Opcode::Eq:
    return a == b;
  case Opcode::Ne:
    return a != b;
  case Opcode::Lt:
    return a < b;
  case Opcode::Le:
    return a <= b;
  case Opcode::Gt:
    return a > b;
  case Opcode::Ge:
    return a >= b;
  default:
    llvm_unreachable("not a comparison");
  }
}

/// `T` is a 128-bit integer of the operands' signedness. The caller wraps the
/// result to their width.
template <typename T>
static Bits divide(Opcode opcode, T a, T b) {
  bool isRemainder = opcode == Opcode::Mod || opcode == Opcode::Rem;
  if (b == 0)
    return isRemainder ? a : 0;
  // The one quotient that overflows, and would trap.
  if (T(-1) < T(0) && b == T(-1))
    return isRemainder ? 0 : -Bits(a);
  T quotient = a / b, remainder = a % b;
  bool roundedUp = remainder != 0 && (remainder < T(0)) != (b < T(0));
  switch (opcode) {
  case Opcode::FloorDiv:
    return quotient - roundedUp;
  case Opcode::CeilDiv:
    return quotient + (remainder != 0 && !roundedUp);
  case Opcode::Mod:
    return roundedUp ? remainder + b : remainder;
  default:
    return isRemainder ? remainder : quotient;
  }
}

template <typename T>
static Bits evaluateInteger(Opcode opcode, unsigned width, T a, T b, T c) {
  switch (opcode) {
  case Opcode::Neg:
    return -Bits(a);
  case Opcode::Abs:
    return a < T(0) ? -Bits(a) : Bits(a);
  case Opcode::Add:
    return Bits(a) + Bits(b);
  case Opcode::Sub:
    return Bits(a) - Bits(b);
  case Opcode::Mul:
    return Bits(a) * Bits(b);
  case Opcode::Fma:
    return Bits(a) * Bits(b) + Bits(c);
  case Opcode::FloorDiv:
  case Opcode::CeilDiv:
  case Opcode::TruncDiv:
  case Opcode::Mod:
  case Opcode::Rem:
    return divide(opcode, a, b);
  case Opcode::Max:
  case Opcode::MaxNum:
    return std::max(a, b);
  case Opcode::Min:
  case Opcode::MinNum:
    return std::min(a, b);
  case Opcode::Not:
    return ~a;
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::Shl:
    return Bits(b) < width ? Bits(a) << unsigned(b) : 0;
  case Opcode::Shr:
    return Bits(b) < width ? Bits(a >> unsigned(b)) : -Bits(a < T(0));
  default:
    return compare(opcode, a, b);
  }
}

/// The greater or lesser of two numbers that are not NaN, with -0 < +0.
static double pick(double a, double b, bool greater) {
  bool aIsLess = a == b ? std::signbit(a) : a < b;
  return aIsLess == greater ? b : a;
}

/// Whether the remainder that fmod gives has the wrong sign for Python's.
static bool needsCarry(double remainder, double divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

/// Computes in f64. For a narrower format the caller rounds again, which is
/// harmless for + - * / and sqrt, as f64 has over twice the digits.
static double evaluateFloat(Opcode opcode, double a, double b) {
  switch (opcode) {
  case Opcode::Neg:
    return -a;
  case Opcode::Abs:
    return std::fabs(a);
  case Opcode::Add:
    return a + b;
  case Opcode::Sub:
    return a - b;
  case Opcode::Mul:
    return a * b;
  case Opcode::Div:
    return a / b;
  case Opcode::Rem:
    return std::fmod(a, b);
  case Opcode::Mod: {
    double remainder = std::fmod(a, b);
    if (remainder == 0)
      return b < 0 ? -0.0 : 0.0;
    return needsCarry(remainder, b) ? remainder + b : remainder;
  }
  case Opcode::FloorDiv: {
    double remainder = std::fmod(a, b);
    double quotient = std::rint((a - remainder) / b) - needsCarry(remainder, b);
    if (std::isnan(remainder))
      return a / b;
    return quotient == 0 ? std::trunc(a / b) : quotient;
  }
  case Opcode::Max:
  case Opcode::Min:
    return std::isunordered(a, b) ? NAN : pick(a, b, opcode == Opcode::Max);
  case Opcode::MaxNum:
  case Opcode::MinNum:
    if (std::isunordered(a, b))
      return std::isnan(a) ? b : a;
    return pick(a, b, opcode == Opcode::MaxNum);
  case Opcode::Floor:
    return std::floor(a);
  case Opcode::Ceil:
    return std::ceil(a);
  case Opcode::Trunc:
    return std::trunc(a);
  case Opcode::Round:
    return std::rint(a);
  case Opcode::Sqrt:
    return std::sqrt(a);
  case Opcode::Rsqrt:
    return 1 / std::sqrt(a);
  case Opcode::Exp:
    return std::exp(a);
  case Opcode::Exp2:
    return std::exp2(a);
  case Opcode::Expm1:
    return std::expm1(a);
  case Opcode::Log:
    return std::log(a);
  case Opcode::Log2:
    return std::log2(a);
  case Opcode::Log1p:
    return std::log1p(a);
  case Opcode::Sin:
    return std::sin(a);
  case Opcode::Cos:
    return std::cos(a);
  case Opcode::Tan:
    return std::tan(a);
  case Opcode::Tanh:
    return std::tanh(a);
  case Opcode::Erf:
    return std::erf(a);
  case Opcode::Sigmoid: {
    double small = std::exp(-std::fabs(a));
    return (a < 0 ? small : 1) / (1 + small);
  }
  case Opcode::Pow:
    // Some C libraries make an exception of signaling NaNs.
    return a == 1 || b == 0 ? 1 : std::pow(a, b);
  case Opcode::Atan2:
    return std::atan2(a, b);
  default:
    llvm_unreachable("not an operation on floats");
  }
}

/// a * b + c, rounded once. For operands of f32 or less the product is exact
/// in f64; the sum is rounded to odd, so that it can be rounded again.
static double fusedMultiplyAdd(double a, double b, double c, bool isF64) {
  if (isF64)
    return std::fma(a, b, c);
  double product = a * b, sum = product + c;
  double part = sum - product;
  double error = (product - (sum - part)) + (c - part);
  if (!std::isfinite(sum) || error == 0 || (std::bit_cast<uint64_t>(sum) & 1))
    return sum;
  // The next f64 towards the exact sum.
  return std::bit_cast<double>(std::bit_cast<int64_t>(sum) +
                               ((error > 0) == (sum > 0) ? 1 : -1));
}

/// `widen` and `narrow` convert a float of `format` to f64 and back.
static Bits evaluateWith(Opcode opcode, NumberFormat format, Bits a, Bits b,
                         Bits c, auto widen, auto narrow) {
  if (opcode == Opcode::Select)
    return a ? b : c;
  if (!format.isFloat()) {
    unsigned unused = 128 - format.width;
    auto extend = [&](Bits bits) { return __int128(bits << unused) >> unused; };
    Bits result = format.isSigned()
                      ? evaluateInteger(opcode, format.width, extend(a),
                                        extend(b), extend(c))
                      : evaluateInteger(opcode, format.width, a, b, c);
    return result & (~Bits(0) >> unused);
  }
  double x = widen(a), y = widen(b);
  if (opcode >= Opcode::Eq && opcode <= Opcode::Ge)
    return compare(opcode, x, y);
  if (opcode == Opcode::Fma)
    return narrow(fusedMultiplyAdd(x, y, widen(c), format.width == 64));
  return narrow(evaluateFloat(opcode, x, y));
}

Bits evaluate(Opcode opcode, NumberFormat format, Bits a, Bits b, Bits c) {
  return evaluateWith(
      opcode, format, a, b, c,
      [&](Bits bits) { return toDouble(bits, format); },
      [&](double value) { return fromDouble(value, format); });
}

template <Opcode Op, NumberFormat::Kind Kind, unsigned Width>
[[gnu::flatten]] static uint64_t evaluateFixed(uint64_t a, uint64_t b,
                                               uint64_t c) {
  static_assert(Kind != NumberFormat::Float || Width == 32);
  return uint64_t(evaluateWith(
      Op, {Kind, Width}, a, b, c,
      [](Bits bits) { return std::bit_cast<float>(uint32_t(bits)); },
      [](double value) { return std::bit_cast<uint32_t>(float(value)); }));
}

template <NumberFormat::Kind Kind, unsigned Width>
static Evaluator lookUp(Opcode opcode) {
  static constexpr auto Table = []<size_t... Op>(std::index_sequence<Op...>) {
    return std::array{evaluateFixed<Opcode(Op), Kind, Width>...};
  }(std::make_index_sequence<NumOpcodes>());
  return Table.at(size_t(opcode));
}

Evaluator getEvaluator(Opcode opcode, NumberFormat format) {
  if (format.semantics == &APFloat::IEEEsingle())
    return lookUp<NumberFormat::Float, 32>(opcode);
  if (format.kind == NumberFormat::Bool)
    return lookUp<NumberFormat::Bool, 1>(opcode);
  if (format.isSigned() && format.width == 32)
    return lookUp<NumberFormat::Signed, 32>(opcode);
  if (format.isSigned() && format.width == 64)
    return lookUp<NumberFormat::Signed, 64>(opcode);
  return nullptr;
}

} // namespace tile
