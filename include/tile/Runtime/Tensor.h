// The memory that a GPU's copy engine can take boxes of.

#pragma once

#include "tile/Runtime/Status.h"

#include <span>

namespace tile::runtime {

/// Limits of the engine. The strides count bytes.
constexpr int64_t TensorAlignment = 16, MaxTensorSize = INT32_MAX,
                  MaxTensorStride = (int64_t(1) << 40) - 1;

/// Says what keeps the engine from this memory, if anything. The first axis is
/// the contiguous one, and strides count elements.
Status checkTensor(uintptr_t address, int64_t elementBytes,
                   std::span<const int64_t> sizes,
                   std::span<const int64_t> strides, bool isWritten);

} // namespace tile::runtime
