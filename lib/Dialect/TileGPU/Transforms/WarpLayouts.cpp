// Which dots single warps can do, how many they take, and in which layouts.

#include "WarpLayouts.h"

#include "AxisOrder.h"
#include "WgmmaLayouts.h"

#include "tile/Analysis/Box.h"
#include "tile/Support/TargetDescription.h"

#include <numeric>

namespace tile::gpu {

/// The lanes of a warp along the rows and the columns of an FMA product.
constexpr int64_t LaneRows = 4, LaneColumns = 8;

OperandSource OperandSource::of(Value operand) {
  bool isTransposed = false;
  for (Operation *op = operand.getDefiningOp();
       isa_and_present<ConvertLayoutOp>(op) || isTransposition(op);
       op = operand.getDefiningOp()) {
    isTransposed ^= isTransposition(op);
    operand = op->getOperand(0);
  }
  return {operand, isTransposed};
}

StringRef findWarpObstacle(DotOp op, StringRef kind) {
  auto kernel = op->getParentOfType<KernelOp>();
  Type element = op.getLhs().getType().getElementType(),
       sum = op.getType().getElementType();
  bool isMma = kind == "mma";
  if (sum != (isMma ? MatrixUnit::getWarpSumType(element) : element) ||
      !(isMma || sum.isF32() || sum.isF64()))
    return "they do not take its types";
  if (kernel.isThreadLevel() || kernel.getCluster().value_or(1) > 1)
    return "the kernel states its threads or a cluster";
  SmallVector<int64_t> shape = getLanes(op.getType());
  int64_t columns = shape.pop_back_val(), rows = shape.pop_back_val(),
          depth = getLanes(op.getLhs().getType()).back();
  if (llvm::product_of(shape) != 1)
    return "its block has a batch";
  if (!SwizzledShape::choose(element, rows, depth) ||
      !SwizzledShape::choose(element, columns, depth) ||
      rows % MmaOp::Rows != 0 || rows * columns > MatrixUnit::MaxSums)
    return "they need rows in sixteens, columns in eights, at most 32768 sums, "
           "and a depth that is a multiple of 32 bytes";
  if (3 * (countBytes(op.getLhs()) + countBytes(op.getRhs())) >
      2 * TargetDescription::of(op).sharedBytes)
    return "shared memory is short";
  return "";
}

bool isWarpProduct(Operation *op) {
  StringRef kind = getMmaKind(op);
  return (kind == "mma" || kind == "fma") &&
         findWarpObstacle(cast<DotOp>(op), kind).empty();
}

/// As few as have registers for all sums, since larger parts read less of the
/// operands for each product. But a core needs four to use all of its units,
/// and eight to keep those of FMA busy.
static int64_t countProductWarps(KernelOp kernel, DotOp op, bool isFma) {
  constexpr int64_t MostWarps = 8, LeastThreadSums = 32;
  if (isFma &&
      *countLanes(op.getType()) >= MostWarps * WarpSize * LeastThreadSums)
    return MostWarps;
  constexpr int64_t WarpBytes = 128 * 4 * WarpSize;
  int64_t bytes = 0;
  kernel.walk([&](DotOp dot) { bytes += countBytes(dot); });
  int64_t parts = *countLanes(op.getType()) / (MmaOp::Rows * MmaOp::Columns);
  return std::clamp<int64_t>(
      int64_t(llvm::PowerOf2Ceil(llvm::divideCeil(bytes, WarpBytes))),
      std::min<int64_t>(parts & -parts, 4), MostWarps);
}

StringRef selectWarpProduct(DotOp op, int64_t &room) {
  // Smaller ones gain nothing from a tile of registers.
  constexpr int64_t LeastFmaSums = 1024;
  auto kernel = op->getParentOfType<KernelOp>();
  StringRef kind = "mma", reason = findWarpObstacle(op, kind);
  if (!reason.empty()) {
    kind = "fma";
    if (!findWarpObstacle(op, kind).empty() ||
        *countLanes(op.getType()) < LeastFmaSums)
      return reason;
    // Copies of single elements cost more than the pipeline gains.
    if (Facts facts(kernel); !loadsBoxes(facts, op))
      return reason;
  }
  if (countBytes(op.getLhs()) + countBytes(op.getRhs()) > room)
    return kind == "mma" ? "shared memory is short" : reason;
  for (Value operand : {op.getLhs(), op.getRhs()})
    if (OperandSource::of(operand).tile.getParentBlock() != op->getBlock())
      room -= countBytes(operand);
  if (!kernel.getWarps())
    kernel.setWarps(countProductWarps(kernel, op, kind == "fma"));
  op->setAttr(TileGPUDialect::MmaAttrName,
              StringAttr::get(op.getContext(), kind));
  return kind == "mma" ? "" : reason;
}

bool holdsMmaSums(const Layout &layout) {
  ArrayRef<Factor> rows = layout.getAxes().end()[-2],
                   columns = layout.getAxes().back();
  return rows.size() >= 2 && rows.back() == Factor{Owner::Lane, 8, 4} &&
         rows.end()[-2].owner == Owner::Register &&
         rows.end()[-2].size % 2 == 0 && columns.size() >= 2 &&
         getRun(layout, layout.getRank() - 1) == 2 &&
         columns.end()[-2] == Factor{Owner::Lane, 4, 1};
}

/// Whether the rows of the sums meet in a reduction or become an lhs, which is
/// cheapest inside a warp.
static bool wantsWholeRows(DotOp op) {
  return op->getParentOfType<KernelOp>()
      .walk([&](Operation *other) {
        return WalkResult(
            success(other == op || !isa<DotOp, ReduceOp, ScanOp>(other)));
      })
      .wasInterrupted();
}

/// What the lanes of one warp hold in an FMA product. A thread has a run along
/// an axis if that is contiguous in the operand, and so one wide read.
///
/// The lanes 0 to 3 are a square. Shared memory serves a wide read in half the
/// time if each lane has a neighbour there that asks for the same bytes.
static Layout getFmaPart(DotOp op, const LaneGroups &groups, int64_t warps) {
  SmallVector<int64_t> shape = getLanes(op.getType());
  int64_t last = int64_t(shape.size()) - 1;
  std::array<int64_t, 2> runs = {1, 1};
  int64_t left = *countLanes(op.getType()) / WarpSize / warps;
  for (int64_t side : {1, 0}) {
    auto [tile, isTransposed] = OperandSource::of(op->getOperand(side));
    int64_t contiguous =
        getAxisOrder(tile.getType(),
                     getStatedOrder(groups.getGroups()[groups.getNumber(tile)]))
            .front();
    if (((contiguous == last) != isTransposed) == (side == 1))
      left /= runs[side] =
          std::gcd(std::gcd(16 / getElementBytes(op.getType()),
                            std::max<int64_t>(left, 1)),
                   shape[last - 1 + side] / (side ? LaneColumns : LaneRows));
  }
  SmallVector<Layout::Factors> axes(last - 1);
  axes.push_back({{Owner::Lane, 2, 16},
                  {Owner::Lane, 2, 1},
                  {Owner::Register, runs[0], runs[1]}});
  axes.push_back(
      {{Owner::Lane, LaneColumns, 2}, {Owner::Register, runs[1], 1}});
  return Layout(axes);
}

Layout chooseSumLayout(DotOp op, const LaneGroups &groups, int64_t warps) {
  SmallVector<int64_t> shape = getLanes(op.getType());
  bool isMma = getMmaKind(op) == "mma";
  auto getShape = [&](int64_t rows, int64_t columns) {
    SmallVector<int64_t> own(shape.size() - 2, 1);
    own.append({rows, columns});
    return own;
  };
  Layout part = isMma ? getSumLayout(getShape(MmaOp::Rows, MmaOp::Columns))
                      : getFmaPart(op, groups, warps);
  int64_t rows = shape.end()[-2] / part.getShape().end()[-2],
          columns = shape.back() / part.getShape().back();

  // Each warp reads its rows and its columns, so squarer parts are cheaper.
  int64_t down = 1, across = 1;
  bool keepsRows = isMma && wantsWholeRows(op);
  while (down * across < warps && (rows % 2 == 0 || columns % 2 == 0))
    if (rows % 2 == 0 &&
        (keepsRows || columns % 2 != 0 ||
         shape.end()[-2] / down * (isMma ? 1 : 2) >= shape.back() / across))
      rows /= 2, down *= 2;
    else
      columns /= 2, across *= 2;
  Layout ofWarps = Layout::replicate(Owner::Warp, warps / down / across,
                                     shape.size()) *
                   Layout::spread(Owner::Warp, getShape(down, across)),
         ofRegisters = Layout::spread(Owner::Register, getShape(rows, columns));
  // A thread's FMA rows lie at multiples of 8, where they are swizzled alike.
  return (isMma ? ofWarps * ofRegisters * part : ofRegisters * ofWarps * part)
      .withRowMajorRegisters();
}

} // namespace tile::gpu
