// --tile-persist

#include "tile/Analysis/Facts.h"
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
class Persister {
public:
  explicit Persister(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        program(BuiltinSymbol{Builtin::Program}.get(kernel.getContext())) {
    kernel.walk([&](Operation *op) {
      numDots += isa<DotOp>(op);
      if (auto load = dyn_cast<TensorLoadOp>(op))
        for (Value index : load.getStart())
          starts.push_back(facts.import(index));
    });
  }

  void run() {
    if (starts.empty())
      return;
    auto options = remark::RemarkOpts::name("persist").category("tile-persist");
    if (StringRef reason = findObstacle(); !reason.empty()) {
      remark::missed(kernel.getLoc(), options) << remark::reason(
          "each program keeps a block of its own, as {0}", reason);
      return;
    }
    remark::passed(kernel.getLoc(), options)
        << remark::reason("{0} blocks take the programs in turn", getCores());
    rewrite();
  }

private:
  int64_t getCores() { return TargetDescription::of(kernel).cores; }
  Expr getCount() { return toExprs(kernel.getGridAttr()).front(); }

  StringRef findObstacle() {
    if (kernel->hasAttr(TileGPUDialect::PersistentAttrName))
      return "the kernel says so";
    if (toExprs(kernel.getGridAttr()).size() != 1)
      return "the kernel states no grid of one axis";
    // The hardware deals out uneven work better.
    bool isEven = true;
    kernel.walk([&](LoopLikeOpInterface loop) {
      auto counted = dyn_cast<ForOp>(*loop);
      isEven &= counted && llvm::none_of(facts.importExprs(counted),
                                         Facts::variesInLaunch);
    });
    if (!isEven)
      return "their work may differ";
    if (facts.decide(getCount() - getCores() - 1) == false)
      return "there are no more of them than cores";
    return "";
  }

  /// The programs in a row of the result, if they have two axes.
  Expr findColumns() {
    Expr columns;
    for (Expr start : starts)
      start.visit([&](Expr atom) {
        if (atom.is(ExprKind::Mod) && atom.getLhs() == program &&
            !Facts::variesInLaunch(atom.getRhs()))
          columns = atom.getRhs();
      });
    return numDots == 1 && columns &&
                   divideTerms(getCount(), columns).rest.is(0)
               ? columns
               : Expr();
  }

  void rewrite() {
    MLIRContext *context = kernel.getContext();
    Expr count = getCount(), columns = findColumns(),
         size = BuiltinSymbol{Builtin::Grid}.get(context);
    if (Expr fits = -count + INT32_MAX;
        kernel.getExample() && facts.canRequire(fits))
      facts.require(fits);
    bool isNarrow = facts.prove(-count + INT32_MAX);

    Block &body = kernel.getBody().front();
    SmallVector<Operation *> ops(
        llvm::make_pointer_range(body.without_terminator()));
    TileBuilder builder(body.getTerminator());
    builder.setLoc(kernel.getLoc());
    auto fill = [&](Value counter, ValueRange) {
      Value own = counter;
      if (columns && isNarrow) {
        Indexing at;
        Expr number =
            walkInBands(at.getVariable(counter),
                        divideTerms(count, columns).quotient, columns);
        at.exprs = {number};
        // As a plain integer it is computed once, and not in each use.
        own = builder.cast(builder.index(at), builder.getI32Type());
      }
      Operation *end = builder.index({{builder.expr(0)}, {}}).getDefiningOp();
      for (Operation *op : ops) {
        if (isa<DeclareOp>(op))
          continue;
        op->moveBefore(end);
        op->walk([&](IndexedOpInterface user) {
          Indexing at = Indexing::of(user);
          Expr number = at.getVariable(own);
          if (own != counter)
            number = max(min(number, count - 1), 0);
          for (Expr &expr : at.exprs)
            expr = expr.substitute([&](Expr atom) {
              return atom == program ? number : atom == size ? count : Expr();
            });
          at.applyTo(user);
        });
      }
      return SmallVector<Value>();
    };
    builder.loop({{program, count, builder.expr(getCores())}, {}}, {}, fill)
        .setHintAttr(LoopHintAttr::get(context, LoopHintKind::Parallel, 0));
    kernel.setGridAttr(toArrayAttr(context, min(count, getCores())));
    eraseDeadOps(kernel);
  }

  KernelOp kernel;
  Facts facts;
  Expr program;
  SmallVector<Expr> starts;
  int numDots = 0;
};

struct PersistPass : KernelPass<impl::PersistPassBase<PersistPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    Persister(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile::gpu
