// Transposes parts of a tile in registers, which beats gathers and scatters.

#include "LaneEmitter.h"

#include "llvm/Support/SaveAndRestore.h"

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
  auto nest = [&](this auto &self, ArrayRef<int64_t> left) -> void {
    if (left.empty())
      return emitSquare();
    lanes.loop(builder.expr(0), shape[left.front()], left.size() > 2 ? 1 : Side,
               {}, [&](Expr index, ValueRange) {
                 start[left.front()] = index;
                 self(left.drop_front());
                 return Values();
               });
  };
  nest(axes);
}

void LaneEmitter::writeInterleaved(WriteOp op, Position at, int64_t axis,
                                   int64_t count) {
  Type vector = getVectorType(getElementType(op.getValue().getType()));
  Values parts;
  for (int64_t place : llvm::seq(count)) {
    at[axis] = builder.expr(place);
    parts.push_back(builder.splat(get(op.getValue(), at), vector));
  }
  auto move = [](ArrayRef<Expr> exprs, Expr lane) {
    return llvm::map_to_vector(exprs, [&](Expr expr) {
      return expr.substitute(ExprKind::Axis, lane);
    });
  };
  at[axis] = builder.expr(0);
  Position first = move(at, builder.expr(0));
  for (int64_t piece : llvm::seq(count)) {
    Expr flat = builder.axis(0) + piece * width, lane = floorDiv(flat, count),
         place = mod(flat, count);
    Value value = builder.gather(parts[0], {{lane}, {}}, vector);
    for (int64_t next : llvm::seq<int64_t>(1, count))
      value = builder.gather(parts[next], {{lane, place - next}, {}}, vector,
                             value);

    Position moved = move(at, lane);
    moved[axis] = place;
    llvm::SaveAndRestore outer(conditions, move(conditions, lane));
    // Both have the same variables, as the write has no tile of indices.
    Indexing access = getIndexing(op, moved);
    access.exprs.front() = getIndexing(op, first).exprs.front() + flat;
    write(value, get(op.getPointer(), at), access, {}, moved);
  }
}

} // namespace tile::simd
