// Launches the entries of an ahead-of-time library.

#include "tile/Runtime/Library.h"

#include "tile/Runtime/AppendOnlyList.h"
#include "tile/Runtime/CInterface.h"
#include "tile/Runtime/CPU/Kernel.h"
#include "tile/Runtime/CUDA/Kernel.h"
#include "tile/Runtime/Encoding.h"

using namespace tile::runtime;

/// Whether this CPU is of the level of x86-64 that has such vectors.
static bool hasVectors(int64_t bytes) {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt") &&
         (bytes < 32 ||
          (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2"))) &&
         (bytes < 64 || (__builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl")));
#else
  return true;
#endif
}

namespace {
class Library {
public:
  /// Decodes `data` on the first call. It then stays until the process ends.
  static Result<Library *> of(TileLibrary *data) {
    TILE_RETURN_IF_FAILED(require(data, "library"));
    if (data->version != LibraryPlan::Version)
      return Status::error(
          "the program holds libraries from different versions of Tile");
    std::atomic_ref loaded(data->loaded);
    void *known = loaded;
    if (known)
      return static_cast<Library *>(known);
    std::optional<LibraryPlan> plan =
        decode<LibraryPlan>({data->plan, data->planBytes});
    if (!plan)
      return Status::error("the library is damaged");
    if (plan->vectorBytes && !hasVectors(plan->vectorBytes))
      return Status::error("the library needs a CPU with vectors of ",
                           8 * plan->vectorBytes, " bits");
    auto library = std::make_unique<Library>(std::move(*plan), data->functions);
    return loaded.compare_exchange_strong(known, library.get())
               ? library.release()
               : static_cast<Library *>(known);
  }

  Library(LibraryPlan given, const cpu::Entry *functions)
      : plan(std::move(given)) {
    if (!isForGPU())
      for (const KernelPlan &variant : plan.variants)
        cpuKernels.emplace_back(*functions++, variant);
  }

  bool isForGPU() const { return !plan.images.empty(); }

  Status launch(size_t number, Arguments arguments, cuda::Stream stream) {
    if (number >= plan.entries.size())
      return Status::error("the library has no entry ", number);
    const EntryPlan &entry = plan.entries[number];
    if (!entry.host) {
      // One kernel needs no list of steps, so a warm launch allocates nothing.
      thread_local Slots slots;
      Result<unsigned> kernel = entry.select(plan.kernels, 0, arguments, slots);
      TILE_RETURN_IF_FAILED(kernel.getStatus());
      Result<unsigned> variant = choose(*kernel, arguments, slots);
      TILE_RETURN_IF_FAILED(variant.getStatus());
      return run(*variant, arguments, slots, stream, std::nullopt);
    }
    Result<std::vector<Step>> steps = entry.expand(plan.kernels, arguments);
    TILE_RETURN_IF_FAILED(steps.getStatus());
    std::vector<unsigned> variants;
    for (Step &step : *steps) {
      Result<unsigned> variant =
          choose(step.kernel, step.call.arguments, step.slots);
      TILE_RETURN_IF_FAILED(variant.getStatus());
      variants.push_back(*variant);
    }
    for (const Step &step : *steps)
      TILE_RETURN_IF_FAILED(run(variants[step.call.index], step.call.arguments,
                                step.slots, stream, step.call.geometry));
    return Status::success();
  }

private:
  /// Machine code belongs to one CUDA context.
  struct Context {
    void *handle;
    std::vector<cuda::Kernel> kernels;
  };

  Result<unsigned> choose(unsigned kernel, Arguments arguments,
                          Slots &slots) const {
    for (unsigned variant : plan.choices[kernel])
      if (plan.variants[variant].signature.admits(arguments, slots))
        return variant;
    unsigned general = plan.choices[kernel].back();
    TILE_RETURN_IF_FAILED(
        plan.variants[general].signature.bind(arguments, slots));
    return general;
  }

  Status run(unsigned variant, Arguments arguments, const Slots &slots,
             cuda::Stream stream, const std::optional<Geometry> &geometry) {
    if (!isForGPU())
      return cpuKernels[variant].launchBound(arguments, slots, geometry);
    Result<const Context *> context = getContext();
    TILE_RETURN_IF_FAILED(context.getStatus());
    return (*context)->kernels[variant].launchBound(arguments, slots, stream,
                                                    geometry);
  }

  /// If two threads load the code at once, both then use the first copy.
  Result<const Context *> getContext() {
    auto find = [&](void *handle) {
      return contexts.find(
          [&](const Context &one) { return one.handle == handle; });
    };
    if (const Context *known = find(cuda::Device::getCurrentContext()))
      return known;
    Result<cuda::Device> device = cuda::Device::open();
    TILE_RETURN_IF_FAILED(device.getStatus());
    if (const Context *known = find(device->getContext()))
      return known;

    Result<cuda::Module> module =
        cuda::Module::load(*device, plan.images.front());
    if (module.failed())
      module = cuda::Module::load(*device, plan.images.back());
    TILE_RETURN_IF_FAILED(module.getStatus());
    Context context{device->getContext(), {}};
    for (const KernelPlan &variant : plan.variants) {
      Result<cuda::Kernel> kernel = cuda::Kernel::load(*module, variant);
      TILE_RETURN_IF_FAILED(kernel.getStatus());
      context.kernels.push_back(std::move(*kernel));
    }
    return find(contexts.append(std::move(context)).handle);
  }

  LibraryPlan plan;
  std::vector<cpu::Kernel> cpuKernels;
  AppendOnlyList<Context> contexts;
};
} // namespace

TileError *tileLibraryLaunch(TileLibrary *data, size_t entry,
                             const TileArgument *arguments, size_t count,
                             void *stream) {
  Result<Library *> library = Library::of(data);
  if (library.failed())
    return wrap(library.getStatus());
  Result<Arguments> converted = unwrap(arguments, count);
  return wrap(converted.failed()
                  ? converted.getStatus()
                  : (*library)->launch(entry, *converted, stream));
}

TileError *tileLibrarySynchronize(TileLibrary *data, void *stream) {
  Result<Library *> library = Library::of(data);
  if (library.failed() || !(*library)->isForGPU())
    return wrap(library.getStatus());
  Result<cuda::Device> device = cuda::Device::open();
  return wrap(device.failed() ? device.getStatus()
                              : device->synchronize(stream));
}
