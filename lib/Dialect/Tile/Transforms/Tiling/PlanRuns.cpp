// The lanes of a block along the axes that are contiguous in memory.

#include "BlockPlanner.h"

namespace tile {

/// Whether rows along `axis` start in the middle of the least run of memory.
/// Two programs then each write a part of it, which is slow.
bool BlockPlanner::isRagged(int64_t axis) {
  if (!target.hasThreads() || axis != runs.stored || axis == plan.scanned)
    return false;
  // A variant for any sizes should not lose half of them to this.
  return facts.getExample(extents[axis]) &&
         facts.decide(isMultiple(extents[axis],
                                 target.leastRunBytes / runs.bytes)) == false;
}

bool BlockPlanner::isFlatStencil() const {
  return target.hasThreads() && runs.isStencil() && runs.isDivided &&
         !demand.has<ReduceOp, ScanOp, SortOp>();
}

/// Whether `axis` should get two runs, so that fewer ends are ragged.
bool BlockPlanner::wantsTwoRuns(int64_t axis) {
  // Several loads of under a word would take too many registers.
  bool hasRoom =
      runs.numLoads < 2 ||
      facts.getDivisor(facts.simplify(extents[axis])) * runs.bytes >= 4;
  return (scansColumns() || (runs.axes.size() > 1 && hasRoom)) &&
         isRagged(axis);
}

bool BlockPlanner::wantsShorterRuns(int64_t capacity) {
  if (std::optional<int64_t> room = getRoomForTotals())
    return countLanes() > double(*room);
  if (mostCluster == 1 || runs.axes.size() != 1)
    return countLanes() > double(capacity);
  // Large clusters find fewer places to run, and exchange a result for each
  // column. But short runs that are ragged cost more than a second read.
  int64_t axis = runs.axes.front();
  int64_t blocks = lanes[axis] > double(target.lanes) ? 4 : 8;
  return countLanes() >
             double(std::min(capacity, blocks * target.maxTileElements)) &&
         !isRagged(axis);
}

/// Whether a large transposition gains from two runs along each axis, which
/// change pages of memory half as often.
bool BlockPlanner::wantsLongRuns() {
  return target.hasThreads() && !kernel.getElements() &&
         !demand.has<ReduceOp, ScanOp, SortOp>() &&
         facts.decide(product(kernel.getContext(), extents) -
                      4 * target.wantedPrograms * target.maxTileElements) ==
             true &&
         llvm::all_of(runs.axes, [&](int64_t axis) {
           return facts.decide(isMultiple(
                      extents[axis], 2 * target.runBytes / runs.bytes)) == true;
         });
}

/// Each contiguous axis gets a whole run of memory, or as much as fits.
void BlockPlanner::takeRuns(int64_t capacity) {
  isBroad = scansColumns() && !kernel.getElements() && tryBroadScan();
  if (isBroad)
    return;
  auto giveAll = [&](int64_t length) {
    for (int64_t axis : runs.axes)
      give(axis, std::max<int64_t>(length / runs.bytes, 1) *
                     (wantsTwoRuns(axis) ? 2 : 1));
  };
  int64_t length = target.runBytes;
  if (runs.axes.size() > 1) {
    if (wantsLongRuns()) {
      giveAll(2 * length);
      if (countLanes() <= double(target.maxTileElements))
        return;
    }
    capacity = std::min(capacity, 2 * target.preferredTileElements);
  }
  for (giveAll(length); length > target.leastRunBytes && !isStreaming &&
                        wantsShorterRuns(capacity);)
    giveAll(length /= 2);
  if (runs.axes.size() > 1 ||
      (countLanes() <= double(capacity) && asked != Schedule::Looped))
    return;
  // A program that loops has room for longer runs, if there are enough.
  for (giveAll(length = 4 * target.runBytes);
       length > target.runBytes &&
       hasBlocks(target.wantedPrograms / mostCluster) == false;)
    giveAll(length /= 2);
}

} // namespace tile
