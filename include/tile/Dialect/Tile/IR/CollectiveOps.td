// Ops that move or combine the lanes of tiles.

include "tile/Dialect/Tile/IR/OpBase.td"

def Tile_BroadcastOp : Tile_Op<"broadcast", [Pure]> {
  let summary = "repeats or reorders a value along the axes of a tile";
  let description = [{
    Axis i of the input becomes axis `along[i]` of the result, and has either
    that extent or 1. By default the input's axes are the last ones, as in
    NumPy. With a permutation for `along`, this is a transpose.

    ```mlir
    %rows = tile.broadcast %max along [0] : f32[M, N]
    %columns = tile.broadcast %bias : f32[M, N]
    ```
  }];
  let arguments = (ins Tile_Data:$input, OptionalAttr<DenseI64ArrayAttr>:$along);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = Tile_Use<"input">.s # "(`along` $along^)?" # Tile_Typed<>.s;
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    /// For each input axis the result axis that it runs along, or -1 if its
    /// extent is 1.
    SmallVector<int64_t> getResultAxes();
  }];
}

def Tile_ReduceOp : Tile_Op<"reduce", [Pure]> {
  let summary = "combines the lanes of a tile along some axes";
  let description = [{
    The result lacks those axes or, with `keep`, has extent 1 there. Lanes where
    `mask` is false take no part, and a reduction of nothing gives the identity.
    The order of combining is the compiler's choice. Sums and products of types
    under 32 bits accumulate in, and give, 32 bits; `any` and `all` give `i1`.
    `argmax` and `argmin` give an `index`, the row-major position within the
    reduced axes: that of the first NaN, or else the first extreme lane, or -1 if
    there is no lane.

    `schedule` asks for a decision, or records one. A `persistent` reduction
    sees its whole axes at once, and a `cluster` one does so over several thread
    blocks. A `looped` one ends a loop that combined sub-blocks lane by lane. A
    `split` one combines what several programs found in an earlier step. A
    `partial` one sees one sub-block of a loop that tiling made.

    ```mlir
    %top = tile.reduce max %x over [1] keep
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Tile_TileType:$input,
                       DenseI64ArrayAttr:$axes, UnitAttr:$keep,
                       Optional<Tile_Mask>:$mask,
                       OptionalAttr<Tile_Schedule>:$schedule);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = "$combiner" # Tile_Use<"input">.s #
      "`over` $axes `` custom<Keep>($keep)" # Tile_OptionalUse<"mask">.s #
      "(`schedule` $schedule^)?" #
      Tile_Inferred<"ref($combiner), ref(type($input)), ref($axes), ref($keep)">.s;
  let builders = [OpBuilder<(ins "Combiner":$combiner, "Value":$input,
                                 "ArrayRef<int64_t>":$axes, "bool":$keep,
                                 CArg<"Value", "{}">:$mask)>];
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, CombinerAttr, Type input,
                      DenseI64ArrayAttr axes, UnitAttr keep);
    /// For each result axis the input axis that it is, or -1 if it was reduced.
    SmallVector<int64_t> getInputAxes();
    bool givesPosition() { return getCombiner() >= Combiner::ArgMax; }
    /// The operation that combines two values, and its identity.
    Opcode getOpcode() { return tile::getOpcode(getCombiner()); }
    TypedAttr getIdentity() {
      return tile::getIdentity(getOpcode(), getElementType(getType()));
    }
  }];
}

def Tile_DotOp : Tile_Op<"dot", [Pure]> {
  let summary = "matrix product, added to an accumulator";
  let description = [{
    Multiplies `[..., M, K]` by `[..., K, N]`; leading axes are a batch. Types
    under 32 bits accumulate in, and give, 32 bits. Products may fuse with the
    sum, whose order is the compiler's choice.

    `{native}` records that the target takes the operands as they are, so
    `--tile-expand-math` does not widen floats of under 16 bits.

    ```mlir
    %next = tile.dot %a, %b acc %sum
    ```
  }];
  let arguments = (ins Tile_TileType:$lhs, Tile_TileType:$rhs,
                       Optional<Tile_TileType>:$acc);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = Tile_Use<"lhs">.s # "`,`" # Tile_Use<"rhs">.s #
      Tile_OptionalUse<"acc">.s #
      Tile_Inferred<"ref(type($lhs)), ref(type($rhs))">.s;
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type lhs, Type rhs);
  }];
}

def Tile_GatherOp : Tile_Op<"gather", [Pure, AttrSizedOperandSegments,
                                       Tile_IndexedOpInterface]> {
  let summary = "gives each lane any lane of a tile";
  let description = [{
    There is one index for each axis of the input. A lane whose indices are out
    of range, or where a condition after `if` fails, gives `other`, or else 0.

    ```mlir
    %picked = tile.gather %x[d0, %columns]
    %previous = tile.gather %line[d0 - 1] other %first : f32[N]
    ```
  }];
  let arguments = (ins Tile_TileType:$input, Tile_ExprArray:$exprs,
                       Variadic<Tile_IndexData>:$indices, Optional<Tile_Data>:$other);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"input">.s #
      "`` custom<Gather>($exprs, $indices, type($indices), ref(type($input)))" #
      Tile_OptionalUse<"other">.s #
      Tile_Inferred<"ref(type($input)), ref(type($indices))">.s;
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type input, TypeRange indices);
    Type getLaneType() { return getType(); }
    unsigned getFirstCondition() { return getInput().getType().getRank(); }
    /// Appends to the op's `exprs` the conditions that its indices lie in `shape`.
    static void requireInside(SmallVectorImpl<Expr> &exprs, ArrayRef<Expr> shape);
  }];
}

def Tile_PackOp : Tile_Op<"pack", [Pure]> {
  let summary = "makes a static tile of numbers, in row-major order";
  let description = [{
    ```mlir
    %pair = tile.pack %a, %b : f32[2]
    ```
  }];
  let arguments = (ins Variadic<Tile_Number>:$elements);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = "custom<Uses>($elements, type($elements))" #
      Tile_Inferred<"ref(type($elements))">.s;
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, TypeRange elements);
  }];
}

def Tile_ExtractOp : Tile_Op<"extract", [Pure]> {
  let summary = "one number of a static tile";
  let description = [{
    ```mlir
    %second = tile.extract %pair[1]
    ```
  }];
  let arguments = (ins Tile_TileType:$input, DenseI64ArrayAttr:$position);
  let results = (outs Tile_Number:$result);
  let assemblyFormat = Tile_Use<"input">.s # "`` $position" #
      Tile_Inferred<"ref(type($input))">.s;
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type input);
    /// The position in row-major order.
    int64_t getFlatPosition();
  }];
}
