// Branches over whole tensors. Programs cannot share an `if`, but they can
// share its ops, each under the condition as a mask.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"

namespace tile {

/// Whether `op` is a branch directly in a kernel, which programs cannot share
/// as it is, and whose ops do no harm under a mask that is false.
bool shouldFlatten(Operation *op);

/// Replaces each such branch by the ops of both its sides.
void flattenBranches(KernelOp kernel);

} // namespace tile
