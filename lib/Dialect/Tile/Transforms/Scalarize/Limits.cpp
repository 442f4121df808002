// Counts what scalarizing a kernel would make.

#include "Scalarizer.h"

#include "tile/Support/Limits.h"

namespace tile::scalar {

/// Whether each lane's own coordinates tell which lane it takes.
static bool isStatic(GatherOp op) {
  return op.getIndices().empty() &&
         llvm::none_of(op.getExprList(), [](Expr expr) {
           return expr.contains(ExprKind::Symbol);
         });
}

LogicalResult checkLimits(KernelOp kernel) {
  int64_t total = 0;
  WalkResult result = kernel.getBody().walk([&](Operation *op) -> WalkResult {
    int64_t lanes = 1;
    for (Type type : op->getResultTypes())
      if (isa<TileType>(type) &&
          (lanes = *countLanes(type)) > limits::ThreadElements)
        return op->emitError()
               << "a thread would hold " << lanes
               << " elements of this tile, which is past the limit of "
               << limits::ThreadElements;
    if (auto dot = dyn_cast<DotOp>(op))
      lanes *= getLanes(dot.getLhs().getType()).back();
    if (auto gather = dyn_cast<GatherOp>(op); gather && !isStatic(gather))
      lanes *= *countLanes(gather.getInput().getType());
    if ((total += lanes) > limits::KernelOps)
      return op->emitError() << "unrolling takes the kernel past the limit of "
                             << limits::KernelOps << " ops";
    if (op->getNumRegions() && !isa<ForOp, WhileOp, IfOp, ScanOp>(op))
      return op->emitOpError("has a region that cannot be scalarized");
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

} // namespace tile::scalar
