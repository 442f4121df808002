// Estimates of strides, from the facts and the example.

#include "Strides.h"

#include "tile/Dialect/Tile/IR/Symbols.h"

namespace tile {

StrideEstimator::StrideEstimator(Facts &facts) {
  // What neither the facts nor the example give is row-major and large.
  constexpr int64_t Size = 67;
  KernelOp kernel = facts.getKernel();
  for (auto [symbol, source] : getLaunchSymbols(kernel)) {
    int64_t guess = Size;
    if (source.kind == SymbolSource::Stride)
      guess = int64_t(
          std::pow(Size, getRank(kernel.getArgumentTypes()[source.argument]) -
                             source.axis - 1));
    typical[symbol] = facts.getExample(facts.simplify(symbol)).value_or(guess);
  }
}

double StrideEstimator::estimate(Expr offset, int64_t axis) const {
  auto evaluate = [&](int64_t moved) {
    return double(offset.evaluate([&](Expr leaf) {
      return leaf.is(ExprKind::Axis) ? leaf.getValue() == moved
                                     : typical.lookup(leaf);
    }));
  };
  return std::abs(evaluate(axis) - evaluate(-1));
}

void StrideEstimator::addCosts(Operation *access, Expr offset,
                               MutableArrayRef<double> costs) const {
  // Past a cache line, one stride is as bad as another; so the tie goes to the
  // smaller. A scattered store costs more than a scattered load.
  for (auto [axis, cost] : llvm::enumerate(costs)) {
    double stride = estimate(offset, int64_t(axis));
    cost += (std::min(stride, 32.0) + std::log2(stride + 1) / 64) *
            (access->getNumResults() ? 1 : 2);
  }
}

SmallVector<int64_t> orderByStride(const Demand &demand) {
  StrideEstimator estimator(demand.getFacts());
  SmallVector<double> costs(demand.getExtents().size(), 0);
  for (const Need &need : demand.getNeeds())
    if (touchesView(need.op) && need.axes.all())
      estimator.addCosts(need.op, demand.locate(need).offset, costs);
  auto axes = llvm::to_vector(llvm::seq<int64_t>(costs.size()));
  llvm::sort(axes, [&](int64_t a, int64_t b) {
    return std::pair(costs[a], -a) < std::pair(costs[b], -b);
  });
  return axes;
}

} // namespace tile
