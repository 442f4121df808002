// Distributes dots: to tensor cores, or to the FMA of each thread.

#include "Distributor.h"
#include "WgmmaLayouts.h"

#include "tile/Support/TargetDescription.h"

#include <numeric>

namespace tile::gpu {

Value Distributor::getInitialSums(DotOp op) {
  return op.getAcc() ? Value(op.getAcc()) : builder.integer(op.getType(), 0);
}

bool Distributor::canMultiply(const SharedTile &tile, unsigned side) {
  // Otherwise the depth must be contiguous.
  return side < 2 && (getElementBytes(tile.buffer.view.getType()) == 2 ||
                      tile.isTransposed == (side == 1));
}

/// An operand goes to shared memory where it is made, and so outside any loop
/// that does not change it.
Distributor::SharedTile Distributor::shareOperand(DotOp op, unsigned side) {
  if (auto found = operands.find({op, side}); found != operands.end())
    return found->second;
  Value local = op->getOperand(side);
  const Layout &layout = getLayout(local);
  int64_t last = layout.getRank() - 1;
  bool isTransposed = side == 1;
  if (getElementBytes(local.getType()) == 2 &&
      getRun(layout, last) != getRun(layout, last - 1))
    isTransposed = getRun(layout, last) < getRun(layout, last - 1);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(local);
  SharedTile tile{declareSwizzled(chooseShape(getElementType(local.getType()),
                                              layout, isTransposed)),
                  builder.integer(builder.getIndexType(), 0), isTransposed};
  fill(tile, local, layout);
  return tile;
}

Value Distributor::multiplyByWgmma(DotOp op) {
  SmallVector<Value> inputs;
  auto add = [&](unsigned side) {
    SharedTile tile = shareOperand(op, side);
    inputs.append({tile.buffer.view, tile.stage});
    return tile.isTransposed;
  };
  const Layout &lhs = getLayout(op.getLhs());
  bool lhsTransposed = false;
  if (!operands.contains({op, 0}) && canMultiplyRegisters(op.getLhs()) &&
      lhs.withRowMajorRegisters() == getSumLayout(lhs.getShape()))
    inputs.push_back(op.getLhs());
  else
    lhsTransposed = add(0);
  bool rhsTransposed = add(1);
  // With a wait in between, ptxas 13.0 would copy each rescaled sum once more.
  if (Operation *start = op.getAcc() ? op.getAcc().getDefiningOp() : nullptr;
      isa_and_present<ElementwiseOpInterface>(start) && start->hasOneUse() &&
      start->getBlock() == op->getBlock())
    start->moveBefore(op);
  inputs.push_back(getInitialSums(op));
  auto product = WgmmaOp::create(builder, op.getType(), inputs, lhsTransposed,
                                 rhsTransposed);
  return WgmmaWaitOp::create(builder, op.getType(), product.getResults(),
                             /*pending=*/0)
      .getResult(0);
}

static bool spansBlocks(const Layout &layout) {
  return getBlockPart(layout).getShape() != layout.getShape();
}

/// The operands go to shared memory, in bands of the depth if both would take
/// more than two thirds of it.
Value Distributor::multiplyByFma(DotOp op) {
  const Layout &lhs = getLayout(op.getLhs()), &rhs = getLayout(op.getRhs());
  int64_t bytes =
      (llvm::product_of(lhs.getShape()) + llvm::product_of(rhs.getShape())) *
      getElementBytes(op.getLhs().getType());
  int64_t depth = lhs.getShape().back(), size = depth;
  if (!spansBlocks(lhs) && !spansBlocks(rhs))
    for (;
         size % 2 == 0 && 3 * bytes > 2 * TargetDescription::of(op).sharedBytes;
         bytes /= 2)
      size /= 2;
  Value sum = getInitialSums(op);
  for (int64_t start = 0; start < depth; start += size)
    sum = multiplyBand(op, sum, start, size);
  return sum;
}

/// Each thread multiplies the rows and columns of its own elements, a few steps
/// of the depth at a time.
Value Distributor::multiplyBand(DotOp op, Value init, int64_t first,
                                int64_t depth) {
  const Layout &layout = getLayout(op);
  int64_t last = layout.getRank() - 1, step = std::gcd<int64_t>(depth, 4);
  auto share = [&](Value operand, int64_t axis) {
    const Layout &from = getLayout(operand);
    if (spansBlocks(from))
      return shareWhole(operand, from);
    SmallVector<int64_t> shape = from.getShape();
    // Lanes read different rows of the left operand, so each starts one vector
    // later in the banks.
    int64_t vector = 16 / getElementBytes(operand.getType());
    Skew skew{last - 1, 1,
              axis == last && shape.back() % (2 * vector) == 0 ? vector : 0};
    shape[axis] = depth;
    return sharePart(operand, from, Arrangement(shape, skew),
                     Band{axis, first, depth});
  };
  Scratch lhs = share(op.getLhs(), last), rhs = share(op.getRhs(), last - 1);

  Indexing bounds{toExprs(builder.getContext(), {0, depth, step}), {}};
  ForOp loop = builder.loop(bounds, init, [&](Value start, ValueRange sum) {
    auto fetchSteps = [&](const Scratch &scratch, int64_t axis) {
      SmallVector<int64_t> shape = layout.getLocalShape();
      Indexing at{owners.getCoordinates(layout), {}};
      shape[axis] = step;
      at.exprs[axis] = at.getVariable(start) + builder.axis(axis);
      return fetch(scratch, shape, at);
    };
    Value rows = fetchSteps(lhs, last), columns = fetchSteps(rhs, last - 1);
    return SmallVector<Value>{
        DotOp::create(builder, op.getType(), rows, columns, sum[0])};
  });
  return loop.getResult(0);
}

} // namespace tile::gpu
