// Builds what LaneMap.h describes.

#include "Reindexer.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"

namespace tile {

static bool hasTileIn(const Indexing &at) {
  return llvm::any_of(
      at.indices, [](Value index) { return isa<TileType>(index.getType()); });
}

Value testInside(TileBuilder &builder, ArrayRef<Expr> shape, const Indexing &at,
                 ArrayRef<Expr> whole) {
  Indexing inside{{}, at.indices};
  for (auto [coordinate, extent] : llvm::zip_equal(at.exprs, whole))
    if (!coordinate.is(ExprKind::Axis) ||
        shape[coordinate.getValue()] != extent)
      for (Expr condition : {coordinate, isLess(coordinate, extent)})
        if (!(condition.asConstant() >= 0))
          inside.exprs.push_back(condition);
  if (inside.exprs.empty())
    return {};
  return builder.test(inside, getDataType(builder.getI1Type(), shape));
}

/// `exprs`, on the old lanes and `indices`, in terms of the new lanes.
static Indexing compose(ArrayRef<Expr> exprs, ValueRange indices,
                        const Indexing &at) {
  Indexing composed{{}, at.indices};
  SmallVector<Expr> variables = llvm::map_to_vector(
      indices, [&](Value index) { return composed.getVariable(index); });
  for (Expr expr : exprs)
    composed.exprs.push_back(expr.substitute(ExprKind::Variable, variables)
                                 .substitute(ExprKind::Axis, at.exprs));
  composed.prune();
  return composed;
}

/// No view can follow a tile of indices, so the lanes are read one by one.
static Operation *loadByIndex(TileBuilder &builder, Operation *op, Type type,
                              const Indexing &at,
                              function_ref<Value(Value)> get) {
  ViewAccess access = *ViewAccess::of(op);
  Value valid = builder.both(
      builder.test(compose(access.conditions, access.indices, at), type),
      testInside(builder, getShape(type), at, getShape(getLaneType(op))));
  auto load = dyn_cast<LoadOp>(op);
  Value result = valid;
  if (load) {
    valid = builder.both(load.getMask() ? get(load.getMask()) : Value(), valid);
    Indexing from = compose(access.coordinates, access.indices, at);
    result = BufferLoadOp::create(builder, type, access.root,
                                  from.getAttr(op->getContext()), from.indices,
                                  valid, /*isProtected=*/false);
    if (Value other = load.getOther() ? get(load.getOther()) : access.fill)
      result = builder.apply(Opcode::Select, {valid, result, other});
  }
  return BroadcastOp::create(builder, type, result, DenseI64ArrayAttr());
}

Operation *copyLanes(TileBuilder &builder, Operation *op, ArrayRef<Expr> shape,
                     const Indexing &given,
                     function_ref<Value(Value)> getTile) {
  MLIRContext *context = op->getContext();
  Indexing at = given;
  at.prune();
  auto get = [&](Value value) {
    return isa<TileType>(value.getType()) ? getTile(value) : value;
  };
  auto retype = [&](Value value) {
    return getDataType(getElementType(value.getType()), shape);
  };
  if (isa<LoadOp, ValidOp>(op) && hasTileIn(at))
    return loadByIndex(builder, op, retype(op->getResult(0)), at, get);

  auto indexed = dyn_cast<IndexedOpInterface>(op);
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &use) -> Value {
        Value value = use.get();
        if (isa<ViewType>(value.getType()) && !indexed)
          return ViewOp::create(builder, value, toArrayAttr(context, shape),
                                at.getAttr(context), at.indices, /*level=*/0);
        // Any lane of a gather may need any lane of its input.
        return isa<GatherOp>(op) && use.getOperandNumber() == 0 ? value
                                                                : get(value);
      });
  // A view ends where the tile did. Given indices need a mask for that.
  Value inside = isa<BufferLoadOp, BufferStoreOp, EffectOpInterface>(op)
                     ? testInside(builder, shape, at, getShape(getLaneType(op)))
                     : Value();
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    result.setType(retype(result));
  if (auto made = dyn_cast<IndexedOpInterface>(copy))
    compose(made.getExprList(), made.getIndices(), at).applyTo(made);
  if (auto store = dyn_cast<StoreOp>(copy))
    store.removeSplitAttr();
  if (at.exprs.size() != shape.size())
    setOrder(copy, {});
  if (inside) {
    MutableOperandRange mask = *getMaskOperand(copy);
    mask.assign(
        TileBuilder(copy).both(mask.empty() ? Value() : mask[0].get(), inside));
  }
  return copy;
}

