// Reductions and scans that several programs, or several turns of a loop,
// share.

#pragma once

#include "CostModel.h"
#include "Reindexer.h"

namespace tile {

/// Stores `value` to a new workspace, and loads it again. Both go where the
/// builder is.
Value spill(TileBuilder &builder, Value value);

/// The maximum or minimum that `op` compares its lanes with, if `op` is a sum
/// of exponentials or the position of that extreme. Each part of a row can then
/// use its own extreme, and one pass over the row finds both.
ReduceOp findOnlinePartner(ReduceOp op);

/// Replaces `op`, and any online partner, by reductions of parts, which go to
/// workspaces, and reductions of those. The order is fixed.
void splitReduction(Facts &facts, CostModel &model, ReduceOp op);

/// Has the named scans along `axis` of `effect` work on parts of `size` lanes,
/// each of which starts from the scanned totals of the others.
void splitScans(Operation *effect, int64_t axis, int64_t size);

/// A loop over the blocks of a scan, around code that is built before it is.
class ScanLoop {
public:
  /// Until `close`, the scans that `reindexer` makes carry their totals.
  ScanLoop(Reindexer &reindexer, Block &block, Expr extent, int64_t size,
           bool reverse);
  /// The coordinate at which the block at hand starts.
  Expr getStart() const { return start; }
  /// Moves all that depends on the block at hand into the loop.
  void close();

private:
  SmallVector<Value> finish(ScanOp part);
  Value makePlaceholder(Type type);

  Block &block;
  Indexing bounds;
  Expr start;
  /// The counter, and then each carried value.
  SmallVector<Value> placeholders;
  SmallVector<Value> inits, nexts;
};

} // namespace tile
