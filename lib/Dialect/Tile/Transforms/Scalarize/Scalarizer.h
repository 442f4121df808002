// Turns each tile of a thread into a list of numbers, in row-major order.

#pragma once

#include "tile/Dialect/Tile/Transforms/ScalarBuilder.h"

namespace tile::scalar {

using Values = SmallVector<Value>;
/// An index for each axis of a tile. A lane's place in the list is `flat`.
using Point = SmallVector<int64_t>;

inline Point toPoint(int64_t flat, ArrayRef<int64_t> shape) {
  Point point(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    point[axis] = flat % shape[axis];
  return point;
}

inline int64_t toFlat(ArrayRef<int64_t> point, ArrayRef<int64_t> shape) {
  int64_t flat = 0;
  for (auto [index, size] : llvm::zip_equal(point, shape))
    flat = flat * size + index;
  return flat;
}

/// The point whose axis i is `point[axes[i]]`, or 0 where that is negative.
inline Point project(ArrayRef<int64_t> point, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector(
      axes, [&](int64_t axis) { return axis < 0 ? 0 : point[axis]; });
}

inline int64_t count(Type type) { return *countLanes(type); }

/// Refuses, before any work, what would unroll into too much.
LogicalResult checkLimits(KernelOp kernel);

/// Builds the new body beside the old one, which the facts go on describing.
class Scalarizer {
public:
  explicit Scalarizer(KernelOp kernel);

  void run();

private:
  // Scalarize.cpp
  Value getLane(Value value, int64_t flat);
  Values getOperandLanes(Operation *op, int64_t flat);
  Values flatten(ValueRange values);
  static SmallVector<Type> flatten(TypeRange types);
  void define(ValueRange values, ValueRange flat);
  void defineLanes(Value value, function_ref<Value(int64_t)> getLane);
  SmallVector<Expr> getExprs(IndexedOpInterface op);
  Expr atLane(Expr expr, Type type, int64_t flat);
  Value emitConditions(ArrayRef<Expr> conditions, Type type, int64_t flat);
  void rewriteEffect(EffectOpInterface op);
  void rewriteStatement(Operation *op);
  void rewriteWithLists(Operation *op);
  void rewriteOther(Operation *op);
  void rewrite(Operation *op);
  void rewriteBlock(Block &from, Block &to);

  // Accesses.cpp
  struct Run;
  Run chooseRun(IndexedOpInterface op, Value mask);
  Value pack(Value value, ArrayRef<int64_t> lanes, Type type);
  Value emitMask(IndexedOpInterface op, ArrayRef<Expr> exprs, Value given,
                 int64_t flat);
  Values readFromVectors(ReadOp op, ArrayRef<Expr> exprs);
  /// A read, a write or an atomic.
  template <typename Op>
  void rewriteAccess(Op op);

  // Collectives.cpp
  Value findFirst(ReduceOp op, ArrayRef<int64_t> lanes);
  void rewriteReduce(ReduceOp op);
  void rewriteScan(ScanOp op);
  void rewriteDot(DotOp op);
  void rewriteGather(GatherOp op);

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  Block &old, &entry;
  DenseMap<Value, Values> lists;
  ScalarBuilder scalars;
};

} // namespace tile::scalar
