// Divisions of many f32 numbers by one.

#pragma once

#include "tile/Support/MLIR.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace tile {

/// Gives each run of divisions with a common divisor one reciprocal. Every
/// quotient keeps its bits.
void shareReciprocals(LLVM::LLVMFuncOp function);

} // namespace tile
