// Rewrites of a dot of whole tensors that keep a MatrixUnit busy.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile {

/// Stores `tile` to a workspace with aligned rows, whose axis i is `order[i]`
/// of the tile. Gives a view of that with the tile's own shape.
Value repack(TileBuilder &builder, Value tile, ArrayRef<int64_t> order);
Value loadAll(TileBuilder &builder, Value view);

/// Reorders a dot over flattened windows, so that each block is a box of the
/// memory that they are in. It may replace `op`.
void boxWindows(Facts &facts, DotOp op);

/// Copies each operand that the copy engine cannot take to a workspace that it
/// can, if the product reads it often enough.
void repackOperands(Facts &facts, DotOp op);

/// Cuts a long depth into parts, if the result has too few blocks for the
/// machine. The parts' sums go to a workspace, and are added in a fixed order.
void splitDepth(Facts &facts, DotOp op);

} // namespace tile
