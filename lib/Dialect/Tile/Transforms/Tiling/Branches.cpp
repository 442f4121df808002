// Turns branches into masks and selects.

#include "Branches.h"

#include "LaneMap.h"

#include "tile/Analysis/LaneGroups.h"

namespace tile {

static bool canRunUntaken(Operation *op) {
  if (isa<IfOp>(op))
    return llvm::none_of(op->getResultTypes(),
                         llvm::IsaPred<ViewType, PointerType>);
  return isa<YieldOp>(op) || getMaskOperand(op) ||
         (isPure(op) && !isStatement(op));
}

bool shouldFlatten(Operation *op) {
  if (!isa<IfOp>(op) || !isa<KernelOp>(op->getParentOp()) ||
      isLaneWiseStatement(op))
    return false;
  bool hasWork = false;
  forEachTile(op, [&](Value, TileType) { hasWork = true; });
  WalkResult result = op->walk([&](Operation *inner) {
    hasWork |= isEffect(inner);
    return WalkResult(success(canRunUntaken(inner)));
  });
  return hasWork && !result.wasInterrupted();
}

/// Moves the ops of one side before `op`, and gives what that side yields.
static SmallVector<Value> hoist(IfOp op, Region &side, Value isTaken) {
  Block &block = side.front();
  for (Operation &inner :
       llvm::make_early_inc_range(block.without_terminator())) {
    inner.moveBefore(op);
    if (std::optional<MutableOperandRange> mask = getMaskOperand(&inner)) {
      TileBuilder builder(&inner);
      mask->assign(builder.both(mask->empty() ? Value() : (*mask)[0].get(),
                                builder.splat(isTaken, getLaneType(&inner))));
    }
  }
  return block.getTerminator()->getOperands();
}

static void flatten(IfOp op) {
  TileBuilder builder(op);
  Value condition = op.getCondition();
  SmallVector<Value> taken = hoist(op, op.getThenRegion(), condition);
  SmallVector<Value> others =
      hoist(op, op.getElseRegion(), builder.apply(Opcode::Not, condition));
  for (auto [result, a, b] : llvm::zip_equal(op.getResults(), taken, others))
    result.replaceAllUsesWith(builder.apply(Opcode::Select, {condition, a, b}));
  op.erase();
}

void flattenBranches(KernelOp kernel) {
  for (IfOp outer : llvm::to_vector(kernel.getOps<IfOp>()))
    if (shouldFlatten(outer))
      outer.walk(flatten);
  eraseDeadOps(kernel);
}

} // namespace tile
