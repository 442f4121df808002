// The ops of Hopper's copy engine and tensor cores, which work while threads go on.

def TileGPU_Position : Type<CPred<"::tile::isIndexData($_self) && ::tile::isNumber($_self)">,
                            "index or signed integer">;
class TileGPU_Entry<string view, string index> {
  string s = Tile_Use<view>.s # "`` `[`" # Tile_Use<index>.s # "`]`";
}
class TileGPU_Box {
  string s = Tile_Use<"view">.s # "`` `[` custom<Uses>($start, type($start)) `]` `axes` $axes " #
      "(`wraps` $wraps^)? ";
}

//===----------------------------------------------------------------------===//
// Block level
//===----------------------------------------------------------------------===//

def TileGPU_TensorLoadOp : TileGPU_Op<"tensor_load", [Tile_PadsWithZeros]> {
  let summary = "reads a box of an argument through the copy engine";
  let description = [{
    The box starts at the given indices. The last two axes of the tile run along
    the argument's `axes`, and any others have one lane. A lane outside the
    argument is 0. The stride of the last of the `axes` must be 1; with
    `transposed`, that of the first. Along it, the box must start at a multiple of
    16 bytes. Any padding of the tile must lie outside the argument.

    `wraps` folds the axis whose stride is not 1 over further axes. With
    `wraps [16, 0]`, its index starts over after each 16 steps, and that along
    axis 0 goes up by one. Each further pair folds the last axis likewise. The
    product of the lengths must divide the tile's lanes along the folded axis.

    The tile lands in a ring of so many `stages`, so that as many loads can be
    under way; it gets fewer if shared memory is short. The kernel must not write
    the argument's memory.

    With `multicast`, the programs 2 i and 2 i + 1 must load the same boxes here,
    in the same order. They then become a cluster, and fetch half of each.

    ```mlir
    %lhs = tile_gpu.tensor_load %a[%row, %k] axes [0, 1] stages 4 : bf16[128, 64]
    %patch = tile_gpu.tensor_load %image[%row, %column, %k] axes [1, 2] wraps [16, 0]
        stages 4 : bf16[128, 64]
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Variadic<TileGPU_Position>:$start, DenseI64ArrayAttr:$axes,
                       OptionalAttr<DenseI64ArrayAttr>:$wraps,
                       UnitAttr:$transposed,
                       ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<32>]>:$stages,
                       UnitAttr:$multicast);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = TileGPU_Box<>.s #
      "(`transposed` $transposed^)? `stages` $stages (`multicast` $multicast^)?" # Tile_Typed<>.s;
}

def TileGPU_TensorStoreOp : TileGPU_Op<"tensor_store"> {
  let summary = "writes a box of an argument through the copy engine";
  let description = [{
    The box is as for `tile_gpu.tensor_load`, and lanes outside the argument are
    dropped. The argument's rows must be multiples of 16 bytes, and no index
    negative. Nothing else in the kernel may touch the box, as only the kernel's
    end waits for it.

    ```mlir
    tile_gpu.tensor_store %product, %c[%row, %column] axes [0, 1]
    ```
  }];
  let arguments = (ins Tile_TileType:$value, Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<TileGPU_Position>:$start, DenseI64ArrayAttr:$axes,
                       OptionalAttr<DenseI64ArrayAttr>:$wraps,
                       UnitAttr:$transposed);
  let assemblyFormat = Tile_Use<"value">.s # "`,`" # TileGPU_Box<>.s #
      "(`transposed` $transposed^)? attr-dict";
}

//===----------------------------------------------------------------------===//
// Thread level
//===----------------------------------------------------------------------===//

def TileGPU_MbarriersOp : TileGPU_Op<"mbarriers"> {
  let summary = "an array of barriers that count arrivals";
  let description = [{
    Each starts in phase 0, and moves to the next after so many `arrivals`.
    Only `arrive`, `wait` and `copy_in` can use them. The op must be directly in
    its kernel's body.

    ```mlir
    %full = tile_gpu.mbarriers arrivals 1 : view<i64[4]>
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<1024>]>:$arrivals);
  let results = (outs Res<Tile_ViewType, "", [MemAlloc]>:$result);
  let assemblyFormat = "`arrivals` $arrivals" # Tile_Typed<>.s;
  let extraClassDeclaration = "int64_t getCount() { return getShape(getType())[0].getValue(); }";
}

def TileGPU_ArriveOp : TileGPU_Op<"arrive"> {
  let summary = "one arrival of a whole warp at an mbarrier";
  let description = [{
    All lanes must reach it. What they did before happens before the end of the
    phase. With `multicast`, the warp arrives in each program of the cluster; that
    orders only its reads before their later `copy_in` ops.

    ```mlir
    tile_gpu.arrive %empty[%stage]
    ```
  }];
  let arguments = (ins Tile_ViewType:$mbarriers, TileGPU_Position:$index, UnitAttr:$multicast);
  let assemblyFormat = TileGPU_Entry<"mbarriers", "index">.s #
      "(`multicast` $multicast^)? attr-dict";
}

def TileGPU_WaitOp : TileGPU_Op<"wait"> {
  let summary = "waits for a phase of an mbarrier to end";
  let description = [{
    A thread waits while the number of the phase has this `parity`, 0 or 1. So a
    wait for parity 1 passes a new mbarrier at once.

    ```mlir
    tile_gpu.wait %full[%stage] parity %round
    ```
  }];
  let arguments = (ins Tile_ViewType:$mbarriers, TileGPU_Position:$index,
                       TileGPU_Position:$parity);
  let assemblyFormat = TileGPU_Entry<"mbarriers", "index">.s # "`parity`" #
      Tile_Use<"parity">.s # "attr-dict";
}

