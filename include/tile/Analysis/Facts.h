// What is known of the indices in one kernel, and the proofs that follow.
//
// Facts come from the signature (`where`, sizes, the grid), from the loops
// around a value, from the shape of the tile at hand, and from assumptions. A
// bound may be symbolic: in `tile.for %i = 0 to N`, `%i < N` is provable, and
// so is `program.x floordiv G < M` on a grid of `M * G`.
//
// Expressions here have their own variables, which stand for values that the
// algebra cannot see into; `import` and `toIndexing` translate. Index
// arithmetic is taken not to overflow.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"

namespace tile {

/// The extreme values of int64_t stand for "no bound".
struct Range {
  int64_t low = INT64_MIN, high = INT64_MAX;

  bool isBounded() const { return low != INT64_MIN && high != INT64_MAX; }
  bool isWithin(int64_t least, int64_t most) const {
    return low >= least && high <= most;
  }
};

class Facts {
public:
  explicit Facts(KernelOp kernel);

  KernelOp getKernel() const { return kernel; }

  //===--------------------------------------------------------------------===//
  // Between the IR and expressions
  //===--------------------------------------------------------------------===//

  /// `value` as an expression, looking through the index ops that compute it.
  Expr import(Value value);
  SmallVector<Expr> import(ArrayRef<Expr> exprs, ValueRange indices);
  SmallVector<Expr> importExprs(IndexedOpInterface op) {
    return import(op.getExprList(), op.getIndices());
  }
  /// The elements from the root of `pointer` to it.
  Expr importPointer(Value pointer);
  /// The variable for `value` itself, and back.
  Expr getVariable(Value value);
  Value getValue(Expr variable) const {
    return variables[variable.getValue()].value;
  }
  Indexing toIndexing(ArrayRef<Expr> exprs) const;
  /// Whether the lanes of a tile may differ in `expr`.
  bool variesByLane(Expr expr) const;
  /// Whether it depends on more than the symbols of the launch.
  static bool variesInLaunch(Expr expr);

  //===--------------------------------------------------------------------===//
  // The place at hand
  //===--------------------------------------------------------------------===//

  /// Gives d0, d1, ... these extents, and forgets all assumptions.
  void setAxes(ArrayRef<Expr> extents);
  /// Takes `condition` to hold, until the next setAxes.
  void assume(Expr condition);

  //===--------------------------------------------------------------------===//
  // Questions. Each answer is safe: "not proven" does not mean false.
  //===--------------------------------------------------------------------===//

  Range getRange(Expr expr);
  bool prove(Expr condition);
  /// A number that divides every value of `expr`; 0 if that is always 0.
  int64_t getDivisor(Expr expr);
  /// The bytes that divide the address in `pointer`.
  int64_t getAlignment(Value pointer);
  /// Whether wrapping 32-bit arithmetic computes `expr`.
  bool fitsIn32Bits(Expr expr);
  /// An equal expression that is no more complex.
  Expr simplify(Expr expr);
  /// An equivalent condition; a constant if its range decides it.
  Expr simplifyCondition(Expr condition);
  /// A lower bound of `expr` that is the same in all lanes, or null.
  Expr getLeastOfLanes(Expr expr);

  //===--------------------------------------------------------------------===//
  // Variants
  //===--------------------------------------------------------------------===//

  /// The value of `expr` in the kernel's example, if that gives its symbols.
  std::optional<int64_t> getExample(Expr expr) const;
  /// Whether `condition`, on the launch's symbols, could be made a fact: that
  /// is, the example does not refute it.
  bool canRequire(Expr condition);
  /// Adds it to the kernel's facts, and so to the guard, unless it is proven.
  void require(Expr condition);
  /// Whether `condition`, on the launch's symbols, holds. Where only the
  /// example tells, the answer becomes a fact. So a variant is chosen only for
  /// launches that would get the same answers. Nothing if neither tells.
  std::optional<bool> decide(Expr condition);
  /// Decides that `a` equals `b`; false if nothing tells.
  bool decideEqual(Expr a, Expr b);
  /// In a variant, requires the loosest bounds on the symbols under which
  /// `countGoals` is as high as bounds near the example make it.
  void expectSmallSymbols(function_ref<unsigned()> countGoals);

private:
  struct Variable {
    Value value;
    /// For a loop's counter; either bound may be null.
    Expr least, most;
    int64_t divisor = 1;
  };
  /// What conditions have said. The keys have no constant term.
  struct Knowledge {
    SmallVector<Expr> conditions;
    DenseMap<Expr, Range> ranges;
    DenseMap<Expr, int64_t> divisors;
  };
  /// `multiple + rest`, with 0 <= rest < some modulus that divides `multiple`.
  struct Split {
    Expr multiple, rest;
  };

  Expr lookThrough(Value value);
  void narrow(Expr expr, Range range);
  void forgetAnswers();
  Range computeRange(Expr expr);
  Range getDivisionRange(Expr atom);
  /// A symbolic bound of an atom or a sum, or null.
  Expr getAtomBound(Expr atom, bool upper);
  Expr getBound(Expr expr, bool upper, function_ref<bool(Expr)> eliminate);
  bool proveWithin(Expr condition, int &fuel);
  bool proveByAtom(Expr condition, Expr atom, int &fuel);
  std::optional<Split> split(Expr expr, int64_t modulus);
  Expr simplifyDivision(Expr atom);

  KernelOp kernel;
  SmallVector<Variable> variables;
  DenseMap<Value, Expr> imported, variableOf;
  int importDepth = 0;
  SmallVector<Expr> extents;
  Knowledge stated, current;
  bool hasAssumptions = false;
  DenseMap<Expr, Range> knownRanges;
  DenseMap<Expr, Expr> simplified;
};

} // namespace tile
