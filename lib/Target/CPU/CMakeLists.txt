tile_add_component(TileCPU
  SOURCES LibraryObject.cpp Load.cpp Translate.cpp
  USES Runtime Support Target)