def TileGPU_CopyInOp : TileGPU_Op<"copy_in"> {
  let summary = "starts to fill a stage with a box of an argument";
  let description = [{
    The stage's rows and columns run along the argument's `axes`, of which the
    last must have stride 1; `wraps` is as for `tile_gpu.tensor_load`. What lies
    outside the argument is 0. The copy is one arrival at the mbarrier, and nothing
    may touch the stage before a wait for it.

    With `multicast`, program r of a cluster of n copies only share r of the rows.
    It sends those to all n, and is one arrival in each. A share must have rows in
    eights, and the box no `wraps`.

    ```mlir
    tile_gpu.copy_in %a[%row, %k] axes [0, 1] to %ring[%stage] on %full[%stage]
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Variadic<TileGPU_Position>:$start, DenseI64ArrayAttr:$axes,
                       OptionalAttr<DenseI64ArrayAttr>:$wraps,
                       Arg<Tile_ViewType, "", [MemWrite]>:$buffer, TileGPU_Position:$stage,
                       Arg<Tile_ViewType, "", [MemWrite]>:$mbarriers, TileGPU_Position:$index,
                       UnitAttr:$multicast);
  let assemblyFormat = TileGPU_Box<>.s # "`to`" # TileGPU_Entry<"buffer", "stage">.s #
      "`on`" # TileGPU_Entry<"mbarriers", "index">.s # "(`multicast` $multicast^)? attr-dict";
}

def TileGPU_CopyOutOp : TileGPU_Op<"copy_out"> {
  let summary = "starts to write a stage to a box of an argument";
  let description = [{
    The box is as for `tile_gpu.tensor_store`. Nothing may write the stage, nor
    may this thread end, before its `tile_gpu.copy_wait`.

    ```mlir
    tile_gpu.copy_out %c[%row, %column] axes [0, 1] from %results[%stage]
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<TileGPU_Position>:$start, DenseI64ArrayAttr:$axes,
                       OptionalAttr<DenseI64ArrayAttr>:$wraps,
                       Arg<Tile_ViewType, "", [MemRead]>:$buffer, TileGPU_Position:$stage);
  let assemblyFormat = TileGPU_Box<>.s # "`from`" # TileGPU_Entry<"buffer", "stage">.s #
      "attr-dict";
}

def TileGPU_CopyWaitOp : TileGPU_Op<"copy_wait"> {
  let summary = "waits until this thread's `copy_out` ops have read their stages";
  let description = [{
    The last so many may stay `pending`.

    ```mlir
    tile_gpu.copy_wait pending 0
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<63>]>:$pending);
  let assemblyFormat = "`pending` $pending attr-dict";
}

def TileGPU_WgmmaOp : TileGPU_Op<"wgmma", [Tile_TakesLaneLists]> {
  let summary = "starts a matrix product of a warpgroup";
  let description = [{
    All 128 threads of a warpgroup must reach it. Warp w of the program adds rows
    16 w to 16 w + 15 of `lhs` times `rhs` to its accumulators. A stage holds M by
    K for `lhs` and K by N for `rhs`, or the reverse if `transposed`. Only types of
    16 bits can have K along the rows.

    Lane l has the rows `l / 4` and `l / 4 + 8` of its warp, and of each 8 columns
    those at `2 * (l mod 4)` and the next. That is a tile of 2 by N / 4, or its
    lanes in a list. An `lhs` of 16 bits can be in registers likewise.

    The results can go only to another `wgmma` or to a `wgmma_wait`, and nothing
    may write the stages before that wait.

    ```mlir
    %next = tile_gpu.wgmma %a[%stage], %b[%stage] transposed acc(%sums)
    %more = tile_gpu.wgmma (%weights), %values[%stage] acc(%next)
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$inputs, UnitAttr:$lhsTransposed,
                       UnitAttr:$rhsTransposed);
  let results = (outs Variadic<Tile_Data>:$results);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// A buffer and a stage, or else the thread's own lanes.
    OperandRange getLhs() { return getInputs().drop_back(getNumResults() + 2); }
    OperandRange getRhs() { return getInputs().drop_back(getNumResults()).take_back(2); }
    OperandRange getAcc() { return getInputs().take_back(getNumResults()); }
    bool hasSharedLhs() { return isa<ViewType>(getLhs().front().getType()); }
    int64_t getDepth();
    int64_t getColumns();
  }];
}

def TileGPU_WgmmaWaitOp : TileGPU_Op<"wgmma_wait", [Tile_TakesLaneLists,
    AllTypesMatch<["inputs", "results"]>]> {
  let summary = "waits for the warpgroup's products, and gives their results";
  let description = [{
    The last so many `wgmma` ops may stay `pending`. The inputs must come from
    earlier ones.

    ```mlir
    %sums = tile_gpu.wgmma_wait(%next) pending 0
    ```
  }];
  let arguments = (ins Variadic<Tile_Data>:$inputs,
                       ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<7>]>:$pending);
  let results = (outs Variadic<Tile_Data>:$results);
  let assemblyFormat = "`` `(` custom<Uses>($inputs, type($inputs)) `)` `pending` $pending attr-dict";
}

def TileGPU_RoleOp : TileGPU_Op<"role"> {
  let summary = "says whether these threads are the kernel's producers";
  let description = [{
    In a kernel with `tile_gpu.producers`, the producers hand most of their
    registers to the consumers here. Each thread must run one, at most once.

    ```mlir
    tile_gpu.role producer
    ```
  }];
  let arguments = (ins UnitAttr:$producer);
  let assemblyFormat = "(`producer` $producer^):(`consumer`)? attr-dict";
}
