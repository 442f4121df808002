// The conditions in masks, and those that a variant can take as facts.

#include "Conditions.h"

#include "tile/Analysis/Memory.h"

namespace tile::to_npu {

Value getMask(Operation *access) {
  MutableOperandRange mask = *getMaskOperand(access);
  return mask.empty() ? Value() : mask[0].get();
}

SmallVector<Expr> getConditions(Facts &facts, Value mask, Value &rest) {
  rest = {};
  Operation *op = mask.getDefiningOp();
  if (auto test = dyn_cast_if_present<TestOp>(op))
    return facts.importExprs(test);
  if (isa_and_present<AndOp>(op)) {
    Value other;
    SmallVector<Expr> both = getConditions(facts, op->getOperand(0), rest);
    both.append(getConditions(facts, op->getOperand(1), other));
    rest = rest && other ? mask : rest ? rest : other;
    return both;
  }
  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op)) {
    SmallVector<Expr> inner = getConditions(facts, broadcast.getInput(), rest),
                      axes;
    for (int64_t axis : broadcast.getResultAxes())
      axes.push_back(axis < 0 ? Expr::getConstant(op->getContext(), 0)
                              : Expr::getAxis(op->getContext(), axis));
    if (!rest && !hasTiles(facts, inner))
      return llvm::map_to_vector(inner, [&](Expr condition) {
        return condition.substitute(ExprKind::Axis, axes);
      });
  } else if (isa_and_present<LtOp, LeOp, GtOp, GeOp, EqOp>(op) &&
             getElementType(op->getOperand(0).getType()).isIndex()) {
    Expr excess =
        facts.import(op->getOperand(0)) - facts.import(op->getOperand(1));
    if (isa<EqOp>(op))
      return {excess, -excess};
    return {(isa<GtOp, GeOp>(op) ? excess : -excess) - isa<LtOp, GtOp>(op)};
  }
  rest = mask;
  return {};
}

bool hasTiles(Facts &facts, ArrayRef<Expr> exprs) {
  return llvm::any_of(facts.toIndexing(exprs).indices, [](Value index) {
    return isa<TileType>(index.getType());
  });
}

bool ensure(Facts &facts, Expr condition) {
  condition = facts.simplify(condition);
  if (std::optional<bool> holds = facts.decide(condition))
    return *holds;
  if (!facts.getKernel().getExample() || Facts::variesInLaunch(condition) ||
      !facts.canRequire(condition))
    return false;
  facts.require(condition);
  return true;
}

bool mayBeWritten(Facts &facts, Value root, Operation *scope,
                  function_ref<bool(Operation *)> ignored) {
  WalkResult result = scope->walk([&](Operation *op) {
    if (!isStore(op) || (ignored && ignored(op)) ||
        ensure(facts, getDistinctness(facts.getKernel(), root,
                                      getRoot(getPointer(op)))))
      return WalkResult::advance();
    return WalkResult::interrupt();
  });
  return result.wasInterrupted();
}

} // namespace tile::to_npu
