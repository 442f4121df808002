// Gives a kernel over whole tensors the fewest and plainest axes.

#include "Reindexer.h"
#include "Scheduling.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

/// Visits the ops that `tile` is computed from lane by lane, and the first ones
/// of any other kind.
static void forEachLaneSource(Value tile, bool followsBroadcasts,
                              function_ref<void(Operation *)> visit) {
  forEachSource(tile, [&](Operation *op) {
    visit(op);
    return isLaneWise(op) || (followsBroadcasts && isa<BroadcastOp>(op));
  });
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

/// Padding or a slice at the end of the first axis has the same indices, but
/// another number of lanes.
bool isReshape(Facts &facts, GatherOp op) {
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

/// A DMA loads scattered elements one at a time, while a gather on chip takes
/// whole tiles of them.
static bool isFasterOnChip(Facts &facts, GatherOp op) {
  const TargetDescription &target = TargetDescription::of(op);
  if (!target.hasDMA ||
      llvm::none_of(op.getIndices().getTypes(), llvm::IsaPred<TileType>))
    return false;
  Expr lanes = Expr::getConstant(op.getContext(), 1);
  for (auto [passed, extent] :
       llvm::zip(getPassedAxes(op), op.getInput().getType().getShape()))
    if (passed < 0)
      lanes = lanes * extent;
  return facts.decide(-lanes + target.maxTileElements / 2) == true;
}

void moveGathers(Facts &facts, function_ref<bool(Value)> shouldMove) {
  SmallVector<GatherOp> gathers;
  facts.getKernel().walk([&](GatherOp op) { gathers.push_back(op); });
  for (GatherOp op : gathers) {
    // Lanes of two collectives are no cheaper to gather than those of one.
    int gathered = 0, loaded = 0, leaves = 0;
    forEachLaneSource(op.getInput(), true, [&](Operation *source) {
      loaded += isLaneWise(source);
      leaves +=
          llvm::none_of(source->getOperandTypes(), llvm::IsaPred<TileType>);
      gathered += !isa<BroadcastOp>(source) &&
                  !(isLaneWise(source) && !isStore(source)) &&
                  getShape(source->getResult(0).getType()) ==
                      op.getInput().getType().getShape();
    });
    // A chain of gathers would double them at each step.
    constexpr int MostLeaves = 32;
    if (!op->use_empty() && loaded && !gathered && leaves <= MostLeaves &&
        shouldMove(op.getInput()) && !isFasterOnChip(facts, op) &&
        canLoadAt(facts, op))
      moveGather(facts, op);
  }
  eraseDeadOps(facts.getKernel());
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

static bool hasCollective(Facts &facts, Operation *op) {
  return llvm::any_of(Demand::of(facts, op).getNeeds(),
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
          decideDivisor(facts, size,
                        target.vectorBytes / getFormat(access.root).getBytes());
  });
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// Whether `tile` rests on an access in which two axes share a coordinate.
static bool maySlide(Value tile) {
  bool isShared = false;
  forEachLaneSource(tile, true, [&](Operation *op) {
    if (!touchesView(op))
      return;
    ViewAccess access = *ViewAccess::of(op);
    auto axes = getAxes(op->getContext(), getRank(getLaneType(op)));
    for (Expr index : access.coordinates)
      isShared |= llvm::count_if(axes, [&](Expr axis) {
                    return index.contains(axis);
                  }) > 1;
  });
  return isShared;
}

/// A few lanes around each element, as in pooling, become as many tiles. Those
/// are then spread over threads like any others.
static void unrollWindow(Facts &facts, ReduceOp op) {
  constexpr int64_t MostLanes = 32;
  ArrayRef<Expr> shape = op.getInput().getType().getShape();
  SmallVector<Expr> window =
      llvm::map_to_vector(op.getAxes(), [&](int64_t a) { return shape[a]; });
  int64_t count = product(op.getContext(), window).asConstant().value_or(0);
  Operation *source = op.getInput().getDefiningOp();
  if (count < 2 || count > MostLanes || !source || op.getSchedule() ||
      !maySlide(op.getInput()))
    return;
  Demand demand = Demand::of(facts, source);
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
