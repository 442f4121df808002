// Elementwise ops and casts, in the types that the vector pipe has.

#include "Legalizer.h"

namespace tile::to_npu {

static bool compares(Opcode opcode) {
  return getInfo(opcode).family == OpcodeFamily::Comparison;
}

/// Casts the operands to `element`, and the result back.
Value Legalizer::applyIn(Type element, Opcode opcode, ValueRange operands) {
  SmallVector<Value> wide = operands;
  for (Value &operand : llvm::drop_begin(wide, opcode == Select))
    operand = builder.cast(operand, element);
  Value result = builder.apply(opcode, wide);
  return compares(opcode)
             ? result
             : builder.cast(result, getElementType(operands.back().getType()));
}

Value Legalizer::rewriteElementwise(Opcode opcode, ValueRange operands) {
  NumberFormat format = getFormat(operands.back());
  if (format.kind == NumberFormat::Bool)
    return rewriteBools(opcode, operands);
  if (format.width > 32)
    return {};
  return format.isFloat() ? rewriteFloats(opcode, operands)
                          : rewriteIntegers(opcode, operands);
}

Value Legalizer::rewriteBools(Opcode opcode, ValueRange operands) {
  Value a = operands.drop_front(opcode == Select).front(), b = operands.back();
  switch (opcode) {
  case Max:
  case MaxNum:
    return op(Or, a, b);
  case Min:
  case MinNum:
    return op(And, a, b);
  case Xor:
  case Ne:
    return op(And, op(Or, a, b), op(Not, op(And, a, b)));
  case Eq:
    return op(Not, op(Xor, a, b));
  case Select:
    return op(Or, op(And, operands[0], a), op(And, op(Not, operands[0]), b));
  default:
    return compares(opcode) ? applyIn(f32, opcode, operands) : Value();
  }
}

// --tile-expand-math has left small floats only where they are exact.
Value Legalizer::rewriteFloats(Opcode opcode, ValueRange operands) {
  Value a = operands.front(), b = operands.back();
  Type element = getElementType(b.getType());
  if (opcode == Select && getBytes(element) < 4) {
    Type bits = builder.getIntegerType(CHAR_BIT * getBytes(element));
    return builder.bitcast(op(Select, a, builder.bitcast(operands[1], bits),
                              builder.bitcast(b, bits)),
                           element);
  }
  if (!element.isF32() && !element.isF16())
    return {};
  if (opcode == Neg)
    return op(Mul, a, numberLike(a, -1));
  if (opcode == MaxNum || opcode == MinNum)
    return op(
        Select, op(Eq, a, a),
        op(Select, op(Eq, b, b), op(opcode == MaxNum ? Max : Min, a, b), a), b);
  return {};
}

static bool needsOrder(Opcode opcode) {
  return getInfo(opcode).family == OpcodeFamily::Ordering ||
         (compares(opcode) && opcode != Opcode::Eq && opcode != Opcode::Ne);
}

Value Legalizer::toSigned(Value value, Opcode opcode) {
  value = builder.cast(value, i32);
  return needsOrder(opcode) ? op(Add, value, numberLike(value, INT32_MIN))
                            : value;
}

Value Legalizer::toUnsigned(Value value, Opcode opcode) {
  return builder.cast(toSigned(value, opcode),
                      builder.getIntegerType(32, /*isSigned=*/false));
}

Value Legalizer::rewriteIntegers(Opcode opcode, ValueRange operands) {
  Value a = operands.front(), b = operands.back();
  NumberFormat format = getFormat(b);
  Value divisor = getSplatSource(b);
  TypedAttr known = divisor ? getConstant(divisor) : TypedAttr();
  switch (opcode) {
  case FloorDiv:
  case Mod:
    if (auto size = known ? int64_t(toInteger(toBits(known), format)) : 0;
        size > 0 && llvm::isPowerOf2_64(size))
      return opcode == Mod ? op(And, a, numberLike(a, size - 1))
                           : op(Shr, a, numberLike(a, llvm::Log2_64(size)));
    return {};
  case CeilDiv:
  case TruncDiv:
  case Rem:
    return {};
  case Shl:
  case Shr:
    return divisor ? applyIn(i32, opcode, operands) : Value();
  case Neg:
    return op(Mul, a, numberLike(a, -1));
  case Abs:
    return format.isSigned() ? op(Max, a, op(Neg, a)) : a;
  case Fma:
    return op(Add, op(Mul, a, operands[1]), b);
  case MaxNum:
  case MinNum:
    return op(opcode == MaxNum ? Max : Min, a, b);
  default:
    break;
  }
  if (opcode == Xor && format.width > 8)
    return op(And, op(Or, a, b), op(Not, op(And, a, b)));
  if (format.width < 32)
    return applyIn(i32, opcode, operands);
  if (!format.isSigned()) {
    Value result = op(opcode, toSigned(a, opcode), toSigned(b, opcode));
    return compares(opcode) ? result : toUnsigned(result, opcode);
  }
  // The hardware compares i32 only for equality.
  if (opcode == Ge || opcode == Le) {
    if (getSplatSource(a))
      return op(opcode == Ge ? Le : Ge, b, a);
    return op(Eq, op(opcode == Ge ? Max : Min, a, b), a);
  }
  return op(Not, op(opcode == Ne ? Eq : opcode == Lt ? Ge : Le, a, b));
}

Value Legalizer::rewriteCast(Value value, Type to) {
  Type from = getElementType(value.getType()), f16 = builder.getF16Type();
  NumberFormat given = NumberFormat::of(from), wanted = NumberFormat::of(to);
  auto isOrdinary = [](NumberFormat format) {
    return !format.isNarrowFloat() && !format.isTF32() && format.width <= 32;
  };
  auto via = [&](Type middle) {
    return builder.cast(builder.cast(value, middle), to);
  };
  if (!isOrdinary(given) || !(isOrdinary(wanted) || to.isSignlessInteger(64)))
    return {};
  if (to.isInteger(1))
    return op(Ne,
              from.isF16() || from.isBF16() ? builder.cast(value, f32) : value,
              builder.integer(given.isFloat() ? f32 : from, 0));

  // A float on the way would saturate what has to wrap.
  if (!given.isFloat() && !wanted.isFloat() && given.width < 32 &&
      (wanted.width < given.width || (given.isSigned() && !wanted.isSigned())))
    return via(i32);
  // First to f32 or to i32, by steps that are exact.
  if (given.width == 8)
    return via(f16);
  if (from.isUnsignedInteger(16)) {
    Value wide = builder.cast(builder.cast(value, builder.getI16Type()), i32);
    return builder.cast(op(And, wide, numberLike(wide, UINT16_MAX)), to);
  }
  if (given.width < 32)
    return via(f32);
  if (from.isUnsignedInteger(32)) {
    if (wanted.width < 32 && !wanted.isFloat())
      return via(i32);
    if (!to.isF32())
      return {};
    auto toFloat = [&](Value half) {
      return builder.cast(builder.cast(half, i32), f32);
    };
    Value high = toFloat(op(Shr, value, numberLike(value, 16)));
    return op(Add, op(Mul, high, numberLike(high, 1 << 16)),
              toFloat(op(And, value, numberLike(value, UINT16_MAX))));
  }

  if (from.isF32()) {
    if (wanted.width == 8)
      return builder.cast(builder.cast(op(Trunc, value), f16), to);
    if (wanted.width > 16)
      return {};
    value = op(Min, op(Max, value, numberLike(value, 0)),
               numberLike(value, UINT16_MAX));
    return via(i32);
  }
  // What f32 must round overflows f16 either way.
  if (wanted.isFloat())
    return to.isF16() ? via(f32) : Value();
  // The hardware saturates, so the number first wraps into the signed range.
  Value shift = numberLike(value, 32 - wanted.width);
  value = builder.cast(op(Shr, op(Shl, value, shift), shift), f32);
  if (wanted.width == 8)
    value = builder.cast(value, f16);
  return via(builder.getIntegerType(wanted.width));
}

} // namespace tile::to_npu
