// frexp and random numbers, as formulas on each lane.

#include "Expansions.h"

#include <numbers>

namespace tile {

using enum Opcode;

Values expand(TileBuilder &builder, FrexpOp op) {
  Type given = getElementType(op.getInput().getType());
  FloatType real = given.isF64() ? builder.getF64Type() : builder.getF32Type();
  Type word = builder.getIntegerType(real.getWidth());
  int64_t digits = real.getFPMantissaWidth() - 1;
  int64_t bias = APFloat::semanticsMaxExponent(real.getFloatSemantics());
  auto number = [&](double value) { return builder.constant(real, value); };
  auto integer = [&](int64_t value) { return builder.integer(word, value); };

  // A subnormal is first scaled into the range where the exponent field tells
  // all.
  Value x = builder.cast(op.getInput(), real), size = builder.apply(Abs, {x});
  Value isTiny =
      builder.apply(Lt, {size, number(std::ldexp(1, int(1 - bias)))});
  Value scaled = builder.apply(
      Select,
      {isTiny, builder.apply(Mul, {x, number(std::ldexp(1, int(digits)))}), x});
  Value bits = builder.bitcast(scaled, word);
  int64_t field = (2 * bias + 1) << digits;
  Value exponent = builder.apply(
      Sub, {builder.apply(Shr, {builder.apply(And, {bits, integer(field)}),
                                integer(digits)}),
            builder.apply(Select, {isTiny, integer(bias - 1 + digits),
                                   integer(bias - 1)})});
  Value mantissa = builder.bitcast(
      builder.apply(Or, {builder.apply(And, {bits, integer(~field)}),
                         integer((bias - 1) << digits)}),
      real);

  Value isOrdinary = builder.both(builder.apply(Gt, {size, number(0)}),
                                  builder.apply(Lt, {size, number(HUGE_VAL)}));
  return {
      builder.cast(builder.apply(Select, {isOrdinary, mantissa, x}), given),
      builder.cast(builder.apply(Select, {isOrdinary, exponent, integer(0)}),
                   builder.getI32Type())};
}

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
/// as easy as 1, 2, 3".
static std::array<Value, 4> philox(TileBuilder &builder, Value seed,
                                   Value offset) {
  constexpr int64_t Multipliers[] = {0xD2511F53, 0xCD9E8D57},
                    KeySteps[] = {0x9E3779B9, 0xBB67AE85};
  Type u32 = builder.getIntegerType(32, false),
       u64 = builder.getIntegerType(64, false);
  auto split = [&](Value wide) {
    wide = builder.cast(wide, u64);
    return std::array{
        builder.cast(wide, u32),
        builder.cast(builder.apply(Shr, {wide, builder.integer(u64, 32)}),
                     u32)};
  };
  auto multiply = [&](Value word, int64_t by) {
    return split(builder.apply(
        Mul, {builder.cast(word, u64), builder.integer(u64, by)}));
  };

  // An offset of 32 bits or fewer leaves the high word 0, even if it is
  // negative.
  bool isShort = getFormat(offset).width <= 32;
  auto [low, high] = split(isShort ? builder.cast(offset, u32) : offset);
  Value zero = builder.integer(u32, 0);
  std::array<Value, 4> words = {low, high, zero, zero};
  std::array<Value, 2> key = split(seed);
  for (int round = 0; round < 10; ++round) {
    auto [low0, high0] = multiply(words[0], Multipliers[0]);
    auto [low2, high2] = multiply(words[2], Multipliers[1]);
    words = {
        builder.apply(Xor, {builder.apply(Xor, {high2, words[1]}), key[0]}),
        low2,
        builder.apply(Xor, {builder.apply(Xor, {high0, words[3]}), key[1]}),
        low0};
    for (auto [word, step] : llvm::zip_equal(key, KeySteps))
      word = builder.apply(Add, {word, builder.integer(u32, step)});
  }
  return words;
}

Values expand(TileBuilder &builder, RandomOp op) {
  std::array<Value, 4> words = philox(builder, op.getSeed(), op.getOffset());
  if (op.getDistribution() == Distribution::RawBits)
    return {words[0]};

  Type f32 = builder.getF32Type(), i32 = builder.getI32Type();
  auto times = [&](Value value, double by) {
    return builder.apply(Mul, {value, builder.constant(f32, by)});
  };
  // 31 bits, scaled by the greatest f32 that keeps the product under 1.
  auto toUniform = [&](Value word) {
    Value bits = builder.cast(word, i32);
    Value magnitude = builder.apply(
        Xor, {bits, builder.apply(Shr, {bits, builder.integer(i32, 31)})});
    return times(builder.cast(magnitude, f32), 0x1.fffffep-32);
  };
  Value uniform = toUniform(words[0]);
  if (op.getDistribution() == Distribution::Uniform)
    return {uniform};

  // The Box-Muller transform.
  Value safe = builder.apply(Max, {uniform, builder.constant(f32, 1e-7)});
  Value radius = builder.apply(Sqrt, {times(builder.apply(Log, {safe}), -2)});
  return {builder.apply(
      Mul, {radius, builder.apply(Cos, {times(toUniform(words[1]),
                                              2 * std::numbers::pi)})})};
}

} // namespace tile
