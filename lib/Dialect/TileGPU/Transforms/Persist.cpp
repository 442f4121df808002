// --tile-persist

#include "tile/Analysis/Steps.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"

namespace tile::gpu {

#define GEN_PASS_DEF_PERSISTPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

/// Programs in row-major order would all read the same few rows of one operand,
/// and all of the other. This walks down bands of rows instead, so that those
/// which run together cover a square, whose operands stay in the cache.
static Expr walkInBands(Expr number, Expr rows, Expr columns) {
  constexpr int64_t BandRows = 16;
  Expr band = columns * BandRows, first = floorDiv(number, band) * BandRows,
       height = max(min(rows - first, BandRows), 1), place = mod(number, band);
  return (first + mod(place, height)) * columns + floorDiv(place, height);
}

namespace {
/// Works on the body of a kernel, or on one of its steps.
class Persister {
public:
  /// `count` programs run `body`.
  Persister(Facts &facts, Block &body, Expr count)
      : facts(facts), kernel(facts.getKernel()), body(body), count(count),
        cores(TargetDescription::of(kernel).cores),
        program(BuiltinSymbol{Builtin::Program}.get(kernel.getContext())) {}

  /// Gives the number of thread blocks.
  Expr run() {
    auto options = remark::RemarkOpts::name("persist").category("tile-persist");
    if (StringRef reason = findObstacle(); !reason.empty()) {
      remark::missed(kernel.getLoc(), options) << remark::reason(
          "each program keeps a block of its own, as {0}", reason);
      return count;
    }
    remark::passed(kernel.getLoc(), options)
        << remark::reason("{0} blocks take the programs in turn", cores);
    rewrite();
    return min(count, cores);
  }

private:
  StringRef findObstacle() {
    if (kernel->hasAttr(TileGPUDialect::PersistentAttrName))
      return "the kernel says so";
    if (!count)
      return "the kernel states no grid of one axis";
    // The hardware deals out uneven work better.
    bool isEven = true;
    body.walk([&](LoopLikeOpInterface loop) {
      auto counted = dyn_cast<ForOp>(*loop);
      isEven &= counted && llvm::none_of(facts.importExprs(counted),
                                         Facts::variesInLaunch);
    });
    if (!isEven)
      return "their work may differ";
    if (facts.decide(count - cores - 1) == false)
      return "there are no more of them than cores";
    return "";
  }

  /// The programs in a row of the result of a lone dot, if they have two axes.
  Expr findColumns() {
    Expr columns;
    int numDots = 0;
    body.walk([&](DotOp) { ++numDots; });
    body.walk([&](TensorLoadOp load) {
      for (Value index : load.getStart())
        facts.import(index).visit([&](Expr atom) {
          if (atom.is(ExprKind::Mod) && atom.getLhs() == program &&
              !Facts::variesInLaunch(atom.getRhs()))
            columns = atom.getRhs();
        });
    });
    return numDots == 1 && columns && divideTerms(count, columns).rest.is(0)
               ? columns
               : Expr();
  }

  void rewrite() {
    MLIRContext *context = kernel.getContext();
    Expr columns = findColumns(),
         size = BuiltinSymbol{Builtin::Grid}.get(context),
         oldSize = toExprs(kernel.getGridAttr()).front();
    if (Expr fits = -count + INT32_MAX;
        kernel.getExample() && facts.canRequire(fits))
      facts.require(fits);
    bool isNarrow = facts.prove(-count + INT32_MAX);

    SmallVector<Operation *> ops = llvm::filter_to_vector(
        llvm::make_pointer_range(body.without_terminator()),
        [](Operation *op) { return !isa<DeclareOp>(op); });
    TileBuilder builder(body.getTerminator());
    builder.setLoc(kernel.getLoc());
    ForOp loop =
        builder.loop({{program, count, builder.expr(cores)}, {}}, {},
                     [](Value, ValueRange) { return SmallVector<Value>(); });
    loop.setHintAttr(LoopHintAttr::get(context, LoopHintKind::Parallel, 0));
    Operation *end = loop.getBody().front().getTerminator();
    builder.setInsertionPoint(end);
    Value own = loop.getCounter();
    if (columns && isNarrow) {
      Indexing at;
      Expr number = walkInBands(at.getVariable(own),
                                divideTerms(count, columns).quotient, columns);
      at.exprs = {number};
      // As a plain integer it is computed once, and not in each use.
      own = builder.cast(builder.index(at), builder.getI32Type());
    }
    for (Operation *op : ops) {
      op->moveBefore(end);
      op->walk([&](IndexedOpInterface user) {
        Indexing at = Indexing::of(user);
        Expr number = at.getVariable(own);
        if (own != loop.getCounter())
          number = max(min(number, count - 1), 0);
        for (Expr &expr : at.exprs)
          expr = expr.substitute([&](Expr atom) {
            return atom == program ? number : atom == size ? oldSize : Expr();
          });
        at.applyTo(user);
      });
    }
  }

  Facts &facts;
  KernelOp kernel;
  Block &body;
  Expr count;
  int64_t cores;
  Expr program;
};

struct PersistPass : KernelPass<impl::PersistPassBase<PersistPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (!kernel.walk([](TensorLoadOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      return success();
    Facts facts(kernel);
    SmallVector<Expr> grid = toExprs(kernel.getGridAttr()),
                      steps = toExprs(kernel.getStepsAttr());
    SmallVector<IfOp> branches = findStepBranches(facts);
    if (branches.empty()) {
      if (Expr blocks = Persister(facts, kernel.getBody().front(),
                                  grid.size() == 1 ? grid.front() : Expr())
                            .run())
        kernel.setGridAttr(toArrayAttr(&getContext(), blocks));
      return success();
    }
    // The grid stays, as it only bounds the steps.
    for (auto [branch, count] : llvm::zip_equal(branches, steps))
      count = Persister(facts, branch.getThenRegion().front(), count).run();
    kernel.setStepsAttr(toArrayAttr(&getContext(), steps));
    return success();
  }
};
} // namespace

} // namespace tile::gpu
