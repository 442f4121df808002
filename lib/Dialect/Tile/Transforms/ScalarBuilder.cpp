// Numbers and index arithmetic, with common subexpressions shared.

#include "tile/Dialect/Tile/Transforms/ScalarBuilder.h"

namespace tile {

Value ScalarBuilder::reuse(const void *action, Type type,
                           ArrayRef<Value> operands,
                           function_ref<Value()> make) {
  auto get = [&](size_t position) {
    return position < operands.size() ? operands[position] : Value();
  };
  Key key{action, type, get(0), get(1), get(2)};
  auto [value, home] = emitted.lookup(key);
  if (value && isOpen[home])
    return value;
  value = make();
  if (TypedAttr folded = getConstant(value))
    value = constant(folded);
  emitted[key] = {value, scope};
  return value;
}

Value ScalarBuilder::atEntry(Attribute key, function_ref<Value()> make) {
  Value &value = invariants[key];
  if (value)
    return value;
  OpBuilder::InsertionGuard guard(builder);
  if (lastInvariant)
    builder.setInsertionPointAfter(lastInvariant);
  else
    builder.setInsertionPointToStart(&entry);
  value = make();
  lastInvariant = value.getDefiningOp();
  return value;
}

Value ScalarBuilder::constant(TypedAttr value) {
  return atEntry(value,
                 [&] { return builder.constant(value.getType(), value); });
}

Value ScalarBuilder::integer(int64_t value, Type type) {
  return constant(toAttr(fromInteger(value, NumberFormat::of(type)), type));
}

Value ScalarBuilder::apply(Opcode opcode, ArrayRef<Value> operands) {
  return reuse(&getInfo(opcode), {}, operands,
               [&] { return builder.apply(opcode, operands); });
}

Value ScalarBuilder::cast(Value value, Type type) {
  if (getElementType(value.getType()) == type)
    return value;
  return reuse(nullptr, type, value, [&] { return builder.cast(value, type); });
}

Value ScalarBuilder::copy(Operation *op, ArrayRef<Value> operands) {
  Type type = getElementType(op->getResult(0).getType());
  if (op->getAttrs().empty()) {
    if (auto elementwise = dyn_cast<ElementwiseOpInterface>(op))
      return apply(elementwise.getOpcode(), operands);
    if (isa<CastOp>(op))
      return cast(operands.front(), type);
  }
  return reuse(op, type, operands, [&] {
    Operation *made = builder.clone(*op);
    made->setOperands(operands);
    made->getResult(0).setType(type);
    return made->getResult(0);
  });
}

Value ScalarBuilder::emitAtom(Expr atom) {
  if (atom.is(ExprKind::Variable))
    return getNew(facts.getValue(atom));
  if (atom.is(ExprKind::Symbol))
    return atEntry(atom, [&] { return builder.index({{atom}, {}}); });
  if (atom.is(ExprKind::Axis))
    return atEntry(
        TypeAttr::get(withElementType(vector, builder.getIndexType())),
        [&] { return builder.index({{atom}, {}}, vector); });

  bool isNarrow = facts.fitsIn32Bits(atom);
  Type type = isNarrow ? Type(builder.getI32Type()) : builder.getIndexType();
  Value a = emit(atom.getLhs(), type), b = emit(atom.getRhs(), type);
  if (atom.is(ExprKind::Min) || atom.is(ExprKind::Max))
    return apply(atom.is(ExprKind::Min) ? Opcode::Min : Opcode::Max, {a, b});

  bool isMod = atom.is(ExprKind::Mod);
  if (int64_t divisor = atom.getRhs().asConstant().value_or(0);
      divisor > 0 && llvm::isPowerOf2_64(divisor))
    return isMod
               ? apply(Opcode::And, {a, integer(divisor - 1, type)})
               : apply(Opcode::Shr, {a, integer(llvm::Log2_64(divisor), type)});
  // Unsigned division needs no correction to round down.
  Type domain = type;
  if (facts.getRange(atom.getLhs()).low >= 0 &&
      facts.getRange(atom.getRhs()).low >= 0)
    domain = builder.getIntegerType(isNarrow ? 32 : 64, /*isSigned=*/false);
  Value quotient =
      cast(apply(Opcode::FloorDiv, {cast(a, domain), cast(b, domain)}), type);
  return isMod ? apply(Opcode::Sub, {a, apply(Opcode::Mul, {quotient, b})})
               : quotient;
}

/// An assembler leaves a division by a symbol in its loop, as it is a call. Nor
/// would any later step add such terms up first, as the rows of a convolution's
/// windows need.
Expr ScalarBuilder::findSlowInvariants(Expr expr, ForOp loop) {
  auto isSlow = [&](Expr part) {
    return (part.is(ExprKind::FloorDiv) || part.is(ExprKind::Mod)) &&
           !llvm::isPowerOf2_64(part.getRhs().asConstant().value_or(0));
  };
  auto changes = [&](Expr part) {
    return part.is(ExprKind::Variable) &&
           loop->isAncestor(
               getNew(facts.getValue(part)).getParentBlock()->getParentOp());
  };
  return sum(expr.getContext(),
             llvm::filter_to_vector(expr.getTerms(), [&](Expr term) {
               return term.contains(isSlow) && !term.contains(changes);
             }));
}

Value ScalarBuilder::emitBefore(ForOp loop, Expr expr, Type type) {
  if (Value known = hoisted.lookup({loop, expr, type}))
    return known;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(loop);
  // What is known here may lie inside the loop.
  auto inside = std::exchange(emitted, decltype(emitted)());
  Value value = emit(expr, type);
  emitted = std::move(inside);
  return hoisted[{loop, expr, type}] = value;
}

Value ScalarBuilder::emit(Expr expr, Type type) {
  if (expr.asConstant())
    return integer(expr.getValue(), type);
  if (auto loop = builder.getBlock()->getParent()->getParentOfType<ForOp>();
      loop && !vector && !expr.getOperands().empty())
    if (Expr fixed = findSlowInvariants(expr, loop); !fixed.is(0))
      return fixed == expr ? emitBefore(loop, fixed, type)
                           : apply(Opcode::Add, {emitBefore(loop, fixed, type),
                                                 emit(expr - fixed, type)});
  if (expr.getKind() < ExprKind::Product)
    return cast(emitAtom(expr), type);
  // The constant comes last, so that expressions which differ only there share
  // all the rest.
  Opcode opcode = expr.is(ExprKind::Sum) ? Opcode::Add : Opcode::Mul;
  Value result = emit(expr.getOperands().front(), type);
  for (Expr operand : expr.getOperands().drop_front())
    result = apply(opcode, {result, emit(operand, type)});
  return apply(opcode, {result, integer(expr.getValue(), type)});
}

Value ScalarBuilder::emitIndex(Expr expr, bool mayNarrow) {
  bool isNarrow = mayNarrow && facts.fitsIn32Bits(expr);
  return emit(expr,
              isNarrow ? Type(builder.getI32Type()) : builder.getIndexType());
}

Value ScalarBuilder::emitCondition(Expr condition) {
  if (condition.asConstant())
    return integer(condition.getValue() >= 0, builder.getI1Type());
  // Compare two sums, not their difference with 0, where that could overflow.
  Expr rest = condition - condition.getConstantTerm(), bound = rest - condition;
  if (!facts.getRange(rest).isBounded()) {
    Expr lesser = -sum(rest.getContext(),
                       llvm::filter_to_vector(rest.getTerms(), [](Expr term) {
                         return term.getCoefficient() < 0;
                       }));
    rest = rest + lesser;
    bound = bound + lesser;
    if (condition.getConstantTerm() == -1)
      return apply(Opcode::Gt,
                   {emitIndex(rest, false), emitIndex(lesser, false)});
  }
  bool isNarrow = facts.fitsIn32Bits(rest) && facts.fitsIn32Bits(bound);
  return apply(Opcode::Ge,
               {emitIndex(rest, isNarrow), emitIndex(bound, isNarrow)});
}

Value ScalarBuilder::emitAdvance(Value pointer, Expr offset, bool mayNarrow) {
  if (offset.is(0))
    return pointer;
  Value count = emitIndex(offset, mayNarrow);
  return reuse(nullptr, pointer.getType(), {pointer, count}, [&] {
    Indexing by;
    by.exprs = {by.getVariable(count)};
    return builder.advance(pointer, by);
  });
}

} // namespace tile
