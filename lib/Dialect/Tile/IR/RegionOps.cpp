// The statements that have regions: for, for_tasks, while, if and let.

#include "JoinedValues.h"
#include "OpSupport.h"

namespace tile {

using Arguments = SmallVectorImpl<OpAsmParser::Argument>;

/// `(%name = %value, ...)`, where `: type` may follow each value.
static ParseResult parseBindings(OpAsmParser &parser, Arguments &arguments,
                                 SmallVectorImpl<Value> &values) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Paren, [&]() -> ParseResult {
        if (parser.parseArgument(arguments.emplace_back()) ||
            parser.parseEqual() || parseUse(parser, values) ||
            parseCarriedType(parser, values.back()))
          return failure();
        arguments.back().type = values.back().getType();
        return success();
      });
}

static void printBindings(OpAsmPrinter &printer, ValueRange names,
                          ValueRange values) {
  printer << '(';
  llvm::interleaveComma(
      llvm::zip_equal(names, values), printer, [&](auto pair) {
        printer << std::get<0>(pair) << " = " << std::get<1>(pair);
      });
  printer << ')';
}

/// The last of `arguments` are the carried values, one for each of `starts`.
/// Adds their operands and results.
static ParseResult parseLoopBody(OpAsmParser &parser, OperationState &state,
                                 Arguments &arguments,
                                 MutableArrayRef<Value> starts) {
  if (parseBody<YieldOp>(parser, state, arguments))
    return failure();
  promoteCarried(*state.regions.back(), starts);
  state.addOperands(starts);
  state.addTypes(ValueRange(starts).getTypes());
  return success();
}

/// The types that the first of `regions` to end in a yield gives.
template <typename Regions>
static TypeRange getYieldedTypes(Regions &&regions) {
  for (Region &region : regions)
    if (auto yield = dyn_cast<YieldOp>(region.back().back()))
      return yield.getValues().getTypes();
  return {};
}

/// What follows the regions of an if or a let. Result types are written only
/// if no region yields.
static ParseResult parseTail(OpAsmParser &parser, OperationState &state) {
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parseResultTypes(parser, state.types))
    return failure();
  if (state.types.empty())
    state.addTypes(getYieldedTypes(llvm::make_pointee_range(state.regions)));
  return success();
}

static void printTail(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDict(op->getAttrs());
  if (getYieldedTypes(op->getRegions()).empty())
    printResultTypes(printer, op, op->getResultTypes());
}

static LogicalResult verifyBody(Region &region, TypeRange arguments) {
  Operation *op = region.getParentOp();
  if (!llvm::equal(region.getArgumentTypes(), arguments))
    return op->emitOpError(
        "has block arguments that do not match its operands");
  if (region.front().empty() ||
      !isa<YieldOp, BreakOp, ContinueOp, ReturnOp>(region.front().back()))
    return op->emitOpError("needs each region to end in a yield or an exit");
  return success();
}

/// Replaces `op` by the body of `region`, if that ends in a yield.
static LogicalResult replaceByRegion(PatternRewriter &rewriter, Region &region,
                                     ValueRange arguments = {}) {
  Operation *op = region.getParentOp();
  auto yield = dyn_cast<YieldOp>(region.front().getTerminator());
  if (!yield)
    return failure();
  rewriter.inlineBlockBefore(&region.front(), op, arguments);
  rewriter.replaceOp(op, yield.getValues());
  rewriter.eraseOp(yield);
  return success();
}

static void addLoopBody(OperationState &state, TypeRange arguments) {
  state.addRegion()->emplaceBlock().addArguments(
      arguments, SmallVector<Location>(arguments.size(), state.location));
}

template <typename Loop>
static LogicalResult verifyLoop(Loop loop, TypeRange first) {
  if (!llvm::equal(loop.getInits().getTypes(), loop.getResultTypes()))
    return loop.emitOpError("needs a result of the type of each carried value");
  SmallVector<Type> arguments(first);
  llvm::append_range(arguments, loop.getResultTypes());
  return verifyBody(loop.getBody(), arguments);
}

