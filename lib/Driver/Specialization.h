// Copies of a module's kernels, each marked with what to specialize it for.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Driver/Program.h"

namespace tile {

/// A kernel, and what to specialize it for; nothing gives the general variant.
struct Specialization {
  KernelOp kernel;
  std::optional<Example> example;
  /// The cores of the GPU at hand, or 0. Cards of one architecture differ.
  int64_t cores = 0;
};

/// An empty `arch` keeps the module's target.
void setArch(ModuleOp module, StringRef arch);

/// A copy of `module` with only the `wanted` kernels.
OwningOpRef<ModuleOp> extract(ModuleOp module, ArrayRef<Specialization> wanted,
                              StringRef arch = "");

/// For each kernel in turn, the part of `sizes` that a variant of it can use.
FailureOr<SmallVector<Example>> distribute(ModuleOp module,
                                           const Example &sizes);

/// A copy of `module` with variants for `sizes`, or with only the general ones.
FailureOr<OwningOpRef<ModuleOp>>
copyWithVariants(ModuleOp module, const Example &sizes, bool isGeneral);

/// That of the variant which comes first for `kernel` once such a copy is
/// lowered. `sizes` are the kernel's own part.
std::optional<Example> chooseExample(KernelOp kernel, Example sizes);

} // namespace tile
