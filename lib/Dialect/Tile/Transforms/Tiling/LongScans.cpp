// Carries totals between the parts of a scan.

#include "LongScans.h"

#include "../Expansions.h"
#include "../Extremes.h"
#include "Parts.h"

#include "mlir/IR/Remarks.h"

namespace tile {

using enum Opcode;

static Value reduceLike(TileBuilder &builder, ScanOp scan) {
  return ReduceOp::create(builder, *scan.getCombiner(), scan->getOperand(0),
                          int64_t(scan.getAxis()), /*keep=*/false);
}

void splitScans(Operation *effect, int64_t axis, int64_t size) {
  Reindexer reindexer(effect->getContext());
  reindexer.scanInParts([&](ScanOp old, ScanOp part, const LaneMap &map) {
    TileBuilder builder(part);
    auto inner = int64_t(part.getAxis());
    if (Value inside =
            testInside(builder, map.shape, reindexer.toIndexing(map.at),
                       getShape(old.getType(0))))
      part->setOperand(
          0, builder.apply(Select, {inside, part->getOperand(0),
                                    builder.constant(part.getType(0),
                                                     part.getIdentity())}));
    Value totals = spill(builder, reduceLike(builder, part));
    totals = spill(builder, ScanOp::create(builder, *part.getCombiner(), totals,
                                           inner - 1, part.getReverse())
                                .getResult(0));
    Indexing previous{getAxes(part.getContext(), map.shape.size() - 1), {}};
    previous.exprs[inner - 1] =
        previous.exprs[inner - 1] + (part.getReverse() ? 1 : -1);
    Value before = builder.gather(
        totals, previous, totals.getType(),
        builder.constant(getElementType(totals.getType()), part.getIdentity()));
    builder.setInsertionPointAfter(part);
    return SmallVector<Value>{builder.apply(
        part.getOpcode(),
        {spreadOver(builder, before, inner, map.shape), part.getResult(0)})};
  });
  remark::analysis(effect->getLoc(),
                   remark::RemarkOpts::name("parts").category("tile-tiling"))
      << remark::add("the scan is split into parts of {0}", size);
  reindexer.replace(effect,
                    LaneMap::cut(getShape(getLaneType(effect)), axis, size));
}

ScanLoop::ScanLoop(Reindexer &reindexer, Block &block, Expr extent,
                   int64_t size, bool reverse)
    : block(block) {
  // The block that overhangs comes last, so its extra lanes reach no real one.
  Expr step = constantLike(extent, size);
  bounds.exprs = {constantLike(extent, 0), extent, step};
  if (reverse)
    bounds.exprs = {extent - size, -step, -step};
  start = reindexer.getVariable(
      makePlaceholder(IndexType::get(extent.getContext())));
  reindexer.scanInParts(
      [this](ScanOp, ScanOp part, const LaneMap &) { return finish(part); });
}

Value ScanLoop::makePlaceholder(Type type) {
  TileBuilder builder(&block.front());
  return placeholders.emplace_back(
      UnrealizedConversionCastOp::create(builder, type, ValueRange())
          .getResult(0));
}

SmallVector<Value> ScanLoop::finish(ScanOp part) {
  TileBuilder builder(part), entry(&block.front());
  builder.setInsertionPointAfter(part);
  auto axis = int64_t(part.getAxis());
  ArrayRef<Expr> shape = getShape(part.getType(0));
  SmallVector<Expr> others(shape);
  others.erase(others.begin() + axis);
  SmallVector<Value> before;
  for (Type type : part.getResultTypes()) {
    type = getDataType(getElementType(type), others);
    inits.push_back(part.getCombiner()
                        ? entry.constant(type, part.getIdentity())
                        : entry.integer(type, 0));
    before.push_back(spreadOver(builder, makePlaceholder(type), axis, shape));
  }
  if (part.getCombiner()) {
    nexts.push_back(builder.apply(
        part.getOpcode(), {placeholders.back(), reduceLike(builder, part)}));
    return {builder.apply(part.getOpcode(), {before[0], part.getResult(0)})};
  }

  // A region has no identity, so the first block leaves out what is carried.
  Indexing isLater;
  isLater.exprs = {isDifferent(isLater.getVariable(placeholders.front()),
                               bounds.exprs.front())};
  Value hasCarry = builder.test(isLater);
  SmallVector<Value> results =
      applyRegion(builder, part.getBody(), before, part.getResults());
  Indexing last{getAxes(part.getContext(), others.size()), {}};
  last.exprs.insert(last.exprs.begin() + axis,
                    part.getReverse() ? builder.expr(0) : shape[axis] - 1);
  for (auto [result, alone] : llvm::zip_equal(results, part.getResults())) {
    result = builder.apply(Select, {hasCarry, result, alone});
    nexts.push_back(builder.gather(
        result, last, getDataType(getElementType(result.getType()), others)));
  }
  return results;
}

void ScanLoop::close() {
  DenseSet<Value> varying(placeholders.begin(), placeholders.end());
  SmallVector<Operation *> inside;
  for (Operation &op : block.without_terminator()) {
    bool varies = false;
    forEachUsedValue(&op,
                     [&](Value used) { varies |= varying.contains(used); });
    if (varies) {
      inside.push_back(&op);
      varying.insert_range(op.getResults());
    }
  }
  TileBuilder builder(block.getTerminator());
  builder.setLoc(inside.back()->getLoc());
  ForOp loop =
      builder.loop(bounds, inits, [&](Value, ValueRange) { return nexts; });
  Block &body = loop.getBody().front();
  for (Operation *op : inside)
    op->moveBefore(body.getTerminator());
  for (auto [placeholder, argument] :
       llvm::zip_equal(placeholders, body.getArguments())) {
    placeholder.replaceAllUsesWith(argument);
    placeholder.getDefiningOp()->erase();
  }
}

/// A total of one level stands for this many of the level below.
constexpr int64_t Fan = 128;

bool LookBack::takes(ScanOp op) {
  return op.getCombiner() &&
         NumberFormat::of(getElementType(op.getType(0))).width == 32;
}

LookBack::LookBack(Facts &facts, TileBuilder &builder, int64_t scans,
                   Expr lines, Expr blocks)
    : lines(lines), blocks(blocks), spans{1}, next(builder.expr(1)) {
  // Programs are counted in 32 bits.
  while (spans.back() * Fan <= INT32_MAX &&
         facts.decide(blocks - spans.back() * Fan - 1) != false)
    spans.push_back(spans.back() * Fan);
  // Word 0 counts the programs that have started.
  Expr size = next;
  for (int64_t span : spans)
    size = size + lines * ceilDiv(blocks, builder.expr(span)) * scans;
  Type word = builder.getIntegerType(64, false);
  marks = declareWorkspace(builder, word, size);
  clearing = StoreOp::create(
      builder, builder.integer(getDataType(word, size), 0), marks);
}

Value LookBack::access(TileBuilder &builder, AtomicKind kind, Value value,
                       Indexing at, Value mask) {
  at.prune();
  return BufferAtomicOp::create(
      builder, value.getType(), value, marks, at.getAttr(builder.getContext()),
      at.indices, /*expected=*/Value(), mask, kind, MemoryOrder::Relaxed,
      AtomicScope::Device, /*isProtected=*/false);
}

std::pair<Expr, Expr> LookBack::start(Reindexer &reindexer, Block &block) {
  TileBuilder builder(&block.front());
  Value ticket = access(builder, AtomicKind::Add,
                        builder.integer(getElementType(marks.getType()), 1),
                        {{builder.expr(0)}, {}});
  // The remainders change nothing, but tell the ranges.
  Expr count =
      reindexer.getVariable(builder.cast(ticket, builder.getI32Type()));
  line = mod(count, lines);
  number = mod(floorDiv(count, lines), blocks);
  reindexer.scanInParts([&](ScanOp, ScanOp part, const LaneMap &) {
    return SmallVector<Value>{finish(reindexer, part)};
  });
  return {line, number};
}

/// The combination of the totals `at`, once each is there.
Value LookBack::awaitTotals(TileBuilder &builder, ScanOp part, Indexing at,
                            Value mask) {
  Value zeros = builder.integer(
      withElementType(mask.getType(), getElementType(marks.getType())), 0);
  WhileOp loop = builder.loopWhile(
      {builder.integer(builder.getI1Type(), 1), zeros}, [&](ValueRange) {
        Value words = access(builder, AtomicKind::Or, zeros, at, mask);
        Value isMissing = builder.both(mask, builder.apply(Eq, {words, zeros}));
        return SmallVector<Value>{ReduceOp::create(builder, Combiner::Any,
                                                   isMissing,
                                                   ArrayRef<int64_t>{0}, false),
                                  words};
      });
  Value totals = builder.bitcast(
      builder.cast(loop.getResult(1), builder.getIntegerType(32, false)),
      getElementType(part.getType(0)));
  return ReduceOp::create(builder, *part.getCombiner(), totals,
                          ArrayRef<int64_t>{0},
                          /*keep=*/false, mask);
}

Value LookBack::finish(Reindexer &reindexer, ScanOp part) {
  TileBuilder builder(part);
  builder.setInsertionPointAfter(part);
  Type word = getElementType(marks.getType());
  Value total = reduceLike(builder, part), before;
  for (int64_t span : spans) {
    Expr count = ceilDiv(blocks, builder.expr(span)),
         entry = floorDiv(number, span);
    Expr own = std::exchange(next, next + lines * count) + line * count + entry;
    Value bits = builder.bitcast(total, builder.getIntegerType(32, false));
    access(builder, AtomicKind::Store,
           builder.apply(Or, {builder.cast(bits, word),
                              builder.integer(word, int64_t(1) << 32)}),
           reindexer.toIndexing(own),
           builder.test(reindexer.toIndexing(isMultiple(number + 1, span))));

    Expr place = mod(entry, Fan), lane = builder.axis(0);
    Value earlier = awaitTotals(
        builder, part, reindexer.toIndexing(own - place + lane),
        builder.test(reindexer.toIndexing(isLess(lane, place)),
                     getDataType(builder.getI1Type(), ArrayRef(Fan))));
    total = builder.apply(part.getOpcode(), {earlier, total});
    before =
        before ? builder.apply(part.getOpcode(), {earlier, before}) : earlier;
  }
  return builder.apply(part.getOpcode(), {before, part.getResult(0)});
}

} // namespace tile
