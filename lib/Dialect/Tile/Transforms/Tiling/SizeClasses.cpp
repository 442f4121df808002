// Size classes: the padded sizes that extents are rounded up to.

#include "SizeClasses.h"

#include "DotBlocks.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/MatrixUnit.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

namespace {
/// The sizes that an extent is rounded up to.
class Scale {
public:
  /// Off a CPU, each padded lane costs as much as a real one, so there are
  /// eight classes to each doubling. Otherwise, and for a dot, they are powers
  /// of two up to 256 and four to each doubling above. A count of large blocks
  /// is a small part of the work, and gets only powers of two.
  Scale(Expr extent, bool isFine)
      : isFine(isFine), isCoarse(extent.contains([](Expr part) {
          return part.is(ExprKind::FloorDiv) &&
                 part.getRhs().asConstant() >= 64;
        })) {}

  int64_t roundUp(int64_t size) const {
    return int64_t(llvm::alignTo(std::max<int64_t>(size, 1), getStep(size)));
  }
  /// The least size in the class of `size`.
  int64_t getStart(int64_t size) const {
    int64_t lanes = roundUp(size);
    return lanes == 1 ? 0 : lanes - std::min(getStep(lanes), lanes / 2) + 1;
  }

  bool isFine, isCoarse;

private:
  int64_t getStep(int64_t size) const {
    auto power = int64_t(llvm::PowerOf2Ceil(std::max<int64_t>(size, 1)));
    if (isFine && !isCoarse)
      return std::max<int64_t>(power / 16, 1);
    return power <= 256 || isCoarse ? power : std::max<int64_t>(power / 8, 256);
  }
};
} // namespace

static bool hasFineClasses(KernelOp kernel) {
  return !TargetDescription::of(kernel).hasSIMD() && !hasDot(kernel);
}

/// Threads split only powers of two, so each holds the whole odd part of a
/// size.
static int64_t getOddPart(int64_t size) {
  return size >> llvm::countr_zero(uint64_t(size));
}
constexpr int64_t MaxOddPart = 15;

int64_t getHardLimit(const TargetDescription &target) {
  return 4 * target.maxTileElements;
}

static int64_t getCluster(KernelOp kernel) {
  return int64_t(kernel.getCluster().value_or(1));
}

double decideLanes(Facts &facts, ArrayRef<Expr> shape, int64_t limit) {
  const TargetDescription &target = TargetDescription::of(facts.getKernel());
  double count = 1, powers = 1, oddPart = 1;
  for (Expr extent : shape) {
    if (facts.decide(-extent + limit) != true)
      return HUGE_VAL;
    int64_t size = facts.getExample(extent).value_or(
        std::min(facts.getRange(facts.simplify(extent)).high, limit));
    Scale scale(extent, /*isFine=*/true);
    scale.isCoarse |= target.hasSIMD() || size > target.maxTileElements;
    int64_t lanes = scale.roundUp(size);
    facts.decide(-extent + lanes);
    facts.decide(extent - scale.getStart(size));
    count *= double(lanes);
    powers *= double(llvm::PowerOf2Ceil(lanes));
    oddPart *= double(getOddPart(lanes));
  }
  return oddPart > MaxOddPart && !target.hasPlannedBuffers ? powers : count;
}

