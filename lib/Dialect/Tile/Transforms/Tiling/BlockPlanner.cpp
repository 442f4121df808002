// The order of the choices, and how large a block grows.

#include "BlockPlanner.h"

#include "DotBlocks.h"
#include "SizeClasses.h"
#include "Strides.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile {

BlockPlanner::BlockPlanner(const Demand &demand, bool mayCluster,
                           int64_t largestPart)
    : facts(demand.getFacts()),
      target(TargetDescription::of(facts.getKernel())),
      kernel(facts.getKernel()), demand(demand), extents(demand.getExtents()),
      lanes(extents.size(), 1), runs(demand), largestPart(largestPart) {
  plan.blocks.assign(extents.size(), 1);
  plan.scanned = demand.getScan().first;
  for (const Need &need : demand.getNeeds()) {
    numReductions += isa<ReduceOp>(need.op);
    if (auto reduce = dyn_cast<ReduceOp>(need.op);
        reduce && reduce.getSchedule() &&
        reduce.getSchedule() != Schedule::Split)
      asked = reduce.getSchedule();
  }
  findShapes();
  isStreaming = !asked && !kernel.getCluster() && findsLittleInMuch();
  if (mayCluster && canCluster())
    mostCluster = kernel.getCluster().value_or(target.maxCluster);
}

Plan BlockPlanner::run(ArrayRef<int64_t> stated) {
  int64_t capacity = target.maxTileElements;
  if (asked == Schedule::Persistent)
    capacity = getHardLimit(target);
  else if (asked != Schedule::Looped && !isStreaming)
    capacity *= mostCluster;

  if (!stated.empty()) {
    for (auto [axis, size] : llvm::enumerate(stated)) {
      plan.blocks[axis] = std::max<int64_t>(size, 0);
      lanes[axis] =
          size > 0 ? double(size) : decideLanes(facts, extents[axis], capacity);
    }
  } else if (demand.has<DotOp>()) {
    if (!chooseForMatrixUnit())
      chooseSquare();
  } else {
    takeRuns(capacity);
  }
  if (countLanes() > double(capacity) || asked == Schedule::Looped)
    plan.fit = isKnown ? Plan::Looped : Plan::Unknown;
  if (stated.empty() && countLanes() <= double(capacity) &&
      (plan.fit == Plan::OnChip || plan.scanned >= 0))
    fill();
  chooseCluster();
  plan.sharesLines =
      target.hasThreads() && !runs.hasWhole && runs.axes.size() == 1 &&
      lanes[runs.axes.front()] * double(runs.bytes) < double(target.runBytes) &&
      plan.blocks[runs.axes.front()];
  // Past a few times the cache, little of it would be left either way.
  plan.streams = isStreaming && target.cacheBytes &&
                 llvm::all_of(demand.getNeeds(), [&](const Need &need) {
                   return !touchesView(need.op) || !need.axes.all() ||
                          need.map.shape.empty() ||
                          facts.decide(-countElements(need) * runs.bytes +
                                       8 * target.cacheBytes) == true;
                 });
  return plan;
}

void BlockPlanner::findShapes() {
  int64_t limit = target.maxTileElements * target.maxCluster;
  for (const Need &need : demand.getNeeds()) {
    double whole = decideLanes(facts, need.map.shape, limit);
    for (Expr extent : need.map.shape)
      isKnown &= facts.decide(-extent + limit).has_value();
    auto *same = llvm::find_if(
        shapes, [&](const Shape &shape) { return shape.axes == need.axes; });
    if (same == shapes.end())
      shapes.push_back({need.axes, whole});
    else
      same->whole = std::max(same->whole, whole);
  }
}

/// For all programs together.
Expr BlockPlanner::countElements(const Need &need) {
  Expr count = product(kernel.getContext(), need.map.shape);
  for (int axis : need.axes.set_bits())
    count = count * extents[axis];
  return count;
}

/// Whether the step reduces a lot of memory, and has no use for it
/// afterwards. Loops and parts then keep memory busier than a cluster does.
bool BlockPlanner::findsLittleInMuch() {
  ArrayRef<Need> needs = demand.getNeeds();
  return plan.scanned < 0 &&
         llvm::all_of(
             needs,
             [](const Need &need) {
               return !isStore(need.op) ||
                      llvm::all_of(need.map.shape,
                                   [](Expr e) { return e.is(1); });
             }) &&
         llvm::any_of(
             needs,
             [&](const Need &need) {
               return touchesView(need.op) && !need.map.shape.empty() &&
                      facts.decide(countElements(need) -
                                   target.maxTileElements *
                                       target.wantedPrograms) == true;
             });
}

double BlockPlanner::countLanes() const {
  double most = 1;
  for (const Shape &shape : shapes) {
    double count = shape.whole;
    for (int axis : shape.axes.set_bits())
      count *= lanes[axis];
    most = std::max(most, count);
  }
  return most;
}

std::optional<bool> BlockPlanner::hasBlocks(int64_t count) {
  return facts.decide(product(kernel.getContext(), countBlocks(demand, plan)) *
                          plan.cluster -
                      count);
}

/// All steps have the same warps and registers. So that the parts set those,
/// a step that combines their results holds no more than they do.
std::optional<int64_t> BlockPlanner::getRoomForTotals() const {
  if (!largestPart || runs.readsArgument || !runs.numLoads ||
      !demand.has<ReduceOp>())
    return std::nullopt;
  return largestPart / std::min<int64_t>(runs.numLoads, 2);
}

