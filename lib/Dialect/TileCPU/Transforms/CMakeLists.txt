tile_add_component(TileCPUTransforms
  SOURCES Caches.cpp Dot.cpp ExpandIndices.cpp LaneEmitter.cpp LoopNest.cpp NestEmitter.cpp
          Order.cpp Placement.cpp ScanEmitter.cpp Swaps.cpp Transpose.cpp Vectorize.cpp
  USES Analysis Dialect/Tile Dialect/TileCPU/IR Support)