#define TILE_DEFINE_LOOP_OP(Op)                                                \
  OperandRange Op::getEntrySuccessorOperands(RegionSuccessor) {                \
    return getInits();                                                         \
  }                                                                            \
  void Op::getSuccessorRegions(RegionBranchPoint,                              \
                               SmallVectorImpl<RegionSuccessor> &regions) {    \
    regions.emplace_back(&getBody(), getRegionIterArgs());                     \
    regions.emplace_back(getOperation(), getResults());                        \
  }                                                                            \
  std::optional<MutableArrayRef<OpOperand>> Op::getYieldedValuesMutable() {    \
    auto yield = dyn_cast<YieldOp>(getBody().front().back());                  \
    return yield ? std::optional(yield->getOpOperands()) : std::nullopt;       \
  }
TILE_DEFINE_LOOP_OP(ForOp)
TILE_DEFINE_LOOP_OP(ForTasksOp)
TILE_DEFINE_LOOP_OP(WhileOp)
#undef TILE_DEFINE_LOOP_OP

/// The only `tile.for` directly in `body`, if that has no hint.
static ForOp getInnerLoop(Region &body) {
  auto loops = body.front().getOps<ForOp>();
  return llvm::hasSingleElement(loops) && !(*loops.begin()).getHint()
             ? *loops.begin()
             : ForOp();
}

/// Gives the loop being parsed and the `inner` ones the hints of `text`.
static ParseResult spreadHints(OpAsmParser &parser, SMLoc loc, StringRef text,
                               LoopHintAttr &own, ArrayRef<ForOp> inner) {
  auto emitError = [&] { return parser.emitError(loc); };
  auto hints = parseHintString(parser.getContext(), text, emitError);
  if (failed(hints))
    return failure();
  if (hints->size() == 1)
    hints->resize(inner.size() + 1, hints->front());
  if (hints->size() != inner.size() + 1)
    return emitError()
           << "expected one hint, or one for each loop of a nest of "
           << inner.size() + 1 << ", found " << hints->size();
  own = hints->front();
  for (auto [loop, hint] : llvm::zip(inner, llvm::drop_begin(*hints)))
    ForOp(loop).setHintAttr(hint);
  return success();
}

