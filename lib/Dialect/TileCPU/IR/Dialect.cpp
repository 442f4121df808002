// The tile_cpu dialect.

#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileCPU/IR/Ops.h"

#include "tile/Dialect/TileCPU/IR/Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileCPU/IR/Ops.cpp.inc"

void tile::cpu::TileCPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileCPU/IR/Ops.cpp.inc"
      >();
}
