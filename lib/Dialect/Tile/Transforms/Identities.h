// Masks that a reduction or a dot can do without, as the lanes that they rule
// out already hold what changes nothing.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile {

/// Has the invalid lanes of a load, where it has none yet, hold the identity of
/// the extreme that is taken of it. Blocks that overhang will then need no
/// mask.
void chooseFills(Facts &facts);

/// Whether the lanes of `op` that are padding, or that its mask's test rules
/// out, already hold what changes nothing. If so, removes that test.
bool dropNeedlessMask(Facts &facts, ReduceOp op);

/// The same for a select of a constant.
void dropNeedlessSelect(Facts &facts, SelectOp op);

} // namespace tile
