// What the parts of --tile-distribute share.

#pragma once

#include "Arrangement.h"
#include "Barriers.h"
#include "Owners.h"

#include "tile/Analysis/Facts.h"

namespace tile::gpu {

class Distributor {
public:
  explicit Distributor(KernelOp kernel);
  LogicalResult run();

private:
  /// A buffer in shared memory.
  struct Buffer {
    Value view, pointer;
  };

  /// A tile in shared memory. Where `blocks` has factors, the buffer holds the
  /// parts of all blocks, one after another.
  struct Scratch {
    Buffer buffer;
    Arrangement part;
    std::optional<Layout> blocks = {};
  };

  /// A whole tile in a stage of a swizzled buffer.
  struct SharedTile {
    Buffer buffer;
    Value stage;
    bool isTransposed;
  };

  /// What depends on the number of stages of a load.
  struct Ring {
    Value buffer, full, empty;
    ConstantOp lastStage;
    /// The loops around the load.
    int64_t depth;
  };

  /// A buffer through which all warps hand tiles to the first few.
  struct Relay {
    Buffer buffer;
    Value full, empty, parity;
    int64_t warps = 0;
  };

  /// The elements from `start` to `start + size` along one axis of a tile.
  struct Band {
    int64_t axis, start, size;
  };

  /// Partial results in shared memory, of which each column is to be combined.
  struct Rows {
    Buffer buffer;
    int64_t count, columns;
    /// Unless empty, there is a row for each block of the cluster, and those
    /// count that differ from this block only in these factors.
    Layout::Factors blocks = {};
  };

  /// Each lane of a scan, and the combination of all along its axis.
  struct Scanned {
    Value lanes, totals;
  };

  // Distribute.cpp
  LogicalResult spreadGrid();
  /// Every thread holds a number.
  const Layout &getLayout(Value value) const {
    return *layouts.lookup_or(value, &number);
  }
  void replace(Operation *op, Value value);
  void rewriteIndexed(IndexedOpInterface op);
  void rewriteAtomic(AtomicOp op);
  void rewritePrint(PrintOp op);

  // Products.cpp
  /// The accumulator of `op`, or else zeros.
  Value getInitialSums(DotOp op);
  /// Whether tensor cores can read `tile` as operand `side` of a dot.
  static bool canMultiply(const SharedTile &tile, unsigned side);
  SharedTile shareOperand(DotOp op, unsigned side);
  Value multiplyByWgmma(DotOp op);
  Value multiplyByFma(DotOp op);
  Value multiplyBand(DotOp op, Value init, int64_t first, int64_t depth);

  // WarpProducts.cpp
  /// Gives these dots the tiles that their operands only rearrange.
  void skipToSources();
  SharedTile shareSource(DotOp op, unsigned side);
  ValueRange readFragments(Facts &facts, const SharedTile &tile, unsigned side,
                           ArrayRef<Expr> starts, int64_t depth);
  Value multiplyByMma(DotOp op);
  Value multiplyInRegisters(DotOp op);

  // Rings.cpp
  /// At the start of the kernel.
  Buffer declareSwizzled(const SwizzledShape &shape);
  /// The offsets of the thread's own lanes.
  Indexing locate(const SharedTile &tile, const Layout &layout);
  /// Those of the lanes with the coordinates `at`.
  static Indexing locate(const SharedTile &tile, Indexing at);
  void fill(const SharedTile &tile, Value local, const Layout &layout);
  void fillByMatrices(const SharedTile &tile, Value local,
                      const Layout &layout);
  /// A pointer to so many i32 of each thread, which start as 0.
  Value declareCounters(int64_t count);
  static SwizzledShape chooseShape(Type element, const Layout &layout,
                                   bool isTransposed);
  /// The axes of the argument along the rows and the columns of the buffer.
  template <typename Op>
  static std::array<int64_t, 2> getBufferAxes(Op op) {
    return {op.getAxes()[op.getTransposed()],
            op.getAxes()[!op.getTransposed()]};
  }
  void inFirstThread(function_ref<void()> emit);
  void rewriteTensorLoad(TensorLoadOp op);
  /// Takes stages from the longest rings, until all buffers fit.
  void shrinkRings();

