// Checks and folds that several op families share.

#include "OpSupport.h"

#include "tile/Support/Limits.h"

namespace tile {

static LogicalResult refuseResult(Operation *op, Type expected) {
  return op->emitOpError() << "expected the result type " << quote(expected)
                           << ", found " << quote(op->getResult(0).getType());
}

LogicalResult verifyResult(Operation *op, Type expected) {
  if (!expected)
    return failure();
  Type logical = getLogicalType(expected);
  return getLogicalType(op->getResult(0).getType()) == logical
             ? success()
             : refuseResult(op, logical);
}

LogicalResult verifyExactResult(Operation *op, Type expected) {
  return op->getResult(0).getType() == expected ? success()
                                                : refuseResult(op, expected);
}

LogicalResult verifyResults(Operation *op, TypeRange expected) {
  if (llvm::equal(op->getResultTypes(), expected))
    return success();
  return op->emitOpError() << "expected the result types ("
                           << llvm::join(llvm::map_range(expected, quote), ", ")
                           << ")";
}

LogicalResult verifyLanes(Operation *op, Type lanes, Value operand,
                          StringRef role) {
  if (!operand || !isa<TileType>(operand.getType()))
    return success();
  Type expected = withElementType(lanes, getElementType(operand.getType()));
  if (expected == operand.getType())
    return success();
  InFlightDiagnostic error = op->emitOpError();
  error << "expected " << role << " of type " << quote(expected) << ", found "
        << quote(operand.getType());
  if (isa<TileType>(expected) &&
      getShape(expected) != getShape(operand.getType()))
    error << "; tiles broadcast only through tile.broadcast";
  return error;
}

LogicalResult verifyOneLevel(EmitErrorFn emitError, Type type,
                             bool takesPointers) {
  auto view = dyn_cast<ViewType>(type);
  if (!view)
    return emitError() << "expected a view, found " << quote(type);
  if (view.getNumLevels() > 1)
    return emitError() << "expected a view of one level, found " << quote(type)
                       << "; pick an element with tile.program or tile.subview";
  if (view.getRank() > limits::Rank)
    return emitError() << "rank " << view.getRank() << " is past the limit of "
                       << limits::Rank;
  if (!takesPointers && isa<PointerType>(view.getElementType()))
    return emitError()
           << "expected a view of numbers, found " << quote(type)
           << "; pointers are only loaded and stored, one at a time";
  return success();
}

LogicalResult verifyLiteralFits(Operation *op, Value value, Type type) {
  if (!value || !isa<LiteralType>(value.getType()))
    return success();
  // It would become NaN or a finite number, which as a fill spoils a reduction.
  if (auto real = dyn_cast_if_present<FloatAttr>(getConstant(value));
      real && real.getValue().isInfinity() && isa<FloatType>(type) &&
      !APFloat::semanticsHasInf(*NumberFormat::of(type).semantics))
    return op->emitOpError()
           << quote(type) << " has no infinity; use a finite literal";
  if (!type.isIntOrIndex())
    return success();
  auto integer = dyn_cast_if_present<IntegerAttr>(getConstant(value));
  if (!integer || fitsIn(integer.getValue(), type))
    return success();
  return op->emitOpError() << "literal "
                           << toString(integer.getValue(), 10, /*Signed=*/true)
                           << " does not fit in " << quote(type);
}

LogicalResult verifyOperandTypes(Operation *op, TypeRange expected) {
  if (op->getNumOperands() != expected.size())
    return op->emitOpError() << "expected " << expected.size()
                             << " operands, found " << op->getNumOperands();
  for (auto [position, found] : llvm::enumerate(op->getOperandTypes()))
    if (found != expected[position])
      return op->emitOpError()
             << "expected operand " << position << " to have type "
             << quote(expected[position]) << ", found " << quote(found);
  return success();
}

LogicalResult verifyAxes(EmitErrorFn emitError, ArrayRef<int64_t> axes,
                         size_t rank) {
  for (auto [position, axis] : llvm::enumerate(axes)) {
    if (size_t(axis) >= rank)
      return emitError() << "axis " << axis << " is out of range for rank "
                         << rank;
    if (llvm::is_contained(axes.take_front(position), axis))
      return emitError() << "axis " << axis << " appears twice";
  }
  return success();
}

LogicalResult verifyTileAxes(EmitErrorFn emitError, Type tile,
                             ArrayRef<int64_t> axes) {
  if (!isa<TileType>(tile))
    return emitError() << "expected a tile, found " << quote(tile);
  return verifyAxes(emitError, axes, getRank(tile));
}

LogicalResult verifyIndexed(IndexedOpInterface op, std::optional<size_t> count,
                            std::optional<size_t> rank) {
  SmallVector<Expr> exprs = op.getExprList();
  if (count && exprs.size() != *count)
    return op->emitOpError() << "expected " << *count
                             << " index expressions, found " << exprs.size();
  Type lanes = op.getLaneType();
  for (Value index : op.getIndices())
    if (failed(verifyLanes(op, lanes, index, "an index")))
      return failure();
  size_t numAxes = rank.value_or(lanes ? getRank(lanes) : 0);
  Expr stray;
  auto isStray = [&](Expr part) {
    stray = part;
    return (part.is(ExprKind::Axis) && size_t(part.getValue()) >= numAxes) ||
           (part.is(ExprKind::Variable) &&
            size_t(part.getValue()) >= op.getIndices().size());
  };
  for (Expr expr : exprs)
    if (expr.contains(isStray))
      return op->emitOpError()
             << "uses '" << stray.str() << "', but has " << numAxes
             << " axes and " << op.getIndices().size() << " index operands";
  return success();
}

SmallVector<Expr> getReducedShape(ArrayRef<Expr> shape, ArrayRef<int64_t> axes,
                                  bool keep) {
  SmallVector<Expr> reduced;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (!llvm::is_contained(axes, int64_t(axis)))
      reduced.push_back(extent);
    else if (keep)
      reduced.push_back(constantLike(extent, 1));
  return reduced;
}

bool canMultiply(ArrayRef<Expr> sizes) {
  uint64_t terms = 1;
  for (Expr size : sizes)
    terms = llvm::SaturatingMultiply<uint64_t>(
        terms, std::max<size_t>(
                   size.getTerms().size() + (size.getConstantTerm() != 0), 1));
  return terms <= limits::ExprNodes;
}

Type getLanesAmong(TypeRange types, Type element) {
  auto tile = llvm::find_if(types, llvm::IsaPred<TileType>);
  return tile == types.end() ? element : withElementType(*tile, element);
}

bool foldIndexed(IndexedOpInterface op) {
  Indexing old = Indexing::of(op), folded;
  SmallVector<Expr> values = llvm::map_to_vector(old.indices, [&](Value index) {
    auto constant = dyn_cast_if_present<IntegerAttr>(getConstant(index));
    return constant ? Expr::getConstant(op->getContext(), constant.getInt())
                    : folded.getVariable(index);
  });
  for (auto [position, original] : llvm::enumerate(old.exprs)) {
    Expr expr = original.substitute(ExprKind::Variable, values);
    if (position < op.getFirstCondition() || !(expr.asConstant() >= 0))
      folded.exprs.push_back(expr);
  }
  if (folded.exprs == old.exprs && folded.indices == old.indices)
    return false;
  folded.applyTo(op);
  return true;
}

bool foldMask(MutableOperandRange mask) {
  TypedAttr constant = mask.empty() ? TypedAttr() : getConstant(mask[0].get());
  if (!constant || !toBits(constant))
    return false;
  mask.clear();
  return true;
}

} // namespace tile
