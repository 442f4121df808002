// What the verifiers, folders and parsers of the op families share.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/Tile/IR/Promotion.h"
#include "tile/Dialect/Tile/IR/Syntax.h"

namespace tile {

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

/// Gives the `emitError` argument for errors at `op`.
inline auto errorAt(Operation *op) {
  return [op] { return op->emitOpError(); };
}

/// The same while types are inferred, which is before the op exists.
inline auto errorAt(MLIRContext *context, std::optional<Location> loc) {
  return [=] { return emitError(loc.value_or(UnknownLoc::get(context))); };
}

/// Emits an error, and gives the null type that says so.
template <typename... Parts>
Type noType(EmitErrorFn emitError, const Parts &...parts) {
  (emitError() << ... << parts);
  return {};
}

/// Checks the type of the only result, apart from padding and layout. A null
/// `expected` stands for an error that was already reported.
LogicalResult verifyResult(Operation *op, Type expected);
/// Checks the type of the only result, padding and layout included.
LogicalResult verifyExactResult(Operation *op, Type expected);
/// Checks that the results of `op` have exactly these types.
LogicalResult verifyResults(Operation *op, TypeRange expected);

/// Checks that `operand`, unless null or a number, has just the lanes of the
/// number or tile `lanes`.
LogicalResult verifyLanes(Operation *op, Type lanes, Value operand,
                          StringRef role);

/// Checks that `type` is a view of one level, and of numbers unless the op
/// `takesPointers`.
LogicalResult verifyOneLevel(EmitErrorFn emitError, Type type,
                             bool takesPointers = false);

/// The verifier of a load from `view` at the op's indices.
LogicalResult verifyIndexedLoad(IndexedOpInterface op, ViewType view,
                                Value mask);

/// Checks that `value`, if it is a literal, is in the range of `type`. Of float
/// literals, only an infinity can be out of range.
LogicalResult verifyLiteralFits(Operation *op, Value value, Type type);

/// Checks that the operands of a terminator have the `expected` types.
LogicalResult verifyOperandTypes(Operation *op, TypeRange expected);

/// Checks that `axes` are distinct and below `rank`.
LogicalResult verifyAxes(EmitErrorFn emitError, ArrayRef<int64_t> axes,
                         size_t rank);

/// Checks the operands, variables and axes of the op's `count` expressions. Its
/// lanes give the number of axes, unless `rank` does.
LogicalResult verifyIndexed(IndexedOpInterface op, std::optional<size_t> count,
                            std::optional<size_t> rank = std::nullopt);

/// Checks that `tile` is one, and has these distinct axes.
LogicalResult verifyTileAxes(EmitErrorFn emitError, Type tile,
                             ArrayRef<int64_t> axes);

/// Checks that each expression of `function` uses only what is in scope there.
LogicalResult verifySymbols(SignatureOpInterface function);

/// Whether an argument can have this name, which is also part of symbols.
bool isValidName(StringRef name);

//===----------------------------------------------------------------------===//
// Types and folds
//===----------------------------------------------------------------------===//

/// Whether the product of `sizes` has few enough terms to multiply it out.
bool canMultiply(ArrayRef<Expr> sizes);

/// The shape that is left of `shape` when `axes` are reduced.
SmallVector<Expr> getReducedShape(ArrayRef<Expr> shape, ArrayRef<int64_t> axes,
                                  bool keep);

/// The result of an elementwise op, which works in the type `compute`.
Type inferElementwise(Opcode opcode, TypeRange operands, EmitErrorFn emitError,
                      Type &compute);

/// The first tile among `types`, with `element` for its elements.
Type getLanesAmong(TypeRange types, Type element);

/// Moves constant operands into the expressions, and drops true conditions.
/// Returns whether the op changed.
bool foldIndexed(IndexedOpInterface op);

/// Drops a mask that is constantly true. Returns whether it did.
bool foldMask(MutableOperandRange mask);

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

/// `repeat(2, 1) * spatial(2, 2)`; null after an error.
MappingAttr parseMapping(AsmParser &parser);
void printMapping(AsmPrinter &printer, MappingAttr mapping);
/// `unroll by 4`, and the like. Leaves `hint` alone if there is none.
ParseResult parseOptionalHint(AsmParser &parser, LoopHintAttr &hint);
void printHint(AsmPrinter &printer, LoopHintAttr hint);
/// The hints of a string such as "u4.p", with null for each `.`.
FailureOr<SmallVector<LoopHintAttr>>
parseHintString(MLIRContext *context, StringRef text, EmitErrorFn emitError);

ParseResult parseFunction(OpAsmParser &parser, OperationState &state);
void printFunction(OpAsmPrinter &printer, SignatureOpInterface function);

/// Prints the attributes that are not the op's own.
inline void printDiscardable(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
}

/// Parses a region, and ends it with a `Terminator` if the text does not.
template <typename Terminator>
ParseResult parseBody(OpAsmParser &parser, OperationState &state,
                      ArrayRef<OpAsmParser::Argument> arguments = {}) {
  Region &region = *state.addRegion();
  if (parser.parseRegion(region, arguments))
    return failure();
  Block &block = region.empty() ? region.emplaceBlock() : region.back();
  if (!block.mightHaveTerminator()) {
    OpBuilder builder(parser.getContext());
    builder.setInsertionPointToEnd(&block);
    Terminator::create(builder, state.location, ValueRange());
  }
  return success();
}

template <typename Terminator>
void printBody(OpAsmPrinter &printer, Region &region) {
  Operation *last = region.front().getTerminator();
  printer << ' ';
  printer.printRegion(region, /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/!isa<Terminator>(last) ||
                          last->getNumOperands() || !last->getAttrs().empty());
}

} // namespace tile
