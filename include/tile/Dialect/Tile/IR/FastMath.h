// The lossy mode of `tile.exp`, `tile.exp2` and `tile.div`: `{fastmath}`.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

namespace tile {

/// How far off the result may be. It may also be 0 where it is subnormal, and
/// anything if the divisor is.
constexpr int FastMathUlps = 128;

inline bool hasFastMath(Operation *op) { return op->hasAttr("fastmath"); }

} // namespace tile
