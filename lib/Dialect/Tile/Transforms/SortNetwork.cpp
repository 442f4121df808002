// Sorts of a known length, as bitonic networks whose steps are all constant.
//
// Each step compares lane d with lane `d xor mask`, and leaves the lesser in
// the lower one. A target turns that into moves of registers and shuffles.

#include "Expansions.h"

namespace tile {

using enum Opcode;

namespace {
class Network {
public:
  Network(TileBuilder &builder, SortOp op, int64_t length)
      : builder(builder), op(op), axis(int64_t(op.getAxis())), length(length) {}

  /// Sorts integers.
  Value sort(Value keys, bool descending) {
    Type type = keys.getType(), element = getElementType(type);
    Opcode first = Min, second = Max;
    if (descending)
      std::swap(first, second);
    SmallVector<Expr> shape(getShape(type));
    shape[axis] = builder.expr(length);
    Type lanes = getDataType(element, shape);
    Expr lane = builder.axis(axis);
    keys = take(keys, lane, lanes,
                builder.constant(element, getIdentity(first, element)));
    for (int64_t run = 1; run < length; run *= 2)
      for (int64_t distance = run; distance > 0; distance /= 2) {
        Expr bit = mod(floorDiv(lane, distance), 2);
        // The first step of a merge mirrors; the others keep their distance.
        Value other =
            take(keys,
                 distance == run ? lane + (2 * run - 1) - mod(lane, 2 * run) * 2
                                 : lane + distance - bit * (2 * distance),
                 lanes);
        keys = builder.apply(Select, {builder.test({{-bit}, {}}, lanes),
                                      builder.apply(first, {keys, other}),
                                      builder.apply(second, {keys, other})});
      }
    return take(keys, lane, type);
  }

  /// Equal numbers are alike, so no order among them shows. That fails only for
  /// NaN and for the two zeros, and a tile with those takes the slow way.
  Value sortValues() {
    Value input = op.getInput();
    Type element = getElementType(input.getType());
    if (!isa<FloatType>(element))
      return sort(input, op.getDescending());
    Value keys =
        builder.cast(input, element.isF64() ? element : builder.getF32Type());
    Value bits = toInteger(keys);
    Value isOdd =
        builder.apply(Or, {builder.apply(Ne, {keys, keys}),
                           builder.apply(Eq, {bits, getSignBit(bits)})});
    auto branch = IfOp::create(
        builder, input.getType(),
        ReduceOp::create(
            builder, Combiner::Any, isOdd,
            llvm::to_vector(llvm::seq<int64_t>(getRank(op.getType(0)))),
            /*keep=*/false));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(&branch.getThenRegion().front());
    YieldOp::create(builder, expand(builder, op).front());
    builder.setInsertionPointToEnd(&branch.getElseRegion().front());
    Value sorted = mirror(sort(mirror(bits), op.getDescending()));
    YieldOp::create(
        builder,
        builder.cast(builder.bitcast(sorted, getElementType(keys.getType())),
                     element));
    return branch.getResult(0);
  }

  /// Each key is the rank of its number, and below that its position.
  Values sortWithPositions() {
    Value input = op.getInput();
    Type lanes = input.getType(), wide = builder.getIntegerType(64, false);
    Value rank = getRankBits(input);
    if (op.getDescending())
      rank = builder.apply(Not, rank);
    Value keys = builder.apply(
        Or,
        {builder.apply(Shl,
                       {builder.cast(rank, wide), builder.integer(wide, 32)}),
         builder.cast(builder.index({{builder.axis(axis)}, {}}, lanes), wide)});
    Value positions =
        builder.cast(sort(keys, /*descending=*/false), builder.getI32Type());
    Indexing at{getAxes(builder.getContext(), getRank(lanes)), {}};
    at.exprs[axis] = at.getVariable(positions);
    return {builder.gather(input, at, lanes),
            builder.cast(positions, builder.getIndexType())};
  }

private:
  Value take(Value tile, Expr index, Type lanes, Value other = {}) {
    Indexing at{getAxes(builder.getContext(), getRank(lanes)), {}};
    at.exprs[axis] = index;
    return builder.gather(tile, at, lanes, other);
  }

  Value toInteger(Value value) {
    return builder.bitcast(value,
                           builder.getIntegerType(getFormat(value).width));
  }
  /// Between the bits of floats and integers of the same order, either way.
  Value mirror(Value bits) {
    Type type = getElementType(bits.getType());
    Value signs = builder.apply(
        Shr, {bits, builder.integer(type, type.getIntOrFloatBitWidth() - 1)});
    return builder.apply(
        Xor, {bits, builder.apply(
                        And, {signs, builder.apply(Not, getSignBit(bits))})});
  }
  Value getSignBit(Value bits) {
    Type element = getElementType(bits.getType());
    return builder.constant(
        element,
        toAttr(Bits(1) << (NumberFormat::of(element).width - 1), element));
  }

  /// A ui32 that orders numbers as the sort does.
  Value getRankBits(Value input) {
    NumberFormat format = getFormat(input);
    Type ui32 = builder.getIntegerType(32, false), f32 = builder.getF32Type();
    if (format.isFloat()) {
      // Adding 0 makes -0 into +0.
      Value number = builder.apply(
          Add, {builder.cast(input, f32), builder.constant(f32, 0.0)});
      input = builder.apply(Select,
                            {builder.apply(Ne, {number, number}),
                             builder.integer(builder.getI32Type(), INT32_MAX),
                             mirror(toInteger(number))});
    }
    Value bits = builder.cast(input, ui32);
    return format.isFloat() || format.isSigned()
               ? builder.apply(Xor, {bits, getSignBit(bits)})
               : bits;
  }

  TileBuilder &builder;
  SortOp op;
  int64_t axis, length;
};
} // namespace

Values expandToNetwork(TileBuilder &builder, SortOp op, int64_t length) {
  NumberFormat format =
      NumberFormat::of(op.getInput().getType().getElementType());
  Network network(builder, op, length);
  if (op.getPositions().use_empty() && format.width <= 64 &&
      format.kind != NumberFormat::Bool)
    return {network.sortValues(), Value()};
  return format.width <= 32 ? network.sortWithPositions() : expand(builder, op);
}

} // namespace tile
