// The tensor-core ops of single warps, and the copies that threads start.

// A pointer and a constant number of elements, which costs no instruction.
class TileGPU_Address<string pointer, string offset> {
  string s = Tile_Use<pointer>.s # "`` `[` $" # offset # " `]`";
}

def TileGPU_MmaOp : TileGPU_Op<"mma", [Tile_TakesLaneLists]> {
  let summary = "a matrix product of one warp";
  let description = [{
    Adds 16 by K times K by 8 to an accumulator, where K is 32 bytes of f16,
    bf16, tf32 or i8. All lanes must reach it.

    Lane l is member `t = l mod 4` of group `g = l / 4`, and a word is 4 bytes of
    elements. The operands are tiles or numbers, whose lanes in order are:

    - 4 words of the lhs: word t of the rows g and g + 8, and then word t + 4;
    - 2 words of the rhs: the words t and t + 4 of column g;
    - 4 sums, in f32 or i32: the columns 2 t and 2 t + 1 of the rows g and g + 8.

    ```mlir
    %next = tile_gpu.mma(%a, %b) acc(%sums)
    ```
  }];
  let arguments = (ins Variadic<Tile_Data>:$inputs);
  let results = (outs Variadic<Tile_Data>:$results);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t Rows = 16, Columns = 8, DepthBytes = 32, Sums = 4;
    OperandRange getFactors() { return getInputs().drop_back(getNumResults()); }
    OperandRange getAcc() { return getInputs().take_back(getNumResults()); }
  }];
}

def TileGPU_LdmatrixOp : TileGPU_Op<"ldmatrix", [Tile_TakesLaneLists]> {
  let summary = "reads 1, 2 or 4 small matrices from shared memory";
  let description = [{
    A matrix is 8 rows of 16 aligned bytes, and lane 8 m + r points to row r of
    matrix m. All lanes must reach the op. Each gets a word of each matrix: word t
    of row g. With `transposed`, which needs elements of 16 bits, it gets element
    g of the rows 2 t and 2 t + 1. Words, t and g are as for `tile_gpu.mma`.

    ```mlir
    %a = tile_gpu.ldmatrix %row[16] : f16[8]
    ```
  }];
  let arguments = (ins Arg<Tile_PointerType, "", [MemRead]>:$pointer, I32Attr:$offset,
                       UnitAttr:$transposed);
  let results = (outs Variadic<Tile_Data>:$results);
  let assemblyFormat = TileGPU_Address<"pointer", "offset">.s #
      "(`transposed` $transposed^)? attr-dict `` custom<ResultTypes>(type($results))";
}

def TileGPU_StmatrixOp : TileGPU_Op<"stmatrix", [Tile_TakesLaneLists]> {
  let summary = "writes what `tile_gpu.ldmatrix` would read";
  let description = [{
    It needs sm_90.

    ```mlir
    tile_gpu.stmatrix %row[0] transposed (%halves)
    ```
  }];
  let arguments = (ins Arg<Tile_PointerType, "", [MemWrite]>:$pointer, I32Attr:$offset,
                       UnitAttr:$transposed, Variadic<Tile_Data>:$values);
  let assemblyFormat = TileGPU_Address<"pointer", "offset">.s #
      "(`transposed` $transposed^)? ` ` `(` custom<Uses>($values, type($values)) `)` attr-dict";
}

def TileGPU_AsyncCopyOp : TileGPU_Op<"async_copy"> {
  let summary = "starts to copy 4, 8 or 16 aligned bytes from global to shared memory";
  let description = [{
    If `mask` is false, it reads nothing and writes zeros. Nothing may touch the
    target before this thread's `tile_gpu.async_wait`, and other threads need a
    barrier after that.

    ```mlir
    tile_gpu.async_copy %from[0] to %to[512] bytes 16 mask %inside
    ```
  }];
  let arguments = (ins Arg<Tile_PointerType, "", [MemRead]>:$source, I32Attr:$sourceOffset,
                       Arg<Tile_PointerType, "", [MemWrite]>:$target, I32Attr:$targetOffset,
                       I64Attr:$bytes, Optional<I1>:$mask);
  let assemblyFormat = TileGPU_Address<"source", "sourceOffset">.s # "`to`" #
      TileGPU_Address<"target", "targetOffset">.s # "`bytes` $bytes (`mask` $mask^)? attr-dict";
}

def TileGPU_AsyncCommitOp : TileGPU_Op<"async_commit"> {
  let summary = "makes a group of this thread's `async_copy` ops since the last one";
  let description = [{
    The group may be empty.

    ```mlir
    tile_gpu.async_commit
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def TileGPU_AsyncWaitOp : TileGPU_Op<"async_wait"> {
  let summary = "waits for this thread's groups of copies";
  let description = [{
    The last so many may stay `pending`.

    ```mlir
    tile_gpu.async_wait pending 1
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<63>]>:$pending);
  let assemblyFormat = "`pending` $pending attr-dict";
}
