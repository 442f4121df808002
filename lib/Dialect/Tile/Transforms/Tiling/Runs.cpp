// Finds the contiguous axes of a step.

#include "Runs.h"

#include "Strides.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

static bool divides(Expr expr, Expr axis) {
  return expr.contains([&](Expr part) {
    return (part.is(ExprKind::Mod) || part.is(ExprKind::FloorDiv)) &&
           part.contains(axis);
  });
}

Expr findGappedRow(const Demand &demand, const Place &place, int64_t axis) {
  for (auto [coordinate, size] :
       llvm::zip_equal(place.coordinates, getShape(place.root.getType())))
    if (coordinate.contains(Expr::getAxis(size.getContext(), axis)) &&
        !coordinate.contains(ExprKind::Mod) &&
        !coordinate.contains(ExprKind::FloorDiv) &&
        size != demand.getExtents()[axis])
      return size;
  return {};
}

Runs::Runs(const Demand &demand) {
  Facts &facts = demand.getFacts();
  const TargetDescription &target = TargetDescription::of(facts.getKernel());
  size_t numFree = demand.getExtents().size();
  StrideEstimator estimator(facts);
  auto getSize = [](const Need &need) {
    return need.axes.count() +
           llvm::count_if(need.map.shape, [](Expr e) { return !e.is(1); });
  };
  size_t largest = 0;
  for (const Need &need : demand.getNeeds())
    if (touchesView(need.op))
      largest = std::max(largest, getSize(need));
  for (const Need &need : demand.getNeeds()) {
    if (!touchesView(need.op) || getSize(need) < largest)
      continue;
    bool writes = isStore(need.op);
    ++(writes ? numStores : numLoads);
    Place place = demand.locate(need);
    readsArgument |= !writes && isa<BlockArgument>(place.root);
    bytes = std::min<int64_t>(bytes, getFormat(place.root).getBytes());
    int64_t best = -1;
    double least = 8;
    for (int64_t axis : llvm::seq<int64_t>(numFree + need.map.shape.size()))
      if (double stride = estimator.estimate(place.offset, axis);
          stride > 0 && stride < least)
        best = axis, least = stride;
    if (best < 0 || size_t(best) >= numFree) {
      hasWhole |= best >= 0;
      continue;
    }
    axes.insert(best);
    if (writes)
      stored = best;
    isDivided |=
        divides(place.offset, Expr::getAxis(need.op->getContext(), best));
    if (Expr row = findGappedRow(demand, place, best)) {
      hasGaps = true;
      isNarrow |=
          facts.getDivisor(facts.simplify(row)) * bytes % target.vectorBytes !=
          0;
    }
  }
}

} // namespace tile
