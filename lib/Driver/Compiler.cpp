// Lowers copies of a program's kernels, and translates them.

#include "Compiler.h"

#include "tile/Check/CheckEach.h"
#include "tile/Pipelines/Pipelines.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/AscendC/Translate.h"
#include "tile/Target/PTX/Markers.h"

#include "mlir/IR/Verifier.h"

namespace tile {

using runtime::Arguments;
using runtime::Signature;

Result<std::unique_ptr<Compiler>>
Compiler::create(std::unique_ptr<Source> source, ProgramOptions options) {
  ForkGuard guard;
  registerPasses();
  Report::Clock::time_point start = Report::Clock::now();
  Result<OwningOpRef<ModuleOp>> module = source->parse();
  TILE_RETURN_IF_FAILED(module.getStatus());
  std::unique_ptr<Compiler> compiler(
      new Compiler(std::move(source), std::move(*module), std::move(options)));
  compiler->parseTime = Report::Clock::now() - start;
  if (compiler->options.hasLineInfo)
    compiler->getModule()->setAttr(
        ptx::LineInfoAttrName, UnitAttr::get(compiler->source->getContext()));

  // Bad options are reported now, and not at the first launch.
  StringRef arch = compiler->options.arch;
  TILE_RETURN_IF_FAILED(compiler->source->capture([&] {
    Location nowhere = UnknownLoc::get(compiler->source->getContext());
    return success(arch.empty() || TargetDescription::lookup(arch, [&] {
                     return emitError(nowhere);
                   }));
  }));
  OpPassManager unused(ModuleOp::getOperationName());
  TILE_RETURN_IF_FAILED(parsePasses(compiler->options.pipeline, unused));
  setArch(compiler->getModule(), arch);
  if (compiler->options.target == Target::CPU &&
      !TargetDescription::of(compiler->getModule()).hasSIMD()) {
    if (!arch.empty())
      return Status::error("'", arch.str(), "' is not a CPU");
    setArch(compiler->getModule(), "cpu");
  }
  if (compiler->options.target == Target::NPU &&
      !TargetDescription::of(compiler->getModule()).npu) {
    if (!arch.empty())
      return Status::error("'", arch.str(), "' is not an NPU");
    setArch(compiler->getModule(), "npu");
  }
  return compiler;
}

Result<Signature> Compiler::buildSignature(KernelOp kernel) {
  return locked<Signature>([&]() -> FailureOr<Signature> {
    FailureOr<Interpreter> bound = Interpreter::create(kernel);
    if (failed(bound))
      return failure();
    return bound->getSignature();
  });
}

LogicalResult Compiler::lower(ModuleOp copy, AddPasses addPasses,
                              std::optional<Arguments> checked) {
  PassManager pm(copy->getName());
  // The interpreter is for finding bugs, and the other targets for speed.
  pm.enableVerifier(options.target == Target::Interpreter);
  if (checked)
    addCheckEach(pm, {.arguments = checked});
  if (Status status = parsePasses(options.pipeline, pm); status.failed())
    return emitError(copy.getLoc(), status.getMessage());
  // Each pass leaves alone what is already past it.
  addPasses(pm);
  return pm.empty() ? success() : pm.run(copy);
}

LogicalResult Compiler::lowerToNPU(ModuleOp copy,
                                   std::optional<Arguments> checked) {
  // The simulator leaves to the verifier all limits on constants.
  return failure(failed(lower(copy, buildToNPUPipeline, checked)) ||
                 failed(verify(copy)));
}

LogicalResult Compiler::lowerToLLVM(ModuleOp copy, bool isForCPU,
                                    std::optional<Arguments> checked) {
  auto build = isForCPU ? buildToCPUPipeline : buildToNVVMPipeline;
  return lower(
      copy, [&](OpPassManager &pm) { build(pm, /*arch=*/""); }, checked);
}

FailureOr<Image> Compiler::emit(ModuleOp copy, Format format,
                                std::optional<Arguments> checked) {
  const auto *forCPU = std::get_if<cpu::Format>(&format);
  if (failed(lowerToLLVM(copy, forCPU != nullptr, checked)))
    return failure();
  return forCPU ? cpu::translate(copy, *forCPU)
                : ptx::translate(copy, std::get<ptx::Format>(format));
}

FailureOr<std::string> Compiler::emitFile(ModuleOp copy, ptx::Format format) {
  bool isForCPU =
      format == ptx::Format::LLVMIR && TargetDescription::of(copy).hasSIMD();
  FailureOr<Image> image =
      emit(copy, isForCPU ? Format(cpu::Format::LLVMIR) : format);
  if (failed(image))
    return failure();
  return std::move(image->code);
}

Result<std::string> Compiler::translate(ArrayRef<Specialization> wanted,
                                        ptx::Format format) {
  return locked<std::string>(
      [&] { return emitFile(*extract(getModule(), wanted), format); });
}

Result<std::string> Compiler::translate(const Example &sizes,
                                        ptx::Format format) {
  return locked<std::string>([&]() -> FailureOr<std::string> {
    FailureOr<OwningOpRef<ModuleOp>> copy =
        copyWithVariants(getModule(), sizes, options.isGeneral);
    if (failed(copy))
      return failure();
    return emitFile(**copy, format);
  });
}

Result<std::string> Compiler::translateToAscendC(const Example &sizes) {
  return locked<std::string>([&]() -> FailureOr<std::string> {
    FailureOr<OwningOpRef<ModuleOp>> copy =
        copyWithVariants(getModule(), sizes, options.isGeneral);
    if (failed(copy) || failed(lowerToNPU(**copy)))
      return failure();
    return ascendc::translate(**copy);
  });
}

} // namespace tile
