// Distributes the accesses of the copy engine.
//
// A load takes the next stage of its ring. Thread 0 waits until that is empty
// and starts the copy, all wait until it is full, and each warp says when it is
// done with it. That runs as it is, one copy at a time. --tile-specialize-warps
// then moves thread 0's part ahead.

#include "Distributor.h"

#include "tile/Support/TargetDescription.h"

namespace tile::gpu {

Distributor::Buffer Distributor::declareSwizzled(const SwizzledShape &shape) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&kernel.getBody().front());
  auto buffer = DeclareOp::create(builder, shape.getType(), Space::Shared);
  buffer->setAttr(TileGPUDialect::SwizzledAttrName, builder.getUnitAttr());
  return {buffer, AddressOp::create(builder, buffer)};
}

Indexing Distributor::locate(const SharedTile &tile, const Layout &layout) {
  return locate(tile, Indexing{owners.getCoordinates(layout), {}});
}

Indexing Distributor::locate(const SharedTile &tile, Indexing at) {
  SwizzledShape shape = *SwizzledShape::of(tile.buffer.view);
  Expr column = at.exprs.pop_back_val(), row = at.exprs.pop_back_val();
  Expr offset = at.getVariable(tile.stage) * shape.getStageSize() +
                (tile.isTransposed ? shape.locate(column, row)
                                   : shape.locate(row, column));
  at.exprs = {offset};
  return at;
}

void Distributor::fill(const SharedTile &tile, Value local,
                       const Layout &layout) {
  Indexing at = locate(tile, layout);
  owners.requireFirst(layout.getReplicas(), at.exprs);
  write(local, tile.buffer.pointer, at);
}

void Distributor::inFirstThread(function_ref<void()> emit) {
  OpBuilder::InsertionGuard guard(builder);
  IfOp branch = builder.branch(builder.test({{-owners.thread}, {}}));
  builder.setInsertionPointToStart(&branch.getThenRegion().front());
  emit();
}

/// The axes of the argument along the rows and the columns of the buffer.
template <typename Op>
static std::array<int64_t, 2> getBufferAxes(Op op) {
  return {op.getAxes()[op.getTransposed()], op.getAxes()[!op.getTransposed()]};
}

static SwizzledShape chooseShape(Type element, const Layout &layout,
                                 bool isTransposed) {
  return *SwizzledShape::choose(getDataType(element, layout.getShape()),
                                isTransposed);
}

void Distributor::rewriteTensorLoad(TensorLoadOp op) {
  const Layout &layout = getLayout(op);
  SwizzledShape shape =
      chooseShape(op.getType().getElementType(), layout, op.getTransposed());
  shape.stages = int64_t(op.getStages());
  Buffer ring = declareSwizzled(shape);

  // Each thread keeps the next stage, and the parity of the round.
  Type i32 = builder.getI32Type();
  Value full, empty, state;
  auto entry = [&](int64_t number) -> Indexing {
    return {{builder.expr(number)}, {}};
  };
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfterValue(ring.view);
    auto type = ViewType::get(builder.getI64Type(), builder.expr(shape.stages));
    full = MbarriersOp::create(builder, type, 1);
    empty = MbarriersOp::create(builder, type, owners.threads / WarpSize);
    state = AddressOp::create(
        builder, DeclareOp::create(builder, ViewType::get(i32, builder.expr(2)),
                                   Space::Register));
    for (int64_t number : {0, 1})
      builder.write(builder.integer(i32, 0), state, entry(number));
  }
  using enum Opcode;
  Value one = builder.integer(i32, 1),
        stage = builder.read(i32, state, entry(0)),
        parity = builder.read(i32, state, entry(1)),
        flipped = builder.apply(Xor, {parity, one}),
        lastStage = builder.integer(i32, shape.stages - 1),
        isLast = builder.apply(Eq, {stage, lastStage});
  rings.push_back(
      {ring.view, full, empty, lastStage.getDefiningOp<ConstantOp>()});
  builder.write(builder.apply(Select, {isLast, builder.integer(i32, 0),
                                       builder.apply(Add, {stage, one})}),
                state, entry(0));
  builder.write(builder.apply(Select, {isLast, flipped, parity}), state,
                entry(1));

  inFirstThread([&] {
    WaitOp::create(builder, empty, stage, flipped);
    CopyInOp::create(builder, op.getView(), op.getStart(), getBufferAxes(op),
                     op.getWrapsAttr(), ring.view, stage, full, stage);
  });
  WaitOp::create(builder, full, stage, parity);

  // Tensor cores read the stage where it is. All others get it in registers.
  SharedTile tile{ring, stage, op.getTransposed()};
  Value local =
      read(layout.getLocalShape(), ring.pointer, locate(tile, layout));
  Operation *last = op;
  for (OpOperand &use : op->getUses())
    if (usesWgmma(use.getOwner()) &&
        canMultiply(tile, use.getOperandNumber())) {
      operands[{use.getOwner(), use.getOperandNumber()}] = tile;
      Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
      last = last->isBeforeInBlock(user) ? user : last;
    }
  replace(op, local);
  builder.setInsertionPointAfter(last);
  ArriveOp::create(builder, empty, stage);
}

void Distributor::shrinkRings() {
  auto getShape = [](const Ring &ring) {
    return *SwizzledShape::of(ring.buffer);
  };
  auto getStages = [&](const Ring &ring) { return getShape(ring).stages; };
  auto countBytes = [&] {
    int64_t bytes = measureShared(kernel);
    for (const Ring &ring : rings)
      bytes += 2 * getStages(ring) * int64_t(sizeof(uint64_t));
    return bytes;
  };
  while (!rings.empty() &&
         countBytes() > TargetDescription::of(kernel).sharedBytes) {
    Ring &ring = *llvm::max_element(rings, [&](const Ring &a, const Ring &b) {
      return getStages(a) < getStages(b);
    });
    SwizzledShape shape = getShape(ring);
    if (--shape.stages == 0)
      return;
    ring.buffer.setType(shape.getType());
    for (Value mbarriers : {ring.full, ring.empty})
      mbarriers.setType(
          ViewType::get(builder.getI64Type(), builder.expr(shape.stages)));
    ring.lastStage.setValueAttr(
        builder.getI32IntegerAttr(int32_t(shape.stages - 1)));
  }
}

/// The copy goes on beside what follows, until the buffer is needed again.
void Distributor::rewriteTensorStore(TensorStoreOp op) {
  const Layout &layout = getLayout(op.getValue());
  SharedTile tile{
      declareSwizzled(chooseShape(getElementType(op.getValue().getType()),
                                  layout, op.getTransposed())),
      builder.integer(builder.getIndexType(), 0), op.getTransposed()};
  auto await = [&] { CopyWaitOp::create(builder, 0); };
  if (op->getParentOfType<LoopLikeOpInterface>()) {
    inFirstThread(await);
    BarrierOp::create(builder);
  }
  fill(tile, op.getValue(), layout);
  BarrierOp::create(builder);
  inFirstThread([&] {
    CopyOutOp::create(builder, op.getView(), op.getStart(), getBufferAxes(op),
                      op.getWrapsAttr(), tile.buffer.view, tile.stage);
  });
  builder.setInsertionPoint(kernel.getBody().front().getTerminator());
  inFirstThread(await);
  op.erase();
}

} // namespace tile::gpu
