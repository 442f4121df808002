// Recognizes the gathers that sorting networks are made of.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

namespace tile {

/// The mask for which `index` is `d xor mask` in each of the `lanes` of `axis`.
/// The index algebra has no xor, so this evaluates it at each.
std::optional<int64_t> getXorMask(Expr index, int64_t axis, int64_t lanes);

/// Lane `d` along `axis` takes lane `d xor mask`, in a tile of the same shape.
struct Swap {
  static std::optional<Swap> match(GatherOp op);

  int64_t axis, mask;
};

} // namespace tile
