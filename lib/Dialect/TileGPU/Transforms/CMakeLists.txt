tile_add_component(TileGPUTransforms
  SOURCES Arrangement.cpp AssignLayouts.cpp Barriers.cpp ChooseLayout.cpp Coalesce.cpp
          DenseRange.cpp Distribute.cpp Owners.cpp Permutations.cpp PlanShared.cpp
          Reductions.cpp Scans.cpp Scratch.cpp Staging.cpp
  USES Analysis Dialect/Tile Dialect/TileGPU/IR Support)
