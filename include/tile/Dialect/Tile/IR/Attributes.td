// Index expressions, meta symbols and the enums of the tile dialect.

#ifndef TILE_ATTRIBUTES_TD
#define TILE_ATTRIBUTES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "tile/Dialect/Tile/IR/Base.td"

def Tile_Expr : AttrDef<Tile_Dialect, "Expr"> {
  let cppClassName = "Expr";
  let mnemonic = "expr";
  let summary = "a symbolic index expression";
  let description = [{
    A polynomial with 64-bit coefficients, kept in a canonical form. Its atoms
    are symbols, the coordinates `d0`, `d1`, ... of a lane, index values, and
    `a floordiv b`, `a mod b`, `min(a, b)` and `max(a, b)` of expressions.
    `a ceildiv b` stands for `(a + b - 1) floordiv b`. Division rounds down;
    `a floordiv 0` is 0 and `a mod 0` is `a`.

    Ops spell index values by their SSA names. On its own, the attribute spells
    them `v0`, `v1`, ...: `#tile.expr<v0 * N + d1>`.
  }];
  let parameters = (ins "ExprKind":$kind, "int64_t":$value,
                        StringRefParameter<>:$name,
                        ArrayRefParameter<"Expr">:$operands);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    static Expr getConstant(MLIRContext *context, int64_t value);
    static Expr getSymbol(MLIRContext *context, const Twine &name);
    static Expr getAxis(MLIRContext *context, int64_t axis);
    static Expr getVariable(MLIRContext *context, int64_t number);

    bool is(ExprKind kind) const { return getKind() == kind; }
    bool is(int64_t value) const { return asConstant() == value; }
    std::optional<int64_t> asConstant() const;
    /// The operands of a floordiv, mod, min or max.
    Expr getLhs() const { return getOperands()[0]; }
    Expr getRhs() const { return getOperands()[1]; }

    /// The expression is the sum of getConstantTerm() and getTerms(). Each term
    /// is the product of its getCoefficient() and its getAtoms().
    int64_t getConstantTerm() const;
    SmallVector<Expr, 4> getTerms() const;
    int64_t getCoefficient() const;
    SmallVector<Expr, 4> getAtoms() const;

    /// Visits each distinct subexpression, operands first.
    void visit(function_ref<void(Expr)> callback) const;
    bool contains(function_ref<bool(Expr)> predicate) const;
    bool contains(ExprKind kind) const;
    bool contains(Expr part) const;

    /// Rebuilds from the leaves up. `rewrite` sees each atom, after its
    /// operands, and returns a replacement or null.
    Expr substitute(function_ref<Expr(Expr)> rewrite) const;
    /// Replaces axis or variable i by `values[i]`.
    Expr substitute(ExprKind kind, ArrayRef<Expr> values) const;

    /// The value, given that of each symbol, axis and variable.
    int64_t evaluate(function_ref<int64_t(Expr)> getLeaf) const;
    std::string str() const;
  }];
}

def Tile_ExprArray : TypedArrayAttrBase<Tile_Expr, "index expressions">;

def Tile_MetaAttr : AttrDef<Tile_Dialect, "Meta"> {
  let mnemonic = "meta";
  let summary = "a symbol whose value the compiler picks";
  let description = [{
    `BLOCK` ranges over the powers of two from 32 to 1024, `ROWS in 1 to 16`
    over those in a stated range, and `K = 24` is bound.
  }];
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$low,
                        "int64_t":$high);
  let assemblyFormat = "`<` $name `,` $low `,` $high `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t DefaultLow = 32, DefaultHigh = 1024;
    bool isBound() const { return getLow() == getHigh(); }
  }];
}

def Tile_MetaArray : TypedArrayAttrBase<Tile_MetaAttr, "meta symbols">;

