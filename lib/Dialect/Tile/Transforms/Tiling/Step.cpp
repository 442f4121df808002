// Which effects can share their programs.

#include "Step.h"

namespace tile {

bool Step::canJoin(const Step &other) const {
  return demand.getExtents() == other.demand.getExtents() &&
         demand.getScan() == other.demand.getScan() &&
         demand.has<DotOp>() == other.demand.has<DotOp>();
}

/// Whether both compute the same lanes of some op, as many as `step` stores.
static bool sharesWork(const Step &step, const Step &other) {
  const Need &store = step.demand.getNeeds().front();
  MLIRContext *context = store.op->getContext();
  DenseSet<std::pair<Operation *, Attribute>> own;
  for (const Need &need : step.demand.getNeeds())
    if (need.axes.all() && need.map.shape == store.map.shape)
      own.insert({need.op, need.map.getKey(context)});
  return llvm::any_of(other.demand.getNeeds(), [&](const Need &need) {
    return own.contains({need.op, need.map.getKey(context)});
  });
}

std::optional<Step> Step::takeRowsOf(const Step &other) const {
  auto store = dyn_cast<StoreOp>(effects.front().first);
  size_t count = other.demand.getExtents().size();
  if (!store || store.getSplit() || !count ||
      count >= demand.getExtents().size() ||
      demand.has<ReduceOp, ScanOp, SortOp, DotOp>() ||
      !other.demand.has<ReduceOp>())
    return std::nullopt;
  // Each choice of as many of the axes that are free now.
  ArrayRef<int64_t> axes = effects.front().second;
  for (unsigned chosen : llvm::seq(1U << demand.getExtents().size())) {
    if (size_t(std::popcount(chosen)) != count)
      continue;
    llvm::SmallBitVector isFree(axes.size());
    for (auto [axis, number] : llvm::enumerate(axes))
      isFree[axis] = number >= 0 && (chosen >> number & 1);
    Step step{{{store, numberAxes(isFree)}},
              Demand::of(demand.getFacts(), store, isFree)};
    if (step.canJoin(other) && sharesWork(step, other))
      return step;
  }
  return std::nullopt;
}

} // namespace tile
