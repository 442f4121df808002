// Fills swizzled buffers, and distributes the loads of the copy engine.
//
// A load takes the next stage of its ring. Thread 0 waits until that is empty
// and starts the copy, all wait until it is full, and each warp says when it is
// done with it. That runs as it is, one copy at a time. --tile-specialize-warps
// then moves thread 0's part ahead.

#include "Address.h"
#include "Distributor.h"
#include "PlanShared.h"
#include "WgmmaLayouts.h"

#include "tile/Analysis/Facts.h"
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
  SmallVector<int64_t> shape = layout.getShape();
  // Sums that are kept twice leave few registers. To have some side by side for
  // `stmatrix`, ptxas 13.0 would then move them in each turn of the loop.
  bool hasImpreciseDot =
      kernel
          .walk([](DotOp op) {
            return WalkResult(failure(op->hasAttr(MatrixUnit::NativeAttrName)));
          })
          .wasInterrupted();
  if (TargetDescription::of(kernel).hasMatrixUnit && !hasImpreciseDot &&
      getElementBytes(local.getType()) == 2 && shape.back() % WarpRows == 0 &&
      shape.end()[-2] == owners.threads / WarpSize * WarpRows &&
      layout.withRowMajorRegisters() == getSumLayout(shape))
    return fillByMatrices(tile, local, layout);
  Indexing at = locate(tile, layout);
  owners.requireFirst(layout.getReplicas(), at.exprs);
  write(local, tile.buffer.pointer, at);
}

/// Each `stmatrix` takes 16 by 16 sums of a warp, as four quarters.
void Distributor::fillByMatrices(const SharedTile &tile, Value local,
                                 const Layout &layout) {
  constexpr int64_t Side = WarpRows / 2;
  SwizzledShape shape = *SwizzledShape::of(tile.buffer.view);
  Facts facts(kernel);
  Expr line = mod(owners.thread, Side),
       top = floorDiv(owners.thread, WarpSize) * WarpRows +
             mod(floorDiv(owners.thread, Side), 2) * Side,
       left = mod(floorDiv(owners.thread, 2 * Side), 2) * Side;
  Operation *whole = nullptr;
  for (int64_t first = 0; first < layout.getShape().back(); first += 2 * Side) {
    SmallVector<Value> lanes;
    for (int64_t lane : llvm::seq(8)) {
      SmallVector<int64_t> position(layout.getRank() - 2, 0);
      position.append({lane / 2 % 2, first / 4 + lane / 4 * 2 + lane % 2});
      lanes.push_back(
          builder.createOrFold<ExtractOp>(shape.element, local, position));
    }
    auto [pointer, offset] = splitAddress(
        builder, facts, tile.buffer.pointer,
        facts.import(tile.stage) * shape.getStageSize() +
            (tile.isTransposed ? shape.locate(left + first + line, top)
                               : shape.locate(top + line, left + first)));
    Operation *piece =
        StmatrixOp::create(builder, pointer, offset, tile.isTransposed, lanes);
    whole = whole ? whole : piece;
    notes.copies[piece] = whole;
  }
}

void Distributor::inFirstThread(function_ref<void()> emit) {
  OpBuilder::InsertionGuard guard(builder);
  IfOp branch = builder.branch(builder.test({{-owners.thread}, {}}));
  builder.setInsertionPointToStart(&branch.getThenRegion().front());
  emit();
}

Value Distributor::declareCounters(int64_t count) {
  Type i32 = builder.getI32Type();
  Value counters = AddressOp::create(
      builder,
      DeclareOp::create(builder, ViewType::get(i32, builder.expr(count)),
                        Space::Register));
  for (int64_t number : llvm::seq(count))
    builder.write(builder.integer(i32, 0), counters,
                  {{builder.expr(number)}, {}});
  return counters;
}

SwizzledShape Distributor::chooseShape(Type element, const Layout &layout,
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
    int64_t programs = op.getMulticast() ? PairSize : 1;
    full = MbarriersOp::create(builder, type, programs);
    empty = MbarriersOp::create(builder, type,
                                programs * owners.threads / WarpSize);
    state = declareCounters(2);
  }
  using enum Opcode;
  Value one = builder.integer(i32, 1),
        stage = builder.read(i32, state, entry(0)),
        parity = builder.read(i32, state, entry(1)),
        flipped = builder.apply(Xor, {parity, one}),
        lastStage = builder.integer(i32, shape.stages - 1),
        isLast = builder.apply(Eq, {stage, lastStage});
  int64_t depth = 0;
  for (Operation *outer = op; outer != kernel; outer = outer->getParentOp())
    depth += isa<LoopLikeOpInterface>(outer);
  rings.push_back(
      {ring.view, full, empty, lastStage.getDefiningOp<ConstantOp>(), depth});
  builder.write(builder.apply(Select, {isLast, builder.integer(i32, 0),
                                       builder.apply(Add, {stage, one})}),
                state, entry(0));
  builder.write(builder.apply(Select, {isLast, flipped, parity}), state,
                entry(1));

  inFirstThread([&] {
    WaitOp::create(builder, empty, stage, flipped);
    CopyInOp::create(builder, op.getView(), op.getStart(), getBufferAxes(op),
                     op.getWrapsAttr(), ring.view, stage, full, stage,
                     op.getMulticast());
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
  ArriveOp::create(builder, empty, stage, op.getMulticast());
}

void Distributor::shrinkRings() {
  auto getShape = [](const Ring &ring) {
    return *SwizzledShape::of(ring.buffer);
  };
  auto getStages = [&](const Ring &ring) { return getShape(ring).stages; };
  auto measure = [&] {
    int64_t bytes = measureShared(kernel);
    for (const Ring &ring : rings)
      bytes += 2 * getStages(ring) * int64_t(sizeof(uint64_t));
    return bytes;
  };
  while (!rings.empty() &&
         measure() > TargetDescription::of(kernel).sharedBytes) {
    Ring &ring = *llvm::max_element(rings, [&](const Ring &a, const Ring &b) {
      return std::pair(getStages(a), -a.depth) <
             std::pair(getStages(b), -b.depth);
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

} // namespace tile::gpu
