// The tile_npu dialect, its buffer type, and what its instructions share.

#ifndef TILE_NPU_BASE_TD
#define TILE_NPU_BASE_TD

include "tile/Dialect/Tile/IR/OpBase.td"
include "tile/Dialect/TileNPU/IR/Enums.td"

def TileNPU_Dialect : Dialect {
  let name = "tile_npu";
  let cppNamespace = "::tile::npu";
  let summary = "The buffers, pipes and instructions of an Ascend-like NPU";
  let description = [{
    A lowered kernel is a block-level `tile.kernel` without tiles. Its scalars,
    pointers, loops and branches are those of the `tile` dialect, and all else is
    this one. Each program is one block of the launch. It has a vector core if
    it uses that core's pipes, a cube core if it uses those, or one of each.
    If the kernel has `threads`, only the first may run instructions.

    Such a mixed program is still one sequence of ops. Both cores run its
    control flow, and each its own instructions. They share only global memory,
    so what `tile_npu.get` reads from a buffer must not reach the cube core.

    An instruction names *places*: `%buffer[offset]`, or `%pointer[offset]` in
    global memory, with the destination first. Offsets count elements. They and
    the named parameters that follow are index expressions, so they may depend
    on the launch, the program and loops. Their limits are checked by the
    verifier if they are constants, and else by the simulator. An instruction
    with a count of 0 does nothing.

    What is computed from uninitialized bytes is itself uninitialized. That is a
    fault only if it reaches global memory, a scalar or an address, so an
    instruction may work on the padding of a tile.

    Until `tile_npu.synchronized` is on the kernel, instructions take effect in
    program order. With it, only flags and barriers order them.
    `tile_npu.stages = 1` on a kernel turns double buffering off, and
    `tile_npu.next_turn` marks a `tile.if` that holds the next iteration of the
    loop around it.

    **The vector core** has the pipes `s`, `v`, `mte2` and `mte3`. The places of
    an instruction of `v` are in UB and, unless an op says otherwise, start at
    multiples of 32 bytes.

    Such an instruction runs up to 255 `repeats`. Each works on 8 blocks of 32
    bytes of its widest type: 64 lanes of f32, or 128 of f16. Only the first
    `mask` lanes are read and written. `block_strides` gives, for each place, the
    blocks from one block of a repeat to the next, and `repeat_strides` the
    blocks from one repeat to the next. Both are from 0 to 255, and default to
    dense. So this takes 8 rows of 128 numbers, and subtracts from the first half
    of each a block of its own:

    ```mlir
    tile_npu.binary sub %y[0], %x[0], %tops[0] mask 64 repeats 8
        block_strides [1, 1, 0] repeat_strides [16, 16, 1]
    ```

    Within a repeat, a source is the destination or is apart from it. No repeat
    may read what an earlier one has written, with one exception: the second
    source of add, sub, mul, max or min on f16, f32 or i32, if it or the
    destination has a repeat stride of 0.

    **The cube core** has the pipes `cube_s`, `cube_mte2`, `mte1`, `m` and `fix`.
    It keeps matrices in *fractals*. With C elements in 32 bytes, a fractal is 16
    rows of C elements: 512 bytes. In L0C it is 16 by 16.

    | Order | Element (r, c) is at |
    |---|---|
    | NZ, with room for R rows | `(c / C * R + r) * C + c % C` |
    | ZZ, of K columns | `(r / 16 * ceil(K / C) + c / C) * 16 * C + r % 16 * C + c % C` |
    | ZN, of N columns | `(r / C * ceil(N / 16) + c / 16) * 16 * C + c % 16 * C + r % C` |

    So a matrix in ZN is its transpose in NZ.
  }];
  let dependentDialects = ["::tile::TileDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral
        SynchronizedAttrName = "tile_npu.synchronized",
        /// On a kernel: 1 turns double buffering off.
        StagesAttrName = "tile_npu.stages",
        /// On a `tile.if`: it holds the next iteration of the loop around it.
        NextTurnAttrName = "tile_npu.next_turn";
  }];
}

