// Strides, merged rows, and the choice among axes.

#include "Order.h"

namespace tile::simd {

/// Shorter rows would leave most of each vector empty.
constexpr int64_t LeastRowLength = 6;

Expr Rows::restrict(Expr expr, int64_t axis) const {
  Expr row = getSymbol(expr.getContext());
  Expr flat = start + Expr::getAxis(expr.getContext(), axis);
  return expr.substitute([&](Expr atom) -> Expr {
    bool isMod = atom.is(ExprKind::Mod);
    if ((!isMod && !atom.is(ExprKind::FloorDiv)) || atom.getLhs() != flat ||
        atom.getRhs() != length)
      return {};
    return isMod ? flat - row * length : row;
  });
}

Order Order::rowMajor(Type tile) {
  return {llvm::to_vector(llvm::seq<int64_t>(getRank(tile))),
          int64_t(getRank(tile)) - 1};
}

Order Order::withInnermost(int64_t axis, Rows merged) const {
  Order order{axes, axis, merged};
  llvm::erase(order.axes, axis);
  order.axes.push_back(axis);
  return order;
}

static Expr getOffset(Facts &facts, Operation *op) {
  auto access = cast<IndexedOpInterface>(op);
  facts.setAxes(getShape(access.getLaneType()));
  return facts.simplify(facts.importExprs(access).front());
}

/// Null if it differs from lane to lane.
static Expr findStride(Facts &facts, Operation *access, const Order &order) {
  MLIRContext *context = access->getContext();
  Expr offset = getOffset(facts, access),
       lane = Expr::getAxis(context, order.vectorAxis);
  if (order.rows)
    offset = order.rows.restrict(offset, order.vectorAxis);
  auto [stride, rest] = divideTerms(offset, lane);
  // A tile of indices stays the same along an axis that it was broadcast to.
  bool isIrregular = rest.contains([&](Expr part) {
    if (!part.is(ExprKind::Variable) || !facts.variesByLane(part))
      return part == lane;
    auto broadcast = facts.getValue(part).getDefiningOp<BroadcastOp>();
    return !broadcast ||
           llvm::is_contained(broadcast.getResultAxes(), order.vectorAxis);
  });
  return isIrregular ? Expr() : stride;
}

std::optional<int64_t> getStride(Facts &facts, Operation *access,
                                 const Order &order) {
  Expr stride = findStride(facts, access, order);
  return stride ? stride.asConstant() : std::nullopt;
}

/// The same, where a variant may fix a stride that is small in its example.
static std::optional<int64_t> fixStride(Facts &facts, Operation *access,
                                        const Order &order) {
  Expr stride = findStride(facts, access, order);
  std::optional<int64_t> value =
      stride ? facts.getExample(stride) : std::nullopt;
  if (isShuffled(value) && !stride.asConstant()) {
    facts.require(stride - *value);
    facts.require(-stride + *value);
  }
  return getStride(facts, access, order);
}

/// A variant states on which side of the least length its rows are.
static bool isLongEnough(Facts &facts, Expr length) {
  Expr isLong = length - LeastRowLength;
  if (facts.getKernel().getExample() && !Facts::variesInLaunch(length))
    facts.require(facts.canRequire(isLong) ? isLong : -isLong - 1);
  return facts.prove(isLong);
}

Rows findRows(Facts &facts, Operation *access, int64_t axis) {
  Rows rows;
  getOffset(facts, access).visit([&](Expr atom) {
    if (rows || !atom.is(ExprKind::Mod))
      return;
    Expr start = atom.getLhs() - Expr::getAxis(atom.getContext(), axis);
    if (!facts.variesByLane(start) && !facts.variesByLane(atom.getRhs()) &&
        isLongEnough(facts, atom.getRhs()))
      rows = {start, atom.getRhs()};
  });
  return rows;
}

/// An axis of a few lanes is passed over for a longer one if `isPicky`.
static std::optional<Order> findOrder(Facts &facts, Operation *access,
                                      const Order &order, bool isPicky) {
  SmallVector<int64_t> lanes =
      getLanes(cast<IndexedOpInterface>(access).getLaneType());
  for (int64_t axis : llvm::reverse(order.axes)) {
    if (lanes[axis] == 1 || (isPicky && lanes[axis] <= MaxShuffledStride))
      continue;
    Order trial = order.withInnermost(axis, findRows(facts, access, axis));
    std::optional<int64_t> stride =
        (isPicky ? fixStride : getStride)(facts, access, trial);
    if (stride != 0 && isShuffled(stride))
      return trial;
  }
  return std::nullopt;
}

std::optional<Order> findCheapOrder(Facts &facts, Operation *access,
                                    const Order &order) {
  std::optional<Order> found =
      findOrder(facts, access, order, /*isPicky=*/true);
  return found ? found : findOrder(facts, access, order, /*isPicky=*/false);
}

/// As the outer loop, the vector axis does its index arithmetic once.
static Order withOuterVectors(Order order) {
  llvm::erase(order.axes, order.vectorAxis);
  order.axes.insert(order.axes.begin(), order.vectorAxis);
  return order;
}

Order chooseOrder(Facts &facts, const LaneGroup &group) {
  TileType type = group.getType();
  Order order = Order::rowMajor(type);
  if (DenseI64ArrayAttr stated = getStatedOrder(group))
    order.axes.assign(stated.asArrayRef().rbegin(), stated.asArrayRef().rend());
  auto candidates =
      llvm::filter_to_vector(llvm::reverse(order.axes), [&](int64_t axis) {
        return type.getLanes(axis) > 1;
      });
  if (candidates.empty())
    return order;
  if (group.accesses.empty())
    return order.withInnermost(candidates.front());

  // A read can be transposed on its way, but a write would be a scatter.
  auto accesses = llvm::filter_to_vector(group.accesses, isStore);
  llvm::copy_if(group.accesses, std::back_inserter(accesses),
                std::not_fn(isStore));
  constexpr int64_t FewLanes = 32;
  for (Operation *access : accesses)
    if (std::optional<Order> found = findCheapOrder(facts, access, order)) {
      bool isIrregular = found->rows || getStride(facts, access, *found) > 1;
      return isIrregular && countLanes(type) <=
                                FewLanes * *type.getLanes(found->vectorAxis)
                 ? withOuterVectors(*found)
                 : *found;
    }

  // All accesses gather, so the longest axis is the best at filling vectors.
  order.vectorAxis = *llvm::max_element(candidates, [&](int64_t a, int64_t b) {
    return type.getLanes(a) < type.getLanes(b);
  });
  return withOuterVectors(order);
}

} // namespace tile::simd
