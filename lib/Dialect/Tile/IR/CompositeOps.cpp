// The types of the collectives that have no region.

#include "OpSupport.h"

namespace tile {

using Types = SmallVectorImpl<Type>;

static bool isData(Type type) { return isNumber(type) || isa<TileType>(type); }

LogicalResult ReshapeOp::verify() {
  TileType input = getInput().getType();
  if (input.getElementType() == getElementType(getType()) &&
      product(getContext(), input.getShape()) ==
          product(getContext(), getShape(getType())))
    return success();
  return emitOpError() << "expected as many lanes of the same type, found "
                       << quote(input) << " and " << quote(getType());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType())
    return getInput();
  return adaptor.getInput();
}

LogicalResult TransposeOp::inferReturnTypes(MLIRContext *context,
                                            std::optional<Location> loc,
                                            Adaptor op, Types &types) {
  Type input = op.getInput().getType();
  if (failed(verifyTileAxes(errorAt(context, loc), input, op.getAxes())))
    return failure();
  if (op.getAxes().size() != getRank(input))
    return emitOptionalError(loc, "expected ", getRank(input), " axes, found ",
                             op.getAxes().size());
  types.push_back(
      getDataType(getElementType(input),
                  llvm::map_to_vector(op.getAxes(), [&](int64_t axis) {
                    return getShape(input)[axis];
                  })));
  return success();
}

LogicalResult FlipOp::inferReturnTypes(MLIRContext *context,
                                       std::optional<Location> loc, Adaptor op,
                                       Types &types) {
  return verifyTileAxes(errorAt(context, loc),
                        types.emplace_back(op.getInput().getType()),
                        op.getAxes());
}

LogicalResult CatOp::inferReturnTypes(MLIRContext *context,
                                      std::optional<Location> loc, Adaptor op,
                                      Types &types) {
  if (op.getInputs().empty())
    return emitOptionalError(loc, "expected one or more tiles");
  auto axis = int64_t(op.getAxis());
  Type first = op.getInputs().front().getType();
  SmallVector<Expr> lengths;
  for (Type input : op.getInputs().getTypes()) {
    if (failed(verifyTileAxes(errorAt(context, loc), input, axis)))
      return failure();
    if (getElementType(input) != getElementType(first) ||
        getReducedShape(getShape(input), axis, true) !=
            getReducedShape(getShape(first), axis, true))
      return emitOptionalError(loc, quote(first), " and ", quote(input),
                               " differ in more than axis ", axis);
    lengths.push_back(getShape(input)[axis]);
  }
  SmallVector<Expr> shape(getShape(first));
  shape[axis] = sum(context, lengths);
  types.push_back(getDataType(getElementType(first), shape));
  return success();
}

template <typename Op>
static LogicalResult verifySlice(Op op, TileType part, TileType whole) {
  if (part.getElementType() != whole.getElementType() ||
      part.getRank() != whole.getRank())
    return op.emitOpError()
           << quote(part) << " cannot be a slice of " << quote(whole);
  if (op.getSteps() && (op.getSteps()->size() != whole.getRank() ||
                        *llvm::min_element(*op.getSteps()) < 1))
    return op.emitOpError("needs a positive step for each axis");
  return verifyIndexed(op, whole.getRank());
}

LogicalResult ExtractSliceOp::verify() {
  return verifySlice(*this, getType(), getInput().getType());
}

LogicalResult InsertSliceOp::verify() {
  return failure(failed(verifyResult(*this, getWhole().getType())) ||
                 failed(verifySlice(*this, getPart().getType(), getType())));
}

LogicalResult MomentsOp::inferReturnTypes(MLIRContext *context,
                                          std::optional<Location> loc,
                                          Adaptor op, Types &types) {
  Type input = op.getInput().getType();
  if (failed(verifyTileAxes(errorAt(context, loc), input, op.getAxes())))
    return failure();
  Type element = getElementType(input).isF64() ? getElementType(input)
                                               : Float32Type::get(context);
  types.append(
      2, getDataType(element, getReducedShape(getShape(input), op.getAxes(),
                                              op.getKeep())));
  return success();
}

LogicalResult MomentsOp::verify() {
  return verifyLanes(*this, getInput().getType(), getMask(), "a mask");
}

LogicalResult SortOp::inferReturnTypes(MLIRContext *context,
                                       std::optional<Location> loc, Adaptor op,
                                       Types &types) {
  Type input = op.getInput().getType();
  types.append({input, withElementType(input, IndexType::get(context))});
  return verifyTileAxes(errorAt(context, loc), input, int64_t(op.getAxis()));
}

LogicalResult BucketizeOp::inferReturnTypes(MLIRContext *context,
                                            std::optional<Location>, Adaptor op,
                                            Types &types) {
  types.push_back(
      withElementType(op.getInput().getType(), IndexType::get(context)));
  return success();
}

LogicalResult BucketizeOp::verify() {
  Type boundaries = getBoundaries().getType();
  auto isList = [](Type type) {
    return getRank(type) == 1 && isNumber(getElementType(type)) &&
           (isa<TileType>(type) || cast<ViewType>(type).getNumLevels() == 1);
  };
  if (!isList(boundaries))
    return emitOpError()
           << "expected numbers along one axis as boundaries, found "
           << quote(boundaries);
  if (Type sorter = getSorter() ? getSorter().getType() : Type();
      sorter && (!isList(sorter) || getShape(sorter) != getShape(boundaries) ||
                 !isIndexData(getElementType(sorter))))
    return emitOpError() << "expected a signed integer for each boundary after "
                            "'sorter', found "
                         << quote(sorter);
  return success(bool(promote(getElementType(getInput().getType()),
                              getElementType(boundaries), errorAt(*this))));
}

void BucketizeOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : (*this)->getOpOperands())
    if (isa<ViewType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

LogicalResult FrexpOp::inferReturnTypes(MLIRContext *context,
                                        std::optional<Location> loc, Adaptor op,
                                        Types &types) {
  Type input = op.getInput().getType();
  if (!isData(input) || !isa<FloatType>(getElementType(input)))
    return emitOptionalError(loc, "expected floats, found ", quote(input));
  types.append({input, withElementType(input, IntegerType::get(context, 32))});
  return success();
}

LogicalResult RandomOp::inferReturnTypes(MLIRContext *context,
                                         std::optional<Location> loc,
                                         Adaptor op, Types &types) {
  for (Type type : op.getOperands().getTypes())
    if (!isData(type) || !getElementType(type).isIntOrIndex())
      return emitOptionalError(loc, "expected typed integers, found ",
                               quote(type));
  Builder builder(context);
  types.push_back(withElementType(op.getOffset().getType(),
                                  op.getDistribution() == Distribution::RawBits
                                      ? Type(builder.getIntegerType(32, false))
                                      : builder.getF32Type()));
  return success();
}

void TileDialect::addCompositeOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/CompositeOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/CompositeOps.cpp.inc"
