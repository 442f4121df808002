// What passes ask of ops and values of any family.

#include "tile/Dialect/Tile/IR/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

TypedAttr getConstant(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? constant.getValueAttr() : TypedAttr();
}

bool isZero(Value value) {
  TypedAttr constant = getConstant(value);
  return constant && !toBits(constant);
}

std::optional<MutableOperandRange> getMaskOperand(Operation *op) {
  return TypeSwitch<Operation *, std::optional<MutableOperandRange>>(op)
      .Case<LoadOp, StoreOp, BufferLoadOp, BufferStoreOp, ReadOp, WriteOp,
            EffectOpInterface, IndexLoadOp, IndexPutOp>(
          [](auto access) { return access.getMaskMutable(); })
      .Default(std::nullopt);
}

Value skipLets(Value value) {
  while (auto argument = dyn_cast<BlockArgument>(value)) {
    auto let = dyn_cast_if_present<LetOp>(argument.getOwner()->getParentOp());
    if (!let)
      break;
    value = let.getValues()[argument.getArgNumber()];
  }
  return value;
}

Value getRoot(Value value) {
  while (true) {
    value = skipLets(value);
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<ViewOpInterface, JaggedOp, AddressOp, AlignOp,
                         AdvanceOp>(op) ||
        op->getNumOperands() == 0)
      break;
    value = op->getOperand(0);
  }
  bool isArgument =
      isa<BlockArgument>(value) &&
      isa_and_present<KernelOp>(value.getParentBlock()->getParentOp());
  return isArgument || isa<ViewType>(value.getType()) ? value : Value();
}

bool isStore(Operation *op) {
  return isa<StoreOp, BufferStoreOp, WriteOp, AtomicOpInterface>(op);
}

LogicalResult verifyThreadLevel(Operation *op) {
  auto function = op->getParentOfType<SignatureOpInterface>();
  auto kernel = dyn_cast_if_present<KernelOp>(function.getOperation());
  if (!function || isa<FuncOp>(function) || (kernel && kernel.isThreadLevel()))
    return success();
  return op->emitOpError("needs a thread-level kernel, one with 'threads'");
}

bool hasStaticBuffers(KernelOp kernel) {
  return llvm::any_of(kernel.getOps<DeclareOp>(),
                      [](DeclareOp op) { return op.getIsStatic(); });
}

} // namespace tile
