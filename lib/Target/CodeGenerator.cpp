// What driving LLVM takes on every target.

#include "tile/Target/CodeGenerator.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar.h"

#include <csetjmp>
#include <mutex>

namespace tile {

namespace {
/// The target machines that no thread is using. Generating code changes one, so
/// each compilation borrows its own.
class MachinePool {
public:
  static MachinePool &get() {
    static MachinePool pool;
    return pool;
  }

  /// Null if there is none.
  std::unique_ptr<llvm::TargetMachine> borrow(StringRef name) {
    std::scoped_lock lock(mutex);
    auto &machines = idle[name];
    return machines.empty() ? nullptr : machines.pop_back_val();
  }

  void giveBack(StringRef name, std::unique_ptr<llvm::TargetMachine> machine) {
    std::scoped_lock lock(mutex);
    idle[name].push_back(std::move(machine));
  }

private:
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

void CodeGenerator::promoteBuffers(llvm::Module &module,
                                   llvm::TargetMachine &machine) {
  auto isBuffer = [](const llvm::Instruction &instruction) {
    const auto *alloca = dyn_cast<llvm::AllocaInst>(&instruction);
    return alloca && alloca->getAllocatedType()->isArrayTy();
  };
  if (llvm::none_of(module, [&](const llvm::Function &function) {
        return !function.empty() && !function.hasLocalLinkage() &&
               llvm::any_of(function.front(), isBuffer);
      }))
    return;
  llvm::legacy::PassManager passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(
      machine.getTargetIRAnalysis()));
  // Unrolling gives constant indices, which let a buffer become registers.
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createLoopUnrollPass(
      /*OptLevel=*/2, /*OnlyWhenForced=*/false,
      /*ForgetAllSCEV=*/false, /*Threshold=*/-1, /*Count=*/-1,
      /*AllowPartial=*/0, /*Runtime=*/0, /*UpperBound=*/0,
      /*AllowPeeling=*/0));
  passes.add(llvm::createSROAPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.run(module);
}

FailureOr<std::string>
CodeGenerator::generate(ModuleOp source, llvm::TargetMachine &machine,
                        std::optional<llvm::CodeGenFileType> type) {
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
  if (failed(optimize(*module, machine, errors.loc)))
    return failure();

  SmallString<0> code;
  llvm::raw_svector_ostream os(code);
  if (type) {
    llvm::legacy::PassManager passes;
    passes.add(
        new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
    machine.addPassesToEmitFile(passes, os, nullptr, *type);
    passes.run(*module);
  } else {
    os << *module;
  }
  if (errors.any)
    return failure();
  return std::string(code);
}

FailureOr<std::string>
CodeGenerator::run(ModuleOp module, std::optional<llvm::CodeGenFileType> type) {
  std::unique_ptr<llvm::TargetMachine> machine =
      MachinePool::get().borrow(name);
  if (!machine)
    machine = createMachine();
  FailureOr<std::string> code;
  if (std::optional<std::string> fatal =
          catchFatalError([&] { code = generate(module, *machine, type); }))
    return emitError(module.getLoc())
           << "LLVM cannot compile this module: " << *fatal;
  MachinePool::get().giveBack(name, std::move(machine));
  return code;
}

} // namespace tile
