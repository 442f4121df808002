// Layouts as one thread sees them: the part that its block holds, and the
// coordinates of its own elements.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile::gpu {

constexpr int64_t WarpSize = TileGPUDialect::WarpSize;
/// The most warps in a `tile_gpu.relay`: those that the producer leaves idle.
constexpr int64_t RelayWarps = 3;

/// The layout of a tile that has one.
const Layout &getLayout(Type tile);
Type withLayout(Type tile, const Layout &layout);

/// A layout is `getBlocks(layout) * getBlockPart(layout)`.
Layout getBlocks(const Layout &layout);
Layout getBlockPart(const Layout &layout);

/// How many consecutive elements along `axis` a thread holds.
int64_t getRun(const Layout &layout, int64_t axis);

inline int64_t getElementBytes(Type type) {
  return NumberFormat::of(getElementType(type)).getBytes();
}

/// If each lane of a gather takes the lane whose coordinates are its own, xor
/// some constants: those. `from` and `to` are the shapes of input and result.
std::optional<SmallVector<int64_t>>
getXorMasks(GatherOp op, ArrayRef<int64_t> from, ArrayRef<int64_t> to);

/// The threads and blocks that share a program.
struct Owners {
  /// The kernel must state its `warps`.
  explicit Owners(KernelOp kernel);

  /// The mixed-radix number that `factors` spell in this thread, at `local` in
  /// its registers.
  Expr spell(ArrayRef<Factor> factors, Expr local = {}) const;
  /// The coordinates in the whole tile of the lanes of the thread's own.
  SmallVector<Expr> getCoordinates(const Layout &layout) const;
  /// Adds the condition under which a thread is the first of its `replicas`.
  void requireFirst(ArrayRef<Factor> replicas,
                    SmallVectorImpl<Expr> &conditions) const;

  int64_t threads, blocks;
  /// The numbers of the thread in its block, and of that in its cluster.
  Expr thread, block;
};

} // namespace tile::gpu
