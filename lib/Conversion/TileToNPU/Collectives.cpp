// Reductions, scans and gathers.

#include "Lowering.h"

#include "tile/Dialect/TileNPU/IR/Behavior.h"

namespace tile::to_npu {

using enum Opcode;

/// On the numbers 0 and 1 that stand for bools.
static Opcode onStoredNumbers(Opcode opcode) {
  return opcode == And ? Min : opcode == Or ? Max : opcode;
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Combines the second half of `axis` with the first.
Span Lowering::halve(const Span &span, size_t axis, Opcode opcode) {
  int64_t size = span.sizes[axis], half = (size + 1) / 2;
  if (axis + 1 == span.sizes.size())
    half = alignUp(half, getBlockLanes(span.getElement()));
  Span first = span.slice(axis, builder.expr(0), half),
       to = builder.allocate(RowLayout(first.sizes, span.getElement()));
  if (2 * half > size)
    builder.copy(to, first);
  builder.forEachRepeats(
      {to.slice(axis, builder.expr(0), size - half), first,
       span.slice(axis, builder.expr(half), size - half)},
      [&](const Repeats &repeats) {
        builder.emit<npu::BinaryOp>(repeats, Value(), *getBinaryKind(opcode));
      },
      /*isExact=*/axis + 1 == span.sizes.size());
  return to;
}

/// Combines all repeats of each row into one, which stays in its place.
Span Lowering::accumulate(const Span &span, Opcode opcode) {
  Type element = span.getElement();
  SmallVector<int64_t> rows = span.sizes;
  int64_t lanes = RepeatBytes / getBytes(element),
          length = std::exchange(rows.back(), lanes);
  Span totals = builder.allocate(RowLayout(rows, element));
  builder.fill(totals, builder.constant(element, getIdentity(opcode, element)));
  rows.pop_back();
  auto combine = [&](int64_t first, int64_t mask, int64_t count) {
    builder.forEach(
        rows,
        [&](Lane row) {
          Place from = span.locate(row), total = totals.locate(row);
          from.offset = from.offset + first * lanes;
          builder.emit<npu::BinaryOp>(
              Repeats{{total, from, total},
                      builder.expr(mask),
                      builder.expr(count),
                      {},
                      {0, NPUDescription::RepeatBlocks, 0}},
              Value(), *getBinaryKind(opcode));
        },
        /*mayUnroll=*/true);
  };
  builder.forEachChunk(length / lanes, [&](int64_t first, int64_t count) {
    combine(first, lanes, count);
  });
  if (length % lanes)
    combine(length / lanes, length % lanes, 1);
  return totals;
}

/// Gives a number for each row, in their RowLayout.
Span Lowering::reduceRows(Span span, Opcode opcode) {
  Type element = span.getElement();
  std::optional<npu::Reduction> kind =
      isa<FloatType>(element) ? getReduction(opcode) : std::nullopt;
  int64_t blockLanes = getBlockLanes(element);
  // Each halving waits for the last, so only short rows are halved.
  constexpr int64_t FewRepeats = 4;
  if (span.sizes.back() > FewRepeats * RepeatBytes / getBytes(element) &&
      npu::canAccumulate(*getBinaryKind(opcode), element))
    span = accumulate(span, opcode);
  while (span.sizes.back() >
         blockLanes * (kind ? NPUDescription::RepeatBlocks : 1))
    span = halve(span, span.sizes.size() - 1, opcode);

  Span rows{span.start, {}, {}};
  int64_t length = span.sizes.pop_back_val();
  for (auto [size, stride] : llvm::zip(span.sizes, span.strides))
    if (size > 1) {
      rows.sizes.push_back(size);
      rows.strides.push_back(stride);
    }
  Span to = builder.allocate(RowLayout(rows.sizes, element));
  if (!kind) {
    Value identity = builder.constant(element, getIdentity(opcode, element));
    builder.forEach(rows.sizes, [&](Lane row) {
      builder.set(to.locate(row),
                  combineLanes(length, opcode, identity, [&](Lane at) {
                    Place start = rows.locate(row);
                    return builder.get({start.memory, start.offset + at[0]});
                  }));
    });
    return to;
  }

  int64_t count = rows.sizes.empty() ? 1 : rows.sizes.pop_back_val(),
          stride = count == 1 ? 0 : rows.strides.back() / blockLanes;
  builder.forEach(
      rows.sizes,
      [&](Lane outer) {
        builder.forEachChunk(count, [&](int64_t first, int64_t repeats) {
          SmallVector<Expr> row(outer);
          row.push_back(builder.expr(first));
          builder.emit<npu::ReduceOp>(
              Repeats{{to.locate(row), rows.locate(row)},
                      builder.expr(length),
                      builder.expr(repeats),
                      {},
                      {1, stride}},
              Value(), *kind);
        });
      },
      /*mayUnroll=*/true);
  return to;
}

void Lowering::lower(ReduceOp op) {
  Value input = op.getInput();
  Type element = getElementType(op.getType());
  // Lanes that the scalar pipe computes anyway are best combined as they come.
  Operation *source = input.getDefiningOp();
  bool isComputed = deferred.contains(source) && !isAlias(source) &&
                    !isa<BroadcastOp, ConstantOp>(source);
  if (isComputed || !canCombine(op.getOpcode(), element)) {
    if (!isComputed)
      explainScalar(op, "the vector pipe cannot combine these types");
    SmallVector<int64_t> all = getLanes(input.getType()), sizes,
                         kept = op.getInputAxes();
    for (int64_t axis : op.getAxes())
      sizes.push_back(all[axis]);
    return defineLanes(op, [&](Lane outer) {
      SmallVector<Expr> lane(all.size());
      for (auto [at, axis] : llvm::zip_equal(outer, kept))
        if (axis >= 0)
          lane[axis] = at;
      return combineLanes(
          sizes, op.getOpcode(), builder.constant(element, op.getIdentity()),
          [&](Lane inner) {
            for (auto [at, axis] : llvm::zip_equal(inner, op.getAxes()))
              lane[axis] = at;
            return getLane(input, lane);
          });
    });
  }

  Opcode opcode = onStoredNumbers(op.getOpcode());
  SmallVector<int64_t> axes = RowLayout::of(input.getType()).axes;
  Span given = getDense(input), span = given;
  for (auto [number, axis] : llvm::enumerate(axes)) {
    if (!llvm::is_contained(op.getAxes(), axis))
      continue;
    if (axis == axes.back())
      span = reduceRows(span, opcode);
    else
      while (span.sizes[number] > 1)
        span = halve(span, number, opcode);
  }
  if (!isa<TileType>(op.getType()))
    return replace(op, builder.get(span.start, element));
  if (span.start.memory == given.start.memory)
    return builder.copy(allocateResult(op), given);
  buffers[op] = span.start.memory;
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

void Lowering::lower(ScanOp op) {
  Value input = op->getOperand(0);
  Type type = input.getType(), element = getElementType(type);
  RowLayout layout = RowLayout::of(type);
  SmallVector<int64_t> sizes = getLanes(type);
  auto axis = int64_t(op.getAxis());
  int64_t length = std::exchange(sizes[axis], 1);
  auto getPosition = [&](Expr turn) {
    return op.getReverse() ? -turn + (length - 1) : turn;
  };
  if (length == 1)
    return materialize(input, allocateResult(op));

  if (axis != layout.axes.back() && canCombine(op.getOpcode(), element)) {
    Span from = getDense(input), to = allocateResult(op);
    size_t number = llvm::find(layout.axes, axis) - layout.axes.begin();
    auto slice = [&](const Span &span, Expr turn) {
      return span.slice(number, getPosition(turn), 1);
    };
    builder.copy(slice(to, builder.expr(0)), slice(from, builder.expr(0)));
    return builder.forRange(
        builder.expr(1), builder.expr(length), 1, [&](Expr turn) {
          builder.emitAll<npu::BinaryOp>(
              {slice(to, turn), slice(to, turn - 1), slice(from, turn)},
              Value(), *getBinaryKind(onStoredNumbers(op.getOpcode())));
        });
  }

  explainScalar(op, "the vector pipe cannot combine these lanes");
  Value to = allocateResult(op).start.memory;
  forEachLane(sizes, [&](Lane line) {
    SmallVector<Expr> lane(line);
    auto step = [&](Expr turn, Value earlier) {
      lane[axis] = getPosition(turn);
      Value total = getLane(input, lane);
      if (earlier)
        total = builder.apply(op.getOpcode(), {earlier, total});
      builder.set({to, layout.getOffset(op.getContext(), lane)}, total);
      return total;
    };
    builder.loop({toExprs(op.getContext(), {1, length, 1}), {}},
                 step(builder.expr(0), Value()),
                 [&](Value turn, ValueRange earlier) -> SmallVector<Value> {
                   return {step(facts.getVariable(turn), earlier.front())};
                 });
  });
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

void Lowering::lower(GatherOp op) {
  Type element = getElementType(op.getType());
  if (!hasInstruction(op)) {
    if (countLanes(op.getType()) > 1)
      explainScalar(op, "the vector pipe lacks its type or that of an index");
    SmallVector<Expr> exprs = facts.importExprs(op);
    ArrayRef<Expr> shape = op.getInput().getType().getShape();
    GatherOp::requireInside(exprs, shape);
    // Lanes may be asked for often.
    Value input = op.getInput();
    buffers[input] = getDense(input).start.memory;
    return defineLanes(op, [&](Lane lane) {
      SmallVector<Expr> at = llvm::map_to_vector(
          exprs, [&](Expr expr) { return atLane(expr, lane); });
      return choose(
          builder.holds(ArrayRef(at).drop_front(shape.size())),
          [&] { return getLane(input, ArrayRef(at).take_front(shape.size())); },
          op.getOther() ? getLane(op.getOther(), lane)
                        : builder.integer(element, 0));
    });
  }

  Type word = builder.getIntegerType(CHAR_BIT *
                                     getBytes(getStoredElement(op.getType())));
  Span from = builder.reinterpret(getDense(op.getInput()), word),
       offsets = getDense(op.getIndices().front()),
       to = builder.reinterpret(allocateResult(op), word);
  // The junk between rows must not be taken for offsets.
  SmallVector<int64_t> rows = to.sizes;
  int64_t length = rows.pop_back_val();
  if (length % getBlockLanes(word) == 0)
    length *= llvm::product_of(std::exchange(rows, {}));
  builder.forEach(
      rows,
      [&](Lane row) {
        builder.gather(to.locate(row), from.start, offsets.locate(row), length);
      },
      /*mayUnroll=*/true);
}

} // namespace tile::to_npu
