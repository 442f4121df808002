// Pointers as data become their addresses, so that memory holds only numbers.

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/AttrTypeSubElements.h"

namespace tile {

static bool isPointer(Type type) { return isa<PointerType>(type); }

static bool holdsPointers(Type type) {
  return isa<ViewType, PointerType>(type) && isPointer(getElementType(type));
}

/// The operand that `op` takes as a number, if it is a pointer.
static OpOperand *getDataOperand(Operation *op) {
  bool takesData = isa<CastOp, StoreOp, BufferStoreOp, WriteOp>(op);
  return takesData && isPointer(op->getOperand(0).getType())
             ? &op->getOpOperand(0)
             : nullptr;
}

static bool givesPointerAsData(Operation *op) {
  return isa<CastOp, LoadOp, BufferLoadOp, ReadOp>(op) &&
         isPointer(op->getResult(0).getType());
}

bool needsPointerExpansion(Operation *op) {
  auto function = dyn_cast<SignatureOpInterface>(op);
  return getDataOperand(op) || givesPointerAsData(op) ||
         llvm::any_of(op->getOperandTypes(), holdsPointers) ||
         llvm::any_of(op->getResultTypes(), holdsPointers) ||
         (function &&
          llvm::any_of(function.getFunctionType().getInputs(), holdsPointers));
}

void expandPointers(SignatureOpInterface function) {
  MLIRContext *context = function.getContext();
  Type address = IntegerType::get(context, 64, IntegerType::Unsigned);
  bool hasChanged = false;
  function->walk([&](Operation *op) {
    hasChanged |= needsPointerExpansion(op);
    if (OpOperand *operand = getDataOperand(op)) {
      TileBuilder builder(op);
      operand->set(ReinterpretOp::create(builder, address, operand->get()));
    }
    if (givesPointerAsData(op)) {
      TileBuilder builder(op);
      builder.setInsertionPointAfter(op);
      Value result = op->getResult(0);
      auto pointer = ReinterpretOp::create(builder, result.getType(), result);
      result.replaceAllUsesExcept(pointer, pointer);
      result.setType(address);
    }
  });
  if (!hasChanged)
    return;

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) -> std::optional<Type> {
    if (!holdsPointers(type))
      return std::nullopt;
    if (auto view = dyn_cast<ViewType>(type))
      return ViewType::get(context, address, view.getShape(),
                           view.getLevelRanks());
    auto pointer = cast<PointerType>(type);
    return PointerType::get(context, address, pointer.getSpace(),
                            pointer.getAlignment());
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

} // namespace tile
