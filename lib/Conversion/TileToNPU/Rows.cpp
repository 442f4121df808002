// Accesses that a DMA can do.

#include "Rows.h"

#include "RowLayout.h"

#include "tile/Analysis/Memory.h"

namespace tile::to_npu {

namespace {
/// The offset and the conditions of an access, as they vary along its axes.
class Analysis {
public:
  Analysis(Facts &facts, IndexedOpInterface op)
      : facts(facts), lanes(getLanes(op.getLaneType())), mask(getMask(op)),
        zero(Expr::getConstant(op->getContext(), 0)) {
    SmallVector<Expr> axes = getAxes(op->getContext(), lanes.size());
    for (auto [axis, count] : llvm::zip_equal(axes, lanes))
      axis = count == 1 ? zero : axis;
    exprs = facts.importExprs(op);
    facts.setAxes(getShape(op.getLaneType()));
    for (Expr &expr : exprs)
      expr = facts.simplify(expr.substitute(ExprKind::Axis, axes));
  }

  /// Makes `columns` run on through all `rows`, if every expression allows.
  bool merge(int64_t rows, int64_t columns) {
    SmallVector<Expr> merged;
    for (Expr expr : exprs) {
      std::optional<Division> slow = split(expr, rows),
                              fast = split(expr, columns);
      if (!slow || !fast || slow->quotient != fast->quotient * lanes[columns])
        return false;
      merged.push_back(slow->rest);
    }
    if (mask)
      return false;
    exprs = merged;
    lanes[columns] *= std::exchange(lanes[rows], 1);
    facts.setAxes(toExprs(zero.getContext(), lanes));
    return true;
  }

  std::optional<Rows> run(int64_t rows, int64_t columns) {
    std::optional<Division> along = split(exprs.front(), columns), down;
    if (!along || !(along->quotient.is(1) || countLanes(columns) == 1) ||
        !(down = split(along->rest, rows)))
      return std::nullopt;

    std::array<int64_t, 2> axes = {rows, columns};
    std::array<Expr, 2> firsts = {zero, zero},
                        ends = {zero + countLanes(rows),
                                zero + countLanes(columns)};
    for (Expr condition : llvm::drop_begin(exprs)) {
      std::optional<Division> first = split(condition, rows),
                              second = split(condition, columns);
      if (!first || !second ||
          !(first->quotient.is(0) || second->quotient.is(0)))
        return std::nullopt;
      bool side = !second->quotient.is(0);
      auto [step, rest] = side ? *second : *first;
      if (!step.asConstant())
        return std::nullopt;
      if (step.getValue() > 0)
        firsts[side] = max(firsts[side], -floorDiv(rest, step));
      else if (step.getValue() < 0)
        ends[side] = min(ends[side], floorDiv(rest, -step) + 1);
      else
        ends[0] = min(ends[0], min(max(rest + 1, 0), 1) * countLanes(rows));
    }
    auto getInterval = [&](size_t side) {
      int64_t all = countLanes(axes[side]);
      Expr first = facts.simplify(min(firsts[side], all));
      return Interval{axes[side], all, first,
                      facts.simplify(max(ends[side] - first, 0))};
    };
    return Rows{getInterval(0), getInterval(1), down->rest, down->quotient};
  }

private:
  int64_t countLanes(int64_t axis) const { return axis < 0 ? 1 : lanes[axis]; }

  /// `expr` as a multiple of the coordinate along `axis`, and a rest.
  std::optional<Division> split(Expr expr, int64_t axis) const {
    if (countLanes(axis) == 1)
      return Division{zero, expr};
    Expr lane = Expr::getAxis(zero.getContext(), axis);
    auto varies = [&](Expr part) {
      return part == lane || (part.is(ExprKind::Variable) &&
                              !isRepeatedAlong(facts.getValue(part), axis));
    };
    Division parts = divideTerms(expr, lane);
    if (parts.quotient.contains(varies) || parts.rest.contains(varies) ||
        (mask && !isRepeatedAlong(mask, axis)))
      return std::nullopt;
    return parts;
  }

  Facts &facts;
  SmallVector<int64_t> lanes;
  Value mask;
  Expr zero;
  SmallVector<Expr> exprs;
};
} // namespace

static bool isPacked(IndexedOpInterface op) {
  return NumberFormat::of(getElementType(op.getLaneType())).isPacked();
}

std::optional<Rows> Rows::of(Facts &facts, IndexedOpInterface op, int64_t rows,
                             int64_t columns) {
  return isPacked(op) ? std::nullopt : Analysis(facts, op).run(rows, columns);
}

std::optional<Rows> Rows::of(Facts &facts, IndexedOpInterface op) {
  Type element = getElementType(op.getLaneType());
  RowLayout layout = RowLayout::of(op.getLaneType(), element);
  int64_t columns = layout.axes.empty() ? -1 : layout.axes.back();
  if (layout.axes.size() > 1 && !isPacked(op)) {
    int64_t rows = layout.axes.end()[-2];
    Analysis analysis(facts, op);
    bool isMerged = layout.strides.end()[-2] == layout.sizes.back() &&
                    analysis.merge(rows, columns);
    if (std::optional<Rows> found =
            analysis.run(isMerged ? -1 : rows, columns)) {
      found->merged = isMerged ? rows : -1;
      return found;
    }
  }
  return of(facts, op, -1, columns);
}

static std::optional<Rows> findMatrix(Facts &facts, IndexedOpInterface op,
                                      bool isTransposed) {
  int64_t last = int64_t(getRank(op.getLaneType())) - 1;
  if (getMask(op) || hasTiles(facts, facts.importExprs(op)))
    return std::nullopt;
  std::optional<Rows> found =
      Rows::of(facts, op, last - !isTransposed, last - isTransposed);
  return found && found->rows.first.is(0) && found->columns.first.is(0)
             ? found
             : std::nullopt;
}

std::optional<Rows> Rows::ofMatrix(Facts &facts, IndexedOpInterface op) {
  // A single column counts as contiguous, but would be a copy for each element.
  bool isColumn = getLanes(op.getLaneType()).back() == 1;
  std::optional<Rows> found = findMatrix(facts, op, isColumn);
  return found ? found : findMatrix(facts, op, !isColumn);
}

std::optional<Rows> Rows::ofProduct(Facts &facts, WriteOp op) {
  std::optional<Rows> found = findMatrix(facts, op, /*isTransposed=*/false);
  return found && found->areSpaced(facts, op.getPointer(),
                                   UINT32_MAX / sizeof(float))
             ? found
             : std::nullopt;
}

bool Rows::areSpaced(Facts &facts, Value pointer, int64_t most) const {
  if (rows.lanes == 1)
    return true;
  // The weakest fact is that the rows of the argument do not overlap.
  Expr longest = constantLike(pitch, columns.lanes);
  if (Value root = getRoot(pointer); root && !facts.prove(pitch - longest))
    for (Expr extent : getShape(root.getType()))
      if (facts.prove(extent - columns.count))
        longest = extent;
  return ensure(facts, pitch - longest) && ensure(facts, -pitch + most);
}

} // namespace tile::to_npu
