// Broadcasts, reductions, dots, and tiles taken apart.

#include "OpSupport.h"

namespace tile {

static SmallVector<int64_t> getAlong(BroadcastOp op) {
  if (op.getAlong())
    return SmallVector<int64_t>(*op.getAlong());
  int64_t rank = op.getType().getRank();
  return llvm::to_vector(
      llvm::seq(rank - getRank(op.getInput().getType()), rank));
}

SmallVector<int64_t> BroadcastOp::getResultAxes() {
  SmallVector<int64_t> axes = tile::getAlong(*this);
  for (auto [axis, extent] :
       llvm::zip_equal(axes, getShape(getInput().getType())))
    if (extent.is(1))
      axis = -1;
  return axes;
}

LogicalResult BroadcastOp::verify() {
  Type input = getInput().getType();
  SmallVector<int64_t> along = tile::getAlong(*this);
  auto fail = [&] {
    return emitOpError() << "cannot broadcast " << quote(input) << " to "
                         << quote(getType()) << ": ";
  };
  if (getElementType(input) != getType().getElementType())
    return fail() << "the element types differ";
  if (along.size() != getRank(input))
    return fail() << "expected " << getRank(input) << " axes after 'along'";
  if (failed(verifyAxes(fail, along, getType().getRank())))
    return failure();
  for (auto [axis, extent] : llvm::zip_equal(along, getShape(input)))
    if (!extent.is(1) && extent != getType().getShape()[axis])
      return fail() << "extent " << extent.str() << " is neither 1 nor "
                    << getType().getShape()[axis].str();
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType() &&
      llvm::is_sorted(tile::getAlong(*this)))
    return getInput();
  return adaptor.getInput();
}

// A directive, as the result's type depends on it and a plain optional keyword
// cannot be referred to.
static ParseResult parseKeep(OpAsmParser &parser, UnitAttr &keep) {
  if (succeeded(parser.parseOptionalKeyword("keep")))
    keep = parser.getBuilder().getUnitAttr();
  return success();
}

static void printKeep(OpAsmPrinter &printer, Operation *, UnitAttr keep) {
  printer << (keep ? " keep" : "");
}

Type ReduceOp::infer(MLIRContext *context, EmitErrorFn emitError,
                     CombinerAttr combiner, Type input, DenseI64ArrayAttr axes,
                     UnitAttr keep) {
  if (failed(verifyTileAxes(emitError, input, axes)))
    return {};
  Type element = getElementType(input);
  Combiner kind = combiner.getValue();
  if (kind == Combiner::Sum || kind == Combiner::Product)
    element = getAccumulatorType(element);
  else if (kind == Combiner::Any || kind == Combiner::All)
    element = IntegerType::get(context, 1);
  else if (kind >= Combiner::ArgMax)
    element = IndexType::get(context);
  else if (kind == Combiner::Xor && isa<FloatType>(element))
    return noType(emitError, "xor needs integers, found ", quote(element));
  return getDataType(element,
                     getReducedShape(getShape(input), axes, bool(keep)));
}

void ReduceOp::build(OpBuilder &builder, OperationState &state,
                     Combiner combiner, Value input, ArrayRef<int64_t> axes,
                     bool keep, Value mask) {
  Type type = infer(
      builder.getContext(), [&] { return mlir::emitError(state.location); },
      CombinerAttr::get(builder.getContext(), combiner), input.getType(),
      builder.getDenseI64ArrayAttr(axes),
      keep ? builder.getUnitAttr() : nullptr);
  build(builder, state, type, combiner, input, axes, keep, mask, {});
}

LogicalResult ReduceOp::verify() {
  return success(
      succeeded(verifyResult(
          *this, infer(getContext(), errorAt(*this), getCombinerAttr(),
                       getInput().getType(), getAxesAttr(), getKeepAttr()))) &&
      succeeded(verifyLanes(*this, getInput().getType(), getMask(), "a mask")));
}