/// What follows the index expressions of a `for` or a `for_tasks`: a hint, the
/// carried values and the body.
template <typename Loop>
static ParseResult
parseLoopTail(OpAsmParser &parser, OperationState &state, Arguments &arguments,
              ArrayRef<UnresolvedOperand> indices, ArrayRef<Type> types) {
  auto &properties = state.getOrAddProperties<typename Loop::Properties>();
  SMLoc hintLoc = parser.getCurrentLocation();
  bool hasString = succeeded(parser.parseOptionalKeyword("hint"));
  std::string text;
  SmallVector<Value> inits;
  if ((hasString ? parser.parseString(&text)
                 : parseOptionalHint(parser, properties.hint)) ||
      parser.resolveOperands(indices, types, parser.getNameLoc(),
                             state.operands) ||
      (succeeded(parser.parseOptionalKeyword("carry")) &&
       parseBindings(parser, arguments, inits)) ||
      parseLoopBody(parser, state, arguments, inits) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  properties.operandSegmentSizes = {int32_t(indices.size()),
                                    int32_t(inits.size())};
  if (!hasString)
    return success();
  SmallVector<ForOp> nest;
  if constexpr (std::is_same_v<Loop, ForOp>)
    for (Region *body = state.regions.front().get();
         body && body->hasOneBlock();) {
      ForOp loop = getInnerLoop(*body);
      if (loop)
        nest.push_back(loop);
      // A loop in the generic form is not verified yet.
      body = loop && loop->getNumRegions() ? &loop.getBody() : nullptr;
    }
  return spreadHints(parser, hintLoc, text, properties.hint, nest);
}

template <typename Loop>
static void printLoopTail(OpAsmPrinter &printer, Loop loop) {
  if (loop.getHint())
    printHint(printer << ' ', loop.getHintAttr());
  if (!loop.getInits().empty()) {
    printer << " carry";
    printBindings(printer, loop.getRegionIterArgs(), loop.getInits());
  }
  printBody<YieldOp>(printer, loop.getBody());
  printDiscardable(printer, loop);
}

//===----------------------------------------------------------------------===//
// tile.for
//===----------------------------------------------------------------------===//

void ForOp::build(OpBuilder &builder, OperationState &state,
                  ArrayRef<Expr> bounds, ValueRange indices, ValueRange inits) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.exprs = toArrayAttr(builder.getContext(), bounds);
  properties.operandSegmentSizes = {int32_t(indices.size()),
                                    int32_t(inits.size())};
  state.addOperands(indices);
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  SmallVector<Type> arguments = {builder.getIndexType()};
  llvm::append_range(arguments, inits.getTypes());
  addLoopBody(state, arguments);
}

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments(1);
  arguments[0].type = parser.getBuilder().getIndexType();
  SmallVector<UnresolvedOperand> indices;
  SmallVector<Type> types;
  ExprParser bounds(parser, indices, types);
  if (parser.parseArgument(arguments[0]) || parser.parseEqual() ||
      bounds.parseOne() || parser.parseKeyword("to") || bounds.parseOne() ||
      (succeeded(parser.parseOptionalKeyword("step")) && bounds.parseOne()))
    return failure();
  SmallVector<Expr> exprs = toExprs(bounds.finish());
  exprs.resize(3, constantLike(exprs[0], 1));

  state.getOrAddProperties<Properties>().exprs =
      toArrayAttr(parser.getContext(), exprs);
  return parseLoopTail<ForOp>(parser, state, arguments, indices, types);
}

void ForOp::print(OpAsmPrinter &printer) {
  SmallVector<std::string> names = getNames(printer, getIndices());
  printer << ' ' << getCounter() << " = ";
  printExpr(printer.getStream(), getFrom(), names);
  printExpr(printer.getStream() << " to ", getTo(), names);
  if (!getStep().is(1))
    printExpr(printer.getStream() << " step ", getStep(), names);
  printLoopTail(printer, *this);
}

LogicalResult ForOp::verify() {
  if (failed(verifyIndexed(*this, 3)))
    return failure();
  if (getStep().is(0))
    return emitOpError("the step cannot be 0");
  return verifyLoop(*this, IndexType::get(getContext()));
}

LogicalResult ForOp::canonicalize(ForOp op, PatternRewriter &rewriter) {
  rewriter.startOpModification(op);
  if (foldIndexed(op)) {
    rewriter.finalizeOpModification(op);
    return success();
  }
  rewriter.cancelOpModification(op);
  std::optional<int64_t> span = (op.getTo() - op.getFrom()).asConstant();
  std::optional<int64_t> step = op.getStep().asConstant();
  if (!span || !step || (*span != 0 && (*span < 0) == (*step < 0)))
    return failure();
  rewriter.replaceOp(op, op.getInits());
  return success();
}

//===----------------------------------------------------------------------===//
// tile.for_tasks
//===----------------------------------------------------------------------===//

ParseResult ForTasksOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<UnresolvedOperand> indices;
  SmallVector<Type> types;
  Properties &properties = state.getOrAddProperties<Properties>();
  if (parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("in") ||
      !(properties.mapping = parseMapping(parser)) ||
      parser.parseKeyword("worker") ||
      parseIndexExpr(parser, properties.exprs, indices, types))
    return failure();
  for (OpAsmParser::Argument &argument : arguments)
    argument.type = parser.getBuilder().getIndexType();
  return parseLoopTail<ForTasksOp>(parser, state, arguments, indices, types);
}

void ForTasksOp::print(OpAsmPrinter &printer) {
  printer << " (" << ValueRange(getCoordinates()) << ") in ";
  printMapping(printer, getMapping());
  printIndexExpr(printer << " worker ", *this, getExprs(), getIndices());
  printLoopTail(printer, *this);
}

