// How a map of lanes passes from the result of each op to its operands.

#include "LaneMap.h"

#include "tile/Analysis/ViewAccess.h"

namespace tile {

LaneMap LaneMap::identity(Type type) {
  return {llvm::to_vector(getShape(type)),
          getAxes(type.getContext(), getRank(type))};
}

LaneMap LaneMap::reshape(ArrayRef<Expr> from, ArrayRef<Expr> to) {
  // Leading axes that both shapes have stay out of the arithmetic.
  size_t same = llvm::mismatch(from, to).first - from.begin();
  same = std::min({same, from.size() - 1, to.size()});
  MLIRContext *context = from.front().getContext();
  SmallVector<Expr> axes = getAxes(context, to.size());
  LaneMap map{llvm::to_vector(to), {axes.begin(), axes.begin() + same}};
  map.at.append(unravel(
      ravel(context, ArrayRef(axes).drop_front(same), to.drop_front(same)),
      from.drop_front(same)));
  return map;
}

LaneMap LaneMap::cut(ArrayRef<Expr> shape, int64_t axis, int64_t size) {
  LaneMap map{llvm::to_vector(shape),
              getAxes(shape[0].getContext(), shape.size() + 1)};
  Expr length = constantLike(shape[0], size);
  map.shape[axis] = ceilDiv(shape[axis], length);
  map.shape.insert(map.shape.begin() + axis + 1, length);
  map.at[axis] = map.at[axis] * size + map.at[axis + 1];
  map.at.erase(map.at.begin() + axis + 1);
  return map;
}

Attribute LaneMap::getKey(MLIRContext *context) const {
  return toArrayAttr(context,
                     llvm::to_vector(llvm::concat<const Expr>(shape, at)));
}

bool isLaneWise(Operation *op) {
  return isa<ElementwiseOpInterface, ConstantOp, CastOp, BitcastOp, IndexOp,
             TestOp, AssertOp, PrintOp>(op) ||
         ViewAccess::isAccess(op) || (isa<AsmOp>(op) && isPure(op));
}

bool isLaneWiseStatement(Operation *op) {
  if (!isStatement(op) || op->use_empty() || !isa<TileType>(getLaneType(op)) ||
      llvm::any_of(op->getResults(), [&](Value result) {
        return isa<TileType>(result.getType())
                   ? getShape(result.getType()) != getShape(getLaneType(op))
                   : !result.use_empty();
      }))
    return false;
  // A carried tile must reach the next turn by the same lanes. No other op here
  // leads from a tile to one of its shape.
  return !op->walk([&](Operation *inner) {
              bool isFine = isa<YieldOp, ViewOpInterface>(inner) ||
                            (isLaneWise(inner) && inner->getNumResults() &&
                             !isStore(inner));
              if (auto broadcast = dyn_cast<BroadcastOp>(inner))
                isFine = getShape(broadcast.getInput().getType()) !=
                         getShape(getLaneType(op));
              else if (isStatement(inner))
                isFine = inner == op || isLaneWiseStatement(inner) ||
                         llvm::none_of(inner->getResultTypes(),
                                       llvm::IsaPred<TileType>);
              return WalkResult(success(isFine));
            }).wasInterrupted();
}

bool isEffect(Operation *op) { return isStore(op) || isa<AssertOp>(op); }

Type getLaneType(Operation *op) {
  if (auto effect = dyn_cast<EffectOpInterface>(op))
    return effect.getLaneType();
  if (isStatement(op))
    for (Type type : op->getResultTypes())
      if (isa<TileType>(type))
        return type;
  return (isStore(op) ? op->getOperand(0) : op->getResult(0)).getType();
}

/// `value` at these coordinates under `user`. An axis whose coordinate is null
/// is taken whole. The lanes are numbered in the order of their first use, so
/// that the same part of a tile always has the same map.
static Input project(Value value, ArrayRef<Expr> coordinates,
                     const LaneMap &user) {
  MLIRContext *context = value.getContext();
  Input input{value, {}};
  SmallVector<Expr> renamed(user.shape.size());
  auto addAxis = [&](Expr extent, int64_t along) {
    input.map.shape.push_back(extent);
    input.along.push_back(along);
    return Expr::getAxis(context, int64_t(input.along.size()) - 1);
  };
  for (auto [coordinate, extent] :
       llvm::zip_equal(coordinates, getShape(value.getType()))) {
    if (!coordinate) {
      input.map.at.push_back(addAxis(extent, -1));
      continue;
    }
    for (auto [axis, name] : llvm::enumerate(renamed))
      if (!name && coordinate.contains(Expr::getAxis(context, int64_t(axis))))
        name = addAxis(user.shape[axis], int64_t(axis));
    input.map.at.push_back(coordinate.substitute(ExprKind::Axis, renamed));
  }
  return input;
}

/// The one axis of `map` that the coordinate along `axis` runs over, and that
/// no other coordinate uses; null if there is none.
static Expr getOwnAxis(const LaneMap &map, size_t axis) {
  Expr own;
  for (Expr term : map.at[axis].getTerms())
    if (term.contains(ExprKind::Axis)) {
      if (own || !term.is(ExprKind::Axis))
        return {};
      own = term;
    }
  auto uses = [&](Expr coordinate) { return coordinate.contains(own); };
  return own && llvm::count_if(map.at, uses) == 1 ? own : Expr();
}

static bool isWhole(const LaneMap &map, Type type, size_t axis) {
  Expr own = getOwnAxis(map, axis);
  return own == map.at[axis] &&
         map.shape[own.getValue()] == getShape(type)[axis];
}

bool canTake(Operation *op, const LaneMap &map) {
  if (auto sort = dyn_cast<SortOp>(op))
    return isWhole(map, sort.getType(0), sort.getAxis());
  if (auto scan = dyn_cast<ScanOp>(op))
    return isWhole(map, scan.getType(0), scan.getAxis());
  if (isa<DotOp>(op))
    return map.shape.size() == map.at.size() &&
           llvm::all_of(llvm::seq(map.at.size()), [&](size_t axis) {
             return getOwnAxis(map, axis) ==
                    Expr::getAxis(op->getContext(), int64_t(axis));
           });
  // To recompute an atomic would be to do it again.
  return isa<BroadcastOp, ReduceOp, GatherOp>(op) || isLaneWiseStatement(op) ||
         (isLaneWise(op) && (!isStore(op) || op->use_empty()));
}

SmallVector<int64_t> getPassedAxes(GatherOp op) {
  SmallVector<int64_t> axes;
  for (auto [index, extent] :
       llvm::zip(op.getExprList(), op.getInput().getType().getShape())) {
    bool passes = index.is(ExprKind::Axis) &&
                  getShape(op.getType())[index.getValue()] == extent &&
                  !llvm::is_contained(axes, index.getValue());
    axes.push_back(passes ? index.getValue() : -1);
  }
  return axes;
}

static SmallVector<Input> getInputs(DotOp op, const LaneMap &map) {
  SmallVector<Input> inputs;
  size_t last = map.at.size() - 1;
  for (auto [operand, depth] :
       {std::pair(op.getLhs(), last), std::pair(op.getRhs(), last - 1)}) {
    SmallVector<Expr> at = map.at;
    at[depth] = {};
    inputs.push_back(project(operand, at, map));
  }
  if (op.getAcc())
    inputs.push_back({op.getAcc(), map});
  return inputs;
}

SmallVector<Input> getInputs(Operation *op, const LaneMap &map) {
  Expr zero = Expr::getConstant(op->getContext(), 0);
  if (auto dot = dyn_cast<DotOp>(op))
    return getInputs(dot, map);
  SmallVector<Input> inputs;
  for (Value operand : op->getOperands())
    if (isa<TileType>(operand.getType()))
      inputs.push_back({operand, map});
  if (inputs.empty() || !isa<BroadcastOp, ReduceOp, GatherOp>(op))
    return inputs;

  ArrayRef<Expr> shape = getShape(op->getOperand(0).getType());
  SmallVector<Expr> at(shape.size());
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    for (auto [coordinate, axis] : llvm::zip(map.at, reduce.getInputAxes()))
      if (axis >= 0)
        at[axis] = coordinate;
    for (Input &input : inputs)
      input = project(input.value, at, map);
    return inputs;
  }
  SmallVector<int64_t> axes = isa<GatherOp>(op)
                                  ? getPassedAxes(cast<GatherOp>(op))
                                  : cast<BroadcastOp>(op).getResultAxes();
  for (auto [coordinate, axis, extent] : llvm::zip_equal(at, axes, shape))
    coordinate = extent.is(1) ? zero : axis >= 0 ? map.at[axis] : Expr();
  inputs.front() = project(inputs.front().value, at, map);
  return inputs;
}

Input getGatheredPart(Value tile, const LaneMap &map) {
  SmallVector<Expr> at(map.at.size());
  Operation *op = tile.getDefiningOp();
  if (isa_and_present<ScanOp, SortOp>(op)) {
    at = map.at;
    at[op->getAttrOfType<IntegerAttr>("axis").getInt()] = {};
  }
  if (isa_and_present<DotOp>(op))
    for (size_t axis : llvm::seq(at.size()))
      at[axis] = getOwnAxis(map, axis) ? map.at[axis] : Expr();
  return project(tile, at, map);
}

} // namespace tile
