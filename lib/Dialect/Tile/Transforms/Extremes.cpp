// Recognizes comparisons with an extreme, and makes them cheap.

#include "Extremes.h"

namespace tile {

using enum Opcode;

Value isExtreme(TileBuilder &builder, Value lanes, Value extreme) {
  Value isEqual = builder.apply(Eq, {lanes, extreme});
  if (!isa<FloatType>(getElementType(lanes.getType())))
    return isEqual;
  return builder.apply(Or, {isEqual, builder.apply(Ne, {lanes, lanes})});
}

static TypedAttr getLowestFinite(Type element) {
  return FloatAttr::get(
      element, APFloat::getLargest(cast<FloatType>(element).getFloatSemantics(),
                                   /*Negative=*/true));
}

Value avoidInfinity(TileBuilder &builder, Value maximum) {
  Type element = getElementType(maximum.getType());
  return builder.apply(
      Max, {maximum, builder.constant(element, getLowestFinite(element))});
}

Value spreadOver(TileBuilder &builder, Value reduced, ArrayRef<int64_t> axes,
                 Type lanes) {
  bool keeps = getRank(reduced.getType()) == getRank(lanes);
  SmallVector<int64_t> along = llvm::filter_to_vector(
      llvm::seq<int64_t>(getRank(lanes)),
      [&](int64_t axis) { return keeps || !llvm::is_contained(axes, axis); });
  return BroadcastOp::create(
      builder, withElementType(lanes, getElementType(reduced.getType())),
      reduced, builder.getDenseI64ArrayAttr(along));
}

//===----------------------------------------------------------------------===//
// Recognizing
//===----------------------------------------------------------------------===//

Value skipWidening(Value value) {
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

Value skipTest(Value mask) {
  if (!mask || mask.getDefiningOp<TestOp>())
    return {};
  auto both = mask.getDefiningOp<AndOp>();
  return both && both.getRhs().getDefiningOp<TestOp>() ? both.getLhs() : mask;
}

TestOp getTest(Value mask) {
  if (skipTest(mask) == mask)
    return {};
  auto both = mask.getDefiningOp<AndOp>();
  return (both ? both.getRhs() : mask).getDefiningOp<TestOp>();
}

/// The reduction of the compared lanes, over the axes of `user`, that is
/// repeated over those axes again.
static ReduceOp findExtreme(ReduceOp user, Comparison &comparison) {
  Value spread = comparison.getSpread();
  auto along = llvm::to_vector(llvm::seq<int64_t>(getRank(spread.getType())));
  while (auto broadcast = skipWidening(spread).getDefiningOp<BroadcastOp>()) {
    along = llvm::map_to_vector(broadcast.getResultAxes(), [&](int64_t axis) {
      return axis < 0 ? axis : along[axis];
    });
    spread = broadcast.getInput();
  }
  if (auto finite = spread.getDefiningOp<MaxOp>();
      finite && comparison.isSum() &&
      getConstant(finite.getRhs()) ==
          getLowestFinite(getElementType(spread.getType())))
    spread = finite.getLhs(), comparison.isFinite = true;
  auto extreme = skipWidening(spread).getDefiningOp<ReduceOp>();
  if (!extreme || extreme.getAxes() != user.getAxes() ||
      skipWidening(extreme.getInput()) != skipWidening(comparison.getLanes()) ||
      extreme->getBlock() != user->getBlock())
    return {};
  for (auto [axis, from] : llvm::zip_equal(along, extreme.getInputAxes()))
    if (axis >= 0 && axis != from)
      return {};
  return extreme;
}

/// The equality in what `isExtreme` builds.
static Operation *findEquality(Value mask) {
  auto either = mask.getDefiningOp<OrOp>();
  auto isEqual = (either ? either.getLhs() : mask).getDefiningOp<EqOp>();
  if (!isEqual)
    return nullptr;
  Value lanes = isEqual.getLhs();
  auto isNaN = either ? either.getRhs().getDefiningOp<NeOp>() : NeOp();
  bool matches =
      isNaN ? isNaN.getLhs() == lanes && isNaN.getRhs() == lanes
            : !either && !isa<FloatType>(getElementType(lanes.getType()));
  return matches ? isEqual : nullptr;
}

std::optional<Comparison> Comparison::of(ReduceOp op, bool mayWeigh) {
  Comparison found = {};
  Value mask = skipTest(op.getMask()), given;
  Type element = getElementType(op.getType());
  auto weighed = mayWeigh ? op.getInput().getDefiningOp<MulOp>() : MulOp();
  Value terms = weighed ? weighed.getRhs() : Value(op.getInput());
  if (auto exp = terms.getDefiningOp<ExpOp>()) {
    if (op.getCombiner() == Combiner::Sum && !mask &&
        (element.isF32() || element.isF64()))
      found.op = exp->getOperand(0).getDefiningOp<SubOp>();
  } else if (mask && op.getCombiner() == Combiner::Min) {
    auto both = mask.getDefiningOp<AndOp>();
    given = both ? both.getLhs() : Value();
    found.isExtreme = both ? both.getRhs() : mask;
    found.op = findEquality(found.isExtreme);
  }
  if (!found.op || !isa<TileType>(found.getLanes().getType()) ||
      !(found.extreme = findExtreme(op, found)))
    return std::nullopt;
  // The extreme must be of just the lanes that count.
  Value other = found.extreme.getMask();
  TestOp own = getTest(op.getMask()), theirs = getTest(other);
  bool hasSameLanes = (!own && other == given) ||
                      (own && theirs && skipTest(other) == given &&
                       own.getExprs() == theirs.getExprs() &&
                       llvm::equal(own.getIndices(), theirs.getIndices()));
  bool isOrder =
      found.extreme.getCombiner() == Combiner::Max ||
      (found.extreme.getCombiner() == Combiner::Min && !found.isSum());
  return hasSameLanes && isOrder ? std::optional(found) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

Expr getLeastPosition(Facts &facts, ReduceOp op) {
  auto cast = op.getInput().getDefiningOp<CastOp>();
  if (op.getCombiner() != Combiner::Min || !cast ||
      !cast.getInput().getDefiningOp<IndexOp>())
    return {};
  facts.setAxes(op.getInput().getType().getShape());
  return facts.import(cast.getInput());
}

void narrowPositions(Facts &facts) {
  facts.getKernel().walk([&](ReduceOp op) {
    Expr position = getLeastPosition(facts, op);
    if (!position || !getElementType(op.getType()).isUnsignedInteger(64))
      return;
    Expr least = facts.getLeastOfLanes(position),
         negated = facts.getLeastOfLanes(-position);
    if (!least || !negated || Facts::variesInLaunch(negated) ||
        !facts.prove(least) || facts.decide(negated + INT32_MAX) != true)
      return;
    TileBuilder builder(op);
    auto narrow = ReduceOp::create(
        builder, Combiner::Min,
        builder.cast(op.getInput().getDefiningOp()->getOperand(0),
                     builder.getIntegerType(32, false)),
        op.getAxes(), op.getKeep(), op.getMask());
    narrow.setScheduleAttr(op.getScheduleAttr());
    // By way of a signed number, the identity stays all ones.
    op.replaceAllUsesWith(
        builder.cast(builder.cast(narrow, builder.getI32Type()),
                     getElementType(op.getType())));
    op.erase();
  });
}

/// A lane is the maximum, or NaN, unless it is at most the float just below the
/// maximum. Below -inf that is NaN; and beside a NaN, +inf leaves only those.
void simplifyComparison(ReduceOp op) {
  std::optional<Comparison> found = Comparison::of(op);
  if (!found || found->isSum() || !found->isExtreme.getDefiningOp<OrOp>())
    return;
  TileBuilder builder(found->isExtreme.getDefiningOp());
  Type element = getElementType(found->getLanes().getType());
  element = element.isF64() ? element : builder.getF32Type();
  unsigned width = element.getIntOrFloatBitWidth();
  Type integer = builder.getIntegerType(width);
  bool isMax = found->extreme.getCombiner() == Combiner::Max;
  auto orient = [&](Value value) {
    return isMax ? value : builder.apply(Neg, value);
  };
  Value top = orient(builder.cast(found->extreme, element));
  Value bits = builder.bitcast(top, integer), one = builder.integer(integer, 1);
  Value sign =
      builder.constant(integer, toAttr(Bits(1) << (width - 1), integer));
  Value below = builder.apply(
      Select, {builder.apply(Gt, {top, builder.constant(element, 0.0)}),
               builder.apply(Sub, {bits, one}),
               builder.apply(Add, {builder.apply(Or, {bits, sign}), one})});
  Value limit =
      orient(builder.apply(Select, {builder.apply(Ne, {top, top}),
                                    builder.constant(element, HUGE_VAL),
                                    builder.bitcast(below, element)}));
  Value lanes = builder.cast(found->getLanes(), element);
  Value isWorse = builder.apply(
      isMax ? Le : Ge,
      {lanes, spreadOver(builder, limit, op.getAxes(), lanes.getType())});
  found->isExtreme.replaceUsesWithIf(
      builder.apply(Not, isWorse), [&](OpOperand &use) {
        Operation *user = use.getOwner();
        return user == op || (user->hasOneUse() && *user->user_begin() == op);
      });
}

} // namespace tile
