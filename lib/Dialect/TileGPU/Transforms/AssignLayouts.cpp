// --tile-assign-layouts
//
// Groups decide from the largest down, and each hands a layout only to groups
// that have none yet. So every group is visited once, and nothing is undone.

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

#include <numeric>

namespace tile::gpu {

#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

constexpr int64_t WarpSize = TileGPUDialect::WarpSize;

const Layout &getLayout(Type tile) {
  return cast<LayoutAttr>(cast<TileType>(tile).getLayout()).getValue();
}

static Type withLayout(Type type, const Layout &layout) {
  auto tile = cast<TileType>(type);
  return TileType::get(tile.getContext(), tile.getElementType(),
                       tile.getShape(), tile.getPadding(),
                       LayoutAttr::get(tile.getContext(), layout));
}

static bool hasDot(const LaneGroup &group) {
  return llvm::any_of(group.values,
                      [](Value value) { return value.getDefiningOp<DotOp>(); });
}

/// About 32 elements of the largest tile for each thread: enough loads in
/// flight, in few enough registers. Small tiles still get four warps, as an SM
/// runs only so many programs at once.
///
/// One row, which spans the warps anyway, gets eight in place of four if that
/// leaves each thread whole wide accesses: half the code assembles in half the
/// time. But a dot needs its registers to reuse operands.
static int64_t chooseWarps(ArrayRef<LaneGroup> groups) {
  uint64_t largest = 1, longestAxis = 1;
  for (const LaneGroup &group : groups) {
    if (auto stated =
            dyn_cast_if_present<LayoutAttr>(group.getType().getLayout()))
      return stated.getValue().getCount(Owner::Warp);
    largest = std::max<uint64_t>(largest, *countLanes(group.getType()));
    longestAxis = std::max<uint64_t>(
        longestAxis, *llvm::max_element(getLanes(group.getType())));
  }
  uint64_t least =
      std::clamp<uint64_t>(llvm::bit_floor(largest / WarpSize), 1, 4);
  constexpr uint64_t WideRound = 8 * WarpSize * 8;
  if (largest == longestAxis && largest > WideRound &&
      largest % WideRound == 0 && llvm::none_of(groups, hasDot))
    least = 8;
  return int64_t(std::clamp<uint64_t>(
      llvm::bit_floor(largest / (WarpSize * 32)), least, 16));
}

namespace {
class LayoutAssigner {
public:
  explicit LayoutAssigner(KernelOp kernel)
      : kernel(kernel), facts(kernel), groups(kernel),
        layouts(groups.getGroups().size()),
        warps(kernel.getWarps().value_or(chooseWarps(groups.getGroups()))) {}

  LogicalResult run() {
    ArrayRef<LaneGroup> all = groups.getGroups();
    for (auto [layout, group] : llvm::zip_equal(layouts, all))
      if (group.getType().getLayout()) {
        if (failed(checkStated(group)))
          return failure();
        layout = getLayout(group.getType());
      }
    kernel.setWarps(warps);

    auto numbers = llvm::to_vector(llvm::seq<unsigned>(all.size()));
    auto getKey = [&](unsigned number) {
      return std::pair(-*countLanes(all[number].getType()), number);
    };
    llvm::sort(numbers,
               [&](unsigned a, unsigned b) { return getKey(a) < getKey(b); });
    for (unsigned number : numbers) {
      if (!layouts[number])
        layouts[number] = choose(all[number]);
      handOn(all[number], *layouts[number]);
    }

    for (auto [layout, group] : llvm::zip_equal(layouts, all))
      for (Value value : group.values)
        value.setType(withLayout(value.getType(), *layout));
    kernel.walk([&](Operation *op) { convertWhereNeeded(op); });
    return success();
  }

private:
  LogicalResult checkStated(const LaneGroup &group) {
    auto stated = dyn_cast<LayoutAttr>(group.getType().getLayout());
    if (stated && stated.getValue().getShape() == getLanes(group.getType()) &&
        stated.getValue().getCount(Owner::Lane) == WarpSize &&
        stated.getValue().getCount(Owner::Warp) == warps &&
        stated.getValue().getCount(Owner::Block) == 1 &&
        llvm::isPowerOf2_64(warps) && warps <= 32)
      return success();
    return emitError(group.values.front().getLoc())
           << "expected a layout of this tile's shape over " << WarpSize
           << " lanes and " << warps
           << " warps of one block, with a power of two up to 32 for the "
              "warps, found "
           << quote(group.getType());
  }

  /// The axes that some reduction of the group consumes.
  static SmallVector<int64_t> getReducedAxes(const LaneGroup &group) {
    SmallVector<int64_t> axes;
    for (Value value : group.values)
      for (Operation *user : value.getUsers())
        if (auto reduce = dyn_cast<ReduceOp>(user))
          llvm::append_range(axes, reduce.getAxes());
    return axes;
  }

  /// From the inside out: a run of registers for a wide access, lanes along the
  /// contiguous axes, warps across the axes that no reduction joins, and the
  /// rest in registers again.
  Layout choose(const LaneGroup &group) {
    SmallVector<int64_t> left = getLanes(group.getType());
    unsigned rank = left.size();
    bool isDot = hasDot(group);
    auto order = llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(rank)));
    if (DenseI64ArrayAttr stated = getStatedOrder(group); stated && !isDot)
      order.assign(stated.asArrayRef().begin(), stated.asArrayRef().end());

