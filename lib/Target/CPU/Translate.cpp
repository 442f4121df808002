// Drives LLVM. The tile passes have vectorized the code and hoisted its
// invariants, so LLVM's own optimizer runs only on a thread's small buffers.

#include "HostGenerator.h"

#include "tile/Support/TargetDescription.h"
#include "tile/Target/CPU/Compile.h"
#include "tile/Target/PlanRecord.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

namespace tile::cpu {

std::unique_ptr<llvm::TargetMachine> HostGenerator::createMachine() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  auto host = cantFail(llvm::orc::JITTargetMachineBuilder::detectHost());
  host.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  host.setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small)
      .setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  restrict(host);
  return cantFail(host.createTargetMachine());
}

LogicalResult HostGenerator::optimize(llvm::Module &module,
                                      llvm::TargetMachine &machine, Location) {
  for (llvm::Function &function : module)
    if (!function.isDeclaration()) {
      function.setDoesNotThrow();
      // Without these, LLVM halves the vectors for some CPUs of its own
      // accord.
      function.addFnAttr("prefer-vector-width", vectorBits);
      function.addFnAttr("min-legal-vector-width", vectorBits);
    }
  promoteBuffers(module, machine);
  return success();
}

FailureOr<Image> translate(ModuleOp module, Format format) {
  const TargetDescription &target = TargetDescription::of(module);
  if (!target.hasSIMD())
    return emitError(module.getLoc()) << "'" << target.name << "' is not a CPU";
  FailureOr<std::vector<RecordedKernel>> kernels = readPlans(module);
  if (failed(kernels))
    return failure();
  std::optional<llvm::CodeGenFileType> type;
  if (format == Format::Object)
    type = llvm::CodeGenFileType::ObjectFile;
  FailureOr<std::string> code =
      HostGenerator(target.vectorBytes).run(module, type);
  if (failed(code))
    return failure();
  return Image{std::move(*code), {kernels->begin(), kernels->end()}};
}

} // namespace tile::cpu
