// Chooses the block that each program takes, with no measuring.
//
// A program wants about `preferredTileElements` lanes, in runs of memory that
// are long enough, and the machine wants enough programs. Each question about a
// size goes through Facts::decide, so a variant serves just the launches that
// would get the same blocks.

#pragma once

#include "Demand.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

struct Plan {
  enum Fit : uint8_t {
    OnChip,
    /// What a program needs whole is too large, so it loops.
    Looped,
    /// Or nothing tells how large that is.
    Unknown,
  };

  /// The lanes of a block along each free axis; 0 is the whole axis.
  SmallVector<int64_t> blocks;
  /// The free axis whose blocks one program scans in turn, or -1.
  int64_t scanned = -1;
  /// Or whether programs of their own scan those blocks.
  bool looksBack = false;
  /// Whether the step reads much for a small result, and had better leave the
  /// cache to others.
  bool streams = false;
  /// Whether neighbouring programs each read a part of the same cache lines.
  bool sharesLines = false;
  int64_t cluster = 1;
  Fit fit = OnChip;
  /// Whether the programs are known to leave much of the machine idle.
  bool isStarved = false;
};

class CostModel {
public:
  explicit CostModel(Facts &facts);

  /// Whether each tile of the kernel is known to have at most so many lanes.
  bool areAllWithin(int64_t lanes);
  /// Whether `need` is so small that every program may compute all of it.
  bool isNegligible(const Need &need);

  /// `stated`, unless empty, has the blocks that the user asks for.
  Plan plan(const Demand &demand, bool mayCluster, ArrayRef<int64_t> stated);
  /// The lanes of `op`, along the axes that it consumes, that one program of a
  /// split reduction or scan takes.
  int64_t choosePart(Operation *op, bool staysOnChip);
  /// The most lanes that `choosePart` has given, and no fewer than a tile
  /// prefers. 0 before the first part, or if steps do not share their threads.
  int64_t getLargestPart() const { return largestPart; }

private:
  Facts &facts;
  const TargetDescription &target;
  int64_t largestPart = 0;
};

/// The extent of a block of `plan` along a free axis.
Expr getBlockExtent(const Demand &demand, const Plan &plan, int64_t axis);

/// How many programs `plan` has along each free axis.
SmallVector<Expr> countBlocks(const Demand &demand, const Plan &plan);

} // namespace tile
