// The blocks of a step that scans along a free axis.

#include "BlockPlanner.h"
#include "LongScans.h"
#include "SizeClasses.h"

namespace tile {

bool BlockPlanner::scansColumns() const {
  return target.hasThreads() && plan.scanned >= 0 && runs.axes.size() == 1 &&
         runs.axes.front() != plan.scanned;
}

/// With columns for all of its threads, the turns of a scan need no exchange.
bool BlockPlanner::tryBroadScan() {
  int64_t axis = runs.axes.front(), columns = 8 * target.lanes;
  give(axis, columns);
  return lanes[axis] == double(columns) && countLanes() == lanes[axis] &&
         hasBlocks(target.wantedPrograms * 2 / 5) == true;
}

/// Whether a scan of few, long lines is worth a step that clears the marks.
bool BlockPlanner::canLookBack(double columns) {
  Expr total = product(kernel.getContext(), extents);
  return target.hasThreads() && plan.fit == Plan::OnChip &&
         !kernel.getCluster() && !isBroad &&
         countLanes() == llvm::product_of(lanes) &&
         (columns == 1 ||
          (scansColumns() &&
           columns * double(runs.bytes) >= double(target.leastRunBytes))) &&
         llvm::all_of(demand.getNeeds(),
                      [&](const Need &need) {
                        return demand.getScannedAxis(need) < 0 ||
                               (LookBack::takes(cast<ScanOp>(need.op)) &&
                                need.map.shape.empty());
                      }) &&
         hasBlocks(2 * target.wantedPrograms) == false &&
         facts.decide(total - getPreferredElements(kernel) * target.cores) ==
             true &&
         facts.decide(-total + INT32_MAX) == true;
}

/// Each turn of a long scan takes as many lanes as all blocks of its cluster
/// want.
void BlockPlanner::chooseScanBlock(int64_t budget) {
  int64_t axis = plan.scanned;
  double others = countLanes() / lanes[axis];
  auto take = [&](int64_t total) {
    plan.blocks[axis] = std::max<int64_t>(
        2, int64_t(llvm::bit_floor(uint64_t(double(total) / others))));
    lanes[axis] = double(plan.blocks[axis]);
  };
  if (canLookBack(others)) {
    plan.looksBack = true;
    return take(kernel.getElements() ? std::min(budget, target.maxTileElements)
                                     : 2 * budget);
  }
  plan.fit = Plan::Looped;
  if (kernel.getCluster())
    plan.cluster = mostCluster;
  // The exchange in each turn pays only where many cores would be idle.
  if (hasBlocks(target.wantedPrograms / 3) == false)
    while (plan.cluster < mostCluster &&
           hasBlocks(target.wantedPrograms * 2 / 3) == false)
      plan.cluster *= 2;
  take(budget * plan.cluster);
}

} // namespace tile
