// One nest of loops over a shape, which does the work of several ops.

#pragma once

#include "LaneEmitter.h"

#include "llvm/ADT/SetVector.h"

namespace tile::simd {

/// Something to do for each lane of a tile.
struct Task {
  /// The op to do, whose result, if it has one, goes to `buffer`. A reduction
  /// to a number has no buffer.
  Operation *op = nullptr;
  /// Without an op: an old value, or a new number, to copy to `buffer`.
  Value value = {};
  Buffer buffer = {};
};

class LoopNest {
public:
  LoopNest(Storage &storage, Type lanes, Order order, const Task &first);

  /// Adds `task` after the others, unless it needs one of them to be complete.
  bool tryAdd(Type lanes, const Order &order, const Task &task);
  /// Whether `value` is not there until the nest has run.
  bool defines(Value value) const { return results.contains(value); }
  void emit();

private:
  /// What tasks touch, through the lazy ops that they would compute.
  struct Footprint {
    void add(const Footprint &other);

    /// Values that lanes use, and whether each lane uses only its own.
    llvm::SetVector<std::pair<Value, int>> values;
    SmallVector<std::pair<Operation *, bool>> accesses;
    int64_t cost = 0;
    /// Of the widest number.
    int64_t bytes = 4;
    /// The least width at which each swap that counts as in step stays within a
    /// vector. 0 if there is no swap along the vector axis.
    int64_t swappedLanes = 0;
  };

  Footprint getFootprint(const Task &task) const;
  void addOp(Footprint &found, Operation *op, bool isInStep) const;
  void addValue(Footprint &found, Value value, bool isInStep) const;
  void add(const Task &task, const Footprint &added);
  bool conflicts(const Footprint &added) const;
  /// Whether the loops can carry what `op` needs beside what they do.
  bool canCarry(Operation *op) const;
  int64_t chooseWidth() const;

  friend class NestEmitter;

  Storage &storage;
  Type type;
  Order order;
  Location loc;
  SmallVector<Task, 2> tasks;
  Footprint footprint;
  DenseSet<Value> results;
  /// All of them are over the same axes.
  SmallVector<Task, 1> reductions;
  /// All along one axis, in one direction. No nest has both these and those.
  SmallVector<ScanOp, 1> scans;
};

} // namespace tile::simd
