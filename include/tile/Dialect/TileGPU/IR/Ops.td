// The tile_gpu dialect: what only a machine with threads has.

include "tile/Dialect/Tile/IR/OpBase.td"

def TileGPU_Dialect : Dialect {
  let name = "tile_gpu";
  let cppNamespace = "::tile::gpu";
  let summary = "Layouts, barriers, shuffles, clusters, tensor cores and the copy engine";
  let description = [{
    The copy engine and `wgmma` work while threads go on. Their tiles lie in a
    swizzled buffer of shape `[stages, panels, rows, width]`. A *stage* is a
    matrix of `rows` by `panels * width`, cut into upright panels.

    These attributes record decisions of the passes, or state them:

    - `tile_gpu.staged = true` on a `tile.read` or `tile.write` sends it through
      shared memory, where a flat copy with wide accesses meets it. `false`
      forbids that. On a kernel, it stands for each access that can be staged.
    - `tile_gpu.relayed = true` on a `tile.write` of a product has a few warps
      take it from shared memory, beside the next product. `false` forbids that.
    - `tile_gpu.relay` on a `tile.if` that up to three first warps take says that
      only mbarriers order it with the other threads.
    - `tile_gpu.resident = 2` on a kernel limits its registers, so that this many
      of its thread blocks fit on one core.
    - `tile_gpu.mma` on a `tile.dot` is "wgmma" or "mma" for the tensor cores of
      warpgroups or of single warps, or else "fma".
    - `tile_gpu.stages = 3` on a kernel gives `--tile-pipeline` the number of
      stages. 1 turns it off.
    - `tile_gpu.tma = false` on a `tile.load` or `tile.store` keeps it from the copy
      engine. On a kernel, `tile_gpu.persistent = false` keeps its grid, a
      number there gives the blocks that take its programs in turn, and
      `tile_gpu.multicast = false` keeps its programs from sharing copies.
    - `tile_gpu.swizzled` on a shared `tile.declare` gives it the form that
      tensor cores and the copy engine need.
    - `tile_gpu.producers = 128` on a thread-level kernel says that so many of its
      last threads take no part in barriers.
  }];
  let dependentDialects = ["::tile::TileDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t WarpSize = 32;
    static constexpr ::llvm::StringLiteral StagedAttrName = "tile_gpu.staged",
                                           RelayedAttrName = "tile_gpu.relayed",
                                           RelayAttrName = "tile_gpu.relay",
                                           ResidentAttrName = "tile_gpu.resident",
                                           MmaAttrName = "tile_gpu.mma",
                                           StagesAttrName = "tile_gpu.stages",
                                           TmaAttrName = "tile_gpu.tma",
                                           PersistentAttrName = "tile_gpu.persistent",
                                           MulticastAttrName = "tile_gpu.multicast",
                                           SwizzledAttrName = "tile_gpu.swizzled",
                                           ProducersAttrName = "tile_gpu.producers";
  }];
}

def TileGPU_LayoutAttr : AttrDef<TileGPU_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "which thread holds which element of a tile";
  let description = [{
    One list of factors for each axis, the slowest first. `lane 8:4` is a digit
    from 0 to 7 of the coordinate, namely `lane / 4 % 8`. Threads that differ
    only in the `replicas` hold the same elements, and the first of them stores.
    A `block` factor spreads an axis over the thread blocks of a cluster. It comes
    first on its axis, so each block has a contiguous part.

    ```mlir
    #tile_gpu.layout<[register 2:8, warp 2:1, lane 32:1, register 8:1] replicas [warp 2:2]>
    ```
  }];
  let parameters = (ins AttrParameter<"::tile::Layout", "",
                                      "const ::tile::Layout &">:$value);
  let hasCustomAssemblyFormat = 1;
}

class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def TileGPU_ConvertLayoutOp : TileGPU_Op<"convert_layout", [Pure]> {
  let summary = "the same tile in another layout";
  let description = [{
    `--tile-distribute` moves the elements through shared memory.

    ```mlir
    %runs = tile_gpu.convert_layout %spread
        : f32[64] in #tile_gpu.layout<[lane 32:1, register 2:1]>
    ```
  }];
  let arguments = (ins Tile_TileType:$input);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = Tile_Use<"input">.s # Tile_Typed<>.s;
  let hasFolder = 1;
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier"> {
  let summary = "waits for all threads of the program";
  let description = [{
    What any thread did to memory before the barrier happens before what any
    does after it. All threads must reach the same barrier.

    Producers take no part. With `cluster`, which a kernel with producers cannot
    have, these are the threads of all programs in the cluster.

    ```mlir
    tile_gpu.barrier
    tile_gpu.barrier cluster
    ```
  }];
  let arguments = (ins UnitAttr:$cluster);
  let assemblyFormat = "(`cluster` $cluster^)? attr-dict";
}

def TileGPU_AllGatherOp : TileGPU_Op<"all_gather"> {
  let summary = "gives each program of a cluster a shared buffer of all of them";
  let description = [{
    `to` has one more axis than `from`, and `to[b]` gets the `from` of program b
    of the cluster. All threads of the cluster must reach the same op. In each
    program it acts as a barrier before and after the copy. It orders nothing
    else between programs, which is what makes it cheaper than `barrier cluster`.

    ```mlir
    %part = tile.declare shared : view<f32[32]>
    %parts = tile.declare shared : view<f32[8, 32]>
    tile_gpu.all_gather %part, %parts
    ```
  }];
  let arguments = (ins Tile_ViewType:$from, Tile_ViewType:$to);
  let assemblyFormat = Tile_Use<"from">.s # "`,`" # Tile_Use<"to">.s # "attr-dict";
}

def TileGPU_ShuffleOp : TileGPU_Op<"shuffle", [AllTypesMatch<["input", "result"]>]> {
  let summary = "exchanges a number or tile between the lanes of a warp";
  let description = [{
    Each lane gets the input of the lane whose number differs from its own by
    `xor`. A warp is 32 threads that are consecutive in x, then y, then z. All
    of them must reach the same shuffle. It does not order memory.

    ```mlir
    %other = tile_gpu.shuffle %sum xor 16
    ```
  }];
  let arguments = (ins Tile_Data:$input,
                       ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<31>]>:$distance);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"input">.s # "`xor` $distance attr-dict";
}

include "tile/Dialect/TileGPU/IR/HopperOps.td"
include "tile/Dialect/TileGPU/IR/WarpOps.td"
