// Recognizes the gathers that sorting networks are made of.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

namespace tile {

/// Lane `d` along `axis` takes lane `d xor mask`, in a tile of the same shape.
struct Swap {
  /// The index algebra has no xor, so this evaluates the index at each lane.
  static std::optional<Swap> match(GatherOp op);

  int64_t axis, mask;
};

} // namespace tile
