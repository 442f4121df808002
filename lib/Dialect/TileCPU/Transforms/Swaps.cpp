// A swap on vectors that start at multiples of their width. The high bits of
// its mask pick another whole vector, and the low ones are a constant shuffle.

#include "LaneEmitter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile::simd {

/// `lane xor mask`, for lanes below `width`.
static Expr flipBits(Expr lane, int64_t mask, int64_t width) {
  Expr flipped = lane;
  for (int64_t bit = 1; bit < width; bit *= 2)
    if (mask & bit)
      flipped = flipped + bit - mod(floorDiv(lane, bit), 2) * (2 * bit);
  return flipped;
}

Value LaneEmitter::swapLanes(GatherOp op, const Position &at) {
  std::optional<Swap> swap = storage.placement.getSwap(op);
  if (!swap || at[swap->axis] != alignedLanes)
    return {};
  Expr lane = builder.axis(0), extent = getShape(op.getType())[swap->axis];
  Expr start = alignedLanes - lane;
  bool isWhole = extent.asConstant().value_or(1) % width == 0;

  Value values;
  if (swap->mask < width) {
    values = get(op.getInput(), at);
  } else {
    Position other = at;
    other[swap->axis] = start;
    start = name(translate({{op.getExprList()[swap->axis]}, {}}, other)) -
            swap->mask % width;
    other[swap->axis] = start + lane;
    // Which of our own lanes exist says nothing about the other vector's.
    llvm::SaveAndRestore own(conditions, {});
    isWhole = isWhole && llvm::isPowerOf2_64(extent.getValue());
    if (!isWhole)
      conditions = {isLess(other[swap->axis], extent)};
    values = read(storage.buffers.at(op.getInput()), other);
  }

  Type element = getElementType(op.getType());
  Type vector = getVectorType(element);
  Expr source = flipBits(lane, swap->mask, width);
  values =
      builder.gather(builder.splat(values, vector), {{source}, {}}, vector);
  if (isWhole)
    return values;
  Value exists = builder.test(
      {{isLess(start + source, extent)}, counters.indices}, vector);
  return builder.apply(
      Opcode::Select,
      {exists, values,
       op.getOther() ? get(op.getOther(), at) : builder.integer(element, 0)});
}

} // namespace tile::simd
