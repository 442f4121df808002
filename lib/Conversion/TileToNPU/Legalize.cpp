// --tile-legalize-vectors

#include "Legalizer.h"
#include "NPUPass.h"

#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_LEGALIZEVECTORSPASS
#include "tile/Conversion/TileToNPU/Passes.h.inc"
} // namespace tile

namespace tile::to_npu {

void Legalizer::run(Block &block) {
  for (Operation *op = &block.front(); op;) {
    for (Region &region : op->getRegions())
      if (isStatement(op))
        run(region.front());
    Operation *before = op->getPrevNode();
    builder.moveTo(op);
    Value made = op->use_empty() && isPure(op) ? Value() : rewrite(op);
    if (!made) {
      op = op->getNextNode();
      continue;
    }
    if (op->getNumResults())
      op->getResult(0).replaceAllUsesWith(
          builder.splat(made, op->getResult(0).getType()));
    op->dropAllReferences();
    op->moveBefore(&replaced, replaced.end());
    op = before ? before->getNextNode() : &block.front();
  }
}

/// Does a lane-wise op only along the axes that its result varies along.
Value Legalizer::shrink(Operation *op) {
  auto type = cast<TileType>(op->getResult(0).getType());
  // Bytes are repeated as words, and narrowed after that.
  if (isa<CastOp>(op) && getBytes(getStoredElement(type)) == 1 &&
      getElementType(op->getOperand(0).getType()).isF16())
    return {};
  llvm::SmallBitVector varies(type.getRank());
  if (auto indexed = dyn_cast<IndexedOpInterface>(op))
    for (Expr expr : indexed.getExprList())
      for (unsigned axis : llvm::seq(type.getRank()))
        varies[axis] = varies[axis] || expr.contains(builder.axis(axis));
  for (Value operand : op->getOperands()) {
    auto broadcast = operand.getDefiningOp<BroadcastOp>();
    if (getSplatSource(operand))
      continue;
    if (!broadcast)
      return {};
    for (int64_t axis : broadcast.getResultAxes())
      if (axis >= 0)
        varies.set(axis);
  }
  SmallVector<int64_t> lanes = getLanes(type);
  for (int axis : (~varies).set_bits())
    lanes[axis] = 1;
  if (varies.none() && llvm::all_of(op->getOperands(), getSplatSource))
    lanes.clear();
  else if (lanes == getLanes(type))
    return {};

  auto shrunk = [&](Value value) {
    return getDataType(getElementType(value.getType()), lanes);
  };
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
        if (Value number = getSplatNumber(builder, operand))
          return number;
        auto broadcast = operand.getDefiningOp<BroadcastOp>();
        return builder.createOrFold<BroadcastOp>(
            shrunk(operand), broadcast.getInput(), broadcast.getAlongAttr());
      });
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(shrunk(op->getResult(0)));
  return BroadcastOp::create(builder, type, copy->getResult(0),
                             DenseI64ArrayAttr());
}

Value Legalizer::rewrite(Operation *op) {
  if (!isa<ElementwiseOpInterface, CastOp, BitcastOp, IndexOp, TestOp>(op))
    return TypeSwitch<Operation *, Value>(op)
        .Case<BroadcastOp, ReduceOp, ScanOp, GatherOp, DotOp, AssertOp>(
            [&](auto known) { return rewrite(known); })
        .Default(Value());
  Type type = op->getResult(0).getType();
  if (!isa<TileType>(type))
    return {};
  if (Value made = shrink(op))
    return made;
  if (hasInstruction(op))
    return {};
  if (Value made = rewriteIndices(op); made || isAlias(op))
    return made;
  if (auto cast = dyn_cast<CastOp>(op); cast && !cast.getSaturate())
    return rewriteCast(cast.getInput(), getElementType(type));
  auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
  return elementwise
             ? rewriteElementwise(elementwise.getOpcode(), op->getOperands())
             : Value();
}

namespace {
struct LegalizeVectorsPass
    : NPUPass<impl::LegalizeVectorsPassBase<LegalizeVectorsPass>> {
  LogicalResult transform(KernelOp kernel) override {
    keepNumbersInTiles(kernel);
    shapeTransfers(kernel);
    Legalizer(kernel).run(kernel.getBody().front());
    eraseDeadOps(kernel);
    return success();
  }
};
} // namespace

} // namespace tile::to_npu
