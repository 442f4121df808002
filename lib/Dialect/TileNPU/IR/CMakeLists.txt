tile_add_component(TileNPUIR
  SOURCES Behavior.cpp Checker.cpp CubeOps.cpp Dialect.cpp Syntax.cpp TransferOps.cpp
          VectorOps.cpp
  USES Dialect/Tile/IR Support)
