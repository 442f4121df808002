// A matrix product of buffers.
//
// A few rows of a few vectors of the sum stay in registers for many steps of
// the depth. A step loads one row of that width from the right operand and one
// number for each row from the left, and does an fma for each pair. The panel
// of the right operand that those steps read stays in the first-level cache
// while all rows pass by.

#include "LaneEmitter.h"

namespace tile::simd {

constexpr int64_t PanelBytes = 16 << 10;

namespace {
class Multiplier {
public:
  Multiplier(Storage &storage, DotOp op, const Buffer &lhs, const Buffer &rhs,
             const Buffer &sum)
      : builder(storage.builder), type(op.getType()),
        depth(op.getLhs().getType().getShape().back()), lhs(lhs), rhs(rhs),
        sum(sum), bytes(NumberFormat::of(type.getElementType()).getBytes()),
        width(std::min<int64_t>(
            storage.target.vectorRegisters / 8 * storage.target.vectorBytes /
                bytes,
            llvm::PowerOf2Ceil(*type.getLanes(type.getRank() - 1)))),
        lanes(storage, width) {
    // The sums take half of the registers.
    int64_t vectors =
        llvm::divideCeilSigned(width * bytes, storage.target.vectorBytes);
    height = std::min<int64_t>(storage.target.vectorRegisters / 2 / vectors, 8);
  }

  void emitBatch(const Position &batch) {
    ArrayRef<Expr> shape = type.getShape().drop_front(batch.size());
    if (shape.size() > 2)
      return forEach(builder.expr(0), shape.front(), 1,
                     [&](Expr index) { emitBatch(join(batch, {index})); });

    int64_t panelDepth = PanelBytes / (width * bytes);
    Expr zero = builder.expr(0), whole = floorDiv(shape[0], height) * height;
    forEach(zero, depth, panelDepth, [&](Expr from) {
      Expr to = min(from + panelDepth, depth);
      forEach(zero, shape[1], width, [&](Expr start) {
        Expr columns = lanes.getLanes(start, shape[1]);
        forEach(zero, whole, height, [&](Expr top) {
          emitBlock(batch, top, height, columns, from, to);
        });
        forEach(whole, shape[0], 1,
                [&](Expr top) { emitBlock(batch, top, 1, columns, from, to); });
      });
    });
  }

private:
  static Position join(Position batch, ArrayRef<Expr> more) {
    batch.append(more.begin(), more.end());
    return batch;
  }

  void forEach(Expr from, Expr to, int64_t step,
               function_ref<void(Expr)> body) {
    lanes.loop(from, to, step, {}, [&](Expr index, ValueRange) {
      body(index);
      return Values();
    });
  }

  void emitBlock(const Position &batch, Expr top, int64_t rows, Expr columns,
                 Expr from, Expr to) {
    Values sums = llvm::map_to_vector(llvm::seq(rows), [&](int64_t row) {
      return lanes.read(sum, join(batch, {top + row, columns}));
    });
    sums = lanes.loop(from, to, 1, sums, [&](Expr step, ValueRange carried) {
      Value right = lanes.read(rhs, join(batch, {step, columns}));
      return llvm::map_to_vector(llvm::seq(rows), [&](int64_t row) {
        Value left = lanes.read(lhs, join(batch, {top + row, step}));
        return builder.apply(Opcode::Fma, {left, right, carried[row]});
      });
    });
    for (int64_t row : llvm::seq(rows))
      lanes.write(sums[row], sum, join(batch, {top + row, columns}));
  }

  TileBuilder &builder;
  TileType type;
  Expr depth;
  const Buffer &lhs, &rhs, &sum;
  int64_t bytes, width, height;
  LaneEmitter lanes;
};
} // namespace

void emitDot(Storage &storage, DotOp op, const Buffer &lhs, const Buffer &rhs,
             const Buffer &sum) {
  Multiplier(storage, op, lhs, rhs, sum).emitBatch({});
}

} // namespace tile::simd
