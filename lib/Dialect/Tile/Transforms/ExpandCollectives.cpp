// --tile-expand-collectives, with the expansions of shapes and of reductions.

#include "Expansions.h"
#include "Extremes.h"
#include "Tiling/LaneMap.h"

#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

#define GEN_PASS_DEF_EXPANDCOLLECTIVESPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

using enum Opcode;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static SmallVector<Expr> getAxes(Type type) {
  return getAxes(type.getContext(), getRank(type));
}

static Values expand(TileBuilder &builder, ReshapeOp op) {
  LaneMap map = LaneMap::reshape(op.getInput().getType().getShape(),
                                 getShape(op.getType()));
  return {builder.gather(op.getInput(), {map.at, {}}, op.getType())};
}

static Values expand(TileBuilder &builder, TransposeOp op) {
  SmallVector<int64_t> along(op.getAxes().size());
  for (auto [position, axis] : llvm::enumerate(op.getAxes()))
    along[axis] = int64_t(position);
  return {builder.createOrFold<BroadcastOp>(
      op.getType(), op.getInput(), builder.getDenseI64ArrayAttr(along))};
}

static Values expand(TileBuilder &builder, FlipOp op) {
  SmallVector<Expr> at = getAxes(op.getType());
  for (int64_t axis : op.getAxes())
    at[axis] = op.getType().getShape()[axis] - at[axis] - 1;
  return {builder.gather(op.getInput(), {at, {}}, op.getType())};
}

/// Each gather fills the lanes of its own input, and passes the others on.
static Values expand(TileBuilder &builder, CatOp op) {
  SmallVector<Expr> at = getAxes(op.getType());
  Value result;
  for (Value input : op.getInputs()) {
    result = builder.gather(input, {at, {}}, op.getType(), result);
    at[op.getAxis()] =
        at[op.getAxis()] - getShape(input.getType())[op.getAxis()];
  }
  return {result};
}

template <typename Op>
static int64_t getStep(Op op, size_t axis) {
  return op.getSteps() ? (*op.getSteps())[axis] : 1;
}

static Values expand(TileBuilder &builder, ExtractSliceOp op) {
  Indexing at = Indexing::of(op);
  for (auto [axis, index] : llvm::enumerate(at.exprs))
    index = index + builder.axis(int64_t(axis)) * getStep(op, axis);
  return {builder.gather(op.getInput(), at, op.getType())};
}

static Values expand(TileBuilder &builder, InsertSliceOp op) {
  Indexing at = Indexing::of(op);
  for (unsigned axis : llvm::seq(op.getType().getRank())) {
    Expr distance = builder.axis(axis) - at.exprs[axis];
    at.exprs[axis] = floorDiv(distance, getStep(op, axis));
    at.exprs.push_back(isMultiple(distance, getStep(op, axis)));
  }
  return {builder.gather(op.getPart(), at, op.getType(), op.getWhole())};
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// The least position of a lane that has the extreme value.
static Values expand(TileBuilder &builder, ReduceOp op) {
  Value input = op.getInput();
  Combiner extreme =
      op.getCombiner() == Combiner::ArgMax ? Combiner::Max : Combiner::Min;
  auto best = ReduceOp::create(builder, extreme, input, op.getAxes(), true,
                               op.getMask());
  best.setScheduleAttr(op.getScheduleAttr());
  Value isBest = isExtreme(
      builder, input, spreadOver(builder, best, op.getAxes(), input.getType()));

  Expr position = builder.expr(0);
  for (auto [axis, extent] : llvm::enumerate(getShape(input.getType())))
    if (llvm::is_contained(op.getAxes(), int64_t(axis)))
      position = position * extent + builder.axis(int64_t(axis));
  // As an unsigned number, the identity of min is -1.
  Value positions =
      builder.cast(builder.index({{position}, {}}, input.getType()),
                   builder.getIntegerType(64, false));
  auto first =
      ReduceOp::create(builder, Combiner::Min, positions, op.getAxes(),
                       op.getKeep(), builder.both(op.getMask(), isBest));
  first.setScheduleAttr(op.getScheduleAttr());
  return {builder.cast(first, builder.getIndexType())};
}

static Values expand(TileBuilder &builder, MomentsOp op) {
  Type element = getElementType(op.getMean().getType());
  Value input = builder.cast(op.getInput(), element);
  auto average = [&](Value values, bool keep) {
    auto add = [&](Value terms) -> Value {
      return ReduceOp::create(builder, Combiner::Sum, terms, op.getAxes(), keep,
                              op.getMask());
    };
    Expr lanes = builder.expr(1);
    for (int64_t axis : op.getAxes())
      lanes = lanes * getShape(input.getType())[axis];
    Value count =
        op.getMask()
            ? add(builder.integer(
                  withElementType(input.getType(), builder.getI64Type()), 1))
            : builder.index({{lanes}, {}});
    return builder.apply(Div, {add(values), builder.cast(count, element)});
  };
  Value mean = average(input, /*keep=*/true);
  Value deviation = builder.apply(
      Sub, {input, spreadOver(builder, mean, op.getAxes(), input.getType())});
  return {op.getKeep() ? mean : average(input, false),
          average(builder.apply(Mul, {deviation, deviation}), op.getKeep())};
}

static Values expand(TileBuilder &builder, MaskedOp op) {
  op.getBody().walk([&](Operation *inner) {
    if (std::optional<MutableOperandRange> mask = getMaskOperand(inner))
      mask->assign(TileBuilder(inner).both(
          mask->empty() ? Value() : (*mask)[0].get(), op.getMask()));
  });
  Block &body = op.getBody().front();
  Values results(body.getTerminator()->getOperands());
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations(), body.begin(),
                                         std::prev(body.end()));
  for (auto [result, fill] : llvm::zip_equal(results, op.getFills()))
    result = builder.apply(
        Select, {op.getMask(), result,
                 builder.cast(fill, getElementType(result.getType()))});
  return results;
}

