// How far apart neighbouring lanes lie in a typical launch.

#pragma once

#include "Demand.h"

namespace tile {

class StrideEstimator {
public:
  explicit StrideEstimator(Facts &facts);

  /// The elements from one lane to the next along `axis`.
  double estimate(Expr offset, int64_t axis) const;
  /// Adds to each axis the cost, for `access`, of making it the most
  /// contiguous.
  void addCosts(Operation *access, Expr offset,
                MutableArrayRef<double> costs) const;

private:
  DenseMap<Expr, int64_t> typical;
};

/// The free axes of `demand`, from the most to the least contiguous.
SmallVector<int64_t> orderByStride(const Demand &demand);

} // namespace tile