  // Relays.cpp
  Relay declareRelay(const SwizzledShape &shape, int64_t warps);
  /// `take` emits what the relay's warps do with the full buffer.
  void handOver(const Relay &relay, Value local, bool isTransposed,
                function_ref<void(const SharedTile &)> take);
  /// It is contiguous `along` an axis, where `width` lanes can be one access.
  void rewriteRelayedWrite(WriteOp op, int64_t along, int64_t width);
  void rewriteTensorStore(TensorStoreOp op);

  // Scratch.cpp
  Buffer declare(Type element, ArrayRef<int64_t> shape);
  /// These have offsets of 32 bits.
  WriteOp write(Value value, Value pointer, Indexing at);
  ReadOp read(ArrayRef<int64_t> shape, Value pointer, Indexing at,
              Value other = {});
  /// The buffers of `size` elements of all blocks.
  Buffer gatherBlocks(Buffer part, int64_t size);
  /// Writes the block's part of a tile, or a band of it, to a new buffer.
  Scratch sharePart(Value local, const Layout &layout,
                    const Arrangement &arrangement,
                    std::optional<Band> band = {});
  /// Gives each block the whole tile. With `fromFirst`, only the first of its
  /// replicas has the right values.
  Scratch shareWhole(Value local, const Layout &layout, bool fromFirst = false);
  /// `at` gives the coordinates in the buffer of each lane of the result, and
  /// then any conditions.
  Value fetch(const Scratch &scratch, ArrayRef<int64_t> shape, Indexing at,
              Value other = {});
  /// A gather inside the thread, which only renames its registers.
  Value pick(Value local, ArrayRef<Expr> at, ArrayRef<int64_t> shape,
             Value other = {});

  // Permutations.cpp
  Value rewriteConvert(ConvertLayoutOp op);
  Value rewriteGather(GatherOp op);
  /// The tile with each coordinate xor its mask; null if that is no exchange
  /// between pairs of threads in a block.
  Value swapLanes(Value local, const Layout &layout, ArrayRef<int64_t> masks);
  /// The tile of the thread whose number differs from this one's by xor.
  Value swapThreads(Value local, int64_t mask);

  // Reductions.cpp
  Value rewriteReduce(ReduceOp op);
  /// One row for each value of the digits of `warps`.
  Rows shareRows(Value partial, Expr column, int64_t columns,
                 ArrayRef<Factor> warps, ArrayRef<Factor> replicas);
  Rows gatherRows(const Rows &own, ArrayRef<Factor> blocks);
  Value readRows(const Rows &rows, ArrayRef<int64_t> shape, Expr row,
                 Expr column, ArrayRef<Expr> conditions = {});
  Rows foldRows(const Rows &rows, Combiner combiner);
  Value combineLanes(Value partial, Opcode opcode, const Factor &lanes);

  // Scans.cpp
  /// Emits the scan here, unless that was done for an earlier op.
  Scanned getScanned(ScanOp op);
  /// The result of `op`, if a scan beside it finds that anyway; or null.
  Value takeFromScan(ReduceOp op);
  Scanned scanRegisters(ScanOp op, Value flat, int64_t size, bool isInclusive);
  Scanned scanLanes(ScanOp op, Value flat, const Factor &lanes);
  Scanned scanRows(ScanOp op, Value flat, const Factor &factor,
                   Layout::Factors others, ArrayRef<Factor> replicas);

  // Staging.cpp
  void stage(Facts &facts, IndexedOpInterface op);

  KernelOp kernel;
  TileBuilder builder;
  Owners owners;
  Layout number;
  DenseMap<Value, const Layout *> layouts;
  DenseMap<Operation *, Scanned> scans;
  /// The operands of dots that the copy engine has brought.
  DenseMap<std::pair<Operation *, unsigned>, SharedTile> operands;
  SmallVector<Ring> rings;
  /// By the root that they are written to, and their type.
  DenseMap<std::pair<Value, Type>, Relay> relays;
  /// The dots of single warps, and whether each operand is to be transposed.
  DenseMap<Operation *, std::array<bool, 2>> warpProducts;
  AccessNotes notes;
};

} // namespace tile::gpu
