// --tile-expand-math: the math that every target shares, in tile ops.

#include "CastExpander.h"
#include "MathFunctions.h"

#include "tile/Dialect/Tile/IR/FastMath.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/MatrixUnit.h"

#include <numbers>

namespace tile {

#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

namespace {
class Expander : FormulaBuilder {
public:
  Expander(TileBuilder &builder, Type element, const TargetDescription &target)
      : FormulaBuilder(builder, element), target(target) {}

  /// Null if the op has no expansion.
  Value expand(Opcode opcode, ValueRange operands) {
    if (opcode == Opcode::Sigmoid)
      return sigmoid(operands[0]);
    if (!target.hasMathLibrary && opcode == Opcode::Rsqrt)
      return op(Div, 1.0, op(Sqrt, operands[0]));
    bool hasExpAndLog = target.hasExpAndLog && element.isF32() &&
                        isa<TileType>(operands[0].getType());
    if (hasExpAndLog && (opcode == Exp || opcode == Log))
      return builder.apply(opcode, operands);
    // A GPU's library spends twice as many instructions on erf.
    if ((!target.hasMathLibrary || opcode == Erf) && element.isF32() &&
        getInfo(opcode).family == OpcodeFamily::Math)
      return expandMathFunction(builder, opcode, operands,
                                target.hasMathLibrary ? Exp2
                                : hasExpAndLog ? Exp
                                               : std::optional<Opcode>());
    if (opcode == Opcode::Exp && element.isF32())
      return exp(operands[0]);
    if (opcode != Opcode::Mod && opcode != Opcode::FloorDiv)
      return {};
    // In f64 the quotient is exact for as long as the evaluator's is.
    Expander wide(builder, builder.getF64Type(), target);
    Value a = builder.cast(operands[0], wide.element),
          b = builder.cast(operands[1], wide.element);
    return builder.cast(
        opcode == Opcode::Mod ? wide.mod(a, b) : wide.floorDiv(a, b), element);
  }

  /// An op of f32 that has `fastmath`.
  Value expandFast(Opcode opcode, ValueRange operands) {
    if (opcode == Div)
      return op(Mul, operands[0], op(Div, 1.0, operands[1]));
    if (target.hasExpAndLog)
      return expand(Exp, opcode == Exp
                             ? operands[0]
                             : op(Mul, operands[0], std::numbers::ln2));
    Value power =
        opcode == Exp ? op(Mul, operands[0], std::numbers::log2e) : operands[0];
    return target.hasMathLibrary
               ? Exp2Op::create(builder, power.getType(), power, /*flush=*/true)
               : expand(Exp2, power);
  }

private:
  /// e^x = 2^n * 2^f, for a whole n near x * log2(e). n stays in the range of
  /// normal numbers; beyond it f grows, which gives subnormals, 0 and infinity.
  Value exp(Value x) {
    constexpr double High = float(std::numbers::log2e),
                     Low = std::numbers::log2e - High;
    // Adding this rounds to a whole number, and leaves n + 127 in the low bits.
    constexpr double Magic = 0x1.8p23 + 127;
    // A clamp between 0 and 1 costs a GPU nothing.
    Value share =
        op(MinNum, op(MaxNum, op(Fma, x, High / 253, 126.0 / 253), 0.0), 1.0);
    Value biased = op(Fma, share, 253.0, Magic - 126);
    Value fraction = op(Fma, x, Low, op(Fma, x, High, op(Sub, Magic, biased)));
    Value small =
        Exp2Op::create(builder, fraction.getType(), fraction, /*flush=*/true);
    Type i32 = builder.getI32Type();
    Value shift = builder.integer(i32, 23);
    Value scale = op(Shl, builder.bitcast(biased, i32), shift);
    return op(Mul, small, builder.bitcast(scale, element));
  }

  /// By way of e^-|x|, which cannot overflow.
  Value sigmoid(Value x) {
    Value power = op(Neg, op(Abs, x));
    Value small = element.isF32() ? expand(Exp, power) : op(Exp, power);
    return op(Div, op(Select, op(Lt, x, 0.0), small, 1.0), op(Add, small, 1.0));
  }

  /// Whether C's remainder has the wrong sign for Python's.
  Value needsCarry(Value remainder, Value divisor) {
    return op(And, op(Ne, remainder, 0.0),
              op(Ne, op(Lt, remainder, 0.0), op(Lt, divisor, 0.0)));
  }

  Value mod(Value a, Value b) {
    Value remainder = op(Rem, a, b);
    return op(
        Select, op(Eq, remainder, 0.0), op(Select, op(Lt, b, 0.0), -0.0, 0.0),
        op(Select, needsCarry(remainder, b), op(Add, remainder, b), remainder));
  }

  Value floorDiv(Value a, Value b) {
    Value remainder = op(Rem, a, b), plain = op(Div, a, b);
    Value quotient = op(Sub, op(Round, op(Div, op(Sub, a, remainder), b)),
                        builder.cast(needsCarry(remainder, b), element));
    return op(Select, op(Ne, remainder, remainder), plain,
              op(Select, op(Eq, quotient, 0.0), op(Trunc, plain), quotient));
  }

