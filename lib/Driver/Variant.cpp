// Makes the variant for a launch, or takes it from the disk, and runs it.

#include "Compiler.h"

#include "tile/Pipelines/Pipelines.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

namespace tile {

using namespace runtime;

const Signature &Variant::getSignature() const {
  return std::visit(
      [](const auto &one) -> const Signature & {
        return one.getPlan().signature;
      },
      code);
}

Result<Image> Compiler::emitVariant(const Specialization &wanted,
                                    StringRef arch,
                                    std::optional<Arguments> checked) {
  return locked<Image>([&]() -> FailureOr<Image> {
    OwningOpRef<ModuleOp> copy = extract(getModule(), wanted, arch);
    FailureOr<Image> image =
        emit(*copy,
             options.target == Target::CPU ? Format(tile::cpu::Format::Object)
                                           : ptx::Format::PTX,
             checked);
    // Any sibling that a pass has made comes before the kernel itself.
    if (succeeded(image) && image->kernels.empty())
      return KernelOp(wanted.kernel).emitOpError("was not compiled");
    return image;
  });
}

static FailureOr<KernelOp> findLowered(ModuleOp copy, KernelOp original) {
  if (auto kernel = copy.lookupSymbol<KernelOp>(original.getSymName()))
    return kernel;
  return original.emitOpError("is gone after the pipeline, so it cannot run");
}

/// The driver compiles PTX for later chips too, unless it is for an "a" target.
static Result<std::string> chooseArch(const cuda::Device &device) {
  std::string arch = device.getArch();
  auto getNumber = [](StringRef name) {
    unsigned number = 0;
    return name.consume_front("sm_") && !name.consumeInteger(10, number)
               ? number
               : 0;
  };
  StringRef best;
  for (const TargetDescription &target : TargetDescription::getAll()) {
    if (target.name == arch)
      return arch;
    if (!target.name.ends_with("a") &&
        getNumber(target.name) > getNumber(best) &&
        getNumber(target.name) <= getNumber(arch))
      best = target.name;
  }
  if (best.empty())
    return Status::error("the GPU is ", arch, ", which is too old");
  return best.str();
}

DiskCache Compiler::openCache(const Specialization &wanted, StringRef arch,
                              const PluginState &plugins) const {
  const TargetDescription &target = TargetDescription::of(getModule());
  std::string machine = std::to_string(wanted.cores);
  if (options.target == Target::CPU && !options.cacheFolder.empty()) {
    SmallVector<std::string> parts = {llvm::sys::getHostCPUName().str(),
                                      std::to_string(target.cores)};
    for (const auto &[feature, isThere] : llvm::sys::getHostCPUFeatures())
      parts.push_back((isThere ? "+" : "-") + feature.str());
    llvm::sort(parts);
    machine = llvm::join(parts, ",");
  }
  // The name of the source is in the messages of asserts.
  llvm::MemoryBufferRef text = source->getBuffer();
  bool isUsed = options.pipeline.empty() && !options.checksEach && plugins.key;
  return {isUsed ? options.cacheFolder : "",
          options.cacheBytes,
          {text.getBuffer(), text.getBufferIdentifier(),
           KernelOp(wanted.kernel).getSymName(),
           arch.empty() ? StringRef(target.name) : arch, machine,
           plugins.key.value_or(""), options.hasLineInfo ? "lines" : ""}};
}

static Result<HostArguments> download(const cuda::Device &device,
                                      Arguments arguments) {
  TILE_RETURN_IF_FAILED(device.synchronizeAll());
  return HostArguments::copyOf(arguments,
                               [&](void *to, const void *from, size_t bytes) {
                                 return device.copyToHost(to, from, bytes);
                               });
}

Result<Variant> Compiler::compileNatively(Specialization wanted,
                                          Arguments arguments,
                                          const cuda::Device *device,
                                          StringRef arch) {
  auto load = [&](const StoredVariant &stored,
                  bool isCached) -> Result<Variant> {
    Specialization origin{wanted.kernel, std::nullopt, wanted.cores};
    if (stored.example) {
      origin.example.emplace();
      for (const auto &[name, value] : *stored.example)
        (*origin.example)[name] = value;
    }
    auto finish = [&](auto kernel) -> Result<Variant> {
      TILE_RETURN_IF_FAILED(kernel.getStatus());
      return Variant{std::move(origin), arch.str(), std::move(*kernel),
                     isCached};
    };
    if (!device)
      return finish(tile::cpu::load(stored.code, stored.plan));
    Result<cuda::Module> loaded = cuda::Module::load(*device, stored.code);
    TILE_RETURN_IF_FAILED(loaded.getStatus());
    return finish(cuda::Kernel::load(*loaded, stored.plan));
  };

  PluginState plugins = getPluginState();
  DiskCache cache = openCache(wanted, arch, plugins);
  Slots slots;
  if (std::optional<StoredVariant> stored =
          cache.find([&](const StoredVariant &one) {
            return wanted.example
                       ? one.example &&
                             one.plan.signature.admits(arguments, slots)
                       : !one.example;
          }))
    if (Result<Variant> variant = load(*stored, /*isCached=*/true);
        variant.succeeded())
      return variant;

  Result<HostArguments> downloaded = HostArguments();
  if (options.checksEach && device)
    downloaded = download(*device, arguments);
  TILE_RETURN_IF_FAILED(downloaded.getStatus());
  Result<Image> image = emitVariant(
      wanted, arch, getChecked(device ? downloaded->get() : arguments));
  TILE_RETURN_IF_FAILED(image.getStatus());
  StoredVariant made{std::nullopt, std::move(image->kernels.back().plan),
                     std::move(image->code)};
  if (wanted.example) {
    made.example.emplace();
    for (const auto &[name, value] : *wanted.example)
      made.example->push_back({name.str(), value});
  }
  Result<Variant> variant = load(made, /*isCached=*/false);
  if (variant.succeeded() && getPluginState().version == plugins.version)
    cache.store(made);
  return variant;
}

Result<Variant> Compiler::compile(Specialization wanted, Arguments arguments) {
  if (options.target == Target::CPU)
    return compileNatively(std::move(wanted), arguments, /*device=*/nullptr,
                           /*arch=*/"");
  if (options.target == Target::CUDA) {
    Result<cuda::Device> device = cuda::Device::open();
    TILE_RETURN_IF_FAILED(device.getStatus());
    Result<std::string> arch = getModule()->hasAttr(TargetDescription::AttrName)
                                   ? Result<std::string>(std::string())
                                   : chooseArch(*device);
    TILE_RETURN_IF_FAILED(arch.getStatus());
    wanted.cores = device->getCores();
    return compileNatively(std::move(wanted), arguments, &*device, *arch);
  }
  return locked<Variant>([&]() -> FailureOr<Variant> {
    OwningOpRef<ModuleOp> copy = extract(getModule(), wanted);
    FailureOr<KernelOp> lowered;
    FailureOr<Interpreter> code;
    // With no pipeline, a check would have no pass to look at.
    auto addPasses = [&](OpPassManager &pm) {
      if (options.checksEach && options.pipeline.empty())
        buildToThreadsPipeline(pm);
    };
    if (failed(options.target == Target::NPU
                   ? lowerToNPU(*copy, getChecked(arguments))
                   : lower(*copy, addPasses, getChecked(arguments))) ||
        failed(lowered = findLowered(*copy, wanted.kernel)) ||
        failed(code = Interpreter::create(*lowered)))
      return failure();
    return Variant{std::move(wanted), "", std::move(*code)};
  });
}

Status Compiler::interpretSource(const Variant &variant, Arguments arguments,
                                 const std::optional<Geometry> &geometry,
                                 ErrorBounds &bounds) {
  ForkGuard guard;
  std::lock_guard lock(mutex);
  return source->capture([&] {
    if (KernelOp kernel = variant.origin.kernel; hasStaticBuffers(kernel))
      return LogicalResult(emitError(
          kernel.getLoc(), "cannot check a kernel with a static buffer, as its "
                           "results depend on earlier launches"));
    OwningOpRef<ModuleOp> copy;
    FailureOr<KernelOp> lowered;
    if (const auto *interpreter = std::get_if<Interpreter>(&variant.code)) {
      lowered = interpreter->getKernel();
    } else {
      // Machine code has no bindings, but the same passes make the same ones.
      copy = extract(getModule(), variant.origin, variant.arch);
      if (failed(lower(*copy, buildSchedulingPipeline)) ||
          failed(lowered = findLowered(*copy, variant.origin.kernel)))
        return failure();
    }
    FailureOr<Interpreter> reference =
        Interpreter::create(variant.origin.kernel, *lowered);
    return failed(reference) ? failure()
                             : reference->run(arguments, geometry, &bounds);
  });
}

Status Compiler::launch(const Variant &variant, Arguments arguments,
                        const Slots &slots, cuda::Stream stream,
                        const std::optional<Geometry> &geometry) {
  if (const auto *kernel = std::get_if<cuda::Kernel>(&variant.code))
    return kernel->launchBound(arguments, slots, stream, geometry);
  if (const auto *kernel = std::get_if<runtime::cpu::Kernel>(&variant.code))
    return kernel->launchBound(arguments, slots, geometry);
  return interpret(variant, arguments, geometry);
}

Status Compiler::interpret(const Variant &variant, Arguments arguments,
                           const std::optional<Geometry> &geometry,
                           CycleEstimate *estimate) {
  ForkGuard guard;
  std::lock_guard lock(mutex);
  return source->capture([&] {
    return std::get<Interpreter>(variant.code)
        .run(arguments, geometry, /*bounds=*/nullptr, &staticBuffers, estimate);
  });
}

} // namespace tile
