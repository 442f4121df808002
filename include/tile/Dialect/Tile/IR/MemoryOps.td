// Ops that declare or access memory: through views, and through pointers.

include "tile/Dialect/Tile/IR/OpBase.td"

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "reads a whole view of one level as a tile";
  let description = [{
    A lane outside the view, or where `mask` is false, touches no memory. It
    gives `other`, or else the view's fill, or else 0.

    `order` records a decision: the axes from the most to the least contiguous.

    ```mlir
    %x = tile.load %block
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Optional<Tile_Mask>:$mask, Optional<Tile_Operand>:$other,
                       OptionalAttr<DenseI64ArrayAttr>:$order);
  let results = (outs Tile_Carried:$result);
  let assemblyFormat = Tile_Use<"view">.s # Tile_OptionalUse<"mask">.s #
      Tile_OptionalUse<"other">.s # "(`order` $order^)?" #
      Tile_Inferred<"ref(type($view))">.s;
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type view);
  }];
}

def Tile_StoreOp : Tile_Op<"store"> {
  let summary = "writes a tile to a whole view of one level";
  let description = [{
    The value is cast to the view's element type, and a number goes to every
    lane. A lane outside the view, or where `mask` is false, is dropped.

    `split` asks tiling to give each program a block of that shape, where -1 is
    a whole axis.

    ```mlir
    tile.store %y, %block
    ```
  }];
  let arguments = (ins Tile_Stored:$value, Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Optional<Tile_Mask>:$mask,
                       OptionalAttr<DenseI64ArrayAttr>:$order,
                       OptionalAttr<DenseI64ArrayAttr>:$split);
  let builders = [OpBuilder<(ins "Value":$value, "Value":$view), [{
    build($_builder, $_state, value, view, Value(), {}, {});
  }]>];
  let assemblyFormat = Tile_Use<"value">.s # "`,`" # Tile_Use<"view">.s #
      Tile_OptionalUse<"mask">.s # "(`order` $order^)? (`split` $split^)? attr-dict";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_ValidOp : Tile_Op<"valid", [Pure]> {
  let summary = "which lanes of a view are in range at every step of its chain";
  let description = [{
    ```mlir
    %inside = tile.valid %block
    %top = tile.reduce max %x over [0] mask %inside
    ```
  }];
  let arguments = (ins Tile_ViewType:$view);
  let results = (outs Tile_Mask:$result);
  let assemblyFormat = Tile_Use<"view">.s # Tile_Inferred<"ref(type($view))">.s;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type view);
  }];
}

def Tile_DeclareOp : Tile_Op<"declare", [Tile_Named]> {
  let summary = "a row-major buffer";
  let description = [{
    A `register` buffer, the default, belongs to one thread; a `shared` one to
    the threads of a program; and a `global` one to all programs, so launches of
    its kernel must not overlap in time. Each declaration is one buffer, however
    often it runs, but a shared one forgets its contents each time. Its address
    is a multiple of 16.

    - `init` fills the buffer with a number each time that the declaration runs.
      The threads fill a shared buffer together, so a barrier must follow. A
      global buffer takes a constant, and holds it as each launch starts.
    - `dynamic` puts a shared buffer in the bytes that the launch gives, so its
      sizes may be symbols. A kernel can have one, directly in its body.
      A `global dynamic` buffer is a workspace: each launch has its own, which
      starts uninitialized. A kernel can have several, directly in its body, and
      they are the only buffers that a block-level kernel can have.
    - `static` makes a global buffer start as its `init` or as zeros, and keep
      its contents from launch to launch. It has constant sizes, directly in its
      kernel's body, and that kernel gets no variants.
    - `at` records a decision: the byte at which a shared buffer starts. Where
      two buffers overlap, a barrier must separate their accesses, and a write
      to one makes all of the other uninitialized.
    - `{pitch = 8}` on a workspace makes each row take a multiple of that many
      elements, up to 4096.

    ```mlir
    %stage = tile.declare shared : view<f32[64, 16]>
    %sums = tile.declare init %zero : view<f32[4, 4]>
    ```
  }];
  let arguments = (ins Optional<Tile_Operand>:$init, Tile_Space:$space,
                       UnitAttr:$isDynamic, UnitAttr:$isStatic,
                       OptionalAttr<I64Attr>:$at);
  let results = (outs Res<Tile_ViewType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "Type":$type, "Space":$space), [{
    build($_builder, $_state, type, Value(), space, false, false, IntegerAttr());
  }]>];
  let assemblyFormat = "custom<Scope>($space) (`dynamic` $isDynamic^)?" #
      " (`static` $isStatic^)? (`at` $at^)?" # Tile_OptionalUse<"init">.s # Tile_Typed<>.s;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t Alignment = 16;
    bool isWorkspace() { return getIsDynamic() && getSpace() == Space::Global; }
    /// The size, saturated, if it is constant.
    std::optional<uint64_t> getBytes();
  }];
}

def Tile_BufferLoadOp : Tile_Op<"buffer_load",
    [AttrSizedOperandSegments, Tile_IndexedOpInterface]> {
  let summary = "reads a view at given indices";
  let description = [{
    There is one index for each axis of the view. With tiles among the indices,
    or a tile for a type, each lane reads its own element. Indices must be in
    range unless the load is `protected`, which gives the view's fill or 0. So
    does a lane where `mask` is false.

    ```mlir
    %a = tile.buffer_load %stage[%i, %k + 1]
    %run = tile.buffer_load %x[%i * 4 + d0] protected : f32[4]
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
                       Optional<Tile_Mask>:$mask, UnitAttr:$isProtected);
  let results = (outs Tile_Carried:$result);
  let assemblyFormat = Tile_Use<"view">.s # "``" # Tile_IndexList<>.s #
      Tile_OptionalUse<"mask">.s # "(`protected` $isProtected^)?" #
      Tile_Inferred<"ref(type($view)), ref(type($indices))">.s;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static Type infer(MLIRContext *, EmitErrorFn, Type view, TypeRange indices);
    Type getLaneType() { return getType(); }
  }];
}

