// The tile_gpu dialect and its ops.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Support/Layout.h"

#include "tile/Dialect/TileGPU/IR/Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/Attributes.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/Ops.h.inc"

namespace tile::gpu {
/// Fails, with an error, if the kernel's `cluster` is more than its target has.
LogicalResult verifyClusterFits(KernelOp kernel);
} // namespace tile::gpu
