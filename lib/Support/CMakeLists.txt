tile_add_component(TileSupport
  SOURCES Convert.cpp Evaluate.cpp Layout.cpp MatrixUnit.cpp Opcode.cpp TargetDescription.cpp
          TaskMapping.cpp)
