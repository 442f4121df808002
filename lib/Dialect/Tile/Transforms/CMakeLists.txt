tile_add_component(TileTransforms
  SOURCES BindMeta.cpp CastExpander.cpp ExpandCollectives.cpp ExpandEffects.cpp ExpandMath.cpp
          ExpandNumbers.cpp ExpandPointers.cpp ExpandSequences.cpp ExpandToLoops.cpp
          Extremes.cpp FillGlobals.cpp Identities.cpp InlineCalls.cpp Masking.cpp
          MaterializeOffsets.cpp MathFunctions.cpp PromoteTypes.cpp ReductionLayout.cpp
          RemoveExits.cpp RemoveVariables.cpp ScalarBuilder.cpp SortByDigits.cpp
          SortNetwork.cpp Specialize.cpp SplitInterior.cpp SplitVectorLoops.cpp Stages.cpp
          Structure.cpp Unroll.cpp

          Scalarize/Accesses.cpp Scalarize/Collectives.cpp Scalarize/Limits.cpp
          Scalarize/Scalarize.cpp

          Tiling/BlockPlanner.cpp Tiling/Branches.cpp Tiling/CostModel.cpp Tiling/Demand.cpp
          Tiling/DotBlocks.cpp Tiling/Dots.cpp Tiling/Hazards.cpp Tiling/LaneMap.cpp
          Tiling/Lift.cpp Tiling/LongScans.cpp Tiling/MergeAxes.cpp Tiling/Parts.cpp
          Tiling/PlanClusters.cpp Tiling/PlanDots.cpp Tiling/PlanRuns.cpp Tiling/PlanScans.cpp
          Tiling/Programs.cpp Tiling/Reindexer.cpp Tiling/Repack.cpp Tiling/Reshapes.cpp
          Tiling/Runs.cpp Tiling/SizeClasses.cpp Tiling/Slicer.cpp Tiling/Split.cpp
          Tiling/Step.cpp Tiling/Strides.cpp Tiling/Tiling.cpp Tiling/Windows.cpp
  USES Analysis Dialect/Tile/IR Support)
