// The pipeline for CPUs, and the entry that runs it through to code.

#include "tile/Conversion/Passes.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Pipelines/Pipelines.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/CPU/Compile.h"

namespace tile {

void buildToVectorsPipeline(OpPassManager &pm, StringRef arch) {
  pm.addPass(createSetTargetPass({arch.str()}));
  buildSchedulingPipeline(pm);
  pm.addPass(createMaterializeOffsetsPass());
  pm.addPass(createVectorizePass());
  pm.addPass(createMaskingPass());
  pm.addPass(createExpandMathPass());
  pm.addPass(createUnrollPass());
  pm.addPass(createExpandIndicesPass());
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

FailureOr<Image> cpu::compile(ModuleOp module, Format format) {
  // Each pass leaves alone what is already past it.
  PassManager pm(module.getContext());
  pm.enableVerifier(false);
  buildToCPUPipeline(pm, module->hasAttr(TargetDescription::AttrName)
                             ? TargetDescription::of(module).name
                             : "cpu");
  if (failed(pm.run(module)))
    return failure();
  return translate(module, format);
}

} // namespace tile
