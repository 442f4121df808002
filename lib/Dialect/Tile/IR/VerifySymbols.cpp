// Which symbols the expressions of a function may use, and where.

#include "OpSupport.h"

#include "tile/Dialect/Tile/IR/Symbols.h"

namespace tile {

namespace {
class SymbolVerifier {
public:
  explicit SymbolVerifier(SignatureOpInterface function) : function(function) {}

  LogicalResult run() {
    for (auto [symbol, source] : getLaunchSymbols(function))
      known.insert(symbol);
    if (ArrayAttr list = function.getMetaAttr())
      for (MetaAttr meta : list.getAsRange<MetaAttr>())
        if (!isValidName(meta.getName()) ||
            !known.insert(Expr::getSymbol(meta.getContext(), meta.getName()))
                 .second)
          return function->emitOpError()
                 << "cannot name a meta symbol '" << meta.getName() << "'";
    if (!check(function, function.getFunctionType()))
      return failure();
    return failure(function
                       ->walk<WalkOrder::PreOrder>([&](Operation *op) {
                         return WalkResult(success(check(op)));
                       })
                       .wasInterrupted());
  }

private:
  bool check(Operation *op) {
    // A cast from nowhere would make a view that no pass can trace.
    if (isa<ModuleOp, UnrealizedConversionCastOp>(op)) {
      op->emitOpError("has no meaning in a kernel or function");
      return false;
    }
    auto indexed = dyn_cast<IndexedOpInterface>(op);
    for (NamedAttribute attribute : op->getAttrs()) {
      bool isIndex = indexed && attribute.getName() == "exprs";
      Attribute value = attribute.getValue();
      auto list = dyn_cast<ArrayAttr>(value);
      for (Attribute element : list ? list.getValue() : ArrayRef(value))
        if (auto expr = dyn_cast<Expr>(element);
            expr && !check(op, expr, isIndex))
          return false;
    }
    return llvm::all_of(op->getResultTypes(),
                        [&](Type type) { return check(op, type); });
  }

  bool check(Operation *op, Type type) {
    if (auto signature = dyn_cast<FunctionType>(type))
      return llvm::all_of(llvm::concat<const Type>(signature.getInputs(),
                                                   signature.getResults()),
                          [&](Type part) { return check(op, part); });
    if (!checkedTypes.insert(type).second)
      return true;
    auto tile = dyn_cast<TileType>(type);
    for (auto [axis, size] : llvm::enumerate(getShape(type))) {
      if (!check(op, size, /*isIndex=*/false))
        return false;
      int64_t value = size.asConstant().value_or(0);
      if (value < 0 || (tile && tile.getLanes(axis).value_or(value) < value)) {
        op->emitOpError() << "has the type " << quote(type) << ", whose size "
                          << value
                          << (value < 0 ? " is negative"
                                        : " exceeds its padding");
        return false;
      }
    }
    return true;
  }

  /// Only an index, not a size or a fact, may vary within a launch.
  bool check(Operation *op, Expr expr, bool isIndex) {
    return !expr.contains(
        [&](Expr part) {
          if (!part.getOperands().empty() || part.asConstant() ||
              known.contains(part))
            return false;
          std::optional<BuiltinSymbol> builtin = BuiltinSymbol::match(part);
          if (part.is(ExprKind::Symbol) && !builtin) {
            op->emitOpError()
                << "uses the unknown symbol '" << part.getName()
                << "'; a size must be a whole axis of some argument, "
                   "or be declared 'meta'";
            return true;
          }
          if (!isIndex || (builtin && isa<HostOp>(function))) {
            op->emitOpError()
                << "cannot use '" << part.str()
                << "' here, where only the launch's symbols are known";
            return true;
          }
          return builtin && builtin->kind >= Builtin::Thread &&
                 failed(verifyThreadLevel(op));
        });
  }

  SignatureOpInterface function;
  DenseSet<Expr> known;
  DenseSet<Type> checkedTypes;
};
} // namespace

LogicalResult verifySymbols(SignatureOpInterface function) {
  return SymbolVerifier(function).run();
}

} // namespace tile
