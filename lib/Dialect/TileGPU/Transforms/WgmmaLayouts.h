// Which dots whole warpgroups can do on tensor cores, and in which layouts.

#pragma once

#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile::gpu {

/// The rows of a wgmma's result that one warp holds.
constexpr int64_t WarpRows = 16;

int64_t countWgmmaWarps(DotOp op);
/// Why so many warps cannot do `op` on tensor cores; empty if they can.
StringRef findWgmmaObstacle(DotOp op, int64_t warps);

/// The layout of the sums of a wgmma, and of an lhs in registers.
Layout getSumLayout(ArrayRef<int64_t> shape);
/// Whether an lhs of this type can stay in registers.
bool canMultiplyRegisters(Value tile);

} // namespace tile::gpu
