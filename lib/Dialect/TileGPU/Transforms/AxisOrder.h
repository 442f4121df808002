// Orders of the axes of a tile.

#pragma once

#include "tile/Dialect/Tile/IR/Types.h"

namespace tile::gpu {

/// Moves the `axes` that satisfy `isFirst` to the front, keeps all other order,
/// and returns how many those are.
size_t moveFirst(SmallVectorImpl<int64_t> &axes,
                 function_ref<bool(int64_t)> isFirst);

/// The axes of an access, from the most to the least contiguous. Those with one
/// lane come last.
SmallVector<int64_t> getAxisOrder(Type lanes, DenseI64ArrayAttr stated);

} // namespace tile::gpu
