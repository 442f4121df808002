// --tile-assign-layouts
//
// Groups decide from the largest down, and each hands a layout only to groups
// that have none yet. So every group is visited once, and nothing is undone.

#include "AssignLayouts.h"

#include "ChooseLayout.h"
#include "Coalesce.h"
#include "WarpLayouts.h"
#include "WgmmaLayouts.h"

#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

namespace tile::gpu {

#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

namespace {
class LayoutAssigner {
public:
  explicit LayoutAssigner(KernelOp kernel)
      : kernel(kernel), facts(kernel), groups(kernel),
        layouts(groups.getGroups().size()),
        blocks(int64_t(kernel.getCluster().value_or(1))) {
    for (const LaneGroup &group : groups.getGroups()) {
      wishes.emplace_back(facts, group);
      for (Value value : group.values)
        if (auto dot = value.getDefiningOp<DotOp>(); dot && usesWgmma(dot)) {
          products.push_back(dot);
          warps = countWgmmaWarps(dot);
        }
      if (auto stated =
              dyn_cast_if_present<LayoutAttr>(group.getType().getLayout());
          stated && !warps)
        warps = stated.getValue().getCount(Owner::Warp);
    }
    int64_t least = 1;
    kernel.walk([&](Operation *op) {
      if (isa<TensorLoadOp, TensorStoreOp>(op))
        least = WarpgroupSize / WarpSize;
    });
    warps = int64_t(kernel.getWarps().value_or(
        warps ? warps
              : std::max(least, chooseWarps(wishes, blocks,
                                            bool(kernel.getSteps())))));
  }

  LogicalResult run() {
    ArrayRef<LaneGroup> all = groups.getGroups();
    SmallVector<bool> stated;
    for (auto [layout, group] : llvm::zip_equal(layouts, all))
      if (stated.emplace_back(bool(group.getType().getLayout()))) {
        if (failed(checkStated(group)))
          return failure();
        layout = getLayout(group.getType());
      }
    if (!llvm::all_of(products,
                      [&](DotOp op) { return succeeded(anchor(op)); }))
      return failure();
    if (failed(anchorWarpProducts()))
      return failure();
    kernel.setWarps(warps);

    auto numbers = llvm::to_vector(llvm::seq<unsigned>(all.size()));
    SmallVector<bool> isAnchor(all.size());
    for (DotOp op : products)
      isAnchor[groups.getNumber(op)] = true;
    auto getKey = [&](unsigned number) {
      return std::tuple(!isAnchor[number], -*countLanes(all[number].getType()),
                        !wishes[number].isNetwork, number);
    };
    llvm::sort(numbers,
               [&](unsigned a, unsigned b) { return getKey(a) < getKey(b); });
    for (unsigned number : numbers) {
      if (!layouts[number])
        layouts[number] =
            chooseLayout(wishes[number],
                         chooseBlocks(wishes[number], wishes, blocks), warps);
      handOn(all[number], *layouts[number]);
    }

    for (auto [layout, group] : llvm::zip_equal(layouts, all))
      for (Value value : group.values)
        value.setType(withLayout(value.getType(), *layout));
    kernel.walk([&](Operation *op) { convertWhereNeeded(op); });
    if (llvm::is_contained(stated, false) &&
        !kernel->hasAttr(TileGPUDialect::ResidentAttrName))
      if (std::optional<int64_t> resident =
              chooseResidentBlocks(kernel, wishes))
        kernel->setAttr(TileGPUDialect::ResidentAttrName,
                        Builder(kernel).getI64IntegerAttr(*resident));
    return coalesce(facts, all, wishes, stated);
  }

private:
  /// Tensor cores fix the layout of their sums.
  LogicalResult anchor(DotOp op) {
    std::optional<Layout> &layout = layouts[groups.getNumber(op)];
    StringRef reason = findWgmmaObstacle(op, warps);
    if (reason.empty()) {
      Layout needed = getSumLayout(getLanes(op.getType()));
      if (layout.value_or(needed).withRowMajorRegisters() == needed)
        return layout = layout.value_or(needed), success();
      reason = "its result has another layout than theirs";
    }
    return op.emitOpError() << "cannot use tensor cores, as " << reason;
  }

