tile_add_component(TileCPUIR SOURCES Dialect.cpp USES Dialect/Tile/IR Support)
