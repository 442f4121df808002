// Addresses as the ops of warps take them: a pointer, and a constant offset.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile::gpu {

struct Address {
  Value pointer;
  uint32_t offset;
};

/// `offset` is in the variables of the facts. `map` may replace their values.
Address splitAddress(TileBuilder &builder, Facts &facts, Value pointer,
                     Expr offset, function_ref<Value(Value)> map = {});

} // namespace tile::gpu
