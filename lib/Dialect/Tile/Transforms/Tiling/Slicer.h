// Recomputes a tile that is too large, one sub-block at a time.
//
// To store a large tile, loop over windows of it and ask for its slice in each.
// The slice of an elementwise op is that op on slices, and the slice of a load
// loads less. The slice of a reduction or a dot is a further loop, over the
// axes that it consumes. Each slice is made once, outside every loop whose
// counter it does not use: the maximum of a row is found before the loop that
// subtracts it.

#pragma once

#include "SizeClasses.h"

#include "llvm/ADT/SmallBitVector.h"

#include <map>

namespace tile {

/// Which part of each axis of a tile is meant.
struct Window {
  /// A null start is the whole axis.
  struct Axis {
    Value start;
    int64_t size = 0;
  };

  explicit Window(unsigned rank) : axes(rank) {}
  SmallVector<Expr> getShape(ArrayRef<Expr> whole) const;

  SmallVector<Axis> axes;
};

/// Reports a tile that is too large, or meets one that is, and that no loop can
/// recompute.
LogicalResult emitCannotSlice(Value tile);

class Slicer {
public:
  /// Builds before `op`.
  Slicer(Operation *op, const SizeClasses &classes)
      : builder(op), classes(classes), budget(classes.getPreferredElements()) {}

  /// Emits one nest of loops for these stores or other effects, which have the
  /// same shape.
  LogicalResult rewriteStores(ArrayRef<Operation *> stores);
  /// A small reduction or dot of large operands.
  FailureOr<Value> rewriteCollective(Operation *op);

  /// An access that was made, the one it came from, and the counters of the
  /// loops around it.
  struct Copy {
    Operation *made, *original;
    SmallVector<Value> counters;
  };
  ArrayRef<Copy> getCopies() const { return copies; }

private:
  /// One loop of the nest, or the block around them all.
  struct Frame {
    ForOp loop;
    std::map<SmallVector<const void *>, Value> slices;
  };
  using Body = function_ref<Value(const Window &, Value carried)>;

  SmallVector<int64_t> chooseSizes(ArrayRef<Expr> shape,
                                   ArrayRef<int64_t> axes) const;
  /// Runs `body` on each sub-block along `axes` of `window` into a tile of
  /// `shape`, carrying `init` if there is one. The loops are in the order of
  /// the axes, but those that `isInner` marks come last.
  Value forEachBlock(ArrayRef<Expr> shape, Window window,
                     ArrayRef<int64_t> axes, Value init, Body body,
                     const llvm::SmallBitVector &isInner = {});
  /// Which lanes of the window, along `axes`, are inside `shape`; null if all.
  Value getValidLanes(ArrayRef<Expr> shape, const Window &window,
                      ArrayRef<int64_t> axes);

  /// The frame of the innermost loop whose counter `window` uses.
  size_t getDepth(const Window &window) const;
  /// Null if the slice has yet to be made.
  Value findSlice(Value value, const Window &window) const;
  Value slice(Value value, const Window &window);
  void makeSlice(Value value, const Window &window);
  Value sliceResult(OpResult result, const Window &window);
  Operation *sliceLanes(Operation *op, const Window &window);
  Value sliceReduce(ReduceOp op, const Window &window);
  Value sliceDot(DotOp op, const Window &window);

  TileBuilder builder;
  const SizeClasses &classes;
  /// The lanes of a sub-block.
  int64_t budget;
  std::vector<Frame> frames{1};
  SmallVector<Copy> copies;
  int64_t nesting = 0, numSlices = 0;
  bool hasFailed = false;
};

} // namespace tile
