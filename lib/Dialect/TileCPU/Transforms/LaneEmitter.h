// Emits the code for a few lanes of a tile: one vector, or one number.

#pragma once

#include "Placement.h"

#include "tile/Support/TargetDescription.h"

#include "mlir/IR/IRMapping.h"

namespace tile::simd {

constexpr int64_t LineBytes = 64;

using Values = SmallVector<Value>;

/// An index for each axis of a tile. That of the vector axis has d0 in it.
using Position = SmallVector<Expr>;

/// Where the lanes of a tile lie. Its order's vector axis has a stride of 1.
struct Buffer {
  Value pointer;
  SmallVector<int64_t> strides;
  Order order;
};

/// What the values of the old kernel have become in the new one.
struct Storage {
  Storage(TileBuilder &builder, const TargetDescription &target,
          Placement &placement)
      : builder(builder), target(target), placement(placement) {}

  Buffer allocate(Type tile, Order order);
  /// Removes the buffers that nothing reads, with their writes.
  void eraseUnreadBuffers();

  TileBuilder &builder;
  const TargetDescription &target;
  Placement &placement;
  /// Numbers, pointers and views.
  IRMapping scalars;
  DenseMap<Value, Buffer> buffers;
  SmallVector<AddressOp> allocated;
  /// Of each read that has been emitted: the prefetches that stand for it, and
  /// the work that they overlap with.
  struct Reading {
    SmallVector<Operation *, 1> prefetches;
    unsigned emitter;
    int64_t work;
  };
  DenseMap<Operation *, Reading> readings;
  unsigned numEmitters = 0;
};

class LaneEmitter {
public:
  /// `work` is the cost of all that will be emitted for one vector.
  LaneEmitter(Storage &storage, int64_t width, int64_t work = 0)
      : storage(storage), builder(storage.builder), width(width), work(work),
        number(storage.numEmitters++) {}

  using Body = function_ref<Values(Expr start, ValueRange carried)>;
  /// Runs `body` from `from` to `to`, with no loop if that is one step. What is
  /// emitted inside is forgotten after.
  Values loop(Expr from, Expr to, int64_t step, ValueRange inits, Body body);
  /// The indices of a vector's lanes, of which those below `extent` exist until
  /// the loop at hand ends.
  Expr getLanes(Expr start, Expr extent);
  /// Runs `body` on each vector of an axis, row by row if it has `rows`.
  Values loopOverVectors(Expr extent, const Rows &rows, ValueRange inits,
                         Body body);
  /// The same, but a few lanes go first so that the vectors of `write` start at
  /// cache lines. `at` is where the axis starts.
  void loopOverLines(Expr extent, WriteOp write, const Position &at, Body body);
  Type getVectorType(Type element) const { return getDataType(element, width); }

  /// The lanes of an old value: a vector, or a number if they are all the same.
  Value get(Value value, const Position &at);
  /// Does an old op on these lanes, whether or not it has a buffer.
  Value compute(Operation *op, const Position &at);
  /// Tells `get` of lanes that were computed elsewhere.
  void define(Value tile, const Position &at, Value lanes);
  /// Which lanes exist; null if all.
  Value getExisting();

  /// Accesses skip the lanes that do not exist.
  Value read(const Buffer &buffer, const Position &at);
  void write(Value value, const Buffer &buffer, const Position &at);
  /// Does `op` for all `count` places along `axis`, which fill the gaps between
  /// its lanes in memory, with whole vectors.
  void writeInterleaved(WriteOp op, Position at, int64_t axis, int64_t count);

  /// What holds of the lanes that exist.
  SmallVector<Expr> conditions;

private:
  Indexing getIndexing(IndexedOpInterface op, const Position &at);
  /// Moves old expressions to `at`.
  Indexing translate(const Indexing &old, const Position &at);
  Expr name(const Indexing &indexing);
  /// Runs `body` on each vector of `count` lanes from `first` on.
  Values loopOverPart(Expr first, Expr count, ValueRange inits, Body body);

  /// A vector if any of these differs between the lanes, or else a number.
  Type getLaneType(Type element, const Indexing &indexing,
                   ValueRange operands = {});
  Indexing addConditions(Indexing access, Type lanes);
  Value read(Value pointer, const Indexing &access, Value mask, Value other);
  void write(Value value, Value pointer, const Indexing &access, Value mask,
             const Position &at);
  Value gather(GatherOp op, const Position &at);
  Value copy(Operation *op, const Position &at);

  // Caches.cpp
  void prefetch(ReadOp op, const Position &at);

  // Swaps.cpp
  /// Null unless `op` is a swap along the aligned vector at `at`.
  Value swapLanes(GatherOp op, const Position &at);

  Storage &storage;
  TileBuilder &builder;
  int64_t width, work;
  unsigned number;
  /// Inside a loop over rows: which, and the index of the lanes that are in it.
  struct {
    Rows rows;
    Expr number, lanes;
  } row;
  /// The indices of the last vector that started at a multiple of the width.
  Expr alignedLanes;
  /// The variables of all positions.
  Indexing counters;
  DenseMap<std::pair<Value, Attribute>, Value> known;
};

/// Copies `tile` to `buffer`, whose vector axis is not `sourceAxis`, in squares
/// that are transposed in registers.
void emitTranspose(Storage &storage, Value tile, bool defines,
                   int64_t sourceAxis, const Buffer &buffer);

/// Adds the product of `lhs` and `rhs` to `sum`. The last two are row-major.
void emitDot(Storage &storage, DotOp op, const Buffer &lhs, const Buffer &rhs,
             const Buffer &sum);

} // namespace tile::simd
