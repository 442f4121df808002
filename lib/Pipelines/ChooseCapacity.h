// The pass that sizes an NPU's tiles. It is here because it runs a pipeline.

#pragma once

#include "tile/Support/MLIR.h"

#include "mlir/Pass/PassManager.h"

namespace tile {

using AddPasses = void (*)(OpPassManager &);

/// `lower` adds the passes between this one and `--convert-tile-to-npu`.
std::unique_ptr<Pass> createChooseCapacityPass(AddPasses lower);

} // namespace tile
