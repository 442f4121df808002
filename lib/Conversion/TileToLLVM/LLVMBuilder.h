// A builder for the LLVM dialect, and the operations written with it. They take
// numbers or vectors, give the evaluator's results on any target, and never
// poison.

#pragma once

#include "tile/Support/Number.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

namespace tile {

/// Of a number, or of each lane of a vector.
inline unsigned getWidth(Value value) {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

class LLVMBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  template <typename Op, typename... Args>
  Value make(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...)->getResult(0);
  }

  /// The type of a number in a register. A tf32 is the equal f32, and a narrow
  /// float is a byte.
  Type getRegisterType(NumberFormat format);
  /// In memory, a bool is a byte as well.
  Type getMemoryType(NumberFormat format);
  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }
  /// `element`, or a vector of it if `other` is one.
  static Type shapedLike(Value other, Type element);
  /// `value`, in each lane if `type` is a vector and `value` is not.
  Value splat(Value value, Type type);
  Value toMemory(Value value);
  Value fromMemory(Value value, NumberFormat format);

  Value integer(Type type, int64_t value);
  Value i32(int32_t value) { return integer(getI32Type(), value); }
  /// A constant of the type of `other`.
  Value like(Value other, int64_t value) {
    return integer(other.getType(), value);
  }
  Value real(Type type, double value);

  Value compare(LLVM::ICmpPredicate predicate, Value a, Value b);
  Value compare(LLVM::ICmpPredicate predicate, Value a, int64_t b);
  Value compare(LLVM::FCmpPredicate predicate, Value a, Value b);
  Value select(Value condition, Value ifTrue, Value ifFalse);

  /// These emit nothing if `value` has the type already. The last two work on
  /// each lane.
  Value bitcast(Value value, Type type);
  Value bitcastLanes(Value value, Type element);
  Value resize(Value integer, Type element, bool isSigned = false);
  /// The integer with the bits of `value`.
  Value toBits(Value value);

  /// The bits of `parts`, the first lowest, as a `whole`.
  Value join(ArrayRef<Value> parts, Type whole);
  /// The inverse: the `part` of `whole` at `position`.
  Value getPart(Value whole, Type part, unsigned position);

  /// `pointer` moved by a number of bytes.
  Value offset(Value pointer, int64_t bytes);
  /// An intrinsic without an op, whose result is like its first operand.
  Value intrinsic(StringRef name, ValueRange operands);

  /// Makes f16 and bf16 integers in registers. Where a target lacks those
  /// types, LLVM would convert them even to move them.
  bool holdsHalvesAsBits = false;
};

/// Any operation but a select on integers or bools of one format.
Value emitIntegerOp(LLVMBuilder &b, Opcode opcode, bool isSigned,
                    ArrayRef<Value> operands);

/// The correctly rounded operations that LLVM has; null for any other.
Value emitFloatOp(LLVMBuilder &b, Opcode opcode, ArrayRef<Value> operands);

/// A cast that TargetDescription::hasCast admits. Null if it is to or from a
/// narrow float, which takes an instruction of the target's own.
Value emitCast(LLVMBuilder &b, Value value, NumberFormat from, NumberFormat to,
               bool saturate);

} // namespace tile
