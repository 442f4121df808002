// Distributes reductions: in the thread, then across lanes, warps and blocks.
//
// All threads combine in one order, up to that of an operation's two operands.
// So replicas get the same bits.

#include "Distributor.h"

#include "tile/Analysis/LaneGroups.h"

namespace tile::gpu {

static int64_t countDigits(ArrayRef<Factor> factors) {
  return Layout(Layout::Factors(factors)).getShape().front();
}

Value Distributor::combineLanes(Value partial, Opcode opcode,
                                const Factor &lanes) {
  for (int64_t step = lanes.size / 2; step > 0; step /= 2)
    partial = builder.apply(
        opcode,
        {partial, ShuffleOp::create(builder, partial, step * lanes.stride)});
  return partial;
}

Distributor::Rows Distributor::shareRows(Value partial, Expr column,
                                         int64_t columns,
                                         ArrayRef<Factor> warps,
                                         ArrayRef<Factor> replicas) {
  int64_t count = countDigits(warps);
  Buffer buffer = declare(getElementType(partial.getType()), count * columns);
  Indexing at{{owners.spell(warps) * columns + column}, {}};
  owners.requireFirst(replicas, at.exprs);
  write(partial, buffer.pointer, at);
  return {buffer, count, columns};
}

Distributor::Rows Distributor::gatherRows(const Rows &own,
                                          ArrayRef<Factor> blocks) {
  return {gatherBlocks(own.buffer, own.columns), countDigits(blocks),
          own.columns, Layout::Factors(blocks)};
}

Value Distributor::readRows(const Rows &rows, ArrayRef<int64_t> shape, Expr row,
                            Expr column, ArrayRef<Expr> conditions) {
  if (!rows.blocks.empty()) {
    SmallVector<Expr> digits = unravel(
        row, llvm::map_to_vector(rows.blocks, [&](const Factor &factor) {
          return builder.expr(factor.size);
        }));
    row = owners.block;
    for (auto [digit, factor] : llvm::zip_equal(digits, rows.blocks))
      row = row + (digit - owners.spell(factor)) * factor.stride;
  }
  Indexing at{{row * rows.columns + column}, {}};
  llvm::append_range(at.exprs, conditions);
  return read(shape, rows.buffer.pointer, at);
}

/// Leaves one row. Each column is the work of one thread.
Distributor::Rows Distributor::foldRows(const Rows &rows, Combiner combiner) {
  Buffer folded =
      declare(getElementType(rows.buffer.view.getType()), rows.columns);
  OpBuilder::InsertionGuard guard(builder);
  // A constant lets the rows of a single column be read as vectors.
  Expr column = rows.columns == 1
                    ? builder.expr(0)
                    : builder.axis(1) * owners.threads + owners.thread;
  SmallVector<Expr> conditions;
  if (rows.columns < owners.threads) {
    IfOp branch = builder.branch(builder.test(
        {{isLess(owners.thread, builder.expr(rows.columns))}, {}}));
    builder.setInsertionPointToStart(&branch.getThenRegion().front());
  } else if (rows.columns % owners.threads != 0) {
    conditions.push_back(isLess(column, builder.expr(rows.columns)));
  }
  int64_t rounds = llvm::divideCeilSigned(rows.columns, owners.threads);
  Value values =
      readRows(rows, {rows.count, rounds}, builder.axis(0), column, conditions);
  Indexing at{{column}, {}};
  at.exprs.append(conditions);
  write(ReduceOp::create(builder, combiner, values, ArrayRef<int64_t>{0}, true),
        folded.pointer, at);
  return {folded, 1, rows.columns};
}

/// Where `local` ends a loop that combines lane by lane, each turn combines the
/// thread's own lanes instead. That leaves their registers to the loads.
static Value reduceInLoop(ReduceOp local, ReduceOp original) {
  Operation *combine = getLoopedCombine(local);
  if (!combine || original.getSchedule() != Schedule::Looped)
    return local;
  auto loop = local.getInput().getDefiningOp<ForOp>();
  Value total = combine->getOperand(0);
  if (!loop.getResult(0).hasNUses(2) || !total.hasOneUse() ||
      !combine->hasOneUse() || !isa<TileType>(combine->getOperand(1).getType()))
    return local;
  local->moveBefore(combine);
  local.getInputMutable().set(combine->getOperand(1));
  combine->setOperand(1, local);
  loop.getInitsMutable().assign(
      TileBuilder(loop).constant(local.getType(), local.getIdentity()));
  for (Value value :
       {total, Value(combine->getResult(0)), Value(loop.getResult(0))})
    value.setType(local.getType());
  return loop.getResult(0);
}

Value Distributor::rewriteReduce(ReduceOp op) {
  if (Value found = takeFromScan(op))
    return found;
  const Layout &layout = getLayout(op.getInput());
  Layout part = getBlockPart(layout);
  Layout::Factors replicas(part.getReplicas()), lanes, warps, blocks;
  auto keptAxes = llvm::to_vector(llvm::seq<int64_t>(layout.getRank()));
  for (int64_t axis : op.getAxes()) {
    keptAxes[axis] = -1;
    for (const Factor &factor : layout.getAxes()[axis])
      if (factor.owner != Owner::Register)
        (factor.owner == Owner::Lane   ? lanes
         : factor.owner == Owner::Warp ? warps
                                       : blocks)
            .push_back(factor);
  }
  auto reduce = [&](Value values, bool keep) -> Value {
    return ReduceOp::create(builder, op.getCombiner(), values, op.getAxes(),
                            keep);
  };

  // 1. Inside the warp.
  bool isLocal = warps.empty() && blocks.empty();
  Value partial = reduceInLoop(
      reduce(op.getInput(), op.getKeep() || !isLocal).getDefiningOp<ReduceOp>(),
      op);
  for (const Factor &factor : lanes)
    partial = combineLanes(partial, op.getOpcode(), factor);
  if (isLocal)
    return partial;

  // 2. A row of partial results for each warp, or else for each block.
  replicas.append(lanes);
  Layout kept = part.project(keptAxes);
  Expr column = ravel(builder.getContext(), owners.getCoordinates(kept),
                      toExprs(builder.getContext(), kept.getShape()));
  Rows rows = shareRows(partial, column, llvm::product_of(kept.getShape()),
                        warps, replicas);
  if (!blocks.empty())
    rows = gatherRows(warps.empty() ? rows : foldRows(rows, op.getCombiner()),
                      blocks);

  // 3. A thread reads a few partial results by itself. More of them it shares
  // with the lanes that are its replicas, and for many a barrier costs less.
  constexpr int64_t Few = 8, Many = 32;
  int64_t columns = kept.getCount(Owner::Register);
  Factor sharers{Owner::Lane, 1, 1};
  if (columns * rows.count > Few && columns <= 2)
    for (const Factor &factor : kept.getReplicas())
      if (factor.owner == Owner::Lane && factor.size > sharers.size)
        sharers = {Owner::Lane, std::min(factor.size, rows.count),
                   factor.stride};
  if (columns * rows.count / sharers.size >= Many && rows.count > 2) {
    rows = foldRows(rows, op.getCombiner());
    sharers.size = 1;
  }
  int64_t first = op.getAxes().front();
  SmallVector<int64_t> shape = kept.getLocalShape();
  shape[first] = rows.count / sharers.size;
  Expr row = builder.axis(first) * sharers.size + owners.spell(sharers);
  return combineLanes(reduce(readRows(rows, shape, row, column), op.getKeep()),
                      op.getOpcode(), sharers);
}

} // namespace tile::gpu
