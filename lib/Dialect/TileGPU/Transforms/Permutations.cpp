// Distributes the ops that move lanes: gathers, and changes of layout.

#include "Distributor.h"

#include <numeric>

namespace tile::gpu {

Value Distributor::rewriteConvert(ConvertLayoutOp op) {
  const Layout &from = getLayout(op.getInput()), &to = getLayout(op);
  if (from.withRowMajorRegisters() == to.withRowMajorRegisters())
    return op.getInput();
  if (getBlocks(from) != getBlocks(to))
    return fetch(shareWhole(op.getInput(), from), to.getLocalShape(),
                 {owners.getCoordinates(to), {}});
  Layout part = getBlockPart(to);
  Arrangement arrangement = Arrangement::choose(getBlockPart(from), part,
                                                getElementBytes(op.getType()));
  return fetch(sharePart(op.getInput(), from, arrangement), to.getLocalShape(),
               {owners.getCoordinates(part), {}});
}

/// Turns each run of bits that `mask` has around.
static Expr applyXor(Expr number, int64_t mask) {
  Expr result = number;
  while (mask) {
    int64_t low = mask & -mask, high = (mask + low) & ~mask;
    result = result + (high - low) -
             mod(floorDiv(number, low), high / low) * (2 * low);
    mask &= -high;
  }
  return result;
}

Value Distributor::swapThreads(Value local, int64_t mask) {
  if (mask < WarpSize)
    return mask ? ShuffleOp::create(builder, local, mask) : local;
  // Neighbouring threads have neighbouring vectors, so no banks conflict.
  MLIRContext *context = builder.getContext();
  SmallVector<int64_t> shape = getLanes(local.getType());
  int64_t count = llvm::product_of(shape),
          width = std::gcd(shape.back(), 16 / getElementBytes(local.getType()));
  Expr flat =
      ravel(context, getAxes(context, shape.size()), toExprs(context, shape));
  auto locate = [&](Expr thread) -> Indexing {
    return {{(floorDiv(flat, width) * owners.threads + thread) * width +
             mod(flat, width)},
            {}};
  };
  Value pointer =
      declare(getElementType(local.getType()), count * owners.threads).pointer;
  write(local, pointer, locate(owners.thread));
  return read(shape, pointer, locate(applyXor(owners.thread, mask)));
}

Value Distributor::swapLanes(Value local, const Layout &layout,
                             ArrayRef<int64_t> masks) {
  SmallVector<Expr> registers;
  int64_t threadMask = 0;
  for (auto [factors, mask] : llvm::zip_equal(layout.getAxes(), masks)) {
    int64_t rest = mask, registerMask = 0, registerStride = 1;
    for (const Factor &factor : llvm::reverse(factors)) {
      // A digit whose size is not a power of two hides the bits above it.
      int64_t bits = factor.size & -factor.size, digit = rest % bits;
      rest /= bits;
      if ((rest && bits != factor.size) ||
          (digit && factor.owner == Owner::Block))
        return {};
      if (factor.owner == Owner::Register)
        registerMask +=
            digit * std::exchange(registerStride, registerStride * factor.size);
      else
        threadMask += digit * factor.stride *
                      (factor.owner == Owner::Warp ? WarpSize : 1);
    }
    registers.push_back(
        applyXor(builder.axis(int64_t(registers.size())), registerMask));
  }
  return pick(swapThreads(local, threadMask), registers,
              layout.getLocalShape());
}

/// Whether each block takes lanes only from its own part of `from`.
static bool staysInBlock(ArrayRef<Expr> indices, const Layout &from,
                         const Layout &to) {
  Layout source = getBlocks(from), target = getBlocks(to);
  return llvm::all_of(llvm::seq(from.getRank()), [&](unsigned axis) {
    Expr index = indices[axis];
    return source.getAxes()[axis].empty() ||
           (index.is(ExprKind::Axis) &&
            source.getAxes()[axis] == target.getAxes()[index.getValue()] &&
            from.getShape()[axis] == to.getShape()[index.getValue()]);
  });
}

Value Distributor::rewriteGather(GatherOp op) {
  const Layout &from = getLayout(op.getInput()), &to = getLayout(op);
  SmallVector<Expr> indices = op.getExprList(),
                    coordinates = owners.getCoordinates(to);
  auto inThread = [&](ArrayRef<Expr> exprs) -> Indexing {
    return {llvm::map_to_vector(exprs,
                                [&](Expr expr) {
                                  return expr.substitute(ExprKind::Axis,
                                                         coordinates);
                                }),
            op.getIndices()};
  };

  if (from.withRowMajorRegisters() == to.withRowMajorRegisters())
    if (auto masks = getXorMasks(op, from.getShape(), to.getShape()))
      if (Value swapped = swapLanes(op.getInput(), from, *masks)) {
        SmallVector<Expr> conditions =
            cast<IndexedOpInterface>(*op).getConditions();
        if (conditions.empty())
          return swapped;
        Value valid = builder.test(inThread(conditions), op.getType());
        return builder.apply(
            Opcode::Select,
            {valid, swapped,
             op.getOther() ? op.getOther() : builder.integer(op.getType(), 0)});
      }

  GatherOp::requireInside(indices,
                          toExprs(builder.getContext(), from.getShape()));
  Indexing at = inThread(indices);
  if (!staysInBlock(indices, from, to))
    return fetch(shareWhole(op.getInput(), from), to.getLocalShape(), at,
                 op.getOther());
  SmallVector<int64_t> part = getBlockPart(from).getShape();
  for (Layout blocks = getBlocks(from); auto [index, factors, size] : llvm::zip(
                                            at.exprs, blocks.getAxes(), part))
    index = index - owners.spell(factors) * size;
  return fetch(sharePart(op.getInput(), from, Arrangement(part)),
               to.getLocalShape(), at, op.getOther());
}

} // namespace tile::gpu
