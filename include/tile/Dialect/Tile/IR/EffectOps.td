// Asserts, prints and atomics, and the accesses that expand into them.

include "tile/Dialect/Tile/IR/OpBase.td"

def Tile_AssertOp : Tile_Op<"assert", [Tile_EffectOpInterface]> {
  let summary = "reports a message to the host if a condition is false";
  let description = [{
    It fails if any lane is false, apart from those where `mask` is false. A
    failure never traps. The interpreter stops and raises it; a GPU records the
    first one and goes on, and the next launch or synchronization raises it.
    So later code must be safe without the condition.

    ```mlir
    tile.assert %positive, "weights must be positive" mask %inside
    ```
  }];
  let arguments = (ins Tile_Mask:$condition, StrAttr:$message, Optional<Tile_Mask>:$mask);
  let assemblyFormat = Tile_Use<"condition">.s # "`,` $message" #
      Tile_OptionalUse<"mask">.s # "attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = "Type getLaneType();";
}

def Tile_PrintOp : Tile_Op<"print", [AttrSizedOperandSegments, Tile_EffectOpInterface]> {
  let summary = "writes a line for each lane to the standard output";
  let description = [{
    A line is the text as it stands, the lane's coordinates in brackets, and
    each value after a space: `x[0, 2] 1.5`. `at` gives other coordinates. A
    lane where `mask` is false prints nothing, and lines come in any order.
    Floats have enough digits to tell them apart, and a bool is 0 or 1.

    ```mlir
    tile.print "x" values(%x, %y) mask %inside
    ```
  }];
  let arguments = (ins StrAttr:$text, Variadic<Tile_Data>:$values,
                       Variadic<Tile_IndexData>:$coordinates, Optional<Tile_Mask>:$mask);
  let assemblyFormat = [{
    $text (`values` `(` custom<Uses>($values, type($values))^ `)`)?
    (`at` `(` custom<Uses>($coordinates, type($coordinates))^ `)`)?
  }] # Tile_OptionalUse<"mask">.s # "attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Of values and coordinates together; CUDA's printf takes no more.
    static constexpr unsigned MaxNumbers = 32;

    Type getLaneType();
    /// A number of a line, and printf's format for the stretch that ends with
    /// it. The format takes the number widened to 64 bits.
    struct Field {
      Value value;
      std::string format;
    };
    /// What follows the text, less the newline.
    SmallVector<Field> getFields();
  }];
}

class Tile_AtomicBase<string mnemonic>
    : Tile_Op<mnemonic, [AttrSizedOperandSegments, Tile_IndexedOpInterface,
                         Tile_EffectOpInterface, Tile_AtomicOpInterface]> {
  dag atomicArguments = (ins Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
      Optional<Tile_Operand>:$expected, Optional<Tile_Mask>:$mask, Tile_AtomicKind:$kind,
      DefaultValuedAttr<Tile_MemoryOrder, "::tile::MemoryOrder::AcqRel">:$ordering,
      DefaultValuedAttr<Tile_AtomicScope, "::tile::AtomicScope::Device">:$scope);
  string head = "$kind" # Tile_Use<"value">.s # "`,`";
  string tail = Tile_OptionalUse<"expected">.s # Tile_OptionalUse<"mask">.s #
      "(`order` $ordering^)? (`scope` $scope^)?";
  let results = (outs Tile_Data:$result);
  let hasVerifier = 1;
}

def Tile_BufferAtomicOp : Tile_AtomicBase<"buffer_atomic"> {
  let summary = "updates a view at given indices, each element in one step";
  let description = [{
    Each lane combines its value with its element exactly once, and gives what
    the element held before. Lanes act in any order, and may meet. Indices,
    `mask` and `protected` are as for `tile.buffer_store`; a lane that does not
    act gives 0.

    | Kind | The element becomes | Elements |
    |---|---|---|
    | `add` | the sum | integers, `f16`, `bf16`, `f32`, `f64` |
    | `max`, `min` | what the op of that name gives | the same, and bool |
    | `and`, `or`, `xor` | likewise | integers and bool |
    | `exchange` | the value | any but the 6-bit floats |
    | `cas` | the value, if it had the bits of `expected` | any but the 6-bit floats |
    | `store` | the value; it reads nothing, and gives 0 | any but the 6-bit floats |

    `order` is `relaxed`, `acquire`, `release` or, by default, `acq_rel`, as in
    C++. At block level it orders all accesses of the program. `scope` is
    `program`, `device` (the default) or `system`: those for whom the op is
    atomic and ordered.

    ```mlir
    %ticket = tile.buffer_atomic add %one, %counter[]
    tile.buffer_atomic max %x, %peaks[%bin] mask %inside order relaxed
    ```
  }];
  let arguments = !con((ins Tile_Operand:$value,
                            Arg<Tile_ViewType, "", [MemRead, MemWrite]>:$view),
                       atomicArguments, (ins UnitAttr:$isProtected));
  let assemblyFormat = head # Tile_Use<"view">.s # "``" # Tile_IndexList<>.s # tail #
      "(`protected` $isProtected^)?" #
      Tile_Inferred<"ref(type($value)), ref(type($view)), ref(type($indices))">.s;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type value, Type view, TypeRange indices);
    Type getLaneType() { return getType(); }
  }];
}

