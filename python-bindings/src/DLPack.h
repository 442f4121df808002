// The parts of DLPack 1's binary interface that nanobind does not declare.

#pragma once

#include <nanobind/ndarray.h>

namespace tile::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

/// DLDeviceType.
enum DeviceType : int32_t { CPU = 1, CUDA = 2, Pinned = 3, Managed = 13 };

struct Version {
  uint32_t major, minor;
};

/// DLManagedTensorVersioned, which a capsule "dltensor_versioned" holds. The
/// older "dltensor" starts with its Tensor.
struct VersionedTensor {
  static constexpr uint64_t ReadOnly = 1, Copied = 2, Padded = 4;

  Version version;
  void *manager;
  void (*deleter)(VersionedTensor *);
  uint64_t flags;
  Tensor tensor;
};

/// DLPackExchangeAPI, which an array type publishes in the capsule
/// `__dlpack_c_exchange_api__`. A function that fails sets a Python error.
struct Exchange {
  Version version;
  const Exchange *previous;
  void *allocate, *exportManaged, *importManaged;
  /// May be null. The tensor is valid only until control returns to Python.
  int (*describe)(void *object, Tensor *tensor);
  int (*getCurrentStream)(int32_t deviceType, int32_t device, void **stream);
};

} // namespace tile::python::dlpack
