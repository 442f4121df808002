// The limits of --tile-scalarize.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

namespace tile {

/// Refuses, before any work, what would unroll into too much.
LogicalResult checkScalarLimits(KernelOp kernel);

} // namespace tile
