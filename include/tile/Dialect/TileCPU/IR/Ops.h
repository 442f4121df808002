// The tile_cpu dialect and its ops.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

#include "tile/Dialect/TileCPU/IR/Dialect.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileCPU/IR/Ops.h.inc"
