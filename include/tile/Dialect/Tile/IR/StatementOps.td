// Control flow, variables and inline assembly.

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "tile/Dialect/Tile/IR/OpBase.td"

defvar Tile_Operands = "`` custom<TrailingUses>($values, type($values)) attr-dict";

class Tile_RegionOp<string mnemonic, list<Trait> traits>
    : Tile_Op<mnemonic, traits # [RecursiveMemoryEffects]> {
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class Tile_LoopOp<string mnemonic, list<Trait> traits> : Tile_RegionOp<mnemonic, traits # [
    DeclareOpInterfaceMethods<RegionBranchOpInterface, ["getEntrySuccessorOperands"]>,
    LoopLikeOpInterface]> {
  let results = (outs Variadic<Tile_Carried>:$results);
  let regions = (region SizedRegion<1>:$body);
  code loopDeclarations = [{
    SmallVector<Region *> getLoopRegions() { return {&getBody()}; }
    std::optional<ResultRange> getLoopResults() { return getResults(); }
    std::optional<MutableArrayRef<OpOperand>> getYieldedValuesMutable();
    /// The block arguments that are carried from one iteration to the next.
    Block::BlockArgListType getRegionIterArgs() {
      return getBody().getArguments().take_back(getNumResults());
    }
  }];
}

def Tile_ForOp : Tile_LoopOp<"for", [AttrSizedOperandSegments, Tile_IndexedOpInterface]> {
  let summary = "a counted loop with carried values";
  let description = [{
    Runs for `from`, `from + step`, ... up to but not including `to`, or down to
    it if the step is negative. The step defaults to 1; one that is 0 at run
    time gives no iterations.

    A hint may follow the bounds, in the words of `#tile.hint`, or as Hidet's
    string: `hint "u4"`. A string is for a nest: this loop, the only `tile.for`
    directly in its body if that has no hint, and so on. It has one hint for
    each of them, or one for all.

    ```mlir
    %sum = tile.for %k = 0 to K step 16 carry(%partial = %zero) {
      %next = tile.add %partial, %one
      tile.yield %next
    }
    ```
  }];
  let arguments = (ins Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
                       Variadic<Tile_Carried>:$inits, OptionalAttr<Tile_LoopHintAttr>:$hint);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "ArrayRef<Expr>":$bounds, "ValueRange":$indices,
                                 "ValueRange":$inits)>];
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = loopDeclarations # [{
    Expr getFrom() { return cast<Expr>(getExprs()[0]); }
    Expr getTo() { return cast<Expr>(getExprs()[1]); }
    Expr getStep() { return cast<Expr>(getExprs()[2]); }
    BlockArgument getCounter() { return getBody().getArgument(0); }
    bool isParallel() {
      return getHint() && getHint()->getKind() == LoopHintKind::Parallel;
    }
  }];
}

def Tile_ForTasksOp : Tile_LoopOp<"for_tasks", [AttrSizedOperandSegments,
                                                Tile_IndexedOpInterface]> {
  let summary = "a loop over the tasks that a mapping gives a worker";
  let description = [{
    Runs once for each task, in order, with its coordinates. A worker that the
    mapping does not have, a negative one too, gets no tasks. Carried values,
    exits and a hint work as in one `tile.for` over the tasks, which is what
    `--tile-structure` makes of it.

    ```mlir
    tile.for_tasks (%i, %j) in repeat(2, 1) * spatial(2, 2) worker thread.x unroll {
      tile.buffer_store %zero, %x[%i, %j]
    }
    ```
  }];
  let arguments = (ins Tile_MappingAttr:$mapping, Tile_ExprArray:$exprs,
                       Variadic<Tile_IndexData>:$indices, Variadic<Tile_Carried>:$inits,
                       OptionalAttr<Tile_LoopHintAttr>:$hint);
  let extraClassDeclaration = loopDeclarations # [{
    Expr getWorker() { return cast<Expr>(getExprs()[0]); }
    Block::BlockArgListType getCoordinates() {
      return getBody().getArguments().drop_back(getNumResults());
    }
  }];
}

def Tile_WhileOp : Tile_LoopOp<"while", []> {
  let summary = "a loop that runs while its first carried value is true";
  let description = [{
    ```mlir
    %done, %last = tile.while (%go = %positive, %n = %start) {
      %half = tile.floordiv %n, %two
      %again = tile.gt %half, %zero
      tile.yield %again, %half
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Carried>:$inits);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "ValueRange":$inits)>];
  let extraClassDeclaration = loopDeclarations;
}

def Tile_IfOp : Tile_RegionOp<"if", [NoRegionArguments, RecursivelySpeculatable,
    DeclareOpInterfaceMethods<RegionBranchOpInterface>]> {
  let summary = "runs one of two regions";
  let description = [{
    The results are what that region yields. Without results, `else` is
    optional.

    ```mlir
    %y = tile.if %positive {
      tile.yield %x
    } else {
      tile.yield %zero
    }
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs Variadic<Tile_Carried>:$results);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "TypeRange":$types, "Value":$condition)>];
  let hasCanonicalizeMethod = 1;
}

