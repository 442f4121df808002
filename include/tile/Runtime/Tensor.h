// The memory that a GPU's copy engine can take boxes of.

#pragma once

#include "tile/Runtime/Status.h"

#include <span>

namespace tile::runtime {

/// Limits of the engine. The strides count bytes. A box that starts at the
/// greatest size is aligned, and its indices still fit in 32 bits.
constexpr int64_t TensorAlignment = 16,
                  MaxTensorSize = (int64_t(1) << 31) - (1 << 16),
                  MaxTensorStride = (int64_t(1) << 40) - 1;
constexpr size_t MaxTensorAxes = 5;

/// Says what keeps the engine from this memory, if anything. The first axis is
/// the contiguous one, and strides count elements.
Status checkTensor(uintptr_t address, int64_t elementBytes,
                   std::span<const int64_t> sizes,
                   std::span<const int64_t> strides, bool isWritten);

} // namespace tile::runtime
