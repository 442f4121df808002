// --tile-hoist-tiles

#include "NPUPass.h"
#include "Repertoire.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tile {
#define GEN_PASS_DEF_HOISTTILESPASS
#include "tile/Conversion/TileToNPU/Passes.h.inc"
} // namespace tile

namespace tile::to_npu {

/// About what `value` takes of the unified buffer, for as long as it lives.
static int64_t estimateRoom(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa<TileType>(value.getType()) || getSplatSource(value))
    return 0;
  int64_t size = RowLayout::of(value.getType()).getSize();
  if (getElementType(value.getType()).isInteger(1))
    return size / CHAR_BIT;
  if (op && (isa<BroadcastOp>(op) || isAlias(op)))
    return estimateRoom(op->getOperand(0));
  return isa_and_present<IndexOp>(op)
             ? 0
             : size * getBytes(getElementType(value.getType()));
}

static bool isForCube(Operation *op) { return isa<DotOp>(op) || feedsCube(op); }

static void hoist(LoopLikeOpInterface loop) {
  Region &body = *loop.getLoopRegions().front();
  int64_t room =
      NPUDescription::of(loop).memories[unsigned(npu::Level::UB)].bytes / 3;
  llvm::SetVector<Value> outer;
  getUsedValuesDefinedAbove(body, outer);
  for (Value value : outer)
    room -= estimateRoom(value);

  // No other program writes what all read, so only a program's own writes
  // count.
  DenseSet<Operation *> earlyReads;
  if (loop->hasAttr(ProgramsAttrName) && cast<ForOp>(*loop).isParallel())
    body.walk([&](Operation *op) {
      if (isa<ReadOp>(op))
        earlyReads.insert(op);
      return WalkResult(success(!isStore(op)));
    });

  auto getCost = [&](Operation *op) {
    int64_t cost = estimateRoom(op->getResult(0));
    for (Value operand :
         llvm::SetVector<Value>(llvm::from_range, op->getOperands()))
      if (llvm::all_of(operand.getUsers(), [&](Operation *user) {
            return user == op || !loop->isAncestor(user);
          }))
        cost -= estimateRoom(operand);
    return cost;
  };
  moveLoopInvariantCode(
      &body,
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [&](Operation *op, Region *) {
        return op->getNumResults() == 1 && !op->getNumRegions() &&
               !isForCube(op) && (isPure(op) || earlyReads.contains(op)) &&
               getCost(op) <= std::max<int64_t>(room, 0);
      },
      [&](Operation *op, Region *) {
        room -= getCost(op);
        loop.moveOutOfLoop(op);
      });
}

/// A read that stands just before its first use holds its buffer the shortest.
/// Its pipe runs ahead all the same.
static void sink(ReadOp op) {
  Operation *next = op->getNextNode();
  auto isInTheWay = [&](Operation *other) {
    return WalkResult(
        success(!isStore(other) &&
                !llvm::is_contained(other->getOperands(), op.getResult())));
  };
  while (!next->hasTrait<OpTrait::IsTerminator>() &&
         !next->walk(isInTheWay).wasInterrupted())
    next = next->getNextNode();
  op->moveBefore(next);
}

namespace {
struct HoistTilesPass : NPUPass<impl::HoistTilesPassBase<HoistTilesPass>> {
  LogicalResult transform(KernelOp kernel) override {
    // Each dot of the cube must keep its own operands and sums.
    kernel.walk([&, number = 0](Operation *op) mutable {
      if (isForCube(op))
        op->setAttr(Distinct, Builder(op).getI64IntegerAttr(number++));
    });
    IRRewriter rewriter(kernel);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
    kernel.walk([](Operation *op) { op->removeAttr(Distinct); });
    kernel.walk(hoist);
    SmallVector<ReadOp> reads;
    kernel.walk([&](ReadOp op) {
      if (isa<TileType>(op.getType()) && !isForCube(op))
        reads.push_back(op);
    });
    llvm::for_each(reads, sink);
    return success();
  }

  static constexpr StringLiteral Distinct = "distinct";
};
} // namespace

} // namespace tile::to_npu
