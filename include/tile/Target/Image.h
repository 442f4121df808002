// Compiled code, with the plans that launch it.

#pragma once

#include "tile/Runtime/Plan.h"
#include "tile/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace tile {

struct CompiledKernel {
  /// KernelOp::getEntryName(), which the variants of a kernel share.
  std::string name;
  /// Complete. Its `entry` is the kernel's symbol in the code.
  runtime::KernelPlan plan;
};

struct Image {
  std::string code;
  /// In the order of the lowered module.
  std::vector<CompiledKernel> kernels;
};

} // namespace tile
