// --tile-choose-capacity: lowers copies of a kernel, with ever smaller tiles.
//
// No formula knows the temporaries of each op, and which of them live together.
// The planner does, so it is asked.

#include "ChooseCapacity.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Conversion/TileToNPU/Passes.h"
#include "tile/Dialect/TileNPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile {

namespace {
/// What comes of a kernel with some capacity.
struct Trial {
  bool compiles = false, fits = false, fitsTwice = false;
  int64_t largestTile = 1;
};
} // namespace

static Trial tryCapacity(KernelOp kernel, int64_t capacity, AddPasses lower) {
  OwningOpRef<ModuleOp> module =
      kernel->getParentOfType<ModuleOp>().cloneWithoutRegions();
  KernelOp copy = kernel.clone();
  module->getBodyRegion().emplaceBlock().push_back(copy);
  Builder builder(kernel);
  copy->setAttr(CapacityAttrName, builder.getI64IntegerAttr(capacity));
  if (takesGridFromLaunch(kernel))
    copy->setAttr(GridFromLaunchAttrName, builder.getUnitAttr());

  auto run = [&](AddPasses build) {
    PassManager pm(kernel.getContext());
    pm.enableVerifier(false);
    build(pm);
    return succeeded(pm.run(*module));
  };
  ScopedDiagnosticHandler quiet(kernel.getContext(),
                                [](Diagnostic &) { return success(); });
  Trial trial;
  if (!run(lower))
    return trial;
  // A pass in a slot may have replaced the kernel.
  if (!(copy = module->lookupSymbol<KernelOp>(kernel.getSymName())))
    return trial;
  forEachTile(copy, [&](Value, TileType tile) {
    trial.largestTile = std::max(trial.largestTile, *countLanes(tile));
  });
  trial.compiles =
      run([](OpPassManager &pm) { pm.addPass(createConvertTileToNPUPass()); });
  trial.fits = trial.compiles && npu::fits(copy);
  trial.fitsTwice = trial.fits && npu::doubleBuffer(copy);
  return trial;
}

static std::optional<int64_t> chooseCapacity(KernelOp kernel, AddPasses lower) {
  constexpr int64_t Least = 64;
  // The largest tile is the sums of a product, in all of L0C.
  int64_t capacity =
      NPUDescription::of(kernel).memories[unsigned(npu::Level::L0C)].bytes /
      int64_t(sizeof(float));
  std::optional<int64_t> single;
  int64_t tooLarge = 0;
  // Double buffers are worth tiles of a quarter of the size.
  while (capacity >= std::max(Least, single.value_or(0) / 4)) {
    Trial trial = tryCapacity(kernel, capacity, lower);
    if (trial.fitsTwice) {
      // There may be room for half of the last step.
      int64_t more =
          capacity + int64_t(llvm::bit_floor(uint64_t(capacity))) / 4;
      return more < tooLarge && tryCapacity(kernel, more, lower).fitsTwice
                 ? more
                 : capacity;
    }
    tooLarge = capacity;
    if (!trial.compiles)
      break;
    if (trial.fits && !single)
      single = capacity;
    // The next is a power of two, or halfway between two.
    int64_t most = std::min(capacity, trial.largestTile) - 1,
            power = int64_t(llvm::bit_floor(uint64_t(most)));
    capacity = most >= power * 3 / 2 ? power * 3 / 2 : power;
  }
  return single;
}

namespace {
struct ChooseCapacityPass
    : KernelPass<PassWrapper<ChooseCapacityPass, OperationPass<ModuleOp>>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ChooseCapacityPass)

  explicit ChooseCapacityPass(AddPasses lower) : lower(lower) {}

  StringRef getArgument() const override { return "tile-choose-capacity"; }
  StringRef getName() const override { return "ChooseCapacityPass"; }
  StringRef getDescription() const override {
    return "Find the largest tiles whose buffers fit on an NPU";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<npu::TileNPUDialect>();
  }
  std::optional<Stage> getNeededStage() const override {
    return Stage::Promoted;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (!TargetDescription::of(kernel).npu || kernel.isThreadLevel() ||
        kernel->hasAttr(CapacityAttrName) || npu::isLowered(kernel))
      return success();
    // With none, the later passes say what is too large.
    if (std::optional<int64_t> capacity = chooseCapacity(kernel, lower)) {
      kernel->setAttr(CapacityAttrName,
                      Builder(kernel).getI64IntegerAttr(*capacity));
      remark::analysis(
          kernel.getLoc(),
          remark::RemarkOpts::name("capacity").category(getArgument()))
          << remark::add("tiles have up to {0} lanes", *capacity);
    }
    return success();
  }

  AddPasses lower;
};
} // namespace

std::unique_ptr<Pass> createChooseCapacityPass(AddPasses lower) {
  return std::make_unique<ChooseCapacityPass>(lower);
}

} // namespace tile
