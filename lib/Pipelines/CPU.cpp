// The pipeline for CPUs.

#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Pipelines/Pipelines.h"
#include "tile/Pipelines/Plugins.h"

namespace tile {

void buildToVectorsPipeline(OpPassManager &pm, StringRef arch) {
  if (!arch.empty())
    pm.addPass(createSetTargetPass({arch.str()}));
  buildSchedulingPipeline(pm);
  pm.addPass(createMaterializeOffsetsPass());
  pm.addPass(cpu::createVectorizePass());
  pm.addPass(createMaskingPass());
  addSlot(pm, Slot::Masked);
  pm.addPass(createExpandMathPass());
  pm.addPass(createUnrollPass());
  pm.addPass(cpu::createExpandIndicesPass());
  addSlot(pm, Slot::Lowered);
}

void buildToCPUPipeline(OpPassManager &pm, StringRef arch) {
  buildToVectorsPipeline(pm, arch);
  pm.addPass(createConvertTileToCPUPass());
}

namespace {
struct CPUOptions : PassPipelineOptions<CPUOptions> {
  Option<std::string> arch{
      *this, "arch", llvm::cl::init("cpu"),
      llvm::cl::desc(
          "cpu for this machine's vectors; or cpu128, cpu256, cpu512")};
};
} // namespace

void registerCPUPasses() {
  PassPipelineRegistration<CPUOptions>(
      "tile-to-vectors", "Lower kernels to loops over the vectors of a CPU",
      [](OpPassManager &pm, const CPUOptions &options) {
        buildToVectorsPipeline(pm, options.arch);
      });
  PassPipelineRegistration<CPUOptions>(
      "tile-to-cpu", "Lower kernels to the LLVM dialect, for a CPU",
      [](OpPassManager &pm, const CPUOptions &options) {
        buildToCPUPipeline(pm, options.arch);
      });
}

} // namespace tile
