// Scans within a vector, and from one vector to the next.

#include "ScanEmitter.h"

#include "LoopNest.h"

namespace tile::simd {

ScanEmitter::ScanEmitter(Storage &storage, LaneEmitter &lanes, int64_t width,
                         ScanOp op, const Order &order)
    : builder(storage.builder), lanes(lanes), width(width), op(op) {
  if (int64_t(op.getAxis()) == order.vectorAxis)
    return;
  SmallVector<int64_t> extents = getLanes(op.getType(0));
  extents[op.getAxis()] = 1;
  Type slice = getDataType(getElementType(op.getType(0)),
                           toExprs(op.getContext(), extents));
  totals = storage.allocate(slice, order);
  totals.strides[op.getAxis()] = 0;
  LoopNest(storage, slice, order, {nullptr, getIdentity(), totals}).emit();
}

Value ScanEmitter::getIdentity() {
  TypedAttr identity = op.getIdentity();
  return builder.constant(identity.getType(), identity);
}

Value ScanEmitter::getFirstCarry() {
  Value identity = getIdentity();
  return width == 1
             ? identity
             : builder.splat(identity, lanes.getVectorType(identity.getType()));
}

Value ScanEmitter::scanVector(Value values, Value &carry) {
  if (width == 1)
    return carry = builder.apply(op.getOpcode(), {carry, values});
  Type vector = carry.getType();
  // A row may end inside a vector that is not the last.
  if (Value exists = lanes.getExisting())
    values = builder.apply(Opcode::Select, {exists, values, getIdentity()});
  values = builder.splat(values, vector);
  for (int64_t distance = 1; distance < width; distance *= 2) {
    Value earlier = builder.gather(values, {{builder.axis(0) - distance}, {}},
                                   vector, getIdentity());
    values = builder.apply(op.getOpcode(), {earlier, values});
  }
  values = builder.apply(op.getOpcode(), {carry, values});
  carry = builder.gather(values, {{builder.expr(width - 1)}, {}}, vector);
  return values;
}

Value ScanEmitter::emit(const Position &at, Value &carry) {
  Value values = lanes.get(op->getOperand(0), at);
  if (isAlongVectors()) {
    values = scanVector(values, carry);
  } else {
    values = builder.apply(op.getOpcode(), {lanes.read(totals, at), values});
    lanes.write(values, totals, at);
  }
  lanes.define(op.getResult(0), at, values);
  return values;
}

} // namespace tile::simd
