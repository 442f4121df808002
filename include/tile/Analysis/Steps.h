// Which step of a kernel an op belongs to.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile {

/// The only value of `program.y` under which `op` runs, in a kernel with steps.
std::optional<int64_t> findStep(Facts &facts, Operation *op);

/// The branch of each step, in order. Empty unless each has one, and all else
/// in the kernel is the same for all programs and has no effect.
SmallVector<IfOp> findStepBranches(Facts &facts);

} // namespace tile
