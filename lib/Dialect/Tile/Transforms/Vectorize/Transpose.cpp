// Transposes squares of a tile in registers, which beats gathering them.

#include "LaneEmitter.h"

namespace tile::simd {

constexpr int64_t Side = 8;

/// Lanes of `a` and `b` in turn, from `first` on.
static Value interleave(TileBuilder &builder, Value a, Value b, int64_t first) {
  Expr lane = builder.axis(0), from = floorDiv(lane, 2) + first;
  Value even = builder.gather(a, {{from}, {}}, a.getType());
  return builder.gather(b, {{from, mod(lane, 2) - 1}, {}}, b.getType(), even);
}

/// Each round rotates the bits of a lane's row and column by one place.
static void transpose(TileBuilder &builder, Values &rows) {
  constexpr int64_t Half = Side / 2;
  for (int64_t done = 1; done < Side; done *= 2) {
    Values next;
    for (int64_t row : llvm::seq(Half))
      for (int64_t first : {int64_t(0), Half})
        next.push_back(interleave(builder, rows[row], rows[row + Half], first));
    rows = next;
  }
}

void emitTranspose(Storage &storage, Value tile, bool defines,
                   int64_t sourceAxis, const Buffer &buffer) {
  TileBuilder &builder = storage.builder;
  LaneEmitter lanes(storage, Side);
  ArrayRef<Expr> shape = getShape(tile.getType());
  int64_t targetAxis = buffer.order.vectorAxis;
  Type vector = lanes.getVectorType(getElementType(tile.getType()));
  Position start(shape.size());

  auto emitSquare = [&] {
    auto getRow = [&](int64_t row, int64_t across, int64_t along) {
      Position at = start;
      lanes.conditions.clear();
      at[across] = start[across] + row;
      at[along] = lanes.getLanes(start[along], shape[along]);
      if (row)
        lanes.conditions.push_back(isLess(at[across], shape[across]));
      return at;
    };
    Values rows;
    for (int64_t row : llvm::seq(Side)) {
      Position at = getRow(row, targetAxis, sourceAxis);
      rows.push_back(builder.splat(defines
                                       ? lanes.compute(tile.getDefiningOp(), at)
                                       : lanes.get(tile, at),
                                   vector));
    }
    transpose(builder, rows);
    for (auto [row, values] : llvm::enumerate(rows))
      lanes.write(values, buffer, getRow(int64_t(row), sourceAxis, targetAxis));
  };

  // The source is read in its own order, as it may be far from the cache.
  SmallVector<int64_t> axes = buffer.order.axes;
  llvm::erase_if(axes, [&](int64_t axis) {
    return axis == sourceAxis || axis == targetAxis;
  });
  axes.append({targetAxis, sourceAxis});
  auto nest = [&](auto &self, ArrayRef<int64_t> left) -> void {
    if (left.empty())
      return emitSquare();
    lanes.loop(builder.expr(0), shape[left.front()], left.size() > 2 ? 1 : Side,
               {}, [&](Expr index, ValueRange) {
                 start[left.front()] = index;
                 self(self, left.drop_front());
                 return Values();
               });
  };
  nest(nest, axes);
}

} // namespace tile::simd
