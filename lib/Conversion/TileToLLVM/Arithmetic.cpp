// The elementwise operations in the LLVM dialect. Evaluate.cpp defines them.

#include "LLVMBuilder.h"

#include "mlir/IR/Matchers.h"

namespace tile {

using ICmp = LLVM::ICmpPredicate;
using FCmp = LLVM::FCmpPredicate;

static std::optional<APInt> getConstantInteger(Value value) {
  APInt constant;
  return matchPattern(value, m_ConstantInt(&constant)) ? std::optional(constant)
                                                       : std::nullopt;
}

/// The truncated quotient. LLVM leaves a divisor of 0 undefined, and -1 for the
/// lowest dividend; for both, the quotient that we want is the product.
static Value emitQuotient(LLVMBuilder &b, bool isSigned, Value x, Value y,
                          bool isPositive) {
  auto divide = [&](Value divisor) {
    // Vectors divide only floats, and f64 has digits enough for that.
    if (isa<VectorType>(x.getType()) && getWidth(x) <= 32 && !isPositive) {
      Type real = b.shapedLike(x, b.getF64Type());
      auto widen = [&](Value whole) {
        return isSigned ? b.make<LLVM::SIToFPOp>(real, whole)
                        : b.make<LLVM::UIToFPOp>(real, whole);
      };
      Value dividend = widen(x);
      Value exact = b.make<LLVM::FDivOp>(dividend, widen(divisor));
      return isSigned ? b.make<LLVM::FPToSIOp>(x.getType(), exact)
                      : b.make<LLVM::FPToUIOp>(x.getType(), exact);
    }
    return isSigned ? b.make<LLVM::SDivOp>(x, divisor)
                    : b.make<LLVM::UDivOp>(x, divisor);
  };
  if (isPositive)
    return divide(y);
  Value one = b.like(y, 1);
  Value isSpecial = isSigned
                        ? b.compare(ICmp::ule, b.make<LLVM::AddOp>(y, one), one)
                        : b.compare(ICmp::eq, y, 0);
  Value quotient = divide(b.select(isSpecial, one, y));
  return b.select(isSpecial, isSigned ? b.make<LLVM::MulOp>(x, y) : y,
                  quotient);
}

static Value emitDivision(LLVMBuilder &b, Opcode opcode, bool isSigned, Value x,
                          Value y) {
  std::optional<APInt> constant = getConstantInteger(y);
  bool isPositive = constant && (isSigned ? constant->isStrictlyPositive()
                                          : !constant->isZero());
  if (isPositive && constant->isPowerOf2()) {
    if (opcode == Opcode::FloorDiv)
      return emitIntegerOp(b, Opcode::Shr, isSigned,
                           {x, b.like(y, constant->logBase2())});
    if (opcode == Opcode::Mod)
      return b.make<LLVM::AndOp>(
          x, b.splat(b.make<LLVM::ConstantOp>(getElementTypeOrSelf(y),
                                              *constant - 1),
                     y.getType()));
  }

  Value quotient = emitQuotient(b, isSigned, x, y, isPositive);
  if (opcode == Opcode::TruncDiv || (opcode == Opcode::FloorDiv && !isSigned))
    return quotient;
  Value remainder = b.make<LLVM::SubOp>(x, b.make<LLVM::MulOp>(quotient, y));
  if (opcode == Opcode::Rem || (opcode == Opcode::Mod && !isSigned))
    return remainder;

  // Truncation went up if the remainder and the divisor differ in sign, and
  // down if they agree.
  bool isCeil = opcode == Opcode::CeilDiv;
  Value needsStep = b.compare(!isSigned || !isPositive ? ICmp::ne
                              : isCeil                 ? ICmp::sgt
                                                       : ICmp::slt,
                              remainder, 0);
  auto require = [&](ICmp predicate, Value value) {
    needsStep = b.make<LLVM::AndOp>(needsStep, b.compare(predicate, value, 0));
  };
  if (!isPositive) {
    require(ICmp::ne, y);
    if (isSigned)
      require(isCeil ? ICmp::sge : ICmp::slt,
              b.make<LLVM::XOrOp>(remainder, y));
  }
  if (opcode == Opcode::Mod)
    return b.select(needsStep, b.make<LLVM::AddOp>(remainder, y), remainder);
  return b.make<LLVM::AddOp>(
      quotient, b.resize(needsStep, x.getType(), /*isSigned=*/!isCeil));
}

static Value emitShift(LLVMBuilder &b, Opcode opcode, bool isSigned, Value x,
                       Value count) {
  unsigned width = getWidth(x);
  std::optional<APInt> constant = getConstantInteger(count);
  bool isShort = constant && constant->ult(width);
  if (opcode == Opcode::Shr && isSigned)
    return b.make<LLVM::AShrOp>(
        x, isShort ? count
                   : b.make<LLVM::UMinOp>(count, b.like(count, width - 1)));
  // The operand is cleared, not the result: LLVM 22's NVPTX back end drops a
  // select after a shift, although PTX sees only 32 bits of the count.
  if (!isShort) {
    x = b.select(b.compare(ICmp::ult, count, width), x, b.like(x, 0));
    count = b.make<LLVM::AndOp>(count, b.like(count, width - 1));
  }
  return opcode == Opcode::Shl ? b.make<LLVM::ShlOp>(x, count)
                               : b.make<LLVM::LShrOp>(x, count);
}

Value emitIntegerOp(LLVMBuilder &b, Opcode opcode, bool isSigned,
                    ArrayRef<Value> operands) {
  Value x = operands.front(), y = operands.size() > 1 ? operands[1] : Value();
  switch (opcode) {
  case Opcode::Neg:
    return b.make<LLVM::SubOp>(b.like(x, 0), x);
  case Opcode::Abs:
    return isSigned ? b.make<LLVM::AbsOp>(x.getType(), x,
                                          /*is_int_min_poison=*/false)
                    : x;
  case Opcode::Add:
    return b.make<LLVM::AddOp>(x, y);
  case Opcode::Sub:
    return b.make<LLVM::SubOp>(x, y);
  case Opcode::Mul:
    return b.make<LLVM::MulOp>(x, y);
  case Opcode::Fma:
    return b.make<LLVM::AddOp>(b.make<LLVM::MulOp>(x, y), operands[2]);
  case Opcode::FloorDiv:
  case Opcode::CeilDiv:
  case Opcode::TruncDiv:
  case Opcode::Mod:
  case Opcode::Rem:
    return emitDivision(b, opcode, isSigned, x, y);
  case Opcode::Max:
  case Opcode::MaxNum:
    return isSigned ? b.make<LLVM::SMaxOp>(x, y) : b.make<LLVM::UMaxOp>(x, y);
  case Opcode::Min:
  case Opcode::MinNum:
    return isSigned ? b.make<LLVM::SMinOp>(x, y) : b.make<LLVM::UMinOp>(x, y);
  case Opcode::Not:
    return b.make<LLVM::XOrOp>(x, b.like(x, -1));
  case Opcode::And:
    return b.make<LLVM::AndOp>(x, y);
  case Opcode::Or:
    return b.make<LLVM::OrOp>(x, y);
  case Opcode::Xor:
    return b.make<LLVM::XOrOp>(x, y);
  case Opcode::Shl:
  case Opcode::Shr:
    return emitShift(b, opcode, isSigned, x, y);
  case Opcode::Eq:
    return b.compare(ICmp::eq, x, y);
  case Opcode::Ne:
    return b.compare(ICmp::ne, x, y);
  case Opcode::Lt:
    return b.compare(isSigned ? ICmp::slt : ICmp::ult, x, y);
  case Opcode::Le:
    return b.compare(isSigned ? ICmp::sle : ICmp::ule, x, y);
  case Opcode::Gt:
    return b.compare(isSigned ? ICmp::sgt : ICmp::ugt, x, y);
  case Opcode::Ge:
    return b.compare(isSigned ? ICmp::sge : ICmp::uge, x, y);
  default:
    llvm_unreachable("not an operation on integers");
  }
}

Value emitFloatOp(LLVMBuilder &b, Opcode opcode, ArrayRef<Value> operands) {
  Value x = operands.front(), y = operands.size() > 1 ? operands[1] : Value();
  switch (opcode) {
  case Opcode::Neg:
    return b.make<LLVM::FNegOp>(x);
  case Opcode::Abs:
    return b.make<LLVM::FAbsOp>(x);
  case Opcode::Add:
    return b.make<LLVM::FAddOp>(x, y);
  case Opcode::Sub:
    return b.make<LLVM::FSubOp>(x, y);
  case Opcode::Mul:
    return b.make<LLVM::FMulOp>(x, y);
  case Opcode::Fma:
    return b.make<LLVM::FMAOp>(x, y, operands[2]);
  case Opcode::Div:
    return b.make<LLVM::FDivOp>(x, y);
  case Opcode::Max:
    return b.make<LLVM::MaximumOp>(x, y);
  case Opcode::Min:
    return b.make<LLVM::MinimumOp>(x, y);
  // Unlike llvm.maxnum, these also skip a signaling NaN.
  case Opcode::MaxNum:
    return b.intrinsic("llvm.maximumnum", operands);
  case Opcode::MinNum:
    return b.intrinsic("llvm.minimumnum", operands);
  case Opcode::Eq:
    return b.compare(FCmp::oeq, x, y);
  case Opcode::Ne:
    return b.compare(FCmp::une, x, y);
  case Opcode::Lt:
    return b.compare(FCmp::olt, x, y);
  case Opcode::Le:
    return b.compare(FCmp::ole, x, y);
  case Opcode::Gt:
    return b.compare(FCmp::ogt, x, y);
  case Opcode::Ge:
    return b.compare(FCmp::oge, x, y);
  case Opcode::Floor:
    return b.make<LLVM::FFloorOp>(x);
  case Opcode::Ceil:
    return b.make<LLVM::FCeilOp>(x);
  case Opcode::Trunc:
    return b.make<LLVM::FTruncOp>(x);
  case Opcode::Round:
    return b.make<LLVM::RoundEvenOp>(x);
  case Opcode::Sqrt:
    return b.make<LLVM::SqrtOp>(x);
  default:
    return {};
  }
}

} // namespace tile
