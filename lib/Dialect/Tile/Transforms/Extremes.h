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

/// Finds a position in 32 bits where all positions fit in those.
void narrowPositions(Facts &facts);

/// Has the invalid lanes of a load, where it has none yet, hold the identity of
/// the extreme that is taken of it. Blocks that overhang will then need no
/// mask.
void chooseFills(Facts &facts);

/// Whether the lanes of `op` that are padding, or that its mask's test rules
/// out, already hold what changes nothing. If so, removes that test.
bool dropNeedlessMask(Facts &facts, ReduceOp op);

/// The same for a select of a constant.
void dropNeedlessSelect(Facts &facts, SelectOp op);

/// Tells the extreme lanes of floats by one comparison each, in place of two.
void simplifyComparison(ReduceOp op);

} // namespace tile
