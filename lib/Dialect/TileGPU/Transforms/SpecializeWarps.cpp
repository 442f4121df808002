// --tile-specialize-warps
//
// The producer is a slice of the kernel: the statements in which thread 0
// starts copies, and all that they depend on. It runs them in the same order as
// before, and only the mbarriers hold it back. So it is ahead by as many stages
// as each ring has, in loops of any shape, and the loops need no prologue.
//
// Relays are a second slice, for the other three warps of its warpgroup.

#include "Owners.h"
#include "Slice.h"

#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

#include <map>

namespace tile::gpu {

#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

/// If `op` is a branch that only so many first threads take: those. Else 0.
static int64_t countTakers(Operation *op) {
  auto branch = dyn_cast<IfOp>(op);
  auto test = branch ? branch.getCondition().getDefiningOp<TestOp>() : TestOp();
  if (!test || op->getNumResults() || test.getConditions().size() != 1 ||
      !branch.getElseRegion().front().without_terminator().empty())
    return 0;
  Expr thread = BuiltinSymbol{Builtin::Thread}.get(op->getContext());
  return (test.getConditions().front() + thread + 1).asConstant().value_or(0);
}

/// Whether `op` is a branch in which thread 0 alone only waits and copies in.
static bool isProduction(Operation *op) {
  return countTakers(op) == 1 && !op->getRegion(0).getOps<CopyInOp>().empty() &&
         llvm::all_of(op->getRegion(0).getOps(),
                      llvm::IsaPred<CopyInOp, WaitOp, YieldOp>);
}

namespace {
class Specializer {
public:
  explicit Specializer(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        builder(kernel.getLoc(), kernel.getContext()),
        consumers(kernel.getThreads()->front()),
        thread(BuiltinSymbol{Builtin::Thread}.get(kernel.getContext())),
        producer(facts, consumers) {}

  void run() {
    kernel.walk([&](Operation *op) {
      if (isProduction(op))
        producer.branches.insert(op);
    });
    if (producer.branches.empty() || countConsumers(kernel))
      return;
    auto options =
        remark::RemarkOpts::name("roles").category("tile-specialize-warps");
    if (Operation *obstacle = findObstacle()) {
      remark::missed(obstacle->getLoc(), options)
          << remark::reason("the copies cannot run ahead, as a producer would "
                            "have to repeat this");
      return;
    }
    remark::passed(kernel.getLoc(), options)
        << remark::reason("a producer runs the copies ahead");
    kernel.walk([&](Operation *op) {
      if (int64_t count = countTakers(op);
          op->hasAttr(TileGPUDialect::RelayAttrName) && count > 0 &&
          count <= RelayWarps * WarpSize && count % WarpSize == 0)
        relays.try_emplace(count, facts, consumers + WarpSize)
            .first->second.branches.insert(op);
    });
    // Two kinds would want the same warps. The wider one has more to gain.
    while (!relays.empty() && relays.rbegin()->second.find())
      relays.erase(std::prev(relays.end()));
    rewrite();
  }

private:
  Operation *findObstacle() {
    // One more warpgroup would change what these see.
    Operation *obstacle = nullptr;
    kernel.walk([&](Operation *op) {
      auto indexed = dyn_cast<IndexedOpInterface>(op);
      if (isa<AsmOp>(op) || joinsCluster(op) ||
          (isa<CopyInOp>(op) &&
           !producer.branches.contains(op->getParentOp())) ||
          (indexed && llvm::any_of(indexed.getExprList(), [&](Expr expr) {
             return expr.contains(
                 BuiltinSymbol{Builtin::Block}.get(op->getContext()));
           })))
        obstacle = op;
    });
    if (consumers + WarpgroupSize > TargetDescription::of(kernel).maxThreads)
      obstacle = kernel;
    return obstacle ? obstacle : producer.find();
  }

  /// Has the threads that meet `conditions` run `slice`.
  void assign(Slice &slice, SmallVector<Expr> conditions) {
    IfOp branch = builder.branch(builder.test({std::move(conditions), {}}));
    builder.setInsertionPointToStart(&branch.getThenRegion().front());
    slice.copy(builder, kernel.getBody().front());
    builder.setLoc(kernel.getLoc());
    builder.setInsertionPointToStart(&branch.getElseRegion().front());
    moved.append(slice.branches.begin(), slice.branches.end());
  }

  void rewrite() {
    Block &body = kernel.getBody().front();
    SmallVector<Operation *> own = llvm::filter_to_vector(
        llvm::make_pointer_range(body.without_terminator()),
        [&](Operation *op) { return !isCommon(op); });
    builder.setInsertionPoint(body.getTerminator());
    IfOp roles = builder.branch(builder.test({{thread - consumers}, {}}));

    builder.setInsertionPointToStart(&roles.getThenRegion().front());
    RoleOp::create(builder, /*producer=*/true);
    assign(producer, {-thread + consumers});
    if (!relays.empty()) {
      auto &[count, slice] = *relays.rbegin();
      Expr number = thread - (consumers + WarpSize);
      assign(slice, {number, -number + (count - 1)});
    }

    builder.setInsertionPointToStart(&roles.getElseRegion().front());
    RoleOp::create(builder, /*producer=*/false);
    for (Operation *op : own)
      op->moveBefore(roles.getElseRegion().front().getTerminator());
    for (Operation *op : moved)
      op->erase();
    kernel.setThreads(ArrayRef(consumers + WarpgroupSize));
    kernel->setAttr(TileGPUDialect::ProducersAttrName,
                    builder.getI64IntegerAttr(WarpgroupSize));
    eraseDeadOps(kernel);
  }

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  int64_t consumers;
  Expr thread;
  Slice producer;
  /// By their threads.
  std::map<int64_t, Slice> relays;
  SmallVector<Operation *> moved;
};

struct SpecializeWarpsPass
    : KernelPass<impl::SpecializeWarpsPassBase<SpecializeWarpsPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (kernel.isThreadLevel() && kernel.getThreads()->size() == 1)
      Specializer(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile::gpu
