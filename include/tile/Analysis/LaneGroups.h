// Which tiles meet lane by lane, and so want one axis order and one layout.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

namespace tile {

/// Tiles of one shape, joined by elementwise ops, accesses and carried values.
/// Broadcasts, reductions and the operands of dots lead to other groups.
struct LaneGroup {
  TileType getType() const { return cast<TileType>(values.front().getType()); }

  SmallVector<Value> values;
  /// The ops that move these lanes to or from memory.
  SmallVector<Operation *> accesses;
};

class LaneGroups {
public:
  /// The kernel's regions must have single exits.
  explicit LaneGroups(KernelOp kernel);

  /// In the order of their first values.
  ArrayRef<LaneGroup> getGroups() const { return groups; }
  unsigned getNumber(Value tile) const { return numbers.at(tile); }

private:
  SmallVector<LaneGroup, 0> groups;
  DenseMap<Value, unsigned> numbers;
};

/// The `order` of an access: its axes from the most to the least contiguous.
/// Null if it has none. Accesses by index have no place for one.
DenseI64ArrayAttr getOrder(Operation *access);
void setOrder(Operation *access, DenseI64ArrayAttr order);
/// The order of the first access of `group` that has one.
DenseI64ArrayAttr getStatedOrder(const LaneGroup &group);

/// Visits each block argument and result inside `root` that is a tile.
void forEachTile(Operation *root, function_ref<void(Value, TileType)> visit);

/// Visits the op of each tile that `roots` are computed from, the nearest
/// first, for as long as `visit` says to look further.
void forEachSource(ValueRange roots, function_ref<bool(Operation *)> visit);

/// If the input of `op` is a loop that starts from its identity and combines a
/// tile lane by lane in each turn: the op that does so.
Operation *getLoopedCombine(ReduceOp op);

} // namespace tile
