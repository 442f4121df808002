// --tile-reduction-layout

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/IR/Symbols.h"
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
    if (!loop && reduce.getSchedule() != Schedule::Looped)
      reduce.setSchedule(Schedule::Persistent);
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

namespace {
/// Measures how far apart neighbouring lanes lie in a typical launch.
class StrideEstimator {
public:
  explicit StrideEstimator(KernelOp kernel) : facts(kernel) {
    // What neither the facts nor the example give is row-major and large.
    constexpr int64_t Size = 67;
    for (auto [symbol, source] : getLaunchSymbols(kernel)) {
      int64_t guess = Size;
      if (source.kind == SymbolSource::Stride)
        guess = int64_t(
            std::pow(Size, getRank(kernel.getArgumentTypes()[source.argument]) -
                               source.axis - 1));
      typical[symbol] =
          facts.getExample(facts.simplify(symbol)).value_or(guess);
    }
  }

  /// Adds to each axis the cost of making it the most contiguous one.
  LogicalResult addCosts(Operation *op, MutableArrayRef<double> costs) {
    Expr offset;
    if (ViewAccess::isAccess(op)) {
      FailureOr<ViewAccess> access = ViewAccess::of(op);
      if (failed(access))
        return failure();
      offset = facts.import(access->getOffset(), access->indices).front();
    } else {
      offset = facts.importExprs(cast<IndexedOpInterface>(op)).front();
    }
    auto evaluate = [&](int64_t axis) {
      return double(offset.evaluate([&](Expr leaf) {
        return leaf.is(ExprKind::Axis) ? leaf.getValue() == axis
                                       : typical.lookup(leaf);
      }));
    };
    // Past a cache line, one stride is as bad as another; so the tie goes to
    // the smaller. A scattered store costs more than a scattered load.
    for (auto [axis, cost] : llvm::enumerate(costs)) {
      double stride = std::abs(evaluate(int64_t(axis)) - evaluate(-1));
      cost += (std::min(stride, 32.0) + std::log2(stride + 1) / 64) *
              (op->getNumResults() ? 1 : 2);
    }
    return success();
  }

private:
  Facts facts;
  DenseMap<Expr, int64_t> typical;
};
} // namespace

static LogicalResult orderAxes(KernelOp kernel) {
  StrideEstimator estimator(kernel);
  LaneGroups groups(kernel);
  for (const LaneGroup &group : groups.getGroups()) {
    TileType type = group.getType();
    if (type.getRank() < 2)
      continue;
    DenseI64ArrayAttr order = getStatedOrder(group);
    if (!order) {
      SmallVector<double> costs(type.getRank(), 0);
      for (Operation *op : group.accesses)
        if (failed(estimator.addCosts(op, costs)))
          return failure();
      auto axes = llvm::to_vector(llvm::seq<int64_t>(type.getRank()));
      auto getKey = [&](int64_t axis) {
        return std::tuple(type.getLanes(axis) == 1, costs[axis], -axis);
      };
      llvm::sort(axes,
                 [&](int64_t a, int64_t b) { return getKey(a) < getKey(b); });
      order = DenseI64ArrayAttr::get(kernel.getContext(), axes);
    }
    for (Operation *op : group.accesses)
      if (!getOrder(op))
        setOrder(op, order);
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
