// Rewrites of a dot of whole tensors that keep a MatrixUnit busy.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile {

/// Copies each operand that the copy engine cannot take to a workspace that it
/// can, if the product reads it often enough.
void repackOperands(Facts &facts, DotOp op);

/// Cuts a long depth into parts, if the result has too few blocks for the
/// machine. The parts' sums go to a workspace, and are added in a fixed order.
void splitDepth(Facts &facts, DotOp op);

} // namespace tile
