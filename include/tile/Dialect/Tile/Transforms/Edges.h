// What later passes may know of the copies that --tile-masking makes.

#pragma once

#include "tile/Support/MLIR.h"

namespace tile {

/// Whether `block` is the copy of some code that keeps its masks, and that only
/// the tiles at an edge run.
bool isEdge(Block &block);

} // namespace tile
