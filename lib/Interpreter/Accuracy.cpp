// The rules by which error bounds grow. docs/interpreter.md derives them.

#include "Accuracy.h"

#include "tile/Dialect/Tile/IR/FastMath.h"

#include <cmath>

namespace tile::interpreter {

constexpr double Unbounded = HUGE_VAL;

/// No less than the gap between numbers of `format` up to that magnitude.
static double getUlp(double magnitude, NumberFormat format) {
  const llvm::fltSemantics &semantics = *format.semantics;
  double leastNormal = std::ldexp(1, APFloat::semanticsMinExponent(semantics));
  return std::ldexp(std::max(magnitude, leastNormal),
                    1 - int(APFloat::semanticsPrecision(semantics)));
}

static double getDistance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isunordered(a, b) ? Unbounded : std::fabs(a - b);
}

/// Widens the bound of `result` by some roundings.
static double addUlps(double error, int ulps, Bits result,
                      NumberFormat format) {
  double magnitude = std::fabs(toDouble(result, format));
  if (!std::isfinite(magnitude))
    return error;
  return error + ulps * getUlp(magnitude + error, format);
}

/// How far the unrounded result moves, at the corners of the operands' ranges.
static double getSpread(Opcode opcode, NumberFormat format,
                        ArrayRef<Estimate> operands) {
  const NumberFormat f64 = NumberFormat::getF64();
  auto evaluateAt = [&](auto getDirection) {
    Bits moved[3] = {};
    for (auto [position, operand] : llvm::enumerate(operands)) {
      double value = toDouble(operand.bits, format);
      if (int direction = getDirection(position);
          direction && operand.error != 0)
        value += direction * operand.error;
      moved[position] = fromDouble(value, f64);
    }
    return toDouble(evaluate(opcode, f64, moved[0], moved[1], moved[2]), f64);
  };
  double center = evaluateAt([](size_t) { return 0; }), spread = 0;
  for (unsigned corner : llvm::seq(1U << operands.size())) {
    double there =
        evaluateAt([&](size_t i) { return corner >> i & 1 ? 1 : -1; });
    spread = std::max(spread, getDistance(center, there));
  }
  return spread;
}

static double boundSelect(NumberFormat format, Estimate condition, Estimate a,
                          Estimate b) {
  if (condition.error == 0)
    return condition.bits ? a.error : b.error;
  if (!format.isFloat())
    return Unbounded;
  double gap = getDistance(toDouble(a.bits, format), toDouble(b.bits, format));
  return gap + std::max(a.error, b.error);
}

double boundOperation(Opcode opcode, NumberFormat format,
                      ArrayRef<Estimate> operands, Bits result) {
  OpcodeFamily family = getInfo(opcode).family;
  if (family == OpcodeFamily::Select)
    return boundSelect(format, operands[0], operands[1], operands[2]);
  bool isMath = family == OpcodeFamily::Math;
  bool areExact =
      llvm::all_of(operands, [](Estimate one) { return one.error == 0; });
  if (areExact && !isMath)
    return 0;
  if (!format.isFloat())
    return Unbounded;

  auto mayEqual = [&](Estimate a, Estimate b) {
    return getDistance(toDouble(a.bits, format), toDouble(b.bits, format)) <=
           a.error + b.error;
  };
  if (family == OpcodeFamily::Comparison)
    return mayEqual(operands[0], operands[1]) ? Unbounded : 0;
  // The corners would miss the pole between them.
  if (opcode == Opcode::Div && operands[1].error != 0 &&
      mayEqual(operands[1], {}))
    return Unbounded;
  // Each side rounds by half an ulp; a math function may be 4 more off.
  return addUlps(areExact ? 0 : getSpread(opcode, format, operands),
                 isMath ? 5 : 1, result, format);
}

double boundFastMath(Opcode opcode, NumberFormat format,
                     ArrayRef<Estimate> operands, Bits result) {
  // Smaller floats are computed in f32, and f64 is not changed.
  constexpr double LeastNormal = 0x1p-126;
  double error = boundOperation(opcode, format, operands, result);
  if (format.width == 64)
    return error;
  if (opcode == Opcode::Div && std::fabs(toDouble(operands[1].bits, format)) <
                                   LeastNormal + operands[1].error)
    return Unbounded;
  return addUlps(error + LeastNormal,
                 format.width == 32 && !format.isTF32() ? FastMathUlps : 1,
                 result, format);
}

double boundCast(Estimate input, NumberFormat from, NumberFormat to,
                 bool saturate) {
  if (input.error == 0)
    return 0;
  if (!from.isFloat())
    return Unbounded;
  double value = toDouble(input.bits, from);
  if (to.kind == NumberFormat::Bool)
    return std::fabs(value) <= input.error ? Unbounded : 0;
  // Any other cast is monotonic, so the ends of the range decide.
  const NumberFormat f64 = NumberFormat::getF64();
  Bits result = convert(input.bits, from, to, saturate);
  double error = 0;
  for (double end : {value - input.error, value + input.error}) {
    Bits there = convert(fromDouble(end, f64), f64, to, saturate);
    if (!to.isFloat() && (there != result || std::isinf(input.error)))
      return Unbounded;
    error =
        std::max(error, getDistance(toDouble(result, to), toDouble(there, to)));
  }
  return to.isFloat() ? addUlps(error, 1, result, to) : 0;
}

Estimate Accumulator::round(NumberFormat format) const {
  Bits bits = fromDouble(double(value), format);
  if (!std::isfinite(value))
    return {bits, std::isinf(inherited) ? Unbounded : 0};
  // In any order, n terms lose at most n half ulps of `size`. Our own rounding
  // takes the rest.
  auto spread = double(isProduct ? size - std::abs(value) : inherited);
  double error = spread + double(count + 2) / 2 * getUlp(double(size), format);
  return {bits, std::isnan(error) ? Unbounded : error};
}

} // namespace tile::interpreter
