// How the warps of a program share a dot of which each does its own part: on
// tensor cores, or in a tile of registers in each thread.

#pragma once

#include "Owners.h"

#include "tile/Analysis/LaneGroups.h"

namespace tile::gpu {

/// Marks `op` with "mma" or else "fma", if either suits, and states the
/// kernel's warps. Takes the bytes that stay in use from `room`. Gives the
/// reason why it is no "mma"; empty if it is one.
StringRef selectWarpProduct(DotOp op, int64_t &room);

/// Why `op` cannot be a product of the `kind` "mma" or "fma"; empty if it can.
StringRef findWarpObstacle(DotOp op, StringRef kind);
/// Whether `op` is marked as one of these, and can be.
bool isWarpProduct(Operation *op);

/// The layout that suits the sums of such a dot.
Layout chooseSumLayout(DotOp op, const LaneGroups &groups, int64_t warps);
/// Whether each warp holds whole results of `tile_gpu.mma`.
bool holdsMmaSums(const Layout &layout);

/// The tile that an operand is, but for its layout and any transposition.
struct OperandSource {
  static OperandSource of(Value operand);

  Value tile;
  bool isTransposed;
};

} // namespace tile::gpu
