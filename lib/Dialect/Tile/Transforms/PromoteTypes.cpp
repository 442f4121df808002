// --tile-promote-types

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/Tile/IR/Promotion.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

#define GEN_PASS_DEF_PROMOTETYPESPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

/// Calls `visit` with each operand of `op` and the element type that it needs.
static void forEachPromotion(Operation *op,
                             function_ref<void(OpOperand &, Type)> visit) {
  // The pointers among its data are not yet numbers.
  if (needsPointerExpansion(op))
    return;
  auto emit = [op] { return op->emitOpError(); };
  auto getElement = [](Value value) { return getElementType(value.getType()); };
  TypeSwitch<Operation *>(op)
      .Case([&](ElementwiseOpInterface elementwise) {
        Type compute = getComputeType(
            elementwise.getOpcode(),
            llvm::map_to_vector(op->getOperands(), getElement), emit);
        for (OpOperand &operand :
             op->getOpOperands().drop_front(isa<SelectOp>(op)))
          visit(operand, compute);
      })
      .Case([&](DotOp dot) {
        Type common =
            promote(getElement(dot.getLhs()), getElement(dot.getRhs()), emit);
        visit(dot.getLhsMutable(), common);
        visit(dot.getRhsMutable(), common);
      })
      .Case([&](ReduceOp reduce) {
        if (!reduce.givesPosition())
          visit(reduce.getInputMutable(), getElement(reduce));
      })
      .Case([&](ScanOp scan) {
        if (scan.getCombiner())
          visit(scan->getOpOperand(0), getElement(scan.getResult(0)));
      })
      .Case([&](LoadOp load) {
        for (OpOperand &other : load.getOtherMutable())
          visit(other, getElement(load));
      })
      .Case(
          [&](FillOp fill) { visit(fill.getValueMutable(), getElement(fill)); })
      .Case([&](BufferAtomicOp atomic) {
        visit(atomic.getValueMutable(), getElement(atomic));
        for (OpOperand &expected : atomic.getExpectedMutable())
          visit(expected, getElement(atomic));
      })
      .Case([&](PrintOp print) {
        for (OpOperand &value : print.getValuesMutable())
          if (Type type = getElement(value.get());
              isa<FloatType>(type) && !type.isF64())
            visit(value, Float32Type::get(op->getContext()));
      })
      .Case<StoreOp, BufferStoreOp>([&](auto store) {
        visit(store.getValueMutable(), getElement(store.getView()));
      });
}

bool needsPromotion(Operation *op) {
  bool needed = llvm::any_of(op->getResultTypes(), llvm::IsaPred<LiteralType>);
  forEachPromotion(op, [&](OpOperand &operand, Type element) {
    needed |= getElementType(operand.get().getType()) != element;
  });
  return needed;
}

/// Keeps an over-long shift over-long when its amount is narrowed.
static Value clampShift(TileBuilder &builder, Value amount, unsigned width) {
  Type type = builder.getIntegerType(width, /*isSigned=*/false);
  return builder.apply(
      Opcode::Min, {builder.cast(amount, type), builder.integer(type, 128)});
}

/// Makes a comparison of unsigned bits right where `operand` is negative, and
/// so less than any unsigned value.
static void compareByValue(OpOperand &operand) {
  Operation *op = operand.getOwner();
  TileBuilder builder(op);
  Value value = operand.get(), result = op->getResult(0);
  bool isLeft = operand.getOperandNumber() == 0;
  Bits answer =
      evaluate(cast<ElementwiseOpInterface>(op).getOpcode(),
               NumberFormat::of(builder.getI8Type()), !isLeft, isLeft);
  Value negative = builder.apply(
      Opcode::Lt, {value, builder.integer(getElementType(value.getType()), 0)});
  builder.setInsertionPointAfter(op);
  auto select = SelectOp::create(
      builder, result.getType(), negative,
      builder.integer(builder.getI1Type(), int64_t(answer)), result);
  result.replaceAllUsesExcept(select, select);
}

static void promoteOperand(OpOperand &operand, Type element) {
  Operation *op = operand.getOwner();
  TileBuilder builder(op);
  Value value = operand.get();
  Type given = getElementType(value.getType());
  if (given == element)
    return;
  auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
  if (elementwise && given.isIntOrIndex() && element.isIntOrIndex()) {
    NumberFormat from = NumberFormat::of(given);
    OpcodeFamily family = getInfo(elementwise.getOpcode()).family;
    if (family == OpcodeFamily::Shift &&
        from.width > NumberFormat::of(element).width)
      value = clampShift(builder, value, from.width);
    if (family == OpcodeFamily::Comparison && from.isSigned() &&
        element.isUnsignedInteger())
      compareByValue(operand);
  }
  operand.set(builder.cast(value, element));
}

void promoteTypes(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    forEachPromotion(op, promoteOperand);
  // What is left of a literal is an explicit cast, which folds.
  for (Operation *op : ops)
    if (auto cast = dyn_cast<CastOp>(op);
        cast && isa<LiteralType>(cast.getInput().getType())) {
      cast.replaceAllUsesWith(TileBuilder(op).createOrFold<CastOp>(
          cast.getType(), cast.getInput(), cast.getSaturate()));
      cast.erase();
    }
  root->walk([](ConstantOp constant) {
    if (isa<LiteralType>(constant.getType()) && constant.use_empty())
      constant.erase();
  });
}

namespace {
struct PromoteTypesPass : impl::PromoteTypesPassBase<PromoteTypesPass> {
  void runOnOperation() override { promoteTypes(getOperation()); }
};
} // namespace

} // namespace tile
