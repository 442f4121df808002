// Splits each innermost loop over vectors into an interior without masks, and
// an edge with them.

#include "tile/Analysis/Facts.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

namespace {
/// The first iterations of a loop, and what they let its ops drop.
struct Interior {
  explicit Interior(ForOp loop) : loop(loop) {}

  ForOp loop;
  /// The loop's bounds, and then the counter at which the interior ends.
  Indexing bounds;
  /// Unless this holds, there is no interior.
  Indexing test;
  /// The expressions that each op still needs.
  DenseMap<Operation *, SmallVector<Expr>> remaining;
};

/// A condition that, once it fails, fails for the rest of a loop.
struct Bound {
  /// The first counter at which it fails; null if it does not depend on that.
  Expr getEnd() const { return slope ? floorDiv(rest, -slope) + 1 : Expr(); }

  int64_t slope;
  Expr rest;
};
} // namespace

/// `condition` is the same in all lanes, or null.
static std::optional<Bound> asBound(Facts &facts, ForOp loop, Expr condition) {
  if (!condition)
    return std::nullopt;
  auto [slope, rest] =
      divideTerms(condition, facts.getVariable(loop.getCounter()));
  if (slope.asConstant().value_or(1) > 0 || rest.contains([&](Expr part) {
        return part.is(ExprKind::Variable) &&
               facts.getValue(part).getParentRegion() == &loop.getBody();
      }))
    return std::nullopt;
  return Bound{slope.getValue(), rest};
}

/// The counter from which no lane of any write is left, if the loop does no
/// more.
static Expr findUsefulEnd(Facts &facts, ForOp loop, Expr to) {
  Expr end = constantLike(to, 0);
  for (Operation &op : loop.getBody().front()) {
    auto write = dyn_cast<WriteOp>(op);
    if (loop.getNumResults() || (!write && !isPure(&op) && !isa<ReadOp>(op) &&
                                 !op.hasTrait<OnlyHints>()))
      return to;
    if (!write)
      continue;
    facts.setAxes(getShape(write.getLaneType()));
    Expr own = to;
    for (Expr condition : facts.import(
             cast<IndexedOpInterface>(op).getConditions(), write.getIndices()))
      if (Expr least = facts.getLeastOfLanes(-condition))
        if (std::optional<Bound> bound = asBound(facts, loop, -least);
            bound && bound->slope)
          own = min(own, bound->getEnd());
    if (own == to || (!end.is(0) && own != end))
      return to;
    end = own;
  }
  return end.is(0) ? to : end;
}

static std::optional<Interior> findInterior(Facts &facts, ForOp loop) {
  Block &body = loop.getBody().front();
  SmallVector<Expr> bounds = facts.importExprs(loop);
  // An edge does not start at 0, so no later run splits it again.
  if (loop.getStep().asConstant().value_or(0) <= 0 || !loop.getFrom().is(0) ||
      loop.getHint() || facts.prove(bounds[2] - bounds[1]) ||
      llvm::any_of(body, [](Operation &op) { return op.getNumRegions(); }))
    return std::nullopt;

  Interior interior(loop);
  Expr end = bounds[1];
  llvm::SmallSetVector<Expr, 4> invariants;
  auto absorb = [&](Expr condition) {
    std::optional<Bound> bound =
        asBound(facts, loop, facts.getLeastOfLanes(condition));
    if (!bound || facts.prove(-bound->rest - 1))
      return false;
    if (bound->slope)
      end = min(end, bound->getEnd());
    else
      invariants.insert(bound->rest);
    return true;
  };
  for (IndexedOpInterface op : body.getOps<IndexedOpInterface>()) {
    if (!isa<ReadOp, WriteOp, TestOp>(op))
      continue;
    facts.setAxes(getShape(op.getLaneType()));
    SmallVector<Expr> written = op.getExprList(), kept;
    for (auto [position, expr] : llvm::enumerate(facts.importExprs(op)))
      if (position < op.getFirstCondition() || !absorb(expr))
        kept.push_back(written[position]);
    if (kept.size() < written.size())
      interior.remaining[op] = kept;
  }
  if (interior.remaining.empty())
    return std::nullopt;
  bounds[1] = findUsefulEnd(facts, loop, bounds[1]);
  bounds.push_back(end);
  interior.bounds = facts.toIndexing(bounds);
  interior.test = facts.toIndexing(invariants.getArrayRef());
  return interior;
}

static void split(Interior &interior) {
  ForOp edge = interior.loop;
  TileBuilder builder(edge);
  Indexing &bounds = interior.bounds;
  Expr end = bounds.exprs.pop_back_val(), to = bounds.exprs[1],
       step = bounds.exprs[2];
  Value limit = builder.index({{end}, bounds.indices});
  if (!interior.test.exprs.empty())
    limit = builder.apply(Opcode::Select,
                          {builder.test(interior.test), limit,
                           builder.integer(builder.getIndexType(), 0)});
  // Proofs about the counter still need the old bound.
  end = min(to, bounds.getVariable(limit));

  IRMapping copies;
  auto main = cast<ForOp>(builder.clone(*edge, copies));
  Indexing{{bounds.exprs[0], end, step}, bounds.indices}.applyTo(main);
  for (auto &[op, exprs] : interior.remaining) {
    auto copy = cast<IndexedOpInterface>(copies.lookup(op));
    Indexing{exprs, copy.getIndices()}.applyTo(copy);
  }
  bounds.exprs[0] = ceilDiv(max(end, 0), step) * step;
  bounds.applyTo(edge);
  edge.getInitsMutable().assign(main.getResults());
}

void splitVectorLoops(KernelOp kernel) {
  Facts facts(kernel);
  SmallVector<Interior, 0> interiors;
  kernel.walk([&](ForOp loop) {
    if (std::optional<Interior> interior = findInterior(facts, loop))
      interiors.push_back(std::move(*interior));
  });
  llvm::for_each(interiors, split);
  foldOps(kernel);
}

} // namespace tile
