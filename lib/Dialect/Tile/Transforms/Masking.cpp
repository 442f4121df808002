// --tile-masking: padding becomes conditions, and proven conditions go.

#include "Extremes.h"

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile {

#define GEN_PASS_DEF_MASKINGPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

/// What holds of the lanes of `type` that are not padding along `axes`.
static SmallVector<Expr> getRealLanes(Type type, ArrayRef<int64_t> axes) {
  SmallVector<Expr> conditions;
  for (int64_t axis : axes)
    if (cast<TileType>(type).getPadding()[axis])
      conditions.push_back(
          isLess(Expr::getAxis(type.getContext(), axis), getShape(type)[axis]));
  return conditions;
}

static SmallVector<Expr> getRealLanes(Type type) {
  return getRealLanes(type, llvm::to_vector(llvm::seq<int64_t>(getRank(type))));
}

/// Gives `identity` to the lanes of `operand` that are padding or masked.
static void fillUnusedLanes(OpOperand &operand, ArrayRef<int64_t> axes,
                            Value mask, TypedAttr identity) {
  TileBuilder builder(operand.getOwner());
  Value values = operand.get();
  SmallVector<Expr> real = getRealLanes(values.getType(), axes);
  mask = builder.both(mask, real.empty()
                                ? Value()
                                : builder.test({real, {}}, values.getType()));
  if (mask)
    operand.set(builder.apply(
        Opcode::Select,
        {mask, values, builder.constant(identity.getType(), identity)}));
}

/// Where a mask rules out all that one lane of the result combines, it is
/// enough to give that lane the identity afterwards.
static void maskResultInstead(ReduceOp op) {
  auto test = op.getMask() ? op.getMask().getDefiningOp<TestOp>() : TestOp();
  if (!test || !isa<TileType>(op.getType()) ||
      llvm::any_of(test.getIndices().getTypes(), llvm::IsaPred<TileType>))
    return;
  TileBuilder builder(op);
  SmallVector<Expr> kept(op.getInput().getType().getRank());
  for (auto [axis, from] : llvm::enumerate(op.getInputAxes()))
    if (from >= 0)
      kept[from] = builder.axis(int64_t(axis));
  Indexing before{{}, test.getIndices()}, after = before;
  for (Expr condition : test.getConditions())
    if (condition.contains([&](Expr part) {
          return part.is(ExprKind::Axis) && !kept[part.getValue()];
        }))
      before.exprs.push_back(condition);
    else
      after.exprs.push_back(condition.substitute(ExprKind::Axis, kept));
  if (after.exprs.empty())
    return;
  op.getMaskMutable().clear();
  if (!before.exprs.empty())
    op.getMaskMutable().assign(builder.test(before, test.getType()));
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
  builder.setInsertionPointAfter(op);
  Value result = builder.apply(
      Opcode::Select,
      {builder.test(after, op.getType()), op,
       builder.constant(getElementType(op.getType()), op.getIdentity())});
  for (OpOperand *use : uses)
    use->set(result);
}

LogicalResult verifyBoundedTiles(KernelOp kernel) {
  Value unbounded;
  forEachTile(kernel, [&](Value value, TileType tile) {
    if (!unbounded && !countLanes(tile))
      unbounded = value;
  });
  if (unbounded)
    return emitError(unbounded.getLoc())
           << "a thread's tile needs constant extents, found "
           << quote(unbounded.getType());
  return success();
}

static void removePadding(KernelOp kernel) {
  // The users of an extreme go first, while they can still recognize it.
  SmallVector<ReduceOp> reductions;
  kernel.walk([&](ReduceOp op) { reductions.push_back(op); });
  DenseSet<Operation *> hasIdentities;
  Facts facts(kernel);
  kernel.walk([&](SelectOp op) { dropNeedlessSelect(facts, op); });
  for (ReduceOp op : llvm::reverse(reductions))
    if (dropNeedlessMask(facts, op))
      hasIdentities.insert(op);
  llvm::for_each(reductions, simplifyComparison);
  llvm::for_each(reductions, maskResultInstead);

  kernel.walk([&](Operation *op) {
    if (auto reduce = dyn_cast<ReduceOp>(op)) {
      fillUnusedLanes(reduce.getInputMutable(),
                      hasIdentities.contains(op) ? ArrayRef<int64_t>()
                                                 : reduce.getAxes(),
                      reduce.getMask(), reduce.getIdentity());
      reduce.getMaskMutable().clear();
    } else if (auto scan = dyn_cast<ScanOp>(op); scan && scan.getReverse()) {
      fillUnusedLanes(op->getOpOperand(0), int64_t(scan.getAxis()), {},
                      scan.getIdentity());
    } else if (auto dot = dyn_cast<DotOp>(op)) {
      int64_t last = dot.getType().getRank() - 1;
      TypedAttr zero = toAttr(0, dot.getLhs().getType().getElementType());
      for (int64_t side : {0, 1})
        if (Operation *source = op->getOperand(side).getDefiningOp();
            !source || !source->hasTrait<PadsWithZeros>()) {
          fillUnusedLanes(op->getOpOperand(side), last - side, {}, zero);
          // A GPU can copy an operand ahead only if it is a plain read.
          if (auto select = op->getOperand(side).getDefiningOp<SelectOp>();
              select && TargetDescription::of(op).hasThreads())
            dropNeedlessSelect(facts, select);
        }
    } else if (auto gather = dyn_cast<GatherOp>(op)) {
      SmallVector<Expr> exprs = gather.getExprList();
      TileType input = gather.getInput().getType();
      if (!input.isStatic())
        GatherOp::requireInside(exprs, input.getShape());
      gather.setExprsAttr(toArrayAttr(op->getContext(), exprs));
    } else if (isa<ReadOp, WriteOp, AtomicOp>(op)) {
      auto access = cast<IndexedOpInterface>(op);
      // These go first: the others were simplified for real lanes alone.
      SmallVector<Expr> exprs = access.getExprList();
      SmallVector<Expr> real = getRealLanes(access.getLaneType());
      exprs.insert(exprs.begin() + 1, real.begin(), real.end());
      access.setExprsAttr(toArrayAttr(op->getContext(), exprs));
    } else if (auto effect = dyn_cast<EffectOpInterface>(op)) {
      TileBuilder builder(op);
      Type lanes = effect.getLaneType();
      if (SmallVector<Expr> real = getRealLanes(lanes); !real.empty())
        builder.restrict(effect, builder.test({real, {}}, lanes));
    }
  });

  forEachTile(kernel, [&](Value value, TileType tile) {
    if (!tile.isStatic())
      value.setType(TileType::get(tile.getContext(), tile.getElementType(),
                                  toExprs(tile.getContext(), getLanes(tile)),
                                  SmallVector<int64_t>(tile.getRank(), 0),
                                  tile.getLayout()));
  });
}

/// Drops each condition of `op` that the facts imply; with `usesOthers`, also
/// with the help of its other conditions.
static void removeProvenConditions(Facts &facts, IndexedOpInterface op,
                                   bool usesOthers) {
  ArrayRef<Expr> extents = getShape(op.getLaneType());
  Indexing indexing = Indexing::of(op);
  SmallVector<Expr> exprs = facts.importExprs(op);
  unsigned first = op.getFirstCondition();
  auto removeIf = [&](function_ref<bool(size_t)> isProven) {
    for (size_t position = exprs.size(); position-- > first;)
      if (isProven(position)) {
        exprs.erase(exprs.begin() + position);
        indexing.exprs.erase(indexing.exprs.begin() + position);
      }
  };
  facts.setAxes(extents);
  removeIf([&](size_t position) {
    return facts.prove(facts.simplifyCondition(exprs[position]));
  });
  removeIf([&](size_t position) {
    if (!usesOthers)
      return false;
    facts.setAxes(extents);
    for (size_t other : llvm::seq<size_t>(first, exprs.size()))
      if (other != position)
        facts.assume(exprs[other]);
    return exprs.size() > first + 1 && facts.prove(exprs[position]);
  });
  indexing.applyTo(op);
}

void removeProvenConditions(KernelOp kernel) {
  // --tile-vectorize has compared the conditions of each op, before copying it.
  bool usesOthers =
      !kernel.isThreadLevel() || !TargetDescription::of(kernel).hasSIMD();
  Facts facts(kernel);
  kernel.walk([&](IndexedOpInterface op) {
    if (op.getFirstCondition() < op.getExprsAttr().size())
      removeProvenConditions(facts, op, usesOthers);
  });
}

static void explainMasks(KernelOp kernel) {
  // Only a remark that someone wants is worth the analysis.
  if (!kernel.getContext()->getRemarkEngine())
    return;
  Facts facts(kernel);
  kernel.walk([&](IndexedOpInterface op) {
    // The test of a branch masks no lanes.
    if (isa<TestOp>(op) && !isa<TileType>(op.getLaneType()))
      return;
    for (Expr condition : facts.import(op.getConditions(), op.getIndices())) {
      std::string text;
      llvm::raw_string_ostream os(text);
      printCondition(os, facts.toIndexing(condition).exprs.front());
      remark::missed(op.getLoc(),
                     remark::RemarkOpts::name("mask").category("tile-masking"))
          << remark::reason("{0} is not proven", text);
    }
  });
}

namespace {
struct MaskingPass : KernelPass<impl::MaskingPassBase<MaskingPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Materialized;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (failed(verifyBoundedTiles(kernel)))
      return failure();
    removePadding(kernel);
    removeProvenConditions(kernel);
    explainMasks(kernel);
    foldOps(kernel);
    // To a DMA, an edge is only a shorter copy.
    const TargetDescription &target = TargetDescription::of(kernel);
    if (!kernel.isThreadLevel() && !target.hasDMA)
      splitInterior(kernel);
    else if (target.hasSIMD())
      splitVectorLoops(kernel);
    return success();
  }
};
} // namespace

} // namespace tile
