// Cuts reductions and scans into parts.

#include "Parts.h"

#include "../Expansions.h"
#include "Scheduling.h"
#include "SizeClasses.h"
#include "Strides.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

using enum Opcode;

Value spill(TileBuilder &builder, Value value) {
  Type element = getElementType(value.getType());
  // Programs could not write parts of one byte independently.
  Value stored = NumberFormat::of(element).isPacked()
                     ? builder.cast(value, builder.getF32Type())
                     : value;
  auto kernel = value.getParentRegion()->getParentOfType<KernelOp>();
  TileBuilder entry(&kernel.getBody().front().front());
  entry.setLoc(builder.getLoc());
  auto workspace =
      DeclareOp::create(entry,
                        ViewType::get(getElementType(stored.getType()),
                                      getShape(value.getType())),
                        Space::Global);
  workspace.setIsDynamic(true);
  StoreOp::create(builder, stored, workspace);
  return builder.cast(LoadOp::create(builder, stored.getType(), workspace,
                                     Value(), Value(), nullptr),
                      element);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Looks through casts that change no value.
static Value skipWidening(Value value) {
  while (auto cast = value.getDefiningOp<CastOp>()) {
    auto from = dyn_cast<FloatType>(getElementType(cast.getInput().getType()));
    auto to = dyn_cast<FloatType>(getElementType(value.getType()));
    if (!from || !to ||
        !APFloat::isRepresentableBy(from.getFloatSemantics(),
                                    to.getFloatSemantics()))
      break;
    value = cast.getInput();
  }
  return value;
}

/// The reduction of `lanes`, over the axes of `user`, that `spread` repeats
/// over those axes again.
static ReduceOp findExtreme(ReduceOp user, Value lanes, Value spread) {
  SmallVector<int64_t> along =
      llvm::to_vector(llvm::seq<int64_t>(getRank(spread.getType())));
  while (auto broadcast = skipWidening(spread).getDefiningOp<BroadcastOp>()) {
    along = llvm::map_to_vector(broadcast.getResultAxes(), [&](int64_t axis) {
      return axis < 0 ? axis : along[axis];
    });
    spread = broadcast.getInput();
  }
  auto extreme = skipWidening(spread).getDefiningOp<ReduceOp>();
  if (!extreme || extreme.getAxes() != user.getAxes() ||
      skipWidening(extreme.getInput()) != skipWidening(lanes) ||
      extreme->getBlock() != user->getBlock())
    return {};
  for (auto [axis, from] : llvm::zip_equal(along, extreme.getInputAxes()))
    if (axis >= 0 && axis != from)
      return {};
  return extreme;
}

/// The `x - max` of a sum of exponentials, or the `x == max` of a position.
static Operation *findComparison(ReduceOp op) {
  if (auto exp = op.getInput().getDefiningOp<ExpOp>()) {
    Type element = getElementType(op.getType());
    bool isSum = op.getCombiner() == Combiner::Sum && !op.getMask() &&
                 (element.isF32() || element.isF64());
    return isSum ? exp->getOperand(0).getDefiningOp<SubOp>() : nullptr;
  }
  Value mask = op.getMask();
  if (!mask || op.getCombiner() != Combiner::Min)
    return nullptr;
  if (auto both = mask.getDefiningOp<AndOp>())
    mask = both.getRhs();
  if (auto either = mask.getDefiningOp<OrOp>()) {
    auto isNaN = either.getRhs().getDefiningOp<NeOp>();
    auto isEqual = either.getLhs().getDefiningOp<EqOp>();
    return isNaN && isEqual && isNaN.getLhs() == isNaN.getRhs() &&
                   isNaN.getLhs() == isEqual.getLhs()
               ? isEqual
               : nullptr;
  }
  auto isEqual = mask.getDefiningOp<EqOp>();
  return isEqual && !isa<FloatType>(getElementType(isEqual.getLhs().getType()))
             ? isEqual
             : nullptr;
}

ReduceOp findOnlinePartner(ReduceOp op) {
  Operation *comparison = findComparison(op);
  if (!comparison || !isa<TileType>(comparison->getOperand(0).getType()))
    return {};
  ReduceOp extreme =
      findExtreme(op, comparison->getOperand(0), comparison->getOperand(1));
  if (!extreme)
    return {};
  // A position counts just the lanes that its extreme does.
  auto both = op.getMask() ? op.getMask().getDefiningOp<AndOp>() : AndOp();
  bool matches = extreme.getMask() == (both ? both.getLhs() : Value()) &&
                 (extreme.getCombiner() == Combiner::Max ||
                  (extreme.getCombiner() == Combiner::Min && op.getMask()));
  return matches ? extreme : ReduceOp();
}

void narrowPositions(Facts &facts) {
  facts.getKernel().walk([&](ReduceOp op) {
    auto cast = op.getInput().getDefiningOp<CastOp>();
    if (op.getCombiner() != Combiner::Min || !cast ||
        !getElementType(op.getType()).isUnsignedInteger(64) ||
        !cast.getInput().getDefiningOp<IndexOp>())
      return;
    facts.setAxes(op.getInput().getType().getShape());
    Expr position = facts.import(cast.getInput());
    Expr least = facts.getLeastOfLanes(position),
         negated = facts.getLeastOfLanes(-position);
    if (!least || !negated || Facts::variesInLaunch(negated) ||
        !facts.prove(least) || facts.decide(negated + INT32_MAX) != true)
      return;
    TileBuilder builder(op);
    auto narrow = ReduceOp::create(
        builder, Combiner::Min,
        builder.cast(cast.getInput(), builder.getIntegerType(32, false)),
        op.getAxes(), op.getKeep(), op.getMask());
    narrow.setScheduleAttr(op.getScheduleAttr());
    // By way of a signed number, the identity stays all ones.
    op.replaceAllUsesWith(
        builder.cast(builder.cast(narrow, builder.getI32Type()),
                     getElementType(op.getType())));
    op.erase();
  });
}

/// The lanes `shape`, with `axis` cut into parts of `size`: first the number of
/// the part, and then the place in it.
static LaneMap cutAxis(ArrayRef<Expr> shape, int64_t axis, int64_t size) {
  LaneMap map{llvm::to_vector(shape),
              getAxes(shape[0].getContext(), shape.size() + 1)};
  Expr length = constantLike(shape[0], size);
  map.shape[axis] = ceilDiv(shape[axis], length);
  map.shape.insert(map.shape.begin() + axis + 1, length);
  map.at[axis] = map.at[axis] * size + map.at[axis + 1];
  map.at.erase(map.at.begin() + axis + 1);
  return map;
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
    if (!isReduced(order.front()))
      lanes /= int64_t(llvm::PowerOf2Ceil(uint64_t(std::min(
          decideLanes(facts, shape[order.front()], target.runBytes / 2),
          double(target.runBytes / 2)))));
    llvm::erase_if(order, std::not_fn(isReduced));
    size_t count = 0;
    for (; count + 1 < order.size(); ++count) {
      double whole = decideLanes(facts, shape[order[count]], lanes / 2);
      if (!std::isfinite(whole))
        break;
      lanes /= int64_t(llvm::PowerOf2Ceil(uint64_t(whole)));
    }
    int64_t cut = order[count];
    map = cutAxis(shape, cut, std::max<int64_t>(lanes, 2));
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
  /// The axes that a part reduces, and those that list the parts.
  SmallVector<int64_t> inner, outer;
};
} // namespace

