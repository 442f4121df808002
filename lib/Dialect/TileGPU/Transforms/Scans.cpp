// Distributes scans, one factor of their axis at a time.
//
// From the innermost factor out, each owner learns the combination of the
// owners before it, and the total of all goes on to the next factor. Those
// prefixes then add up, from the outermost in. So an element takes part in two
// operations, and the rest of the work is on the totals of runs.
//
// The thread's elements are a flat list here, with the scanned axis innermost.

#include "Distributor.h"

namespace tile::gpu {

static int64_t count(Value flat) { return *countLanes(flat.getType()); }

Distributor::Scanned Distributor::scanRegisters(ScanOp op, Value flat,
                                                int64_t size,
                                                bool isInclusive) {
  Expr d0 = builder.axis(0);
  int64_t runs = count(flat) / size;
  Value scanned =
      ScanOp::create(builder, *op.getCombiner(),
                     pick(flat, d0 * size + builder.axis(1), {runs, size}), 1,
                     op.getReverse())
          .getResult(0);
  int64_t shift = isInclusive ? 0 : op.getReverse() ? 1 : -1;
  TypedAttr identity = op.getIdentity();
  return {
      pick(scanned, {floorDiv(d0, size), mod(d0, size) + shift}, count(flat),
           builder.constant(identity.getType(), identity)),
      pick(scanned, {d0, builder.expr(op.getReverse() ? 0 : size - 1)}, runs)};
}

/// A butterfly, which leaves the same total in all lanes.
Distributor::Scanned Distributor::scanLanes(ScanOp op, Value flat,
                                            const Factor &lanes) {
  Value before = builder.constant(flat.getType(), op.getIdentity());
  for (int64_t step = 1; step < lanes.size; step *= 2) {
    int64_t distance = step * lanes.stride;
    Value other = ShuffleOp::create(builder, flat, distance);
    Expr bit = mod(floorDiv(owners.thread, distance), 2);
    Value isLater = builder.test({{op.getReverse() ? -bit : bit - 1}, {}});
    Value longer =
        step == 1 ? other : builder.apply(op.getOpcode(), {other, before});
    before = builder.apply(Opcode::Select, {isLater, longer, before});
    flat = builder.apply(op.getOpcode(), {flat, other});
  }
  return {before, flat};
}

/// Across warps or blocks. The threads that differ in `others` hold other
/// totals.
Distributor::Scanned Distributor::scanRows(ScanOp op, Value flat,
                                           const Factor &factor,
                                           Layout::Factors others,
                                           ArrayRef<Factor> replicas) {
  others.push_back({Owner::Register, count(flat), 1});
  Expr column = owners.spell(others, builder.axis(0)), row = builder.axis(1);
  bool isWarp = factor.owner == Owner::Warp;
  Rows rows =
      shareRows(flat, column, Layout(others).getShape().front(),
                isWarp ? ArrayRef(factor) : ArrayRef<Factor>(), replicas);
  if (!isWarp)
    rows = gatherRows(rows, factor);
  Value all = readRows(rows, {count(flat), factor.size}, row, column);

  Expr own = owners.spell(factor);
  Value isEarlier = builder.test(
      {{op.getReverse() ? isLess(own, row) : isLess(row, own)}, {}},
      all.getType());
  Value earlier = builder.apply(
      Opcode::Select,
      {isEarlier, all, builder.constant(all.getType(), op.getIdentity())});
  auto combine = [&](Value values) -> Value {
    return ReduceOp::create(builder, *op.getCombiner(), values,
                            ArrayRef<int64_t>{1}, false);
  };
  return {combine(earlier), combine(all)};
}

Distributor::Scanned Distributor::getScanned(ScanOp op) {
  if (auto found = scans.find(op); found != scans.end())
    return found->second;
  MLIRContext *context = builder.getContext();
  Value input = op->getOperand(0);
  const Layout &layout = getLayout(input);
  Layout part = getBlockPart(layout);
  int64_t axis = int64_t(op.getAxis());
  SmallVector<int64_t> shape = layout.getLocalShape();
  auto moveLast = [&](SmallVector<Expr> list) {
    std::rotate(list.begin() + axis, list.begin() + axis + 1, list.end());
    return list;
  };
  SmallVector<Expr> extents = moveLast(toExprs(context, shape)),
                    at = unravel(builder.axis(0), extents);
  std::rotate(at.begin() + axis, at.end() - 1, at.end());
  Value totals = pick(input, at, llvm::product_of(shape));

  Layout::Factors replicas(part.getReplicas()), others;
  for (const Layout::Factors &factors : part.getAxes())
    llvm::copy_if(factors, std::back_inserter(others), [](const Factor &one) {
      return one.owner != Owner::Register;
    });
  SmallVector<Value> prefixes = {totals};
  for (auto [level, factor] :
       llvm::enumerate(llvm::reverse(layout.getAxes()[axis]))) {
    llvm::erase(others, factor);
    // The innermost run takes the place of the elements themselves.
    bool isInnermostRun = level == 0 && factor.owner == Owner::Register;
    Scanned next = factor.owner == Owner::Register
                       ? scanRegisters(op, totals, factor.size, isInnermostRun)
                   : factor.owner == Owner::Lane
                       ? scanLanes(op, totals, factor)
                       : scanRows(op, totals, factor, others, replicas);
    if (isInnermostRun)
      prefixes.clear();
    if (factor.owner == Owner::Lane || factor.owner == Owner::Warp)
      replicas.push_back(factor);
    prefixes.push_back(next.lanes);
    totals = next.totals;
  }

  Value result = prefixes.pop_back_val();
  for (Value inner : llvm::reverse(prefixes)) {
    Value outer =
        pick(result, floorDiv(builder.axis(0), count(inner) / count(result)),
             count(inner));
    result = builder.apply(op.getOpcode(), {outer, inner});
  }
  Expr flat = ravel(context, moveLast(getAxes(context, shape.size())), extents);
  return scans[op] = {pick(result, flat, shape), totals};
}

Value Distributor::takeFromScan(ReduceOp op) {
  for (Operation *user : op.getInput().getUsers()) {
    auto scan = dyn_cast<ScanOp>(user);
    // The scans that this pass makes have no layouts.
    if (!scan || !layouts.contains(scan.getResult(0)) ||
        scan->getBlock() != op->getBlock() ||
        scan.getCombiner() != op.getCombiner() ||
        op.getAxes() != ArrayRef(int64_t(scan.getAxis())))
      continue;
    MLIRContext *context = builder.getContext();
    ArrayRef<Expr> shape = getShape(op.getType());
    return pick(getScanned(scan).totals,
                ravel(context, getAxes(context, shape.size()), shape),
                getLanes(op.getType()));
  }
  return {};
}

} // namespace tile::gpu
