// Distributes the dots of which each warp does its own part.
//
// The operands go to swizzled buffers as they lie in memory. That runs as it
// is, and --tile-pipeline then replaces the writes by copies that start
// earlier.

#include "Address.h"
#include "Distributor.h"
#include "WarpLayouts.h"
#include "WgmmaLayouts.h"

#include "tile/Analysis/Facts.h"

#include <numeric>

namespace tile::gpu {

void Distributor::skipToSources() {
  kernel.walk([&](DotOp op) {
    if (!isWarpProduct(op))
      return;
    for (unsigned side : {0, 1}) {
      OperandSource source = OperandSource::of(op->getOperand(side));
      op->setOperand(side, source.tile);
      warpProducts[op][side] = source.isTransposed;
    }
  });
  if (!warpProducts.empty())
    eraseDeadOps(kernel);
}

/// Whether neighbours in the last axis but one are closest in `layout`.
static bool isColumnMajor(const Layout &layout) {
  int64_t last = layout.getRank() - 1;
  if (getRun(layout, last) != getRun(layout, last - 1))
    return getRun(layout, last) < getRun(layout, last - 1);
  return llvm::any_of(layout.getAxes()[last - 1], [](const Factor &factor) {
    return factor.owner == Owner::Lane && factor.stride == 1;
  });
}

/// The result tells whether the buffer holds the operand transposed.
Distributor::SharedTile Distributor::shareSource(DotOp op, unsigned side) {
  Value local = op->getOperand(side);
  const Layout &layout = getLayout(local);
  Type whole = getDataType(getElementType(local.getType()), layout.getShape());
  bool isSwapped = warpProducts.at(op)[side],
       isTransposed = isColumnMajor(layout);
  // Contiguous along the depth is a form that always works.
  if (!SwizzledShape::choose(whole, isTransposed) ||
      (getMmaKind(op) == "mma" && getElementBytes(whole) != 2))
    isTransposed = (side == 1) != isSwapped;
  OpBuilder::InsertionGuard guard(builder);
  if (local.getParentBlock() != op->getBlock())
    builder.setInsertionPointAfterValue(local);
  SharedTile tile{declareSwizzled(*SwizzledShape::choose(whole, isTransposed)),
                  builder.integer(builder.getIndexType(), 0), isTransposed};
  fill(tile, local, layout);
  tile.isTransposed ^= isSwapped;
  return tile;
}

/// Reads 32 bytes of the depth at `depth`, of one or two sets of 8 rows of the
/// lhs or columns of the rhs, which begin at `starts`.
ValueRange Distributor::readFragments(Facts &facts, const SharedTile &tile,
                                      unsigned side, ArrayRef<Expr> starts,
                                      int64_t depth) {
  SwizzledShape shape = *SwizzledShape::of(tile.buffer.view);
  int64_t half = MmaOp::DepthBytes / 2 / shape.getElementBytes();
  Expr line = mod(owners.thread, 8), low = mod(floorDiv(owners.thread, 8), 2),
       high = mod(floorDiv(owners.thread, 16), 2);
  // The instruction takes the lhs by halves of the depth, the rhs by columns.
  Expr outer = starts.front() +
               (starts.back() - starts.front()) * (side == 0 ? low : high),
       inner = (side == 0 ? high : low) * half + depth;
  bool hasDepthInRows = tile.isTransposed == (side == 0);
  auto [pointer, offset] =
      splitAddress(builder, facts, tile.buffer.pointer,
                   hasDepthInRows ? shape.locate(inner + line, outer)
                                  : shape.locate(outer + line, inner));
  return LdmatrixOp::create(
             builder,
             SmallVector<Type>(starts.size() * half / 2, shape.element),
             pointer, offset, hasDepthInRows)
      .getResults();
}

Value Distributor::multiplyByMma(DotOp op) {
  const Layout &layout = getLayout(op), &lhs = getLayout(op.getLhs());
  SmallVector<int64_t> local = layout.getLocalShape();
  int64_t last = layout.getRank() - 1, rows = local[last - 1],
          columns = local[last],
          step = MmaOp::DepthBytes / getElementBytes(op.getLhs().getType()),
          depth = lhs.getShape()[last - warpProducts.at(op)[0]];
  auto extract = [&](Value tile, int64_t row, int64_t column) -> Value {
    SmallVector<int64_t> position(last - 1, 0);
    position.append({row, column});
    return builder.createOrFold<ExtractOp>(getElementType(tile.getType()), tile,
                                           position);
  };
  // Two sums side by side are also a word of an lhs of 16 bits.
  bool isInRegisters = !warpProducts.at(op)[0] &&
                       canMultiplyRegisters(op.getLhs()) && holdsMmaSums(lhs) &&
                       lhs.getLocalShape()[last] == depth / 4 &&
                       lhs.project({last - 1}) == layout.project({last - 1});
  SharedTile left = isInRegisters ? SharedTile() : shareSource(op, 0),
             right = shareSource(op, 1);

  // Where lane 0 of the warp has an element.
  Facts facts(kernel);
  SmallVector<Expr> coordinates = owners.getCoordinates(layout);
  auto getStart = [&](int64_t axis, int64_t number) {
    return facts.simplify(coordinates[axis].substitute([&](Expr atom) -> Expr {
      if (atom == owners.thread)
        return floorDiv(atom, WarpSize) * WarpSize;
      return atom.is(ExprKind::Axis) ? builder.expr(number) : Expr();
    }));
  };
  SmallVector<Value> sums(rows * columns,
                          builder.integer(op.getType().getElementType(), 0));
  if (op.getAcc())
    for (int64_t flat : llvm::seq(rows * columns))
      sums[flat] = extract(op.getAcc(), flat / columns, flat % columns);

  for (int64_t k = 0; k < depth; k += step) {
    SmallVector<SmallVector<Value>> as(rows / 2), bs;
    for (int64_t row = 0; row < rows; row += 2)
      if (isInRegisters)
        for (int64_t i : llvm::seq(8))
          as[row / 2].push_back(
              extract(op.getLhs(), row + i / 2 % 2, k / 4 + i / 4 * 2 + i % 2));
      else
        as[row / 2] = readFragments(
            facts, left, 0,
            {getStart(last - 1, row), getStart(last - 1, row + 1)}, k);
    for (int64_t column = 0; column < columns; column += 4) {
      SmallVector<Expr> starts = {getStart(last, column)};
      if (column + 2 < columns)
        starts.push_back(getStart(last, column + 2));
      for (ValueRange lanes = readFragments(facts, right, 1, starts, k);
           !lanes.empty(); lanes = lanes.drop_front(step / 4))
        bs.emplace_back(lanes.take_front(step / 4));
    }
    for (auto [j, b] : llvm::enumerate(bs))
      for (auto [i, a] : llvm::enumerate(as)) {
        Value *first = &sums[2 * (i * columns + j)];
        std::array<Value *, MmaOp::Sums> own = {
            first, first + 1, first + columns, first + columns + 1};
        SmallVector<Value> inputs(a);
        inputs.append(b);
        llvm::append_range(inputs, llvm::make_pointee_range(own));
        auto product = MmaOp::create(
            builder, SmallVector<Type>(own.size(), first->getType()), inputs);
        for (auto [sum, result] : llvm::zip_equal(own, product.getResults()))
          *sum = result;
      }
  }
  return PackOp::create(builder, op.getType(), sums);
}

/// Each thread reads the rows and columns of its own sums, one wide read of the
/// depth at a time.
Value Distributor::multiplyInRegisters(DotOp op) {
  const Layout &layout = getLayout(op);
  int64_t last = layout.getRank() - 1,
          step = 16 / getElementBytes(op.getType()),
          depth =
              getLayout(op.getLhs()).getShape()[last - warpProducts.at(op)[0]];
  std::array<SharedTile, 2> tiles = {shareSource(op, 0), shareSource(op, 1)};
  // Reads cannot start ahead across the turns of a loop, so those are long.
  constexpr int64_t MostProducts = 4096, MostDepth = 32;
  int64_t turn = std::gcd(depth, MostDepth);
  while (turn > step && turn * layout.getCount(Owner::Register) > MostProducts)
    turn /= 2;
  auto multiply = [&](Value start, Value sum) {
    for (int64_t k = 0; k < turn; k += step) {
      auto readSide = [&](int64_t side) -> Value {
        SmallVector<int64_t> shape = layout.getLocalShape();
        Indexing at{owners.getCoordinates(layout), {}};
        shape[last - side] = step;
        at.exprs[last - side] =
            at.getVariable(start) + builder.axis(last - side) + k;
        return read(shape, tiles[side].buffer.pointer, locate(tiles[side], at));
      };
      Value rows = readSide(0), columns = readSide(1);
      sum = DotOp::create(builder, op.getType(), rows, columns, sum);
    }
    return sum;
  };
  Value init = getInitialSums(op);
  if (turn == depth)
    return multiply(builder.integer(builder.getIndexType(), 0), init);
  return builder
      .loop({toExprs(builder.getContext(), {0, depth, turn}), {}}, init,
            [&](Value start, ValueRange sum) {
              return SmallVector<Value>{multiply(start, sum[0])};
            })
      .getResult(0);
}

} // namespace tile::gpu
