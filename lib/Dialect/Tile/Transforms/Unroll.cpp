// --tile-unroll: decides on every loop first, and then copies from the inside
// out.

#include "tile/Analysis/Facts.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/Limits.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Remarks.h"

namespace tile {

#define GEN_PASS_DEF_UNROLLPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

/// Without a hint: the most iterations, and the most work that their copies may
/// be, counting each lane of each op.
constexpr uint64_t DefaultTrips = 3, DefaultWork = 512;

/// Whether the bounds of a loop over groups of iterations stay far from
/// overflow, and from the limit on expressions.
static bool canGroup(ForOp loop, uint64_t copies) {
  int nodes = 0;
  return llvm::all_of(loop.getExprList(), [&](Expr bound) {
    return !bound.contains([&](Expr part) {
      return ++nodes > 64 || llvm::AbsoluteValue(part.getValue()) >
                                 (uint64_t(1) << 61) / copies;
    });
  });
}

namespace {
struct Decision {
  ForOp loop;
  uint64_t copies;
  /// Whether the copies are all the iterations.
  bool isFull;
};

class Planner {
public:
  Planner(KernelOp kernel, bool usesDefaults)
      : facts(kernel), usesDefaults(usesDefaults) {}

  struct Size {
    uint64_t ops = 0, work = 0;
  };

  /// The size of `op` once it is unrolled. Decisions come inner loops first.
  FailureOr<Size> visit(Operation *op) {
    Size size{1, 1};
    for (Type type : op->getResultTypes())
      if (isa<TileType>(type))
        size.work = std::min<uint64_t>(countLanes(type).value_or(INT64_MAX),
                                       limits::KernelOps);
    size_t firstInner = decisions.size();
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps()) {
        FailureOr<Size> part = visit(&inner);
        if (failed(part))
          return failure();
        size = {size.ops + part->ops, size.work + part->work};
        // Stop at the loop that tips the total over, and not at the kernel.
        if (size.ops > limits::KernelOps && decisions.size() > firstInner)
          return emitTooLarge(decisions.back().loop);
      }
    auto loop = dyn_cast<ForOp>(op);
    return loop ? decide(loop, size) : size;
  }

  SmallVector<Decision> decisions;

private:
  static LogicalResult emitTooLarge(ForOp loop) {
    return emitError(loop.getLoc())
           << "unrolling takes the kernel past the limit of "
           << limits::KernelOps << " ops";
  }

  std::optional<uint64_t> countTrips(ForOp loop) {
    SmallVector<Expr> bounds = facts.importExprs(loop);
    std::optional<int64_t> span =
        facts.simplify(bounds[1] - bounds[0]).asConstant();
    std::optional<int64_t> step = facts.simplify(bounds[2]).asConstant();
    if (!span || !step)
      return std::nullopt;
    // The algebra wraps, and constant bounds may be further apart than that.
    __int128 distance = *span;
    if (bounds[0].asConstant() && bounds[1].asConstant())
      distance = __int128(bounds[1].getValue()) - bounds[0].getValue();
    if (*step == 0 || distance == 0 || (distance < 0) != (*step < 0))
      return 0;
    return (distance - (*step < 0 ? -1 : 1)) / *step + 1;
  }

  FailureOr<Size> decide(ForOp loop, Size body) {
    LoopHintAttr hint = loop.getHintAttr();
    if (loop.isParallel() || (hint ? hint.getCount() == 1 : !usesDefaults))
      return body;
    std::optional<uint64_t> trips = countTrips(loop);
    if (!hint && (!trips || *trips > DefaultTrips ||
                  (*trips > 1 && *trips * body.work > DefaultWork)))
      return body;
    if (!trips && hint.unrollsFully())
      return body;

    uint64_t factor = hint ? hint.getCount() : 0;
    bool isFull = trips && (!factor || *trips <= factor);
    // A partial unrolling keeps the loop too, for the last iterations.
    uint64_t copies = isFull ? *trips : factor, total = copies + !isFull;
    if (llvm::SaturatingMultiply(total, body.ops) > limits::KernelOps)
      return emitTooLarge(loop);
    if (!isFull && !canGroup(loop, copies))
      return body;
    decisions.push_back({loop, copies, isFull});
    return Size{total * body.ops, total * body.work};
  }

