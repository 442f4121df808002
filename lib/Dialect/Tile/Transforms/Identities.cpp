// Follows what a read gives its skipped lanes, up to the op that uses them.

#include "Identities.h"

#include "Extremes.h"
#include "Tiling/DotBlocks.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"

namespace tile {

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
    NumberFormat format = getFormat(tile);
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
    return Fill{a->read,
                cast ? convert(a->bits, getFormat(cast.getInput()), format)
                     : evaluate(Opcode::Mul, format, a->bits, b->bits)};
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
    Expr position = getLeastPosition(facts, op);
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
             ? !getFormat(found->extreme).isNarrowFloat()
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
