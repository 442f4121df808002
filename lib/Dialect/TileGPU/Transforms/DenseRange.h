// Whether the lanes of an access that one block holds fill a range of memory.

#pragma once

#include "Owners.h"

#include "tile/Analysis/Facts.h"

namespace tile::gpu {

/// Its expressions are those of the Facts that found it.
struct DenseRange {
  /// Element 0 of the argument or buffer, which is aligned for wide accesses.
  Value base;
  /// In elements from there. No lane is valid unless the `conditions` hold.
  Expr start, count;
  SmallVector<Expr> conditions;
  /// Where in the range each lane of the whole tile is.
  Expr position;
  /// The lanes past the end of this axis are those past `count`.
  Expr outermost;
  /// A bound of `count`.
  int64_t capacity;
};

/// Fails, and gives the `reason`, unless the read or write `op` has such a
/// range. May add facts about strides to a variant.
FailureOr<DenseRange> findDenseRange(Facts &facts, const Owners &owners,
                                     IndexedOpInterface op, StringRef &reason);

} // namespace tile::gpu
