// Cuts reductions into parts.

#include "Parts.h"

#include "../Extremes.h"
#include "SizeClasses.h"
#include "Strides.h"

#include "tile/Support/Limits.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

using enum Opcode;

Value declareWorkspace(TileBuilder &builder, Type element,
                       ArrayRef<Expr> shape) {
  TileBuilder entry(&builder.getBlock()->front());
  entry.setLoc(builder.getLoc());
  auto workspace =
      DeclareOp::create(entry, ViewType::get(element, shape), Space::Global);
  workspace.setIsDynamic(true);
  return workspace;
}

Value spill(TileBuilder &builder, Value value) {
  Type element = getElementType(value.getType());
  // Programs could not write parts of one byte independently.
  Value stored = NumberFormat::of(element).isPacked()
                     ? builder.cast(value, builder.getF32Type())
                     : value;
  Value workspace = declareWorkspace(builder, getElementType(stored.getType()),
                                     getShape(value.getType()));
  StoreOp::create(builder, stored, workspace);
  return builder.cast(LoadOp::create(builder, stored.getType(), workspace,
                                     Value(), Value(), nullptr),
                      element);
}

ReduceOp findOnlinePartner(ReduceOp op, bool isTotal) {
  std::optional<Comparison> found = Comparison::of(op, /*mayWeigh=*/isTotal);
  // If a mask left no lane, the sum of exponentials would have to be 0.
  bool isOnline =
      found && !(found->isSum() && (op.getMask() || found->isFinite));
  return isOnline ? found->extreme : ReduceOp();
}

namespace {
/// A part has the most contiguous of the reduced axes whole, and a run of the
/// next one.
struct Cut {
  Cut(Facts &facts, ReduceOp op, int64_t lanes) {
    ArrayRef<Expr> shape = op.getInput().getType().getShape();
    SmallVector<int64_t> order =
        orderByStride(Demand::of(facts, op.getInput().getDefiningOp(),
                                 llvm::SmallBitVector(shape.size(), true)));
    auto isReduced = [&](int64_t axis) {
      return llvm::is_contained(op.getAxes(), axis);
    };
    // Leave room for a run of memory along an axis that is kept.
    const TargetDescription &target = TargetDescription::of(op);
    if (!isReduced(order.front())) {
      int64_t most = target.runBytes / 2;
      auto run = int64_t(llvm::PowerOf2Ceil(uint64_t(std::min(
          decideLanes(facts, shape[order.front()], most), double(most)))));
      lanes /= run;
      // Most results have four bytes.
      leastRun = std::min(run, target.leastRunBytes / 4);
    }
    llvm::erase_if(order, std::not_fn(isReduced));
    size_t count = 0;
    for (; count + 1 < order.size(); ++count) {
      double whole = decideLanes(facts, shape[order[count]], lanes / 2);
      if (!std::isfinite(whole))
        break;
      lanes /= int64_t(llvm::PowerOf2Ceil(uint64_t(whole)));
    }
    int64_t cut = order[count];
    while (lanes > 2 && facts.decide(-shape[cut] + lanes) == true)
      lanes /= 2;
    map = LaneMap::cut(shape, cut, std::max<int64_t>(lanes, 2));
    inner = {cut + 1};
    for (auto [position, axis] : llvm::enumerate(order))
      (position < count ? inner : outer).push_back(axis + (axis > cut));
    llvm::sort(inner);
    // The parts' results have lost the inner axes.
    for (int64_t &axis : outer)
      axis -= llvm::count_if(inner, [&](int64_t gone) { return gone < axis; });
    llvm::sort(outer);
  }

  LaneMap map;
  /// The fewest results of one part that a program will combine side by side.
  int64_t leastRun = 1;
  /// The axes that a part reduces, and those that list the parts.
  SmallVector<int64_t> inner, outer;
};
} // namespace

