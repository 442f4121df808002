// Decides how an access gets to be wide and coalesced where the layout of its
// group does not make it so: in a layout of its own, staged, or relayed.

#include "Coalesce.h"

#include "Apart.h"
#include "DenseRange.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/Steps.h"
#include "tile/Dialect/Tile/Transforms/Edges.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

#include <numeric>

namespace tile::gpu {

/// Whether each thread moves at least a word, and its warp whole sectors.
static bool isEfficient(const Wishes &access, const Layout &layout,
                        bool isReadOnce = false) {
  constexpr int64_t WordBytes = 4, VectorBytes = 16, SectorBytes = 32;
  int64_t run = getRun(layout, access.order.front()),
          unit = std::gcd(run, access.width) * access.bytes,
          bytes = run * access.bytes;
  // The cache joins the few vectors of a run, as the wider of two types has.
  if (unit < WordBytes || bytes > (unit == VectorBytes ? 4 * unit : unit))
    return false;
  Layout::Factors innerFirst;
  for (int64_t axis : access.order)
    llvm::append_range(innerFirst, llvm::reverse(layout.getAxes()[axis]));
  for (const Factor &factor : llvm::drop_begin(innerFirst, run > 1)) {
    if (factor.owner != Owner::Lane)
      break;
    bytes *= factor.size;
  }
  // What is not aligned wastes a part of a sector at each end. Memory gives
  // sectors in pairs, and the cache drops the other one of data that is read
  // once.
  return bytes >= (unit == VectorBytes && !isReadOnce ? 1 : 2) * SectorBytes;
}

Value convertLayout(TileBuilder &builder, Value tile, const Layout &layout) {
  remark::missed(tile.getLoc(), remark::RemarkOpts::name("convert").category(
                                    "tile-assign-layouts"))
      << remark::reason(
             "two layouts meet, so the tile goes through shared memory");
  return ConvertLayoutOp::create(builder, withLayout(tile.getType(), layout),
                                 tile);
}

/// Converts the tiles that `op` takes, and the one that it gives.
static void giveLayout(Operation *op, const Layout &layout) {
  TileBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isa<TileType>(operand.get().getType()))
      operand.set(convertLayout(builder, operand.get(), layout));
  for (Value result : op->getResults()) {
    const Layout &needed = getLayout(result.getType());
    result.setType(withLayout(result.getType(), layout));
    // As late as can be, so that other loads start before its barrier.
    Operation *first = op->getBlock()->getTerminator();
    for (Operation *user : result.getUsers())
      if (user = op->getBlock()->findAncestorOpInBlock(*user);
          user->isBeforeInBlock(first))
        first = user;
    builder.setInsertionPoint(first);
    Value converted = convertLayout(builder, result, needed);
    result.replaceAllUsesExcept(converted, converted.getDefiningOp());
  }
}

static std::optional<bool> getChoice(Operation *op, StringRef name) {
  auto stated = op->getAttrOfType<BoolAttr>(name);
  return stated ? std::optional(stated.getValue()) : std::nullopt;
}

/// Why a few warps cannot do `op` for the others; empty if they can.
static StringRef findRelayObstacle(Facts &facts, WriteOp op) {
  Wishes own(facts, op);
  auto last = int64_t(own.shape.size()) - 1;
  KernelOp kernel = facts.getKernel();
  if (last < 1 || own.order.front() < last - 1 ||
      llvm::product_of(ArrayRef(own.shape).drop_back(2)) != 1 ||
      own.shape[own.order.front()] % WarpSize != 0 ||
      NumberFormat::of(getElementType(op.getLaneType())).width < 8 ||
      !SwizzledShape::choose(op.getLaneType(), own.order.front() != last))
    return "it is no matrix of lines in eights, each of a multiple of 32 lanes";
  if (op.getMask() ||
      llvm::count_if(op->getOperandTypes(), llvm::IsaPred<TileType>) != 1)
    return "it has a mask or indices in a tile";
  if (kernel.getCluster() ||
      *kernel.getWarps() * WarpSize % WarpgroupSize != 0 ||
      !TargetDescription::of(op).hasMatrixUnit)
    return "the kernel is not whole warpgroups of sm_90a, with no cluster";
  SmallVector<Expr> needed;
  if (!isApart(facts, op, needed))
    return "another access may meet it";
  llvm::for_each(needed, [&](Expr fact) { facts.require(fact); });
  return "";
}

