// Whether an estimate can skip the data, because no time depends on it.

#pragma once

#include "tile/Dialect/TileNPU/IR/Ops.h"

#include "llvm/ADT/SetVector.h"

namespace tile::interpreter {

/// The scalars that `kernel` reads from what it has put in memory itself.
SetVector<Value> findOwnData(KernelOp kernel);
/// Whether any of these can decide which instructions run, their parameters, or
/// what the kernel reports.
bool decidesTime(SetVector<Value> tainted);

} // namespace tile::interpreter