  /// Any layout will do for FMA, and several for `tile_gpu.mma`.
  LogicalResult anchorWarpProducts() {
    SmallVector<DotOp> dots;
    for (StringRef kind : {"mma", "fma"})
      kernel.walk([&](DotOp op) {
        if (getMmaKind(op) == kind && (kind == "mma" || isWarpProduct(op)))
          dots.push_back(op);
      });
    for (DotOp op : dots) {
      std::optional<Layout> &layout = layouts[groups.getNumber(op)];
      StringRef reason = findWarpObstacle(op, getMmaKind(op));
      if (reason.empty() && !layout)
        layout = chooseSumLayout(op, groups, warps);
      if (reason.empty() && getMmaKind(op) == "mma" && !holdsMmaSums(*layout))
        reason = "its result has another layout than theirs";
      if (!reason.empty())
        return op.emitOpError() << "cannot use tensor cores, as " << reason;
      products.push_back(op);
    }
    return success();
  }

  LogicalResult checkStated(const LaneGroup &group) {
    auto stated = dyn_cast<LayoutAttr>(group.getType().getLayout());
    if (stated && stated.getValue().getShape() == getLanes(group.getType()) &&
        stated.getValue().getCount(Owner::Lane) == WarpSize &&
        stated.getValue().getCount(Owner::Warp) == warps &&
        stated.getValue().getCount(Owner::Block) == blocks &&
        llvm::isPowerOf2_64(warps) && warps <= 32)
      return checkBlocksFirst(group);
    return emitError(group.values.front().getLoc())
           << "expected a layout of this tile's shape over " << WarpSize
           << " lanes and " << warps << " warps of "
           << (blocks > 1 ? std::to_string(blocks) + " blocks" : "one block")
           << ", with a power of two up to 32 for the warps, found "
           << quote(group.getType());
  }

  static LogicalResult checkBlocksFirst(const LaneGroup &group) {
    for (const Layout::Factors &factors : getLayout(group.getType()).getAxes())
      for (const Factor &factor : factors)
        if (factor.owner == Owner::Block && factor != factors.front())
          return emitError(group.values.front().getLoc())
                 << "expected a 'block' factor to be the first of its axis, "
                    "found "
                 << quote(group.getType());
    return success();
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
    // In one layout, a gather that swaps lanes needs at most a shuffle.
    auto offerAcross = [&](GatherOp gather, Value tile) {
      if (isa<TileType>(tile.getType()) && !layouts[groups.getNumber(tile)] &&
          getXorMasks(gather, getLanes(gather.getInput().getType()),
                      getLanes(gather.getType())))
        layouts[groups.getNumber(tile)] = layout;
    };
    for (Value value : group.values) {
      if (auto broadcast = value.getDefiningOp<BroadcastOp>())
        offer(broadcast.getInput(), broadcast.getResultAxes());
      if (auto gather = value.getDefiningOp<GatherOp>())
        offerAcross(gather, gather.getInput());
      for (Operation *user : value.getUsers())
        if (auto reduce = dyn_cast<ReduceOp>(user))
          offer(reduce, reduce.getInputAxes());
        else if (auto gather = dyn_cast<GatherOp>(user);
                 gather && gather.getInput() == value)
          offerAcross(gather, gather);
    }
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
            convertLayout(builder, broadcast.getInput(), needed));
    } else if (auto reduce = dyn_cast<ReduceOp>(op);
               reduce && isa<TileType>(reduce.getType())) {
      Layout given =
          getLayout(reduce.getInput().getType()).project(reduce.getInputAxes());
      Layout needed = getLayout(reduce.getType());
      if (given == needed.withRowMajorRegisters())
        return;
      reduce.getResult().setType(withLayout(reduce.getType(), given));
      builder.setInsertionPointAfter(op);
      Value converted = convertLayout(builder, reduce, needed);
      reduce.getResult().replaceAllUsesExcept(converted,
                                              converted.getDefiningOp());
    }
  }

  KernelOp kernel;
  Facts facts;
  LaneGroups groups;
  SmallVector<std::optional<Layout>, 0> layouts;
  SmallVector<Wishes, 0> wishes;
  SmallVector<DotOp> products;
  int64_t blocks, warps = 0;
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
  if (failed(verifyClusterFits(kernel)))
    return failure();
  return kernel.isThreadLevel() ? success() : LayoutAssigner(kernel).run();
}

} // namespace tile::gpu
