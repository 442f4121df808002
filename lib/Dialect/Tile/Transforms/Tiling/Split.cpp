// Gives out the work of one program over whole tensors to many.
//
// Stores with the same free axes form a step, whose programs each compute one
// block of all of them, from the loads up. What programs would have to repeat,
// or could not compute in time, first goes to a workspace in an earlier step.

#include "Branches.h"
#include "DotBlocks.h"
#include "Dots.h"
#include "Parts.h"
#include "Scheduling.h"
#include "Step.h"

#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/Limits.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetOperations.h"

namespace tile {

SmallVector<Operation *> getEffects(KernelOp kernel) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(kernel.getBody().front()), isEffect);
}

bool takesGridFromLaunch(KernelOp kernel) {
  auto module = kernel->getParentOfType<ModuleOp>();
  for (HostOp host : module.getOps<HostOp>())
    for (LaunchOp launch : host.getOps<LaunchOp>())
      if (launch.getGrid() &&
          module.lookupSymbol<KernelOp>(launch.getKernel()).getEntryName() ==
              kernel.getEntryName())
        return true;
  return kernel->hasAttr(GridFromLaunchAttrName);
}

static StringRef findObstacle(Facts &facts, Operation *op, bool isNested) {
  const TargetDescription &target = TargetDescription::of(op);
  auto atomic = dyn_cast<AtomicOpInterface>(op);
  auto indexed = dyn_cast<IndexedOpInterface>(op);
  if (isa<PrintOp>(op) || (isNested && isEffect(op)) ||
      (atomic &&
       (!op->use_empty() || atomic.getScope() == AtomicScope::Program)))
    return "its effects have an order";
  if (isa<ReadOp, WriteOp, AtomicOp, DeclareOp>(op))
    return "it works on pointers or buffers";
  if (!isa<TileDialect>(op->getDialect()) ||
      llvm::any_of(op->getResultTypes(), [](Type type) {
        return isa<TileType>(type) && type != getLogicalType(type);
      }))
    return "its padding or layout is stated";
  if (indexed && llvm::any_of(indexed.getExprList(), [](Expr expr) {
        return expr.contains(
            [](Expr part) { return BuiltinSymbol::match(part).has_value(); });
      }))
    return "it asks for the number of its program";
  if (isStatement(op) && !isLaneWiseStatement(op) &&
      llvm::any_of(op->getResultTypes(), [&](Type type) {
        return facts.decide(-product(op->getContext(), getShape(type)) +
                            target.maxTileElements) != true;
      }))
    return "it gives a large tile";
  return "";
}

bool canSplit(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  if (kernel.getGrid() || takesGridFromLaunch(kernel))
    return false;
  // The branches that will be gone, and those inside them.
  DenseSet<Operation *> flat;
  return !kernel.getBody()
              .walk<WalkOrder::PreOrder>([&](Operation *op) {
                bool isInFlat = flat.contains(op->getParentOp());
                if (isInFlat ? isa<IfOp>(op) : shouldFlatten(op)) {
                  flat.insert(op);
                  return WalkResult::advance();
                }
                StringRef reason = findObstacle(
                    facts, op, !isInFlat && op->getParentOp() != kernel);
                if (reason.empty())
                  return WalkResult::advance();
                remark::missed(
                    op->getLoc(),
                    remark::RemarkOpts::name("split").category("tile-tiling"))
                    << remark::reason("one program does all the work, as {0}",
                                      reason);
                return WalkResult::interrupt();
              })
              .wasInterrupted();
}

namespace {
class Splitter {
public:
  explicit Splitter(Facts &facts)
      : facts(facts), kernel(facts.getKernel()), model(facts),
        target(TargetDescription::of(kernel)) {}

  void run() {
    bool isAsked = kernel.getCluster() || kernel.getElements();
    kernel.getBody().walk([&](Operation *op) {
      isAsked |= op->hasAttr("split") || op->hasAttr("schedule");
    });
    if (!isAsked && model.areAllWithin(target.leastTileElements))
      return;
    flattenBranches(kernel);
    if (auto dots = kernel.getOps<DotOp>(); !isAsked &&
                                            llvm::hasSingleElement(dots) &&
                                            suitsMatrixUnit(*dots.begin()))
      boxWindows(facts, *dots.begin());
    simplifyAxes(facts);
    for (DotOp op : llvm::to_vector(kernel.getOps<DotOp>()))
      if (!isAsked && mayHaveDotBlocks(op)) {
        repackOperands(facts, op);
        splitDepth(facts, op);
      }
    bool isSmall = !isAsked && model.areAllWithin(target.maxTileElements);
    while (true) {
      while (!isSmall && cutOnce())
        moveGathers(facts, [](Value) { return true; });
      group();
      // All steps are one kernel, so they would all have the cluster.
      if (steps.size() > 1 && std::exchange(mayCluster, false))
        continue;
      llvm::SetVector<Expr> needed;
      std::optional<Hazard> hazard = findHazard(steps, needed);
      // Another launch costs more than one program takes for so little.
      if (isSmall && (steps.size() > 1 || hazard))
        return;
      if (!hazard) {
        llvm::for_each(needed, [&](Expr fact) { facts.require(fact); });
        break;
      }
      avoid(*hazard);
    }
    addMarks();
    if (!steps.empty())
      emitSteps(steps);
  }

private:
  //===--------------------------------------------------------------------===//
  // Free axes
  //===--------------------------------------------------------------------===//

