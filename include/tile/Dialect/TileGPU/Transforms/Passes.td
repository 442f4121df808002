// The passes that spread a block-level program over threads.

include "mlir/Pass/PassBase.td"

class TileGPU_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::tile::gpu::TileGPUDialect"];
}

def AssignLayoutsPass : TileGPU_Pass<"tile-assign-layouts"> {
  let summary = "Decide the number of warps, and who holds each element";
  let description = [{
    Tiles whose lanes meet share a layout. The largest pick theirs from their
    accesses and dots, and pass it on through broadcasts and reductions; where
    two choices meet, a `tile_gpu.convert_layout` joins them. A `cluster` cuts
    the largest tiles into a part for each block. An access that would be narrow
    or scattered gets a layout of its own, or `tile_gpu.staged`. A layout, a
    number of `warps` or a `tile_gpu.` attribute that the IR states is kept.
    Results do not change.
  }];
}

def DistributePass : TileGPU_Pass<"tile-distribute"> {
  let summary = "Turn block-level kernels into thread-level ones";
  let description = [{
    Each tile becomes the part that one thread holds. Reductions and scans go
    through registers, shuffles, shared memory and the cluster; dots and staged
    accesses through shared memory. With a `cluster`, each program becomes that
    many. Barriers keep a program's accesses in source order. Only the order of
    reductions, scans and dots changes.
  }];
}

def PlanSharedPass : TileGPU_Pass<"tile-plan-shared"> {
  let summary = "Place shared buffers, so that those never live together share bytes";
  let description = [{
    Gives each shared buffer of constant size an `at`, unless it has one. Two
    overlap only if a barrier separates their accesses in every execution. If
    that takes more memory than the target has, it adds barriers where all
    threads are known to pass. Results do not change.
  }];
}
