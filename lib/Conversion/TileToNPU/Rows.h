// Accesses that a DMA can do: runs of memory, a fixed pitch apart.
//
// `read %p[d0 * N + d1] if [d0 < M, d1 < N] : f32[8, 128]` has the rows from 0
// to min(M, 8), a pitch of N, and the columns from 0 to min(N, 128). So a tail
// costs no mask, only a shorter copy.

#pragma once

#include "Conditions.h"

namespace tile::to_npu {

/// The valid part of an axis: `count` lanes from `first`, within `lanes`.
struct Interval {
  bool isFull() const { return count.is(lanes); }

  /// Negative if there is none, and so one lane.
  int64_t axis, lanes;
  Expr first, count;
};

/// The expressions are in the variables of the facts. They may have the lane's
/// coordinates along other axes, and tiles that vary only along those.
struct Rows {
  /// With `columns` as the contiguous axis; `rows` may be negative. `op` is a
  /// read, a write or an atomic. Its mask is the same for all of these lanes.
  static std::optional<Rows> of(Facts &facts, IndexedOpInterface op,
                                int64_t rows, int64_t columns);
  /// As much of a RowLayout as one DMA can move.
  static std::optional<Rows> of(Facts &facts, IndexedOpInterface op);
  /// The last two axes, of which either is contiguous, as the cube takes them:
  /// with no mask, and valid from their first lanes on.
  static std::optional<Rows> ofMatrix(Facts &facts, IndexedOpInterface op);
  /// The same for the copy out of L0C, which takes only rows that are spaced.
  static std::optional<Rows> ofProduct(Facts &facts, WriteOp op);

  /// Whether the rows follow one another, at most `most` elements apart. A
  /// variant gets the facts that this takes.
  bool areSpaced(Facts &facts, Value pointer, int64_t most) const;

  Interval rows, columns;
  /// The offset of lane 0 of row 0, whether or not that is valid.
  Expr start, pitch;
  /// An axis whose rows all lie within the columns, or -1.
  int64_t merged = -1;
};

} // namespace tile::to_npu