  /// The collectives that a split along some axis would repeat, or would cut
  /// though a loop cannot carry them. The other axes stay in `isFree`.
  SmallVector<Operation *> findRepeated(const Demand &all,
                                        llvm::SmallBitVector &isFree) {
    isFree = llvm::SmallBitVector(all.getExtents().size(), true);
    for (auto [axis, extent] : llvm::enumerate(all.getExtents()))
      isFree[axis] = !extent.is(1) || all.has<DotOp>();
    llvm::SmallBitVector real = isFree;
    llvm::SetVector<Operation *> repeated;
    std::optional<std::pair<int64_t, bool>> carried;
    for (const Need &need : all.getNeeds()) {
      if (!isCollective(need.op) || model.isNegligible(need))
        continue;
      llvm::SmallBitVector allowed = need.axes;
      if (int64_t axis = all.getScannedAxis(need); axis >= 0) {
        std::pair own(axis, cast<ScanOp>(need.op).getReverse());
        if (carried.value_or(own) != own)
          allowed.reset(axis);
        carried = carried.value_or(own);
      }
      if (real.test(allowed))
        repeated.insert(need.op);
      isFree &= allowed;
    }
    return repeated.takeVector();
  }

  Step makeStep(Operation *effect) {
    llvm::SmallBitVector isFree;
    findRepeated(Demand::of(facts, effect), isFree);
    return {{{effect, numberAxes(isFree)}}, Demand::of(facts, effect, isFree)};
  }

  void plan(Step &step) {
    SmallVector<int64_t> stated;
    for (auto &[effect, axes] : step.effects)
      if (auto store = dyn_cast<StoreOp>(effect);
          store && store.getSplit() && stated.empty())
        for (auto [axis, size] : llvm::zip_equal(axes, *store.getSplit()))
          if (axis >= 0)
            stated.push_back(size);
    step.plan = model.plan(step.demand, mayCluster, stated);
  }

  //===--------------------------------------------------------------------===//
  // Cuts
  //===--------------------------------------------------------------------===//

  /// Has a step of its own compute what `op` gives. False if one does.
  bool materialize(Operation *op) {
    if (!materialized.insert(op).second)
      return false;
    TileBuilder builder(op);
    builder.setInsertionPointAfter(op);
    SmallVector<std::pair<Value, SmallVector<OpOperand *>>> results;
    for (Value result : op->getResults())
      results.emplace_back(result, llvm::make_pointer_range(result.getUses()));
    for (auto &[result, uses] : results)
      if (Value loaded = uses.empty() ? Value() : spill(builder, result))
        for (OpOperand *use : uses)
          use->set(loaded);
    return true;
  }

  /// Has `op` gather from a workspace, whose load it can then become. False if
  /// nothing is left to do.
  bool saveInput(GatherOp op) {
    Operation *source = op.getInput().getDefiningOp();
    auto narrowing = dyn_cast<CastOp>(source);
    auto load = dyn_cast_if_present<LoadOp>(
        narrowing ? narrowing.getInput().getDefiningOp() : source);
    if (!load || !load.getView().getDefiningOp<DeclareOp>())
      return materialize(source);
    // An atomic may be in the way, but a workspace is written only once.
    if (load->getNextNode() == (narrowing ? source : op.getOperation()) &&
        source->getNextNode() == op)
      return false;
    TileBuilder builder(op);
    op.getInputMutable().set(
        builder.cast(builder.clone(*load)->getResult(0),
                     op.getInput().getType().getElementType()));
    return true;
  }

  /// Parts take one more axis.
  static bool hasRoomForAxis(const Demand &demand) {
    return llvm::all_of(demand.getNeeds(), [](const Need &need) {
      return need.map.at.size() < limits::Rank;
    });
  }

  /// Whether another split would leave `total` less to combine.
  bool hasManyParts(ReduceOp total) {
    Expr count = Expr::getConstant(kernel.getContext(), 1);
    for (int64_t axis : total.getAxes())
      count = count * total.getInput().getType().getShape()[axis];
    return facts.decide(count - 3) == true;
  }

