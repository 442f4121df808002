// --tile-specialize-warps
//
// The producer is a slice of the kernel: the statements in which thread 0
// starts copies, and all that they depend on. It runs them in the same order as
// before, and only the mbarriers hold it back. So it is ahead by as many stages
// as each ring has, in loops of any shape, and the loops need no prologue.

#include "tile/Analysis/Memory.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Remarks.h"

namespace tile::gpu {

#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

/// Whether `op` is a branch in which thread 0 alone only waits and copies in.
static bool isProduction(Operation *op) {
  auto branch = dyn_cast<IfOp>(op);
  auto test = branch ? branch.getCondition().getDefiningOp<TestOp>() : TestOp();
  if (!test || op->getNumResults() ||
      !branch.getElseRegion().front().without_terminator().empty())
    return false;
  Region &body = branch.getThenRegion();
  return test.getConditions() ==
             SmallVector<Expr>{
                 -BuiltinSymbol{Builtin::Thread}.get(op->getContext())} &&
         !body.getOps<CopyInOp>().empty() &&
         llvm::all_of(body.getOps(), llvm::IsaPred<CopyInOp, WaitOp, YieldOp>);
}

namespace {
class Specializer {
public:
  explicit Specializer(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        builder(kernel.getLoc(), kernel.getContext()) {}

  void run() {
    kernel.walk([&](Operation *op) {
      if (isProduction(op))
        productions.insert(op);
    });
    if (productions.empty() || countConsumers(kernel))
      return;
    auto options =
        remark::RemarkOpts::name("roles").category("tile-specialize-warps");
    if (Operation *obstacle = findSlice()) {
      remark::missed(obstacle->getLoc(), options)
          << remark::reason("the copies cannot run ahead, as a producer would "
                            "have to repeat this");
      return;
    }
    remark::passed(kernel.getLoc(), options)
        << remark::reason("a producer runs the copies ahead");
    rewrite();
  }

private:
  /// Both roles see these, so they stay in front. Scratch buffers go with the
  /// consumers, between whose barriers they can share bytes.
  bool isCommon(Operation *op) {
    if (auto declare = dyn_cast<DeclareOp>(op);
        declare && declare.getSpace() == Space::Shared &&
        !declare.getIsDynamic() && !SwizzledShape::of(declare))
      return false;
    return op->getParentOp() == kernel && isa<DeclareOp, MbarriersOp>(op) &&
           op->getNumOperands() == 0;
  }

  static bool isPrivate(Value root) {
    auto declare = root ? root.getDefiningOp<DeclareOp>() : DeclareOp();
    return declare && declare.getSpace() == Space::Register;
  }

  /// Whether no write of the kernel can change what `op` reads.
  bool isConstant(ReadOp op) {
    Value root = getRoot(op.getPointer());
    return isa_and_present<BlockArgument>(root) &&
           !kernel
                .walk([&](Operation *other) {
                  Value target = isStore(other)          ? other->getOperand(1)
                                 : isa<CopyOutOp>(other) ? other->getOperand(0)
                                                         : Value();
                  return WalkResult(success(
                      target ? facts.decide(getDistinctness(
                                   kernel, root, getRoot(target))) == true
                             : !isa<AsmOp>(other)));
                })
                .wasInterrupted();
  }

  /// Adds `op`, with no result, and the statements around it. Gives any op that
  /// a producer cannot run.
  Operation *need(Operation *op) {
    if (op == kernel || isCommon(op) || !ops.insert(op).second)
      return nullptr;
    if (auto loop = dyn_cast<ForOp>(op)) {
      llvm::append_range(pending, loop.getIndices());
    } else if (isa<WhileOp>(op)) {
      pending.push_back(op->getResult(0));
    } else if (productions.contains(op)) {
      for (Operation &inner : op->getRegion(0).getOps())
        llvm::append_range(pending, inner.getOperands());
      return need(op->getParentOp());
    } else if (auto read = dyn_cast<ReadOp>(op)) {
      // A register needs all that is written to it.
      SmallVector<Operation *> accesses;
      Value root = getRoot(read.getPointer());
      if (isPrivate(root) ? failed(findAccesses(root, accesses))
                          : !isConstant(read))
        return op;
      for (Operation *access : accesses)
        if (Operation *obstacle = isa<ReadOp>(access) ? nullptr : need(access))
          return obstacle;
    } else if (isa<WriteOp>(op)
                   ? !isPrivate(getRoot(op->getOperand(1)))
                   : !isa<IfOp>(op) && (!isPure(op) || op->getNumRegions())) {
      return op;
    }
    if (auto indexed = dyn_cast<IndexedOpInterface>(op))
      if (llvm::any_of(indexed.getExprList(), dependsOnThread))
        return op;
    if (!isa<LoopLikeOpInterface>(op))
      llvm::append_range(pending, op->getOperands());
    return need(op->getParentOp());
  }

  static bool dependsOnThread(Expr expr) {
    return expr.contains([](Expr part) {
      std::optional<BuiltinSymbol> symbol = BuiltinSymbol::match(part);
      return symbol && symbol->kind == Builtin::Thread;
    });
  }

  Operation *findSlice() {
    // One more warpgroup would change what these see.
    Operation *obstacle = nullptr;
    kernel.walk([&](Operation *op) {
      auto indexed = dyn_cast<IndexedOpInterface>(op);
      if (isa<AsmOp, AllGatherOp>(op) ||
          (isa<CopyInOp>(op) && !productions.contains(op->getParentOp())) ||
          (indexed && llvm::any_of(indexed.getExprList(), [&](Expr expr) {
             return expr.contains(
                 BuiltinSymbol{Builtin::Block}.get(op->getContext()));
           })))
        obstacle = op;
    });
    if (kernel.getCluster() || kernel.getThreads()->front() + WarpgroupSize >
                                   TargetDescription::of(kernel).maxThreads)
      obstacle = kernel;
    for (Operation *op : productions)
      obstacle = obstacle ? obstacle : need(op);
    while (!obstacle && !pending.empty()) {
      Value value = pending.pop_back_val();
      if (!values.insert(value).second)
        continue;
      auto argument = dyn_cast<BlockArgument>(value);
      Operation *op =
          argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
      obstacle = need(op);
      if (op == kernel || !isStatement(op) ||
          (isa<ForOp>(op) && value == cast<ForOp>(op).getCounter()))
        continue;
      unsigned position = argument ? argument.getArgNumber() - isa<ForOp>(op)
                                   : cast<OpResult>(value).getResultNumber();
      pending.push_back(op->getResult(position));
      for (Region &region : op->getRegions())
        pending.push_back(region.front().back().getOperand(position));
      if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
        pending.push_back(loop.getInits()[position]);
    }
    return obstacle;
  }

  /// Those of `all`, one for each result of `statement`, that the slice needs.
  SmallVector<Value> select(Operation *statement, ValueRange all) {
    SmallVector<Value> kept;
    for (auto [result, value] : llvm::zip_equal(statement->getResults(), all))
      if (values.contains(result))
        kept.push_back(value);
    return kept;
  }
  SmallVector<Value> lookup(ValueRange old) {
    return llvm::map_to_vector(
        old, [&](Value value) { return copies.lookupOrDefault(value); });
  }

  void copyStatement(Operation *op) {
    SmallVector<Value> results = select(op, op->getResults());
    Operation *made = nullptr;
    if (auto loop = dyn_cast<ForOp>(op)) {
      made =
          ForOp::create(builder, loop.getExprList(), lookup(loop.getIndices()),
                        lookup(select(op, loop.getInits())));
      copies.map(loop.getCounter(), cast<ForOp>(made).getCounter());
    } else if (isa<WhileOp>(op)) {
      made = WhileOp::create(builder, lookup(select(op, op->getOperands())));
    } else {
      made = IfOp::create(builder, ValueRange(results).getTypes(),
                          lookup(op->getOperands()).front());
    }
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
      copies.map(select(op, loop.getRegionIterArgs()),
                 cast<LoopLikeOpInterface>(made).getRegionIterArgs());
    copies.map(results, made->getResults());
    OpBuilder::InsertionGuard guard(builder);
    for (auto [from, to] :
         llvm::zip_equal(op->getRegions(), made->getRegions())) {
      builder.setInsertionPointToEnd(&to.front());
      copySlice(from.front());
      YieldOp::create(builder,
                      lookup(select(op, from.front().back().getOperands())));
    }
  }

  void copySlice(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (!ops.contains(&op))
        continue;
      builder.setLoc(op.getLoc());
      if (productions.contains(&op))
        for (Operation &inner : op.getRegion(0).front().without_terminator())
          builder.clone(inner, copies);
      else if (isStatement(&op))
        copyStatement(&op);
      else
        builder.clone(op, copies);
    }
  }