    Layout layout = Layout::replicate(Owner::Register, 1, rank);
    auto take = [&](Owner owner, int64_t axis, int64_t wanted) {
      SmallVector<int64_t> shape(rank, 1);
      shape[axis] = std::gcd(left[axis], wanted);
      left[axis] /= shape[axis];
      layout = Layout::spread(owner, shape) * layout;
      return shape[axis];
    };
    auto spread = [&](Owner owner, int64_t count, ArrayRef<int64_t> axes) {
      for (int64_t axis : axes)
        count /= take(owner, axis, count);
      layout = Layout::replicate(owner, count, rank) * layout;
    };

    int64_t width = isDot ? 4 : 1;
    int64_t vectorBytes = TargetDescription::of(kernel).vectorBytes;
    for (Operation *access : isDot ? ArrayRef<Operation *>() : group.accesses)
      width = std::max(width,
                       getVectorWidth(facts, cast<IndexedOpInterface>(access),
                                      order.front(), vectorBytes));
    uint64_t share = *countLanes(group.getType()) / (warps * WarpSize);
    take(Owner::Register, order.front(),
         std::min<int64_t>(width,
                           llvm::bit_floor(std::max<uint64_t>(share, 1))));

    // A dot reads a row and a column for each element, so squarer is cheaper.
    int64_t lanes = WarpSize;
    if (isDot) {
      lanes /= take(Owner::Lane, order[0], 8);
      std::swap(order[0], order[1]);
    }
    spread(Owner::Lane, lanes, order);

    SmallVector<int64_t> reduced = getReducedAxes(group);
    SmallVector<int64_t> acrossWarps =
        llvm::filter_to_vector(order, [&](int64_t axis) {
          return !llvm::is_contained(reduced, axis);
        });
    acrossWarps.append(order);
    spread(Owner::Warp, warps, acrossWarps);
    return (Layout::spread(Owner::Register, left) * layout)
        .withRowMajorRegisters();
  }

  /// Offers the layouts that need no conversion to the group's neighbours.
  void handOn(const LaneGroup &group, const Layout &layout) {
    auto offer = [&](Value tile, ArrayRef<int64_t> axes) {
      if (!isa<TileType>(tile.getType()))
        return;
      unsigned number = groups.getNumber(tile);
      // A transposed tile keeps the layout that its own accesses want.
      bool isTransposed =
          countLanes(tile.getType()) == countLanes(group.getType()) &&
          !llvm::is_sorted(llvm::filter_to_vector(
              axes, [](int64_t axis) { return axis >= 0; }));
      if (!layouts[number] &&
          !(isTransposed && !groups.getGroups()[number].accesses.empty()))
        layouts[number] = layout.project(axes);
    };
    for (Value value : group.values) {
      if (auto broadcast = value.getDefiningOp<BroadcastOp>())
        offer(broadcast.getInput(), broadcast.getResultAxes());
      for (Operation *user : value.getUsers())
        if (auto reduce = dyn_cast<ReduceOp>(user))
          offer(reduce, reduce.getInputAxes());
    }
  }

  static Value convert(TileBuilder &builder, Value tile, const Layout &layout) {
    remark::missed(tile.getLoc(), remark::RemarkOpts::name("convert").category(
                                      "tile-assign-layouts"))
        << remark::reason(
               "two layouts meet, so the tile goes through shared memory");
    return ConvertLayoutOp::create(builder, withLayout(tile.getType(), layout),
                                   tile);
  }

  static void convertWhereNeeded(Operation *op) {
    TileBuilder builder(op);
    if (auto broadcast = dyn_cast<BroadcastOp>(op);
        broadcast && isa<TileType>(broadcast.getInput().getType())) {
      Layout needed =
          getLayout(broadcast.getType()).project(broadcast.getResultAxes());
      if (getLayout(broadcast.getInput().getType()).withRowMajorRegisters() !=
          needed)
        broadcast.getInputMutable().set(
            convert(builder, broadcast.getInput(), needed));
    } else if (auto reduce = dyn_cast<ReduceOp>(op);
               reduce && isa<TileType>(reduce.getType())) {
      Layout given =
          getLayout(reduce.getInput().getType()).project(reduce.getInputAxes());
      Layout needed = getLayout(reduce.getType());
      if (given == needed.withRowMajorRegisters())
        return;
      reduce.getResult().setType(withLayout(reduce.getType(), given));
      builder.setInsertionPointAfter(op);
      Value converted = convert(builder, reduce, needed);
      reduce.getResult().replaceAllUsesExcept(converted,
                                              converted.getDefiningOp());
    }
  }

  KernelOp kernel;
  Facts facts;
  LaneGroups groups;
  SmallVector<std::optional<Layout>, 0> layouts;
  int64_t warps;
};

struct AssignLayoutsPass
    : KernelPass<impl::AssignLayoutsPassBase<AssignLayoutsPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }
  LogicalResult runOnKernel(KernelOp kernel) override {
    return assignLayouts(kernel);
  }
};
} // namespace

LogicalResult assignLayouts(KernelOp kernel) {
  const TargetDescription &target = TargetDescription::of(kernel);
  if (!target.hasThreads())
    return kernel.emitOpError()
           << "cannot be spread over threads, as the target '" << target.name
           << "' has none";
  return kernel.isThreadLevel() ? success() : LayoutAssigner(kernel).run();
}

} // namespace tile::gpu