void splitReduction(Facts &facts, CostModel &model, ReduceOp op, bool isTotal) {
  ReduceOp extreme = findOnlinePartner(op, isTotal);
  // An online part leaves two results.
  int64_t results = extreme ? 2 : 1;
  Cut cut(facts, op,
          isTotal ? model.getLargestPart() / results
                  : model.choosePart(op, /*staysOnChip=*/bool(extreme)));
  remark::analysis(op.getLoc(),
                   remark::RemarkOpts::name("parts").category("tile-tiling"))
      << remark::add("the {0} split into parts{1}",
                     isTotal ? "totals are" : "reduction is",
                     extreme ? ", each with its own extreme: one online pass"
                             : "");
  Reindexer reindexer(op.getContext());
  TileBuilder builder(op);
  auto reduceParts = [&](ReduceOp old) -> Value {
    Value input = reindexer.get(old.getInput(), cut.map),
          mask = reindexer.get(old.getMask(), cut.map);
    builder.moveTo(old);
    Value inside =
        testInside(builder, cut.map.shape, reindexer.toIndexing(cut.map.at),
                   old.getInput().getType().getShape());
    return ReduceOp::create(builder, old.getCombiner(), input, cut.inner,
                            /*keep=*/false, builder.both(mask, inside));
  };
  auto combine = [&](ReduceOp old, Value parts, Value mask = {}) {
    auto total = ReduceOp::create(builder, old.getCombiner(), parts, cut.outer,
                                  /*keep=*/false, mask);
    total.setSchedule(Schedule::Split);
    Value kept = old.getKeep() ? spreadOver(builder, total, old.getAxes(),
                                            getShape(old.getType()))
                               : total;
    old.replaceAllUsesWith(kept);
    return total;
  };
  // All steps have the same warps, which a large tile of totals would set.
  auto finish = [&](ReduceOp total) {
    Expr count = builder.expr(results * cut.leastRun);
    for (int64_t axis : total.getAxes())
      count = count * total.getInput().getType().getShape()[axis];
    if (model.getLargestPart() &&
        total.getInput().getType().getRank() < limits::Rank &&
        facts.decide(count - model.getLargestPart() - 1) == true)
      splitReduction(facts, model, total, /*isTotal=*/true);
  };
  if (!extreme)
    return finish(combine(op, spill(builder, reduceParts(op))));

  // All moves up to the extreme, which other ops may use before `op`.
  Comparison comparison = *Comparison::of(op, /*mayWeigh=*/isTotal);
  Type element = getElementType(comparison.getSpread().getType());
  // The reindexer replaces only tiles.
  if (!isa<TileType>(comparison.getSpread().getType())) {
    TileBuilder before(comparison.op);
    comparison.op->setOperand(
        1, BroadcastOp::create(before, comparison.getLanes().getType(),
                               comparison.getSpread(), DenseI64ArrayAttr()));
  }
  Value own = builder.cast(reduceParts(extreme), element);
  reindexer.set(
      comparison.getSpread(), cut.map,
      spreadOver(builder,
                 comparison.isSum() ? avoidInfinity(builder, own) : own,
                 cut.inner, cut.map.shape));
  Value parts = reduceParts(op);
  llvm::SetVector<Operation *> later;
  for (SmallVector<Value> pending = {parts}; !pending.empty();)
    if (Operation *source = pending.pop_back_val().getDefiningOp();
        source && extreme->isBeforeInBlock(source) && later.insert(source))
      llvm::append_range(pending, source->getOperands());
  auto sorted = later.takeVector();
  llvm::sort(sorted,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Operation *source : sorted)
    source->moveBefore(extreme);

  builder.moveTo(extreme);
  own = spill(builder, own);
  parts = spill(builder, parts);
  Value best = spreadOver(
      builder,
      builder.cast(combine(extreme, builder.cast(own, getElementType(
                                                          extreme.getType()))),
                   element),
      cut.outer, getShape(own.getType()));
  if (!comparison.isSum())
    return finish(combine(op, parts, isExtreme(builder, own, best)));
  Value scale = builder.apply(Exp, builder.apply(Sub, {own, best}));
  finish(combine(op, builder.apply(Mul, {parts, scale})));
}

} // namespace tile
