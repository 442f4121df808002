tile_add_component(TileCAPI
  SOURCES Tile.cpp
  USES Driver Runtime)
