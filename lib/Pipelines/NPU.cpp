// The pipeline for NPUs.

#include "ChooseCapacity.h"

#include "tile/Conversion/TileToNPU/Passes.h"
#include "tile/Dialect/TileNPU/Transforms/Passes.h"
#include "tile/Pipelines/Pipelines.h"
#include "tile/Pipelines/Plugins.h"

namespace tile {

/// The passes whose choices depend on the capacity, up to the instructions.
static void addLoweringPasses(OpPassManager &pm) {
  pm.addPass(createBindMetaPass());
  pm.addPass(createTilingPass());
  pm.addPass(createReductionLayoutPass());
  addSlot(pm, Slot::Scheduled);
  pm.addPass(createMaterializeOffsetsPass());
  pm.addPass(createMaskingPass());
  addSlot(pm, Slot::Masked);
  pm.addPass(createExpandMathPass());
  pm.addPass(createSerializeThreadsPass());
  pm.addPass(createSplitCoresPass());
  pm.addPass(createSelectCubePass());
  pm.addPass(createKeepOperandsPass());
  pm.addPass(createLegalizeVectorsPass());
  pm.addPass(createHoistTilesPass());
}

void buildToNPUPipeline(OpPassManager &pm) {
  pm.addPass(createSetTargetPass({"npu"}));
  pm.addPass(createStructurePass());
  pm.addPass(createExpandCollectivesPass());
  pm.addPass(createPromoteTypesPass());
  addSlot(pm, Slot::Source);
  pm.addPass(createSpecializePass());
  pm.addPass(createChooseCapacityPass(addLoweringPasses));
  addLoweringPasses(pm);
  pm.addPass(createConvertTileToNPUPass());
  pm.addPass(npu::createDoubleBufferPass());
  pm.addPass(npu::createPlanBuffersPass());
  pm.addPass(npu::createSynchronizePass());
  addSlot(pm, Slot::Lowered);
}

void registerNPUPasses() {
  registerTileToNPUPasses();
  registerPass([] { return createChooseCapacityPass(addLoweringPasses); });
  PassPipelineRegistration<>("tile-to-npu",
                             "Lower kernels to the instructions of an NPU",
                             buildToNPUPipeline);
}

} // namespace tile
