// --tile-persist

#include "Pairs.h"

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

/// Those that take the programs in turn; 0 if the kernel wants none to.
static int64_t countBlocks(KernelOp kernel) {
  auto stated =
      kernel->getAttrOfType<IntegerAttr>(TileGPUDialect::PersistentAttrName);
  return stated ? int64_t(stated.getValue().getZExtValue())
                : TargetDescription::of(kernel).cores;
}

static bool hasTensorLoad(Block &block, bool isMulticast = false) {
  return block
      .walk([&](TensorLoadOp op) {
        return WalkResult(success(isMulticast && !op.getMulticast()));
      })
      .wasInterrupted();
}

/// Rounds the programs of a step up to whole pairs. The extra one does nothing.
static Expr padToPairs(Block &body, Expr count) {
  TileBuilder builder(&body.back());
  builder.setInsertionPointToStart(&body);
  IfOp branch = builder.branch(builder.test(
      {{isLess(BuiltinSymbol{Builtin::Program}.get(count.getContext()), count)},
       {}}));
  Block &inner = branch.getThenRegion().front();
  inner.getOperations().splice(inner.begin(), body.getOperations(),
                               std::next(branch->getIterator()),
                               std::prev(body.end()));
  return floorDiv(count + (PairSize - 1), PairSize) * PairSize;
}

namespace {
/// Works on the body of a kernel, or on one of its steps.
class Persister {
public:
  /// `count` programs run `body`.
  Persister(Facts &facts, Block &body, Expr count)
      : facts(facts), kernel(facts.getKernel()), body(body), count(count),
        cores(countBlocks(kernel)),
        program(BuiltinSymbol{Builtin::Program}.get(kernel.getContext())) {}

  /// Gives the number of thread blocks.
  Expr run() {
    if (!hasTensorLoad(body))
      return count;
    auto options = remark::RemarkOpts::name("persist").category("tile-persist");
    StringRef reason = findObstacle();
    if (!reason.empty()) {
      remark::missed(kernel.getLoc(), options) << remark::reason(
          "each program keeps a block of its own, as {0}", reason);
      return count;
    }
    prepareBands();
    // Only blocks that persist form pairs: with one program each, to start and
    // end together would cost more than the shared copies gain.
    if (trySharingCopies())
      remark::passed(kernel.getLoc(), options)
          << remark::reason("pairs of blocks share their copies");
    remark::passed(kernel.getLoc(), options)
        << remark::reason("{0} blocks take the programs in turn", cores);
    rewrite();
    return min(count, cores);
  }

private:
  bool hasEqualWork() {
    return !body.walk([&](LoopLikeOpInterface loop) {
                  auto counted = dyn_cast<ForOp>(*loop);
                  return WalkResult(success(
                      counted && llvm::none_of(facts.importExprs(counted),
                                               Facts::variesInLaunch)));
                })
                .wasInterrupted();
  }

  StringRef findObstacle() {
    if (!cores)
      return "the kernel says so";
    if (!count)
      return "the kernel states no grid of one axis";
    // The hardware deals out uneven work better.
    if (!hasEqualWork())
      return "their work may differ";
    if (facts.decide(count - cores - 1) == false)
      return "there are no more of them than cores";
    return "";
  }

  void prepareBands() {
    Expr fits = -count + INT32_MAX;
    if (kernel.getExample() && facts.canRequire(fits))
      facts.require(fits);
    if (facts.prove(fits))
      columns = findColumns();
  }

  /// Neighbours in a row share the lhs. Bands can also make neighbours of two
  /// programs in a column, which share the rhs.
  bool trySharingCopies() {
    if (kernel->hasAttr(TileGPUDialect::MulticastAttrName) ||
        kernel.getCluster() || cores % PairSize != 0 ||
        (kernel.getSteps() && readsGridSize()))
      return false;
    Pairing best = Pairing::find(facts, body, count, constantLike(count, 1));
    pairsInRows = best.bytes > 0;
    if (columns && pairsInRows)
      pairsInRows = facts.decide(isMultiple(columns, PairSize)) == true;
    if (!pairsInRows)
      best = {};
    if (Pairing down =
            columns ? Pairing::find(facts, body, count, columns) : Pairing();
        down.bytes && down.bytes >= best.bytes)
      best = down, pairsInRows = false;
    for (TensorLoadOp load : best.loads)
      load.setMulticast(true);
    return best.bytes;
  }

  bool readsGridSize() {
    Expr size = BuiltinSymbol{Builtin::Grid}.get(kernel.getContext());
    return kernel
        .walk([&](IndexedOpInterface op) {
          return WalkResult(
              failure(llvm::any_of(op.getExprList(), [&](Expr expr) {
                return expr.contains(size);
              })));
        })
        .wasInterrupted();
  }

  /// The programs in a row of the result of a lone dot, if they have two axes.
  Expr findColumns() {
    Expr found;
    int numDots = 0;
    body.walk([&](DotOp) { ++numDots; });
    body.walk([&](TensorLoadOp load) {
      for (Value index : load.getStart())
        facts.import(index).visit([&](Expr atom) {
          if (atom.is(ExprKind::Mod) && atom.getLhs() == program &&
              !Facts::variesInLaunch(atom.getRhs()))
            found = atom.getRhs();
        });
    });
    return numDots == 1 && found &&
                   divideTerms(facts.simplify(count), found).rest.is(0)
               ? found
               : Expr();
  }

  void rewrite() {
    MLIRContext *context = kernel.getContext();
    Expr size = BuiltinSymbol{Builtin::Grid}.get(context),
         oldSize = toExprs(kernel.getGridAttr()).front();
    // What a program loads once can then come while the one before runs.
    for (TensorLoadOp load : body.getOps<TensorLoadOp>())
      load.setStages(std::max<uint64_t>(load.getStages(), 2));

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
    if (columns) {
      Indexing at;
      Expr number = at.getVariable(own);
      int64_t unit = pairsInRows ? PairSize : 1;
      at.exprs = {
          walkInBands(floorDiv(number, unit),
                      divideTerms(facts.simplify(count), columns).quotient,
                      floorDiv(columns, unit)) *
              unit +
          mod(number, unit)};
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
  /// The programs in a row, if they are walked in bands.
  Expr columns;
  bool pairsInRows = false;
};

struct PersistPass : KernelPass<impl::PersistPassBase<PersistPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (!hasTensorLoad(kernel.getBody().front()))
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
    for (auto [branch, count] : llvm::zip_equal(branches, steps))
      count = Persister(facts, branch.getThenRegion().front(), count).run();
    // The grid only bounds the steps. But all have the same cluster.
    if (hasTensorLoad(kernel.getBody().front(), /*isMulticast=*/true)) {
      for (auto [branch, count] : llvm::zip_equal(branches, steps))
        if (Block &body = branch.getThenRegion().front();
            !hasTensorLoad(body, /*isMulticast=*/true))
          count = padToPairs(body, count);
      grid.front() =
          floorDiv(grid.front() + (PairSize - 1), PairSize) * PairSize;
      kernel.setGridAttr(toArrayAttr(&getContext(), grid));
    }
    kernel.setStepsAttr(toArrayAttr(&getContext(), steps));
    return success();
  }
};
} // namespace

} // namespace tile::gpu
