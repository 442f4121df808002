// The conditions in masks, and those that a variant can take as facts.

#pragma once

#include "tile/Analysis/Facts.h"

namespace tile::to_npu {

/// The mask of a read, a write or an atomic; null if it has none.
Value getMask(Operation *access);

/// The tests and the comparisons of indices whose `and` is `mask`, but for a
/// `rest`, which may be null.
SmallVector<Expr> getConditions(Facts &facts, Value mask, Value &rest);

/// Whether any variable of `exprs` is a tile.
bool hasTiles(Facts &facts, ArrayRef<Expr> exprs);

/// Whether `condition` holds, or can be made a fact of a variant and now is.
bool ensure(Facts &facts, Expr condition);

/// Whether a store in `scope`, other than the `ignored` ones, may write to
/// `root`. A variant gets the facts that keep them apart.
bool mayBeWritten(Facts &facts, Value root, Operation *scope,
                  function_ref<bool(Operation *)> ignored = {});

} // namespace tile::to_npu
