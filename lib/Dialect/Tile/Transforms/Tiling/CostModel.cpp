// What holds for all steps of a kernel. BlockPlanner.h plans each of them.

#include "CostModel.h"

#include "BlockPlanner.h"
#include "SizeClasses.h"

#include "tile/Analysis/LaneGroups.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

Expr getBlockExtent(const Demand &demand, const Plan &plan, int64_t axis) {
  Expr extent = demand.getExtents()[axis];
  return plan.blocks[axis] ? constantLike(extent, plan.blocks[axis]) : extent;
}

SmallVector<Expr> countBlocks(const Demand &demand, const Plan &plan) {
  SmallVector<Expr> counts;
  for (auto [axis, extent] : llvm::enumerate(demand.getExtents()))
    counts.push_back(
        !plan.blocks[axis] || (int64_t(axis) == plan.scanned && !plan.looksBack)
            ? constantLike(extent, 1)
            : ceilDiv(extent, constantLike(extent, plan.blocks[axis])));
  return counts;
}

CostModel::CostModel(Facts &facts)
    : facts(facts), target(TargetDescription::of(facts.getKernel())) {}

bool CostModel::areAllWithin(int64_t lanes) {
  llvm::SetVector<ArrayRef<Expr>> shapes;
  forEachTile(facts.getKernel(),
              [&](Value, TileType tile) { shapes.insert(tile.getShape()); });
  MLIRContext *context = facts.getKernel().getContext();
  return llvm::all_of(shapes, [&](ArrayRef<Expr> shape) {
    auto isWithin = [&](int64_t most) {
      return facts.decide(-product(context, shape) + most) == true;
    };
    // Padding at most doubles an axis. To ask for more would fix size classes.
    return isWithin(lanes) &&
           (isWithin(2 * lanes >> shape.size()) ||
            decideLanes(facts, shape, lanes) <= double(2 * lanes));
  });
}

bool CostModel::isNegligible(const Need &need) {
  return need.axes.none() && !isStatement(need.op) &&
         facts.decide(-product(need.op->getContext(),
                               getShape(need.op->getOperand(0).getType())) +
                      target.preferredTileElements / 4) == true;
}

Plan CostModel::plan(const Demand &demand, bool mayCluster,
                     ArrayRef<int64_t> stated) {
  return BlockPlanner(demand, mayCluster, largestPart).run(stated);
}

int64_t CostModel::choosePart(Operation *op, bool staysOnChip) {
  KernelOp kernel = facts.getKernel();
  int64_t lanes = std::min<int64_t>(
      kernel.getElements().value_or(target.preferredTileElements),
      target.maxTileElements);
  // A part that loops leaves fewer results to combine.
  Expr total = product(op->getContext(), getShape(op->getOperand(0).getType()));
  if (!staysOnChip &&
      facts.decide(total - 32 * lanes * target.wantedPrograms).value_or(true))
    lanes *= 2;
  if (!staysOnChip)
    lanes *= 2;
  if (target.hasThreads())
    largestPart = std::max({largestPart, lanes, target.preferredTileElements});
  return lanes;
}

} // namespace tile
