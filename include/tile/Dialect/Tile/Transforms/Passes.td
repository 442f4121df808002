// The target-neutral passes.

include "mlir/Pass/PassBase.td"

class Tile_Pass<string name> : Pass<name, "::mlir::ModuleOp">;

def SetTargetPass : Tile_Pass<"tile-set-target"> {
  let summary = "Name the machine that later passes decide for";
  let description = [{
    Sets the module's `tile.target`. Without one, passes decide for `sm_90a`.
  }];
  let options = [Option<"target", "target", "std::string", [{"sm_90a"}],
                        "sm_80, sm_86, sm_89, sm_90, sm_90a, cpu, cpu128, cpu256, cpu512 or npu">];
}

def StructurePass : Tile_Pass<"tile-structure"> {
  let summary = "Leave single-exit regions, and values in place of variables";
  let description = [{
    Inlines calls and lets, and turns task mappings and the `init` of buffers
    into loops. Then turns `break`, `continue` and early `return` into
    flags, and variables into carried values. Afterwards MLIR's loop and branch
    interfaces describe all control flow.

    It also removes the other source forms. Pointers that are loaded, stored or
    cast become `ui64`, checked accesses and jagged views become simpler ops,
    and prints get their coordinates. A dot that is added to a sum of earlier
    products takes that as its accumulator. Only the order of such sums changes.
  }];
}

def ExpandCollectivesPass : Tile_Pass<"tile-expand-collectives"> {
  let summary = "Write the other collectives in terms of gathers and reductions";
  let description = [{
    Replaces reshapes, transposes, flips, slices, cats, searches, argmax and
    argmin, moments, `tile.combine`, masked regions, frexp and random numbers.
    Each input of a stored cat goes straight to its own part of the view.

    A scan with a named combiner stays, for each target to lower. A sort, or a
    scan with a region, becomes a loop of gathers in a thread-level kernel. At
    block level it is left to `--tile-tiling`, as its form depends on the size
    of a block. Results do not change.
  }];
}

def PromoteTypesPass : Tile_Pass<"tile-promote-types"> {
  let summary = "Give each op operands of one type, with explicit casts";
  let description = [{
    Applies the promotion table, gives literals their types, and casts what is
    stored, filled or accumulated. Results do not change.
  }];
}

def SpecializePass : Tile_Pass<"tile-specialize"> {
  let summary = "Make variants: state the facts that wide accesses need";
  let description = [{
    A kernel with an `example` gets the facts that hold of it: unit strides,
    aligned addresses, and sizes and strides that are whole vectors. What the
    example leaves out is taken to be row-major and aligned. Any other kernel
    stays as the general variant, and gets such a variant beside it, with an
    empty example. Later passes add the further facts that they use. Results do
    not change.
  }];
}

def RepackPass : Tile_Pass<"tile-repack"> {
  let summary = "Copy to aligned rows the arguments that blocks of dots read slowly";
  let description = [{
    For variants with a grid, on a GPU. Where the programs read boxes of an
    argument at least twice over, and its address or its pitch is no multiple of
    16 bytes, a first step copies it to a workspace. `--tile-tiling` does the like
    for dots of whole tensors. Results do not change.
  }];
}

def BindMetaPass : Tile_Pass<"tile-bind-meta"> {
  let summary = "Pick a value for each meta symbol, and substitute it";
  let description = [{
    Grows the symbols evenly until the largest tile has the size that the target
    prefers. On a CPU, one that sizes a contiguous axis may grow past that,
    and those of a dot shrink to the example.
    The kernel's `meta` clause records the choice; a symbol that is
    already bound keeps its value. Results change only if the program depends
    on its block sizes.
  }];
}

