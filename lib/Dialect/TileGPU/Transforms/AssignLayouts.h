// --tile-assign-layouts, for the pass that needs its result.

#pragma once

#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile::gpu {

/// What the pass does to one kernel.
LogicalResult assignLayouts(KernelOp kernel);

} // namespace tile::gpu
