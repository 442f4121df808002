// The target-neutral passes, and the parts of them that others reuse.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace tile {

class TileBuilder;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

/// Replaces each call in `kernel` by a `tile.let` that holds the callee's body,
/// with no early return left in it. Callees are looked up in `module`, which
/// need not hold the kernel.
LogicalResult inlineCalls(KernelOp kernel, ModuleOp module);

/// Turns each `tile.for_tasks`, and the `init` of each buffer on chip, into a
/// `tile.for`. Exits may remain.
void expandToLoops(SignatureOpInterface function);

/// Lets a `dot` go on from a sum of earlier products that it is added to. Any
/// other addend may be so large that the single products would vanish in it.
void joinSums(KernelOp kernel);

/// Has the first threads of a launch give each global buffer its `init`.
void fillGlobals(KernelOp kernel);

/// Leaves `ui64` in place of each pointer that is loaded, stored or cast.
void expandPointers(SignatureOpInterface function);
bool needsPointerExpansion(Operation *op);

/// Turns each `break`, `continue` and early `return` into variables and ifs.
LogicalResult removeExits(SignatureOpInterface function);

/// Replaces variables by values. Needs regions with single exits.
void removeVariables(KernelOp kernel);

/// What `--tile-expand-collectives` does to all inside `root`. That pass leaves
/// to `--tile-tiling` the ops whose expansion depends on the size of a block.
void expandCollectives(Operation *root, bool keepsNativeSorts = false);
bool needsExpansion(Operation *op);
bool waitsForTiling(Operation *op);
/// Whether `op` is a sort that tiling has left for the target to do.
bool isNativeSort(Operation *op);

/// A scan as a loop of gathers. After the step at some distance, each lane has
/// combined twice that many.
SmallVector<Value> scanInSteps(
    TileBuilder &builder, ValueRange tiles, int64_t axis, bool reverse,
    function_ref<SmallVector<Value>(ValueRange earlier, ValueRange later)>
        combine);

/// Whether a host function gives `kernel` its grid. Where a kernel is compiled
/// apart from its hosts, this attribute says so.
bool takesGridFromLaunch(KernelOp kernel);
constexpr StringLiteral GridFromLaunchAttrName = "grid_from_launch";

/// Turns checked accesses and jagged views into simpler ops, and gives prints
/// their coordinates.
void expandEffects(KernelOp kernel);
bool needsEffectExpansion(Operation *op);

/// What `--tile-promote-types` does to one op and all inside it.
void promoteTypes(Operation *root);
bool needsPromotion(Operation *op);

/// What `--tile-bind-meta` does to one kernel, which must have no calls.
LogicalResult bindMeta(KernelOp kernel);
bool needsBinding(KernelOp kernel);

/// Whether `tile`, a result of `op`, is past what later passes can take.
bool needsTiling(Operation *op, TileType tile);

/// Drops each condition of an access or a test that cannot be the one to fail.
void removeProvenConditions(KernelOp kernel);

/// Gives interior tiles code without the masks that only edges need.
void splitInterior(KernelOp kernel);

/// The same for loops over vectors, whose last iterations are the edge.
void splitVectorLoops(KernelOp kernel);

/// Fails, with an error, unless each tile has a known number of lanes.
LogicalResult verifyBoundedTiles(KernelOp kernel);

/// The steps of lowering, in order. Each of them needs those before it.
enum class Stage : uint8_t {
  Structured,
  Expanded,
  Promoted,
  Bound,
  Tiled,
  Ordered,
  Materialized,
  Masked,
};

/// Adds the passes up to `stage` that still have work to do in `module`. So a
/// pass can run on any valid IR: it catches up first.
void addMissingPasses(OpPassManager &pm, ModuleOp module, Stage stage);

/// The base of a pass that transforms each kernel of the module.
template <typename Base>
class KernelPass : public Base {
public:
  using Base::Base;

protected:
  /// The stage that the IR must have reached, if any.
  virtual std::optional<Stage> getNeededStage() const { return std::nullopt; }
  virtual LogicalResult runOnKernel(KernelOp kernel) = 0;

  void runOnOperation() override {
    ModuleOp module = this->getOperation();
    OpPassManager missing(ModuleOp::getOperationName());
    if (std::optional<Stage> stage = getNeededStage())
      addMissingPasses(missing, module, *stage);
    if (!missing.empty() && failed(this->runPipeline(missing, module)))
      return this->signalPassFailure();
    for (KernelOp kernel : llvm::to_vector(module.getOps<KernelOp>()))
      if (failed(runOnKernel(kernel)))
        return this->signalPassFailure();
  }
};

} // namespace tile
