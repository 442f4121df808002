// The symbols of functions: where they come from, and how they are replaced.

#include "tile/Dialect/Tile/IR/Symbols.h"

#include "OpSupport.h"

#include "mlir/IR/AttrTypeSubElements.h"

namespace tile {

llvm::MapVector<Expr, SymbolSource>
getLaunchSymbols(SignatureOpInterface function) {
  MLIRContext *context = function->getContext();
  ArrayRef<Type> inputs = function.getFunctionType().getInputs();
  llvm::MapVector<Expr, SymbolSource> symbols;
  // The arguments of a tile.func are known only at run time, and may be any
  // views; only their sizes are symbols.
  bool isEntry = !isa<FuncOp>(function);
  for (unsigned argument : llvm::seq(inputs.size()))
    if (isEntry && inputs[argument].isIndex())
      symbols.insert({Expr::getSymbol(context, function.getArgName(argument)),
                      {SymbolSource::Scalar, argument}});

  auto isMeta = [&](Expr symbol) {
    ArrayAttr list = function.getMetaAttr();
    return list &&
           llvm::any_of(list.getAsRange<MetaAttr>(), [&](MetaAttr meta) {
             return meta.getName() == symbol.getName();
           });
  };
  for (unsigned argument : llvm::seq(inputs.size())) {
    ArrayRef<Expr> shape = getShape(inputs[argument]);
    for (unsigned axis : llvm::seq(shape.size()))
      if (shape[axis].is(ExprKind::Symbol) &&
          isValidName(shape[axis].getName()) && !isMeta(shape[axis]))
        symbols.insert({shape[axis], {SymbolSource::Size, argument, axis}});
    if (!isEntry || !isa<ViewType, PointerType>(inputs[argument]))
      continue;
    StringRef name = function.getArgName(argument);
    for (unsigned axis : llvm::seq(shape.size()))
      symbols.insert({getStrideSymbol(context, name, axis),
                      {SymbolSource::Stride, argument, axis}});
    symbols.insert(
        {getAddressSymbol(context, name), {SymbolSource::Address, argument}});
  }
  return symbols;
}

SymbolMap bindSizes(SignatureOpInterface callee, TypeRange arguments) {
  SymbolMap sizes;
  for (auto [symbol, source] : getLaunchSymbols(callee))
    if (source.kind == SymbolSource::Size &&
        source.axis < getRank(arguments[source.argument]))
      sizes[symbol] = getShape(arguments[source.argument])[source.axis];
  return sizes;
}

Expr replaceSymbols(Expr expr, const SymbolMap &replacements) {
  return expr.substitute([&](Expr atom) { return replacements.lookup(atom); });
}

static void addReplacements(AttrTypeReplacer &replacer,
                            const SymbolMap &replacements) {
  replacer.addReplacement([&](Expr expr) {
    return std::pair<Attribute, WalkResult>(replaceSymbols(expr, replacements),
                                            WalkResult::skip());
  });
}

Type replaceSymbols(Type type, const SymbolMap &replacements) {
  AttrTypeReplacer replacer;
  addReplacements(replacer, replacements);
  return replacer.replace(type);
}

LogicalResult replaceSymbols(Operation *op, const SymbolMap &replacements) {
  AttrTypeReplacer replacer;
  addReplacements(replacer, replacements);
  replacer.recursivelyReplaceElementsIn(op, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  // A meta-operation may know more about constants than about symbols.
  WalkResult result = op->walk([](ViewOpInterface view) {
    SmallVector<Type> types;
    if (failed(cast<InferTypeOpInterface>(*view).inferReturnTypes(
            view->getContext(), view->getLoc(), view->getOperands(),
            view->getRawDictionaryAttrs(), view->getPropertiesStorage(), {},
            types)))
      return WalkResult::interrupt();
    view->getResult(0).setType(types.front());
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

} // namespace tile