def Tile_BufferStoreOp : Tile_Op<"buffer_store",
    [AttrSizedOperandSegments, Tile_IndexedOpInterface]> {
  let summary = "writes a view at given indices";
  let description = [{
    The value is cast to the view's element type. Each of its lanes goes to its
    own indices. They must be in range unless the store is `protected`, which
    drops the others. So does a `mask` that is false.

    ```mlir
    tile.buffer_store %sum, %c[%i, %j] protected
    ```
  }];
  let arguments = (ins Tile_Stored:$value, Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
                       Optional<Tile_Mask>:$mask, UnitAttr:$isProtected);
  let assemblyFormat = Tile_Use<"value">.s # "`,`" # Tile_Use<"view">.s # "``" #
      Tile_IndexList<>.s # Tile_OptionalUse<"mask">.s # "(`protected` $isProtected^)? attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = "Type getLaneType() { return getValue().getType(); }";
}

def Tile_AddressOp : Tile_Op<"address", [Pure, InferTypeOpAdaptor, Tile_Named]> {
  let summary = "the address of element 0 of an argument or a declared buffer";
  let description = [{
    ```mlir
    %p = tile.address %x
    ```
  }];
  let arguments = (ins Tile_ViewType:$view);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = Tile_Use<"view">.s # "attr-dict";
}

def Tile_AlignOp : Tile_Op<"align", [NoMemoryEffect]> {
  let summary = "the same address, in a type that states its alignment";
  let description = [{
    The address must have that alignment, which the interpreter checks. Accesses
    through the result stay wide even where a loop or a branch hides its origin.

    ```mlir
    %start = tile.align %p : ptr<f32, align 16>
    ```
  }];
  let arguments = (ins Tile_PointerType:$pointer);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = Tile_Use<"pointer">.s # Tile_Typed<>.s;
  let hasVerifier = 1;
}

