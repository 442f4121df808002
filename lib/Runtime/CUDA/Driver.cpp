// Finds the CUDA driver's entry points at run time.

#include "Driver.h"

#include <dlfcn.h>

using namespace tile::runtime;
using namespace tile::runtime::cuda;

static Result<Driver> loadDriver() {
  // Never closed: the driver runs threads of its own until the process ends.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return Status::error("no CUDA GPU is available: cannot load the driver (",
                         dlerror(), ")");

  const char *missing = nullptr;
  auto find = [&]<typename Function>(Function &function, const char *name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (!function)
      missing = name;
  };
  Driver driver = {};
  find(driver.init, "cuInit");
  find(driver.getErrorString, "cuGetErrorString");
  find(driver.deviceGet, "cuDeviceGet");
  find(driver.deviceGetAttribute, "cuDeviceGetAttribute");
  find(driver.devicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain");
  find(driver.ctxGetCurrent, "cuCtxGetCurrent");
  find(driver.ctxGetDevice, "cuCtxGetDevice");
  find(driver.ctxPushCurrent, "cuCtxPushCurrent_v2");
  find(driver.ctxPopCurrent, "cuCtxPopCurrent_v2");
  find(driver.ctxSynchronize, "cuCtxSynchronize");
  find(driver.moduleLoadDataEx, "cuModuleLoadDataEx");
  find(driver.moduleUnload, "cuModuleUnload");
  find(driver.moduleGetFunction, "cuModuleGetFunction");
  find(driver.funcGetAttribute, "cuFuncGetAttribute");
  find(driver.funcSetAttribute, "cuFuncSetAttribute");
  find(driver.launchKernel, "cuLaunchKernel");
  find(driver.launchKernelEx, "cuLaunchKernelEx");
  find(driver.tensorMapEncodeTiled, "cuTensorMapEncodeTiled");
  find(driver.streamSynchronize, "cuStreamSynchronize");
  find(driver.threadExchangeStreamCaptureMode,
       "cuThreadExchangeStreamCaptureMode");
  find(driver.eventCreate, "cuEventCreate");
  find(driver.eventDestroy, "cuEventDestroy_v2");
  find(driver.eventRecord, "cuEventRecord");
  find(driver.eventSynchronize, "cuEventSynchronize");
  // Its "_v2" has the same prototype, but only drivers since 12.8 have it.
  find(driver.eventElapsedTime, "cuEventElapsedTime");
  find(driver.memAlloc, "cuMemAlloc_v2");
  find(driver.memFree, "cuMemFree_v2");
  find(driver.memPoolCreate, "cuMemPoolCreate");
  find(driver.memPoolSetAttribute, "cuMemPoolSetAttribute");
  find(driver.memAllocFromPoolAsync, "cuMemAllocFromPoolAsync");
  find(driver.memFreeAsync, "cuMemFreeAsync");
  find(driver.memHostAlloc, "cuMemHostAlloc");
  find(driver.memFreeHost, "cuMemFreeHost");
  find(driver.memcpyHtoD, "cuMemcpyHtoD_v2");
  find(driver.memcpyDtoH, "cuMemcpyDtoH_v2");
  find(driver.memcpyDtoDAsync, "cuMemcpyDtoDAsync_v2");
  if (missing)
    return Status::error("no CUDA GPU is available: the driver is too old to "
                         "have ",
                         missing);

  Status status = driver.check(driver.init(0), "initialize the driver");
  if (status.failed())
    return Status::error("no CUDA GPU is available: ", status.getMessage());
  return driver;
}

const Result<Driver> &Driver::load() {
  // Never destroyed, as static objects may hold resources that outlive it.
  static const auto *driver = new Result<Driver>(loadDriver());
  return *driver;
}

Status Driver::check(Code code, std::string_view action) const {
  if (code == Code::Success)
    return Status::success();
  const char *reason = nullptr;
  getErrorString(code, &reason);
  return Status::error("cannot ", action, ": ", reason ? reason : "failure",
                       " (CUDA error ", static_cast<int>(code), ")");
}

ContextScope::ContextScope(const Device &device) {
  const Driver &driver = Driver::get();
  void *current = nullptr;
  driver.ctxGetCurrent(&current);
  if (current != device.getContext())
    wasPushed = driver.ctxPushCurrent(device.getContext()) == Code::Success;
}

ContextScope::~ContextScope() {
  void *popped = nullptr;
  if (wasPushed)
    Driver::get().ctxPopCurrent(&popped);
}

Resource cuda::adopt(const Device &device, void *handle,
                     Code (*release)(void *)) {
  return Resource(handle, [device, release](void *owned) {
    ContextScope scope(device);
    release(owned);
  });
}
