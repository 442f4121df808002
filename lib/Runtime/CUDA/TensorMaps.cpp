// Turns the plans of tensor maps into calls of cuTensorMapEncodeTiled.

#include "TensorMaps.h"

#include "Driver.h"

#include "tile/Runtime/Tensor.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tile::runtime::cuda {

static Status encode(const TensorMapPlan &plan, const LaunchValues &values,
                     TensorMap &map) {
  size_t rank = plan.sizes.size();
  void *address = nullptr;
  std::memcpy(static_cast<void *>(&address), values.locate(plan.memory),
              sizeof(address));
  std::array<int64_t, MaxTensorAxes> sizes = {}, strides = {};
  for (size_t axis = 0; axis < rank; ++axis) {
    sizes[axis] = plan.sizes[axis].evaluate(values.slots);
    strides[axis] = plan.strides[axis].evaluate(values.slots);
  }
  TILE_RETURN_IF_FAILED(checkTensor(std::bit_cast<uintptr_t>(address),
                                    plan.elementBytes, {sizes.data(), rank},
                                    {strides.data(), rank}, plan.isWritten));
  for (size_t axis = 1; axis < rank; ++axis)
    strides[axis] = sizes[axis] > 1 ? strides[axis] * plan.elementBytes : 0;

  // The unsigned integers of 1, 2, 4 and 8 bytes are types 0, 1, 2 and 4.
  // Swizzles of 32, 64 and 128 bytes are 1, 2 and 3.
  constexpr int NoInterleave = 0, Promote128Bytes = 2, FillWithZeros = 0;
  int type = int(plan.elementBytes / 2),
      swizzle =
          std::countr_zero(uint64_t(plan.box[0] * plan.elementBytes / 16));
  std::array<unsigned, MaxTensorAxes> box = {}, steps = {1, 1, 1, 1, 1};
  std::ranges::copy(plan.box, box.begin());
  const Driver &driver = Driver::get();
  return driver.check(
      driver.tensorMapEncodeTiled(&map, type, rank, address, sizes.data(),
                                  strides.data() + 1, box.data(), steps.data(),
                                  NoInterleave, swizzle, Promote128Bytes,
                                  FillWithZeros),
      "make a tensor map");
}

Status encodeTensorMaps(const KernelPlan &plan, const LaunchValues &values,
                        std::vector<TensorMap> &maps) {
  maps.resize(plan.tensorMaps.size());
  for (size_t number = 0; number < maps.size(); ++number) {
    const TensorMapPlan &one = plan.tensorMaps[number];
    if (Status status = encode(one, values, maps[number]); status.failed())
      return Status::error(
          "cannot launch '", plan.entry, "' on ",
          one.memory.kind == MachineParameter::Kind::Workspace
              ? "a workspace"
              : "'" + plan.signature.parameters[one.memory.index].name + "'",
          ": ", status.getMessage());
  }
  return Status::success();
}

} // namespace tile::runtime::cuda
