// Whether a program may be spread over a cluster, and over how many blocks.

#include "BlockPlanner.h"

namespace tile {

/// The blocks of a cluster exchange only a few partial results of named
/// reductions and scans, and never whole tiles.
bool BlockPlanner::canCluster() {
  constexpr int64_t FewResults = 64;
  return runs.axes.size() + runs.hasWhole < 2 && !demand.has<DotOp, SortOp>() &&
         llvm::none_of(
             demand.getNeeds(),
             [&](const Need &need) {
               if (isa<ReduceOp>(need.op) && !kernel.getCluster())
                 return facts.decide(
                            -product(kernel.getContext(), need.map.shape) +
                            FewResults) != true;
               if (auto broadcast = dyn_cast<BroadcastOp>(need.op))
                 return !llvm::is_sorted(llvm::filter_to_vector(
                     broadcast.getResultAxes(),
                     [](int64_t axis) { return axis >= 0; }));
               if (auto gather = dyn_cast<GatherOp>(need.op))
                 return llvm::any_of(
                     llvm::zip(getPassedAxes(gather),
                               gather.getInput().getType().getShape()),
                     [](auto pair) {
                       return std::get<0>(pair) < 0 && !std::get<1>(pair).is(1);
                     });
               return (isStatement(need.op) && isCollective(need.op)) ||
                      (isa<ScanOp>(need.op) &&
                       !cast<ScanOp>(need.op).getCombiner());
             });
}

void BlockPlanner::chooseCluster() {
  if (plan.scanned >= 0 && plan.blocks[plan.scanned]) {
    plan.isStarved = hasBlocks(target.wantedPrograms / 8) == false;
    return;
  }
  if (kernel.getCluster()) {
    plan.cluster = mostCluster;
  } else if (plan.fit == Plan::OnChip && asked != Schedule::Persistent) {
    auto getShare = [&] { return countLanes() / double(plan.cluster); };
    while (plan.cluster < mostCluster &&
           (getShare() > double(plan.cluster > 1 ? target.maxTileElements / 2
                                                 : target.maxTileElements) ||
            (plan.cluster == 1 && asked == Schedule::Cluster) ||
            (getShare() > double(target.preferredTileElements) &&
             hasBlocks(target.wantedPrograms) == false)))
      plan.cluster *= 2;
  } else if (isStreaming) {
    // A cluster saves the second launch that parts would need.
    while (plan.cluster < mostCluster &&
           hasBlocks(4 * target.wantedPrograms) == false)
      plan.cluster *= 2;
    // But parts keep memory busier than a cluster that loops.
    if (countLanes() > double(plan.cluster * target.maxTileElements))
      plan.cluster = 1;
  }
  plan.isStarved =
      plan.fit != Plan::OnChip &&
      !hasBlocks((plan.cluster > 1 ? 1 : 2) * target.wantedPrograms * 7 / 8)
           .value_or(!extents.empty());
}

} // namespace tile
