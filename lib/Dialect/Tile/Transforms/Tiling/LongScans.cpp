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

/// The shape of the totals of `scan`.
static SmallVector<Expr> getOtherExtents(ScanOp scan) {
  SmallVector<Expr> others(getShape(scan.getType(0)));
  others.erase(others.begin() + scan.getAxis());
  return others;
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
  SmallVector<Expr> others = getOtherExtents(part);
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

bool LookBack::takes(ScanOp op) {
  return op.getCombiner() &&
         NumberFormat::of(getElementType(op.getType(0))).width == 32;
}

/// With a total for each column, a level that is as long would be more to read
/// than the block itself.
static int64_t chooseFan(Expr columns) { return columns.is(1) ? 128 : 16; }

LookBack::LookBack(Facts &facts, TileBuilder &builder, int64_t scans,
                   Expr lines, Expr blocks, Expr columns)
    : lines(lines), blocks(blocks), columns(columns), fan(chooseFan(columns)),
      spans{1}, next(builder.expr(16)) {
  // Programs are counted in 32 bits.
  while (spans.back() * fan <= INT32_MAX &&
         facts.decide(blocks - spans.back() * fan - 1) != false)
    spans.push_back(spans.back() * fan);
  // Word 0 counts the programs that have started, and has a cache line to
  // itself.
  Expr size = next;
  for (int64_t span : spans)
    size = size + lines * ceilDiv(blocks, builder.expr(span)) * columns * scans;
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

/// The combination of the earlier totals of `levels`, once each is there.
Value LookBack::awaitTotals(TileBuilder &builder, Reindexer &reindexer,
                            ScanOp part, ArrayRef<Level> levels) {
  MLIRContext *context = builder.getContext();
  SmallVector<Expr> shape = getOtherExtents(part);
  SmallVector<Expr> axes = getAxes(context, shape.size() + 1);
  Expr column = ravel(context, ArrayRef(axes).drop_front(), shape);
  shape.insert(shape.begin(), builder.expr(fan));
  Value zeros =
      builder.integer(getDataType(getElementType(marks.getType()), shape), 0);
  SmallVector<Value> masks = llvm::map_to_vector(levels, [&](Level level) {
    return builder.test(reindexer.toIndexing(isLess(axes[0], level.earlier)),
                        zeros.getType());
  });

  // One loop for all levels, so that their reads are under way together.
  SmallVector<Value> inits(levels.size() + 1, zeros);
  inits.front() = builder.integer(builder.getI1Type(), 1);
  WhileOp loop = builder.loopWhile(inits, [&](ValueRange) {
    SmallVector<Value> nexts(1);
    for (auto [level, mask] : llvm::zip_equal(levels, masks))
      nexts.push_back(
          access(builder, AtomicKind::Or, zeros,
                 reindexer.toIndexing(
                     level.own + (axes[0] - level.earlier) * columns + column),
                 mask));
    Value isMissing;
    for (auto [words, mask] : llvm::zip_equal(llvm::drop_begin(nexts), masks)) {
      Value own = builder.both(mask, builder.apply(Eq, {words, zeros}));
      isMissing = isMissing ? builder.apply(Or, {isMissing, own}) : own;
    }
    nexts.front() = ReduceOp::create(
        builder, Combiner::Any, isMissing,
        llvm::to_vector(llvm::seq<int64_t>(shape.size())), /*keep=*/false);
    return nexts;
  });

  Value all;
  for (auto [words, mask] :
       llvm::zip_equal(loop.getResults().drop_front(), masks)) {
    Value totals =
        builder.bitcast(builder.cast(words, builder.getIntegerType(32, false)),
                        getElementType(part.getType(0)));
    totals = builder.apply(
        Select,
        {mask, totals, builder.constant(totals.getType(), part.getIdentity())});
    all = all ? builder.apply(part.getOpcode(), {totals, all}) : totals;
  }
  return ReduceOp::create(builder, *part.getCombiner(), all,
                          ArrayRef<int64_t>{0}, /*keep=*/false);
}

Value LookBack::finish(Reindexer &reindexer, ScanOp part) {
  TileBuilder builder(part);
  builder.setInsertionPointAfter(part);
  SmallVector<Expr> others = getOtherExtents(part);
  Expr column = ravel(part.getContext(),
                      getAxes(part.getContext(), others.size()), others);
  Type word = getElementType(marks.getType());
  Value total = reduceLike(builder, part);
  SmallVector<Level> levels;
  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  for (int64_t span : spans) {
    // The last block of a span speaks for it. It waits only for blocks of that
    // span, or else the spans would wait for one another in a chain.
    if (!levels.empty()) {
      IfOp isLast = builder.branch(
          builder.test(reindexer.toIndexing(isMultiple(number + 1, span))));
      builder.setInsertionPointToStart(&isLast.getThenRegion().front());
      total = builder.apply(
          part.getOpcode(),
          {awaitTotals(builder, reindexer, part, levels.back()), total});
    }
    Expr count = ceilDiv(blocks, builder.expr(span)),
         entry = floorDiv(number, span);
    Expr first = std::exchange(next, next + lines * count * columns);
    levels.push_back(
        {first + (line * count + entry) * columns, mod(entry, fan)});
    Value bits = builder.bitcast(total, builder.getIntegerType(32, false));
    access(builder, AtomicKind::Store,
           builder.apply(Or, {builder.cast(bits, word),
                              builder.integer(word, int64_t(1) << 32)}),
           reindexer.toIndexing(levels.back().own + column));
  }
  builder.restoreInsertionPoint(outside);
  Value before =
      spreadOver(builder, awaitTotals(builder, reindexer, part, levels),
                 int64_t(part.getAxis()), getShape(part.getType(0)));
  return builder.apply(part.getOpcode(), {before, part.getResult(0)});
}

} // namespace tile
