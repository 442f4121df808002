// The choices of --tile-assign-layouts.

#pragma once

#include "Owners.h"

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"

namespace tile::gpu {

/// What the ops on some tiles ask of their layout.
struct Wishes {
  /// For a group, or for one access alone.
  Wishes(Facts &facts, const LaneGroup &group);
  Wishes(Facts &facts, IndexedOpInterface access);

  SmallVector<int64_t> shape;
  /// The axes, from the most to the least contiguous.
  SmallVector<int64_t> order;
  /// The elements in the widest access, and the bytes of each.
  int64_t width = 1, bytes = 1;
  /// The axes along which lanes meet: in reductions, scans and networks.
  SmallVector<int64_t> joined, scanned;
  /// Whether lanes are swapped again and again along the first axis of `order`,
  /// as in a sorting network.
  bool isNetwork = false;
  bool isDot = false;
  /// Whether a loop carries these lanes.
  bool isLooped = false;

private:
  void widenFor(Facts &facts, IndexedOpInterface access);
};

int64_t chooseWarps(ArrayRef<Wishes> groups, int64_t blocks, bool hasSteps);
/// How the blocks of a cluster share the tiles of one of the `groups`.
Layout chooseBlocks(const Wishes &group, ArrayRef<Wishes> groups,
                    int64_t blocks);
Layout chooseLayout(const Wishes &wishes, const Layout &blocks, int64_t warps);
/// How many blocks must fit on a core, if that needs saying and is safe. The
/// kernel's tiles have their layouts.
std::optional<int64_t> chooseResidentBlocks(KernelOp kernel,
                                            ArrayRef<Wishes> groups);

} // namespace tile::gpu