def Tile_LetOp : Tile_RegionOp<"let", []> {
  let summary = "binds names to values in a region";
  let description = [{
    The results are what the region yields.

    ```mlir
    %y = tile.let (%a = %x, %b = %x) {
      %square = tile.mul %a, %b
      tile.yield %square
    }
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Tile_Carried, Tile_ViewType]>>:$values);
  let results = (outs Variadic<Tile_Carried>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasCanonicalizeMethod = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, ReturnLike, Terminator,
    ParentOneOf<["ForOp", "ForTasksOp", "WhileOp", "IfOp", "LetOp", "MaskedOp", "ScanOp",
                 "CombineOp"]>]> {
  let summary = "ends a region, giving its results or the next carried values";
  let description = [{
    Without operands it may be left out.

    ```mlir
    %y = tile.if %positive {
      tile.yield %one
    } else {
      tile.yield %zero
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Carried>:$values);
  let assemblyFormat = Tile_Operands;
  let hasVerifier = 1;
}

class Tile_ExitOp<string mnemonic> : Tile_Op<mnemonic, [Terminator]> {
  let description = [{
    It may end a region of any `tile.if` or `tile.let` inside the loop. Its
    operands are the loop's carried values. `--tile-structure` removes it.

    ```mlir
    %last = tile.for %k = 0 to K carry(%seen = %zero) {
      tile.if %positive {
        tile.}] # mnemonic # [{ %seen
      }
      tile.yield %one
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Carried>:$values);
  let assemblyFormat = Tile_Operands;
  let hasVerifier = 1;
}

def Tile_BreakOp : Tile_ExitOp<"break"> {
  let summary = "leaves the innermost loop";
}

def Tile_ContinueOp : Tile_ExitOp<"continue"> {
  let summary = "goes on to the next iteration of the innermost loop";
}

def Tile_VariableOp : Tile_Op<"variable", [InferTypeOpAdaptor]> {
  let summary = "declares a variable, with its first value";
  let description = [{
    `--tile-structure` replaces variables by values.

    ```mlir
    %count = tile.variable %zero
    ```
  }];
  let arguments = (ins Tile_Carried:$init);
  let results = (outs Res<Tile_VariableType, "", [MemAlloc, MemWrite]>:$result);
  let assemblyFormat = Tile_Use<"init">.s # "attr-dict";
}

def Tile_GetOp : Tile_Op<"get", [InferTypeOpAdaptor]> {
  let summary = "the present value of a variable";
  let description = [{
    ```mlir
    %n = tile.get %count
    ```
  }];
  let arguments = (ins Arg<Tile_VariableType, "", [MemRead]>:$variable);
  let results = (outs Tile_Carried:$result);
  let assemblyFormat = Tile_Use<"variable">.s # "attr-dict";
}

def Tile_AssignOp : Tile_Op<"assign"> {
  let summary = "gives a variable a new value of its type";
  let description = [{
    ```mlir
    tile.assign %count = %next
    ```
  }];
  let arguments = (ins Arg<Tile_VariableType, "", [MemWrite]>:$variable, Tile_Carried:$value);
  let assemblyFormat = Tile_Use<"variable">.s # "`=`" # Tile_Use<"value">.s # "attr-dict";
  let hasVerifier = 1;
}

def Tile_AsmOp : Tile_Op<"asm", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "inline assembly, for each thread or each lane";
  let description = [{
    The results are the outputs, then the new values of the in-outs. In the
    template, `%0`, `%1`, ... are the results and then the inputs, and `%%` is
    a percent sign. `constraints` has a letter for each, and otherwise follows
    from the types: `h` for 8 and 16 bits, `r` for 32, `l` for 64 and pointers,
    `f`, `d`, and `n` for an integer constant. `volatile` keeps the op in place
    even if it is unused; `memory` says that it may read and write any memory.

    A `blackbox` has a `{}` for each result and then each input, and all else in
    it is literal. Its effects are unknown, so it is `volatile` and `memory`.

    If the results are tiles, the text runs for each of their lanes, and a number
    stands for every lane. It may also run for padding, and more than once for a
    lane. Without tiles, the op needs a thread-level kernel.

    ```mlir
    %count = tile.asm "popc.b32 %0, %1;" ins(%bits) : i32
    %lane = tile.asm blackbox "mov.u32 {}, %laneid;" : i32
    ```
  }];
  let arguments = (ins StrAttr:$text,
      Variadic<Tile_Carried>:$inouts, Variadic<Tile_Carried>:$inputs,
      OptionalAttr<StrAttr>:$constraints, UnitAttr:$isVolatile, UnitAttr:$memory,
      UnitAttr:$blackBox);
  let results = (outs Variadic<Tile_Carried>:$results);
  let assemblyFormat = [{
    (`blackbox` $blackBox^)? $text (`inouts` `(` custom<Uses>($inouts, type($inouts))^ `)`)?
    (`ins` `(` custom<Uses>($inputs, type($inputs))^ `)`)?
    oilist(`constraints` $constraints | `volatile` $isVolatile | `memory` $memory)
    attr-dict `` custom<ResultTypes>(type($results))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// A letter for each result and then each input, given or inferred.
    std::string getLetters();
    bool touchesMemory() { return getMemory() || getBlackBox(); }
    /// Calls `text` for each stretch of literal text, and `operand` for each
    /// operand number. Fails at a stray percent sign.
    LogicalResult scanTemplate(function_ref<void(StringRef)> text,
                               function_ref<void(unsigned)> operand);
  }];
}