OpFoldResult ReduceOp::fold(FoldAdaptor) {
  // Where the types are equal, every reduced axis has one lane.
  if (!getMask() && !givesPosition() && getInput().getType() == getType())
    return getInput();
  return foldMask(getMaskMutable()) ? getResult() : Value();
}

SmallVector<int64_t> ReduceOp::getInputAxes() {
  SmallVector<int64_t> axes;
  for (int64_t axis : llvm::seq<int64_t>(getInput().getType().getRank()))
    if (!llvm::is_contained(getAxes(), axis))
      axes.push_back(axis);
    else if (getKeep())
      axes.push_back(-1);
  return axes;
}

Opcode getOpcode(Combiner combiner) {
  using enum Opcode;
  constexpr Opcode Opcodes[] = {Add, Mul, Max, Min, MaxNum, MinNum,
                                Or,  And, Xor, Max, Min};
  return Opcodes[size_t(combiner)];
}

TypedAttr getIdentity(Opcode opcode, Type element) {
  NumberFormat format = NumberFormat::of(element);
  bool skipsNaN = opcode == Opcode::MaxNum || opcode == Opcode::MinNum;
  if (skipsNaN && format.isFloat() &&
      APFloat::semanticsHasNaN(*format.semantics))
    return toAttr(fromDouble(NAN, format), element);
  if (opcode == Opcode::Max || opcode == Opcode::MaxNum)
    return toAttr(getLowest(format), element);
  if (opcode == Opcode::Min || opcode == Opcode::MinNum)
    return toAttr(getHighest(format), element);
  return toAttr(
      fromInteger(opcode == Opcode::Mul || opcode == Opcode::And, format),
      element);
}

Type DotOp::infer(MLIRContext *, EmitErrorFn emitError, Type lhs, Type rhs) {
  ArrayRef<Expr> a = getShape(lhs), b = getShape(rhs);
  if (!isa<TileType>(lhs) || !isa<TileType>(rhs) || a.size() < 2 ||
      a.size() != b.size() || a.drop_back(2) != b.drop_back(2) ||
      a.back() != b[b.size() - 2])
    return noType(
        emitError,
        "expected tiles of shapes [..., M, K] and [..., K, N], found ",
        quote(lhs), " and ", quote(rhs));
  Type element = promote(getElementType(lhs), getElementType(rhs), emitError);
  if (!element)
    return {};
  SmallVector<Expr> shape(a);
  shape.back() = b.back();
  return getDataType(getAccumulatorType(element), shape);
}

LogicalResult DotOp::verify() {
  if (failed(
          verifyResult(*this, infer(getContext(), errorAt(*this),
                                    getLhs().getType(), getRhs().getType()))))
    return failure();
  if (getAcc() && getAcc().getType() != getType())
    return emitOpError() << "expected an accumulator of type "
                         << quote(getType()) << ", found "
                         << quote(getAcc().getType());
  return success();
}

OpFoldResult DotOp::fold(FoldAdaptor) {
  if (!getLhs().getType().getShape().back().is(0))
    return {};
  if (getAcc())
    return getAcc();
  return toAttr(0, getType().getElementType());
}

static ParseResult parseGather(OpAsmParser &parser, ArrayAttr &exprs,
                               UnresolvedOperands &indices,
                               SmallVectorImpl<Type> &types, Type input) {
  ExprParser exprParser(parser, indices, types);
  SMLoc loc = parser.getCurrentLocation();
  if (exprParser.parseList())
    return failure();
  if (exprParser.getParsed().size() != getRank(input))
    return parser.emitError(loc)
           << "expected " << getRank(input) << " indices into " << quote(input)
           << ", found " << exprParser.getParsed().size();
  if (succeeded(parser.parseOptionalKeyword("if")) &&
      exprParser.parseConditions())
    return failure();
  exprs = exprParser.finish();
  return success();
}

static void printGather(OpAsmPrinter &printer, GatherOp op, ArrayAttr exprs,
                        ValueRange indices, TypeRange, Type input) {
  printIndexList(printer, op,
                 ArrayAttr::get(op.getContext(),
                                exprs.getValue().take_front(getRank(input))),
                 indices);
  if (exprs.size() > getRank(input))
    printConditions(printer.getStream() << " if ", op.getConditions(),
                    getNames(printer, indices));
}

