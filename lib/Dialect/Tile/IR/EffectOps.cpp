// Asserts, prints, atomics, checked accesses and jagged views.

#include "OpSupport.h"

namespace tile {

/// Checks that all operands of `op` can meet its lanes.
static LogicalResult verifyOperandLanes(Operation *op, Type lanes) {
  return success(llvm::all_of(op->getOperands(), [&](Value operand) {
    return succeeded(verifyLanes(op, lanes, operand, "an operand"));
  }));
}

static Type getOperandLanes(Operation *op) {
  return getLanesAmong(op->getOperandTypes(),
                       IntegerType::get(op->getContext(), 1));
}

static LogicalResult verifyText(Operation *op, StringRef text) {
  if (text.contains('\0'))
    return op->emitOpError("cannot have a NUL in its text");
  return success();
}

//===----------------------------------------------------------------------===//
// Asserts and prints
//===----------------------------------------------------------------------===//

Type AssertOp::getLaneType() { return getOperandLanes(*this); }

LogicalResult AssertOp::verify() {
  return failure(failed(verifyText(*this, getMessage())) ||
                 failed(verifyOperandLanes(*this, getLaneType())));
}

Type PrintOp::getLaneType() { return getOperandLanes(*this); }

LogicalResult PrintOp::verify() {
  size_t count =
      getValues().size() + (getCoordinates().empty() ? getRank(getLaneType())
                                                     : getCoordinates().size());
  if (count > MaxNumbers)
    return emitOpError() << "expected at most " << MaxNumbers
                         << " values and coordinates, found " << count;
  for (Type type : getOperandTypes())
    if (NumberFormat::of(getElementType(type)).width > 64)
      return emitOpError() << "expected numbers of at most 64 bits, found "
                           << quote(type);
  return failure(failed(verifyText(*this, getText())) ||
                 failed(verifyOperandLanes(*this, getLaneType())));
}

SmallVector<PrintOp::Field> PrintOp::getFields() {
  SmallVector<Field> fields;
  for (Value coordinate : getCoordinates())
    fields.push_back({coordinate, fields.empty() ? "[%lld" : ", %lld"});
  if (!fields.empty())
    fields.back().format += ']';
  for (Value value : getValues()) {
    NumberFormat format = getFormat(value);
    if (format.isFloat())
      fields.push_back({value, format.width == 64 ? " %.17g" : " %.9g"});
    else
      fields.push_back({value, format.isSigned() ? " %lld" : " %llu"});
  }
  return fields;
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

std::optional<Opcode> getOpcode(AtomicKind kind) {
  constexpr Opcode Opcodes[] = {Opcode::Add, Opcode::Max, Opcode::Min,
                                Opcode::And, Opcode::Or,  Opcode::Xor};
  if (size_t(kind) < std::size(Opcodes))
    return Opcodes[size_t(kind)];
  return std::nullopt;
}

bool hasAtomic(AtomicKind kind, Type element) {
  NumberFormat format = NumberFormat::of(element);
  if (format.kind == NumberFormat::Bool)
    return kind != AtomicKind::Add;
  // Such an element may lie in two words.
  if (format.width == 6)
    return false;
  std::optional<Opcode> opcode = getOpcode(kind);
  return !opcode || !format.isFloat() ||
         (getInfo(*opcode).family != OpcodeFamily::Bitwise &&
          format.width >= 16 && !element.isTF32());
}

static LogicalResult verifyKind(Operation *op, AtomicKind kind, Type element) {
  if (hasAtomic(kind, element))
    return success();
  return op->emitOpError() << "has no atomic '" << stringifyAtomicKind(kind)
                           << "' for " << quote(element);
}

static LogicalResult verifyAtomic(AtomicOpInterface op) {
  Value target = op->getOperand(1), root = getRoot(target);
  Type element = getElementType(target.getType()),
       lanes = op->getResult(0).getType();
  if (bool(op.getExpected()) != (op.getKind() == AtomicKind::Cas))
    return op->emitOpError("takes 'expected' if it is a 'cas', and only then");
  auto declare = root ? root.getDefiningOp<DeclareOp>() : DeclareOp();
  auto pointer = dyn_cast<PointerType>(target.getType());
  if ((declare && declare.getSpace() == Space::Register) ||
      (pointer && pointer.getSpace() == Space::Register))
    return op->emitOpError("cannot update a register buffer");
  return failure(failed(verifyKind(op, op.getKind(), element)) ||
                 failed(verifyResult(op, withElementType(lanes, element))) ||
                 failed(verifyOperandLanes(op, lanes)) ||
                 failed(verifyLiteralFits(op, op.getValue(), element)) ||
                 failed(verifyLiteralFits(op, op.getExpected(), element)));
}

Type BufferAtomicOp::infer(MLIRContext *context, EmitErrorFn emitError,
                           Type value, Type view, TypeRange indices) {
  SmallVector<Type> types(indices);
  types.push_back(value);
  return BufferLoadOp::infer(context, emitError, view, types);
}

LogicalResult BufferAtomicOp::verify() {
  ViewType view = getView().getType();
  return failure(failed(verifyOneLevel(errorAt(*this), view)) ||
                 failed(verifyAtomic(*this)) ||
                 failed(verifyIndexed(*this, view.getRank())));
}

LogicalResult AtomicOp::verify() {
  Type element = getPointer().getType().getElementType();
  for (Value operand : {Value(getValue()), Value(getExpected())})
    if (operand && getElementType(operand.getType()) != element)
      return emitOpError() << "expected elements of type " << quote(element)
                           << ", found " << quote(operand.getType());
  if (getExprs().empty())
    return emitOpError("needs an offset");
  return failure(failed(verifyAtomic(*this)) ||
                 failed(verifyIndexed(*this, std::nullopt)));
}

//===----------------------------------------------------------------------===//
// Checked accesses
//===----------------------------------------------------------------------===//

Type IndexLoadOp::infer(MLIRContext *context, EmitErrorFn emitError, Type view,
                        TypeRange indices) {
  return BufferLoadOp::infer(context, emitError, view, indices);
}

LogicalResult IndexLoadOp::verify() {
  return verifyIndexedLoad(*this, getView().getType(), getMask());
}

Type IndexSelectOp::infer(MLIRContext *context, EmitErrorFn emitError,
                          Type view, IntegerAttr axis, Type index) {
  if (failed(verifyOneLevel(emitError, view)) ||
      failed(verifyAxes(emitError, axis.getInt(), getRank(view))))
    return {};
  SmallVector<Expr> shape(getShape(view).take_front(axis.getInt()));
  llvm::append_range(shape, getShape(index));
  llvm::append_range(shape, getShape(view).drop_front(axis.getInt() + 1));
  if (shape.empty())
    return getElementType(view);
  SmallVector<int64_t> padding(shape.size(), 0);
  return TileType::getChecked(emitError, context, getElementType(view),
                              ArrayRef<Expr>(shape), ArrayRef<int64_t>(padding),
                              Attribute());
}

LogicalResult IndexSelectOp::verify() {
  Type index = getIndex().getType();
  return failure(failed(verifyResult(*this, infer(getContext(), errorAt(*this),
                                                  getView().getType(),
                                                  getAxisAttr(), index))) ||
                 failed(verifyLanes(*this, index, getMask(), "a mask")));
}

Type IndexPutOp::getLaneType() { return getOperandLanes(*this); }

LogicalResult IndexPutOp::verify() {
  ViewType view = getView().getType();
  Type element = view.getElementType();
  return failure(failed(verifyOneLevel(errorAt(*this), view)) ||
                 (getAccumulate() &&
                  failed(verifyKind(*this, AtomicKind::Add, element))) ||
                 failed(verifyLiteralFits(*this, getValue(), element)) ||
                 failed(verifyOperandLanes(*this, getLaneType())) ||
                 failed(verifyIndexed(*this, view.getRank())));
}

//===----------------------------------------------------------------------===//
// Jagged views
//===----------------------------------------------------------------------===//

Type JaggedOp::infer(MLIRContext *context, EmitErrorFn emitError, Type source,
                     Expr length) {
  if (failed(verifyOneLevel(emitError, source)) ||
      failed(verifyAxes(emitError, int64_t(0), getRank(source))))
    return {};
  SmallVector<Expr> shape(getShape(source));
  shape.front() = length;
  return ViewType::getChecked(emitError, context, getElementType(source),
                              ArrayRef<Expr>(shape),
                              cast<ViewType>(source).getLevelRanks());
}

LogicalResult JaggedOp::verify() {
  ViewType offsets = getOffsets().getType();
  if (offsets.getNumLevels() != 1 || offsets.getRank() != 1 ||
      !isIndexData(offsets.getElementType()))
    return emitOpError()
           << "expected offsets of one axis and a signed integer type, found "
           << quote(offsets);
  return failure(
      failed(verifyResult(*this, infer(getContext(), errorAt(*this),
                                       getSource().getType(), getLength()))) ||
      failed(verifyIndexed(*this, 1)));
}

void TileDialect::addEffectOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/EffectOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/EffectOps.cpp.inc"