LogicalResult ForTasksOp::verify() {
  size_t rank = getMapping().getValue().getRank();
  if (getBody().getNumArguments() != rank + getInits().size())
    return emitOpError() << "expected " << rank
                         << " coordinates, one for each axis of the mapping";
  return failure(
      failed(verifyIndexed(*this, 1)) ||
      failed(verifyLoop(
          *this, SmallVector<Type>(rank, IndexType::get(getContext())))));
}

//===----------------------------------------------------------------------===//
// tile.while
//===----------------------------------------------------------------------===//

void WhileOp::build(OpBuilder &, OperationState &state, ValueRange inits) {
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  addLoopBody(state, inits.getTypes());
}

ParseResult WhileOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Value> inits;
  return failure(parseBindings(parser, arguments, inits) ||
                 parseLoopBody(parser, state, arguments, inits) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

void WhileOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printBindings(printer, getRegionIterArgs(), getInits());
  printBody<YieldOp>(printer, getBody());
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult WhileOp::verify() {
  if (getInits().empty() || !getInits().front().getType().isInteger(1))
    return emitOpError("needs an 'i1' as its first carried value");
  return verifyLoop(*this, {});
}

//===----------------------------------------------------------------------===//
// tile.if
//===----------------------------------------------------------------------===//

void IfOp::build(OpBuilder &, OperationState &state, TypeRange types,
                 Value condition) {
  state.addOperands(condition);
  state.addTypes(types);
  state.addRegion()->emplaceBlock();
  state.addRegion()->emplaceBlock();
}

ParseResult IfOp::parse(OpAsmParser &parser, OperationState &state) {
  if (parseUse(parser, state.operands) || parseBody<YieldOp>(parser, state))
    return failure();
  if (failed(parser.parseOptionalKeyword("else"))) {
    OpBuilder builder(parser.getContext());
    builder.setInsertionPointToEnd(&state.addRegion()->emplaceBlock());
    YieldOp::create(builder, state.location, ValueRange());
  } else if (parseBody<YieldOp>(parser, state)) {
    return failure();
  }
  promoteJoined(*state.regions[0], *state.regions[1]);
  return parseTail(parser, state);
}

void IfOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getCondition();
  printBody<YieldOp>(printer, getThenRegion());
  if (getNumResults() || !isa<YieldOp>(getElseRegion().front().front())) {
    printer << " else";
    printBody<YieldOp>(printer, getElseRegion());
  }
  printTail(printer, *this);
}

LogicalResult IfOp::verify() {
  return failure(failed(verifyBody(getThenRegion(), {})) ||
                 failed(verifyBody(getElseRegion(), {})));
}

void IfOp::getSuccessorRegions(RegionBranchPoint point,
                               SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.append(
        {RegionSuccessor(&getThenRegion()), RegionSuccessor(&getElseRegion())});
  else
    regions.emplace_back(getOperation(), getResults());
}

LogicalResult IfOp::canonicalize(IfOp op, PatternRewriter &rewriter) {
  TypedAttr condition = getConstant(op.getCondition());
  if (!condition)
    return failure();
  return replaceByRegion(rewriter, op->getRegion(toBits(condition) ? 0 : 1));
}

//===----------------------------------------------------------------------===//
// tile.let
//===----------------------------------------------------------------------===//

ParseResult LetOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parseBindings(parser, arguments, state.operands) ||
                 parseBody<YieldOp>(parser, state, arguments) ||
                 parseTail(parser, state));
}

void LetOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printBindings(printer, getBody().getArguments(), getValues());
  printBody<YieldOp>(printer, getBody());
  printTail(printer, *this);
}

LogicalResult LetOp::verify() {
  return verifyBody(getBody(), getValues().getTypes());
}

LogicalResult LetOp::canonicalize(LetOp op, PatternRewriter &rewriter) {
  return replaceByRegion(rewriter, op.getBody(), op.getValues());
}

} // namespace tile
