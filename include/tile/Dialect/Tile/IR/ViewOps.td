// Meta-operations: each makes a new view of the same memory.

include "tile/Dialect/Tile/IR/OpBase.td"

class Tile_MetaOp<string mnemonic, dag ins_, string format, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Pure, InferTypeOpAdaptor,
                                  DeclareOpInterfaceMethods<Tile_ViewOpInterface>]> {
  let arguments = !con((ins Tile_ViewType:$source), ins_);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = Tile_Use<"source">.s # format # " attr-dict";
}

// An op on one level, by default the outermost. It folds away if it changes
// neither the type nor any coordinate.
class Tile_LevelOp<string mnemonic, dag ins_, string format, list<Trait> traits = []>
    : Tile_MetaOp<mnemonic, !con(ins_, (ins DefaultValuedOptionalAttr<I64Attr, "0">:$level)),
                  format # " (`level` $level^)?", traits> {
  let hasFolder = 1;
  let extraClassDefinition = [{
    OpFoldResult $cppClass::fold(FoldAdaptor) { return foldView(*this); }
  }];
}

def Tile_TileOp : Tile_LevelOp<"tile",
    (ins Tile_ExprArray:$shape, OptionalAttr<Tile_ExprArray>:$strides,
         OptionalAttr<Tile_ExprArray>:$dilation, UnitAttr:$floor),
    [{ custom<Exprs>($shape) (`strides` custom<Exprs>($strides)^)?
       (`dilation` custom<Exprs>($dilation)^)? (`floor` $floor^)? }]> {
  let summary = "splits a level into blocks";
  let description = [{
    Adds a level of the given shape, where -1 is the whole axis. Block `o` has
    the source's index `o * stride + i * dilation` at its own index `i`. A
    stride defaults to the block's size, also as -1, and a dilation to 1. The
    last block may overhang the source; with `floor` it is left out instead.

    ```mlir
    %rows = tile.tile %x [1, -1]
    %windows = tile.tile %image [3, 3] strides [2, 2] floor
    ```
  }];
}

def Tile_ExpandOp : Tile_LevelOp<"expand", (ins Tile_ExprArray:$shape),
                                 "custom<Exprs>($shape)"> {
  let summary = "broadcasts axes";
  let description = [{
    -1 keeps an axis. Any other size repeats the axis's index 0.

    ```mlir
    %all = tile.expand %row [M, -1]
    ```
  }];
}

def Tile_SqueezeOp : Tile_LevelOp<"squeeze", (ins DenseI64ArrayAttr:$axes), "$axes"> {
  let summary = "removes axes of size 1";
  let description = [{
    ```mlir
    %row = tile.squeeze %rows [0] level 1
    ```
  }];
}

def Tile_UnsqueezeOp : Tile_LevelOp<"unsqueeze", (ins I64Attr:$axis), "$axis"> {
  let summary = "inserts an axis of size 1";
  let description = [{
    ```mlir
    %row = tile.unsqueeze %vector 0
    ```
  }];
}

def Tile_PermuteOp : Tile_LevelOp<"permute", (ins DenseI64ArrayAttr:$axes), "$axes"> {
  let summary = "reorders axes";
  let description = [{
    Axis i of the result is axis `axes[i]` of the source.

    ```mlir
    %transposed = tile.permute %x [1, 0]
    ```
  }];
}

def Tile_FlattenOp : Tile_LevelOp<"flatten",
    (ins OptionalAttr<I64Attr>:$start, OptionalAttr<I64Attr>:$end),
    "(`from` $start^)? (`to` $end^)?"> {
  let summary = "merges neighbouring axes in row-major order";
  let description = [{
    `to` is exclusive, and both default to the whole level.

    ```mlir
    %matrix = tile.flatten %filters from 1
    ```
  }];
}

def Tile_RavelOp : Tile_LevelOp<"ravel", (ins), ""> {
  let summary = "joins a level and all inside it into one";
  let description = [{
    ```mlir
    %all = tile.ravel %windows
    ```
  }];
}

def Tile_PadOp : Tile_LevelOp<"pad", (ins Tile_ExprArray:$low, Tile_ExprArray:$high),
    "`low` custom<Exprs>($low) `high` custom<Exprs>($high)"> {
  let summary = "adds invalid lanes around a level; a negative amount crops";
  let description = [{
    ```mlir
    %padded = tile.pad %image low [1, 1] high [1, 1]
    ```
  }];
}

def Tile_SliceOp : Tile_LevelOp<"slice",
    (ins I64Attr:$axis, OptionalAttr<Tile_Expr>:$start, OptionalAttr<Tile_Expr>:$stop,
         DefaultValuedOptionalAttr<I64Attr, "1">:$step),
    [{ `axis` $axis (`from` custom<Expr>($start)^)? (`to` custom<Expr>($stop)^)?
       (`step` $step^)? }]> {
  let summary = "what Python's `start:stop:step` picks along one axis";
  let description = [{
    A negative constant bound counts from the end, and bounds are clamped.

    ```mlir
    %odd = tile.slice %x axis 1 from 1 step 2
    %reversed = tile.slice %x axis 0 step -1
    ```
  }];
}

def Tile_TakeOp : Tile_LevelOp<"take",
    (ins I64Attr:$axis, Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices),
    "`axis` $axis `at` custom<IndexExpr>($exprs, $indices, type($indices))",
    [Tile_IndexedOpInterface]> {
  let summary = "fixes one axis at an index, and removes it";
  let description = [{
    A negative constant counts from the end.

    ```mlir
    %last = tile.take %x axis 0 at -1
    ```
  }];
  let hasVerifier = 1;
}

def Tile_ViewOp : Tile_LevelOp<"view",
    (ins Tile_ExprArray:$shape, Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices),
    "custom<Exprs>($shape) `at`" # Tile_IndexList<>.s, [Tile_IndexedOpInterface]> {
  let summary = "replaces a level by one with any shape and index expressions";
  let description = [{
    `at` gives the source's index along each axis, from the coordinates `d0`,
    `d1`, ... in the new shape.

    ```mlir
    %diagonal = tile.view %x [N] at [d0, d0]
    ```
  }];
  let hasVerifier = 1;
}

def Tile_SubviewOp : Tile_MetaOp<"subview",
    (ins Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices),
    "``" # Tile_IndexList<>.s, [Tile_IndexedOpInterface]> {
  let summary = "one element of the outermost level";
  let description = [{
    ```mlir
    %block = tile.subview %blocks[%k]
    ```
  }];
  let hasVerifier = 1;
}

def Tile_ProgramOp : Tile_MetaOp<"program", (ins), ""> {
  let summary = "this program's element of the outermost level";
  let description = [{
    Unravels `program.x` by that level's shape, in row-major order. Past the
    end, every lane is invalid. Where a function's text states no grid, its
    first `tile.program` gives it one program for each element. A grid has one
    axis, unless its second is for `steps`.

    ```mlir
    %block = tile.program %blocks
    ```
  }];
  let hasVerifier = 1;
}

def Tile_FillOp : Tile_MetaOp<"fill", (ins Tile_Operand:$value),
                              "`with`" # Tile_Use<"value">.s> {
  let summary = "sets what loads give for the invalid lanes of a view";
  let description = [{
    It holds for all views made from this one, unless they set their own.

    ```mlir
    %filled = tile.fill %x with %lowest
    ```
  }];
  let hasVerifier = 1;
}