  bool split(ReduceOp op) {
    if (!hasRoomForAxis(Demand::of(facts, op))) {
      parts.insert(op);
      op.setSchedule(Schedule::Looped);
      return true;
    }
    DenseSet<Operation *> old;
    old.insert_range(llvm::make_pointer_range(kernel.getBody().front()));
    splitReduction(facts, model, op);
    // Parts are as small as they should get. Their totals may be split again,
    // if their number is known.
    for (ReduceOp made : kernel.getOps<ReduceOp>())
      if (!old.contains(made))
        (made.getSchedule() == Schedule::Split ? totals : parts).insert(made);
    return true;
  }

  bool cutOnce() {
    eraseDeadOps(kernel);
    // The address of an erased op may be that of a new one.
    DenseSet<Operation *> alive;
    alive.insert_range(llvm::make_pointer_range(kernel.getBody().front()));
    for (DenseSet<Operation *> *ops : {&materialized, &parts, &totals})
      llvm::set_intersect(*ops, alive);

    for (ReduceOp op : kernel.getOps<ReduceOp>())
      if (op.getSchedule() == Schedule::Split && !totals.contains(op)) {
        // An extreme is split along with the sum or position that needs it.
        for (ReduceOp other : kernel.getOps<ReduceOp>())
          if (other.getSchedule() == Schedule::Split &&
              findOnlinePartner(other) == op)
            return split(other);
        return split(op);
      }
    return llvm::any_of(getEffects(kernel),
                        [&](Operation *effect) { return cut(effect); });
  }

  bool cut(Operation *effect) {
    Step step = makeStep(effect);
    plan(step);
    const Plan &plan = step.plan;
    if (plan.fit == Plan::OnChip)
      return false;
    bool isKnown = plan.fit == Plan::Looped;
    ArrayRef<Need> needs = step.demand.getNeeds();
    auto isLarge = [&](Operation *op) {
      return llvm::any_of(needs, [&](const Need &need) {
        return need.op == op->getOperand(0).getDefiningOp() &&
               facts.decide(-product(op->getContext(), need.map.shape) +
                            target.preferredTileElements) != true;
      });
    };
    // Or a shorter axis, beside a block of the free ones.
    auto overflows = [&](Operation *op) {
      return llvm::any_of(needs, [&](const Need &need) {
        if (need.op != op->getOperand(0).getDefiningOp() ||
            need.map.shape.empty())
          return false;
        Expr lanes = product(op->getContext(), need.map.shape);
        for (int axis : need.axes.set_bits())
          lanes = lanes * getBlockExtent(step.demand, plan, axis);
        return facts.decide(lanes - target.maxTileElements - 1) == true;
      });
    };
    auto isOpen = [&](ReduceOp op) {
      if (!op || parts.contains(op))
        return false;
      if (totals.contains(op))
        return isLarge(op) && isKnown && hasManyParts(op);
      return !op.getSchedule() &&
             (isLarge(op) || (target.hasThreads() && plan.isStarved &&
                              plan.scanned < 0 && overflows(op)));
    };

    // No loop can recompute these in parts. One that is asked for cuts small
    // tiles too.
    bool isLoopAsked = llvm::any_of(needs, [](const Need &need) {
      return isa<ReduceOp>(need.op) &&
             cast<ReduceOp>(need.op).getSchedule() == Schedule::Looped;
    });
    for (const Need &need : needs) {
      Operation *op = need.op;
      if (isa<GatherOp>(op) && isLarge(op) && saveInput(cast<GatherOp>(op)))
        return true;
      if (isa<ScanOp, SortOp>(op) &&
          (isLarge(op) || (isLoopAsked && !need.map.shape.empty())) &&
          materialize(op))
        return true;
    }
    if ((!isKnown && !plan.isStarved) ||
        (kernel.getCluster() > 1 && plan.cluster > 1))
      return false;

    for (const Need &need : needs)
      if (auto op = dyn_cast<ReduceOp>(need.op); isOpen(op))
        if (ReduceOp partner = findOnlinePartner(op); isOpen(partner))
          return split(op);
    llvm::SmallBitVector isFree;
    SmallVector<Operation *> repeated =
        findRepeated(Demand::of(facts, effect), isFree);
    if (llvm::none_of(repeated,
                      [&](Operation *op) {
                        return op->hasAttr("schedule") && !totals.contains(op);
                      }) &&
        llvm::count_if(repeated,
                       [&](Operation *op) { return materialize(op); }))
      return true;
    if (!plan.isStarved)
      return false;

    if (plan.scanned >= 0) {
      // Each turn of the scan's loop would wait for a long reduction.
      for (const Need &need : needs)
        if (isa<ReduceOp, DotOp>(need.op) && isLarge(need.op) &&
            materialize(need.op))
          return true;
      return isKnown && cutScans(step);
    }
    for (const Need &need : needs)
      if (auto op = dyn_cast<ReduceOp>(need.op); isOpen(op))
        return split(op);
    return false;
  }

