// --tile-expand-indices: each expression is a part that all lanes share, in 64
// bits, and a vector that is as narrow as the facts allow.

#include "Order.h"

#include "tile/Dialect/Tile/Transforms/ScalarBuilder.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile::cpu {

#define GEN_PASS_DEF_EXPANDINDICESPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"

namespace {
/// Adds the arithmetic first, and changes the ops once the facts are done with.
class IndexExpander {
public:
  explicit IndexExpander(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        builder(kernel.getLoc(), kernel.getContext()),
        scalars(builder, facts, kernel.getBody().front(),
                [](Value value) { return value; }) {}

  void run() {
    expandBlock(kernel.getBody().front());
    for (Change &change : changes) {
      change.indexing.applyTo(change.op);
      if (change.mask)
        getMaskOperand(change.op)->assign(change.mask);
      if (change.pointer)
        change.op->setOperand(isStore(change.op), change.pointer);
    }
    // A value may stand for an earlier one that is itself replaced.
    for (auto [old, value] : llvm::reverse(replacements))
      old.replaceAllUsesWith(value);
    eraseDeadOps(kernel);
    kernel.walk([](LoopLikeOpInterface loop) { moveLoopInvariantCode(loop); });
  }

private:
  struct Change {
    IndexedOpInterface op;
    Indexing indexing = {};
    Value pointer = {}, mask = {};
  };
  struct Parts {
    Expr shared, lanes;
  };

  Parts separate(Expr expr) {
    Expr lanes = sum(builder.getContext(),
                     llvm::filter_to_vector(expr.getTerms(), [&](Expr term) {
                       return facts.variesByLane(term);
                     }));
    return {expr - lanes, lanes};
  }

  /// The low digits of an aligned vector's coordinates are constants. The
  /// algebra sees that once the start is spelled as a multiple.
  Expr dropAlignedStarts(Expr expr) {
    return expr.substitute([&](Expr atom) {
      if (!atom.is(ExprKind::Mod) || !atom.contains(ExprKind::Axis))
        return Expr();
      Expr digit = atom.substitute([&](Expr part) {
        int64_t divisor =
            part.is(ExprKind::Variable) ? facts.getDivisor(part) : 1;
        return divisor > 1 ? floorDiv(part, divisor) * divisor : Expr();
      });
      return digit.contains(ExprKind::Variable) ? Expr() : digit;
    });
  }

  Value emitWide(Expr expr) {
    return scalars.emitIndex(expr, /*mayNarrow=*/false);
  }

  Value emitCondition(Expr condition) {
    auto [shared, lanes] = separate(condition);
    Range range = facts.getRange(lanes);
    if (lanes.is(0) || !facts.fitsIn32Bits(lanes) || range.high == INT32_MAX)
      return scalars.emitCondition(condition);
    // Beyond the range of the lanes, one bound is as good as another.
    Expr bound = -min(max(shared, -range.high - 1), -range.low);
    return scalars.apply(Opcode::Ge,
                         {scalars.emitIndex(lanes),
                          scalars.cast(emitWide(bound), builder.getI32Type())});
  }

  /// Null if there are no conditions and no mask.
  Value emitConditions(ArrayRef<Expr> conditions, Value mask = {}) {
    for (Expr condition : conditions) {
      Value holds = emitCondition(facts.simplifyCondition(condition));
      mask = mask ? scalars.apply(Opcode::And, {mask, holds}) : holds;
    }
    return mask;
  }

  template <typename Op>
  void expandAccess(Op op, ArrayRef<Expr> exprs) {
    Change change{op};
    change.mask = emitConditions(exprs.drop_front(), op.getMask());
    auto [shared, lanes] = separate(exprs.front());
    Expr constant = builder.expr(shared.getConstantTerm());
    auto [stride, rest] = divideTerms(lanes, builder.axis(0));
    if (!isa<TileType>(op.getLaneType()) ||
        (rest.is(0) && !stride.is(0) &&
         simd::isShuffled(stride.asConstant()))) {
      change.indexing.exprs = {lanes + constant};
      shared = shared - constant;
    } else {
      change.indexing.exprs = {change.indexing.getVariable(
          builder.splat(scalars.emitIndex(lanes), op.getLaneType()))};
    }
    change.pointer =
        scalars.emitAdvance(op.getPointer(), shared, /*mayNarrow=*/false);
    changes.push_back(change);
  }

  void replace(Operation *op, Value value) {
    Value old = op->getResult(0);
    replacements.emplace_back(old, builder.splat(value, old.getType()));
  }

  void expand(IndexedOpInterface op) {
    Type type = op.getLaneType();
    facts.setAxes(type ? getShape(type) : ArrayRef<Expr>());
    scalars.setVector(dyn_cast_if_present<TileType>(type));
    SmallVector<Expr> exprs = facts.importExprs(op);
    for (Expr &expr : exprs)
      expr = facts.simplify(dropAlignedStarts(expr));

    TypeSwitch<Operation *>(op)
        .Case([&](IndexOp) {
          auto [shared, lanes] = separate(exprs.front());
          Value wide =
              scalars.cast(scalars.emitIndex(lanes), builder.getIndexType());
          replace(op, scalars.apply(Opcode::Add, {wide, emitWide(shared)}));
        })
        .Case([&](TestOp) {
          replace(op, emitConditions(exprs,
                                     scalars.emitCondition(builder.expr(0))));
        })
        .Case<ReadOp, WriteOp, AtomicOp>(
            [&](auto access) { expandAccess(access, exprs); })
        .Case<ForOp, AdvanceOp>([&](Operation *) {
          Change change{op};
          for (Expr expr : exprs)
            change.indexing.exprs.push_back(
                expr.asConstant()
                    ? expr
                    : change.indexing.getVariable(emitWide(expr)));
          changes.push_back(change);
        });
  }

  void expandBlock(Block &block) {
    ScalarBuilder::Scope scope(scalars);
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      builder.moveTo(op);
      if (auto indexed = dyn_cast<IndexedOpInterface>(op))
        expand(indexed);
      for (Region &region : op->getRegions())
        expandBlock(region.front());
    }
  }

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  ScalarBuilder scalars;
  SmallVector<Change, 0> changes;
  SmallVector<std::pair<Value, Value>> replacements;
};

struct ExpandIndicesPass
    : KernelPass<impl::ExpandIndicesPassBase<ExpandIndicesPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Materialized;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (failed(vectorize(kernel)))
      return failure();
    IndexExpander(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile::cpu