def Tile_AtomicOp : Tile_AtomicBase<"atomic"> {
  let summary = "updates an element for each lane, at an offset from a pointer";
  let description = [{
    It acts as `tile.buffer_atomic` does. Conditions, mask and `narrow` are
    those of `tile.read`.

    ```mlir
    %old = tile.atomic add %y, %row[d0] if [d0 < N] order relaxed : f32[1024]
    ```
  }];
  let arguments = !con((ins Tile_Data:$value,
                            Arg<Tile_PointerType, "", [MemRead, MemWrite]>:$pointer),
                       atomicArguments, (ins UnitAttr:$narrow));
  let assemblyFormat = head # Tile_Use<"pointer">.s #
      "`` custom<Access>($exprs, $indices, type($indices))" # tail #
      "(`narrow` $narrow^)?" # Tile_Typed<>.s;
  let extraClassDeclaration = [{
    Expr getOffset() { return cast<Expr>(getExprs()[0]); }
    unsigned getFirstCondition() { return 1; }
    Type getLaneType() { return getType(); }
    bool getAligned() { return false; }
  }];
}

defvar Tile_CheckFlags = (ins UnitAttr:$nowrap, UnitAttr:$unchecked);
class Tile_CheckFormat {
  string s = " oilist(`nowrap` $nowrap | `unchecked` $unchecked) ";
}

def Tile_IndexLoadOp : Tile_Op<"index_load",
    [AttrSizedOperandSegments, Tile_IndexedOpInterface]> {
  let summary = "gathers from a view, at indices that wrap and are checked";
  let description = [{
    As `tile.buffer_load`, but a negative index counts from the end, unless the
    op is `nowrap`. One that is still out of range touches no memory and gives
    the view's fill or 0. It also fails as an assert does, unless `mask` is
    false there or the op is `unchecked`.

    ```mlir
    %x = tile.index_load %table[%rows, %columns]  // table[rows, columns]
    %y = tile.index_load %table[d0, %columns]     // gather(table, 1, columns)
    ```
  }];
  let arguments = !con((ins Tile_ViewType:$view, Tile_ExprArray:$exprs,
                            Variadic<Tile_IndexData>:$indices, Optional<Tile_Mask>:$mask),
                       Tile_CheckFlags);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"view">.s # "``" # Tile_IndexList<>.s #
      Tile_OptionalUse<"mask">.s # Tile_CheckFormat<>.s #
      Tile_Inferred<"ref(type($view)), ref(type($indices))">.s;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type view, TypeRange indices);
    Type getLaneType() { return getType(); }
  }];
}

def Tile_IndexSelectOp : Tile_Op<"index_select"> {
  let summary = "gathers whole slices of a view along one axis";
  let description = [{
    The result has the view's shape, with the shape of `at` in place of `axis`.
    The mask is that of the indices, and the rest is as for `tile.index_load`.

    ```mlir
    %rows = tile.index_select %embeddings axis 0 at %tokens
    ```
  }];
  let arguments = !con((ins Tile_ViewType:$view, I64Attr:$axis, Tile_IndexData:$index,
                            Optional<Tile_Mask>:$mask), Tile_CheckFlags);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"view">.s # "`axis` $axis `at`" # Tile_Use<"index">.s #
      Tile_OptionalUse<"mask">.s # Tile_CheckFormat<>.s #
      Tile_Inferred<"ref(type($view)), ref($axis), ref(type($index))">.s;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type view, IntegerAttr axis, Type index);
  }];
}

def Tile_IndexPutOp : Tile_Op<"index_put",
    [AttrSizedOperandSegments, Tile_IndexedOpInterface]> {
  let summary = "scatters to a view, at indices that wrap and are checked";
  let description = [{
    Indices are as for `tile.index_load`, and the value is cast to the view's
    element type. Each lane is a relaxed atomic `store`, so one of the lanes
    that meet wins; with `accumulate` it is an `add`. For elements that have no
    atomic store, lanes must not meet.

    ```mlir
    tile.index_put %v, %table[d0, %columns]        // scatter(table, 1, columns, v)
    tile.index_put %one, %counts[%bins] accumulate
    ```
  }];
  let arguments = !con((ins Tile_Operand:$value, Tile_ViewType:$view, Tile_ExprArray:$exprs,
                            Variadic<Tile_IndexData>:$indices, Optional<Tile_Mask>:$mask,
                            UnitAttr:$accumulate), Tile_CheckFlags);
  let assemblyFormat = Tile_Use<"value">.s # "`,`" # Tile_Use<"view">.s # "``" #
      Tile_IndexList<>.s # Tile_OptionalUse<"mask">.s # "(`accumulate` $accumulate^)?" #
      Tile_CheckFormat<>.s # "attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = "Type getLaneType();";
}

def Tile_JaggedOp : Tile_Op<"jagged", [Tile_IndexedOpInterface]> {
  let summary = "one row of a view that offsets cut into rows of any lengths";
  let description = [{
    Row i is `source[offsets[i] : offsets[i + 1]]` along axis 0, with `max` for
    its size. Lanes past the row's end or outside the source are invalid, and a
    longer row is cut. A row that does not exist is empty. The two offsets are
    read here.

    ```mlir
    %row = tile.jagged %values by %offsets[program.x] max 512
    ```
  }];
  let arguments = (ins Tile_ViewType:$source, Arg<Tile_ViewType, "", [MemRead]>:$offsets,
                       Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
                       Tile_Expr:$length);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = Tile_Use<"source">.s # "`by`" # Tile_Use<"offsets">.s # "``" #
      Tile_IndexList<>.s # "`max` custom<Expr>($length)" #
      Tile_Inferred<"ref(type($source)), ref($length)">.s;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type source, Expr length);
  }];
}