/// Whether threads would share a row of `count` lanes along `axis` badly.
/// Each holds all of its odd factor, which is fine where they can copy it
/// flat.
bool BlockPlanner::isSharedBadly(int64_t axis, int64_t count) const {
  if (!target.hasThreads() || !runs.axes.contains(axis) ||
      llvm::isPowerOf2_64(count))
    return false;
  // Each column of a thread has shuffles of its own in each reduction.
  constexpr int64_t ManyColumns = 9;
  int64_t even = count & -count;
  return runs.hasGaps || scansColumns() || isFlatStencil() ||
         (largestPart && runs.readsArgument && numReductions > 1 &&
          count / even >= ManyColumns && even < 8);
}

/// Gives `axis` at most `most` lanes, a power of two.
void BlockPlanner::give(int64_t axis, int64_t most) {
  Expr extent = extents[axis];
  // Threads split only powers of two, so a tile has room for one odd factor.
  bool hasOddPart = target.hasThreads() && [&] {
    llvm::SaveAndRestore without(lanes[axis], 1.0);
    double count = countLanes();
    return std::isfinite(count) && !llvm::isPowerOf2_64(uint64_t(count));
  }();
  if (most > 1 && facts.decide(-extent + most) == true) {
    double whole = decideLanes(facts, extent, most);
    if (axis != plan.scanned && isSharedBadly(axis, int64_t(whole)))
      most = int64_t(llvm::PowerOf2Ceil(uint64_t(whole)));
    else if (!hasOddPart || llvm::isPowerOf2_64(uint64_t(whole)) ||
             axis == plan.scanned) {
      plan.blocks[axis] = 0;
      lanes[axis] =
          hasOddPart ? double(llvm::PowerOf2Ceil(uint64_t(whole))) : whole;
      return;
    }
  }
  // Other axes can make up for a shorter block, whose overhang wastes less.
  constexpr int64_t EnoughBlocks = 16;
  int64_t least =
      runs.axes.contains(axis) ? 2 * target.runBytes / runs.bytes : 1;
  // A scanned axis is long, and so makes up for more.
  if (scansColumns() && runs.axes.contains(axis))
    least = std::max<int64_t>(least / (isRagged(axis) ? 2 : 4), 1);
  if (target.hasThreads() && extents.size() > 1 && axis != plan.scanned)
    while (most > least &&
           facts.decide(extent - EnoughBlocks * most) == false &&
           facts.decide(isMultiple(extent, most)) == false)
      most /= 2;
  plan.blocks[axis] = most;
  lanes[axis] = double(most);
}

int64_t BlockPlanner::chooseBudget() {
  if (kernel.getElements())
    return int64_t(*kernel.getElements());
  int64_t budget = target.preferredTileElements;
  bool isLaneWise = !demand.has<ReduceOp, ScanOp, SortOp>();
  if (std::optional<int64_t> room = getRoomForTotals())
    budget = std::min(budget, *room);
  else if (isLaneWise) // It has the warps of the parts.
    budget = std::max(budget, largestPart);
  // Where no lanes meet, more and smaller programs hide more of the waiting.
  if (target.hasThreads() && runs.axes.size() == 1 && isLaneWise) {
    // Each narrow load of a stencil takes a register.
    if (runs.isNarrow && runs.isStencil())
      budget /= 8;
    else
      budget /= isFlatStencil() || runs.numStores > 1 ? 4 : 2;
  }
  // A small job is better done by more of the machine.
  Expr total = product(kernel.getContext(), extents) *
               int64_t(llvm::bit_floor(uint64_t(shapes.front().whole)));
  // A step beside a product has the warps of that.
  bool hasManyWarps = false;
  kernel.walk([&](DotOp op) { hasManyWarps |= mayHaveDotBlocks(op); });
  if (hasManyWarps)
    budget = 2 * target.preferredTileElements;
  if (target.hasThreads() && plan.scanned < 0 &&
      budget > target.leastTileElements &&
      facts.decide(total - budget * target.cores) == false)
    budget = target.leastTileElements;
  return budget;
}

/// Grows the axes, the most contiguous first, until the tile is large enough.
void BlockPlanner::fill() {
  if (demand.has<DotOp>())
    return;
  int64_t budget = chooseBudget();
  auto grow = [&](int64_t axis, double limit) {
    // A tile may be nearly twice as large as wanted, or a little smaller.
    auto most = int64_t(
        llvm::bit_floor(uint64_t(1.75 * limit * lanes[axis] / countLanes())));
    // With planned buffers the budget is all that fits, and needs no power of
    // two.
    if (auto fit = uint64_t(limit * lanes[axis] / countLanes());
        target.hasPlannedBuffers)
      most = int64_t(
          runs.axes.contains(axis) && fit % 256 ? llvm::bit_floor(fit) : fit);
    if (plan.blocks[axis] && double(most) > lanes[axis])
      give(axis, most);
  };
  if (int64_t axis = plan.scanned; axis >= 0) {
    give(axis, std::max<int64_t>(
                   2, int64_t(llvm::bit_floor(uint64_t(
                          double(isBroad ? budget : target.maxTileElements) *
                          lanes[axis] / countLanes())))));
    if (plan.blocks[axis])
      return chooseScanBlock(budget);
    plan.scanned = -1;
  }
  SmallVector<int64_t> order = orderByStride(demand);
  // A thread that has the same place in several images divides only once.
  if (isFlatStencil()) {
    give(order.front(), std::min(budget, 4 * target.lanes));
    std::rotate(order.begin(), order.begin() + 1, order.end());
  }
  for (int64_t axis : order)
    grow(axis, double(budget));
}

} // namespace tile
