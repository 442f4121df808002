// --convert-tile-to-nvvm

#include "Divisions.h"
#include "LightSteps.h"
#include "NVVMLowering.h"

#include "tile/Conversion/Passes.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/LaunchPlan.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace tile {

#define GEN_PASS_DEF_CONVERTTILETONVVMPASS
#include "tile/Conversion/Passes.h.inc"

/// A PTX identifier that resembles `name`. It starts with a letter, and so
/// stays clear of libdevice and of our arrays.
static std::string toIdentifier(StringRef name) {
  std::string identifier = name.str();
  // ptxas 13.0 takes the names of instructions, but reserves these two words
  // and some in capitals, such as WARP_SZ and the undocumented A7. Prints call
  // the driver's vprintf.
  bool isReserved = identifier == "function_name" ||
                    identifier == "inlined_at" || identifier == "vprintf" ||
                    llvm::none_of(identifier, llvm::isLower);
  return isReserved || !llvm::isAlpha(identifier.front()) ? "k_" + identifier
                                                          : identifier;
}

static FailureOr<MachineNeeds>
emitEntry(KernelOp kernel, LLVM::LLVMFuncOp function, SymbolTable &module) {
  NVVMLowering lowering(kernel, function, module);
  if (failed(lowering.run()))
    return failure();
  shareReciprocals(function);
  Builder builder(kernel.getContext());
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  if (ArrayRef<int64_t> threads = *kernel.getThreads(); !threads.empty())
    function->setAttr(
        NVVM::NVVMDialect::getReqntidAttrName(),
        builder.getDenseI32ArrayAttr(SmallVector<int32_t>(threads)));
  // ptxas ignores the roles' registers unless it knows those at the start.
  if (std::optional<int64_t> blocks = gpu::getResidentBlocks(kernel);
      blocks || gpu::countConsumers(kernel))
    function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      builder.getI32IntegerAttr(int32_t(blocks.value_or(1))));
  return lowering.getNeeds();
}

static LogicalResult convertKernel(KernelOp kernel, LLVM::LLVMFuncOp function,
                                   SymbolTable &module) {
  // The whole kernel tells what is read and written.
  runtime::Signature signature = buildSignature(kernel);
  std::optional<runtime::LightEntry> entry;
  if (std::optional<LightSteps> light = takeLightSteps(kernel)) {
    LLVM::LLVMFuncOp second = function.clone();
    second.setName(function.getName().str() + "_light");
    module.insert(second);
    FailureOr<MachineNeeds> needs = emitEntry(light->kernel, second, module);
    if (failed(needs))
      return failure();
    entry = {second.getName().str(), ArrayRef(light->numbers).vec(),
             light->kernel.getThreads()->front(), needs->sharedBytes,
             ArrayRef(needs->parameters).vec()};
  }
  FailureOr<MachineNeeds> needs = emitEntry(kernel, function, module);
  if (failed(needs))
    return failure();
  needs->light = entry;
  recordPlan(function, kernel, signature, *needs);
  return success();
}

namespace {
struct ConvertTileToNVVMPass
    : impl::ConvertTileToNVVMPassBase<ConvertTileToNVVMPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const TargetDescription &target = TargetDescription::of(module);
    if (!target.hasThreads()) {
      emitError(module.getLoc())
          << "'" << target.name << "' is not an NVIDIA GPU";
      return signalPassFailure();
    }
    if (failed(convertKernels(module, toIdentifier, convertKernel)))
      signalPassFailure();
  }
};
} // namespace

} // namespace tile
