// The whole pipelines, and what the tools register.

#include "tile/Pipelines/Pipelines.h"

#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileNPU/Transforms/Passes.h"
#include "tile/Pipelines/Plugins.h"

#include "mlir/Transforms/Passes.h"

#include <mutex>

namespace tile {

void registerDialects(DialectRegistry &registry) {
  registry.insert<TileDialect, cpu::TileCPUDialect, gpu::TileGPUDialect,
                  npu::TileNPUDialect>();
  registerNVVMDialects(registry);
  registerPluginDialects(registry);
}

void buildSchedulingPipeline(OpPassManager &pm) {
  pm.addPass(createStructurePass());
  pm.addPass(createExpandCollectivesPass());
  pm.addPass(createPromoteTypesPass());
  addSlot(pm, Slot::Source);
  pm.addPass(createSpecializePass());
  pm.addPass(createRepackPass());
  pm.addPass(createBindMetaPass());
  pm.addPass(createTilingPass());
  pm.addPass(createReductionLayoutPass());
  addSlot(pm, Slot::Scheduled);
}

void buildToThreadsPipeline(OpPassManager &pm) {
  buildSchedulingPipeline(pm);
  pm.addPass(gpu::createSelectMmaPass());
  pm.addPass(gpu::createSelectTmaPass());
  pm.addPass(createMaterializeOffsetsPass());
  pm.addPass(createMaskingPass());
  addSlot(pm, Slot::Masked);
  pm.addPass(createExpandMathPass());
  pm.addPass(gpu::createPersistPass());
  pm.addPass(gpu::createAssignLayoutsPass());
  pm.addPass(gpu::createDistributePass());
  pm.addPass(gpu::createPipelinePass());
  pm.addPass(gpu::createSpecializeWarpsPass());
  pm.addPass(gpu::createOverlapMmaPass());
  pm.addPass(gpu::createPlanSharedPass());
  pm.addPass(createUnrollPass());
  pm.addPass(createScalarizePass());
  addSlot(pm, Slot::Lowered);
}

void registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerCanonicalizer();
    registerCSE();
    registerInliner();
    registerLoopInvariantCodeMotion();
    registerStripDebugInfo();
    registerTilePasses();
    cpu::registerTileCPUPasses();
    gpu::registerTileGPUPasses();
    npu::registerTileNPUPasses();
    PassPipelineRegistration<>("tile-to-threads",
                               "Lower kernels to scalar statements of threads",
                               buildToThreadsPipeline);
    registerNVVMPasses();
    registerCPUPasses();
    registerNPUPasses();
  });
}

} // namespace tile
