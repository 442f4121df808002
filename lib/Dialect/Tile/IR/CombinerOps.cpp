// The collectives that have a region: scan, combine and masked.

#include "OpSupport.h"

namespace tile {

static ParseResult
parseValues(OpAsmParser &parser, SmallVectorImpl<Value> &values,
            AsmParser::Delimiter delimiter = AsmParser::Delimiter::None) {
  return parser.parseCommaSeparatedList(
      delimiter, [&] { return parseUse(parser, values); });
}

/// A number of each input, twice.
static SmallVector<Type> getCombinerTypes(TypeRange inputs) {
  SmallVector<Type> types = llvm::map_to_vector(inputs, getElementType);
  types.append(SmallVector<Type>(types));
  return types;
}

/// `with (%a, %b) { ... }`.
static ParseResult parseCombiner(OpAsmParser &parser, OperationState &state,
                                 TypeRange inputs) {
  SmallVector<OpAsmParser::Argument> arguments;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseKeyword("with") ||
      parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren))
    return failure();
  if (arguments.size() != 2 * inputs.size())
    return parser.emitError(loc) << "expected " << 2 * inputs.size()
                                 << " names, found " << arguments.size();
  for (auto [argument, type] :
       llvm::zip_equal(arguments, getCombinerTypes(inputs)))
    argument.type = type;
  return parseBody<YieldOp>(parser, state, arguments);
}

static void printCombiner(OpAsmPrinter &printer, Region &body) {
  printer << " with (" << body.getArguments() << ')';
  printBody<YieldOp>(printer, body);
}

static LogicalResult verifyCombiner(Operation *op, ValueRange inputs,
                                    ArrayRef<int64_t> axes) {
  if (inputs.empty())
    return op->emitOpError("needs one or more tiles");
  for (Value input : inputs)
    if (failed(verifyLanes(op, inputs.front().getType(), input, "an input")))
      return failure();
  Region &body = op->getRegion(0);
  if (body.empty() ||
      !llvm::equal(body.getArgumentTypes(),
                   getCombinerTypes(inputs.getTypes())) ||
      body.front().empty() || !isa<YieldOp>(body.front().back()))
    return op->emitOpError(
        "needs a region that takes a number of each input twice, and yields");
  for (Operation &inner : body.front().without_terminator())
    if (!isa<ElementwiseOpInterface, ConstantOp, CastOp, BitcastOp>(inner) ||
        llvm::any_of(inner.getResultTypes(),
                     llvm::IsaPred<TileType, PointerType>) ||
        llvm::any_of(inner.getOperandTypes(), llvm::IsaPred<PointerType>))
      return inner.emitOpError("cannot be in a combiner, which holds only "
                               "elementwise ops on numbers");
  return verifyTileAxes(errorAt(op), inputs.front().getType(), axes);
}

//===----------------------------------------------------------------------===//
// tile.scan
//===----------------------------------------------------------------------===//

/// The result of a scan by a named combiner; null after an error.
static Type inferScan(CombinerAttr combiner, TypeRange inputs, int64_t axis,
                      EmitErrorFn emitError) {
  if (inputs.size() != 1 || combiner.getValue() >= Combiner::ArgMax)
    return noType(
        emitError,
        "a named scan takes one tile, and gives values, not positions");
  MLIRContext *context = combiner.getContext();
  Type reduced = ReduceOp::infer(context, emitError, combiner, inputs.front(),
                                 DenseI64ArrayAttr::get(context, axis), {});
  return reduced ? withElementType(inputs.front(), getElementType(reduced))
                 : Type();
}

ParseResult ScanOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  Builder &builder = parser.getBuilder();
  auto emit = [&] { return parser.emitError(parser.getNameLoc()); };
  if (StringRef name; succeeded(parser.parseOptionalKeyword(&name))) {
    std::optional<Combiner> combiner = symbolizeCombiner(name);
    if (!combiner)
      return emit() << "unknown combiner '" << name << "'";
    properties.combiner = CombinerAttr::get(builder.getContext(), *combiner);
  }
  int64_t axis = 0;
  if (parseValues(parser, state.operands) || parser.parseKeyword("axis") ||
      parser.parseInteger(axis))
    return failure();
  properties.axis = builder.getI64IntegerAttr(axis);
  if (succeeded(parser.parseOptionalKeyword("reverse")))
    properties.reverse = builder.getUnitAttr();

  state.addTypes(ValueRange(state.operands).getTypes());
  if (properties.combiner) {
    state.addRegion();
    if (!(state.types.front() =
              inferScan(properties.combiner, state.types, axis, emit)))
      return failure();
  } else if (parseCombiner(parser, state, state.types)) {
    return failure();
  }
  return parser.parseOptionalAttrDict(state.attributes);
}

void ScanOp::print(OpAsmPrinter &printer) {
  if (getCombiner())
    printer << ' ' << stringifyCombiner(*getCombiner());
  printer << ' ' << getInputs() << " axis " << getAxis()
          << (getReverse() ? " reverse" : "");
  if (!getCombiner())
    printCombiner(printer, getBody());
  printDiscardable(printer, *this);
}

