// Gives a kernel over whole tensors the fewest and plainest axes.

#include "Reindexer.h"
#include "Scheduling.h"
#include "Strides.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile {

static llvm::SmallBitVector getAll(Type lanes) {
  return llvm::SmallBitVector(getRank(lanes), true);
}

static Demand getDemand(Facts &facts, Operation *root) {
  return Demand::of(facts, root, getAll(getLaneType(root)));
}

/// Visits the ops that `tile` is computed from lane by lane, and the first ones
/// of any other kind.
static void forEachLaneSource(Value tile, bool followsBroadcasts,
                              function_ref<void(Operation *)> visit) {
  llvm::SetVector<Value> values;
  values.insert(tile);
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (!op || !isa<TileType>(values[next].getType()))
      continue;
    visit(op);
    if (isLaneWise(op) || (followsBroadcasts && isa<BroadcastOp>(op)))
      values.insert_range(op->getOperands());
  }
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

/// Padding or a slice at the end of the first axis has the same indices, but
/// another number of lanes.
static bool isReshape(Facts &facts, GatherOp op) {
  ArrayRef<Expr> from = op.getInput().getType().getShape(),
                 to = getShape(op.getType());
  return !to.empty() && op.getExprList() == LaneMap::reshape(from, to).at &&
         facts.decideEqual(product(op.getContext(), from),
                           product(op.getContext(), to));
}

/// Whether the loads that `gather` rests on would see the same values there.
static bool canLoadAt(Facts &facts, GatherOp gather) {
  KernelOp kernel = facts.getKernel();
  SmallVector<Expr> needed;
  bool isSafe = true;
  forEachLaneSource(gather.getInput(), true, [&](Operation *load) {
    if (!touchesView(load))
      return;
    isSafe &= load->getBlock() == gather->getBlock();
    for (Operation *op = load; isSafe && op != gather; op = op->getNextNode())
      op->walk([&](Operation *inner) {
        if (!isStore(inner))
          return;
        auto atomic = dyn_cast<AtomicOpInterface>(inner);
        needed.push_back(getDistinctness(kernel, getRoot(inner->getOperand(1)),
                                         getRoot(getAccessedView(load))));
        isSafe &=
            facts.canRequire(needed.back()) && !(atomic && atomic.releases());
      });
  });
  if (isSafe)
    llvm::for_each(needed, [&](Expr fact) { facts.require(fact); });
  return isSafe;
}

static void moveGather(Facts &facts, GatherOp op) {
  ArrayRef<Expr> from = op.getInput().getType().getShape();
  Reindexer reindexer(op);
  SmallVector<Expr> variables =
      llvm::map_to_vector(op.getIndices(), [&](Value index) {
        return reindexer.getVariable(index);
      });
  SmallVector<Expr> exprs = op.getExprList();
  for (Expr &expr : exprs)
    expr = expr.substitute(ExprKind::Variable, variables);
  LaneMap map{llvm::to_vector(getShape(op.getType())),
              llvm::to_vector(ArrayRef(exprs).take_front(from.size()))};
  TileBuilder builder(op);
  Value result = builder.splat(reindexer.get(op.getInput(), map), op.getType());

  // Padding around a load is that load's own fill.
  auto load = op.getInput().getDefiningOp<LoadOp>(),
       moved = result.getDefiningOp<LoadOp>();
  if (load && moved && moved != load && op.getOther() &&
      exprs.size() == from.size() && readsAllLanes(facts, load)) {
    moved.getOtherMutable().assign(op.getOther());
    return op.replaceAllUsesWith(result);
  }
  GatherOp::requireInside(exprs, from);
  exprs.erase(exprs.begin(), exprs.begin() + from.size());
  facts.setAxes(map.shape);
  Indexing inside = reindexer.toIndexing(exprs);
  llvm::erase_if(inside.exprs, [&](Expr condition) {
    return facts.prove(
        facts.simplify(facts.import(condition, inside.indices).front()));
  });
  if (!inside.exprs.empty() && !isReshape(facts, op))
    result = builder.apply(
        Opcode::Select,
        {builder.test(inside, op.getType()), result,
         op.getOther() ? op.getOther() : builder.integer(op.getType(), 0)});
  op.replaceAllUsesWith(result);
}

