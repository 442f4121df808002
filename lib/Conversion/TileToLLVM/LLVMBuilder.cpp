// Shorthands for the ops of the LLVM dialect.

#include "LLVMBuilder.h"

namespace tile {

Type LLVMBuilder::getRegisterType(NumberFormat format) {
  if (!format.isFloat() || (format.width == 16 && holdsHalvesAsBits))
    return getIntegerType(format.width);
  switch (format.width) {
  case 64:
    return getF64Type();
  case 32:
    return getF32Type();
  case 16:
    return format.semantics == &APFloat::BFloat() ? getBF16Type()
                                                  : getF16Type();
  default:
    return getI8Type();
  }
}

Type LLVMBuilder::getMemoryType(NumberFormat format) {
  return format.kind == NumberFormat::Bool ? getI8Type()
                                           : getRegisterType(format);
}

Type LLVMBuilder::shapedLike(Value other, Type element) {
  auto vector = dyn_cast<VectorType>(other.getType());
  return vector ? vector.clone(element) : element;
}

Value LLVMBuilder::splat(Value value, Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || isa<VectorType>(value.getType()))
    return value;
  vector = vector.clone(value.getType());
  if (auto constant = value.getDefiningOp<LLVM::ConstantOp>())
    return make<LLVM::ConstantOp>(
        vector, DenseElementsAttr::get(vector, constant.getValue()));
  Value first =
      make<LLVM::InsertElementOp>(make<LLVM::PoisonOp>(vector), value, i32(0));
  return make<LLVM::ShuffleVectorOp>(
      first, first, SmallVector<int32_t>(vector.getNumElements(), 0));
}

Value LLVMBuilder::toMemory(Value value) {
  return getWidth(value) == 1 ? resize(value, getI8Type()) : value;
}

Value LLVMBuilder::fromMemory(Value value, NumberFormat format) {
  if (format.isPacked())
    return make<LLVM::AndOp>(value, like(value, int64_t(format.getMask())));
  return format.kind == NumberFormat::Bool
             ? compare(LLVM::ICmpPredicate::ne, value, 0)
             : value;
}

Value LLVMBuilder::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  APInt bits = APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth());
  return splat(make<LLVM::ConstantOp>(element, bits), type);
}

Value LLVMBuilder::real(Type type, double value) {
  Type element = getElementTypeOrSelf(type);
  return splat(make<LLVM::ConstantOp>(element, getFloatAttr(element, value)),
               type);
}

Value LLVMBuilder::compare(LLVM::ICmpPredicate predicate, Value a, Value b) {
  return make<LLVM::ICmpOp>(shapedLike(a, getI1Type()), predicate, a, b);
}

Value LLVMBuilder::compare(LLVM::ICmpPredicate predicate, Value a, int64_t b) {
  return compare(predicate, a, like(a, b));
}

Value LLVMBuilder::compare(LLVM::FCmpPredicate predicate, Value a, Value b) {
  return make<LLVM::FCmpOp>(shapedLike(a, getI1Type()), predicate, a, b);
}

Value LLVMBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  return make<LLVM::SelectOp>(condition, ifTrue, ifFalse);
}

Value LLVMBuilder::bitcast(Value value, Type type) {
  return value.getType() == type ? value : make<LLVM::BitcastOp>(type, value);
}

Value LLVMBuilder::bitcastLanes(Value value, Type element) {
  return bitcast(value, shapedLike(value, element));
}

Value LLVMBuilder::resize(Value integer, Type element, bool isSigned) {
  element = getElementTypeOrSelf(element);
  Type type = shapedLike(integer, element);
  if (integer.getType() == type)
    return integer;
  if (getWidth(integer) > element.getIntOrFloatBitWidth())
    return make<LLVM::TruncOp>(type, integer);
  return isSigned ? make<LLVM::SExtOp>(type, integer)
                  : make<LLVM::ZExtOp>(type, integer);
}

Value LLVMBuilder::toBits(Value value) {
  return bitcastLanes(value, getIntegerType(getWidth(value)));
}

Value LLVMBuilder::join(ArrayRef<Value> parts, Type whole) {
  if (parts.size() == 1)
    return bitcast(parts.front(), whole);
  Value vector = make<LLVM::PoisonOp>(
      VectorType::get(parts.size(), parts.front().getType()));
  for (auto [position, part] : llvm::enumerate(parts))
    vector = make<LLVM::InsertElementOp>(vector, part, i32(position));
  return bitcast(vector, whole);
}

Value LLVMBuilder::getPart(Value whole, Type part, unsigned position) {
  if (!isa<VectorType>(whole.getType())) {
    int64_t count = getWidth(whole) / part.getIntOrFloatBitWidth();
    if (count == 1)
      return bitcast(whole, part);
    whole = bitcast(whole, VectorType::get(count, part));
  }
  return make<LLVM::ExtractElementOp>(whole, i32(position));
}

Value LLVMBuilder::offset(Value pointer, int64_t bytes) {
  if (bytes == 0)
    return pointer;
  return make<LLVM::GEPOp>(pointer.getType(), getI8Type(), pointer,
                           ValueRange(integer(getI64Type(), bytes)));
}

Value LLVMBuilder::intrinsic(StringRef name, ValueRange operands) {
  return make<LLVM::CallIntrinsicOp>(operands.front().getType(),
                                     getStringAttr(name), operands);
}

} // namespace tile
