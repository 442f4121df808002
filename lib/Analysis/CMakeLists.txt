tile_add_component(TileAnalysis
  SOURCES Bounds.cpp Box.cpp Facts.cpp LaneGroups.cpp Memory.cpp Simplify.cpp Swap.cpp
          Steps.cpp ViewAccess.cpp
  USES Dialect/Tile/IR Runtime Support)
