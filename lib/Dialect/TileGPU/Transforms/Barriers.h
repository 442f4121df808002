// The barriers that --tile-distribute adds.

#pragma once

#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile::gpu {

/// What distribution knows of its accesses, and their offsets do not tell.
struct AccessNotes {
  /// Several threads may get the same element from each of these.
  DenseSet<Operation *> sharedReads;
  /// Writes with one value here are pieces of one copy, and do not overlap.
  DenseMap<Operation *, Operation *> copies;
  /// Mbarriers order the accesses to these buffers.
  DenseSet<Value> relays;
};

/// Orders the accesses of a kernel that was just distributed.
void insertBarriers(KernelOp kernel, const AccessNotes &notes);

} // namespace tile::gpu
