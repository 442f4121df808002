tile_add_component(TileTarget
  SOURCES CodeGenerator.cpp LaunchPlan.cpp PlanRecord.cpp
  USES Analysis Dialect/Tile/IR Runtime Support)
