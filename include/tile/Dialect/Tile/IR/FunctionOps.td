// Kernels, functions and host functions, and the ops that call them.

include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "tile/Dialect/Tile/IR/OpBase.td"

class Tile_FunctionOp<string mnemonic, dag extra = (ins)> : Tile_Op<mnemonic, [
    FunctionOpInterface, IsolatedFromAbove, Tile_SignatureOpInterface,
    HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let arguments = !con((ins SymbolNameAttr:$sym_name,
      TypeAttrOf<FunctionType>:$function_type, StrArrayAttr:$arg_names,
      OptionalAttr<Tile_MetaArray>:$meta, OptionalAttr<Tile_ExprArray>:$grid,
      OptionalAttr<Tile_ExprArray>:$facts, OptionalAttr<DictArrayAttr>:$arg_attrs,
      OptionalAttr<DictArrayAttr>:$res_attrs), extra);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  code functionDeclarations = [{
    Region *getCallableRegion() { return &getBody(); }
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
  let extraClassDeclaration = functionDeclarations;
  let extraClassDefinition = [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseFunction(parser, state);
    }
    void $cppClass::print(OpAsmPrinter &printer) { printFunction(printer, *this); }
    LogicalResult $cppClass::verifyRegions() { return verifySymbols(*this); }
    void $cppClass::getAsmBlockArgumentNames(Region &body, OpAsmSetValueNameFn set) {
      for (auto [argument, name] : llvm::zip(body.getArguments(), getArgNames()))
        set(argument, cast<StringAttr>(name));
    }
  }];
}

def Tile_KernelOp : Tile_FunctionOp<"kernel", (ins
    OptionalAttr<DenseI64ArrayAttr>:$threads, OptionalAttr<I64Attr>:$warps,
    OptionalAttr<I64Attr>:$cluster, OptionalAttr<I64Attr>:$elements,
    OptionalAttr<Tile_ExprArray>:$steps,
    OptionalAttr<StrAttr>:$variant_of, OptionalAttr<DictionaryAttr>:$example)> {
  let summary = "a grid of programs over views and numbers";
  let description = [{
    Each name in the shapes of the arguments is a symbol, and the launch checks
    that the arguments agree on it. So are `x.stride0`, `x.stride1`, ... and
    `x.address` for each view `%x`, and `n` for each `%n: index`. Inside,
    `program.x` and `grid.x` number the programs; in a thread-level kernel,
    `thread.x` and `block.x` number the threads; likewise `.y` and `.z`.

    For `%p: ptr<f32>` a launch gives a view of any shape. The kernel sees only
    the address of its element 0, which is also the symbol `p.address`.

    - `meta` declares symbols that the compiler binds.
    - `grid` has up to three sizes. Without it there is one program, or as many
      as a `tile.launch` says.
    - `threads` makes the kernel thread-level: each thread runs the body. With
      no sizes, a `tile.launch` gives them.
    - `steps` orders the rows of a grid of two axes. Row `program.y` has only
      that many programs, and they all end before any of the next row starts.
    - `elements` asks tiling for tiles of about this many lanes.
    - `warps` records how many warps each thread block of a block-level program
      gets, and `cluster` how many such blocks. At thread level a program is one
      block, and `cluster` joins that many neighbours along x.
    - `where` states facts, which the launch checks and the passes use.
    - `variant_of` names the kernel that this one stands in for, where its facts
      hold. `example` gives values of its symbols. Passes may add any fact to
      a kernel with an example, unless the example refutes it.

    These, after `attributes`, record decisions of the passes or state them:

    - `read_once = array<i64: 0>` lists, by number, the arguments whose reads
      should not fill a GPU's cache.
    - `read_lines = array<i64: 0>` lists those whose reads should bring whole
      lines into it, as neighbouring programs read the rest.
    - `capacity = 4096` is the most lanes of a tile on an NPU, from 16 to 2^20.
      Where a kernel states none, `--tile-choose-capacity` lowers copies of it to
      find the largest whose buffers fit.

    ```mlir
    tile.kernel @copy(%x: view<f32[N]>, %y: view<f32[N]>) meta [BLOCK] {
      %xs = tile.tile %x [BLOCK]
      %ys = tile.tile %y [BLOCK]
      %from = tile.program %xs
      %to = tile.program %ys
      %v = tile.load %from
      tile.store %v, %to
    }
    ```
  }];
  let extraClassDeclaration = functionDeclarations # [{
    bool isThreadLevel() { return getThreads().has_value(); }
    /// The name by which users launch the kernel.
    StringRef getEntryName() { return getVariantOf().value_or(getSymName()); }
    /// Adds `condition >= 0` to the facts, unless it is there or trivial.
    void addFact(Expr condition);
  }];
}