bool needsExpansion(Operation *op) {
  if (auto scan = dyn_cast<ScanOp>(op))
    return !scan.getCombiner();
  return op->hasTrait<Composite>() ||
         (isa<ReduceOp>(op) && cast<ReduceOp>(op).givesPosition());
}

bool isNativeSort(Operation *op) {
  return isa<SortOp>(op) && op->hasAttr(NativeSortAttrName) &&
         TargetDescription::of(op).leastSortLanes > 0;
}

bool waitsForTiling(Operation *op) {
  auto kernel = op->getParentOfType<KernelOp>();
  return isa<ScanOp, SortOp>(op) && kernel && !kernel.isThreadLevel();
}

static void expandIf(Operation *root, function_ref<bool(Operation *)> isDue) {
  root->walk([&](Operation *op) {
    if (!needsExpansion(op) || !isDue(op))
      return;
    TileBuilder builder(op);
    Values results =
        TypeSwitch<Operation *, Values>(op)
            .Case<ReshapeOp, TransposeOp, FlipOp, CatOp, ExtractSliceOp,
                  InsertSliceOp, ReduceOp, MomentsOp, MaskedOp, ScanOp,
                  CombineOp, SortOp, BucketizeOp, FrexpOp, RandomOp>(
                [&](auto known) { return expand(builder, known); });
    op->replaceAllUsesWith(results);
    op->erase();
  });
}

/// A combiner leaves scans, so those come last.
void expandCollectives(Operation *root, bool keepsNativeSorts) {
  expandIf(root, [&](Operation *op) {
    return !isa<ScanOp>(op) && !(keepsNativeSorts && isNativeSort(op));
  });
  expandIf(root, llvm::IsaPred<ScanOp>);
}

/// Each input of a stored cat goes straight to its own part of the view.
static void storeInParts(StoreOp store) {
  auto cast = store.getValue().getDefiningOp<CastOp>();
  auto cat = (cast ? cast.getInput() : store.getValue()).getDefiningOp<CatOp>();
  if (!cat || store.getMask() || store.getSplit() ||
      (cast && cast.getSaturate()))
    return;
  TileBuilder builder(store);
  SmallVector<Expr> at = getAxes(cat.getType());
  for (Value part : cat.getInputs()) {
    ArrayRef<Expr> shape = getShape(part.getType());
    Value view = ViewOp::create(
        builder, store.getView(), toArrayAttr(store.getContext(), shape),
        toArrayAttr(store.getContext(), at), ValueRange(),
        /*level=*/0);
    StoreOp::create(
        builder,
        cast ? builder.cast(part, getElementType(cast.getType())) : part, view);
    at[cat.getAxis()] = at[cat.getAxis()] + shape[cat.getAxis()];
  }
  store.erase();
}

namespace {
struct ExpandCollectivesPass
    : impl::ExpandCollectivesPassBase<ExpandCollectivesPass> {
  void runOnOperation() override {
    getOperation().walk(storeInParts);
    expandIf(getOperation(), llvm::IsaPred<CombineOp>);
    expandIf(getOperation(), std::not_fn(waitsForTiling));
  }
};
} // namespace

} // namespace tile
