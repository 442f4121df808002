// Three ways to scan an axis that does not fit on chip: in a loop, by programs
// that look back at one another, and in three steps.

#pragma once

#include "Reindexer.h"

#include "tile/Analysis/Facts.h"

namespace tile {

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

/// The blocks of a scan as programs of their own, in one pass over memory. Each
/// publishes its totals, one for each of its columns, and combines those before
/// it in an order that is fixed.
class LookBack {
public:
  /// Whether the totals of `op` fit in a word beside their mark.
  static bool takes(ScanOp op);

  /// Declares a workspace for `scans` scans of `lines` lines, each of `blocks`
  /// blocks of `columns` columns. An earlier step must run `getClearing`.
  LookBack(Facts &facts, TileBuilder &builder, int64_t scans, Expr lines,
           Expr blocks, Expr columns);
  Operation *getClearing() const { return clearing; }

  /// Numbers the programs in `block` as they start, so that those which one
  /// waits for are running. Gives its line, and its block in the order of the
  /// scan. The scans that `reindexer` makes then start from the earlier blocks'
  /// totals.
  std::pair<Expr, Expr> start(Reindexer &reindexer, Block &block);

private:
  /// The word at which a block's own entry starts, and how many entries just
  /// before that one it needs.
  struct Level {
    Expr own, earlier;
  };

  Value access(TileBuilder &builder, AtomicKind kind, Value value, Indexing at,
               Value mask = {});
  Value awaitTotals(TileBuilder &builder, Reindexer &reindexer, ScanOp part,
                    ArrayRef<Level> levels);
  Value finish(Reindexer &reindexer, ScanOp part);

  Expr lines, blocks, columns, line, number;
  /// A total of one level stands for this many of the level below.
  int64_t fan;
  /// For each level, the blocks that one of its totals stands for.
  SmallVector<int64_t> spans;
  /// The first word of the workspace that no level has taken.
  Expr next;
  Value marks;
  Operation *clearing;
};

} // namespace tile
