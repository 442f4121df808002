# The runtime needs neither LLVM nor MLIR, so ahead-of-time libraries can use it.

tile_add_component(TileRuntime STANDALONE
  SOURCES
  Argument.cpp
  ElementType.cpp
  Formula.cpp
  Geometry.cpp
  Overlap.cpp
  Plan.cpp
  Signature.cpp
  CPU/Kernel.cpp
  CPU/Program.cpp
  CPU/ThreadPool.cpp
  CUDA/Device.cpp
  CUDA/Driver.cpp
  CUDA/FailureLog.cpp
  CUDA/Kernel.cpp
  CUDA/Staging.cpp
)
