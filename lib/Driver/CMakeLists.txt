tile_add_component(TileDriver
  SOURCES BytecodeNesting.cpp Compiler.cpp DiskCache.cpp Embedded.cpp ForkGuard.cpp
          Library.cpp LibraryHeader.cpp Loader.cpp Output.cpp PluginFlags.cpp
          Program.cpp Report.cpp Specialization.cpp TextNesting.cpp Variant.cpp VariantCache.cpp
  USES Check Dialect/Tile/IR Dialect/Tile/Transforms Dialect/TileGPU/IR
       Interpreter Pipelines Report Runtime Support Target)

set(header ${PROJECT_SOURCE_DIR}/include/tile-c/Runtime.h)
set(archive ${PROJECT_BINARY_DIR}/lib/Runtime/libTileRuntimeArchive.a)
add_dependencies(TileDriver TileRuntimeArchive)
set_source_files_properties(Embedded.cpp PROPERTIES
  COMPILE_DEFINITIONS "TILE_RUNTIME_HEADER=\"${header}\";TILE_RUNTIME_ARCHIVE=\"${archive}\""
  OBJECT_DEPENDS "${header};${archive}" SKIP_PRECOMPILE_HEADERS ON)
