// Values that meet after a branch or around a loop take the promotion of their
// types. MLIR's interfaces want exact types there, so the parser writes the
// casts, and the IR never holds a mismatch.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

namespace tile {

/// Parses the optional `: type` after the start of a carried value, and casts
/// `start` to it. Without one, a literal takes its default type.
ParseResult parseCarriedType(OpAsmParser &parser, Value &start);

/// Widens each carried value of a loop that is being parsed to the promotion of
/// all its types, and with it all in `body` that is computed from it. Casts
/// `starts`, and what the yields and exits give.
void promoteCarried(Region &body, MutableArrayRef<Value> starts);

/// Casts what the two regions of an if yield to their common types.
void promoteJoined(Region &first, Region &second);

} // namespace tile
