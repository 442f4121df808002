tile_add_component(TilePipelines
  SOURCES CPU.cpp NVVM.cpp Pipelines.cpp
  USES Conversion Dialect Support Target)
