// Decides which tiles get buffers.
//
// Most tiles never exist as a whole: the loop that needs some of their lanes
// computes those. In a softmax, the loop that finds the maximum reads the row.
// So does the next one, which keeps the exponentials in a buffer as it sums
// them, because the third loop needs them too and they are costly.

#pragma once

#include "Order.h"

#include "tile/Analysis/Swap.h"

namespace tile::simd {

/// Whether any lanes of the result of `op` can be computed on demand.
bool isLazy(Operation *op);
/// Whether `op` has no form for vectors.
bool needsScalars(Operation *op);

class Placement {
public:
  explicit Placement(KernelOp kernel);

  /// Those of the old kernel.
  Facts &getFacts() { return facts; }

  /// The order of the ops on these lanes.
  Order getOrder(Value value) const;
  /// The order in which `tile` is cheapest to compute. It differs from the
  /// above where a read or a broadcast transposes.
  Order getSourceOrder(Value tile) const;
  /// The order of a buffer for `tile`.
  Order getLayout(Value tile) const;

  /// Whether the result of a lazy op goes to a buffer where it is defined.
  bool isKept(Value tile) const { return kept.contains(tile); }
  /// Roughly the instructions that `op` takes for one vector.
  int64_t getCost(Operation *op) const { return costs.lookup_or(op, 1); }

  /// What `op` does, if it is a gather that swaps lanes.
  std::optional<Swap> getSwap(Operation *op) const { return swaps.lookup(op); }

  /// Whether two accesses share no memory. In a variant, that may become a
  /// fact.
  bool areDistinct(Operation *a, Operation *b);
  /// Whether each lane of `a` can meet only the same lane of `b`.
  bool areInStep(Operation *a, Operation *b);

private:
  struct Group {
    Order order;
    bool hasDot = false;
  };

  void findSource(Operation *op);
  int64_t estimateCost(Operation *op);
  void keepTiles(Block &block);
  bool mayOverwrite(Operation *op, ReadOp read);

  Facts facts;
  LaneGroups lanes;
  SmallVector<Group, 0> groups;
  /// Of the tiles that are transposed on their way.
  DenseMap<Value, Order> sourceOrders;
  DenseMap<Operation *, int64_t> costs;
  DenseMap<Operation *, std::optional<Swap>> swaps;
  /// The cost of a lazy tile with all that it depends on.
  DenseMap<Value, int64_t> totalCosts;
  DenseSet<Value> kept;
};

} // namespace tile::simd
