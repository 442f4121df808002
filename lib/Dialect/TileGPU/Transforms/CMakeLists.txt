tile_add_component(TileGPUTransforms
  SOURCES Address.cpp Apart.cpp Arrangement.cpp AssignLayouts.cpp AxisOrder.cpp Barriers.cpp
          ChooseLayout.cpp Coalesce.cpp DenseRange.cpp Distribute.cpp OverlapMma.cpp Owners.cpp
          Pairs.cpp Permutations.cpp Persist.cpp Pipeline.cpp PlanShared.cpp Products.cpp
          Reductions.cpp Relays.cpp Rings.cpp Scans.cpp Scratch.cpp SelectMma.cpp SelectTma.cpp
          Slice.cpp SpecializeWarps.cpp Staging.cpp Turns.cpp WarpLayouts.cpp WarpProducts.cpp
          WgmmaLayouts.cpp
  USES Analysis Dialect/Tile Dialect/TileGPU/IR Support)
