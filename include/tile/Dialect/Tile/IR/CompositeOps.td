// Collectives that --tile-expand-collectives writes in terms of gathers,
// reductions and elementwise ops.

include "tile/Dialect/Tile/IR/OpBase.td"

class Tile_CompositeOp<string mnemonic, list<Trait> traits = [Pure]>
    : Tile_Op<mnemonic, traits # [Tile_Composite]> {
  let hasVerifier = 1;
}

// An op whose results follow from its operands, and are never written.
class Tile_DerivedOp<string mnemonic>
    : Tile_Op<mnemonic, [Pure, Tile_Composite, InferTypeOpAdaptor]>;

def Tile_ReshapeOp : Tile_CompositeOp<"reshape"> {
  let summary = "the same lanes, in row-major order, under another shape";
  let description = [{
    ```mlir
    %pairs = tile.reshape %x : f32[N, 2]
    ```
  }];
  let arguments = (ins Tile_TileType:$input);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"input">.s # Tile_Typed<>.s;
  let hasFolder = 1;
}

def Tile_TransposeOp : Tile_DerivedOp<"transpose"> {
  let summary = "reorders the axes of a tile";
  let description = [{
    Axis i of the result is axis `axes[i]` of the input.

    ```mlir
    %t = tile.transpose %x [1, 0]
    ```
  }];
  let arguments = (ins Tile_TileType:$input, DenseI64ArrayAttr:$axes);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = Tile_Use<"input">.s # "$axes attr-dict";
}

def Tile_FlipOp : Tile_DerivedOp<"flip"> {
  let summary = "reverses a tile along some axes";
  let description = [{
    ```mlir
    %mirrored = tile.flip %x [1]
    ```
  }];
  let arguments = (ins Tile_TileType:$input, DenseI64ArrayAttr:$axes);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = Tile_Use<"input">.s # "$axes attr-dict";
}

def Tile_CatOp : Tile_DerivedOp<"cat"> {
  let summary = "joins tiles along an axis";
  let description = [{
    The tiles have one element type, and the same extents on the other axes.

    ```mlir
    %both = tile.cat %a, %b axis 1
    ```
  }];
  let arguments = (ins Variadic<Tile_TileType>:$inputs, I64Attr:$axis);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = "custom<Uses>($inputs, type($inputs)) `axis` $axis attr-dict";
}

class Tile_SliceOfTileOp<string mnemonic>
    : Tile_CompositeOp<mnemonic, [Pure, Tile_IndexedOpInterface]> {
  dag placement = (ins Tile_ExprArray:$exprs, Variadic<Tile_IndexData>:$indices,
                       OptionalAttr<DenseI64ArrayAttr>:$steps);
  string placementFormat = "`at`" # Tile_IndexList<>.s # "(`step` $steps^)?";
  let results = (outs Tile_TileType:$result);
}

def Tile_ExtractSliceOp : Tile_SliceOfTileOp<"extract_slice"> {
  let summary = "a box of a tile";
  let description = [{
    Lane i along an axis is the input's lane `at + i * step`, or 0 where there
    is none. Steps are positive, and default to 1.

    ```mlir
    %second_half = tile.extract_slice %x at [0, 64] : f32[M, 64]
    ```
  }];
  let arguments = !con((ins Tile_TileType:$input), placement);
  let assemblyFormat = Tile_Use<"input">.s # placementFormat # Tile_Typed<>.s;
}

def Tile_InsertSliceOp : Tile_SliceOfTileOp<"insert_slice"> {
  let summary = "a tile with a box of it replaced";
  let description = [{
    The box is as for `tile.extract_slice`. What falls outside is dropped.

    ```mlir
    %updated = tile.insert_slice %row, %x at [%i, 0]
    ```
  }];
  let arguments = !con((ins Tile_TileType:$part, Tile_TileType:$whole), placement);
  let assemblyFormat = Tile_Use<"part">.s # "`,`" # Tile_Use<"whole">.s # placementFormat #
      Tile_Inferred<"ref(type($whole))">.s;
  let extraClassDeclaration =
      "static Type infer(MLIRContext *, EmitErrorFn, Type whole) { return whole; }";
}

def Tile_MomentsOp : Tile_DerivedOp<"moments"> {
  let summary = "the mean and the variance along some axes";
  let description = [{
    The variance divides by the number of lanes, and is found from deviations,
    so a large mean does not cancel it. Both are f32, or f64 for an f64 input,
    and NaN where there is no lane. `keep` and `mask` are as for `tile.reduce`.

    ```mlir
    %mean, %variance = tile.moments %x over [1] keep
    ```
  }];
  let arguments = (ins Tile_TileType:$input, DenseI64ArrayAttr:$axes, UnitAttr:$keep,
                       Optional<Tile_Mask>:$mask);
  let results = (outs Tile_Data:$mean, Tile_Data:$variance);
  let assemblyFormat = Tile_Use<"input">.s # "`over` $axes (`keep` $keep^)?" #
      Tile_OptionalUse<"mask">.s # "attr-dict";
  let hasVerifier = 1;
}