LogicalResult ScanOp::verify() {
  auto axis = int64_t(getAxis());
  if (!getCombiner())
    return failure(failed(verifyCombiner(*this, getInputs(), axis)) ||
                   failed(verifyResults(*this, getOperandTypes())));
  if (!getBody().empty())
    return emitOpError("has a named combiner or a region, not both");
  Type result =
      inferScan(getCombinerAttr(), getOperandTypes(), axis, errorAt(*this));
  return result ? verifyResults(*this, result) : failure();
}

//===----------------------------------------------------------------------===//
// tile.combine
//===----------------------------------------------------------------------===//

static SmallVector<Type> inferCombine(TypeRange inputs, ArrayRef<int64_t> axes,
                                      bool keep) {
  return llvm::map_to_vector(inputs, [&](Type input) {
    return getDataType(getElementType(input),
                       getReducedShape(getShape(input), axes, keep));
  });
}

ParseResult CombineOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  SmallVector<Value> inputs, mask, identities;
  if (parseValues(parser, inputs) || parser.parseKeyword("over") ||
      parser.parseCustomAttributeWithFallback(properties.axes))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("keep")))
    properties.keep = parser.getBuilder().getUnitAttr();
  SmallVector<Type> types(ValueRange(inputs).getTypes());
  if ((succeeded(parser.parseOptionalKeyword("mask")) &&
       parseUse(parser, mask)) ||
      parser.parseKeyword("identity") ||
      parseValues(parser, identities, AsmParser::Delimiter::Paren) ||
      parseCombiner(parser, state, types))
    return failure();
  for (auto [size, values] :
       llvm::zip_equal(properties.operandSegmentSizes,
                       std::array<ValueRange, 3>{inputs, mask, identities})) {
    size = int32_t(values.size());
    state.addOperands(values);
  }
  state.addTypes(inferCombine(types, properties.axes, bool(properties.keep)));
  return parser.parseOptionalAttrDict(state.attributes);
}

void CombineOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInputs() << " over ";
  printer.printStrippedAttrOrType(getAxesAttr());
  printer << (getKeep() ? " keep" : "");
  if (getMask())
    printer << " mask " << getMask();
  printer << " identity (" << getIdentities() << ')';
  printCombiner(printer, getBody());
  printDiscardable(printer, *this);
}

LogicalResult CombineOp::verify() {
  if (failed(verifyCombiner(*this, getInputs(), getAxes())))
    return failure();
  if (!llvm::equal(getIdentities().getTypes(),
                   llvm::map_range(getInputs().getTypes(), getElementType)))
    return emitOpError("needs an identity of the element type of each input");
  return failure(
      failed(verifyLanes(*this, getInputs().front().getType(), getMask(),
                         "a mask")) ||
      failed(verifyResults(
          *this, inferCombine(getInputs().getTypes(), getAxes(), getKeep()))));
}

//===----------------------------------------------------------------------===//
// tile.masked
//===----------------------------------------------------------------------===//

ParseResult MaskedOp::parse(OpAsmParser &parser, OperationState &state) {
  if (parseUse(parser, state.operands) ||
      (succeeded(parser.parseOptionalKeyword("fill")) &&
       parseValues(parser, state.operands, AsmParser::Delimiter::Paren)) ||
      parseBody<YieldOp>(parser, state))
    return failure();
  state.addTypes(state.regions[0]->back().back().getOperandTypes());
  return parser.parseOptionalAttrDict(state.attributes);
}

void MaskedOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getMask();
  if (!getFills().empty())
    printer << " fill (" << getFills() << ')';
  printBody<YieldOp>(printer, getBody());
  printDiscardable(printer, *this);
}

/// Whether `mask` can say which lanes of `lanes` count.
static bool covers(Type mask, Type lanes) {
  return !isa<TileType>(mask) ||
         withElementType(lanes, getElementType(mask)) == mask;
}

LogicalResult MaskedOp::verify() {
  if (getFills().size() != getNumResults() || getBody().front().empty() ||
      !isa<YieldOp>(getBody().front().back()))
    return emitOpError(
        "needs to end in a yield, and a fill for each value yielded");
  for (auto [fill, type] : llvm::zip_equal(getFills(), getResultTypes())) {
    if (!covers(getMask().getType(), type))
      return emitOpError()
             << "expected results with the lanes of the mask, found "
             << quote(type);
    if (failed(verifyLanes(*this, type, fill, "a fill")) ||
        failed(verifyLiteralFits(*this, fill, getElementType(type))))
      return failure();
  }
  return success();
}

LogicalResult MaskedOp::verifyRegions() {
  WalkResult result = getBody().walk([&](Operation *op) -> WalkResult {
    if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
        isMemoryEffectFree(op))
      return WalkResult::advance();
    if (!getMaskOperand(op))
      return op->emitOpError("has effects that a masked region cannot confine");
    Type lanes;
    if (auto effect = dyn_cast<EffectOpInterface>(op))
      lanes = effect.getLaneType();
    else if (auto put = dyn_cast<IndexPutOp>(op))
      lanes = put.getLaneType();
    else
      lanes = op->getNumResults() ? op->getResult(0).getType()
                                  : op->getOperand(0).getType();
    if (!covers(getMask().getType(), lanes))
      return op->emitOpError()
             << "expected the lanes of the region's mask, "
             << quote(getMask().getType()) << ", found " << quote(lanes);
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

} // namespace tile
