// --tile-select-mma

#include "WarpLayouts.h"
#include "WgmmaLayouts.h"

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile::gpu {

#define GEN_PASS_DEF_SELECTMMAPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

/// Leaves the tensor cores only the sum of one dot, and adds that up in f32.
static void keepSumApart(DotOp op) {
  op->setAttr(MatrixUnit::NativeAttrName, UnitAttr::get(op.getContext()));
  Value start = op.getAcc();
  if (!start)
    return;
  op.getAccMutable().clear();
  TileBuilder builder(op);
  builder.setInsertionPointAfter(op);
  Operation *sum = AddOp::create(builder, op.getType(), start, op);
  op.getResult().replaceAllUsesExcept(sum->getResult(0), sum);
}

namespace {
struct SelectMmaPass : KernelPass<impl::SelectMmaPassBase<SelectMmaPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Ordered;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    const TargetDescription &target = TargetDescription::of(kernel);
    if (kernel.isThreadLevel() || !target.hasThreads())
      return success();
    SmallVector<DotOp> dots;
    bool hasLayouts = false;
    kernel.walk([&](Operation *op) {
      if (isa<DotOp>(op) && !op->hasAttr(TileGPUDialect::MmaAttrName))
        dots.push_back(cast<DotOp>(op));
      for (Type type : op->getResultTypes())
        hasLayouts |= isa<TileType>(type) && cast<TileType>(type).getLayout();
    });
    // Each operand keeps a buffer of its own.
    int64_t room = target.sharedBytes * 2 / 3;
    auto options = remark::RemarkOpts::name("mma").category("tile-select-mma");
    SmallVector<std::pair<DotOp, StringRef>> others;
    for (DotOp op : dots) {
      int64_t warps = int64_t(kernel.getWarps().value_or(countWgmmaWarps(op))),
              bytes = countBytes(op.getLhs()) + countBytes(op.getRhs());
      StringRef obstacle = hasLayouts ? "the kernel states layouts"
                                      : findWgmmaObstacle(op, warps);
      if (obstacle.empty() && bytes > room)
        obstacle = "shared memory is short";
      if (!obstacle.empty()) {
        others.emplace_back(op, obstacle);
        continue;
      }
      remark::passed(op.getLoc(), options)
          << remark::reason("the dot is a wgmma of {0} warps", warps);
      room -= bytes;
      kernel.setWarps(warps);
      op->setAttr(TileGPUDialect::MmaAttrName,
                  StringAttr::get(&getContext(), "wgmma"));
      if (MatrixUnit::isImprecise(op.getLhs().getType().getElementType()))
        keepSumApart(op);
    }
    // These come last, as any number of warps suits them.
    for (auto [op, obstacle] : others)
      if (StringRef reason =
              hasLayouts ? obstacle : selectWarpProduct(op, room);
          reason.empty())
        remark::passed(op.getLoc(), options)
            << remark::reason("the dot is an mma of {0} warps; it does without "
                              "the tensor cores of warpgroups, as {1}",
                              *kernel.getWarps(), obstacle);
      else
        remark::missed(op.getLoc(), options) << remark::reason(
            "the dot does without tensor cores, as {0}", reason);
    return success();
  }
};
} // namespace

} // namespace tile::gpu
