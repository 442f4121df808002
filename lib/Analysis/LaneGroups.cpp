// Joins the tiles whose lanes meet.

#include "tile/Analysis/LaneGroups.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {

void forEachTile(Operation *root, function_ref<void(Value, TileType)> visit) {
  auto visitAll = [&](ValueRange values) {
    for (Value value : values)
      if (auto tile = dyn_cast<TileType>(value.getType()))
        visit(value, tile);
  };
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    visitAll(op->getResults());
    for (Region &region : op->getRegions())
      visitAll(region.getArguments());
  });
}

void forEachSource(ValueRange roots, function_ref<bool(Operation *)> visit) {
  llvm::SetVector<Value> values(roots.begin(), roots.end());
  for (size_t next = 0; next < values.size(); ++next)
    if (Operation *op = values[next].getDefiningOp();
        op && isa<TileType>(values[next].getType()) && visit(op))
      values.insert_range(op->getOperands());
}

static SmallVector<Value> getTiles(Operation *op) {
  SmallVector<Value> values(op->getOperands());
  // The input of a gather has lanes of its own.
  if (isa<GatherOp>(op))
    values.erase(values.begin());
  llvm::append_range(values, op->getResults());
  llvm::erase_if(values,
                 [](Value value) { return !isa<TileType>(value.getType()); });
  return values;
}

static bool isAccess(Operation *op) {
  return isStore(op) || isa<LoadOp, BufferLoadOp, ReadOp>(op);
}

DenseI64ArrayAttr getOrder(Operation *access) {
  return TypeSwitch<Operation *, DenseI64ArrayAttr>(access)
      .Case<LoadOp, StoreOp, ReadOp, WriteOp>(
          [](auto op) { return op.getOrderAttr(); })
      .Default(DenseI64ArrayAttr());
}

void setOrder(Operation *access, DenseI64ArrayAttr order) {
  TypeSwitch<Operation *>(access).Case<LoadOp, StoreOp, ReadOp, WriteOp>(
      [&](auto op) { op.setOrderAttr(order); });
}

DenseI64ArrayAttr getStatedOrder(const LaneGroup &group) {
  for (Operation *access : group.accesses)
    if (DenseI64ArrayAttr order = getOrder(access))
      return order;
  return {};
}

LaneGroups::LaneGroups(KernelOp kernel) {
  SmallVector<Value> tiles;
  forEachTile(kernel, [&](Value value, TileType) {
    numbers[value] = tiles.size();
    tiles.push_back(value);
  });
  llvm::IntEqClasses classes(tiles.size());
  auto join = [&](Value a, Value b) {
    if (a && b && isa<TileType>(a.getType()))
      classes.join(numbers.at(a), numbers.at(b));
  };
  auto joinAll = [&](ValueRange a, ValueRange b) {
    for (auto [first, second] : llvm::zip_equal(a, b))
      join(first, second);
  };
  kernel.walk([&](Operation *op) {
    if (isa<YieldOp>(op) && isStatement(op->getParentOp())) {
      joinAll(op->getOperands(), op->getParentOp()->getResults());
    } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
      joinAll(loop.getInits(), op->getResults());
      joinAll(loop.getRegionIterArgs(), op->getResults());
    } else if (auto dot = dyn_cast<DotOp>(op)) {
      join(dot.getAcc(), dot);
    } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
      join(reduce.getMask(), reduce.getInput());
    } else if (isa<ElementwiseOpInterface, IndexedOpInterface,
                   EffectOpInterface, CastOp, BitcastOp, ScanOp, AsmOp>(op) ||
               isAccess(op)) {
      SmallVector<Value> met = getTiles(op);
      for (Value tile : met)
        join(tile, met.front());
    }
  });

  classes.compress();
  groups.resize(classes.getNumClasses());
  for (auto [position, tile] : llvm::enumerate(tiles))
    groups[numbers[tile] = classes[position]].values.push_back(tile);
  kernel.walk([&](Operation *op) {
    if (isAccess(op))
      if (SmallVector<Value> met = getTiles(op); !met.empty())
        groups[getNumber(met.front())].accesses.push_back(op);
  });
}

Operation *getLoopedCombine(ReduceOp op) {
  auto loop = op.getInput().getDefiningOp<ForOp>();
  if (!loop || loop.getNumResults() != 1 ||
      getConstant(loop.getInits().front()) != op.getIdentity())
    return nullptr;
  Value next = loop.getBody().front().back().getOperand(0);
  auto combine = next.getDefiningOp<ElementwiseOpInterface>();
  return combine && combine.getOpcode() == op.getOpcode() &&
                 combine->getOperand(0) == loop.getRegionIterArgs().front()
             ? combine.getOperation()
             : nullptr;
}

} // namespace tile
