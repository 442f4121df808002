// What --tile-plan-shared can tell before it runs.

#pragma once

#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile::gpu {

/// The least shared memory that the pass can make do with.
int64_t measureShared(KernelOp kernel);

} // namespace tile::gpu
