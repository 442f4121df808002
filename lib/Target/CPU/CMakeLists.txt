tile_add_component(TileCPU
  SOURCES Load.cpp Translate.cpp
  USES Runtime Support Target)