  bool cutScans(const Step &step) {
    SmallVector<ScanOp> scans = step.demand.getScans();
    if (llvm::any_of(scans, [](ScanOp op) { return !op.getCombiner(); }))
      return false;
    int64_t size = model.choosePart(scans.front(), /*staysOnChip=*/true);
    for (auto [axis, block] : llvm::enumerate(step.plan.blocks))
      if (int64_t(axis) != step.plan.scanned && block > 1)
        size = std::max<int64_t>(size / block, 2);
    // A few turns of a loop take less time than two more launches.
    constexpr int64_t FewTurns = 8;
    int64_t scanned = step.plan.scanned;
    int64_t least = std::max(size, FewTurns * step.plan.blocks[scanned]);
    if (facts.decide(step.demand.getExtents()[scanned] - least - 1) != true ||
        !hasRoomForAxis(step.demand))
      return false;
    auto &[effect, axes] = step.effects.front();
    splitScans(effect, llvm::find(axes, scanned) - axes.begin(), size);
    return true;
  }

  //===--------------------------------------------------------------------===//
  // Steps
  //===--------------------------------------------------------------------===//

  /// Lets the stores beside a reduction take its rows, where those are on chip
  /// anyway. In steps of their own they would read and compute them again.
  void shareRows(MutableArrayRef<Step> singles) {
    auto sweep = [&](auto &&range) {
      Step *rows = nullptr;
      for (Step &step : range) {
        std::optional<Step> same = rows ? step.takeRowsOf(*rows) : std::nullopt;
        if (same)
          plan(*rows);
        if (same && rows->plan.fit == Plan::OnChip)
          step = std::move(*same);
        else
          rows = &step;
      }
    };
    sweep(singles);
    sweep(llvm::reverse(singles));
  }

  void group() {
    steps.clear();
    SmallVector<Step, 0> singles;
    for (Operation *effect : getEffects(kernel))
      singles.push_back(makeStep(effect));
    shareRows(singles);
    bool isOpen = false;
    for (Step &next : singles) {
      Operation *effect = next.effects.front().first;
      if (isOpen && !isOrdered(effect) && !firsts.contains(effect) &&
          next.canJoin(steps.back())) {
        steps.back().demand.add(effect, next.effects.front().second);
        steps.back().effects.push_back(next.effects.front());
      } else {
        steps.push_back(std::move(next));
      }
      isOpen = !isOrdered(effect);
    }
    for (Step &step : steps)
      plan(step);
  }

  void avoid(Hazard hazard) {
    Operation *first = hazard.access, *second = hazard.store;
    if (second->isBeforeInBlock(first))
      std::swap(first, second);
    // The old values must be kept for those who need them later.
    if (!isStore(first) && materialize(first))
      return;
    while (!isEffect(second))
      second = second->getNextNode();
    firsts.insert(second);
  }

  /// Gives each step that looks back its marks, which a step before all clears.
  void addMarks() {
    SmallVector<Step, 0> clearings;
    for (Step &step : steps) {
      if (!step.plan.looksBack)
        continue;
      SmallVector<Expr> counts = countBlocks(step.demand, step.plan);
      Expr blocks = counts[step.plan.scanned];
      counts.erase(counts.begin() + step.plan.scanned);
      TileBuilder builder(step.effects.front().first);
      Expr columns = builder.expr(1);
      for (int64_t axis : llvm::seq<int64_t>(step.plan.blocks.size()))
        if (axis != step.plan.scanned)
          columns = columns * getBlockExtent(step.demand, step.plan, axis);
      step.lookBack.emplace(
          facts, builder, int64_t(step.demand.getScans().size()),
          product(kernel.getContext(), counts), blocks, columns);
      plan(clearings.emplace_back(makeStep(step.lookBack->getClearing())));
    }
    steps.insert(steps.begin(), clearings.begin(), clearings.end());
  }

  Facts &facts;
  KernelOp kernel;
  CostModel model;
  const TargetDescription &target;
  bool mayCluster = true;
  /// The ops that a workspace holds the results of, the reductions of parts,
  /// and those that combine parts.
  DenseSet<Operation *> materialized, parts, totals;
  /// The effects that must start a step.
  DenseSet<Operation *> firsts;
  SmallVector<Step, 0> steps;
};
} // namespace

void splitProgram(Facts &facts) { Splitter(facts).run(); }

} // namespace tile
