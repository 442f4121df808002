// Sorts for a target that has one of its own: stable, of f32 that are no NaN,
// the greatest first. Other orders take a pass for each digit, the least first.

#include "Expansions.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

using enum Opcode;

/// Exact f32 that order numbers as the sort does, if compared from the last on.
static Values getDigits(TileBuilder &builder, Value input) {
  NumberFormat format = getFormat(input);
  Type f32 = builder.getF32Type(), element = getElementType(input.getType());
  if (format.isFloat()) {
    Value number = builder.cast(input, f32),
          isNaN = builder.apply(Ne, {number, number});
    return {builder.apply(Select, {isNaN, builder.integer(f32, 0), number}),
            builder.cast(isNaN, f32)};
  }
  if (format.width <= 16)
    return {builder.cast(input, f32)};
  return {builder.cast(
              builder.apply(And, {input, builder.integer(element, UINT16_MAX)}),
              f32),
          builder.cast(
              builder.apply(Shr, {input, builder.integer(element, 16)}), f32)};
}

Values expandByDigits(TileBuilder &builder, SortOp op, int64_t length) {
  Value input = op.getInput();
  Type type = input.getType(), f32 = builder.getF32Type();
  // The sorted axis changes places with the last, and gets `length` lanes.
  SmallVector<Expr> shape(getShape(type)),
      axes = getAxes(op.getContext(), shape.size()), swapped = axes;
  std::swap(swapped[op.getAxis()], swapped.back());
  shape[op.getAxis()] = shape.back();
  shape.back() = builder.expr(length);
  Type lanes = getDataType(f32, shape);
  auto takeAt = [&](Value tile, Value positions, size_t axis) {
    Indexing at{axes, {}};
    at.exprs[axis] = at.getVariable(positions);
    return builder.gather(tile, at, positions.getType());
  };

  Value order;
  for (Value digit : getDigits(builder, input)) {
    if (!op.getDescending())
      digit = builder.apply(Sub, {builder.integer(f32, 0), digit});
    // The new lanes come last, and ties keep them there.
    Value keys = builder.gather(digit, {swapped, {}}, lanes,
                                builder.constant(f32, -HUGE_VAL));
    if (order)
      keys = takeAt(keys, order, shape.size() - 1);
    auto pass = SortOp::create(builder, lanes,
                               withElementType(lanes, builder.getIndexType()),
                               keys, shape.size() - 1, /*descending=*/true);
    pass->setAttr(NativeSortAttrName, builder.getUnitAttr());
    Value moves = builder.cast(pass.getPositions(), builder.getI32Type());
    order = order ? takeAt(order, moves, shape.size() - 1) : moves;
  }
  Value positions = builder.gather(order, {swapped, {}}, type);
  return {takeAt(input, positions, op.getAxis()),
          builder.cast(positions, builder.getIndexType())};
}

} // namespace tile
