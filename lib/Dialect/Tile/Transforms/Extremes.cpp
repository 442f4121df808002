// Recognizes comparisons with an extreme, and makes them cheap.

#include "Extremes.h"

#include "Tiling/DotBlocks.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"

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

/// `mask` less any test of indices that is joined to it last.
static Value skipTest(Value mask) {
  if (!mask || mask.getDefiningOp<TestOp>())
    return {};
  auto both = mask.getDefiningOp<AndOp>();
  return both && both.getRhs().getDefiningOp<TestOp>() ? both.getLhs() : mask;
}

static TestOp getTest(Value mask) {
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

/// The expression whose least value `op` finds, or null. Leaves the facts with
/// its axes.
static Expr getPosition(Facts &facts, ReduceOp op) {
  auto cast = op.getInput().getDefiningOp<CastOp>();
  if (op.getCombiner() != Combiner::Min || !cast ||
      !cast.getInput().getDefiningOp<IndexOp>())
    return {};
  facts.setAxes(op.getInput().getType().getShape());
  return facts.import(cast.getInput());
}

void narrowPositions(Facts &facts) {
  facts.getKernel().walk([&](ReduceOp op) {
    Expr position = getPosition(facts, op);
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

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

void chooseFills(Facts &facts) {
  facts.getKernel().walk([&](ReduceOp op) {
    auto load = skipWidening(op.getInput()).getDefiningOp<LoadOp>();
    if (!load ||
        (op.getCombiner() != Combiner::Max &&
         op.getCombiner() != Combiner::Min) ||
        !readsAllLanes(facts, load))
      return;
    Type element = getElementType(load.getType());
    load.getOtherMutable().assign(TileBuilder(load).constant(
        element, getIdentity(op.getOpcode(), element)));
  });
}

namespace {
/// What a tile holds in the lanes that its one read skips.
struct Fill {
  static std::optional<Fill> of(Value tile, int fuel = 4) {
    Operation *op = tile.getDefiningOp();
    NumberFormat format = NumberFormat::of(getElementType(tile.getType()));
    if (auto read = dyn_cast_if_present<ReadOp>(op)) {
      TypedAttr other =
          read.getOther() ? getConstant(read.getOther()) : TypedAttr();
      if (read.getOther() && !other)
        return std::nullopt;
      return Fill{read, other ? toBits(other) : 0};
    }
    auto cast = dyn_cast_if_present<CastOp>(op);
    if (!fuel || !(cast ? !cast.getSaturate() : isa_and_present<MulOp>(op)))
      return std::nullopt;
    std::optional<Fill> a = of(op->getOperand(0), fuel - 1),
                        b = cast ? a : of(op->getOperand(1), fuel - 1);
    if (!a || !b || a->read != b->read)
      return std::nullopt;
    return Fill{a->read, cast ? convert(a->bits,
                                        NumberFormat::of(getElementType(
                                            cast.getInput().getType())),
                                        format)
                              : evaluate(Mul, format, a->bits, b->bits)};
  }

  ReadOp read;
  Bits bits;
};
} // namespace

/// Whether `tile` holds `value` in its padding, and in the lanes that
/// `conditions` rule out.
static bool holds(Facts &facts, Value tile, TypedAttr value,
                  ArrayRef<Expr> conditions) {
  std::optional<Fill> fill = Fill::of(tile);
  if (!fill || !value || fill->bits != toBits(value))
    return false;
  SmallVector<Expr> given = facts.importExprs(fill->read);
  facts.setAxes(getShape(tile.getType()));
  for (Expr condition : llvm::drop_begin(given))
    facts.assume(condition);
  return llvm::all_of(conditions, [&](Expr condition) {
    return facts.prove(facts.simplify(condition));
  });
}

static bool readsIdentity(Facts &facts, ReduceOp op,
                          ArrayRef<Expr> conditions) {
  // A loop that combines lane by lane keeps the identities in its padding.
  Operation *combine = conditions.empty() ? getLoopedCombine(op) : nullptr;
  Value lanes = combine ? combine->getOperand(1) : op.getInput();
  return holds(facts, lanes, op.getIdentity(), conditions);
}

void dropNeedlessSelect(Facts &facts, SelectOp op) {
  auto test = op->getOperand(0).getDefiningOp<TestOp>();
  Value lanes = op->getOperand(1);
  if (!test || lanes.getType() != op.getType() || !isa<TileType>(op.getType()))
    return;
  SmallVector<Expr> conditions = facts.importExprs(test);
  Value source = lanes;
  if (isTransposedOperand(lanes.getDefiningOp()) &&
      llvm::none_of(test.getIndices().getTypes(), llvm::IsaPred<TileType>)) {
    source = lanes.getDefiningOp()->getOperand(0);
    SmallVector<Expr> axes = getAxes(op.getContext(), getRank(op.getType()));
    std::swap(axes.end()[-2], axes.end()[-1]);
    for (Expr &condition : conditions)
      condition = condition.substitute(ExprKind::Axis, axes);
  }
  if (holds(facts, source, getConstant(op->getOperand(2)), conditions))
    op.replaceAllUsesWith(lanes);
}

bool dropNeedlessMask(Facts &facts, ReduceOp op) {
  TestOp test = getTest(op.getMask());
  SmallVector<Expr> conditions =
      test ? facts.importExprs(test) : SmallVector<Expr>();
  bool isNeedless = readsIdentity(facts, op, conditions);

  // Beside a first lane that is real, one of -inf adds 0 and is not the first.
  std::optional<Comparison> found = Comparison::of(op);
  if (found && !skipTest(found->extreme.getMask()) &&
      readsIdentity(facts, found->extreme, conditions)) {
    ArrayRef<Expr> shape = op.getInput().getType().getShape();
    SmallVector<Expr> first = getAxes(op.getContext(), shape.size());
    for (int64_t axis : op.getAxes()) {
      first[axis] = constantLike(first[axis], 0);
      conditions.push_back(shape[axis] - 1);
    }
    Expr position = getPosition(facts, op);
    facts.setAxes(shape);
    auto atFirst = [&](Expr expr) {
      return expr.substitute(ExprKind::Axis, first);
    };
    isNeedless =
        llvm::all_of(conditions,
                     [&](Expr one) {
                       return facts.prove(facts.simplify(atFirst(one)));
                     }) &&
        (found->isSum()
             ? !NumberFormat::of(getElementType(found->extreme.getType()))
                    .isNarrowFloat()
             : position && facts.prove(position - atFirst(position)));
  }
  if (isNeedless && test) {
    Value rest = skipTest(op.getMask());
    op.getMaskMutable().clear();
    if (rest)
      op.getMaskMutable().assign(rest);
  }
  return isNeedless;
}

} // namespace tile