def Tile_ScanOp : Tile_CompositeOp<"scan"> {
  let summary = "the running combination of lanes along an axis";
  let description = [{
    Each lane gets the combination of those up to and including itself, counted
    from the end if `reverse`. The combiner is one of `tile.reduce`, with its
    result type, or a region over several tiles of one shape. The region takes a
    number of each tile from earlier in the scan, then one of each from later.
    It holds only elementwise ops, and must be associative.

    ```mlir
    %sums = tile.scan sum %x axis 1
    %a2, %b2 = tile.scan %a, %b axis 0 with (%p, %q, %r, %s) {
      %scale = tile.mul %p, %r
      %shift = tile.fma %q, %r, %s
      tile.yield %scale, %shift
    }
    ```
  }];
  let arguments = (ins OptionalAttr<Tile_Combiner>:$combiner,
                       Variadic<Tile_TileType>:$inputs, I64Attr:$axis, UnitAttr:$reverse);
  let results = (outs Variadic<Tile_TileType>:$results);
  let regions = (region MaxSizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let builders = [OpBuilder<(ins "Combiner":$combiner, "Value":$input, "int64_t":$axis,
                                 "bool":$reverse), [{
    build($_builder, $_state, input.getType(),
          CombinerAttr::get($_builder.getContext(), combiner), input, axis, reverse);
  }]>];
  let extraClassDeclaration = [{
    /// These need a named combiner. Such a scan is not expanded: each target lowers it.
    Opcode getOpcode() { return tile::getOpcode(*getCombiner()); }
    TypedAttr getIdentity() {
      return tile::getIdentity(getOpcode(), getElementType(getType(0)));
    }
  }];
}

def Tile_CombineOp : Tile_CompositeOp<"combine", [Pure, AttrSizedOperandSegments]> {
  let summary = "a reduction of several tiles at once, by a region";
  let description = [{
    The region is as for `tile.scan`, and sees lanes in row-major order. Masked
    lanes count as the `identity`, which is also the result of no lanes.

    ```mlir
    %low, %high = tile.combine %x, %x over [0] identity (%inf, %minus_inf)
        with (%a, %b, %c, %d) {
      %lesser = tile.min %a, %c
      %greater = tile.max %b, %d
      tile.yield %lesser, %greater
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_TileType>:$inputs, DenseI64ArrayAttr:$axes,
                       UnitAttr:$keep, Optional<Tile_Mask>:$mask,
                       Variadic<Tile_Number>:$identities);
  let results = (outs Variadic<Tile_Data>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
}

def Tile_SortOp : Tile_DerivedOp<"sort"> {
  let summary = "sorts along an axis, and tells where each lane came from";
  let description = [{
    The sort is stable in both directions. NaN is greater than any number, and
    -0 equals +0. `{native}` records that tiling has left the sort to the
    instructions of an NPU, so it is not expanded.

    ```mlir
    %sorted, %positions = tile.sort %x axis 1 descending
    ```
  }];
  let arguments = (ins Tile_TileType:$input, I64Attr:$axis, UnitAttr:$descending);
  let results = (outs Tile_TileType:$values, Tile_TileType:$positions);
  let assemblyFormat = Tile_Use<"input">.s # "`axis` $axis (`descending` $descending^)? attr-dict";
}

def Tile_BucketizeOp : Tile_CompositeOp<"bucketize", [InferTypeOpAdaptor,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "how many of the sorted boundaries are less than each lane";
  let description = [{
    With `right`, less or equal. NaN is greater than any boundary. `boundaries`
    is a tile or a view with one axis. If it is not sorted, `sorter` lists its
    positions in sorted order.

    ```mlir
    %buckets = tile.bucketize %x, %edges right
    ```
  }];
  let arguments = (ins Tile_Data:$input, AnyTypeOf<[Tile_TileType, Tile_ViewType]>:$boundaries,
                       UnitAttr:$right,
                       Optional<AnyTypeOf<[Tile_TileType, Tile_ViewType]>>:$sorter);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = Tile_Use<"input">.s # "`,`" # Tile_Use<"boundaries">.s #
      "(`right` $right^)?" # Tile_OptionalUse<"sorter">.s # "attr-dict";
}

def Tile_MaskedOp : Tile_CompositeOp<"masked", [RecursiveMemoryEffects, NoRegionArguments]> {
  let summary = "a region whose accesses happen only where a mask is true";
  let description = [{
    Each access inside has the lanes of the mask. In the other lanes, each result
    is its `fill`.

    ```mlir
    %y = tile.masked %inside fill (%five) {
      %v = tile.buffer_load %x[%i]
      %e = tile.exp %v
      tile.yield %e
    }
    ```
  }];
  let arguments = (ins Tile_Mask:$mask, Variadic<Tile_Operand>:$fills);
  let results = (outs Variadic<Tile_Data>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Tile_FrexpOp : Tile_DerivedOp<"frexp"> {
  let summary = "splits a float into a mantissa and a power of two";
  let description = [{
    The mantissa has the input's type and a magnitude from 0.5 up to 1, and the
    exponent is an i32. Zero, infinity and NaN are their own mantissas, with an
    exponent of 0.

    ```mlir
    %mantissa, %exponent = tile.frexp %x
    ```
  }];
  let arguments = (ins Tile_Data:$input);
  let results = (outs Tile_Data:$mantissa, Tile_Data:$exponent);
  let assemblyFormat = Tile_Use<"input">.s # "attr-dict";
}

def Tile_RandomOp : Tile_DerivedOp<"random"> {
  let summary = "a random number for each offset, from a seed";
  let description = [{
    Philox4x32-10, with the integer seed as its key and the integer offset as its
    counter. `bits` gives a ui32, `uniform` an f32 from 0 up to 1, and `normal` a
    standard normal f32. They are Triton's `randint`, `rand` and `randn`: the
    first two bit for bit, the last within the error of math functions.

    ```mlir
    %noise = tile.random uniform %seed, %offsets
    ```
  }];
  let arguments = (ins Tile_Distribution:$distribution, Tile_Number:$seed, Tile_Data:$offset);
  let results = (outs Tile_Data:$result);
  let assemblyFormat = "$distribution" # Tile_Use<"seed">.s # "`,`" # Tile_Use<"offset">.s #
      "attr-dict";
}
