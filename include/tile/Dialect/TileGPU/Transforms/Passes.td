// The passes that spread a block-level program over threads.

include "mlir/Pass/PassBase.td"

class TileGPU_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::tile::gpu::TileGPUDialect"];
}

def SelectMmaPass : TileGPU_Pass<"tile-select-mma"> {
  let summary = "Decide which dots run on tensor cores";
  let description = [{
    Marks each dot that `wgmma` can do with `tile_gpu.mma`, and states the `warps`
    that it takes. Others get "mma" if single warps can do them on tensor cores, or
    "fma" if they are large and of f32 or f64. A remark gives each reason. The sum
    of a dot of 8-bit floats is added to its accumulator apart, in f32. Only the
    order and the rounding of dots change.
  }];
}

def SelectTmaPass : TileGPU_Pass<"tile-select-tma"> {
  let summary = "Give the copy engine the operands and results of tensor cores";
  let description = [{
    Turns such a load or store into `tile_gpu.tensor_load` or `tensor_store` if it
    is a box of an argument that nothing else in the kernel meets. What the engine
    needs of addresses, sizes and strides joins the guard. Loads in loops get as
    many stages as fit. Results do not change.
  }];
}

def PersistPass : TileGPU_Pass<"tile-persist"> {
  let summary = "Have one thread block on each core take the programs in turn";
  let description = [{
    In a kernel with a `tile_gpu.tensor_load`, the body becomes a loop over
    programs, so that the copies of one overlap the end of the one before. The
    programs of a lone dot come in an order that reuses the cache. Where two
    blocks then load the same boxes, those loads become `multicast`. Results do not
    change.
  }];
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

def PipelinePass : TileGPU_Pass<"tile-pipeline"> {
  let summary = "Start the loads of a loop some turns ahead";
  let description = [{
    Where each turn of a thread-level loop fills a swizzled buffer with a read of
    global memory, the buffer gets several stages, and `tile_gpu.async_copy` ops
    fill them ahead. Nothing is read that the plain loop would not read. A remark
    gives the reason for each such write that stays. Results do not change.
  }];
}

def SpecializeWarpsPass : TileGPU_Pass<"tile-specialize-warps"> {
  let summary = "Pipeline the copies, by moving them to a producer";
  let description = [{
    Adds a warpgroup, one thread of which runs each branch in which thread 0 only
    waits and starts a `tile_gpu.copy_in`, with the loops and numbers that those
    need. Such a branch must rely on its waits alone, and not on barriers, to find
    its stage free. Its other warps run the branches marked `tile_gpu.relay`.
    Results do not change.
  }];
}

def OverlapMmaPass : TileGPU_Pass<"tile-overlap-mma"> {
  let summary = "Start a loop's next product before its last one ends";
  let description = [{
    In a kernel with producers, where a loop has several products and carries the
    last one's result, the wait for that moves behind the next turn's first
    product, and so do the arrivals that free its stages. Results do not change.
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
