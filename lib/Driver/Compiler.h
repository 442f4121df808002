// All that a Program does with IR. Its context has no locks of its own, so each
// method here takes the one lock.

#pragma once

#include "DiskCache.h"
#include "ForkGuard.h"
#include "Specialization.h"

#include "tile/Driver/Program.h"
#include "tile/Interpreter/Interpreter.h"
#include "tile/Pipelines/Plugins.h"
#include "tile/Runtime/CPU/Kernel.h"
#include "tile/Runtime/CUDA/Kernel.h"
#include "tile/Runtime/Library.h"
#include "tile/Target/CPU/Compile.h"

#include <mutex>

namespace tile {

/// A kernel that is ready to launch.
struct Variant {
  /// Its conditions are the variant's guard.
  const runtime::Signature &getSignature() const;

  Specialization origin;
  std::string arch;
  std::variant<Interpreter, runtime::cpu::Kernel, runtime::cuda::Kernel> code;
  /// Whether it came from the disk.
  bool isCached = false;
};

class Compiler {
public:
  static Result<std::unique_ptr<Compiler>>
  create(std::unique_ptr<Source> source, ProgramOptions options);

  /// Never changes, so any thread may read it.
  ModuleOp getModule() const { return *module; }
  const ProgramOptions &getOptions() const { return options; }

  Result<runtime::Signature> buildSignature(KernelOp kernel);

  /// For the program's target and, on CUDA, the caller's device. A variant on
  /// disk that admits `arguments` takes its place.
  Result<Variant> compile(Specialization wanted, runtime::Arguments arguments);

  /// The source of `variant`, with the same values for its meta symbols.
  Status interpretSource(const Variant &variant, runtime::Arguments arguments,
                         const std::optional<runtime::Geometry> &geometry,
                         ErrorBounds &bounds);

  /// `slots` are those that the variant's guard has just filled.
  Status launch(const Variant &variant, runtime::Arguments arguments,
                const runtime::Slots &slots, runtime::cuda::Stream stream,
                const std::optional<runtime::Geometry> &geometry = {});
  /// The same for a variant that the interpreter runs.
  Status interpret(const Variant &variant, runtime::Arguments arguments,
                   const std::optional<runtime::Geometry> &geometry,
                   CycleEstimate *estimate = nullptr);

  Result<std::string> translateToAscendC(const Example &sizes);
  Result<std::string> translate(ArrayRef<Specialization> wanted,
                                ptx::Format format);
  Result<std::string> translate(const Example &sizes, ptx::Format format);
  Result<Report> report(const Example &sizes);

  /// Compiles each kernel as Program::buildLibrary() says, and completes
  /// `plan`. Gives an object that defines `symbol`.
  Result<std::string> emitLibrary(runtime::LibraryPlan &plan,
                                  ArrayRef<Example> classes, StringRef symbol);

private:
  Compiler(std::unique_ptr<Source> source, OwningOpRef<ModuleOp> module,
           ProgramOptions options)
      : source(std::move(source)), module(std::move(module)),
        options(std::move(options)) {}

  /// Gives the value of `action`, or else the errors that it emitted.
  template <typename T>
  Result<T> locked(function_ref<FailureOr<T>()> action) {
    ForkGuard guard;
    std::lock_guard lock(mutex);
    FailureOr<T> value;
    TILE_RETURN_IF_FAILED(
        source->capture([&] { return LogicalResult(value = action()); }));
    return std::move(*value);
  }

  /// Runs the user's passes and then those added. With `checked`, it runs the
  /// IR on copies of those arguments after each.
  using AddPasses = function_ref<void(OpPassManager &)>;
  LogicalResult lower(ModuleOp copy, AddPasses addPasses,
                      std::optional<runtime::Arguments> checked = {});
  LogicalResult lowerToNPU(ModuleOp copy,
                           std::optional<runtime::Arguments> checked = {});
  LogicalResult lowerToLLVM(ModuleOp copy, bool isForCPU,
                            std::optional<runtime::Arguments> checked = {});
  std::optional<runtime::Arguments> getChecked(runtime::Arguments all) const {
    return options.checksEach ? std::optional(all) : std::nullopt;
  }
  /// Lowers and translates, for the kind of target that `format` belongs to.
  using Format = std::variant<cpu::Format, ptx::Format>;
  FailureOr<Image> emit(ModuleOp copy, Format format,
                        std::optional<runtime::Arguments> checked = {});
  /// As a user asks for it: LLVM IR is for the module's target, CPU or GPU.
  FailureOr<std::string> emitFile(ModuleOp copy, ptx::Format format);
  /// Code to load, in which the last kernel is the one wanted.
  Result<Image> emitVariant(const Specialization &wanted, StringRef arch,
                            std::optional<runtime::Arguments> checked = {});
  DiskCache openCache(const Specialization &wanted, StringRef arch,
                      const PluginState &plugins) const;
  /// `device` is null on the CPU.
  Result<Variant> compileNatively(Specialization wanted,
                                  runtime::Arguments arguments,
                                  const runtime::cuda::Device *device,
                                  StringRef arch);

  std::mutex mutex;
  std::unique_ptr<Source> source;
  OwningOpRef<ModuleOp> module;
  ProgramOptions options;
  StaticBuffers staticBuffers;
  Report::Milliseconds parseTime{};
};

} // namespace tile
