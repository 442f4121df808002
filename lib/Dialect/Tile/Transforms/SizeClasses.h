// How many lanes each extent of a kernel gets, and which tiles fit on chip.

#pragma once

#include "tile/Analysis/Facts.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

/// The elements of a tile that runs best in `kernel`.
int64_t getPreferredElements(KernelOp kernel);

class SizeClasses {
public:
  SizeClasses(Facts &facts, const TargetDescription &target);

  /// Nothing if the extent has no bound.
  std::optional<int64_t> getLanes(Expr extent) const;
  /// Whether `type` is a tile that must be looped over.
  bool isLarge(Type type) const;

  /// Pads each tile of the kernel. A variant gets the size classes of the
  /// extents that are still there as facts.
  void padTiles();

private:
  std::optional<int64_t> classify(Expr extent);
  double countLanes(TileType tile) const;

  Facts &facts;
  const TargetDescription &target;
  DenseMap<Expr, std::optional<int64_t>> lanes;
  /// The extents that were classified, in order.
  SmallVector<Expr> extents;
  int64_t capacity;
};

} // namespace tile
