# The runtime needs neither LLVM nor MLIR, so ahead-of-time libraries can use it.

tile_add_component(TileRuntime STANDALONE
  SOURCES
  Argument.cpp
  CInterface.cpp
  ElementType.cpp
  Entry.cpp
  Formula.cpp
  Geometry.cpp
  Library.cpp
  Overlap.cpp
  Plan.cpp
  Signature.cpp
  Tensor.cpp
  Workspace.cpp
  CPU/Kernel.cpp
  CPU/Program.cpp
  CPU/ThreadPool.cpp
  CUDA/Device.cpp
  CUDA/Driver.cpp
  CUDA/FailureLog.cpp
  CUDA/Kernel.cpp
  CUDA/Staging.cpp
  CUDA/TensorMaps.cpp
  CUDA/WorkspacePool.cpp
)

# The driver embeds this, and copies it into each library that it writes.
if(TILE_SANITIZE)
  # The users of such a library link no sanitizer.
  add_library(TileRuntimeArchive STATIC $<TARGET_PROPERTY:TileRuntime,SOURCES>)
  target_include_directories(TileRuntimeArchive PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(TileRuntimeArchive PRIVATE -fno-sanitize=all)
else()
  add_library(TileRuntimeArchive STATIC $<TARGET_OBJECTS:TileRuntime>)
endif()
set_target_properties(TileRuntimeArchive PROPERTIES LINKER_LANGUAGE CXX)