def Tile_MappingAttr : AttrDef<Tile_Dialect, "Mapping"> {
  let mnemonic = "mapping";
  let summary = "gives each worker an ordered list of tasks";
  let description = [{
    A task is a point of a shape. `spatial(2, 3)` has six workers with one task
    each, and `repeat(2, 3)` one worker with all six, both in row-major order.
    After either, `ranks [1, 0]` orders the axes otherwise; 0 is the slowest.
    In `A * B`, worker w gets `a * shape(B) + b` for each task a of A's worker
    `w floordiv workers(B)`, and then each task b of B's worker
    `w mod workers(B)`. A factor may be the alias of another mapping.

    ```mlir
    #rows = #tile.mapping<repeat(2, 1) * spatial(2, 2)>
    ```
  }];
  let parameters = (ins AttrParameter<"::tile::TaskMapping", "",
                                      "const ::tile::TaskMapping &">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tile_LoopHintAttr : AttrDef<Tile_Dialect, "LoopHint"> {
  let mnemonic = "hint";
  let summary = "how a loop should run";
  let description = [{
    | Hint | Hidet's | Meaning |
    |---|---|---|
    | none | `.` | unrolled if small, with a constant trip count under 4 |
    | `unroll` | `u` | unrolled if the trip count is constant |
    | `unroll by 4` | `u4` | four iterations at a time; 1 keeps the loop |
    | `unroll here` | `u+` | unrolled, or else an error |
    | `parallel` | `p` | no iteration touches memory that another writes |
    | `parallel on 8` | `p8` | the same, and worth up to 8 threads of a CPU |
  }];
  // A count of 0 is none.
  let parameters = (ins "LoopHintKind":$kind, "int64_t":$count);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    bool unrollsFully() const {
      return getKind() != LoopHintKind::Parallel && !getCount();
    }
  }];
}

class Tile_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::tile";
}

def Tile_Space : Tile_Enum<"Space", "memory space", [
  I32EnumAttrCase<"Global", 0, "global">,
  I32EnumAttrCase<"Shared", 1, "shared">,
  I32EnumAttrCase<"Register", 2, "register">]>;

def Tile_Combiner : Tile_Enum<"Combiner", "how a reduction combines", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Product", 1, "product">,
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"Min", 3, "min">,
  I32EnumAttrCase<"MaxNum", 4, "maxnum">,
  I32EnumAttrCase<"MinNum", 5, "minnum">,
  I32EnumAttrCase<"Any", 6, "any">,
  I32EnumAttrCase<"All", 7, "all">,
  I32EnumAttrCase<"Xor", 8, "xor">,
  I32EnumAttrCase<"ArgMax", 9, "argmax">,
  I32EnumAttrCase<"ArgMin", 10, "argmin">]>;

def Tile_Distribution : Tile_Enum<"Distribution", "what random numbers are drawn", [
  I32EnumAttrCase<"RawBits", 0, "bits">,
  I32EnumAttrCase<"Uniform", 1, "uniform">,
  I32EnumAttrCase<"Normal", 2, "normal">]>;

def Tile_Schedule : Tile_Enum<"Schedule", "how a reduction runs", [
  I32EnumAttrCase<"Persistent", 0, "persistent">,
  I32EnumAttrCase<"Partial", 1, "partial">,
  I32EnumAttrCase<"Looped", 2, "looped">,
  I32EnumAttrCase<"Cluster", 3, "cluster">,
  I32EnumAttrCase<"Split", 4, "split">]>;

def Tile_AtomicKind : Tile_Enum<"AtomicKind", "how an atomic updates", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"And", 3, "and">,
  I32EnumAttrCase<"Or", 4, "or">,
  I32EnumAttrCase<"Xor", 5, "xor">,
  I32EnumAttrCase<"Exchange", 6, "exchange">,
  I32EnumAttrCase<"Cas", 7, "cas">,
  I32EnumAttrCase<"Store", 8, "store">]>;

def Tile_MemoryOrder : Tile_Enum<"MemoryOrder", "what an atomic orders", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">,
  I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">,
  I32EnumAttrCase<"AcqRel", 3, "acq_rel">]>;

def Tile_AtomicScope : Tile_Enum<"AtomicScope", "for whom an op is atomic", [
  I32EnumAttrCase<"Program", 0, "program">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "system">]>;

#endif // TILE_ATTRIBUTES_TD
