// The passes that spread a block-level program over threads.

#pragma once

#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile::gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

/// What `--tile-assign-layouts` does to one kernel.
LogicalResult assignLayouts(KernelOp kernel);
/// The layout of a tile that has one.
const Layout &getLayout(Type tile);

/// What distribution knows of its accesses, and their offsets do not tell.
struct AccessNotes {
  /// Several threads may get the same element from each of these.
  DenseSet<Operation *> sharedReads;
  /// Writes with one value here are pieces of one copy, and do not overlap.
  DenseMap<Operation *, Operation *> copies;
};

/// Orders the accesses of a kernel that was just distributed.
void insertBarriers(KernelOp kernel, const AccessNotes &notes);

} // namespace tile::gpu
