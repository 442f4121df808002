// Buffers, flags, scalar accesses and DMA; and, included, all other ops.

include "tile/Dialect/TileNPU/IR/Base.td"

def TileNPU_BufferOp : TileNPU_Op<"buffer", [Tile_Named]> {
  let summary = "a buffer in UB, L1, L0A, L0B or L0C";
  let description = [{
    A `LocalTensor`. It is uninitialized each time that this op runs, and needs
    its bytes only from its first access to its last. `at` is its first byte,
    which `--tile-plan-buffers` chooses. Without one, it shares no bytes.

    ```mlir
    %x = tile_npu.buffer at 4096 : <ub, 1024 x f32>
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$at);
  let results = (outs Res<TileNPU_BufferType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "Level":$level, "int64_t":$size, "Type":$element), [{
    build($_builder, $_state, BufferType::get($_builder.getContext(), level, size, element),
          IntegerAttr());
  }]>];
  let assemblyFormat = "(`at` $at^)? attr-dict `:` type($result)";
}

def TileNPU_ReinterpretOp : TileNPU_Op<"reinterpret", [Pure]> {
  let summary = "the bytes of a buffer, as numbers of another type";
  let description = [{
    `ReinterpretCast`. The result has as many whole elements as the bytes hold.

    ```mlir
    %bits = tile_npu.reinterpret %x : <ub, 2048 x i16>
    ```
  }];
  let arguments = (ins TileNPU_BufferType:$source);
  let results = (outs TileNPU_BufferType:$result);
  let builders = [OpBuilder<(ins "Value":$source, "Type":$element)>];
  let assemblyFormat = Tile_Use<"source">.s # "attr-dict `:` type($result)";
}

class TileNPU_FlagOp<string mnemonic> : TileNPU_Op<mnemonic> {
  let arguments = (ins TileNPU_Pipe:$source, TileNPU_Pipe:$target, I64Attr:$id);
  let assemblyFormat = "$source `to` $target `id` $id attr-dict";
}

def TileNPU_SetFlagOp : TileNPU_FlagOp<"set_flag"> {
  let summary = "sets a flag, once all earlier instructions of the source pipe have ended";
  let description = [{
    `SetFlag`. A flag is two pipes and an id. Its sets and waits must alternate,
    from a set to a wait, on every path through the program.

    A flag that joins the two cores is a `CrossCoreSetFlag`. It goes from a pipe
    that touches global memory to the other core's scalar pipe, with id 0 or 1.

    ```mlir
    tile_npu.set_flag mte2 to v id 0
    ```
  }];
}

def TileNPU_WaitFlagOp : TileNPU_FlagOp<"wait_flag"> {
  let summary = "holds back the target pipe until a flag is set, and clears it";
  let description = [{
    `WaitFlag`, or `CrossCoreWaitFlag`. A scalar pipe issues the instructions of
    its core, so its wait holds back all of that core's later ones.

    ```mlir
    tile_npu.wait_flag mte2 to v id 0
    ```
  }];
}

def TileNPU_BarrierOp : TileNPU_Op<"barrier"> {
  let summary = "holds back a pipe until its earlier instructions have ended";
  let description = [{
    `PipeBarrier`. The instructions of one pipe overlap, so one that depends on
    another needs this. Only the scalar pipes run in order.

    ```mlir
    tile_npu.barrier v
    ```
  }];
  let arguments = (ins TileNPU_Pipe:$pipe);
  let assemblyFormat = "$pipe attr-dict";
}

def TileNPU_GetOp : TileNPU_Instruction<"get", "S", []> {
  let summary = "reads one number from UB or global memory";
  let description = [{
    `GetValue`. Both cores of a mixed program run one on global memory, so the
    kernel must not write what it reads there if the cube core depends on it.

    ```mlir
    %row = tile_npu.get %rows[%i] : i32
    ```
  }];
  let results = (outs Tile_Number:$result);
  let assemblyFormat = operandsFormat # Tile_Typed<>.s;
}

def TileNPU_SetOp : TileNPU_Instruction<"set", "S", []> {
  let summary = "writes one number to UB";
  let description = [{
    `SetValue`. Only DMA writes global memory, where the scalar stores of two
    cores would clobber each other within a 64-byte line.

    ```mlir
    tile_npu.set %x[%i] = %value
    ```
  }];
  let arguments = !con(common, (ins Tile_Number:$value));
  let assemblyFormat = operandsFormat # "`=`" # Tile_Use<"value">.s # "attr-dict";
}

defvar TileNPU_Rows = [
  TileNPU_Parameter<"length", "Length">, TileNPU_Parameter<"rows", "Rows", "1">,
  TileNPU_Parameter<"to_pitch", "ToPitch", "0">,
  TileNPU_Parameter<"from_pitch", "FromPitch", "0">];

def TileNPU_CopyInOp : TileNPU_Instruction<"copy_in", "MTE2", TileNPU_Rows # [
    TileNPU_Parameter<"left", "Left", "0">, TileNPU_Parameter<"right", "Right", "0">]> {
  let summary = "DMA from global memory to UB";
  let description = [{
    `DataCopyPad`. Copies up to 4095 `rows` of `length` elements. The pitches are
    the elements from the start of a row to that of the next. With more than one
    row, each is at least a row long. In UB, rows start at multiples of 32 bytes.

    Each row gets `left` copies of `pad` before it and `right` after it, at most
    32 bytes on each side. Without `pad` they are zeros. The rest of the row's
    last 32-byte block becomes uninitialized.

    ```mlir
    tile_npu.copy_in %x[0], %p[%row * N] length N rows 4 to_pitch 128 from_pitch N
    ```
  }];
  let arguments = !con(common, (ins Optional<Tile_Number>:$pad));
  let assemblyFormat = operandsFormat # Tile_OptionalUse<"pad">.s # "attr-dict";
}

// What an instruction that writes global memory can state.
defvar TileNPU_Store = (ins OptionalAttr<TileNPU_Reduction>:$atomic, UnitAttr:$once,
                            UnitAttr:$racy);
defvar TileNPU_StoreFormat = "(`atomic` $atomic^)? (`once` $once^)? (`racy` $racy^)? attr-dict";

def TileNPU_CopyOutOp : TileNPU_Instruction<"copy_out", "MTE3", TileNPU_Rows> {
  let summary = "DMA from UB to global memory";
  let description = [{
    `DataCopyPad`, with rows as in `tile_npu.copy_in`. It writes exactly their
    elements.

    - `atomic` combines them with what is there, for f16, bf16, f32, i8, i16 and
      i32; a sum may also be unsigned. It orders nothing, and stands between
      `SetAtomicAdd` (or `Max` or `Min`) and `SetAtomicNone`.
    - `once` promises that no other instruction of the launch, nor another run
      of this one, writes the same bytes. Then stores need no barrier between
      them. The simulator reports a broken promise as a missing one.
    - `racy` lets other programs store to the same elements likewise, with any of
      them winning, as in a relaxed atomic store.

    ```mlir
    tile_npu.copy_out %q[%start], %y[0] length min(N - %start, 1024) once
    ```
  }];
  let arguments = !con(common, TileNPU_Store);
  let assemblyFormat = !strconcat(operandsFormat, TileNPU_StoreFormat);
}

def TileNPU_CopyOp : TileNPU_Instruction<"copy", "V", TileNPU_Rows> {
  let summary = "copies rows of whole 32-byte blocks within UB";
  let description = [{
    `DataCopy`, for any element type, with rows as in `tile_npu.copy_in`.

    ```mlir
    tile_npu.copy %y[0], %x[0] length 64 rows 4 to_pitch 64 from_pitch 128
    ```
  }];
}

include "tile/Dialect/TileNPU/IR/CubeOps.td"
include "tile/Dialect/TileNPU/IR/VectorOps.td"