bool hasDot(KernelOp kernel) {
  return kernel.walk([](DotOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

int64_t getPreferredElements(KernelOp kernel) {
  const TargetDescription &target = TargetDescription::of(kernel);
  return int64_t(kernel.getElements().value_or(
      hasDot(kernel) ? target.preferredDotElements
                     : target.preferredTileElements));
}

DenseSet<Expr> findStreamedExtents(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  DenseSet<Expr> extents;
  if (hasDot(kernel))
    return extents;
  // An access that fails here is reported when its offsets are wanted.
  ScopedDiagnosticHandler quiet(kernel.getContext(),
                                [](Diagnostic &) { return success(); });
  size_t rank = 0;
  kernel.walk([&](Operation *op) {
    FailureOr<ViewAccess> access;
    if (!isa<LoadOp, StoreOp>(op) || failed(access = ViewAccess::of(op)))
      return;
    ArrayRef<Expr> shape = getAccessedView(op).getType().getShape();
    if (shape.size() < rank)
      return;
    if (std::exchange(rank, shape.size()) < shape.size())
      extents.clear();
    facts.setAxes(shape);
    Expr offset = facts.simplify(
        facts.import(access->getOffset(), access->indices).front());
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (llvm::is_contained(offset.getTerms(),
                             Expr::getAxis(op->getContext(), int64_t(axis))))
        extents.insert(extent);
  });
  return extents;
}

bool canLoopOverAll(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  Block &body = kernel.getBody().front();
  return kernel.getExample() &&
         llvm::all_of(body.without_terminator(), [&](Operation &op) {
           auto store = dyn_cast<StoreOp>(op);
           if (!store)
             return isa<LoadOp>(op) ||
                    (isPure(&op) && !op.getNumRegions() && !isa<GatherOp>(op));
           return llvm::all_of(body, [&](Operation &other) {
             return &other == &op || !isa<LoadOp, StoreOp>(other) ||
                    facts.canRequire(
                        getDistinctness(kernel, getRoot(store.getView()),
                                        getRoot(getAccessedView(&other))));
           });
         });
}

bool needsTiling(Operation *op, TileType tile) {
  // Once its views are gone, a tile can no longer be looped over.
  auto kernel = op->getParentOfType<KernelOp>();
  const TargetDescription &target = TargetDescription::of(op);
  int64_t lanes = countLanes(tile).value_or(0);
  // A planner of buffers knows several memories, and says what is too large.
  if (target.hasPlannedBuffers && lanes && isa<ReadOp>(op))
    return false;
  return !kernel.isThreadLevel() &&
         (lanes == 0 || lanes > getHardLimit(target) * getCluster(kernel) ||
          (lanes > target.maxTileElements * getCluster(kernel) &&
           kernel.getOps<AddressOp>().empty() && !hasDot(kernel)));
}

std::optional<int64_t> SizeClasses::classify(Expr extent) {
  int64_t most = facts.getRange(facts.simplify(extent)).high;
  int64_t size = facts.getExample(extent).value_or(most);
  if (size > limit)
    return std::nullopt;
  bool isKept =
      extent.asConstant() > 0 &&
      (!target.hasThreads() || (size <= 256 && getOddPart(size) <= MaxOddPart));
  return isKept ? size : Scale(extent, isFine).roundUp(size);
}

/// The extents that reductions ask to loop over. That holds for all tiles, so
/// it yields to the tiles that no loop can recompute in parts.
static SmallVector<Expr> findLoopedExtents(KernelOp kernel) {
  DenseSet<Expr> whole;
  kernel.walk([&](Operation *op) {
    if (isa<ScanOp, SortOp, GatherOp>(op))
      whole.insert_range(getShape(op->getOperand(0).getType()));
    else if (isStatement(op))
      for (Type type : op->getResultTypes())
        whole.insert_range(getShape(type));
  });
  SmallVector<Expr> extents;
  kernel.walk([&](ReduceOp op) {
    if (op.getSchedule() != Schedule::Looped ||
        op.getInput().getDefiningOp<ForOp>())
      return;
    for (int64_t axis : op.getAxes()) {
      Expr extent = op.getInput().getType().getShape()[axis];
      if (extent.is(1))
        continue;
      if (!whole.contains(extent))
        extents.push_back(extent);
      else
        remark::missed(op.getLoc(), remark::RemarkOpts::name("looped").category(
                                        "tile-tiling"))
            << remark::reason("axis {0} is looped only if it does not fit, as "
                              "another op needs all of that extent at once",
                              axis);
    }
  });
  return extents;
}

SizeClasses::SizeClasses(Facts &facts, const TargetDescription &target)
    : facts(facts), target(target), streamed(findStreamedExtents(facts)),
      isFine(hasFineClasses(facts.getKernel())) {
  KernelOp kernel = facts.getKernel();
  preferred = tile::getPreferredElements(kernel) * getCluster(kernel);
  capacity = target.maxTileElements * getCluster(kernel);
  limit = getHardLimit(target) * getCluster(kernel);
  llvm::SetVector<TileType> types;
  forEachTile(kernel, [&](Value, TileType tile) { types.insert(tile); });

  // Padding and layouts that the IR states come first.
  DenseSet<Expr> isStated;
  for (TileType tile : types)
    for (auto [axis, extent] : llvm::enumerate(tile.getShape()))
      if (tile.getPadding()[axis] ||
          (tile.getLayout() && tile.getLanes(axis))) {
        lanes[extent] = tile.getLanes(axis);
        isStated.insert(extent);
      }
  for (Expr extent : findLoopedExtents(kernel))
    lanes.try_emplace(extent);
  for (TileType tile : types)
    for (Expr extent : tile.getShape())
      if (!lanes.contains(extent)) {
        lanes[extent] = classify(extent);
        extents.push_back(extent);
      }

  for (TileType tile : types) {
    double oddPart = 1;
    for (Expr extent : tile.getShape())
      oddPart *= double(getOddPart(getLanes(extent).value_or(1)));
    if (oddPart > MaxOddPart && target.hasThreads())
      for (Expr extent : tile.getShape())
        if (getLanes(extent) && !isStated.contains(extent))
          lanes[extent] = llvm::PowerOf2Ceil(*getLanes(extent));
  }

  if (target.hasSIMD() && !streamed.empty() && canLoopOverAll(facts))
    leaveRoomForStreams(types.getArrayRef());

  // What a statement gives cannot be recomputed in parts, so it sets the size.
  forEachTile(kernel, [&](Value value, TileType tile) {
    Operation *op = value.getDefiningOp();
    bool isWhole = op && (isStatement(op) || isa<ScanOp, SortOp>(op));
    for (Operation *user : value.getUsers())
      if (auto reduce = dyn_cast<ReduceOp>(user))
        isWhole |= reduce.getSchedule() == Schedule::Persistent;
    isWhole |= isa_and_present<DotOp>(op) && fitsMatrixUnit(cast<DotOp>(op));
    if (isWhole && countLanes(tile) <= double(limit))
      capacity = std::max(capacity, int64_t(countLanes(tile)));
  });
}

bool SizeClasses::fitsMatrixUnit(DotOp op) const {
  std::optional<int64_t> rows = getLanes(op.getType().getShape().end()[-2]);
  if (!rows || *rows % MatrixUnit::Rows != 0)
    return false;
  int64_t most = getMostSums(facts, op);
  return most && countLanes(op.getType()) <= double(most);
}

/// The sums of 2048 long rows would fit, but to keep them whole would leave
/// room for only two elements of each row at a time.
void SizeClasses::leaveRoomForStreams(ArrayRef<TileType> types) {
  for (TileType tile : types) {
    int64_t run = 1;
    for (Expr extent : tile.getShape())
      if (isStreamed(extent))
        run = std::min(run * getLanes(extent).value_or(preferred), preferred);
    for (Expr extent : tile.getShape())
      if (isLarge(tile) && run > 1 && !isStreamed(extent) &&
          !extent.asConstant())
        mostInBlock[extent] = std::min<int64_t>(
            getMostInBlock(extent), llvm::bit_floor(uint64_t(preferred / run)));
  }
  for (auto [extent, most] : mostInBlock)
    if (getLanes(extent) > most && llvm::is_contained(extents, extent))
      lanes[extent] = std::nullopt;
}

std::optional<int64_t> SizeClasses::getLanes(Expr extent) const {
  return lanes.lookup_or(extent, extent.asConstant());
}

double SizeClasses::countLanes(TileType tile) const {
  double count = 1;
  for (Expr extent : tile.getShape())
    count *= getLanes(extent) ? double(*getLanes(extent)) : HUGE_VAL;
  return count;
}

bool SizeClasses::isLarge(Type type) const {
  auto tile = dyn_cast<TileType>(type);
  return tile && countLanes(tile) > double(capacity);
}

void SizeClasses::padTiles() {
  llvm::SetVector<Expr> padded;
  forEachTile(facts.getKernel(), [&](Value value, TileType tile) {
    SmallVector<int64_t> padding =
        llvm::map_to_vector(tile.getShape(), [&](Expr extent) {
          if (extent.asConstant() == getLanes(extent))
            return int64_t(0);
          padded.insert(extent);
          return *getLanes(extent);
        });
    value.setType(TileType::get(tile.getContext(), tile.getElementType(),
                                tile.getShape(), padding, tile.getLayout()));
  });

  // A full tile is a class of its own, which needs no masks. In the others, a
  // lower bound tells which lanes are always real.
  for (Expr extent : padded) {
    int64_t most = *getLanes(extent);
    std::optional<int64_t> size = facts.getExample(extent);
    if (Scale scale(extent, isFine); size && *size <= most) {
      bool isFull = size == most && !scale.isCoarse;
      facts.require(extent - (isFull ? most : scale.getStart(*size)));
      most -= !isFull && !scale.isCoarse;
    }
    facts.require(-extent + most);
  }
  // Nor may a variant that loops capture the smaller sizes that need no loop.
  for (Expr extent : extents)
    if (std::optional<int64_t> size = facts.getExample(extent);
        size && !padded.contains(extent))
      facts.require(
          extent -
          Scale(extent, isFine).getStart(std::min(*size, capacity + 1)));
}

} // namespace tile
