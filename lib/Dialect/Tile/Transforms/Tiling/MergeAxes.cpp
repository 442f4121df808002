// Makes one axis of those that follow one another in every access.

#include "Reindexer.h"
#include "Runs.h"
#include "Scheduling.h"
#include "Strides.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile {

/// Whether a stencil slides along `inner`, which is contiguous, and `outer`.
/// Blocks of its rows would leave many threads idle. To run on into the next
/// row costs a division, which all of its loads share.
static bool slidesAlong(const Demand &demand, int64_t outer, int64_t inner) {
  if (!TargetDescription::of(demand.getFacts().getKernel()).hasThreads() ||
      demand.has<ReduceOp, ScanOp, SortOp>())
    return false;
  Runs runs(demand);
  return runs.isStencil() && runs.axes.size() == 1 && runs.stored == inner &&
         llvm::any_of(demand.getNeeds(), [&](const Need &need) {
           if (!isa<LoadOp>(need.op))
             return false;
           Place place = demand.locate(need);
           return findGappedRow(demand, place, outer) &&
                  findGappedRow(demand, place, inner);
         });
}

/// Whether every tile of `demand`, or else just what it stores, treats `outer`
/// and `inner` as one axis.
static bool canMerge(const Demand &demand, int64_t outer, int64_t inner,
                     bool onlyStores) {
  Facts &facts = demand.getFacts();
  MLIRContext *context = facts.getKernel().getContext();
  Expr slow = Expr::getAxis(context, outer),
       fast = Expr::getAxis(context, inner);
  SmallVector<std::pair<Expr, Expr>> steps;
  auto isLinear = [&](Expr expr) {
    Division first = divideTerms(expr, slow),
             second = divideTerms(first.rest, fast);
    steps.emplace_back(first.quotient,
                       second.quotient * demand.getExtents()[inner]);
    return !second.rest.contains(slow) && !second.rest.contains(fast) &&
           !Facts::variesInLaunch(first.quotient) &&
           !Facts::variesInLaunch(second.quotient);
  };
  for (const Need &need : demand.getNeeds()) {
    if (need.axes[outer] != need.axes[inner])
      return false;
    if (!need.axes[outer])
      continue;
    int64_t scanned = demand.getScannedAxis(need);
    if (scanned == outer || scanned == inner || isa<DotOp, GatherOp>(need.op))
      return false;
    if (onlyStores && !isStore(need.op))
      continue;
    if (ViewAccess::isAccess(need.op)) {
      Place place = demand.locate(need);
      if (!llvm::all_of(place.conditions, isLinear) ||
          (touchesView(need.op) && !isLinear(place.offset)))
        return false;
    } else if (auto op = dyn_cast<IndexedOpInterface>(need.op)) {
      if (!llvm::all_of(demand.locate(need, op.getExprList(), op.getIndices()),
                        isLinear))
        return false;
    }
  }
  return llvm::all_of(steps, [&](auto pair) {
    return facts.decideEqual(pair.first, pair.second);
  });
}

/// The map of the lanes of `root` that merges what it can of the `candidates`,
/// and drops those of extent 1. `kept` gets the new number of each old axis.
static LaneMap mergeAxes(Facts &facts, Operation *root,
                         const llvm::SmallBitVector &candidates,
                         SmallVectorImpl<int64_t> &kept) {
  MLIRContext *context = root->getContext();
  Demand demand = Demand::of(facts, root);
  ArrayRef<Expr> extents = demand.getExtents();
  // Each group lists its axes from the outermost in.
  SmallVector<SmallVector<int64_t>> groups;
  bool hasDot = demand.has<DotOp>();
  for (int64_t axis : orderByStride(demand)) {
    if (candidates[axis] && !hasDot && facts.simplify(extents[axis]).is(1))
      continue;
    auto *inner = llvm::find_if(groups, [&](ArrayRef<int64_t> group) {
      return candidates[axis] && candidates[group[0]] &&
             canMerge(demand, axis, group[0],
                      slidesAlong(demand, axis, group[0])) &&
             facts.decide(extents[group[0]] - 1) == true;
    });
    if (inner == groups.end())
      groups.push_back({axis});
    else
      inner->insert(inner->begin(), axis);
  }
  llvm::sort(groups);

  LaneMap map{{},
              SmallVector<Expr>(extents.size(), Expr::getConstant(context, 0))};
  kept.assign(extents.size(), -1);
  for (auto [number, group] : llvm::enumerate(groups)) {
    SmallVector<Expr> sizes =
        llvm::map_to_vector(group, [&](int64_t axis) { return extents[axis]; });
    map.shape.push_back(product(context, sizes));
    for (auto [axis, at] : llvm::zip_equal(
             group, unravel(Expr::getAxis(context, int64_t(number)), sizes))) {
      map.at[axis] = at;
      kept[axis] = int64_t(number);
    }
    if (group.size() > 1)
      remark::analysis(
          root->getLoc(),
          remark::RemarkOpts::name("merged").category("tile-tiling"))
          << remark::add("{0} axes are merged into one of extent {1}",
                         group.size(), map.shape.back().str());
  }
  return map;
}

static void mergeReducedAxes(Facts &facts, Reindexer &reindexer, ReduceOp op) {
  Operation *source = op.getInput().getDefiningOp();
  if (op.getAxes().size() < 2 || !source || op->use_empty())
    return;
  llvm::SmallBitVector reduced(op.getInput().getType().getRank());
  for (int64_t axis : op.getAxes())
    reduced.set(axis);
  SmallVector<int64_t> kept;
  LaneMap map = mergeAxes(facts, source, reduced, kept);
  llvm::SetVector<int64_t> axes;
  for (int axis : reduced.set_bits())
    if (kept[axis] >= 0)
      axes.insert(kept[axis]);
  if (map.shape.size() == kept.size() || axes.empty())
    return;
  Value input = reindexer.get(op.getInput(), map),
        mask = reindexer.get(op.getMask(), map);
  TileBuilder builder(op);
  auto merged = ReduceOp::create(builder, op.getCombiner(), input,
                                 axes.getArrayRef(), /*keep=*/false, mask);
  merged.setScheduleAttr(op.getScheduleAttr());
  SmallVector<int64_t> along;
  for (auto [axis, from] : llvm::enumerate(op.getInputAxes()))
    if (from >= 0)
      along.push_back(int64_t(axis));
  op.replaceAllUsesWith(
      op.getKeep() ? BroadcastOp::create(builder, op.getType(), merged,
                                         builder.getDenseI64ArrayAttr(along))
                   : Value(merged));
}

// First the axes that reductions consume, and then the others. Each round has
// one reindexer, so that tiles which were shared stay so.
void mergeAxes(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  for (bool consumed : {true, false}) {
    Reindexer reindexer(kernel.getContext());
    if (consumed)
      for (ReduceOp op : llvm::to_vector(kernel.getOps<ReduceOp>()))
        mergeReducedAxes(facts, reindexer, op);
    for (Operation *effect : getEffects(kernel)) {
      if (isa<StoreOp>(effect) && cast<StoreOp>(effect).getSplit())
        continue;
      Demand demand = Demand::of(facts, effect);
      llvm::SmallBitVector candidates(demand.getExtents().size(), true);
      for (const Need &need : demand.getNeeds())
        if (isCollective(need.op))
          candidates &= need.axes;
      SmallVector<int64_t> kept;
      LaneMap map =
          mergeAxes(facts, effect, consumed ? ~candidates : candidates, kept);
      if (map.shape.size() < kept.size())
        reindexer.replace(effect, map);
    }
    eraseDeadOps(kernel);
  }
}

} // namespace tile
