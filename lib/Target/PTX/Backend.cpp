// Drives LLVM. The tile passes have optimized the code and ptxas will again, so
// LLVM does little more than select instructions. On the example kernels, a
// higher level takes 2 to 4 times as long and needs more registers.

#include "Backend.h"

#include "Toolkit.h"
#include "Workarounds.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/Scalar.h"

#include <csetjmp>
#include <mutex>

namespace tile::ptx {

namespace {
/// The target machines that no thread is using. Generating code changes one, so
/// each compilation borrows its own.
class MachinePool {
public:
  static MachinePool &get() {
    static MachinePool pool;
    return pool;
  }

  std::unique_ptr<llvm::TargetMachine> borrow(StringRef arch) {
    std::scoped_lock lock(mutex);
    if (auto &machines = idle[arch]; !machines.empty())
      return machines.pop_back_val();
    llvm::Triple triple("nvptx64-nvidia-cuda");
    llvm::TargetOptions options;
    // This also selects add.rn and mul.rn, which ptxas may not contract.
    options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
    std::string error;
    // The first version with all atomics of 128 bits; drivers from 550 read it.
    constexpr StringLiteral Features = "+ptx84";
    return std::unique_ptr<llvm::TargetMachine>(
        llvm::TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(
                triple, arch, Features, options, /*RM=*/std::nullopt,
                /*CM=*/std::nullopt, llvm::CodeGenOptLevel::None));
  }

  void giveBack(std::unique_ptr<llvm::TargetMachine> machine) {
    std::scoped_lock lock(mutex);
    auto &machines = idle[machine->getTargetCPU()];
    machines.push_back(std::move(machine));
  }

private:
  MachinePool() {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  }

  std::mutex mutex;
  llvm::StringMap<SmallVector<std::unique_ptr<llvm::TargetMachine>, 1>> idle;
};
} // namespace

/// Runs `body`, and returns the message of LLVM's fatal error if there is one.
/// Edited IR of the LLVM dialect can ask for what the back end lacks, and LLVM
/// has no other way to say so. What `body` had allocated by then is leaked.
static std::optional<std::string> catchFatalError(function_ref<void()> body) {
  thread_local std::jmp_buf *handler = nullptr;
  thread_local std::string message;
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
      if (!handler) {
        llvm::errs() << "LLVM ERROR: " << reason << '\n';
        return;
      }
      message = reason;
      std::longjmp(*handler, 1);
    });
  });

  std::jmp_buf here;
  const void *stackTrace = llvm::SavePrettyStackState();
  if (setjmp(here)) {
    handler = nullptr;
    llvm::RestorePrettyStackState(stackTrace);
    return message;
  }
  handler = &here;
  body();
  handler = nullptr;
  return std::nullopt;
}

/// Links the functions that `module` calls, and reads no others.
static LogicalResult linkLibdevice(llvm::Module &module, Location loc) {
  FailureOr<std::string> path = findLibdevice(loc);
  if (failed(path))
    return failure();
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(*path, error, module.getContext());
  if (!library)
    return emitError(loc) << "cannot read " << *path << ": "
                          << error.getMessage().str();
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  return failure(llvm::Linker::linkModules(
      module, std::move(library), llvm::Linker::LinkOnlyNeeded,
      [](llvm::Module &linked, const llvm::StringSet<> &added) {
        for (StringRef name : added.keys())
          linked.getNamedValue(name)->setLinkage(
              llvm::GlobalValue::InternalLinkage);
      }));
}

static bool hasAllocas(const llvm::Function &function) {
  return !function.empty() &&
         llvm::any_of(function.front(), llvm::IsaPred<llvm::AllocaInst>);
}

/// Does what ptxas cannot: it keeps arrays in local memory wherever PTX has
/// them.
static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     bool hasCalls) {
  llvm::legacy::PassManager passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(
      machine.getTargetIRAnalysis()));
  bool hasBuffers = llvm::any_of(module, [](const llvm::Function &function) {
    return !function.hasLocalLinkage() && hasAllocas(function);
  });
  // Unrolling gives constant indices, which let a buffer become registers.
  if (hasBuffers) {
    passes.add(llvm::createEarlyCSEPass());
    passes.add(llvm::createLoopUnrollPass(
        /*OptLevel=*/2, /*OnlyWhenForced=*/false,
        /*ForgetAllSCEV=*/false, /*Threshold=*/-1, /*Count=*/-1,
        /*AllowPartial=*/0, /*Runtime=*/0, /*UpperBound=*/0,
        /*AllowPeeling=*/0));
    passes.add(llvm::createSROAPass());
    passes.add(llvm::createCFGSimplificationPass());
  }
  if (hasCalls)
    passes.add(llvm::createAlwaysInlinerLegacyPass(/*InsertLifetime=*/false));
  if (hasBuffers || hasCalls)
    passes.run(module);
}

static FailureOr<std::string>
generate(ModuleOp source, llvm::TargetMachine &machine, bool stopAtIR) {
  struct Errors {
    Location loc;
    bool any = false;
  } errors{source.getLoc()};
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *state) {
        if (info->getSeverity() != llvm::DS_Error)
          return;
        std::string text;
        llvm::raw_string_ostream os(text);
        llvm::DiagnosticPrinterRawOStream printer(os);
        info->print(printer);
        auto &errors = *static_cast<Errors *>(state);
        errors.any = true;
        emitError(errors.loc) << "LLVM cannot compile this module: " << text;
      },
      &errors);

  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(source, context, "tile");
  if (!module)
    return failure();
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  bool needsLibdevice =
      llvm::any_of(*module, [](const llvm::Function &function) {
        return function.isDeclaration() &&
               function.getName().starts_with("__nv_");
      });
  if (needsLibdevice && failed(linkLibdevice(*module, errors.loc)))
    return failure();
  optimize(*module, machine, needsLibdevice);

  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  if (stopAtIR) {
    os << *module;
  } else {
    llvm::legacy::PassManager passes;
    passes.add(
        new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
    machine.addPassesToEmitFile(passes, os, nullptr,
                                llvm::CodeGenFileType::AssemblyFile);
    passes.run(*module);
  }
  if (errors.any)
    return failure();
  return stopAtIR ? std::string(text) : avoidAssemblerBugs(text);
}

FailureOr<std::string> runBackend(ModuleOp module, StringRef arch,
                                  bool stopAtIR) {
  std::unique_ptr<llvm::TargetMachine> machine =
      MachinePool::get().borrow(arch);
  FailureOr<std::string> text;
  if (std::optional<std::string> fatal =
          catchFatalError([&] { text = generate(module, *machine, stopAtIR); }))
    return emitError(module.getLoc())
           << "LLVM cannot compile this module: " << *fatal;
  MachinePool::get().giveBack(std::move(machine));
  return text;
}

} // namespace tile::ptx
