// The instructions of the vector pipe. Base.td defines masks, repeats and strides.

defvar TileNPU_Mask = TileNPU_Parameter<"mask", "Mask">;
defvar TileNPU_Repeats = TileNPU_Parameter<"repeats", "Repeats", "1">;

class TileNPU_VectorOp<string mnemonic, dag kind = (ins), dag scalar = (ins)>
    : TileNPU_Instruction<mnemonic, "V", [TileNPU_Mask, TileNPU_Repeats],
                          [TileNPU_RepeatedInterface]> {
  let arguments = !con(kind, common, scalar,
                       (ins OptionalAttr<DenseI64ArrayAttr>:$block_strides,
                            OptionalAttr<DenseI64ArrayAttr>:$repeat_strides));
  let assemblyFormat = !if(!empty(kind), "", "$kind") # operandsFormat #
      !if(!empty(scalar), "", Tile_OptionalUse<"scalar">.s) #
      "(`block_strides` $block_strides^)? (`repeat_strides` $repeat_strides^)? attr-dict";
}

defvar TileNPU_Scalar = (ins Optional<Tile_Number>:$scalar);

def TileNPU_UnaryOp : TileNPU_VectorOp<"unary", (ins TileNPU_UnaryKind:$kind)> {
  let summary = "a function of each lane";
  let description = [{
    `Abs`, `Exp`, `Ln`, `Sqrt`, `Rsqrt` and `Reciprocal` on f16 and f32, and `Not`
    on i16 and ui16. `rsqrt` and `reciprocal` are approximate: the simulator
    keeps 8 bits of them.

    ```mlir
    tile_npu.unary exp %y[0], %x[0] mask 64 repeats 16
    ```
  }];
}

def TileNPU_BinaryOp : TileNPU_VectorOp<"binary", (ins TileNPU_BinaryKind:$kind),
                                        TileNPU_Scalar> {
  let summary = "an operation on the lanes of two places, or of one and a scalar";
  let description = [{
    | Kind | Types | With a place | With a `scalar` |
    |---|---|---|---|
    | add, mul, max, min | f16, f32, i16, i32 | `Add`, ... | `Adds`, ... |
    | sub | f16, f32, i16, i32 | `Sub` | |
    | div | f16, f32 | `Div` | |
    | and, or | i16, ui16 | `And`, `Or` | |
    | shl, shr | i16, ui16, i32, ui32 | | `ShiftLeft`, `ShiftRight` |
    | fma | f16, f32 | `MulAddDst` | |

    The results are those of the `tile` ops of the same names. `fma` adds the
    product of its sources to the destination.

    ```mlir
    tile_npu.binary mul %y[0], %x[0] mask 64 repeats 16 scalar %half
    ```
  }];
}

def TileNPU_DuplicateOp : TileNPU_VectorOp<"duplicate", (ins), TileNPU_Scalar> {
  let summary = "writes a scalar to each lane";
  let description = [{
    `Duplicate`, for f16, bf16, f32 and integers of 16 and 32 bits.

    ```mlir
    tile_npu.duplicate %sums[0] mask 64 scalar %zero
    ```
  }];
}

def TileNPU_CompareOp : TileNPU_VectorOp<"compare", (ins TileNPU_Predicate:$kind),
                                         TileNPU_Scalar> {
  let summary = "compares the lanes of two places, or of one with a scalar, giving bits";
  let description = [{
    `Compare` or `CompareScalar`, on f16 and f32, and `eq` on i32. The destination
    is ui8, and gets a bit for each lane, the lowest first. The repeats' bits
    follow one another, whatever its strides. The mask must be full.

    ```mlir
    tile_npu.compare lt %bits[0], %x[0], %y[0] mask 64 repeats 16
    ```
  }];
}

def TileNPU_SelectOp : TileNPU_VectorOp<"select", (ins), TileNPU_Scalar> {
  let summary = "picks each lane from one of two places, or from one or a scalar";
  let description = [{
    `Select`, on f16 and f32, whose bits it moves unchanged. The second place
    holds bits as `tile_npu.compare` leaves them, and a 1 picks the third.

    ```mlir
    tile_npu.select %z[0], %bits[0], %x[0], %y[0] mask 64 repeats 16
    ```
  }];
}