  Facts facts;
  bool usesDefaults;
};
} // namespace

/// Copies the body of `loop` for `count` iterations, the first at `first`.
static SmallVector<Value> emitIterations(TileBuilder &builder, ForOp loop,
                                         const Indexing &first, uint64_t count,
                                         ValueRange inits) {
  Block &body = loop.getBody().front();
  SmallVector<Value> carried(inits);
  for (int64_t number : llvm::seq<int64_t>(count)) {
    IRMapping mapping;
    mapping.map(loop.getRegionIterArgs(), carried);
    mapping.map(Value(loop.getCounter()),
                builder.index({{first.exprs[0] + loop.getStep() * number},
                               first.indices}));
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping);
    carried = llvm::map_to_vector(
        body.getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookupOrDefault(value); });
  }
  return carried;
}

static void unroll(Decision decision) {
  ForOp loop = decision.loop;
  // A declaration is one buffer, however often it runs. But each thread that
  // shares in a parallel loop needs the registers of that loop to itself.
  loop.walk([&](DeclareOp declare) {
    auto outer = declare->getParentOfType<ForOp>();
    while (outer != loop && !outer.isParallel())
      outer = outer->getParentOfType<ForOp>();
    if (outer == loop || declare.getSpace() != Space::Register)
      declare->moveBefore(loop);
  });
  TileBuilder builder(loop);
  Indexing bounds = Indexing::of(loop);
  if (decision.isFull) {
    loop.replaceAllUsesWith(emitIterations(builder, loop, bounds,
                                           decision.copies, loop.getInits()));
    return loop.erase();
  }

  // The new loop takes the whole groups of iterations, whatever the step's
  // sign.
  Expr stride = loop.getStep() * int64_t(decision.copies);
  Expr groups = max(floorDiv(loop.getTo() - loop.getFrom(), stride), 0);
  bounds.exprs[1] = loop.getFrom() + groups * stride;
  bounds.exprs[2] = stride;
  ForOp main = builder.loop(
      bounds, loop.getInits(), [&](Value counter, ValueRange carried) {
        Indexing first = Indexing::of(loop);
        first.exprs = {first.getVariable(counter)};
        return emitIterations(builder, loop, first, decision.copies, carried);
      });
  auto done = LoopHintAttr::get(loop.getContext(), LoopHintKind::Unroll, 1);
  main.setHintAttr(done);
  if (bounds.exprs[1] == loop.getTo()) {
    loop.replaceAllUsesWith(main.getResults());
    return loop.erase();
  }
  bounds.exprs = {bounds.exprs[1], loop.getTo(), loop.getStep()};
  bounds.applyTo(loop);
  loop.getInitsMutable().assign(main.getResults());
  loop.setHintAttr(done);
}

/// Says why a loop that is left still asks to be unrolled, if it does.
static WalkResult explainSkip(ForOp loop) {
  LoopHintAttr hint = loop.getHintAttr();
  if (!hint || loop.isParallel() || hint.getCount() == 1)
    return WalkResult::advance();
  if (hint.getKind() == LoopHintKind::UnrollHere)
    return emitError(loop.getLoc(),
                     "'unroll here' needs a constant trip count");
  remark::missed(loop.getLoc(),
                 remark::RemarkOpts::name("unroll").category("tile-unroll"))
      << remark::reason(hint.unrollsFully() ? "the trip count is not constant"
                                            : "the bounds are too large");
  return WalkResult::advance();
}

namespace {
struct UnrollPass : KernelPass<impl::UnrollPassBase<UnrollPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Bound; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    // The copies of a loop can make the bounds of inner ones constant. Each
    // round leaves a shallower nest of loops that wait, so this ends.
    for (bool isFirst = true;; isFirst = false) {
      Planner planner(kernel, /*usesDefaults=*/isFirst);
      if (failed(planner.visit(kernel)))
        return failure();
      if (planner.decisions.empty())
        return failure(kernel.walk(explainSkip).wasInterrupted());
      llvm::for_each(planner.decisions, unroll);
      foldOps(kernel);
    }
  }
};
} // namespace

} // namespace tile
