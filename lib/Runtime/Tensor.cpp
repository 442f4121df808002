// The copy engine's conditions.

#include "tile/Runtime/Tensor.h"

namespace tile::runtime {

Status checkTensor(uintptr_t address, int64_t elementBytes,
                   std::span<const int64_t> sizes,
                   std::span<const int64_t> strides, bool isWritten) {
  auto refuse = [](const auto &...parts) {
    return Status::error("the copy engine needs ", parts...);
  };
  int64_t unit = TensorAlignment / elementBytes;
  if (address % TensorAlignment != 0)
    return refuse("an address that is a multiple of 16");
  if (strides[0] != 1)
    return refuse("a stride of 1 along its columns, found ", strides[0]);
  // A store is clipped only at the next 16 bytes.
  if (isWritten && sizes[0] % unit != 0)
    return refuse("rows of a multiple of ", unit, " elements to write, found ",
                  sizes[0]);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] < 1 || sizes[axis] > MaxTensorSize)
      return refuse("sizes from 1 to ", MaxTensorSize, ", found ", sizes[axis]);
    if (int64_t stride = strides[axis];
        axis > 0 && sizes[axis] > 1 &&
        (stride < 0 || stride % unit != 0 ||
         stride > MaxTensorStride / elementBytes))
      return refuse("strides that are multiples of ", unit,
                    " and span from 0 to 2^40 bytes, found ", stride);
  }
  return Status::success();
}

} // namespace tile::runtime