  void rewrite() {
    Block &body = kernel.getBody().front();
    int64_t consumers = kernel.getThreads()->front();
    Expr thread = BuiltinSymbol{Builtin::Thread}.get(kernel.getContext());
    SmallVector<Operation *> own = llvm::filter_to_vector(
        llvm::make_pointer_range(body.without_terminator()),
        [&](Operation *op) { return !isCommon(op); });
    builder.setInsertionPoint(body.getTerminator());
    IfOp roles = builder.branch(builder.test({{thread - consumers}, {}}));

    builder.setInsertionPointToStart(&roles.getThenRegion().front());
    RoleOp::create(builder, /*producer=*/true);
    IfOp first = builder.branch(builder.test({{-thread + consumers}, {}}));
    builder.setInsertionPointToStart(&first.getThenRegion().front());
    copySlice(body);

    builder.setLoc(kernel.getLoc());
    builder.setInsertionPointToStart(&roles.getElseRegion().front());
    RoleOp::create(builder, /*producer=*/false);
    for (Operation *op : own)
      op->moveBefore(roles.getElseRegion().front().getTerminator());
    for (Operation *op : productions)
      op->erase();
    kernel.setThreads(ArrayRef(consumers + WarpgroupSize));
    kernel->setAttr(TileGPUDialect::ProducersAttrName,
                    builder.getI64IntegerAttr(WarpgroupSize));
    eraseDeadOps(kernel);
  }

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  llvm::SmallSetVector<Operation *, 4> productions;
  /// The slice, and what is still to join it.
  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> pending;
  IRMapping copies;
};

struct SpecializeWarpsPass
    : KernelPass<impl::SpecializeWarpsPassBase<SpecializeWarpsPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    Specializer(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile::gpu
