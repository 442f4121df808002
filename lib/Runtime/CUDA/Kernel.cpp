// Loads images, and turns a plan and its arguments into driver launches.

#include "tile/Runtime/CUDA/Kernel.h"

#include "Driver.h"
#include "FailureLog.h"
#include "TensorMaps.h"
#include "WorkspacePool.h"

#include "tile/Runtime/CUDA/LineInfo.h"

#include <algorithm>
#include <utility>

using namespace tile::runtime;
using namespace tile::runtime::cuda;

static constexpr Dim3 MaxGrid = {INT32_MAX, 65535, 65535};
static constexpr int64_t MaxClusterPrograms = 16;
static constexpr int64_t MaxPortableClusterPrograms = 8;

Result<Module> Module::load(const Device &device, std::string_view image) {
  const Driver &driver = Driver::get();
  ContextScope scope(device);

  // The driver takes no length: it reads PTX up to a terminator.
  std::string terminated(image);
  std::array<char, 1024> log = {};
  std::vector options = {JITOption::ErrorLog, JITOption::ErrorLogBytes};
  std::vector<void *> values = {log.data(),
                                reinterpret_cast<void *>(log.size() - 1)};
  if (hasLineInfo(image)) {
    options.push_back(JITOption::LineInfo);
    values.push_back(reinterpret_cast<void *>(1));
  }
  void *handle = nullptr;
  Status status = driver.check(
      driver.moduleLoadDataEx(&handle, terminated.c_str(), options.size(),
                              options.data(), values.data()),
      "load the compiled code");
  if (status.succeeded())
    return Module(device, adopt(device, handle, driver.moduleUnload));

  std::string_view detail = log.data();
  return Status::error(status.getMessage(), detail.empty() ? "" : ": ",
                       detail.substr(0, detail.find('\n')));
}

Result<Kernel> Kernel::load(const Module &module, KernelPlan plan) {
  const Driver &driver = Driver::get();
  ContextScope scope(module.device);
  Kernel kernel(module, std::move(plan));
  const std::string &entry = kernel.plan.entry;
  auto check = [&](Code code) {
    return driver.check(code, "load kernel '" + entry + "'");
  };

  using enum FunctionAttribute;
  int staticBytes = 0;
  TILE_RETURN_IF_FAILED(check(driver.moduleGetFunction(
      &kernel.function, module.handle.get(), entry.c_str())));
  TILE_RETURN_IF_FAILED(check(driver.funcGetAttribute(
      &kernel.maxThreads, MaxThreadsPerBlock, kernel.function)));
  TILE_RETURN_IF_FAILED(check(driver.funcGetAttribute(
      &staticBytes, StaticSharedBytes, kernel.function)));

  if (int architecture = 0; !kernel.plan.steps.empty()) {
    TILE_RETURN_IF_FAILED(check(driver.funcGetAttribute(
        &architecture, VirtualArchitecture, kernel.function)));
    kernel.awaitsSteps = architecture >= 90;
  }

  // More than 48 KiB needs an opt-in. It only raises a limit, so asking once
  // for all there is keeps launches free of state.
  kernel.maxSharedBytes = module.device.getMaxSharedBytes() - staticBytes;
  TILE_RETURN_IF_FAILED(check(driver.funcSetAttribute(
      kernel.function, MaxDynamicSharedBytes, kernel.maxSharedBytes)));

  if (const auto &light = kernel.plan.light) {
    TILE_RETURN_IF_FAILED(check(driver.moduleGetFunction(
        &kernel.lightFunction, module.handle.get(), light->name.c_str())));
    TILE_RETURN_IF_FAILED(check(driver.funcSetAttribute(
        kernel.lightFunction, MaxDynamicSharedBytes, int(light->sharedBytes))));
  }

  if (!kernel.plan.workspaces.empty()) {
    Result<void *> pool = getWorkspacePool();
    TILE_RETURN_IF_FAILED(pool.getStatus());
    kernel.pool = *pool;
  }

  kernel.log = FailureLog::of(module.device);
  if (!kernel.plan.failures.empty()) {
    Result<int64_t> base = kernel.log->add(module.device, kernel.plan.failures);
    TILE_RETURN_IF_FAILED(base.getStatus());
    kernel.failureWord = kernel.log->getWord();
    kernel.failureBase = *base;
  }
  return kernel;
}

/// Whether the product of positive `sizes` is over `limit`, without overflow.
static bool isVolumeOver(const Dim3 &sizes, int64_t limit) {
  return std::ranges::max(sizes) > limit ||
         sizes[0] * sizes[1] * sizes[2] > limit;
}

static std::string format(const Dim3 &sizes) {
  return std::to_string(sizes[0]) + "x" + std::to_string(sizes[1]) + "x" +
         std::to_string(sizes[2]);
}