namespace {
class Coalescer {
public:
  explicit Coalescer(Facts &facts)
      : facts(facts), kernel(facts.getKernel()), owners(kernel),
        room(TargetDescription::of(kernel).sharedBytes / 2) {}

  /// Checks what the user has stated.
  LogicalResult verify(Operation *op) {
    StringRef reason;
    if (getChoice(op, TileGPUDialect::RelayedAttrName) == true &&
        !(reason = findRelayObstacle(facts, cast<WriteOp>(op))).empty())
      return op->emitOpError() << "cannot be relayed, as " << reason;
    if (getStaged(op) != true || op == kernel ||
        succeeded(findDenseRange(facts, owners, cast<IndexedOpInterface>(op),
                                 reason)))
      return success();
    return op->emitOpError() << "cannot be staged, as " << reason;
  }

  void improve(IndexedOpInterface op, const Wishes &group, bool isStated) {
    if (getStaged(op) == true ||
        getChoice(op, TileGPUDialect::RelayedAttrName) == true ||
        llvm::any_of(op.getIndices(), [](Value index) {
          return isa<TileType>(index.getType());
        }))
      return;
    const Layout &layout = getLayout(op.getLaneType());
    Wishes own(facts, op);
    std::optional<bool> wanted =
        getStaged(op) ? getStaged(op) : getStaged(kernel);
    if (wanted != true &&
        isEfficient(own, layout, kernel->hasAttr(ReadOnceAttrName)))
      return;
    bool mayConvert = !isStated && (group.isNetwork ||
                                    own.order.front() != group.order.front());
    Layout better =
        chooseLayout(own, getBlocks(layout), owners.threads / WarpSize);
    // Few programs run an edge, so its speed is not worth the shared memory.
    if (wanted.value_or(!mayConvert || !isEfficient(own, better)) &&
        !isEdge(*op->getBlock()) && tryStaging(op, /*explains=*/!isStated))
      return;
    if (mayConvert && better != layout)
      giveLayout(op, better);
  }

private:
  static std::optional<bool> getStaged(Operation *op) {
    return getChoice(op, TileGPUDialect::StagedAttrName);
  }

  bool tryStaging(IndexedOpInterface op, bool explains) {
    auto options =
        remark::RemarkOpts::name("stage").category("tile-assign-layouts");
    StringRef reason = "shared memory is short";
    int64_t bytes = *countLanes(op.getLaneType()) / owners.blocks *
                    getElementBytes(op.getLaneType());
    if (bytes > room || failed(findDenseRange(facts, owners, op, reason))) {
      if (explains)
        remark::missed(op.getLoc(), options) << remark::reason(
            "the access is narrow or scattered, and not staged, as {0}",
            reason);
      return false;
    }
    room -= bytes;
    op->setAttr(TileGPUDialect::StagedAttrName,
                BoolAttr::get(op.getContext(), true));
    remark::passed(op.getLoc(), options) << remark::reason(
        "the access goes through a wide, flat copy in shared memory");
    return true;
  }

  Facts &facts;
  KernelOp kernel;
  Owners owners;
  /// The bytes of shared memory that staging may still take.
  int64_t room;
};
} // namespace

/// Marks `op` as relayed if it can be, and would otherwise hold up another
/// product. Says whether it has that mark.
static bool tryRelaying(Facts &facts, WriteOp op) {
  if (std::optional<bool> stated =
          getChoice(op, TileGPUDialect::RelayedAttrName))
    return *stated;
  auto loop = op->getParentOfType<ForOp>();
  if (!loop || !loop.walk([](TensorLoadOp) { return WalkResult::interrupt(); })
                    .wasInterrupted())
    return false;
  auto options =
      remark::RemarkOpts::name("relay").category("tile-assign-layouts");
  if (StringRef reason = findRelayObstacle(facts, op); !reason.empty()) {
    remark::missed(op.getLoc(), options) << remark::reason(
        "the store holds up the next product, as {0}", reason);
    return false;
  }
  remark::passed(op.getLoc(), options)
      << remark::reason("idle warps do the store beside the next product");
  op->setAttr(TileGPUDialect::RelayedAttrName,
              BoolAttr::get(op.getContext(), true));
  return true;
}