bool Reindexer::hasTileVariable(const LaneMap &map) const {
  Indexing at = toIndexing(map.at);
  at.prune();
  return hasTileIn(at);
}

bool Reindexer::isPartOfScan(Operation *op, const LaneMap &map) const {
  auto scan = dyn_cast<ScanOp>(op);
  return finishScan && scan && !canTake(op, map) &&
         map.at[scan.getAxis()].contains(ExprKind::Axis);
}

bool Reindexer::takes(Operation *op, const LaneMap &map) const {
  if (!op || (anchor && !isLaneWise(op) && !isa<BroadcastOp>(op)))
    return false;
  return canTake(op, map) || isPartOfScan(op, map);
}

SmallVector<Input> Reindexer::getNeeds(Value value, const LaneMap &map) const {
  Operation *op = value.getDefiningOp();
  if (!takes(op, map)) {
    if (!anchor)
      return {getGatheredPart(value, map)};
    return {{value, LaneMap::identity(value.getType()),
             SmallVector<int64_t>(map.at.size(), -1)}};
  }
  // Tiles of indices have all of the lanes, so no operand can have fewer.
  if (auto broadcast = dyn_cast<BroadcastOp>(op);
      broadcast && anchor && hasTileVariable(map)) {
    LaneMap inner{map.shape, {}};
    for (int64_t axis : broadcast.getResultAxes())
      inner.at.push_back(axis < 0 ? Expr::getConstant(op->getContext(), 0)
                                  : map.at[axis]);
    if (hasTileVariable(inner))
      return {{broadcast.getInput(), inner,
               llvm::to_vector(llvm::seq<int64_t>(map.shape.size()))}};
  }
  return getInputs(op, map);
}

Value Reindexer::find(Value value, const LaneMap &map) const {
  if (!value || !isa<TileType>(value.getType()) ||
      map == LaneMap::identity(value.getType()))
    return value;
  return done.lookup({value, map.getKey(value.getContext())});
}

// A chain of ops may be longer than the stack is deep.
Value Reindexer::get(Value value, const LaneMap &map) {
  if (!value)
    return value;
  for (SmallVector<Input, 0> pending = {{value, map}}; !pending.empty();) {
    Input next = pending.back();
    if (find(next.value, next.map)) {
      pending.pop_back();
      continue;
    }
    size_t count = pending.size();
    SmallVector<Input> needs = getNeeds(next.value, next.map);
    for (const Input &need : llvm::reverse(needs))
      if (!find(need.value, need.map))
        pending.push_back(need);
    if (pending.size() == count)
      make(next.value, next.map, needs);
  }
  return find(value, map);
}

void Reindexer::replace(Operation *effect, const LaneMap &map) {
  Type lanes = getDataType(builder.getI1Type(), map.shape);
  for (Value operand : effect->getOperands())
    get(operand, map);
  builder.moveTo(effect);
  copyLanes(builder, effect, map.shape, toIndexing(map.at),
            [&](Value tile) { return builder.splat(find(tile, map), lanes); });
  effect->erase();
}

Value Reindexer::spread(Value value, ArrayRef<int64_t> along,
                        const LaneMap &map) {
  if (map.shape.empty())
    return value;
  return builder.createOrFold<BroadcastOp>(
      getDataType(getElementType(value.getType()), map.shape), value,
      along.empty() ? DenseI64ArrayAttr()
                    : builder.getDenseI64ArrayAttr(along));
}

/// `at` has a coordinate for each axis of the old tile, and then conditions.
Value Reindexer::gather(const Input &part, const LaneMap &map, Indexing at,
                        Value other) {
  Type lanes = getDataType(getElementType(part.value.getType()), map.shape);
  SmallVector<Expr> exprs = llvm::map_to_vector(
      part.along, [&](int64_t axis) { return builder.axis(axis); });
  for (auto [coordinate, index] : llvm::zip(part.map.at, at.exprs))
    if (coordinate.is(ExprKind::Axis) && part.along[coordinate.getValue()] < 0)
      exprs[coordinate.getValue()] = index;
    else if (coordinate.is(0) && !index.is(0))
      exprs.append({index, -index});
  llvm::append_range(exprs, llvm::drop_begin(at.exprs, part.map.at.size()));
  Value tile = find(part.value, part.map);
  at.exprs = exprs;
  if (llvm::is_contained(part.along, -1))
    return builder.gather(tile, at, lanes, other);

  at.exprs.erase(at.exprs.begin(), at.exprs.begin() + part.along.size());
  tile = spread(tile, part.along, map);
  if (at.exprs.empty())
    return tile;
  return builder.apply(Opcode::Select,
                       {builder.test(at, lanes), tile,
                        other ? other : builder.integer(lanes, 0)});
}