def Tile_ReinterpretOp : Tile_Op<"reinterpret", [NoMemoryEffect]> {
  let summary = "a pointer as its `ui64` address, or an address as a pointer";
  let description = [{
    This is what `--tile-structure` leaves of casts, loads and stores of
    pointers. An address must have the alignment that the type states.

    ```mlir
    %address = tile.reinterpret %p : ui64
    %bytes = tile.reinterpret %address : ptr<ui8>
    ```
  }];
  let arguments = (ins AnyTypeOf<[UI64, Tile_PointerType]>:$input);
  let results = (outs AnyTypeOf<[UI64, Tile_PointerType]>:$result);
  let assemblyFormat = Tile_Use<"input">.s # Tile_Typed<>.s;
  let hasVerifier = 1;
}

def Tile_AdvanceOp : Tile_Op<"advance", [Pure, Tile_IndexedOpInterface, Tile_Named,
    TypesMatchWith<"the result is the pointer's type less its alignment", "pointer", "result",
                   "::llvm::cast<::tile::PointerType>($_self).getPlain()">]> {
  let summary = "a pointer moved by a number of elements";
  let description = [{
    The result may lie outside the memory; only an access there is an error.
    Its type states no alignment.

    ```mlir
    %row = tile.advance %p by program.x * x.stride0
    ```
  }];
  let arguments = (ins Tile_PointerType:$pointer, Tile_ExprArray:$exprs,
                       Variadic<Tile_IndexData>:$indices);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = Tile_Use<"pointer">.s #
      "`by` custom<IndexExpr>($exprs, $indices, type($indices)) attr-dict";
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = "Expr getOffset() { return cast<Expr>(getExprs()[0]); }";
}

class Tile_AccessOp<string mnemonic, string laneType>
    : Tile_Op<mnemonic, [AttrSizedOperandSegments, Tile_IndexedOpInterface]> {
  dag accessArguments = (ins Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
                             Optional<Tile_Mask>:$mask, UnitAttr:$narrow,
                             UnitAttr:$aligned, OptionalAttr<DenseI64ArrayAttr>:$order);
  string accessFormat = Tile_Use<"pointer">.s #
      "`` custom<Access>($exprs, $indices, type($indices))" # Tile_OptionalUse<"mask">.s;
  string flagsFormat =
      "oilist(`narrow` $narrow | `aligned` $aligned) (`order` $order^)?";
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    Expr getOffset() { return cast<Expr>(getExprs()[0]); }
    unsigned getFirstCondition() { return 1; }
    Type getLaneType() { return }] # laneType # "; }";
}

def Tile_ReadOp : Tile_AccessOp<"read", "getType()"> {
  let summary = "reads a number for each lane, at an offset from a pointer";
  let description = [{
    A lane reads only if the conditions after `if` hold and `mask` is true. Any
    other lane gives `other`, or 0. The flags record what passes have proven,
    and the interpreter checks them:

    - `narrow`: the offset of each lane that reads fits in 32 bits.
    - `aligned`: the lanes are one run in memory, which starts at a multiple of
      its own size.
    - `order` is as for `tile.load`.

    ```mlir
    %x = tile.read %row[d0] if [d0 < N] narrow : f32[1024]
    ```
  }];
  let arguments = !con((ins Arg<Tile_PointerType, "", [MemRead]>:$pointer),
                       accessArguments, (ins Optional<Tile_Data>:$other));
  let results = (outs Tile_Carried:$result);
  let assemblyFormat = accessFormat # Tile_OptionalUse<"other">.s # flagsFormat # Tile_Typed<>.s;
}

def Tile_WriteOp : Tile_AccessOp<"write", "getValue().getType()"> {
  let summary = "writes each lane at an offset from a pointer";
  let description = [{
    Conditions, mask and flags are those of `tile.read`.

    ```mlir
    tile.write %y, %row[d0] if [d0 < N]
    ```
  }];
  let arguments = !con((ins Tile_Carried:$value,
                            Arg<Tile_PointerType, "", [MemWrite]>:$pointer),
                       accessArguments);
  let assemblyFormat = Tile_Use<"value">.s # "`,`" # accessFormat # flagsFormat # " attr-dict";
}