/// The driver would only answer "invalid argument", and cannot see a size that
/// was cut to 32 bits.
Status Kernel::checkLimits(const Geometry &geometry) const {
  if (isVolumeOver(geometry.block, maxThreads))
    return refuseLaunch(plan.entry, "a block of ", format(geometry.block),
                        " threads is over the limit of ", maxThreads);
  if (isVolumeOver(geometry.cluster, MaxClusterPrograms))
    return refuseLaunch(plan.entry, "a cluster of ", format(geometry.cluster),
                        " programs is over the limit of ", MaxClusterPrograms);
  if (geometry.sharedBytes > maxSharedBytes)
    return refuseLaunch(
        plan.entry, geometry.sharedBytes,
        " bytes of dynamic shared memory are over the limit of ",
        maxSharedBytes);
  return Status::success();
}

static std::array<unsigned, 3> narrow(const Dim3 &sizes) {
  return {static_cast<unsigned>(sizes[0]), static_cast<unsigned>(sizes[1]),
          static_cast<unsigned>(sizes[2])};
}

Status Kernel::enqueue(void *entry, const Geometry &geometry, const Dim3 &grid,
                       void **parameters, Stream stream,
                       bool startsEarly) const {
  const Driver &driver = Driver::get();
  auto check = [&](Code code) {
    return code == Code::Success
               ? Status::success()
               : driver.check(code, "launch '" + plan.entry + "'");
  };
  std::array<LaunchAttribute, 2> attributes;
  LaunchConfig config{narrow(grid),
                      narrow(geometry.block),
                      static_cast<unsigned>(geometry.sharedBytes),
                      stream,
                      attributes.data(),
                      /*numAttributes=*/0};
  if (isVolumeOver(geometry.cluster, 1))
    attributes[config.numAttributes++] = {LaunchAttribute::ClusterDimension,
                                          narrow(geometry.cluster)};
  if (startsEarly)
    attributes[config.numAttributes++] = {
        LaunchAttribute::ProgrammaticStreamSerialization, {1}};
  if (config.numAttributes == 0)
    return check(driver.launchKernel(
        entry, config.grid[0], config.grid[1], config.grid[2], config.block[0],
        config.block[1], config.block[2], config.sharedBytes, stream,
        parameters, nullptr));

  if (isVolumeOver(geometry.cluster, MaxPortableClusterPrograms))
    TILE_RETURN_IF_FAILED(check(driver.funcSetAttribute(
        entry, FunctionAttribute::NonPortableClusterSizeAllowed, 1)));
  return check(driver.launchKernelEx(&config, entry, parameters, nullptr));
}

Status Kernel::launchBound(Arguments arguments, const Slots &slots,
                           Stream stream,
                           const std::optional<Geometry> &requested) const {
  TILE_RETURN_IF_FAILED(log->take());
  Result<Geometry> geometry = plan.getGeometry(slots, requested);
  TILE_RETURN_IF_FAILED(geometry.getStatus());
  TILE_RETURN_IF_FAILED(checkLimits(*geometry));

  // Kept between launches, so that a warm one allocates nothing.
  thread_local std::vector<void *> parameters;
  ContextScope scope(module.device);
  LaunchValues values{arguments, slots,       geometry->grid,
                      {},        failureWord, failureBase};
  StreamMemory memory(stream);
  if (pool) {
    thread_local WorkspaceLayout layout;
    TILE_RETURN_IF_FAILED(layout.compute(plan.entry, plan.workspaces, slots));
    TILE_RETURN_IF_FAILED(memory.allocate(pool, layout.getBytes(), plan.entry));
    values.workspaces = layout.placeAt(memory.get());
  }
  if (!plan.tensorMaps.empty() && std::ranges::min(geometry->grid) > 0) {
    thread_local std::vector<TensorMap> maps;
    TILE_RETURN_IF_FAILED(encodeTensorMaps(plan, values, maps));
    values.tensorMaps = maps.data();
  }

  // The stream orders the steps, or else their code does.
  bool isLater = false;
  return plan.forEachStep(
      *geometry, slots, [&](int64_t number, const Geometry &step) {
        bool isLight = plan.isLight(number);
        parameters.clear();
        for (MachineParameter parameter :
             isLight ? plan.light->parameters : plan.parameters)
          parameters.push_back(const_cast<void *>(values.locate(parameter)));
        return forEachGridPiece(step, MaxGrid, [&](const GridPiece &piece) {
          values.programBase = piece.base;
          values.programBase[1] += number;
          return enqueue(isLight ? lightFunction : function, step, piece.size,
                         parameters.data(), stream,
                         std::exchange(isLater, true) && awaitsSteps);
        });
      });
}

Status Kernel::launch(Arguments arguments, Stream stream,
                      const std::optional<Geometry> &requested) const {
  thread_local Slots slots;
  TILE_RETURN_IF_FAILED(plan.signature.bind(arguments, slots));
  return launchBound(arguments, slots, stream, requested);
}
