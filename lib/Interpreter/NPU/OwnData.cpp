// Follows the scalars that a kernel reads back to all that they reach.

#include "OwnData.h"

namespace tile::interpreter {

SetVector<Value> findOwnData(KernelOp kernel) {
  DenseSet<Value> written = npu::findWrittenRoots(kernel);
  SetVector<Value> found;
  kernel.walk([&](npu::GetOp get) {
    Value place = get.getPlaces().front(),
          root = npu::getBuffer(place) ? Value() : getRoot(place);
    // Buffers are the kernel's own, and a pointer of unknown origin may be.
    if (!root || written.contains(root))
      found.insert(get);
  });
  return found;
}

bool decidesTime(SetVector<Value> tainted) {
  for (size_t next = 0; next < tainted.size(); ++next)
    for (OpOperand &use : tainted[next].getUses()) {
      Operation *user = use.getOwner();
      auto indexed = dyn_cast<IndexedOpInterface>(user);
      if (isa<YieldOp>(user) && isa<ForOp, IfOp>(user->getParentOp())) {
        tainted.insert(user->getParentOp()->getResult(use.getOperandNumber()));
        if (auto loop = dyn_cast<ForOp>(user->getParentOp()))
          tainted.insert(loop.getRegionIterArgs()[use.getOperandNumber()]);
      } else if (isa<ElementwiseOpInterface, CastOp, BitcastOp>(user)) {
        tainted.insert(user->getResult(0));
      } else if (!isa<npu::Instruction, ForOp>(user) ||
                 llvm::is_contained(indexed.getIndices(), use.get()) ||
                 isa<PointerType>(use.get().getType())) {
        return true;
      } else if (auto loop = dyn_cast<ForOp>(user)) {
        unsigned number = use.getOperandNumber() - loop.getIndices().size();
        tainted.insert(loop.getResult(number));
        tainted.insert(loop.getRegionIterArgs()[number]);
      }
    }
  return false;
}

} // namespace tile::interpreter
