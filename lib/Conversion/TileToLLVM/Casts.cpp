// The casts that every target has, in the LLVM dialect. Convert.cpp defines
// them, and --tile-expand-math builds the others on them.

#include "LLVMBuilder.h"

#include <cmath>

namespace tile {

using FCmp = LLVM::FCmpPredicate;

/// The equal f32 of a smaller float; otherwise `value`.
static Value widen(LLVMBuilder &b, Value value, NumberFormat from) {
  if (from.width > 16)
    return value;
  if (from.semantics == &APFloat::IEEEhalf())
    return b.make<LLVM::FPExtOp>(b.shapedLike(value, b.getF32Type()),
                                 b.bitcastLanes(value, b.getF16Type()));
  Value bits = b.resize(b.toBits(value), b.getI32Type());
  return b.bitcastLanes(b.make<LLVM::ShlOp>(bits, b.like(bits, 16)),
                        b.getF32Type());
}

/// An f32 or f64 that rounds to `to` as the integer does. One that f32 has to
/// round is infinite in f16 either way.
static Value integerToFloat(LLVMBuilder &b, Value value, NumberFormat from,
                            NumberFormat to) {
  Type type =
      b.shapedLike(value, to.width == 64 ? b.getF64Type() : b.getF32Type());
  if (from.kind == NumberFormat::Bool)
    return b.select(value, b.real(type, 1), b.real(type, 0));
  return from.isSigned() ? b.make<LLVM::SIToFPOp>(type, value)
                         : b.make<LLVM::UIToFPOp>(type, value);
}

/// The bits of an f32, rounded to 16 bits. The instruction that x86 has for
/// bf16 flushes subnormals.
static Value roundToHalfBits(LLVMBuilder &b, Value value, NumberFormat to) {
  if (to.semantics == &APFloat::IEEEhalf())
    return b.toBits(
        b.make<LLVM::FPTruncOp>(b.shapedLike(value, b.getF16Type()), value));
  Value bits = b.toBits(value), half = b.like(bits, 16);
  Value isOdd =
      b.make<LLVM::AndOp>(b.make<LLVM::LShrOp>(bits, half), b.like(bits, 1));
  Value raised = b.make<LLVM::AddOp>(b.make<LLVM::AddOp>(bits, isOdd),
                                     b.like(bits, 0x7fff));
  raised = b.select(b.compare(FCmp::uno, value, value), b.like(bits, INT32_MAX),
                    raised);
  return b.resize(b.make<LLVM::LShrOp>(raised, half), b.getI16Type());
}

/// Converts an f32 or f64.
static Value floatToFloat(LLVMBuilder &b, Value value, NumberFormat to,
                          bool saturate) {
  Type type = b.shapedLike(value, b.getRegisterType(to));
  if (to.width > getWidth(value))
    value = b.make<LLVM::FPExtOp>(type, value);
  if (saturate) {
    double largest = APFloat::getLargest(*to.semantics).convertToDouble();
    value = b.make<LLVM::MaximumOp>(value, b.real(value.getType(), -largest));
    value = b.make<LLVM::MinimumOp>(value, b.real(value.getType(), largest));
  }
  if (to.width == 16 && b.holdsHalvesAsBits)
    return roundToHalfBits(b, value, to);
  return value.getType() == type ? value : b.make<LLVM::FPTruncOp>(type, value);
}

static Value floatToInteger(LLVMBuilder &b, Value value, NumberFormat to) {
  Type type = b.shapedLike(value, b.getRegisterType(to)),
       real = value.getType();
  if (!isa<VectorType>(type))
    return b.make<LLVM::CallIntrinsicOp>(
        type,
        b.getStringAttr(to.isSigned() ? "llvm.fptosi.sat" : "llvm.fptoui.sat"),
        ValueRange(value));
  // LLVM 22 saturates a vector of x86 one lane at a time.
  Value result = to.isSigned() ? b.make<LLVM::FPToSIOp>(type, value)
                               : b.make<LLVM::FPToUIOp>(type, value);
  auto replace = [&](FCmp predicate, double limit, Bits bits) {
    result = b.select(b.compare(predicate, value, b.real(real, limit)),
                      b.integer(type, int64_t(bits)), result);
  };
  replace(FCmp::oge, std::ldexp(1, int(to.width) - to.isSigned()),
          getHighest(to));
  replace(FCmp::ole, toDouble(getLowest(to), to), getLowest(to));
  replace(FCmp::uno, 0, 0);
  return result;
}

Value emitCast(LLVMBuilder &b, Value value, NumberFormat from, NumberFormat to,
               bool saturate) {
  if (from == to && !saturate)
    return value;
  bool toBool = to.kind == NumberFormat::Bool;
  Type type = b.getRegisterType(to);
  if (!from.isFloat() && !to.isFloat())
    return toBool ? b.compare(LLVM::ICmpPredicate::ne, value, 0)
                  : b.resize(value, type, from.isSigned());
  if (from.isNarrowFloat() || to.isNarrowFloat())
    return {};

  value = from.isFloat() ? widen(b, value, from)
                         : integerToFloat(b, value, from, to);
  if (to.isFloat())
    return floatToFloat(b, value, to, saturate);
  return toBool ? b.compare(FCmp::une, value, b.real(value.getType(), 0))
                : floatToInteger(b, value, to);
}

} // namespace tile
