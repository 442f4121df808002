// The ops in which the lanes of one thread meet.

#include "Scalarizer.h"

namespace tile::scalar {

/// The least position among the `lanes` that `op` selects. Where those are a
/// constant apart, that takes one select for each. Otherwise null.
Value Scalarizer::findFirst(ReduceOp op, ArrayRef<int64_t> lanes) {
  auto select = op.getInput().getDefiningOp<SelectOp>();
  auto cast = select ? select->getOperand(1).getDefiningOp<CastOp>() : CastOp();
  auto index = cast ? cast.getInput().getDefiningOp<IndexOp>() : IndexOp();
  Type element = getElementType(op.getType());
  if (!index || op.getOpcode() != Opcode::Min ||
      !element.isUnsignedInteger(32) || lanes.empty() ||
      getConstant(select->getOperand(2)) != op.getIdentity())
    return {};
  Expr position = getExprs(index).front();
  if (!facts.getRange(position).isWithin(0, UINT32_MAX - 1))
    return {};
  Value none = scalars.constant(op.getIdentity()), found = none;
  Expr first = atLane(position, index.getType(), lanes.front());
  int64_t later = INT64_MAX;
  for (int64_t flat : llvm::reverse(lanes)) {
    std::optional<int64_t> distance =
        (atLane(position, index.getType(), flat) - first).asConstant();
    if (!distance || std::exchange(later, *distance) < *distance)
      return {};
    found = scalars.apply(
        Opcode::Select, {getLane(select->getOperand(0), flat),
                         scalars.constant(toAttr(*distance, element)), found});
  }
  return scalars.apply(
      Opcode::Select,
      {scalars.apply(Opcode::Eq, {found, none}), none,
       scalars.apply(Opcode::Add, {getLane(cast, lanes.front()), found})});
}

void Scalarizer::rewriteReduce(ReduceOp op) {
  Point from = getLanes(op.getInput().getType()), to = getLanes(op.getType());
  SmallVector<Point> groups(count(op.getType()));
  for (int64_t flat : llvm::seq(count(op.getInput().getType())))
    groups[toFlat(project(toPoint(flat, from), op.getInputAxes()), to)]
        .push_back(flat);
  // A tree has short chains of dependences, and small rounding errors.
  auto combine = [&](this auto &self, ArrayRef<int64_t> lanes) -> Value {
    if (lanes.size() < 2)
      return lanes.empty() ? scalars.constant(op.getIdentity())
                           : getLane(op.getInput(), lanes.front());
    size_t half = lanes.size() / 2;
    return scalars.apply(op.getOpcode(), {self(lanes.take_front(half)),
                                          self(lanes.drop_front(half))});
  };
  defineLanes(op, [&](int64_t flat) {
    Value first = findFirst(op, groups[flat]);
    return first ? first : combine(groups[flat]);
  });
}

void Scalarizer::rewriteScan(ScanOp op) {
  Point shape = getLanes(op.getType(0));
  int64_t length = shape[op.getAxis()],
          step = llvm::product_of(ArrayRef(shape).drop_front(op.getAxis() + 1));
  Values lanes = lists.at(op->getOperand(0));
  for (int64_t number : llvm::seq<int64_t>(lanes.size())) {
    if (number / step % length == 0)
      continue;
    int64_t flat =
        op.getReverse() ? int64_t(lanes.size()) - 1 - number : number;
    Value earlier = lanes[op.getReverse() ? flat + step : flat - step];
    lanes[flat] = scalars.apply(op.getOpcode(), {earlier, lanes[flat]});
  }
  define(op.getResults(), lanes);
}

void Scalarizer::rewriteDot(DotOp op) {
  Type element = op.getType().getElementType();
  Point shape = getLanes(op.getType());
  int64_t depth = getLanes(op.getLhs().getType()).back();
  int64_t columns = shape.back(), rows = shape[shape.size() - 2];
  defineLanes(op, [&](int64_t flat) {
    return op.getAcc() ? getLane(op.getAcc(), flat)
                       : scalars.constant(toAttr(0, element));
  });
  Values &sums = lists[op];
  for (int64_t k : llvm::seq(depth))
    for (int64_t flat : llvm::seq<int64_t>(sums.size())) {
      int64_t row = flat / columns, batch = row / rows;
      Value a = getLane(op.getLhs(), row * depth + k);
      Value b =
          getLane(op.getRhs(), (batch * depth + k) * columns + flat % columns);
      sums[flat] =
          scalars.apply(Opcode::Fma, {scalars.cast(a, element),
                                      scalars.cast(b, element), sums[flat]});
    }
}

/// Registers have no addresses, so an index that is not constant takes a
/// select for each lane that it might name.
void Scalarizer::rewriteGather(GatherOp op) {
  TileType input = op.getInput().getType();
  SmallVector<Expr> exprs = getExprs(op);
  GatherOp::requireInside(exprs, input.getShape());
  Expr position = ravel(op.getContext(), exprs, input.getShape());
  defineLanes(op, [&](int64_t flat) {
    Value other = op.getOther()
                      ? getLane(op.getOther(), flat)
                      : scalars.constant(toAttr(0, input.getElementType()));
    Expr at = atLane(position, op.getType(), flat);
    Range range = facts.getRange(at);
    Value picked = other;
    for (int64_t lane = std::max<int64_t>(range.low, 0);
         lane <= range.high && lane < count(input); ++lane)
      picked = scalars.apply(
          Opcode::Select,
          {scalars.emitCondition(facts.simplifyCondition(at - lane)),
           getLane(op.getInput(), lane), picked});
    Value inside = emitConditions(ArrayRef(exprs).drop_front(input.getRank()),
                                  op.getType(), flat);
    return scalars.apply(Opcode::Select, {inside, picked, other});
  });
}

} // namespace tile::scalar
