// --tile-structure

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

namespace tile {

#define GEN_PASS_DEF_STRUCTUREPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

void joinSums(KernelOp kernel) {
  kernel.walk([](AddOp add) {
    for (unsigned side : {1, 0}) {
      auto dot = add->getOperand(side).getDefiningOp<DotOp>();
      Value start = add->getOperand(1 - side);
      if (!dot || dot.getAcc() || !dot->hasOneUse() ||
          dot->getBlock() != add->getBlock() ||
          start.getType() != dot.getType())
        continue;
      dot->moveBefore(add);
      dot.getAccMutable().assign(start);
      add.replaceAllUsesWith(dot.getResult());
      return add.erase();
    }
  });
}

namespace {
struct StructurePass : KernelPass<impl::StructurePassBase<StructurePass>> {
  LogicalResult runOnKernel(KernelOp kernel) override {
    if (failed(inlineCalls(kernel, getOperation())))
      return failure();
    joinSums(kernel);
    expandToLoops(kernel);
    if (failed(removeExits(kernel)))
      return failure();
    IRRewriter rewriter(kernel.getContext());
    kernel.walk([&](LetOp let) {
      Operation *yield = let.getBody().front().getTerminator();
      rewriter.inlineBlockBefore(yield->getBlock(), let, let.getValues());
      rewriter.replaceOp(let, yield->getOperands());
      rewriter.eraseOp(yield);
    });
    removeVariables(kernel);
    expandPointers(kernel);
    fillGlobals(kernel);
    expandEffects(kernel);
    eraseDeadOps(kernel);
    return success();
  }

  void runOnOperation() override {
    KernelPass::runOnOperation();
    for (FuncOp function :
         llvm::make_early_inc_range(getOperation().getOps<FuncOp>()))
      function.erase();
    for (HostOp host : getOperation().getOps<HostOp>())
      expandPointers(host);
  }
};
} // namespace

} // namespace tile