  const TargetDescription &target;
};
} // namespace

static bool isSmallFloat(Type type) {
  return isa<FloatType>(type) && !type.isF32() && !type.isF64();
}

/// An f64 that rounds to a small float as the exact product or fma does.
static Value multiplyWide(TileBuilder &builder, ValueRange operands,
                          const TargetDescription &target) {
  auto widen = [&](unsigned position) {
    return builder.cast(operands[position], builder.getF64Type());
  };
  Value product = builder.apply(Opcode::Mul, {widen(0), widen(1)});
  if (operands.size() == 2)
    return product;
  return CastExpander(builder, target).addToOdd(product, widen(2));
}

/// Rounding twice is harmless here, as f32 has over twice the digits of these
/// types. That does not hold for an fma, which a GPU has for 16 bits, nor
/// for a subnormal product of tf32.
static void expand(ElementwiseOpInterface op, const TargetDescription &target) {
  Type given = getElementType(op->getOperand(0).getType());
  Opcode opcode = op.getOpcode();
  bool isFma = opcode == Opcode::Fma;
  if (!isa<FloatType>(given) ||
      (isFma && target.hasHalfArithmetic && (given.isF16() || given.isBF16())))
    return;
  if (target.hasHalfVectors && given.isF16() &&
      isa<AddOp, SubOp, MulOp, FmaOp, MaxOp, MinOp, AbsOp, NegOp>(op) &&
      isa<TileType>(op->getResult(0).getType()))
    return;
  TileBuilder builder(op);
  Type element = isSmallFloat(given) ? builder.getF32Type() : given;
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return builder.cast(operand, element);
      });
  bool needsF64 =
      isFma ? isSmallFloat(given) : opcode == Opcode::Mul && given.isTF32();
  Expander expander(builder, element, target);
  Value result = needsF64 ? multiplyWide(builder, operands, target)
                 : hasFastMath(op) && element.isF32()
                     ? expander.expandFast(opcode, operands)
                     : expander.expand(opcode, operands);
  if (!result && element == given)
    return;
  if (!result)
    result = builder.apply(opcode, operands);
  op->getResult(0).replaceAllUsesWith(
      builder.cast(result, getElementType(op->getResult(0).getType())));
  op->erase();
}

/// The greatest or least of small floats is found in f32 too.
template <typename ReduceOrScan>
static void widen(ReduceOrScan op) {
  Value result = op->getResult(0);
  Type element = getElementType(result.getType());
  if (!isSmallFloat(element))
    return;
  TileBuilder builder(op);
  TypedAttr identity = op.getIdentity();
  op->setOperand(0, builder.cast(op->getOperand(0), builder.getF32Type()));
  result.setType(withElementType(result.getType(), builder.getF32Type()));
  builder.setInsertionPointAfter(op);
  auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
  // Over no lanes, f32 gives an infinity, which most narrow floats lack.
  if (NumberFormat::of(element).isNarrowFloat())
    result =
        builder.apply(op.getOpcode(),
                      {result, builder.cast(builder.constant(element, identity),
                                            builder.getF32Type())});
  Value back = builder.cast(result, element);
  for (OpOperand *use : uses)
    use->set(back);
}

/// bf16 holds every narrow float.
static void expand(DotOp op) {
  if (op->hasAttr(MatrixUnit::NativeAttrName))
    return;
  TileBuilder builder(op);
  for (OpOperand *operand : {&op.getLhsMutable(), &op.getRhsMutable()})
    if (getFormat(operand->get()).isNarrowFloat())
      operand->set(builder.cast(operand->get(), builder.getBF16Type()));
}

static void expand(CastOp op, const TargetDescription &target) {
  Type element = getElementType(op.getType());
  if (target.hasCast(getFormat(op.getInput()), NumberFormat::of(element),
                     op.getSaturate()))
    return;
  TileBuilder builder(op);
  op.replaceAllUsesWith(CastExpander(builder, target)
                            .cast(op.getInput(), element, op.getSaturate()));
  op.erase();
}

namespace {
struct ExpandMathPass : KernelPass<impl::ExpandMathPassBase<ExpandMathPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Promoted;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    const TargetDescription &target = TargetDescription::of(kernel);
    kernel.walk([&](Operation *op) {
      if (auto elementwise = dyn_cast<ElementwiseOpInterface>(op))
        expand(elementwise, target);
      else if (auto reduce = dyn_cast<ReduceOp>(op))
        widen(reduce);
      else if (auto scan = dyn_cast<ScanOp>(op); scan && scan.getCombiner())
        widen(scan);
      else if (auto dot = dyn_cast<DotOp>(op))
        expand(dot);
    });
    // The steps above add casts of their own.
    kernel.walk([&](CastOp op) { expand(op, target); });
    return success();
  }
};
} // namespace

} // namespace tile