Type GatherOp::infer(MLIRContext *, EmitErrorFn, Type input,
                     TypeRange indices) {
  return getLanesAmong(indices, getElementType(input));
}

void GatherOp::requireInside(SmallVectorImpl<Expr> &exprs,
                             ArrayRef<Expr> shape) {
  for (auto [axis, extent] : llvm::enumerate(shape))
    exprs.append({exprs[axis], isLess(exprs[axis], extent)});
}

LogicalResult GatherOp::verify() {
  Type element = getInput().getType().getElementType();
  if (getExprs().size() < getFirstCondition())
    return emitOpError("needs an index for each axis of its input");
  if (getOther() && getElementType(getOther().getType()) != element)
    return emitOpError() << "expected 'other' to have elements of type "
                         << quote(element) << ", found "
                         << quote(getOther().getType());
  return failure(
      failed(verifyResult(*this, withElementType(getType(), element))) ||
      failed(verifyLanes(*this, getType(), getOther(), "'other'")) ||
      failed(verifyIndexed(*this, std::nullopt)));
}

OpFoldResult GatherOp::fold(FoldAdaptor) {
  bool changed = foldIndexed(*this);
  if (getInput().getType() == getType() &&
      getExprList() == getAxes(getContext(), getFirstCondition()))
    return getInput();
  return changed ? getResult() : Value();
}

Type PackOp::infer(MLIRContext *, EmitErrorFn emitError, TypeRange elements) {
  if (elements.empty() || !isNumber(elements.front()))
    return noType(emitError, "expected one or more numbers");
  return getDataType(elements.front(), {int64_t(elements.size())});
}

LogicalResult PackOp::verify() {
  if (!getType().isStatic() || countLanes(getType()) != getNumOperands() ||
      llvm::any_of(getOperandTypes(), [&](Type type) {
        return type != getType().getElementType();
      }))
    return emitOpError() << "needs a static tile and a number of its type for "
                            "each lane, found "
                         << getNumOperands() << " for " << quote(getType());
  return verifyThreadLevel(*this);
}

OpFoldResult PackOp::fold(FoldAdaptor adaptor) {
  if (getElements().empty())
    return {};
  if (llvm::all_equal(adaptor.getElements()) && adaptor.getElements().front())
    return adaptor.getElements().front();
  Value whole;
  for (auto [position, element] : llvm::enumerate(getElements())) {
    auto extract = element.getDefiningOp<ExtractOp>();
    if (!extract || extract.getFlatPosition() != int64_t(position) ||
        (whole && whole != extract.getInput()))
      return {};
    whole = extract.getInput();
  }
  return whole.getType() == getType() ? whole : Value();
}

Type ExtractOp::infer(MLIRContext *, EmitErrorFn, Type input) {
  return getElementType(input);
}

LogicalResult ExtractOp::verify() {
  TileType type = getInput().getType();
  if (!type.isStatic() || getPosition().size() != type.getRank() ||
      llvm::any_of(llvm::zip(getPosition(), getLanes(type)), [](auto pair) {
        return uint64_t(std::get<0>(pair)) >= uint64_t(std::get<1>(pair));
      }))
    return emitOpError()
           << "needs a static tile and a position inside it, found "
           << quote(type);
  return success(succeeded(verifyResult(*this, type.getElementType())) &&
                 succeeded(verifyThreadLevel(*this)));
}

int64_t ExtractOp::getFlatPosition() {
  int64_t flat = 0;
  for (auto [at, lanes] :
       llvm::zip(getPosition(), getLanes(getInput().getType())))
    flat = flat * lanes + at;
  return flat;
}

OpFoldResult ExtractOp::fold(FoldAdaptor adaptor) {
  if (auto pack = getInput().getDefiningOp<PackOp>())
    return pack.getElements()[getFlatPosition()];
  return adaptor.getInput();
}

void TileDialect::addCollectiveOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/CollectiveOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/CollectiveOps.cpp.inc"
