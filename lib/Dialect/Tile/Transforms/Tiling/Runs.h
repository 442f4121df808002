// How the largest accesses of a step lie in memory.

#pragma once

#include "Demand.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

struct Runs {
  explicit Runs(const Demand &demand);

  /// Whether they read so many windows that those set the pace.
  bool isStencil() const { return numLoads > 4; }

  /// The free axes along which they are contiguous, and that of a store or -1.
  llvm::SetVector<int64_t> axes;
  int64_t stored = -1;
  /// Whether one is contiguous along an axis that is not free.
  bool hasWhole = false;
  /// Whether one takes just some of each row, and if those are no whole
  /// vectors.
  bool hasGaps = false, isNarrow = false;
  /// Whether one runs on from row to row, and divides to find the row.
  bool isDivided = false;
  bool readsArgument = false;
  /// Of the smallest element.
  int64_t bytes = 16;
  int64_t numLoads = 0, numStores = 0;
};

/// The extent of the axis of memory of which the free `axis` takes just some,
/// as a slice or a window does; null if there is none.
Expr findGappedRow(const Demand &demand, const Place &place, int64_t axis);

} // namespace tile
