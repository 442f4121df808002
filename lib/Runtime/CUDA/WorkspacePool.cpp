// One memory pool for each GPU, and allocations from it.

#include "WorkspacePool.h"

#include "Driver.h"

#include <map>
#include <mutex>

using namespace tile::runtime;
using namespace tile::runtime::cuda;

Result<void *> cuda::getWorkspacePool() {
  const Driver &driver = Driver::get();
  auto check = [&](Code code) {
    return driver.check(code, "make a memory pool for workspaces");
  };
  PoolProperties properties;
  TILE_RETURN_IF_FAILED(check(driver.ctxGetDevice(&properties.device)));

  static std::mutex guard;
  // Never destroyed, as static objects may launch when they are.
  static auto &pools = *new std::map<int, void *>;
  std::scoped_lock lock(guard);
  if (auto known = pools.find(properties.device); known != pools.end())
    return known->second;

  RelaxedCapture relaxed;
  void *pool = nullptr;
  TILE_RETURN_IF_FAILED(check(driver.memPoolCreate(&pool, &properties)));
  pools[properties.device] = pool;
  // By default a pool gives all back at each synchronization, and may make one
  // stream wait for another to reuse its memory.
  uint64_t keptBytes = 256 << 20;
  int never = 0;
  TILE_RETURN_IF_FAILED(check(driver.memPoolSetAttribute(
      pool, PoolAttribute::ReleaseThreshold, &keptBytes)));
  TILE_RETURN_IF_FAILED(check(driver.memPoolSetAttribute(
      pool, PoolAttribute::ReuseAllowInternalDependencies, &never)));
  return pool;
}

Status StreamMemory::allocate(void *pool, size_t bytes,
                              std::string_view kernel) {
  if (bytes == 0)
    return Status::success();
  const Driver &driver = Driver::get();
  RelaxedCapture relaxed;
  Code code = driver.memAllocFromPoolAsync(&memory, bytes, pool, stream);
  if (code == Code::Success)
    return Status::success();
  memory = nullptr;
  return driver.check(code, "allocate the " + std::to_string(bytes) +
                                " bytes of the workspaces of '" +
                                std::string(kernel) + "'");
}

/// This fails only in a broken context or capture, which the next call reports.
void StreamMemory::release() {
  RelaxedCapture relaxed;
  Driver::get().memFreeAsync(memory, stream);
}
