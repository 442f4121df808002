// A builder for passes.

#include "OpSupport.h"

#include "mlir/IR/Iterators.h"

namespace tile {

Indexing Indexing::of(IndexedOpInterface op) {
  return {op.getExprList(), op.getIndices()};
}

Expr Indexing::getVariable(Value value) {
  int64_t number = llvm::find(indices, value) - indices.begin();
  if (size_t(number) == indices.size())
    indices.push_back(value);
  return Expr::getVariable(value.getContext(), number);
}

void Indexing::prune() {
  if (!indices.empty())
    indices =
        llvm::map_to_vector(renumberVariables(exprs),
                            [&](unsigned number) { return indices[number]; });
}

void Indexing::applyTo(IndexedOpInterface op) {
  prune();
  op.setExprsAttr(getAttr(op->getContext()));
  op.getIndicesMutable().assign(indices);
}

void TileBuilder::moveTo(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

Value TileBuilder::constant(Type type, TypedAttr value) {
  return ConstantOp::create(*this, type, value);
}

Value TileBuilder::constant(Type type, double value) {
  Type element = getElementType(type);
  return constant(
      type, toAttr(fromDouble(value, NumberFormat::of(element)), element));
}

Value TileBuilder::integer(Type type, int64_t value) {
  Type element = getElementType(type);
  return constant(
      type, toAttr(fromInteger(value, NumberFormat::of(element)), element));
}

Value TileBuilder::apply(Opcode opcode, ValueRange operands) {
  const OpcodeInfo &info = getInfo(opcode);
  Type element = info.family == OpcodeFamily::Comparison
                     ? getI1Type()
                     : getElementType(operands.back().getType());
  OperationState state(getLoc(), info.opName, operands,
                       getLanesAmong(operands.getTypes(), element));
  Operation *op = create(state);
  SmallVector<Value, 1> folded;
  if (failed(tryFold(op, folded)) || folded.empty())
    return op->getResult(0);
  op->erase();
  return folded.front();
}

Value TileBuilder::cast(Value value, Type element) {
  return createOrFold<CastOp>(withElementType(value.getType(), element), value);
}

Value TileBuilder::bitcast(Value value, Type element) {
  return createOrFold<BitcastOp>(withElementType(value.getType(), element),
                                 value);
}

Value TileBuilder::splat(Value value, Type type) {
  if (!isa<TileType>(type) || isa<TileType>(value.getType()))
    return value;
  return createOrFold<BroadcastOp>(withElementType(type, value.getType()),
                                   value, DenseI64ArrayAttr());
}

Value TileBuilder::both(Value a, Value b) {
  return !a ? b : !b ? a : apply(Opcode::And, {a, b});
}

Value TileBuilder::index(Indexing indexing, Type like) {
  indexing.prune();
  return createOrFold<IndexOp>(withElementType(like, getIndexType()),
                               indexing.getAttr(getContext()),
                               indexing.indices);
}

Value TileBuilder::test(Indexing conditions, Type like) {
  conditions.prune();
  return createOrFold<TestOp>(withElementType(like, getI1Type()),
                              conditions.getAttr(getContext()),
                              conditions.indices);
}

ReadOp TileBuilder::read(Type type, Value pointer, Indexing access, Value mask,
                         Value other) {
  access.prune();
  return ReadOp::create(*this, type, pointer, access.getAttr(getContext()),
                        access.indices, mask, /*narrow=*/false,
                        /*aligned=*/false,
                        /*order=*/nullptr, other);
}

WriteOp TileBuilder::write(Value value, Value pointer, Indexing access,
                           Value mask) {
  access.prune();
  return WriteOp::create(*this, value, pointer, access.getAttr(getContext()),
                         access.indices, mask, /*narrow=*/false,
                         /*aligned=*/false,
                         /*order=*/nullptr);
}

void TileBuilder::storeFlat(Value value, Value view, Value position) {
  Indexing at;
  at.exprs = unravel(at.getVariable(position), getShape(view.getType()));
  at.prune();
  BufferStoreOp::create(*this, value, view, at.getAttr(getContext()),
                        at.indices,
                        /*mask=*/Value(), /*isProtected=*/false);
}

Value TileBuilder::gather(Value tile, Indexing at, Type like, Value other) {
  at.prune();
  return createOrFold<GatherOp>(
      withElementType(like, getElementType(tile.getType())), tile,
      at.getAttr(getContext()), at.indices, other);
}

WhileOp
TileBuilder::loopWhile(ValueRange inits,
                       function_ref<SmallVector<Value>(ValueRange)> body) {
  auto op = WhileOp::create(*this, inits);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(&op.getBody().front());
  YieldOp::create(*this, body(op.getRegionIterArgs()));
  return op;
}

IfOp TileBuilder::branch(Value condition) {
  auto op = IfOp::create(*this, TypeRange(), condition);
  InsertionGuard guard(*this);
  for (Region &region : op->getRegions()) {
    setInsertionPointToEnd(&region.front());
    YieldOp::create(*this, ValueRange());
  }
  return op;
}

AtomicOp TileBuilder::atomic(AtomicOpInterface like, Type type, Value value,
                             Value expected, Value pointer, Indexing access,
                             Value mask) {
  access.prune();
  return AtomicOp::create(*this, type, value, pointer,
                          access.getAttr(getContext()), access.indices,
                          expected, mask, like.getKind(), like.getOrdering(),
                          like.getScope(), /*narrow=*/false);
}

void TileBuilder::restrict(EffectOpInterface op, Value mask) {
  if (mask)
    op.getMaskMutable().assign(both(op.getMask(), mask));
}

Value TileBuilder::advance(Value pointer, Indexing offset) {
  offset.prune();
  return createOrFold<AdvanceOp>(
      llvm::cast<PointerType>(pointer.getType()).getPlain(), pointer,
      offset.getAttr(getContext()), offset.indices);
}

ForOp TileBuilder::loop(
    Indexing bounds, ValueRange inits,
    function_ref<SmallVector<Value>(Value, ValueRange)> body) {
  bounds.prune();
  auto op = ForOp::create(*this, bounds.exprs, bounds.indices, inits);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(&op.getBody().front());
  SmallVector<Value> next = body(op.getCounter(), op.getRegionIterArgs());
  setInsertionPointToEnd(&op.getBody().front());
  YieldOp::create(*this, next);
  return op;
}

Operation *rebuildWithResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types,
                       op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  return OpBuilder(op).create(state);
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

void eraseContents(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root)
      op->erase();
  });
}

void foldOps(Operation *root) {
  OpBuilder builder(root->getContext());
  root->walk([&](Operation *op) {
    SmallVector<Value, 1> folded;
    builder.setInsertionPoint(op);
    if (op != root && succeeded(builder.tryFold(op, folded)) &&
        !folded.empty()) {
      op->replaceAllUsesWith(folded);
      op->erase();
    }
  });
  eraseDeadOps(root);
}

} // namespace tile