void moveGathers(Facts &facts, function_ref<bool(Value)> shouldMove) {
  SmallVector<GatherOp> gathers;
  facts.getKernel().walk([&](GatherOp op) { gathers.push_back(op); });
  for (GatherOp op : gathers) {
    // Lanes of two collectives are no cheaper to gather than those of one.
    int gathered = 0, loaded = 0;
    forEachLaneSource(op.getInput(), true, [&](Operation *source) {
      loaded += isLaneWise(source);
      gathered += !isa<BroadcastOp>(source) &&
                  !(isLaneWise(source) && !isStore(source)) &&
                  getShape(source->getResult(0).getType()) ==
                      op.getInput().getType().getShape();
    });
    if (!op->use_empty() && loaded && !gathered && shouldMove(op.getInput()) &&
        canLoadAt(facts, op))
      moveGather(facts, op);
  }
  eraseDeadOps(facts.getKernel());
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

static bool hasCollective(Facts &facts, Operation *op) {
  return llvm::any_of(getDemand(facts, op).getNeeds(),
                      [](const Need &need) { return isCollective(need.op); });
}

/// A store of a reshaped tile takes the shape of that tile instead, if a
/// collective made it or if it splits an axis further. Other accesses then
/// split their axes alike, and need no division.
static void undoReshape(Facts &facts, StoreOp store) {
  SmallVector<GatherOp> reshapes;
  forEachLaneSource(store.getValue(), false, [&](Operation *op) {
    if (auto gather = dyn_cast<GatherOp>(op);
        gather && isReshape(facts, gather))
      reshapes.push_back(gather);
  });
  auto *best = llvm::find_if(reshapes, [&](GatherOp op) {
    return op.getInput().getType().getRank() > getRank(op.getType()) ||
           hasCollective(facts, op);
  });
  if (best == reshapes.end() || store.getSplit())
    return;
  ArrayRef<Expr> shape = best->getInput().getType().getShape();
  LaneMap map = LaneMap::reshape(getShape(best->getType()), shape);
  // Any other collective would be done again for each of the new lanes.
  bool isPlain = true;
  forEachLaneSource(store.getValue(), true, [&](Operation *op) {
    auto gather = dyn_cast<GatherOp>(op);
    isPlain &= isLaneWise(op) || isa<BroadcastOp>(op) ||
               (gather && llvm::is_contained(reshapes, gather) &&
                gather.getInput().getType().getShape() == shape) ||
               !hasCollective(facts, op);
  });
  if (!isPlain)
    return;
  Reindexer reindexer(store.getContext());
  for (GatherOp op : reshapes)
    if (op.getInput().getType().getShape() == shape)
      reindexer.set(op, map, op.getInput());
  reindexer.replace(store, map);
}

/// Decides how many of the `width` lanes of a wide access divide `size`.
static void decideDivisor(Facts &facts, Expr size, int64_t width) {
  while (width > 1 && facts.decide(isMultiple(size, width)) == false)
    width /= 2;
}

/// Where lanes run on from one row of memory into the next, decides whether the
/// rows follow one another. If so, the offset needs no division.
static void decideRows(Facts &facts) {
  facts.getKernel().walk([&](Operation *op) {
    if (!touchesView(op))
      return;
    ViewAccess access = *ViewAccess::of(op);
    SmallVector<Expr> strides = getStrides(access.root);
    bool isMerged = false;
    for (size_t axis = strides.size(); axis-- > 1;)
      if (access.coordinates[axis].contains([](Expr part) {
            return part.is(ExprKind::Mod) && part.contains(ExprKind::Axis);
          }))
        isMerged |= facts.decideEqual(
            strides[axis - 1],
            strides[axis] * getShape(access.root.getType())[axis]);
    // Rows that are no whole vectors may add up to some.
    const TargetDescription &target = TargetDescription::of(op);
    if (isMerged && !target.hasSIMD())
      for (Expr size : llvm::concat<const Expr>(getShape(getLaneType(op)),
                                                ArrayRef(strides)))
        if (size.is(ExprKind::Product) || size.getName().contains(".stride"))
          decideDivisor(
              facts, size,
              target.vectorBytes /
                  NumberFormat::of(getElementType(access.root.getType()))
                      .getBytes());
  });
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// A few lanes around each element, as in pooling, become as many tiles. Those
/// are then spread over threads like any others.
static void unrollWindow(Facts &facts, ReduceOp op) {
  constexpr int64_t MostLanes = 32;
  ArrayRef<Expr> shape = op.getInput().getType().getShape();
  SmallVector<Expr> window =
      llvm::map_to_vector(op.getAxes(), [&](int64_t a) { return shape[a]; });
  int64_t count = product(op.getContext(), window).asConstant().value_or(0);
  Operation *source = op.getInput().getDefiningOp();
  if (count < 2 || count > MostLanes || !source || op.getSchedule())
    return;
  Demand demand = getDemand(facts, source);
  auto slides = [&](Expr coordinate) {
    auto uses = [&](bool reduced) {
      return coordinate.contains([&](Expr part) {
        return part.is(ExprKind::Axis) &&
               llvm::is_contained(op.getAxes(), part.getValue()) == reduced;
      });
    };
    return uses(true) && uses(false);
  };
  if (llvm::none_of(demand.getNeeds(), [&](const Need &need) {
        if (!touchesView(need.op))
          return false;
        // Windows that only tile their axis are plain rows of memory.
        Place place = demand.locate(need);
        return llvm::count_if(place.coordinates, slides) > 1 ||
               (llvm::any_of(place.coordinates, slides) &&
                !place.conditions.empty());
      }))
    return;

  Reindexer reindexer(op.getContext());
  TileBuilder builder(op);
  LaneMap map{llvm::to_vector(getShape(op.getType())),
              SmallVector<Expr>(shape.size())};
  for (auto [axis, from] : llvm::enumerate(op.getInputAxes()))
    if (from >= 0)
      map.at[from] = builder.axis(int64_t(axis));
  Value total;
  Type element = getElementType(op.getType());
  for (int64_t lane : llvm::seq(count)) {
    for (auto [axis, at] :
         llvm::zip_equal(op.getAxes(), unravel(builder.expr(lane), window)))
      map.at[axis] = at;
    Value next = reindexer.get(op.getInput(), map);
    if (Value mask = reindexer.get(op.getMask(), map))
      next = builder.apply(
          Opcode::Select,
          {mask, next, builder.constant(next.getType(), op.getIdentity())});
    // Small floats are compared in f32, and need only go there once.
    if (element.isF16() || element.isBF16())
      next = builder.cast(next, builder.getF32Type());
    total = total ? builder.apply(op.getOpcode(), {total, next}) : next;
  }
  op.replaceAllUsesWith(builder.cast(total, element));
}

//===----------------------------------------------------------------------===//
// Merging
//===----------------------------------------------------------------------===//

/// Whether every tile of `demand` treats `outer` and `inner` as one axis.
static bool canMerge(const Demand &demand, int64_t outer, int64_t inner) {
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
  Demand demand = getDemand(facts, root);
  ArrayRef<Expr> extents = demand.getExtents();
  // Each group lists its axes from the outermost in.
  SmallVector<SmallVector<int64_t>> groups;
  bool hasDot = demand.has<DotOp>();
  for (int64_t axis : orderByStride(demand)) {
    if (candidates[axis] && !hasDot && facts.simplify(extents[axis]).is(1))
      continue;
    auto *inner = llvm::find_if(groups, [&](ArrayRef<int64_t> group) {
      return candidates[axis] && candidates[group[0]] &&
             canMerge(demand, axis, group[0]) &&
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

/// First the axes that reductions consume, and then the others. Each round has
/// one reindexer, so that tiles which were shared stay so.
static void mergeAxes(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  for (bool consumed : {true, false}) {
    Reindexer reindexer(kernel.getContext());
    if (consumed)
      for (ReduceOp op : llvm::to_vector(kernel.getOps<ReduceOp>()))
        mergeReducedAxes(facts, reindexer, op);
    for (Operation *effect : getEffects(kernel)) {
      if (isa<StoreOp>(effect) && cast<StoreOp>(effect).getSplit())
        continue;
      Demand demand = getDemand(facts, effect);
      llvm::SmallBitVector candidates = getAll(getLaneType(effect));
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

void simplifyAxes(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  for (StoreOp store : llvm::to_vector(kernel.getOps<StoreOp>()))
    undoReshape(facts, store);
  moveGathers(facts, [](Value) { return true; });
  decideRows(facts);
  for (ReduceOp op : llvm::to_vector(kernel.getOps<ReduceOp>()))
    unrollWindow(facts, op);
  mergeAxes(facts);
  decideRows(facts);
}

} // namespace tile
