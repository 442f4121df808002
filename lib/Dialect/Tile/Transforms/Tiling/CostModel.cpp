// The rules that choose blocks and clusters.

#include "CostModel.h"

#include "DotBlocks.h"
#include "LongScans.h"
#include "SizeClasses.h"
#include "Strides.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Support/MatrixUnit.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tile {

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
        demand(demand), extents(demand.getExtents()), lanes(extents.size(), 1) {
    plan.blocks.assign(extents.size(), 1);
    plan.scanned = demand.getScan().first;
    for (const Need &need : demand.getNeeds()) {
      if (auto reduce = dyn_cast<ReduceOp>(need.op);
          reduce && reduce.getSchedule() &&
          reduce.getSchedule() != Schedule::Split)
        asked = reduce.getSchedule();
    }
    findShapes();
    findRuns();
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
    plan.sharesLines =
        target.hasThreads() && !hasWholeRun && runs.size() == 1 &&
        lanes[runs.front()] * double(bytes) < double(target.runBytes) &&
        plan.blocks[runs.front()];
    // Past a few times the cache, little of it would be left either way.
    plan.streams = isStreaming && target.cacheBytes &&
                   llvm::all_of(demand.getNeeds(), [&](const Need &need) {
                     return !touchesView(need.op) || !need.axes.all() ||
                            need.map.shape.empty() ||
                            facts.decide(-countElements(need) * bytes +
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

  /// Finds the free axes along which the largest accesses are contiguous.
  void findRuns() {
    StrideEstimator estimator(facts);
    auto getSize = [](const Need &need) {
      return need.axes.count() +
             llvm::count_if(need.map.shape, [](Expr e) { return !e.is(1); });
    };
    size_t largest = 0;
    for (const Need &need : demand.getNeeds())
      if (touchesView(need.op))
        largest = std::max(largest, getSize(need));
    for (const Need &need : demand.getNeeds()) {
      if (!touchesView(need.op) || getSize(need) < largest)
        continue;
      numLoads += !isStore(need.op);
      Place place = demand.locate(need);
      bytes = std::min<int64_t>(
          bytes,
          NumberFormat::of(getElementType(place.root.getType())).getBytes());
      int64_t best = -1;
      double least = 8;
      for (int64_t axis :
           llvm::seq<int64_t>(extents.size() + need.map.shape.size()))
        if (double stride = estimator.estimate(place.offset, axis);
            stride > 0 && stride < least)
          best = axis, least = stride;
      if (best < 0 || size_t(best) >= extents.size()) {
        hasWholeRun |= best >= 0;
        continue;
      }
      runs.insert(best);
      for (auto [coordinate, size] :
           llvm::zip_equal(place.coordinates, getShape(place.root.getType())))
        if (coordinate.contains(Expr::getAxis(kernel.getContext(), best)) &&
            !coordinate.contains(ExprKind::Mod) &&
            !coordinate.contains(ExprKind::FloorDiv) && size != extents[best]) {
          hasGaps = true;
          isNarrow |= facts.getDivisor(facts.simplify(size)) * bytes %
                          target.vectorBytes !=
                      0;
        }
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
    return runs.size() + hasWholeRun < 2 && !demand.has<DotOp, SortOp>() &&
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
      // Threads share a row with an odd factor badly, unless they can copy it
      // flat.
      if (hasGaps && target.hasThreads() && runs.contains(axis) &&
          axis != plan.scanned && !llvm::isPowerOf2_64(uint64_t(whole)))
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
    int64_t least = runs.contains(axis) ? 2 * target.runBytes / bytes : 1;
    if (target.hasThreads() && extents.size() > 1 && axis != plan.scanned)
      while (most > least &&
             facts.decide(extent - EnoughBlocks * most) == false &&
             facts.decide(isMultiple(extent, most)) == false)
        most /= 2;
    plan.blocks[axis] = most;
    lanes[axis] = double(most);
  }

  /// Each contiguous axis gets a whole run of memory, or as much as fits.
  void takeRuns(int64_t capacity) {
    auto giveAll = [&](int64_t length) {
      for (int64_t axis : runs)
        give(axis, std::max<int64_t>(length / bytes, 1));
    };
    int64_t length = target.runBytes;
    if (runs.size() > 1)
      capacity = std::min(capacity, 2 * target.preferredTileElements);
    // Large clusters find fewer places to run.
    int64_t roomy = std::min(capacity, 8 * target.maxTileElements);
    for (giveAll(length); countLanes() > double(roomy) &&
                          length > target.leastRunBytes && !isStreaming;)
      giveAll(length /= 2);
    if (runs.size() > 1 ||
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
        !suitsMatrixUnit(op) || llvm::is_contained(at, -1) ||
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
    for (size_t axis = extents.size(); axis-- > 0 && extents.size() - axis < 3;)
      give(int64_t(axis), side);
  }

  int64_t chooseBudget() {
    if (kernel.getElements())
      return int64_t(*kernel.getElements());
    int64_t budget = target.preferredTileElements;
    // Where no lanes meet, more and smaller programs hide more of the waiting.
    if (target.hasThreads() && runs.size() == 1 &&
        !demand.has<ReduceOp, ScanOp, SortOp>())
      // Each narrow load of a stencil takes a register.
      budget /= isNarrow && numLoads > 4 ? 8 : 2;
    // A small job is better done by more of the machine.
    Expr total = product(kernel.getContext(), extents) *
                 int64_t(llvm::bit_floor(uint64_t(shapes.front().whole)));
    // Beside a MatrixUnit a core has room for one program, which must do much.
    bool isAlone = false;
    kernel.walk([&](DotOp op) { isAlone |= suitsMatrixUnit(op); });
    if (isAlone &&
        facts.decide(total - target.maxTileElements * target.cores / 2) == true)
      return target.maxTileElements;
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
      if (plan.blocks[axis] && double(most) > lanes[axis])
        give(axis, most);
    };
    if (int64_t axis = plan.scanned; axis >= 0) {
      give(axis, std::max<int64_t>(2, int64_t(llvm::bit_floor(uint64_t(
                                          double(target.maxTileElements) *
                                          lanes[axis] / countLanes())))));
      if (plan.blocks[axis])
        return chooseScanBlock(budget);
      plan.scanned = -1;
    }
    for (int64_t axis : orderByStride(demand))
      grow(axis, double(budget));
  }

  /// Whether a scan of few, long lines, each with one total, is worth a step
  /// that clears the marks.
  bool canLookBack() {
    Expr total = product(kernel.getContext(), extents);
    return target.hasThreads() && plan.fit == Plan::OnChip &&
           !kernel.getCluster() && countLanes() == lanes[plan.scanned] &&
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
    if (canLookBack()) {
      plan.looksBack = true;
      plan.blocks[plan.scanned] = kernel.getElements()
                                      ? std::min(budget, target.maxTileElements)
                                      : 2 * budget;
      lanes[plan.scanned] = double(plan.blocks[plan.scanned]);
      return;
    }
    plan.fit = Plan::Looped;
    if (kernel.getCluster())
      plan.cluster = mostCluster;
    // The exchange in each turn pays only where many cores would be idle.
    if (hasBlocks(target.wantedPrograms / 3) == false)
      while (plan.cluster < mostCluster &&
             hasBlocks(target.wantedPrograms * 2 / 3) == false)
        plan.cluster *= 2;
    int64_t axis = plan.scanned;
    double others = countLanes() / lanes[axis];
    plan.blocks[axis] =
        std::max<int64_t>(2, int64_t(llvm::bit_floor(uint64_t(
                                 double(budget * plan.cluster) / others))));
    lanes[axis] = double(plan.blocks[axis]);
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
  int64_t mostCluster = 1;

  llvm::SetVector<int64_t> runs;
  /// Whether a large access is contiguous along an axis that is not free.
  bool hasWholeRun = false;
  /// Whether one takes just some of each row, and if those are no whole
  /// vectors.
  bool hasGaps = false, isNarrow = false;
  /// Of the large accesses: the smallest element, and how many read.
  int64_t bytes = 16, numLoads = 0;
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
  return lanes;
}

} // namespace tile