def TileNPU_BufferType : TypeDef<TileNPU_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "buffer";
  let description = "So many numbers in one of a core's memories. A bool takes a byte.";
  let parameters = (ins EnumParameter<TileNPU_Level>:$level, "int64_t":$size,
                        "Type":$elementType);
  let assemblyFormat = "`<` $level `,` $size `x` $elementType `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = "int64_t getBytes() const;";
}

def TileNPU_Place : AnyTypeOf<[TileNPU_BufferType, Tile_PointerType], "buffer or pointer">;

def TileNPU_InstructionInterface : OpInterface<"Instruction"> {
  let cppNamespace = "::tile::npu";
  let description = [{
    An op that one pipe runs on memory. This is all that the simulator's checks,
    the planner and the synchronizer know of it. The variables of each
    expression are the op's index operands.
  }];
  let methods = [
    InterfaceMethod<"", "::tile::npu::Pipe", "getPipe">,
    InterfaceMethod<"", "::mlir::OperandRange", "getPlaces">,
    InterfaceMethod<"The offset of each place, and then the parameters.",
                    "::mlir::ArrayAttr", "getExprsAttr">,
    InterfaceMethod<"", "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"States the op's accesses, limits and work.", "void", "describe",
                    (ins "::tile::npu::Behavior &":$behavior)>
  ];
}

def TileNPU_RepeatedInterface : OpInterface<"Repeated"> {
  let cppNamespace = "::tile::npu";
  let description = "A vector instruction with a mask, repeats and strides.";
  let methods = [
    InterfaceMethod<"", "::mlir::OperandRange", "getPlaces">,
    InterfaceMethod<"", "::tile::Expr", "getMask">,
    InterfaceMethod<"", "::tile::Expr", "getRepeats">,
    InterfaceMethod<"", "::mlir::DenseI64ArrayAttr", "getBlockStridesAttr">,
    InterfaceMethod<"", "::mlir::DenseI64ArrayAttr", "getRepeatStridesAttr">
  ];
}

class TileNPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileNPU_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

// A named index expression. The text may leave out one with a default.
class TileNPU_Parameter<string word, string accessor, string fallback = "std::nullopt"> {
  string name = word;
  string getter = "get" # accessor;
  string initializer = "{\"" # word # "\", " # fallback # "}";
}

// `exprs` holds an offset for each place, and then all of the `parameters`.
class TileNPU_Instruction<string mnemonic, string pipe, list<TileNPU_Parameter> parameters,
                          list<Trait> traits = []>
    : TileNPU_Op<mnemonic, traits # [
        AttrSizedOperandSegments, Tile_IndexedOpInterface, TileNPU_InstructionInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  dag common = (ins Variadic<TileNPU_Place>:$places, Tile_ExprArray:$exprs,
                    Variadic<Tile_IndexData>:$indices);
  string operandsFormat = " custom<Operands>($places, type($places), $exprs, $indices, " #
      "type($indices), \"getParameters()\") ";
  code declarations = [{
    static ArrayRef<Parameter> getParameters();
    void describe(Behavior &behavior);
    Pipe getPipe() { return Pipe::}] # pipe # "; }\n" #
    !interleave(!foreach(i, !range(parameters), "Expr " # parameters[i].getter #
        "() { return cast<Expr>(getExprs()[getPlaces().size() + " # i # "]); }"), "\n");
  let arguments = common;
  let assemblyFormat = operandsFormat # "attr-dict";
  let extraClassDeclaration = declarations;
  let extraClassDefinition = [{
    void $cppClass::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      addEffects(*this, effects);
    }
    ArrayRef<Parameter> $cppClass::getParameters() {}] #
      !if(!empty(parameters), "return {};", "static constexpr Parameter all[] = {" #
          !interleave(!foreach(one, parameters, one.initializer), ", ") # "}; return all;") # "}";
}

#endif // TILE_NPU_BASE_TD
