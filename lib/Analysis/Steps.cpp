// Recognizes the branches on `program.y` that tiling leaves.

#include "tile/Analysis/Steps.h"

namespace tile {

std::optional<int64_t> findStep(Facts &facts, Operation *op) {
  KernelOp kernel = facts.getKernel();
  if (!kernel.getSteps())
    return std::nullopt;
  Expr step = BuiltinSymbol{Builtin::Program, 1}.get(op->getContext());
  facts.setAxes({});
  for (; op != kernel; op = op->getParentOp())
    if (auto branch = dyn_cast<IfOp>(op->getParentOp());
        branch && op->getParentRegion() == &branch.getThenRegion())
      if (auto test = branch.getCondition().getDefiningOp<TestOp>())
        for (Expr condition : facts.importExprs(test))
          if (condition.contains(step))
            facts.assume(condition);
  Range range = facts.getRange(step);
  facts.setAxes({});
  return range.low == range.high ? std::optional(range.low) : std::nullopt;
}

SmallVector<IfOp> findStepBranches(Facts &facts) {
  KernelOp kernel = facts.getKernel();
  Expr program = BuiltinSymbol{Builtin::Program}.get(kernel.getContext());
  SmallVector<IfOp> branches;
  for (Operation &op : kernel.getBody().front().without_terminator()) {
    auto branch = dyn_cast<IfOp>(op);
    auto indexed = dyn_cast<IndexedOpInterface>(op);
    if (branch && !op.getNumResults() &&
        branch.getElseRegion().front().without_terminator().empty() &&
        findStep(facts, branch.getThenRegion().front().getTerminator()) ==
            int64_t(branches.size()))
      branches.push_back(branch);
    else if (!isa<DeclareOp>(op) &&
             (!isPure(&op) || op.getNumRegions() ||
              (indexed && llvm::any_of(indexed.getExprList(), [&](Expr expr) {
                 return expr.contains(program);
               }))))
      return {};
  }
  return branches.size() == toExprs(kernel.getStepsAttr()).size()
             ? branches
             : SmallVector<IfOp>();
}

} // namespace tile
