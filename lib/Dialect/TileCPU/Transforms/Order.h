// Decides the loops over each tile: their order, and the axis of the vectors.

#pragma once

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"

namespace tile::simd {

/// The rows that a `flatten` has merged into one axis: the lane at `i` is in
/// row `(start + i) floordiv length`. A loop over those rows does that division
/// once for each, and within one the lanes lie side by side again.
struct Rows {
  explicit operator bool() const { return bool(length); }
  bool operator==(const Rows &) const = default;
  /// `expr`, for the lanes along `axis` that are in one row.
  Expr restrict(Expr expr, int64_t axis) const;
  /// Stands for that row. No kernel can have it.
  static Expr getSymbol(MLIRContext *context) {
    return Expr::getSymbol(context, "row.");
  }

  /// Expressions of the facts.
  Expr start, length;
};

struct Order {
  static Order rowMajor(Type tile);
  /// With `axis` as the vector axis and the innermost loop.
  Order withInnermost(int64_t axis, Rows rows = {}) const;
  bool operator==(const Order &) const = default;

  /// The outermost first.
  SmallVector<int64_t> axes;
  /// The axis whose lanes share a vector; -1 for a number.
  int64_t vectorAxis = -1;
  /// Of that axis, if it has any.
  Rows rows = {};
};

/// The greatest distance between lanes that loads and shuffles still serve.
constexpr int64_t MaxShuffledStride = 4;
inline bool isShuffled(std::optional<int64_t> stride) {
  return stride >= -1 && stride <= MaxShuffledStride;
}

/// The elements between neighbouring lanes of a read or write, if constant.
std::optional<int64_t> getStride(Facts &facts, Operation *access,
                                 const Order &order);

/// The rows of a read or write along `axis`, if it has any that are long
/// enough.
Rows findRows(Facts &facts, Operation *access, int64_t axis);

Order chooseOrder(Facts &facts, const LaneGroup &group);

/// `order`, changed so that the lanes of `access` lie close together, if they
/// can.
std::optional<Order> findCheapOrder(Facts &facts, Operation *access,
                                    const Order &order);

} // namespace tile::simd
