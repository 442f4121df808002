// Links compiled objects into this process, with ORC.

#include "tile/Target/CPU/Compile.h"

#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

#include <dlfcn.h>

namespace tile::cpu {

using namespace llvm::orc;
using runtime::Status;

/// This library, whose dependencies have all that compiled code calls. They are
/// not among the process's global symbols if it was loaded as a module.
static llvm::sys::DynamicLibrary getOwnLibrary() {
  static void *handle = [] {
    Dl_info self;
    dladdr(reinterpret_cast<void *>(&getOwnLibrary), &self);
    return dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return llvm::sys::DynamicLibrary(handle);
}

namespace {
/// Each object has a session of its own, which starts no threads. So there are
/// no locks to share, and none for a fork to catch held.
struct Linker {
  Linker()
      : session(cantFail(SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<InPlaceTaskDispatcher>()))),
        layer(session), library(session.createBareJITDylib("kernel")) {
    session.setErrorReporter([this](llvm::Error error) {
      errors += toString(std::move(error)) + "; ";
    });
    library.addGenerator(std::make_unique<DynamicLibrarySearchGenerator>(
        getOwnLibrary(), /*GlobalPrefix=*/'\0'));
  }
  ~Linker() { consumeError(session.endSession()); }

  llvm::Expected<ExecutorSymbolDef> link(StringRef object, StringRef entry) {
    if (llvm::Error error =
            layer.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)))
      return error;
    return session.lookup({&library}, entry);
  }

  std::string errors;
  ExecutionSession session;
  ObjectLinkingLayer layer;
  JITDylib &library;
};
} // namespace

runtime::Result<runtime::cpu::Kernel> load(StringRef object,
                                           runtime::KernelPlan plan) {
  auto linker = std::make_shared<Linker>();
  llvm::Expected<ExecutorSymbolDef> entry = linker->link(object, plan.entry);
  if (!entry)
    return Status::error("cannot load the compiled code: ", linker->errors,
                         toString(entry.takeError()));
  return runtime::cpu::Kernel(entry->getAddress().toPtr<runtime::cpu::Entry>(),
                              std::move(plan), std::move(linker));
}

} // namespace tile::cpu
