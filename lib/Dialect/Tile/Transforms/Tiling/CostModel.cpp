// The rules that choose blocks and clusters.

#include "CostModel.h"

#include "DotBlocks.h"
#include "LongScans.h"
#include "Runs.h"
#include "SizeClasses.h"
#include "Strides.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Support/MatrixUnit.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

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

class CostModel::Planner {
public:
  Planner(CostModel &model, const Demand &demand, bool mayCluster)
      : facts(model.facts), target(model.target), kernel(facts.getKernel()),
        demand(demand), extents(demand.getExtents()), lanes(extents.size(), 1),
        runs(demand), largestPart(model.largestPart) {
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

  Plan run(ArrayRef<int64_t> stated) {
    int64_t capacity = target.maxTileElements;
    if (asked == Schedule::Persistent)
      capacity = getHardLimit(target);
    else if (asked != Schedule::Looped && !isStreaming)
      capacity *= mostCluster;

    if (!stated.empty()) {
      for (auto [axis, size] : llvm::enumerate(stated)) {
        plan.blocks[axis] = std::max<int64_t>(size, 0);
        lanes[axis] = size > 0 ? double(size)
                               : decideLanes(facts, extents[axis], capacity);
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
    plan.sharesLines = target.hasThreads() && !runs.hasWhole &&
                       runs.axes.size() == 1 &&
                       lanes[runs.axes.front()] * double(runs.bytes) <
                           double(target.runBytes) &&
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

private:
  /// Tiles that have the same free axes, and the most lanes that one of them
  /// needs whole.
  struct Shape {
    llvm::SmallBitVector axes;
    double whole;
  };

  void findShapes() {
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
  Expr countElements(const Need &need) {
    Expr count = product(kernel.getContext(), need.map.shape);
    for (int axis : need.axes.set_bits())
      count = count * extents[axis];
    return count;
  }

  /// Whether the step reduces a lot of memory, and has no use for it
  /// afterwards. Loops and parts then keep memory busier than a cluster does.
  bool findsLittleInMuch() {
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

  /// The blocks of a cluster exchange only a few partial results of named
  /// reductions and scans, and never whole tiles.
  bool canCluster() {
    constexpr int64_t FewResults = 64;
    return runs.axes.size() + runs.hasWhole < 2 &&
           !demand.has<DotOp, SortOp>() &&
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
                         return std::get<0>(pair) < 0 &&
                                !std::get<1>(pair).is(1);
                       });
                 return (isStatement(need.op) && isCollective(need.op)) ||
                        (isa<ScanOp>(need.op) &&
                         !cast<ScanOp>(need.op).getCombiner());
               });
  }

  double countLanes() const {
    double most = 1;
    for (const Shape &shape : shapes) {
      double count = shape.whole;
      for (int axis : shape.axes.set_bits())
        count *= lanes[axis];
      most = std::max(most, count);
    }
    return most;
  }

  std::optional<bool> hasBlocks(int64_t count) {
    return facts.decide(
        product(kernel.getContext(), countBlocks(demand, plan)) * plan.cluster -
        count);
  }

  /// Whether rows along `axis` start in the middle of the least run of memory.
  /// Two programs then each write a part of it, which is slow.
  bool isRagged(int64_t axis) {
    if (!target.hasThreads() || axis != runs.stored || axis == plan.scanned)
      return false;
    // A variant for any sizes should not lose half of them to this.
    return facts.getExample(extents[axis]) &&
           facts.decide(isMultiple(extents[axis],
                                   target.leastRunBytes / runs.bytes)) == false;
  }

  bool scansColumns() const {
    return target.hasThreads() && plan.scanned >= 0 && runs.axes.size() == 1 &&
           runs.axes.front() != plan.scanned;
  }

  bool isFlatStencil() const {
    return target.hasThreads() && runs.isStencil() && runs.isDivided &&
           !demand.has<ReduceOp, ScanOp, SortOp>();
  }

  /// All steps have the same warps and registers. So that the parts set those,
  /// a step that combines their results holds no more than they do.
  std::optional<int64_t> getRoomForTotals() const {
    if (!largestPart || runs.readsArgument || !runs.numLoads ||
        !demand.has<ReduceOp>())
      return std::nullopt;
    return largestPart / std::min<int64_t>(runs.numLoads, 2);
  }

  /// Whether threads would share a row of `count` lanes along `axis` badly.
  /// Each holds all of its odd factor, which is fine where they can copy it
  /// flat.
  bool isSharedBadly(int64_t axis, int64_t count) const {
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
  void give(int64_t axis, int64_t most) {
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

  /// Whether `axis` should get two runs, so that fewer ends are ragged.
  bool wantsTwoRuns(int64_t axis) {
    // Several loads of under a word would take too many registers.
    bool hasRoom =
        runs.numLoads < 2 ||
        facts.getDivisor(facts.simplify(extents[axis])) * runs.bytes >= 4;
    return (scansColumns() || (runs.axes.size() > 1 && hasRoom)) &&
           isRagged(axis);
  }

  bool wantsShorterRuns(int64_t capacity) {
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
  bool wantsLongRuns() {
    return target.hasThreads() && !kernel.getElements() &&
           !demand.has<ReduceOp, ScanOp, SortOp>() &&
           facts.decide(product(kernel.getContext(), extents) -
                        4 * target.wantedPrograms * target.maxTileElements) ==
               true &&
           llvm::all_of(runs.axes, [&](int64_t axis) {
             return facts.decide(isMultiple(extents[axis], 2 * target.runBytes /
                                                               runs.bytes)) ==
                    true;
           });
  }

  /// With columns for all of its threads, the turns of a scan need no exchange.
  bool tryBroadScan() {
    int64_t axis = runs.axes.front(), columns = 8 * target.lanes;
    give(axis, columns);
    return lanes[axis] == double(columns) && countLanes() == lanes[axis] &&
           hasBlocks(target.wantedPrograms * 2 / 5) == true;
  }

  /// Each contiguous axis gets a whole run of memory, or as much as fits.
  void takeRuns(int64_t capacity) {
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

  bool chooseForMatrixUnit() {
    auto dots = llvm::filter_to_vector(demand.getNeeds(), [](const Need &need) {
      return isa<DotOp>(need.op);
    });
    auto op = cast<DotOp>(dots.front().op);
    auto at =
        llvm::map_to_vector(ArrayRef(dots.front().map.at).take_back(2),
                            [&](Expr one) { return demand.getFreeAxis(one); });
    if (dots.size() > 1 || !dots.front().map.shape.empty() ||
        !hasDotBlocks(facts, op) || llvm::is_contained(at, -1) ||
        facts.decide(op.getLhs().getType().getShape().back() * 8 -
                     chooseDotDepth(op) - 1) == false)
      return false;
    auto apply = [&](DotBlock block) {
      for (auto [axis, size] :
           llvm::zip_equal(at, std::array{block.rows, block.columns}))
        lanes[axis] = double(plan.blocks[axis] = size);
      return product(kernel.getContext(), countBlocks(demand, plan));
    };
    apply(chooseDotBlock(facts, op, {INT64_MAX, INT64_MAX}, apply));
    return true;
  }

  void chooseSquare() {
    auto side = int64_t(llvm::bit_floor(
        uint64_t(std::sqrt(double(target.preferredDotElements)))));
    auto rank = int64_t(extents.size());
    for (int64_t axis : {rank - 1, rank - 2})
      if (axis >= 0)
        give(axis,
             axis == rank - 1 ? target.preferredDotElements / side : side);
  }

  int64_t chooseBudget() {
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
  void fill() {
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

  /// Whether a scan of few, long lines is worth a step that clears the marks.
  bool canLookBack(double columns) {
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
  void chooseScanBlock(int64_t budget) {
    int64_t axis = plan.scanned;
    double others = countLanes() / lanes[axis];
    auto take = [&](int64_t total) {
      plan.blocks[axis] = std::max<int64_t>(
          2, int64_t(llvm::bit_floor(uint64_t(double(total) / others))));
      lanes[axis] = double(plan.blocks[axis]);
    };
    if (canLookBack(others)) {
      plan.looksBack = true;
      return take(kernel.getElements()
                      ? std::min(budget, target.maxTileElements)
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

  void chooseCluster() {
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

  Facts &facts;
  const TargetDescription &target;
  KernelOp kernel;
  const Demand &demand;
  ArrayRef<Expr> extents;

  Plan plan;
  /// Those of the block along each free axis, padding included.
  SmallVector<double> lanes;
  SmallVector<Shape> shapes;
  bool isKnown = true, isStreaming = false;
  std::optional<Schedule> asked;
  int64_t mostCluster = 1, numReductions = 0;

  const Runs runs;
  int64_t largestPart;
  /// Whether `tryBroadScan` found programs enough.
  bool isBroad = false;
};

Plan CostModel::plan(const Demand &demand, bool mayCluster,
                     ArrayRef<int64_t> stated) {
  return Planner(*this, demand, mayCluster).run(stated);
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
