tile_add_component(TileGPUIR
  SOURCES Dialect.cpp HopperOps.cpp Swizzled.cpp WarpOps.cpp
  USES Dialect/Tile/IR Support)
