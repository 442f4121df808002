// Reductions that compare each lane with the greatest or least of them all: the
// sum of `exp(x - max)`, and the first position at which `x == max`.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile {

struct Comparison {
  /// Nothing unless `op` is one of the two. If `mayWeigh`, the exponentials may
  /// have a factor in front.
  static std::optional<Comparison> of(ReduceOp op, bool mayWeigh = false);

  bool isSum() const { return isa<SubOp>(op); }
  Value getLanes() const { return op->getOperand(0); }
  /// The extreme, repeated over the lanes.
  Value getSpread() const { return op->getOperand(1); }

  /// The subtraction, or the test for equality.
  Operation *op;
  ReduceOp extreme;
  /// What tells a position's lanes, apart from any mask.
  Value isExtreme;
  /// Whether the extreme has been through `avoidInfinity`.
  bool isFinite;
};

/// Whether each lane equals the `extreme` of all, which any NaN makes NaN.
Value isExtreme(TileBuilder &builder, Value lanes, Value extreme);

/// What stands for a maximum in `exp(x - max)` if all lanes may be -inf, so
/// that they give 0 and not NaN.
Value avoidInfinity(TileBuilder &builder, Value maximum);

/// Repeats `reduced` over the `axes` of `lanes` that it lacks.
Value spreadOver(TileBuilder &builder, Value reduced, ArrayRef<int64_t> axes,
                 Type lanes);
inline Value spreadOver(TileBuilder &builder, Value reduced,
                        ArrayRef<int64_t> axes, ArrayRef<Expr> shape) {
  return spreadOver(builder, reduced, axes,
                    getDataType(builder.getI1Type(), shape));
}

/// Looks through casts that change no value.
Value skipWidening(Value value);

/// The test of indices that is joined to `mask` last, and `mask` less that
/// test. Either may be null.
TestOp getTest(Value mask);
Value skipTest(Value mask);

/// The expression whose least value `op` finds, or null. Leaves the facts with
/// its axes.
Expr getLeastPosition(Facts &facts, ReduceOp op);

/// Finds a position in 32 bits where all positions fit in those.
void narrowPositions(Facts &facts);

/// Tells the extreme lanes of floats by one comparison each, in place of two.
void simplifyComparison(ReduceOp op);

} // namespace tile