def TileNPU_CastOp : TileNPU_VectorOp<"cast", (ins TileNPU_Rounding:$kind)> {
  let summary = "converts each lane";
  let description = [{
    `Cast`. The wider type fills a repeat, and the narrower one takes fewer
    blocks. `rint` rounds to nearest even. A cast to an integer saturates, and
    NaN gives 0.

    | From | To, with `none` | To, with any other mode |
    |---|---|---|
    | f32 | | f32 (a whole number), f16, bf16, i16, i32, i64 |
    | f16 | f32 | i8, ui8, i16, i32 |
    | bf16 | f32 | i32 |
    | i8, ui8 | f16 | |
    | i16 | f32 | f16 |
    | i32 | i16, i64 | f32 |
    | i64 | i32 | f32 |

    ```mlir
    tile_npu.cast rint %halves[0], %x[0] mask 64 repeats 16
    ```
  }];
}

def TileNPU_ReduceOp : TileNPU_VectorOp<"reduce", (ins TileNPU_Reduction:$kind)> {
  let summary = "reduces the lanes of each repeat to one number";
  let description = [{
    `WholeReduceSum`, `WholeReduceMax` or `WholeReduceMin`, on f16 and f32, with
    values only. A sum adds neighbours pairwise. Its destination may start at
    any element, and that of the others at an even one. The destination's repeat
    stride counts elements.

    ```mlir
    tile_npu.reduce max %tops[0], %x[0] mask 64 repeats 16
    ```
  }];
}

def TileNPU_BroadcastOp : TileNPU_Instruction<"broadcast", "V", [TileNPU_Repeats]> {
  let summary = "fills a block with each element";
  let description = [{
    `Brcb`, for types of 16 and 32 bits. Each repeat reads the next 8 elements,
    and writes the next 8 blocks.

    ```mlir
    tile_npu.broadcast %blocks[0], %tops[0] repeats 2
    ```
  }];
}

defvar TileNPU_Count = TileNPU_Parameter<"count", "Count">;

def TileNPU_IotaOp : TileNPU_Instruction<"iota", "V", [TileNPU_Count]> {
  let summary = "writes `first`, `first + 1`, and so on";
  let description = [{
    `CreateVecIndex`, on f16, f32, i16 and i32, for as many lanes as 255 repeats
    have.

    ```mlir
    tile_npu.iota %lanes[0] count 1024 first %zero
    ```
  }];
  let arguments = !con(common, (ins Tile_Number:$first));
  let assemblyFormat = operandsFormat # "`first`" # Tile_Use<"first">.s # "attr-dict";
}

def TileNPU_GatherOp : TileNPU_Instruction<"gather", "V", [TileNPU_Count]> {
  let summary = "reads each lane at its own offset in a buffer";
  let description = [{
    `Gather`, for types of 16 and 32 bits, and as many lanes as 255 repeats have.
    The third place is ui32, and gives each lane's distance in bytes from the
    second. That must lead to an element of the same buffer.

    ```mlir
    tile_npu.gather %y[0], %x[0], %offsets[0] count 1024
    ```
  }];
}

def TileNPU_TransposeOp : TileNPU_Instruction<"transpose", "V", []> {
  let summary = "transposes a dense square of 16 by 16 numbers of 16 bits";
  let description = [{
    `Transpose`, on f16, i16 and ui16.

    ```mlir
    tile_npu.transpose %halves[256], %halves[0]
    ```
  }];
}

def TileNPU_SortOp : TileNPU_Instruction<"sort", "V", [TileNPU_Repeats]> {
  let summary = "sorts each run of 32 keys, with their tags, the greatest first";
  let description = [{
    `Sort32`. It reads f32 keys and ui32 tags, and writes pairs of a key and a tag
    to an f32 buffer. Equal keys keep their order. A key must not be NaN.

    ```mlir
    tile_npu.sort %pairs[0], %keys[0], %tags[0] repeats 4
    ```
  }];
}

def TileNPU_MergeOp : TileNPU_Instruction<"merge", "V", [
    TileNPU_Parameter<"length", "Length">]> {
  let summary = "merges two to four sorted lists of pairs";
  let description = [{
    `MrgSort`. Each list has `length` pairs, at most 4095, as `tile_npu.sort`
    leaves them. Of equal keys, that of the earlier list comes first.

    ```mlir
    tile_npu.merge %all[0], %pairs[0], %pairs[64] length 32
    ```
  }];
}
