tile_add_component(TilePipelines
  SOURCES ChooseCapacity.cpp CPU.cpp NPU.cpp NVVM.cpp Pipelines.cpp Plugins.cpp
  USES Analysis Conversion Dialect Runtime Support)
