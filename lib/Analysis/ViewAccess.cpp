// Composes the index maps of a chain of meta-operations.

#include "tile/Analysis/ViewAccess.h"

#include "tile/Support/Limits.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

TypedValue<ViewType> getAccessedView(Operation *op) {
  return cast<TypedValue<ViewType>>(op->getOperand(isStore(op) ? 1 : 0));
}

FailureOr<ViewAccess> ViewAccess::of(Operation *op) {
  ViewAccess access;
  Indexing operands;
  llvm::SetVector<Expr> conditions;
  auto getVariables = [&](Operation *user) {
    auto indexed = dyn_cast<IndexedOpInterface>(user);
    return llvm::map_to_vector(
        indexed ? ValueRange(indexed.getIndices()) : ValueRange(),
        [&](Value index) { return operands.getVariable(index); });
  };
  auto requireInside = [&](Value view) {
    for (auto [index, size] :
         llvm::zip_equal(access.coordinates, getShape(view.getType())))
      for (Expr condition : {index, isLess(index, size)})
        if (!(condition.asConstant() >= 0))
          conditions.insert(condition);
  };

  Value view = getAccessedView(op);
  if (auto indexed = dyn_cast<IndexedOpInterface>(op)) {
    SmallVector<Expr> variables = getVariables(op);
    for (Expr index : indexed.getExprList())
      access.coordinates.push_back(
          index.substitute(ExprKind::Variable, variables));
    requireInside(view);
  } else {
    access.coordinates = getAxes(op->getContext(), getRank(view.getType()));
  }

  while (auto step = skipLets(view).getDefiningOp<ViewOpInterface>()) {
    if (auto fill = dyn_cast<FillOp>(*step); fill && !access.fill)
      access.fill = fill.getValue();
    access.coordinates =
        step.mapToSource(access.coordinates, getVariables(step));
    if (llvm::any_of(access.coordinates, isTooLarge))
      return op->emitOpError() << "has an index past the limit of "
                               << limits::ExprNodes << " nodes";
    view = step->getOperand(0);
    requireInside(view);
  }
  access.root = skipLets(view);
  access.conditions = conditions.takeVector();
  access.indices = operands.indices;
  return access;
}

SmallVector<Expr> getStoredShape(DeclareOp buffer) {
  SmallVector<Expr> shape(getShape(buffer.getType()));
  if (auto pitch = buffer->getAttrOfType<IntegerAttr>(PitchAttrName))
    shape.back() =
        ceilDiv(shape.back(), constantLike(shape.back(), pitch.getInt())) *
        pitch.getInt();
  return shape;
}

SmallVector<Expr> getStrides(Value root) {
  MLIRContext *context = root.getContext();
  auto buffer = root.getDefiningOp<DeclareOp>();
  SmallVector<Expr> shape = buffer
                                ? getStoredShape(buffer)
                                : SmallVector<Expr>(getShape(root.getType()));
  auto argument = dyn_cast<BlockArgument>(root);
  return llvm::map_to_vector(
      llvm::seq<unsigned>(shape.size()), [&](unsigned axis) {
        if (!argument)
          return product(context, ArrayRef(shape).drop_front(axis + 1));
        auto kernel = cast<KernelOp>(argument.getOwner()->getParentOp());
        return getStrideSymbol(
            context, kernel.getArgName(argument.getArgNumber()), axis);
      });
}

Expr ViewAccess::getOffset() const {
  SmallVector<Expr> terms = getStrides(root);
  for (auto [term, index] : llvm::zip_equal(terms, coordinates))
    term = term * index;
  return sum(root.getContext(), terms);
}

} // namespace tile
