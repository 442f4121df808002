// --tile-pipeline
//
// With S stages, turn i of the loop uses stage i mod S, and it becomes:
//
//   barrier
//   for i in 0 to S - 1: start the copies of turn i, if there is one; commit
//   for i: wait until S - 2 groups are pending; barrier
//          start the copies of turn i + S - 1, if there is one; commit
//          the rest of the turn
//
// The one barrier shows each thread the copies of the others, and tells it that
// all are done with the stage that it fills next.

#include "Address.h"
#include "Owners.h"
#include "Turns.h"

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/Memory.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile::gpu {

#define GEN_PASS_DEF_PIPELINEPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

static auto getRemark() {
  return remark::RemarkOpts::name("pipeline").category("tile-pipeline");
}

static DeclareOp getBuffer(WriteOp op) {
  return getRoot(op.getPointer()).getDefiningOp<DeclareOp>();
}

static Value getYielded(Region &region, Value result) {
  return region.front().back().getOperand(
      cast<OpResult>(result).getResultNumber());
}

namespace {
/// What one copy moves: so many lanes along an axis.
struct Run {
  int64_t axis = 0, width = 0;
};

class Pipeliner : Turns {
public:
  explicit Pipeliner(ForOp loop)
      : Turns(loop), loop(loop), kernel(loop->getParentOfType<KernelOp>()),
        facts(kernel), builder(loop) {}

  void run(ArrayRef<WriteOp> candidates) {
    StringRef ofLoop = findLoopObstacle();
    for (WriteOp op : candidates)
      if (StringRef reason = ofLoop.empty() ? findObstacle(op) : ofLoop;
          reason.empty())
        writes.push_back(op);
      else
        explain(op, reason);
    stages = writes.empty() ? 0 : chooseStages();
    for (WriteOp op : writes)
      if (stages < 2)
        explain(op, "it can have only one stage");
      else
        remark::passed(op.getLoc(), getRemark())
            << remark::reason("the operand has {0} stages", stages);
    if (stages >= 2)
      rewrite();
  }

private:
  static void explain(WriteOp op, StringRef reason) {
    // A result on its way out is no operand.
    if (llvm::any_of(getBuffer(op)->getUsers(), llvm::IsaPred<CopyOutOp>))
      return;
    remark::missed(op.getLoc(), getRemark())
        << remark::reason("the operand is not copied ahead, as {0}", reason);
  }

  StringRef findLoopObstacle() {
    // A barrier shows that all threads take the same turns.
    if (!loop.getStep().asConstant().value_or(0) || loop.isParallel() ||
        loop.getBody().getOps<BarrierOp>().empty() || countConsumers(kernel))
      return "its loop has no constant step, or no barrier of all threads";
    WalkResult result = loop.getBody().walk([&](Operation *op) {
      if (auto write = dyn_cast<WriteOp>(op))
        return WalkResult(
            success(write.getPointer().getType().getSpace() != Space::Global));
      auto barrier = dyn_cast<BarrierOp>(op);
      return WalkResult(success(
          (barrier && !barrier.getCluster()) || isPure(op) ||
          isa<ReadOp, DeclareOp, ForOp, IfOp, YieldOp, ShuffleOp, MmaOp,
              LdmatrixOp, StmatrixOp, WaitOp, ArriveOp, CopyInOp, WgmmaOp>(
              op) ||
          (isa<WgmmaWaitOp>(op) && cast<WgmmaWaitOp>(op).getPending() == 0)));
    });
    return result.wasInterrupted()
               ? "its loop has other effects, which might change what it reads"
               : "";
  }

  bool isAwaitedInTurn(Operation *product) {
    return loop->isAncestor(product) &&
           isa<WgmmaWaitOp>(product->getNextNode());
  }

  std::optional<int64_t> getStatedStages() {
    auto stated =
        kernel->getAttrOfType<IntegerAttr>(TileGPUDialect::StagesAttrName);
    return stated ? std::optional(stated.getInt()) : std::nullopt;
  }

  StringRef findObstacle(WriteOp op) {
    // Each turn must overwrite all that the last one wrote.
    if (op.getMask() ||
        llvm::any_of(op.getIndices(),
                     [&](Value index) {
                       return isInside(index) && !getConstant(index);
                     }) ||
        llvm::any_of(op.getConditions(), [](Expr condition) {
          return condition.contains(ExprKind::Axis);
        }))
      return "its place in the buffer varies";
    auto address = op.getPointer().getDefiningOp<AddressOp>();
    SmallVector<Operation *> accesses;
    if (!address || isInside(address) || getBuffer(op).getAt() ||
        !llvm::all_of(getBuffer(op)->getUsers(),
                      [&](Operation *user) {
                        return user == address ||
                               (isa<WgmmaOp>(user) && isAwaitedInTurn(user));
                      }) ||
        failed(findAccesses(getBuffer(op), accesses)) ||
        llvm::any_of(
            address->getUsers(),
            [&](Operation *user) { return !loop->isAncestor(user); }) ||
        llvm::any_of(accesses, [&](Operation *access) {
          return access != op &&
                 (!isa<ReadOp, LdmatrixOp, WgmmaOp>(access) ||
                  !op->isBeforeInBlock(
                      op->getBlock()->findAncestorOpInBlock(*access)));
        }))
      return "its buffer has a place already, or other uses";
    return findObstacle(op, op.getValue());
  }

  /// `value` is what `write` gets on some path.
  StringRef findObstacle(WriteOp write, Value value) {
    constexpr StringLiteral Late = "its address depends on the turn before";
    if (auto branch = value.getDefiningOp<IfOp>(); branch && isInside(value)) {
      for (Region &region : branch->getRegions())
        if (StringRef reason = findObstacle(write, getYielded(region, value));
            !reason.empty())
          return reason;
      return isKnownAhead(branch.getCondition()) ? "" : Late;
    }
    auto read = value.getDefiningOp<ReadOp>();
    if (!read || !isInside(value) ||
        read.getPointer().getType().getSpace() != Space::Global)
      return "it is computed";
    if (read.getMask() || (read.getOther() && !isZero(read.getOther())) ||
        llvm::any_of(facts.importExprs(read),
                     [&](Expr expr) { return readsTile(expr); }))
      return "it has a mask or indices in a tile, or a fill other than 0";
    if (!isKnownAhead(value))
      return Late;
    Run &best = runs[{write, read}];
    for (int64_t axis : llvm::seq<int64_t>(getRank(value.getType())))
      if (int64_t width = std::min(getVectorWidth(facts, read, axis, 16),
                                   getVectorWidth(facts, write, axis, 16));
          width > best.width)
        best = {axis, width};
    return best.width * getElementBytes(value.getType()) < 4
               ? "it has no aligned runs of 4 bytes"
               : "";
  }

  bool readsTile(Expr expr) {
    return expr.contains([&](Expr part) {
      return part.is(ExprKind::Variable) &&
             isa<TileType>(facts.getValue(part).getType());
    });
  }

  /// As many as fit, up to four. If three leave room for a second program on
  /// the core, that room stays free.
  int64_t chooseStages() {
    constexpr int64_t Most = 4, Wanted = 3, Reserve = 1024;
    int64_t turn = 0, used = Reserve;
    for (WriteOp op : writes)
      turn += int64_t(*getBuffer(op).getBytes());
    bool isOpenEnded = false;
    kernel.walk([&](DeclareOp op) {
      if (op.getSpace() != Space::Shared)
        return;
      isOpenEnded |= op.getIsDynamic();
      used += int64_t(llvm::alignTo(
          std::min<uint64_t>(op.getBytes().value_or(0), INT32_MAX),
          SwizzledShape::Alignment));
    });
    auto fit = [&](int64_t programs) {
      return 1 + (TargetDescription::of(kernel).sharedBytes / programs - used) /
                     turn;
    };
    if (std::optional<int64_t> stated = getStatedStages())
      return std::min(*stated, fit(1));
    return isOpenEnded ? 1 : std::min(fit(fit(2) >= Wanted ? 2 : 1), Most);
  }

  void emitIf(ArrayRef<Expr> conditions, function_ref<void()> fill) {
    OpBuilder::InsertionGuard guard(builder);
    if (!conditions.empty())
      builder.setInsertionPointToStart(
          &builder.branch(builder.test(facts.toIndexing(conditions)))
               .getThenRegion()
               .front());
    fill();
  }

  /// Adds what no turn changes before the loop, and last what sets the copies
  /// of a thread apart. Most of the sum is then shared.
  Address locateSource(Value pointer, Expr offset,
                       function_ref<Value(Value)> map) {
    for (AdvanceOp advance;
         isInside(pointer) && (advance = pointer.getDefiningOp<AdvanceOp>());
         pointer = advance.getPointer())
      offset = offset + facts.importExprs(advance).front();
    if (isInside(pointer))
      return splitAddress(builder, facts, map(pointer), offset, map);
    offset = facts.simplify(offset);
    Expr fixed = builder.expr(0), moving = fixed;
    for (Expr term : offset.getTerms())
      if (term.contains([&](Expr part) {
            return part.is(ExprKind::Variable) &&
                   isInside(facts.getValue(part));
          }))
        moving = moving + term;
      else if (Facts::variesInLaunch(term))
        fixed = fixed + term;
    pointer = TileBuilder(start).advance(pointer, facts.toIndexing(fixed));
    pointer = splitAddress(builder, facts, pointer, moving, map).pointer;
    return splitAddress(builder, facts, pointer, offset - fixed - moving);
  }

  /// Where the read's own facts hold, as that turn will come.
  void emitCopies(WriteOp write, Value value, Value target, IRMapping later) {
    auto map = [&](Value one) { return computeAhead(builder, one, later); };
    if (auto branch = value.getDefiningOp<IfOp>()) {
      IfOp copy = builder.branch(map(branch.getCondition()));
      OpBuilder::InsertionGuard guard(builder);
      for (auto [from, to] :
           llvm::zip(branch->getRegions(), copy->getRegions())) {
        builder.setInsertionPointToStart(&to.front());
        emitCopies(write, getYielded(from, value), target, later);
      }
      return;
    }
    auto read = value.getDefiningOp<ReadOp>();
    Run run = runs.at({write, read});
    SmallVector<int64_t> counts = getLanes(value.getType());
    counts[run.axis] /= run.width;
    SmallVector<Expr> from = facts.importExprs(read),
                      shape = toExprs(builder.getContext(), counts);
    Expr to = facts.importExprs(write).front();
    facts.setAxes({});
    for (int64_t number : llvm::seq(llvm::product_of(counts))) {
      SmallVector<Expr> lane = unravel(builder.expr(number), shape);
      if (!lane.empty())
        lane[run.axis] = lane[run.axis] * run.width;
      auto atLane = [&](Expr expr) {
        return expr.substitute(ExprKind::Axis, lane);
      };
      Indexing conditions = facts.toIndexing(
          llvm::map_to_vector(ArrayRef(from).drop_front(), atLane));
      llvm::transform(conditions.indices, conditions.indices.begin(), map);
      Value mask = from.size() > 1 ? builder.test(conditions) : Value();
      Address first = locateSource(read.getPointer(), atLane(from[0]), map),
              second = splitAddress(builder, facts, target, atLane(to), map);
      AsyncCopyOp::create(builder, first.pointer, first.offset, second.pointer,
                          second.offset,
                          run.width * getElementBytes(value.getType()), mask);
    }
  }

  Value getStage(WriteOp write, Value pointer, Expr turn) {
    int64_t size = SwizzledShape::of(getBuffer(write))->getStageSize();
    return builder.advance(pointer, facts.toIndexing(mod(turn, stages) * size));
  }

  /// Starts the copies of the turn with this number, if the loop has it.
  void startTurn(Expr turn) {
    Expr counter = facts.simplify(bounds[0] + turn * bounds[2]);
    emitIf(hasTurn(bounds, counter), [&] {
      IRMapping later;
      later.map(loop.getCounter(), builder.index(facts.toIndexing(counter)));
      for (WriteOp write : writes) {
        builder.setLoc(write.getLoc());
        emitIf(ArrayRef(facts.importExprs(write)).drop_front(), [&] {
          emitCopies(write, write.getValue(),
                     getStage(write, write.getPointer(), turn), later);
        });
      }
    });
    builder.setLoc(loop.getLoc());
    AsyncCommitOp::create(builder);
  }

  void rewrite() {
    bounds = facts.importExprs(loop);
    facts.setAxes({});
    Expr turn = facts.simplify(
        floorDiv(facts.import(loop.getCounter()) - bounds[0], bounds[2]));
    Block &body = loop.getBody().front();
    start = BarrierOp::create(builder);
    builder.moveTo(&body.front());
    for (WriteOp write : writes) {
      SwizzledShape shape = *SwizzledShape::of(getBuffer(write));
      shape.stages = stages;
      getBuffer(write).getResult().setType(shape.getType());
      Value stage = getStage(write, write.getPointer(), turn);
      write.getPointer().replaceUsesWithIf(stage, [&](OpOperand &use) {
        return use.getOwner() != write &&
               use.getOwner() != stage.getDefiningOp();
      });
      // A product names its stage right after the buffer.
      for (OpOperand &use : getBuffer(write)->getUses())
        if (isa<WgmmaOp>(use.getOwner()))
          use.getOwner()->setOperand(
              use.getOperandNumber() + 1,
              builder.index(facts.toIndexing(mod(turn, stages))));
    }

    // With nothing else written, the new barriers do for all of the old ones.
    bool writesMore =
        body.walk([&](Operation *op) {
              return WalkResult(success(
                  !isa<WriteOp, StmatrixOp>(op) ||
                  llvm::is_contained(writes, op) ||
                  (isa<WriteOp>(op) &&
                   getPointer(op).getType().getSpace() == Space::Register)));
            })
            .wasInterrupted();
    SmallVector<BarrierOp> old(body.getOps<BarrierOp>());
    AsyncWaitOp::create(builder, stages - 2);
    BarrierOp::create(builder);
    startTurn(turn + (stages - 1));

    builder.moveTo(loop);
    builder.loop({toExprs(builder.getContext(), {0, stages - 1, 1}), {}}, {},
                 [&](Value number, ValueRange) {
                   startTurn(facts.import(number));
                   return SmallVector<Value>();
                 });
    if (!writesMore) {
      llvm::for_each(old, [](BarrierOp op) { op.erase(); });
      builder.setInsertionPointAfter(loop);
      BarrierOp::create(builder);
    }
    llvm::for_each(writes, [](WriteOp op) { op.erase(); });
  }

  ForOp loop;
  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  SmallVector<WriteOp> writes;
  DenseMap<std::pair<Operation *, Operation *>, Run> runs;
  SmallVector<Expr> bounds;
  /// The first of what comes before the loop.
  Operation *start = nullptr;
  int64_t stages = 0;
};

struct PipelinePass : KernelPass<impl::PipelinePassBase<PipelinePass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    // Groups are counted for the whole thread, so those that it has stay alone.
    if (kernel.walk([](AsyncCopyOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      return success();
    bool hasCandidates = false;
    kernel.walk([&](ForOp loop) {
      SmallVector<WriteOp> candidates;
      for (WriteOp op : loop.getBody().getOps<WriteOp>())
        if (auto shape = SwizzledShape::of(getRoot(op.getPointer()));
            shape && shape->stages == 1)
          candidates.push_back(op);
      hasCandidates |= !candidates.empty();
      if (!candidates.empty())
        Pipeliner(loop).run(candidates);
    });
    if (hasCandidates)
      eraseDeadOps(kernel);
    else if (!kernel.walk([](CopyInOp) { return WalkResult::interrupt(); })
                  .wasInterrupted())
      remark::missed(kernel.getLoc(), getRemark()) << remark::reason(
          "nothing is copied ahead, as no loop loads an operand of a wgmma, an "
          "mma or a large fma product");
    return success();
  }
};
} // namespace

} // namespace tile::gpu
