// --convert-tile-to-nvvm

#include "NVVMLowering.h"

#include "tile/Conversion/Passes.h"
#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/PlanRecord.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace tile {

#define GEN_PASS_DEF_CONVERTTILETONVVMPASS
#include "tile/Conversion/Passes.h.inc"

/// A PTX identifier that resembles `name`. It starts with a letter, and so
/// stays clear of libdevice and of our arrays.
static std::string toIdentifier(StringRef name) {
  std::string identifier;
  for (char character : name)
    identifier += llvm::isAlnum(character) ? character : '_';
  // ptxas 13.0 takes the names of instructions, but reserves these two words
  // and some in capitals, such as WARP_SZ and the undocumented A7. Prints call
  // the driver's vprintf.
  bool isReserved = identifier == "function_name" ||
                    identifier == "inlined_at" || identifier == "vprintf" ||
                    llvm::none_of(identifier, llvm::isLower);
  return isReserved || !llvm::isAlpha(identifier.front()) ? "k_" + identifier
                                                          : identifier;
}

/// Adds the function for `kernel` to the end of `module`.
static LogicalResult convertKernel(KernelOp kernel, SymbolTable &module) {
  if (!kernel.isThreadLevel() || !hasLaunchSymbolsOnly(kernel))
    return emitUnlowered(kernel);
  OpBuilder builder(kernel.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      builder, kernel.getLoc(), toIdentifier(kernel.getSymName()),
      LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(), {}));
  // This appends a number to a name that is taken.
  module.insert(function);

  NVVMLowering lowering(kernel, function, module);
  FailureOr<int64_t> sharedBytes = lowering.allocateBuffers();
  if (failed(sharedBytes) || failed(lowering.run()))
    return failure();
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  if (ArrayRef<int64_t> threads = *kernel.getThreads(); !threads.empty())
    function->setAttr(
        NVVM::NVVMDialect::getReqntidAttrName(),
        builder.getDenseI32ArrayAttr(SmallVector<int32_t>(threads)));
  recordPlan(function, kernel, lowering.getParameters(), *sharedBytes,
             lowering.getFailures());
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

    // The functions take over the names, so the kernels move aside first.
    OwningOpRef<ModuleOp> source = module.cloneWithoutRegions();
    Block &aside = source->getBodyRegion().emplaceBlock();
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (isa<SignatureOpInterface>(op))
        op.moveBefore(&aside, aside.end());
    SymbolTable symbols(module);
    for (KernelOp kernel : aside.getOps<KernelOp>())
      if (failed(convertKernel(kernel, symbols)))
        return signalPassFailure();
    eraseContents(*source);
  }
};
} // namespace

} // namespace tile
