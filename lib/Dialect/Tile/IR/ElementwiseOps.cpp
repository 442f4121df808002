// What all elementwise ops share: one parser, verifier and folder.

#include "OpSupport.h"

#include "tile/Dialect/Tile/IR/FastMath.h"

namespace tile {

Type inferElementwise(Opcode opcode, TypeRange operands, EmitErrorFn emitError,
                      Type &compute) {
  SmallVector<Type> elements;
  for (Type type : operands) {
    if (!isNumber(type) && !isa<TileType, LiteralType>(type))
      return noType(emitError, "expected a number or tile, found ",
                    quote(type));
    elements.push_back(getElementType(type));
  }
  if (!(compute = getComputeType(opcode, elements, emitError)))
    return {};
  bool isComparison = getInfo(opcode).family == OpcodeFamily::Comparison;
  return getLanesAmong(operands, isComparison
                                     ? IntegerType::get(compute.getContext(), 1)
                                     : compute);
}

static ParseResult parseElementwise(OpAsmParser &parser, OperationState &state,
                                    Opcode opcode) {
  for (unsigned position : llvm::seq(getInfo(opcode).numOperands))
    if ((position && parser.parseComma()) || parseUse(parser, state.operands))
      return failure();
  Type compute;
  auto infer = [&](MLIRContext *, EmitErrorFn emitError) {
    return inferElementwise(opcode, ValueRange(state.operands).getTypes(),
                            emitError, compute);
  };
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 parseResult(parser, state.types.emplace_back(), infer));
}

static void printElementwise(OpAsmPrinter &printer, Operation *op) {
  printer << ' ' << op->getOperands();
  printer.printOptionalAttrDict(op->getAttrs());
  printResultTypes(printer, op, op->getResultTypes());
}

LogicalResult verifyElementwise(Operation *op) {
  Opcode opcode = cast<ElementwiseOpInterface>(op).getOpcode();
  if (hasFastMath(op) && !isa<ExpOp, Exp2Op, DivOp>(op))
    return op->emitOpError("has no 'fastmath'; exp, exp2 and div do");
  Type compute;
  Type expected =
      inferElementwise(opcode, op->getOperandTypes(), errorAt(op), compute);
  if (!expected)
    return failure();
  for (Value operand : op->getOperands())
    if (failed(verifyLanes(op, expected, operand, "an operand")) ||
        failed(verifyLiteralFits(op, operand, compute)))
      return failure();
  return verifyExactResult(op, expected);
}

/// Whether `x op constant` is x for every x.
static bool isRightIdentity(Opcode opcode, NumberFormat format, Bits constant) {
  switch (opcode) {
  case Opcode::Mul:
  case Opcode::Div:
    return constant == fromInteger(1, format);
  case Opcode::FloorDiv:
  case Opcode::CeilDiv:
  case Opcode::TruncDiv:
    return !format.isFloat() && constant == 1;
  case Opcode::Add:
    return format.isFloat()
               ? format.width >= 16 && constant == fromDouble(-0.0, format)
               : constant == 0;
  case Opcode::Sub:
    return toDouble(constant, format) == 0 && constant == 0;
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Shl:
  case Opcode::Shr:
    return constant == 0;
  case Opcode::And:
    return constant == fromInteger(-1, format);
  case Opcode::Max:
    return constant == getLowest(format);
  case Opcode::Min:
    return constant == getHighest(format);
  default:
    return false;
  }
}

/// Folds only promoted ops, so that the rules of promotion stand in one place.
static OpFoldResult foldElementwise(Operation *op,
                                    ArrayRef<Attribute> constants) {
  Opcode opcode = cast<ElementwiseOpInterface>(op).getOpcode();
  Type result = op->getResult(0).getType();
  auto forward = [&](unsigned position) -> OpFoldResult {
    Value operand = op->getOperand(position);
    return operand.getType() == result ? operand : Value();
  };
  auto getBits = [&](unsigned position) {
    return position < constants.size()
               ? toBits(cast<TypedAttr>(constants[position]))
               : 0;
  };
  if (opcode == Opcode::Select) {
    if (constants[0])
      return forward(getBits(0) ? 1 : 2);
    return op->getOperand(1) == op->getOperand(2) ? forward(1) : nullptr;
  }

  bool isComparison = getInfo(opcode).family == OpcodeFamily::Comparison;
  Type element =
      getElementType(isComparison ? op->getOperand(0).getType() : result);
  if (!isNumber(element) || llvm::any_of(op->getOperandTypes(), [&](Type type) {
        return getElementType(type) != element;
      }))
    return {};
  NumberFormat format = NumberFormat::of(element);
  if (!llvm::is_contained(constants, Attribute()))
    return toAttr(evaluate(opcode, format, getBits(0), getBits(1), getBits(2)),
                  getElementType(result));
  if (constants.size() != 2)
    return {};
  if (constants[1] && isRightIdentity(opcode, format, getBits(1)))
    return forward(0);
  if (constants[0] && op->hasTrait<OpTrait::IsCommutative>() &&
      isRightIdentity(opcode, format, getBits(0)))
    return forward(1);
  return {};
}

/// A cast may name its element type alone.
static ParseResult parseCastType(OpAsmParser &parser, Type &type, Type input) {
  if (parseShortType(parser, type))
    return failure();
  if (isNumber(type))
    type = withElementType(input, type);
  return success();
}

static void printCastType(OpAsmPrinter &printer, Operation *op, Type type,
                          Type) {
  printShortType(printer, op, type);
}

void TileDialect::addElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/ElementwiseOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/ElementwiseOps.cpp.inc"
