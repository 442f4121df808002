// --tile-reduction-layout

#include "Tiling/Strides.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile {

#define GEN_PASS_DEF_REDUCTIONLAYOUTPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// The loop in `for carry(%total) { yield combine(%total, reduce) }`, or null.
static ForOp getAccumulatingLoop(ReduceOp reduce) {
  auto loop = dyn_cast<ForOp>(reduce->getParentOp());
  if (!loop || loop.getNumResults() != 1 || !reduce->hasOneUse())
    return {};
  Value total = loop.getRegionIterArgs().front();
  auto combine = dyn_cast<ElementwiseOpInterface>(*reduce->user_begin());
  bool matches =
      combine && combine.getOpcode() == reduce.getOpcode() &&
      combine->getOperand(0) == total && total.hasOneUse() &&
      total.getType() == reduce.getType() && combine->hasOneUse() &&
      *combine->user_begin() == loop.getBody().front().getTerminator();
  return matches ? loop : ForOp();
}

/// Combines the sub-blocks lane by lane, and the lanes once, after the loop.
static void moveAfterLoop(ReduceOp reduce, ForOp loop) {
  Operation *combine = *reduce->user_begin();
  Value init = loop.getInits().front(),
        total = loop.getRegionIterArgs().front();
  Type lanes = reduce.getInput().getType(), result = reduce.getType();

  TileBuilder builder(loop);
  loop.getInitsMutable().assign(builder.constant(lanes, reduce.getIdentity()));
  total.setType(lanes);
  loop.getResult(0).setType(lanes);

  builder.moveTo(combine);
  Value values = reduce.getInput();
  if (Value mask = reduce.getMask())
    values = builder.apply(
        Opcode::Select,
        {mask, values,
         builder.constant(getElementType(lanes), reduce.getIdentity())});
  combine->setOperand(1, values);
  combine->getResult(0).setType(lanes);

  builder.setInsertionPointAfter(loop);
  SmallVector<OpOperand *> uses(
      llvm::make_pointer_range(loop.getResult(0).getUses()));
  auto last = ReduceOp::create(builder, reduce.getCombiner(), loop.getResult(0),
                               reduce.getAxes(), reduce.getKeep());
  last.getResult().setType(result);
  last.setSchedule(Schedule::Looped);
  Value combined = getConstant(init) == reduce.getIdentity()
                       ? last.getResult()
                       : builder.apply(reduce.getOpcode(), {init, last});
  for (OpOperand *use : uses)
    use->set(combined);
  reduce.erase();
}

static void scheduleReductions(KernelOp kernel) {
  SmallVector<ReduceOp> reductions;
  kernel.walk([&](ReduceOp reduce) { reductions.push_back(reduce); });
  // One thread combines the lanes of a sub-block for less than it costs to keep
  // them.
  bool isCheap = TargetDescription::of(kernel).hasSIMD();
  for (ReduceOp reduce : reductions) {
    ForOp loop = reduce.getSchedule() == Schedule::Partial && !isCheap
                     ? getAccumulatingLoop(reduce)
                     : ForOp();
    if (!loop && reduce.getSchedule() != Schedule::Looped &&
        reduce.getSchedule() != Schedule::Split)
      reduce.setSchedule(kernel.getCluster() > 1 ? Schedule::Cluster
                                                 : Schedule::Persistent);
    remark::analysis(
        reduce.getLoc(),
        remark::RemarkOpts::name("schedule").category("tile-reduction-layout"))
        << remark::add("the reduction is {0}",
                       stringifySchedule(loop ? Schedule::Looped
                                              : *reduce.getSchedule()));
    if (loop)
      moveAfterLoop(reduce, loop);
  }
}

//===----------------------------------------------------------------------===//
// Axis order
//===----------------------------------------------------------------------===//

static Expr getOffset(Facts &facts, Operation *op) {
  if (!ViewAccess::isAccess(op))
    return facts.importExprs(cast<IndexedOpInterface>(op)).front();
  FailureOr<ViewAccess> access = ViewAccess::of(op);
  if (failed(access))
    return {};
  return facts.import(access->getOffset(), access->indices).front();
}

static DenseI64ArrayAttr orderByCost(TileType type, ArrayRef<double> costs) {
  auto axes = llvm::to_vector(llvm::seq<int64_t>(type.getRank()));
  auto getKey = [&](int64_t axis) {
    return std::tuple(type.getLanes(axis) == 1, costs[axis], -axis);
  };
  llvm::sort(axes, [&](int64_t a, int64_t b) { return getKey(a) < getKey(b); });
  return DenseI64ArrayAttr::get(type.getContext(), axes);
}

static LogicalResult orderAxes(KernelOp kernel) {
  Facts facts(kernel);
  StrideEstimator estimator(facts);
  LaneGroups groups(kernel);
  bool mayDiffer =
      TargetDescription::of(kernel).hasThreads() && !kernel.getCluster();
  for (const LaneGroup &group : groups.getGroups()) {
    TileType type = group.getType();
    if (type.getRank() < 2)
      continue;
    SmallVector<Expr> offsets;
    SmallVector<double> costs(type.getRank(), 0);
    for (Operation *op : group.accesses) {
      if (!offsets.emplace_back(getOffset(facts, op)))
        return failure();
      estimator.addCosts(op, offsets.back(), costs);
    }
    DenseI64ArrayAttr stated = getStatedOrder(group),
                      order = stated ? stated : orderByCost(type, costs);
    for (auto [op, offset] : llvm::zip_equal(group.accesses, offsets)) {
      if (getOrder(op))
        continue;
      // An access that would take single elements in this order keeps its own,
      // and threads exchange its lanes.
      constexpr int64_t LeastLanes = 8;
      SmallVector<double> alone(type.getRank(), 0);
      estimator.addCosts(op, offset, alone);
      DenseI64ArrayAttr own = orderByCost(type, alone);
      bool differs = mayDiffer && !stated &&
                     estimator.estimate(offset, own[0]) == 1 &&
                     estimator.estimate(offset, order[0]) >= LeastLanes &&
                     type.getLanes(own[0]) >= LeastLanes;
      setOrder(op, differs ? own : order);
    }
  }
  return success();
}

namespace {
struct ReductionLayoutPass
    : KernelPass<impl::ReductionLayoutPassBase<ReductionLayoutPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Tiled; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (kernel.isThreadLevel())
      return success();
    scheduleReductions(kernel);
    eraseDeadOps(kernel);
    return orderAxes(kernel);
  }
};
} // namespace

} // namespace tile
