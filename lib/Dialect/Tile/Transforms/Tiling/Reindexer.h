// Computes tiles again under other lanes, from their loads up.

#pragma once

#include "LaneMap.h"

namespace tile {

/// A copy of `op`, which `isLaneWise`, for the lanes `shape`. `at` gives their
/// coordinates among the old ones, and `getTile` each tile operand there. A
/// lane outside the old tile touches no memory.
Operation *copyLanes(TileBuilder &builder, Operation *op, ArrayRef<Expr> shape,
                     const Indexing &at, function_ref<Value(Value)> getTile);

/// Which of the lanes `shape` have the coordinates `at` inside of `whole`; null
/// if that is evident.
Value testInside(TileBuilder &builder, ArrayRef<Expr> shape, const Indexing &at,
                 ArrayRef<Expr> whole);

class Reindexer {
public:
  /// Each new op goes just after the old one, so accesses keep their order.
  explicit Reindexer(MLIRContext *context)
      : builder(UnknownLoc::get(context), context) {}
  /// All new ops go before `anchor`, and only those that work lane by lane are
  /// made: the results of others are gathered from.
  explicit Reindexer(Operation *anchor) : builder(anchor), anchor(anchor) {}

  /// What stands for `value` in the coordinates of a map.
  Expr getVariable(Value value) { return variables.getVariable(value); }
  Indexing toIndexing(ArrayRef<Expr> exprs) const {
    return {llvm::to_vector(exprs), variables.indices};
  }

  /// Lanes outside `value` hold anything. The result may be a number.
  Value get(Value value, const LaneMap &map);
  void set(Value value, const LaneMap &map, Value result) {
    done[{value, map.getKey(builder.getContext())}] = result;
  }
  /// Replaces a store or another effect. The map must be one to one.
  void replace(Operation *effect, const LaneMap &map);

  /// Lets scans take a part of their axis. `finish` gets the scan of that part
  /// alone, and its map, and gives the results.
  using FinishScan = std::function<SmallVector<Value>(ScanOp old, ScanOp part,
                                                      const LaneMap &)>;
  void scanInParts(FinishScan finish) { finishScan = std::move(finish); }

private:
  bool hasTileVariable(const LaneMap &map) const;
  bool isPartOfScan(Operation *op, const LaneMap &map) const;
  bool takes(Operation *op, const LaneMap &map) const;
  SmallVector<Input> getNeeds(Value value, const LaneMap &map) const;
  /// Null if it has yet to be made.
  Value find(Value value, const LaneMap &map) const;

  Operation *getLast(Operation *op, ArrayRef<Input> needs) const;
  void make(Value value, const LaneMap &map, ArrayRef<Input> needs);
  Value gather(const Input &part, const LaneMap &map, Indexing at, Value other);
  Value makeGather(GatherOp op, const LaneMap &map, ArrayRef<Input> inputs);
  Value makeReduce(ReduceOp op, const LaneMap &map, ArrayRef<Input> inputs);
  SmallVector<Value> makeAlongAxis(Operation *op, const LaneMap &map);
  SmallVector<Value> makeStatement(Operation *op, const LaneMap &map);
  /// `value`, whose axis i is `along[i]` of `map`, on all lanes of that.
  Value spread(Value value, ArrayRef<int64_t> along, const LaneMap &map);

  TileBuilder builder;
  Operation *anchor = nullptr;
  Indexing variables;
  DenseMap<std::pair<Value, Attribute>, Value> done;
  FinishScan finishScan;
};

} // namespace tile
