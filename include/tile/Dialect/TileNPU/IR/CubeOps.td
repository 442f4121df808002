// The instructions of the cube core. Base.td defines fractals and their orders.

def TileNPU_CopyNZOp : TileNPU_Instruction<"copy_nz", "CubeMTE2", [
    TileNPU_Parameter<"length", "Length">, TileNPU_Parameter<"rows", "Rows">,
    TileNPU_Parameter<"to_rows", "ToRows">, TileNPU_Parameter<"from_pitch", "FromPitch">]> {
  let summary = "DMA from rows in global memory to NZ order in L1";
  let description = [{
    `DataCopy` with `Nd2NzParams`. The destination has room for `to_rows` rows, of
    which it writes the first `rows`, at most 16384. Zeros fill each row up to a
    multiple of 32 bytes. The length and the pitch are at most 65535 elements.

    ```mlir
    tile_npu.copy_nz %a1[0], %a[%k] length 64 rows 128 to_rows 128 from_pitch K
    ```
  }];
}

def TileNPU_ClearOp : TileNPU_Instruction<"clear", "CubeMTE2", [
    TileNPU_Parameter<"length", "Length">, TileNPU_Parameter<"rows", "Rows", "1">,
    TileNPU_Parameter<"to_pitch", "ToPitch", "0">]> {
  let summary = "writes zeros to rows of whole 32-byte blocks in L1";
  let description = [{
    `InitConstValue`, for types of 16 and 32 bits.

    ```mlir
    tile_npu.clear %a1[0] length 256 rows 4 to_pitch 2048
    ```
  }];
}

def TileNPU_LoadOp : TileNPU_Instruction<"load", "MTE1", [
    TileNPU_Parameter<"repeats", "Repeats">, TileNPU_Parameter<"to_stride", "ToStride", "1">,
    TileNPU_Parameter<"from_stride", "FromStride", "1">,
    TileNPU_Parameter<"half_stride", "HalfStride", "1">]> {
  let summary = "moves fractals from L1 to L0A or L0B";
  let description = [{
    `LoadData`. Each of up to 255 repeats moves one fractal, and `transposed` turns
    one of 16-bit numbers over. The strides count fractals.

    A fractal of 8-bit or 32-bit numbers is no square, so `transposed` is then
    `LoadDataWithTranspose`. Each repeat reads two consecutive fractals: the top
    and bottom of 32 by 32 bytes, or the left and right of 16 by 16 f32. It
    writes the same halves of their transpose, `half_stride` fractals apart.
    `from_stride` must then be even.

    ```mlir
    tile_npu.load %b0[0], %b1[0] repeats 8 from_stride 4 transposed
    ```
  }];
  let arguments = !con(common, (ins UnitAttr:$transposed));
  let assemblyFormat = operandsFormat # "(`transposed` $transposed^)? attr-dict";
  let extraClassDeclaration = declarations # [{
    /// Whether each repeat moves two fractals.
    bool movesPairs();
  }];
}

def TileNPU_MmadOp : TileNPU_Instruction<"mmad", "M", [
    TileNPU_Parameter<"m", "M">, TileNPU_Parameter<"n", "N">, TileNPU_Parameter<"k", "K">,
    TileNPU_Parameter<"accumulate", "Accumulate", "0">]> {
  let summary = "a matrix product";
  let description = [{
    `Mmad`. Multiplies m by k in L0A (ZZ) with k by n in L0B (ZN), giving NZ in L0C
    with room for m rows, rounded up to 16. It adds to what is there unless
    `accumulate` is 0. f16, bf16 and f32 give f32, and i8 gives i32. Each size is
    at most 4095.

    If m is 1, the first operand is instead k consecutive elements. A product of
    10 or more fractals needs no barrier to follow another into L0C.

    ```mlir
    tile_npu.mmad %c[0], %a0[0], %b0[0] m 128 n 256 k 64 accumulate %k
    ```
  }];
}

def TileNPU_FixpipeOp : TileNPU_Instruction<"fixpipe", "Fix", [
    TileNPU_Parameter<"length", "Length">, TileNPU_Parameter<"rows", "Rows">,
    TileNPU_Parameter<"to_pitch", "ToPitch">, TileNPU_Parameter<"from_rows", "FromRows">]> {
  let summary = "DMA from NZ order in L0C to rows in global memory";
  let description = [{
    `Fixpipe`. The source has room for `from_rows` rows, a multiple of 16. Up to
    8192 `rows` of up to 4095 elements are written, and f32 may be rounded to f16
    or bf16 on the way. The flags are those of `tile_npu.copy_out`.

    ```mlir
    tile_npu.fixpipe %c[%start], %sums[0] length 256 rows 128 to_pitch N from_rows 128
    ```
  }];
  let arguments = !con(common, TileNPU_Store);
  let assemblyFormat = !strconcat(operandsFormat, TileNPU_StoreFormat);
}