def Tile_FuncOp : Tile_FunctionOp<"func"> {
  let summary = "a function that kernels call";
  let description = [{
    A call binds the sizes that the arguments name to the caller's expressions.
    The function's meta symbols and facts join those of the calling kernel, and
    so does its grid if the kernel has none. It cannot be recursive.

    ```mlir
    tile.func @total(%x: f32[N]) -> f32 {
      %sum = tile.reduce sum %x over [0]
      tile.return %sum
    }
    ```
  }];
}

def Tile_HostOp : Tile_FunctionOp<"host"> {
  let summary = "a sequence of launches";
  let description = [{
    Its arguments and symbols are like a kernel's. The body holds only
    `tile.launch`, and `tile.constant` and `tile.index` for their arguments.

    ```mlir
    tile.kernel @increment(%x: view<f32[N]>) {
      %v = tile.load %x
      %one = tile.constant 1.0
      %next = tile.add %v, %one
      tile.store %next, %x
    }
    tile.host @twice(%x: view<f32[N]>) {
      tile.launch @increment(%x)
      tile.launch @increment(%x)
    }
    ```
  }];
}

def Tile_ReturnOp : Tile_Op<"return", [Terminator]> {
  let summary = "leaves the function, or ends this program or thread";
  let description = [{
    It may end any region; `--tile-structure` leaves only the last one. There,
    without operands, it may be left out.

    ```mlir
    tile.if %positive {
      tile.return
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Carried>:$values);
  let assemblyFormat = "`` custom<TrailingUses>($values, type($values)) attr-dict";
  let hasVerifier = 1;
}

def Tile_CallOp : Tile_Op<"call", [CallOpInterface,
                                   DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "calls a `tile.func`";
  let description = [{
    Sizes that the callee names alike must be equal; where that is not evident,
    it becomes a fact that the launch checks.

    ```mlir
    %sum = tile.call @total(%x) : f32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<Tile_Parameter>:$arguments,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let results = (outs Variadic<Tile_Carried>:$results);
  let assemblyFormat = [{
    $callee `(` custom<Uses>($arguments, type($arguments)) `)` attr-dict
    `` custom<ResultTypes>(type($results))
  }];
  let extraClassDeclaration = [{
    CallInterfaceCallable getCallableForCallee() { return getCalleeAttr(); }
    void setCalleeFromCallable(CallInterfaceCallable callee) {
      setCalleeAttr(cast<FlatSymbolRefAttr>(cast<SymbolRefAttr>(callee)));
    }
    OperandRange getArgOperands() { return getArguments(); }
    MutableOperandRange getArgOperandsMutable() { return getArgumentsMutable(); }
  }];
}

def Tile_LaunchOp : Tile_Op<"launch", [HasParent<"HostOp">,
                                       DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "launches a kernel from a host function";
  let description = [{
    `grid`, `cluster` and `block` have up to three sizes each, padded with 1.
    A launch gives the grid and the block of a thread-level kernel that does
    not state its own. `shared` gives the bytes of dynamic shared memory, which
    default to those of the kernel's `dynamic` buffer, and must hold it.
    Launches take effect in order.

    ```mlir
    tile.launch @scale(%x, %y) grid [N ceildiv 256] block [256]
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel,
      Variadic<AnyTypeOf<[Tile_Number, Tile_PointerType, Tile_ViewType]>>:$arguments,
      OptionalAttr<Tile_ExprArray>:$grid, OptionalAttr<Tile_ExprArray>:$cluster,
      OptionalAttr<Tile_ExprArray>:$block, OptionalAttr<Tile_Expr>:$shared);
  let assemblyFormat = [{
    $kernel `(` custom<Uses>($arguments, type($arguments)) `)`
    oilist(`grid` custom<Exprs>($grid) | `cluster` custom<Exprs>($cluster) |
           `block` custom<Exprs>($block) | `shared` custom<Expr>($shared)) attr-dict
  }];
}
