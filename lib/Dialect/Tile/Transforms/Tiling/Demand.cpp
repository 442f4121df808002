// Follows maps of lanes from effects up to loads.

#include "Demand.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile {

SmallVector<int64_t> numberAxes(const llvm::SmallBitVector &isFree) {
  SmallVector<int64_t> axes(isFree.size(), -1);
  for (auto [number, axis] : llvm::enumerate(isFree.set_bits()))
    axes[axis] = int64_t(number);
  return axes;
}

bool isCollective(Operation *op) {
  bool hasTile = false;
  if (isStatement(op) && !isLaneWiseStatement(op))
    forEachTile(op, [&](Value, TileType) { hasTile = true; });
  return hasTile || isa<ReduceOp, DotOp, ScanOp, SortOp>(op);
}

bool touchesView(Operation *op) {
  return ViewAccess::isAccess(op) && !isa<ValidOp>(op);
}

void forEachUsedValue(Operation *op, function_ref<void(Value)> visit) {
  llvm::for_each(op->getOperands(), visit);
  visitUsedValuesDefinedAbove(op->getRegions(),
                              [&](OpOperand *use) { visit(use->get()); });
}

Expr Demand::getPlaceholder(size_t axis) const {
  return Expr::getSymbol(facts->getKernel().getContext(), "$" + Twine(axis));
}

Demand Demand::of(Facts &facts, Operation *root,
                  const llvm::SmallBitVector &isFree) {
  SmallVector<Expr> extents;
  for (int axis : isFree.set_bits())
    extents.push_back(getShape(getLaneType(root))[axis]);
  Demand demand(facts, extents);
  demand.add(root, numberAxes(isFree));
  return demand;
}

int64_t Demand::getFreeAxis(Expr coordinate) const {
  for (size_t axis : llvm::seq(extents.size()))
    if (coordinate == getPlaceholder(axis))
      return int64_t(axis);
  return -1;
}

int64_t Demand::getScannedAxis(const Need &need) const {
  auto scan = dyn_cast<ScanOp>(need.op);
  return scan ? getFreeAxis(need.map.at[scan.getAxis()]) : -1;
}

SmallVector<ScanOp> Demand::getScans() const {
  SmallVector<ScanOp> scans;
  for (const Need &need : needs)
    if (getScannedAxis(need) >= 0)
      scans.push_back(cast<ScanOp>(need.op));
  return scans;
}

std::pair<int64_t, bool> Demand::getScan() const {
  for (const Need &need : llvm::reverse(needs))
    if (int64_t axis = getScannedAxis(need); axis >= 0)
      return {axis, cast<ScanOp>(need.op).getReverse()};
  return {-1, false};
}

void Demand::add(Operation *root, ArrayRef<int64_t> axes) {
  MLIRContext *context = root->getContext();
  size_t next = needs.size();
  auto push = [&](Operation *op, const LaneMap &map) {
    if (!op || !seen.insert({op, map.getKey(context)}).second)
      return;
    llvm::SmallBitVector used(extents.size());
    for (size_t axis : llvm::seq(extents.size()))
      used[axis] = llvm::any_of(map.at, [&](Expr coordinate) {
        return coordinate.contains(getPlaceholder(axis));
      });
    needs.push_back({op, map, used});
  };

  LaneMap first;
  for (auto [axis, extent] :
       llvm::zip_equal(axes, getShape(getLaneType(root)))) {
    first.at.push_back(
        axis >= 0 ? getPlaceholder(axis)
                  : Expr::getAxis(context, int64_t(first.shape.size())));
    if (axis < 0)
      first.shape.push_back(extent);
  }
  push(root, first);

  for (; next < needs.size(); ++next) {
    Need need = needs[next];
    Operation *op = need.op;
    bool takes =
        canTake(op, need.map) || isa<DotOp>(op) || getScannedAxis(need) >= 0;
    if (takes) {
      for (const Input &input : getInputs(op, need.map))
        push(input.value.getDefiningOp(), input.map);
      if (isStatement(op))
        for (Region &region : op->getRegions())
          for (const Input &input : getInputs(&region.front().back(), need.map))
            push(input.value.getDefiningOp(), input.map);
    } else if (isa<ScanOp, SortOp>(op)) {
      push(op, getGatheredPart(op->getResult(0), need.map).map);
    } else if (!need.map.at.empty()) {
      push(op, LaneMap::identity(getLaneType(op)));
    }
    forEachUsedValue(op, [&](Value value) {
      if (!isa<TileType>(value.getType()))
        push(value.getDefiningOp(), {});
      else if (!takes && !isa<ScanOp, SortOp>(op))
        push(value.getDefiningOp(), LaneMap::identity(value.getType()));
    });
  }
}

SmallVector<Expr> Demand::locate(const Need &need, ArrayRef<Expr> exprs,
                                 ValueRange indices) const {
  MLIRContext *context = need.op->getContext();
  SmallVector<Expr> all = extents;
  all.append(need.map.shape);
  SmallVector<Expr> axes = getAxes(context, all.size());
  SmallVector<Expr> at = llvm::map_to_vector(need.map.at, [&](Expr coordinate) {
    return coordinate.substitute([&](Expr atom) -> Expr {
      if (atom.is(ExprKind::Axis))
        return axes[extents.size() + atom.getValue()];
      for (size_t axis : llvm::seq(extents.size()))
        if (atom == getPlaceholder(axis))
          return axes[axis];
      return {};
    });
  });
  facts->setAxes(all);
  return llvm::map_to_vector(facts->import(exprs, indices), [&](Expr expr) {
    return facts->simplify(expr.substitute(ExprKind::Axis, at));
  });
}

Place Demand::locate(const Need &need) const {
  ViewAccess access = *ViewAccess::of(need.op);
  Place place{access.root, locate(need, access.coordinates, access.indices),
              locate(need, access.conditions, access.indices),
              locate(need, access.getOffset(), access.indices).front()};
  llvm::erase_if(place.conditions,
                 [&](Expr condition) { return facts->prove(condition); });
  return place;
}

} // namespace tile
