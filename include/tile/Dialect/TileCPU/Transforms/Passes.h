// The passes that turn tiles into the vectors of a CPU.

#pragma once

#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/IR/Ops.h"

namespace tile::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"

/// What `--tile-vectorize` does to one kernel, if it has more than vectors.
LogicalResult vectorize(KernelOp kernel);

} // namespace tile::cpu
