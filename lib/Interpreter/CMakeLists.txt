tile_add_component(TileInterpreter
  SOURCES Accuracy.cpp Asynchrony.cpp DecodeCollective.cpp DecodeCopies.cpp
          DecodeElementwise.cpp DecodeGPU.cpp DecodeMemory.cpp DecodeReport.cpp
          DecodeStatement.cpp DecodeWgmma.cpp Decoder.cpp IndexCode.cpp
          Interpreter.cpp Machine.cpp Memory.cpp Ordering.cpp Races.cpp Root.cpp
          DecodeWarpOps.cpp Pointee.cpp SharedBuffers.cpp
          NPU/CycleEstimate.cpp NPU/ExecuteCube.cpp NPU/ExecuteTransfers.cpp
          NPU/ExecuteVector.cpp NPU/Pipes.cpp NPU/Simulator.cpp NPU/Stream.cpp
          NPU/OwnData.cpp NPU/Timing.cpp
  USES Analysis Dialect/Tile/IR Dialect/Tile/Transforms Dialect/TileCPU/IR Dialect/TileGPU/IR
       Dialect/TileNPU/IR Runtime Support Target)
