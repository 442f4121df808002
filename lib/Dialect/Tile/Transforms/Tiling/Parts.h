// Reductions and scans that several programs, or several turns of a loop,
// share.

#pragma once

#include "CostModel.h"
#include "Reindexer.h"

namespace tile {

/// A new workspace of the kernel in whose body `builder` is.
Value declareWorkspace(TileBuilder &builder, Type element,
                       ArrayRef<Expr> shape);

/// Stores `value` to a new workspace, and loads it again. Both go where the
/// builder is.
Value spill(TileBuilder &builder, Value value);

/// The maximum or minimum that `op` compares its lanes with, if `op` is a sum
/// of exponentials or the position of that extreme. Each part of a row can then
/// use its own extreme, and one pass over the row finds both. `isTotal` says
/// that `op` combines such parts, and so weighs each exponential with a part's
/// sum.
ReduceOp findOnlinePartner(ReduceOp op, bool isTotal = false);

/// Replaces `op`, and any online partner, by reductions of parts, which go to
/// workspaces, and reductions of those. The order is fixed. If there are too
/// many parts, their total is split in turn.
void splitReduction(Facts &facts, CostModel &model, ReduceOp op,
                    bool isTotal = false);

} // namespace tile