Value Reindexer::makeGather(GatherOp op, const LaneMap &map,
                            ArrayRef<Input> inputs) {
  SmallVector<Value> indices = llvm::map_to_vector(
      op.getIndices(), [&](Value index) { return find(index, map); });
  return gather(inputs.front(), map,
                compose(op.getExprList(), indices, toIndexing(map.at)),
                find(op.getOther(), map));
}

Value Reindexer::makeReduce(ReduceOp op, const LaneMap &map,
                            ArrayRef<Input> inputs) {
  const Input &input = inputs.front();
  SmallVector<int64_t> axes, along;
  for (auto [axis, outer] : llvm::enumerate(input.along))
    if (outer < 0)
      axes.push_back(int64_t(axis));
    else
      along.push_back(outer);
  auto made =
      ReduceOp::create(builder, op.getCombiner(), find(input.value, input.map),
                       axes, /*keep=*/false, find(op.getMask(), input.map));
  made.setScheduleAttr(op.getScheduleAttr());
  return spread(made, along, map);
}

/// A scan or a sort.
SmallVector<Value> Reindexer::makeAlongAxis(Operation *op, const LaneMap &map) {
  Operation *copy = builder.clone(*op);
  for (OpOperand &operand : copy->getOpOperands())
    operand.set(find(operand.get(), map));
  for (Value result : copy->getResults())
    result.setType(getDataType(getElementType(result.getType()), map.shape));
  Expr coordinate = map.at[op->getAttrOfType<IntegerAttr>("axis").getInt()];
  for (Expr term : coordinate.getTerms())
    if (term.is(ExprKind::Axis))
      copy->setAttr("axis", builder.getI64IntegerAttr(term.getValue()));
  if (isPartOfScan(op, map))
    return finishScan(cast<ScanOp>(op), cast<ScanOp>(copy), map);
  return copy->getResults();
}

SmallVector<Value> Reindexer::makeStatement(Operation *op, const LaneMap &map) {
  Operation *copy = builder.clone(*op);
  SmallVector<Value> carried(copy->getResults());
  for (Region &region : copy->getRegions()) {
    for (Value argument : region.getArguments())
      set(carried.emplace_back(argument), map, argument);
    for (OpOperand &next : region.front().back().getOpOperands())
      next.set(get(next.get(), map));
  }
  for (OpOperand &init : copy->getOpOperands())
    init.set(find(init.get(), map));
  for (Value value : carried)
    if (isa<TileType>(value.getType()))
      value.setType(getDataType(getElementType(value.getType()), map.shape));
  return copy->getResults();
}

/// What a tile is gathered from comes after its op.
Operation *Reindexer::getLast(Operation *op, ArrayRef<Input> needs) const {
  if (needs.empty() || needs[0].value.getDefiningOp() != op)
    return op;
  return find(needs[0].value, needs[0].map).getDefiningOp();
}

void Reindexer::make(Value value, const LaneMap &map, ArrayRef<Input> needs) {
  Operation *op = value.getDefiningOp();
  builder.setLoc(value.getLoc());
  if (!anchor)
    builder.setInsertionPointAfter(getLast(op, needs));
  auto getTile = [&](Value tile) { return find(tile, map); };
  SmallVector<Value> results;
  if (!takes(op, map))
    return set(value, map, gather(needs.front(), map, toIndexing(map.at), {}));
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    results = {needs.empty() ? spread(broadcast.getInput(), {}, map)
                             : spread(find(needs[0].value, needs[0].map),
                                      needs[0].along, map)};
  else if (auto reduce = dyn_cast<ReduceOp>(op))
    results = {makeReduce(reduce, map, needs)};
  else if (auto picked = dyn_cast<GatherOp>(op))
    results = {makeGather(picked, map, needs)};
  else if (auto dot = dyn_cast<DotOp>(op))
    results = {DotOp::create(
        builder, getDataType(dot.getType().getElementType(), map.shape),
        find(needs[0].value, needs[0].map), find(needs[1].value, needs[1].map),
        getTile(dot.getAcc()))};
  else if (isa<ScanOp, SortOp>(op))
    results = makeAlongAxis(op, map);
  else if (isStatement(op))
    results = makeStatement(op, map);
  else
    results = copyLanes(builder, op, map.shape, toIndexing(map.at), getTile)
                  ->getResults();
  for (auto [old, made] : llvm::zip_equal(op->getResults(), results))
    set(old, map, made);
}

} // namespace tile