def TilingPass : Tile_Pass<"tile-tiling"> {
  let summary = "Give out the work to programs, in static tiles that fit";
  let description = [{
    Splits a kernel over whole tensors into steps and blocks, and cuts anew the
    programs of one whose blocks are too small or too large. Long reductions and
    scans get clusters, loops or parts in a workspace. `elements`, `cluster`, a
    store's `split` and a reduction's `schedule` state choices.

    Within a program, an axis stays whole if its extent is bounded and the tile
    fits on chip; it is then padded to its size class. Otherwise each store,
    reduction or dot over it becomes a loop over sub-blocks, which recomputes
    its operands. Remarks give each choice. Only the order in which reductions
    and scans combine their lanes changes.
  }];
}

def ReductionLayoutPass : Tile_Pass<"tile-reduction-layout"> {
  let summary = "Order the axes by their strides, and schedule each reduction";
  let description = [{
    Gives each access an `order`, one for all accesses whose lanes meet; with
    threads, one that would then take single elements keeps its own. Marks
    reductions `persistent` or `cluster`, and turns those that tiling left
    `partial` into an accumulator of lanes with one `looped` reduction after the
    loop. Only the order of reductions changes.
  }];
}

def MaterializeOffsetsPass : Tile_Pass<"tile-materialize-offsets"> {
  let summary = "Replace views by a base pointer and simplified offsets";
  let description = [{
    Each access becomes a `tile.read` or `tile.write`. What all lanes share goes
    into the base, outside all the loops that it can leave. An offset is marked
    `narrow` where it provably fits in 32 bits; a variant gets the bounds that
    this takes as facts. Every bounds check of the view stays, as a condition.
    Results do not change.
  }];
}

def VectorizePass : Tile_Pass<"tile-vectorize"> {
  let summary = "Turn tiles into loops over the vectors of a CPU";
  let description = [{
    Leaves thread-level kernels whose tiles are single vectors; a block-level
    program gets one thread. Each store or reduction becomes a nest of loops,
    which computes its operands as it goes, and neighbours of one shape share
    a nest. A tile gets a buffer only if it is costly to compute again, or if
    memory may change before its use. A dot keeps a block of its result in
    registers. A loop that reads a tile again prefetches that of the next
    program. Only the order of reductions and dots changes.
  }];
}

def MaskingPass : Tile_Pass<"tile-masking"> {
  let summary = "Keep masks only where a bound is not proven";
  let description = [{
    Turns padding into real lanes that accesses skip and that reductions and
    dots see as the identity. Removes each condition that the facts or the other
    conditions imply. Where only a tile at the edge needs its conditions, the
    interior gets a copy of the code without them; on a CPU, a loop over vectors
    becomes one over the interior and one over the edge. Results do not change.
  }];
}

def ExpandMathPass : Tile_Pass<"tile-expand-math"> {
  let summary = "Write math functions in terms of simpler ops";
  let description = [{
    Computes on floats under 32 bits in f32, and expands the functions that all
    targets share and the casts that the target lacks.
    Math functions stay within 4 ulp; other results do not change.
  }];
}

def UnrollPass : Tile_Pass<"tile-unroll"> {
  let summary = "Unroll loops as their hints say";
  let description = [{
    Replaces a loop by copies of its body, or by a loop over several copies and
    one over the rest. A loop without a hint is unrolled if its trip count is a
    constant under 4 and the copies are small. What would take the kernel past
    its limit of ops is refused before anything is copied. Results do not change.
  }];
}

def ScalarizePass : Tile_Pass<"tile-scalarize"> {
  let summary = "Unroll the tiles of a thread into numbers and short vectors";
  let description = [{
    In thread-level kernels, leaves tiles only as the values of `aligned`
    accesses, as wide as the facts allow. Index expressions become arithmetic,
    in 32 bits where that is proven safe. Only the order of reductions and dots
    changes.
  }];
}

def ExpandIndicesPass : Tile_Pass<"tile-expand-indices"> {
  let summary = "Turn the index expressions of vectors into arithmetic";
  let description = [{
    What `--tile-scalarize` does for indices, but the vectors stay whole. An
    access then has a small stride, as in `%p[d0 * 2]`, or a vector of offsets;
    its conditions are its mask. Arithmetic leaves each loop that it does not depend on.
    Results do not change.
  }];
}
