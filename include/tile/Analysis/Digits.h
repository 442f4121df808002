// The factors of a layout or a task mapping, as index expressions.

#pragma once

#include "tile/Dialect/Tile/IR/Expr.h"
#include "tile/Support/Layout.h"

namespace tile {

/// The mixed-radix number that `factors` spell. `getId` gives an owner's id,
/// and how many ids there are.
inline Expr spellDigits(MLIRContext *context, ArrayRef<Factor> factors,
                        function_ref<std::pair<Expr, int64_t>(Owner)> getId) {
  Expr number = Expr::getConstant(context, 0);
  for (const Factor &factor : factors) {
    auto [id, count] = getId(factor.owner);
    Expr digit = floorDiv(id, factor.stride);
    if (factor.stride * factor.size < count)
      digit = mod(digit, factor.size);
    number = number * factor.size + digit;
  }
  return number;
}

} // namespace tile
