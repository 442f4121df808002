// The passes that turn tiles into the vectors of a CPU.

include "mlir/Pass/PassBase.td"

class TileCPU_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::tile::cpu::TileCPUDialect"];
}

def VectorizePass : TileCPU_Pass<"tile-vectorize"> {
  let summary = "Turn tiles into loops over the vectors of a CPU";
  let description = [{
    Leaves thread-level kernels whose tiles are single vectors; a block-level
    program gets one thread. Each store or reduction becomes a nest of loops,
    which computes its operands as it goes, and neighbours of one shape share
    a nest. A tile gets a buffer only if it is costly to compute again, or if
    memory may change before its use. A dot keeps a block of its result in
    registers. A loop that reads a tile again prefetches that of the next
    program. Only the order of reductions and dots changes.
  }];
}

def ExpandIndicesPass : TileCPU_Pass<"tile-expand-indices"> {
  let summary = "Turn the index expressions of vectors into arithmetic";
  let description = [{
    What `--tile-scalarize` does for indices, but the vectors stay whole. An
    access then has a small stride, as in `%p[d0 * 2]`, or a vector of offsets;
    its conditions are its mask. Arithmetic leaves each loop that it does not depend on.
    Results do not change.
  }];
}
