tile_add_component(TileToNPU
  SOURCES HoistTiles.cpp KeepOperands.cpp SelectCube.cpp SerializeThreads.cpp SplitCores.cpp

          Legalize.cpp LegalizeCollectives.cpp LegalizeIndices.cpp LegalizeNumbers.cpp
          NumbersInTiles.cpp ShapeTransfers.cpp

          Collectives.cpp Cube.cpp Forms.cpp InstructionBuilder.cpp Lanewise.cpp Lowering.cpp
          Room.cpp Scalars.cpp Sort.cpp Strided.cpp Transfers.cpp

          Conditions.cpp Repertoire.cpp RowLayout.cpp Rows.cpp Tails.cpp
  USES Analysis Dialect/Tile/IR Dialect/Tile/Transforms Dialect/TileGPU/IR
       Dialect/TileNPU/IR Support)
