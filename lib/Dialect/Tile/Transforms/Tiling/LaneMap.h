// New lanes for an old tile, and what they ask of the tiles that it is made of.
//
// Take `%e = exp(%x - broadcast(reduce max %x over [1]))`, of shape [M, N].
// Four of its rows are the map `[4, N] at [%row + d0, d1]`. The broadcast then
// needs the maximum under `[4] at [%row + d0]`, and that needs %x under the
// first map again. Splitting, merging and reshaping axes are all such maps.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"

namespace tile {

struct LaneMap {
  static LaneMap identity(Type type);
  /// The same lanes in row-major order, under another shape.
  static LaneMap reshape(ArrayRef<Expr> from, ArrayRef<Expr> to);
  /// The lanes `shape`, with `axis` cut into parts of `size`: first the number
  /// of the part, and then the place in it.
  static LaneMap cut(ArrayRef<Expr> shape, int64_t axis, int64_t size);

  bool operator==(const LaneMap &) const = default;
  /// Equal maps have equal keys.
  Attribute getKey(MLIRContext *context) const;

  /// The extents of the new lanes.
  SmallVector<Expr> shape;
  /// For each old axis, the coordinate there of the new lane d0, d1, ...
  SmallVector<Expr> at;
};

/// An operand under a map.
struct Input {
  Value value;
  LaneMap map;
  /// For each axis of `map`, the axis of the user's map that it is, or -1 if
  /// the user takes all of it. Empty if the two have the same lanes.
  SmallVector<int64_t> along = {};
};

/// Whether each lane of `op` needs only the same lane of its operands.
bool isLaneWise(Operation *op);

/// Whether `op` is a loop or a branch whose tiles are so too, and have one
/// shape.
bool isLaneWiseStatement(Operation *op);

/// Whether `op` is a store, an atomic or an assert.
bool isEffect(Operation *op);

/// The tile whose lanes an access, an assert or a print works on.
Type getLaneType(Operation *op);

/// Whether `op` can give the lanes of `map` by itself. Otherwise they must be
/// gathered from a part of its result: see getGatheredPart.
bool canTake(Operation *op, const LaneMap &map);

/// The tiles that `op`, which can take `map`, then needs, in operand order.
SmallVector<Input> getInputs(Operation *op, const LaneMap &map);

/// The least part of `tile` that its op can give, and that holds all of `map`.
Input getGatheredPart(Value tile, const LaneMap &map);

/// For each input axis of `op` the result axis that just passes it on, or -1.
SmallVector<int64_t> getPassedAxes(GatherOp op);

} // namespace tile
