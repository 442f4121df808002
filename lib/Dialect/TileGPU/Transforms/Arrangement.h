// Where the elements of a tile lie in shared memory.

#pragma once

#include "tile/Dialect/Tile/IR/Expr.h"
#include "tile/Support/Layout.h"

namespace tile::gpu {

/// A gap of some `elements` after every `period` steps along `axis`, which
/// moves what follows to other banks.
struct Skew {
  int64_t axis = 0, period = 1, elements = 0;
};

class Arrangement {
public:
  /// Row-major order, except that `innermost` is the contiguous axis.
  explicit Arrangement(ArrayRef<int64_t> shape, Skew skew = {},
                       int64_t innermost = -1);

  /// The one with the fewest accesses and bank conflicts, where a tile of
  /// elements of so many `bytes` is written in one layout and read in another.
  static Arrangement choose(const Layout &from, const Layout &to,
                            int64_t bytes);

  ArrayRef<int64_t> getShape() const { return shape; }
  int64_t getSize() const { return size; }
  Expr getOffset(MLIRContext *context, ArrayRef<Expr> coordinates) const;

private:
  /// The instructions and cycles that a warp takes to move its elements.
  int64_t getCost(const Layout &layout, int64_t bytes) const;

  SmallVector<int64_t> shape, strides;
  Skew skew;
  int64_t size = 1;
};

} // namespace tile::gpu