/// Tensor cores leave a thread pairs of neighbours. If it cannot even write
/// those as one, each of a warp's stores would touch 8 rows.
static void regroupSums(Facts &facts, const LaneGroup &group) {
  KernelOp kernel = facts.getKernel();
  if (llvm::none_of(group.values, [](Value value) {
        return value.getDefiningOp() && usesWgmma(value.getDefiningOp());
      }))
    return;
  // Rings can lose stages to make room, but these buffers stay.
  int64_t room = TargetDescription::of(kernel).sharedBytes;
  kernel.walk([&](Operation *op) {
    if (isa<TensorStoreOp>(op) || usesWgmma(op))
      for (Value tile : op->getOperands().take_front(usesWgmma(op) ? 2 : 1))
        room -= countBytes(tile);
  });
  llvm::SmallDenseSet<Value> relayed;
  for (Operation *op : group.accesses) {
    if (!isa<WriteOp>(op))
      continue;
    // A store's copy for the edges shares its buffer.
    bool isNew = !relayed.contains(getRoot(op->getOperand(1)));
    if (4 * countBytes(op->getOperand(0)) >
            TargetDescription::of(op).sharedBytes * 8 / 7 ||
        (isNew && countBytes(op->getOperand(0)) * 5 / 4 > room))
      continue;
    if (tryRelaying(facts, cast<WriteOp>(op))) {
      relayed.insert(getRoot(op->getOperand(1)));
      if (isNew)
        room -= countBytes(op->getOperand(0));
      continue;
    }
    if (Wishes own(facts, cast<IndexedOpInterface>(op));
        (own.width == 1 ? own.bytes < 4
                        : own.order.front() + 1 != int64_t(own.shape.size())) &&
        llvm::count_if(op->getOperandTypes(), llvm::IsaPred<TileType>) == 1)
      giveLayout(op, chooseLayout(own, getBlocks(getLayout(group.getType())),
                                  int64_t(*kernel.getWarps())));
  }
}

LogicalResult coalesce(Facts &facts, ArrayRef<LaneGroup> groups,
                       ArrayRef<Wishes> wishes, ArrayRef<bool> stated) {
  Coalescer coalescer(facts);
  if (facts.getKernel()
          .walk([&](Operation *op) { return WalkResult(coalescer.verify(op)); })
          .wasInterrupted())
    return failure();

  for (auto [group, isStated] : llvm::zip_equal(groups, stated))
    if (!isStated)
      regroupSums(facts, group);

  // A dot has its own use for shared memory. What is small beside the largest
  // tile, or is read by several threads, mostly comes from the cache.
  constexpr int64_t LeastLanes = 256;
  // By step, with -1 for all that are in none.
  DenseMap<int64_t, int64_t> least;
  auto steps = llvm::map_to_vector(groups, [&](const LaneGroup &group) {
    return findStep(facts,
                    &Value(group.values.front()).getParentBlock()->back())
        .value_or(-1);
  });
  for (auto [step, group] : llvm::zip_equal(steps, wishes))
    least[step] = std::max(
        {least[step], LeastLanes,
         group.isDot ? INT64_MAX : llvm::product_of(group.shape) / 2 + 1});
  for (auto [group, wish, step, isStated] :
       llvm::zip_equal(groups, wishes, steps, stated))
    if (llvm::product_of(wish.shape) >= least[step] &&
        getBlockPart(getLayout(group.getType())).getReplicas().empty())
      for (Operation *access : group.accesses)
        if (isa<ReadOp, WriteOp>(access))
          coalescer.improve(cast<IndexedOpInterface>(access), wish, isStated);
  return success();
}

} // namespace tile::gpu
