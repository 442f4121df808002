tile_add_component(TileTransforms
  SOURCES BindMeta.cpp ExpandCollectives.cpp ExpandEffects.cpp ExpandMath.cpp
          ExpandNumbers.cpp ExpandPointers.cpp
          ExpandSequences.cpp InlineCalls.cpp Masking.cpp MaterializeOffsets.cpp
          PromoteTypes.cpp ReductionLayout.cpp RemoveExits.cpp RemoveVariables.cpp
          ScalarBuilder.cpp Scalarize.cpp SizeClasses.cpp Slicer.cpp Specialize.cpp
          SplitInterior.cpp Stages.cpp Structure.cpp Tiling.cpp
          CastExpander.cpp ExpandToLoops.cpp FillGlobals.cpp Unroll.cpp
          ExpandIndices.cpp MathFunctions.cpp SplitVectorLoops.cpp Vectorize/Caches.cpp
          Vectorize/Dot.cpp
          Vectorize/LaneEmitter.cpp Vectorize/LoopNest.cpp Vectorize/Order.cpp
          Vectorize/Placement.cpp Vectorize/Transpose.cpp Vectorize/Vectorize.cpp
  USES Analysis Dialect/Tile/IR Dialect/TileCPU/IR Support)