/// Repeats `reduced` over the `axes` of `lanes` that it lacks.
static Value spread(TileBuilder &builder, Value reduced, ArrayRef<int64_t> axes,
                    ArrayRef<Expr> lanes) {
  SmallVector<int64_t> along = llvm::filter_to_vector(
      llvm::seq<int64_t>(lanes.size()),
      [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
  return BroadcastOp::create(
      builder, getDataType(getElementType(reduced.getType()), lanes), reduced,
      builder.getDenseI64ArrayAttr(along));
}

void splitReduction(Facts &facts, CostModel &model, ReduceOp op) {
  ReduceOp extreme = findOnlinePartner(op);
  Cut cut(facts, op, model.choosePart(op, /*staysOnChip=*/bool(extreme)));
  remark::analysis(op.getLoc(),
                   remark::RemarkOpts::name("parts").category("tile-tiling"))
      << remark::add("the reduction is split into parts{0}",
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
  auto combine = [&](ReduceOp old, Value parts, Value mask = {}) -> Value {
    auto total = ReduceOp::create(builder, old.getCombiner(), parts, cut.outer,
                                  /*keep=*/false, mask);
    total.setSchedule(Schedule::Split);
    Value kept = old.getKeep() ? spread(builder, total, old.getAxes(),
                                        getShape(old.getType()))
                               : total;
    old.replaceAllUsesWith(kept);
    return total;
  };
  if (!extreme) {
    combine(op, spill(builder, reduceParts(op)));
    return;
  }

  // All moves up to the extreme, which other ops may use before `op`.
  Operation *comparison = findComparison(op);
  Type element = getElementType(comparison->getOperand(1).getType());
  Value own = builder.cast(reduceParts(extreme), element), reference = own;
  // The exponentials of a part that is all -inf must be 0, and not NaN.
  if (isa<SubOp>(comparison))
    reference = builder.apply(
        Max,
        {own, builder.constant(
                  element,
                  FloatAttr::get(
                      element, APFloat::getLargest(
                                   cast<FloatType>(element).getFloatSemantics(),
                                   /*Negative=*/true)))});
  Value repeated = spread(builder, reference, cut.inner, cut.map.shape);
  reindexer.set(comparison->getOperand(1), cut.map, repeated);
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
  Value best =
      spread(builder,
             builder.cast(
                 combine(extreme,
                         builder.cast(own, getElementType(extreme.getType()))),
                 element),
             cut.outer, getShape(own.getType()));
  if (isa<SubOp>(comparison))
    combine(
        op,
        builder.apply(
            Mul, {parts, builder.apply(Exp, builder.apply(Sub, {own, best}))}));
  else
    combine(op, parts, isExtreme(builder, own, best));
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

static Value reduceLike(TileBuilder &builder, ScanOp scan) {
  return ReduceOp::create(builder, *scan.getCombiner(), scan->getOperand(0),
                          int64_t(scan.getAxis()), /*keep=*/false);
}

void splitScans(Operation *effect, int64_t axis, int64_t size) {
  Reindexer reindexer(effect->getContext());
  reindexer.scanInParts([&](ScanOp old, ScanOp part, const LaneMap &map) {
    TileBuilder builder(part);
    auto inner = int64_t(part.getAxis());
    if (Value inside =
            testInside(builder, map.shape, reindexer.toIndexing(map.at),
                       getShape(old.getType(0))))
      part->setOperand(
          0, builder.apply(Select, {inside, part->getOperand(0),
                                    builder.constant(part.getType(0),
                                                     part.getIdentity())}));
    Value totals = spill(builder, reduceLike(builder, part));
    totals = spill(builder, ScanOp::create(builder, *part.getCombiner(), totals,
                                           inner - 1, part.getReverse())
                                .getResult(0));
    Indexing previous{getAxes(part.getContext(), map.shape.size() - 1), {}};
    previous.exprs[inner - 1] =
        previous.exprs[inner - 1] + (part.getReverse() ? 1 : -1);
    Value before = builder.gather(
        totals, previous, totals.getType(),
        builder.constant(getElementType(totals.getType()), part.getIdentity()));
    builder.setInsertionPointAfter(part);
    return SmallVector<Value>{builder.apply(
        part.getOpcode(),
        {spread(builder, before, inner, map.shape), part.getResult(0)})};
  });
  remark::analysis(effect->getLoc(),
                   remark::RemarkOpts::name("parts").category("tile-tiling"))
      << remark::add("the scan is split into parts of {0}", size);
  reindexer.replace(effect, cutAxis(getShape(getLaneType(effect)), axis, size));
}

ScanLoop::ScanLoop(Reindexer &reindexer, Block &block, Expr extent,
                   int64_t size, bool reverse)
    : block(block) {
  // The block that overhangs comes last, so its extra lanes reach no real one.
  Expr step = constantLike(extent, size);
  bounds.exprs = {constantLike(extent, 0), extent, step};
  if (reverse)
    bounds.exprs = {extent - size, -step, -step};
  start = reindexer.getVariable(
      makePlaceholder(IndexType::get(extent.getContext())));
  reindexer.scanInParts(
      [this](ScanOp, ScanOp part, const LaneMap &) { return finish(part); });
}

Value ScanLoop::makePlaceholder(Type type) {
  TileBuilder builder(&block.front());
  return placeholders.emplace_back(
      UnrealizedConversionCastOp::create(builder, type, ValueRange())
          .getResult(0));
}

SmallVector<Value> ScanLoop::finish(ScanOp part) {
  TileBuilder builder(part), entry(&block.front());
  builder.setInsertionPointAfter(part);
  auto axis = int64_t(part.getAxis());
  ArrayRef<Expr> shape = getShape(part.getType(0));
  SmallVector<Expr> others(shape);
  others.erase(others.begin() + axis);
  SmallVector<Value> before;
  for (Type type : part.getResultTypes()) {
    type = getDataType(getElementType(type), others);
    inits.push_back(part.getCombiner()
                        ? entry.constant(type, part.getIdentity())
                        : entry.integer(type, 0));
    before.push_back(spread(builder, makePlaceholder(type), axis, shape));
  }
  if (part.getCombiner()) {
    nexts.push_back(builder.apply(
        part.getOpcode(), {placeholders.back(), reduceLike(builder, part)}));
    return {builder.apply(part.getOpcode(), {before[0], part.getResult(0)})};
  }

  // A region has no identity, so the first block leaves out what is carried.
  Indexing isLater;
  isLater.exprs = {isDifferent(isLater.getVariable(placeholders.front()),
                               bounds.exprs.front())};
  Value hasCarry = builder.test(isLater);
  SmallVector<Value> results =
      applyRegion(builder, part.getBody(), before, part.getResults());
  Indexing last{getAxes(part.getContext(), others.size()), {}};
  last.exprs.insert(last.exprs.begin() + axis,
                    part.getReverse() ? builder.expr(0) : shape[axis] - 1);
  for (auto [result, alone] : llvm::zip_equal(results, part.getResults())) {
    result = builder.apply(Select, {hasCarry, result, alone});
    nexts.push_back(builder.gather(
        result, last, getDataType(getElementType(result.getType()), others)));
  }
  return results;
}

void ScanLoop::close() {
  DenseSet<Value> varying(placeholders.begin(), placeholders.end());
  SmallVector<Operation *> inside;
  for (Operation &op : block.without_terminator()) {
    bool varies = false;
    forEachUsedValue(&op,
                     [&](Value used) { varies |= varying.contains(used); });
    if (varies) {
      inside.push_back(&op);
      varying.insert_range(op.getResults());
    }
  }
  TileBuilder builder(block.getTerminator());
  builder.setLoc(inside.back()->getLoc());
  ForOp loop =
      builder.loop(bounds, inits, [&](Value, ValueRange) { return nexts; });
  Block &body = loop.getBody().front();
  for (Operation *op : inside)
    op->moveBefore(body.getTerminator());
  for (auto [placeholder, argument] :
       llvm::zip_equal(placeholders, body.getArguments())) {
    placeholder.replaceAllUsesWith(argument);
    placeholder.getDefiningOp()->erase();
  }
}

} // namespace tile
