tile_add_component(TileTarget
  SOURCES LaunchPlan.cpp PlanRecord.cpp
  USES Analysis Dialect/Tile/IR Runtime Support)
