// Reads, writes and atomics: as DMA of rows, or else lane by lane.

#include "Lowering.h"
#include "NPUPass.h"
#include "Tails.h"

#include "tile/Analysis/Memory.h"
#include "tile/Dialect/Tile/IR/Syntax.h"

namespace tile::to_npu {

/// Whether `op` goes to a `shared` or `register` buffer.
static bool isOnChip(Operation *op) {
  return getPointer(op).getType().getSpace() != Space::Global;
}

LogicalResult Lowering::lowerAccess(IndexedOpInterface op) {
  Type element = getElementType(op.getLaneType());
  if (isOnChip(op) && !getRoot(getPointer(op)))
    return op->emitError(
        "an NPU must know which buffer a pointer on chip leads to");
  if (!isOnChip(op) && NumberFormat::of(element).isPacked())
    return op->emitError() << "an NPU moves only whole bytes, and so no "
                           << quote(element);
  replace(op);
  if (onCube.contains(isStore(op) ? op->getOperand(0) : op->getResult(0)))
    isStore(op) ? lowerFromL0C(cast<WriteOp>(op)) : lowerToL1(cast<ReadOp>(op));
  else
    isStore(op) ? lowerWrite(op) : lower(cast<ReadOp>(op));
  return success();
}

Place Lowering::getPlace(IndexedOpInterface op, Lane lane) {
  Value pointer = getPointer(op);
  Expr offset = atLane(facts.importExprs(op).front(), lane);
  if (!isOnChip(op))
    return {pointer, offset};
  return {buffers.at(getRoot(pointer)), facts.importPointer(pointer) + offset};
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

void Lowering::forEachPlane(IndexedOpInterface op, const Rows &all,
                            const Span &tile,
                            function_ref<void(const Rows &, Place)> body) {
  SmallVector<int64_t> sizes = getLanes(op.getLaneType());
  for (int64_t axis : {all.rows.axis, all.columns.axis, all.merged})
    if (axis >= 0)
      sizes[axis] = 1;
  RowLayout layout = RowLayout::of(op.getLaneType(), tile.getElement());
  forEachLane(sizes, [&](Lane lane) {
    Rows plane = all;
    for (Expr *expr :
         {&plane.start, &plane.pitch, &plane.rows.first, &plane.rows.count,
          &plane.columns.first, &plane.columns.count})
      *expr = atLane(*expr, lane);
    if (Value mask = getMask(op))
      plane.rows.count = plane.rows.count *
                         facts.getVariable(builder.cast(getLane(mask, lane),
                                                        builder.getI8Type()));
    // A single row is valid just where its columns are.
    if (plane.rows.lanes == 1)
      plane.columns.count =
          facts.simplify(plane.columns.count *
                         std::exchange(plane.rows.count, builder.expr(1)));
    body(plane, {tile.start.memory, layout.getOffset(op->getContext(), lane)});
  });
}

/// Rows that overlap, run backwards or are too far apart take a DMA each.
void Lowering::forEachBurst(const Rows &plane, bool areSpaced,
                            function_ref<void(Expr, Expr)> body) {
  const Interval &rows = plane.rows;
  if (areSpaced && rows.lanes <= builder.machine.maxCount)
    return body(rows.first, rows.count);
  builder.forRange(rows.first, rows.first + rows.count, 1,
                   [&](Expr row) { body(row, builder.expr(1)); });
}

/// The DMA has filled the rest of the blocks that it wrote.
void Lowering::fillAround(const Rows &plane, Place start, Value other) {
  const auto &[rows, columns] = std::tie(plane.rows, plane.columns);
  int64_t block = getBlockLanes(other.getType()),
          pitch = alignUp(columns.lanes, block);
  // A row with no valid lane has had no block written.
  Expr height = columns.first.is(0) ? rows.count
                                    : rows.count * min(columns.count, 1),
       left = floorDiv(columns.first, block) * block,
       right =
           floorDiv(columns.first + columns.count + (block - 1), block) * block;
  auto fill = [&](Expr offset, Expr count, Expr length, int64_t most,
                  int64_t step) {
    if (!facts.prove(facts.simplify(-length)))
      builder.fill(
          {{start.memory, start.offset + offset}, count, length, most, step},
          other);
  };
  Expr missing = -rows.count * columns.count + rows.lanes * columns.lanes;
  builder.when(builder.holds(missing - 1), [&] {
    Expr top = rows.first * pitch, bottom = top + height * pitch,
         one = builder.expr(1);
    int64_t all = rows.lanes * pitch;
    fill(builder.expr(0), one, top, 1, all);
    fill(top, height, left, rows.lanes, pitch);
    fill(top + right, height, -right + pitch, rows.lanes, pitch);
    fill(bottom, one, -bottom + all, 1, all);
  });
}

//===----------------------------------------------------------------------===//
// Reads
//===----------------------------------------------------------------------===//

void Lowering::lower(ReadOp op) {
  Type type = op.getType(), element = getElementType(type);
  Value given = op.getOther() ? op.getOther() : builder.integer(element, 0),
        other = getSplat(given);
  std::optional<Rows> all;
  if (isa<TileType>(type) && !isOnChip(op) && other && builder.canFill(other) &&
      !(all = Rows::of(facts, op)))
    if (std::optional<Rows> strided = findStrided(op))
      return transferStrided(op, *strided, allocateResult(op), other);
  if (!all) {
    if (countLanes(type) > 1 && !isOnChip(op))
      explainScalar(op, "its valid lanes are not known to be runs of memory");
    return defineLanes(op, [&](Lane lane) {
      return choose(
          isValid(op, op.getMask(), lane),
          [&] { return builder.get(getPlace(op, lane), element); },
          getLane(given, lane));
    });
  }

  bool isBool = element.isInteger(1),
       isFilled = !op->hasAttr(UnobservedAttrName) || !toleratesJunk(facts, op);
  other = builder.cast(other, element);
  Span tile = isBool ? builder.allocate(RowLayout::of(type, element))
                     : allocateResult(op);
  int64_t block = getBlockLanes(element),
          pitch = alignUp(all->columns.lanes, block);
  bool areSpaced =
      all->areSpaced(facts, op.getPointer(), UINT32_MAX / getBytes(element));
  forEachPlane(op, *all, tile, [&](const Rows &plane, Place start) {
    Expr first = plane.columns.first, length = plane.columns.count,
         left = mod(first, block),
         right = mod(-first - length, block) *
                 (isFilled && !plane.columns.isFull());
    forEachBurst(plane, areSpaced, [&](Expr row, Expr count) {
      bool isOne = count.is(1);
      builder.emit<npu::CopyInOp>(
          {{start.memory, start.offset + row * pitch + first - left},
           {op.getPointer(), plane.start + row * plane.pitch + first}},
          {length, count, builder.expr(isOne ? 0 : pitch), plane.pitch * !isOne,
           left, right},
          op.getOther() && isFilled ? other : Value());
    });
    if (isFilled)
      fillAround(plane, start, other);
  });
  if (!isBool)
    return;

  // Any byte but 0 is true.
  Span halves = builder.allocate(RowLayout::of(type, builder.getF16Type())),
       numbers = allocateResult(op);
  builder.emitAll<npu::CastOp>(
      {halves, builder.reinterpret(tile, builder.getIntegerType(8, false))},
      Value(), npu::Rounding::None);
  builder.emitAll<npu::BinaryOp>({halves, halves},
                                 builder.integer(builder.getF16Type(), 1),
                                 npu::BinaryKind::Min);
  builder.emitAll<npu::CastOp>({numbers, halves}, Value(), npu::Rounding::None);
}

//===----------------------------------------------------------------------===//
// Writes
//===----------------------------------------------------------------------===//

// Programs, the turns of a parallel loop and the lanes of a write never meet.
bool Lowering::isWrittenOnce(Operation *write) {
  Value root = getRoot(getPointer(write));
  for (Operation *outer = write; (outer = outer->getParentOp()) != kernel;)
    if (isa<WhileOp>(outer) ||
        (isa<ForOp>(outer) && !cast<ForOp>(outer).isParallel() &&
         !(outer->hasAttr(SharesWorkspaceAttrName) &&
           isa_and_present<BlockArgument>(root))))
      return false;
  return isa<WriteOp>(write) &&
         !mayBeWritten(facts, root, kernel, [&](Operation *other) {
           return other == write || isOnChip(other);
         });
}

void Lowering::copyOut(Operation *op, Place to, Place from, Expr length,
                       Expr rows, Expr toPitch, Expr fromPitch) {
  auto copy = builder.emit<npu::CopyOutOp>(
      {to, from},
      {length, rows, toPitch * !rows.is(1), fromPitch * !rows.is(1)},
      npu::ReductionAttr(), UnitAttr(), UnitAttr());
  copy.setOnce(isWrittenOnce(op));
  auto atomic = dyn_cast<AtomicOp>(op);
  if (!atomic || !suitsDMA(atomic))
    return;
  if (std::optional<Opcode> opcode = getOpcode(atomic.getKind()))
    copy.setAtomic(getReduction(*opcode));
  else
    copy.setRacy(true);
}

// An atomic that no DMA has runs while no other core does.
void Lowering::writeLanes(IndexedOpInterface op) {
  Type element = getElementType(op.getLaneType());
  auto atomic = dyn_cast<AtomicOp>(*op);
  // The turns of a loop may meet in an atomic, but not in a read and a write.
  if (atomic && !suitsDMA(atomic))
    serializeLoopsAround(op);
  auto write = [&](Lane lane) {
    Place place = getPlace(op, lane);
    Value value = getLane(op->getOperand(0), lane), old;
    if (atomic && (isOnChip(op) || !suitsDMA(atomic)) &&
        atomic.getKind() != AtomicKind::Store) {
      old = builder.get(place, element);
      auto getBits = [&](Value number) {
        return isa<FloatType>(element)
                   ? builder.bitcast(number, builder.getIntegerType(
                                                 CHAR_BIT * getBytes(element)))
                   : number;
      };
      if (std::optional<Opcode> opcode = getOpcode(atomic.getKind()))
        value = builder.apply(*opcode, {old, value});
      else if (Value expected = atomic.getExpected())
        value = builder.apply(
            Opcode::Select,
            {builder.apply(Opcode::Eq,
                           {getBits(old), getBits(getLane(expected, lane))}),
             value, old});
    }
    Place slot = isOnChip(op)
                     ? place
                     : Place{builder.allocate(1, element), builder.expr(0)};
    builder.set(slot, value);
    Expr one = builder.expr(1);
    if (!isOnChip(op))
      copyOut(op, place, slot, one, one, one, one);
    return old ? old : builder.integer(element, 0);
  };
  if (op->use_empty())
    return forEachLane(getLanes(op.getLaneType()), [&](Lane lane) {
      builder.when(isValid(op, getMask(op), lane), [&] { write(lane); });
    });
  defineLanes(op, [&](Lane lane) {
    return choose(
        isValid(op, getMask(op), lane), [&] { return write(lane); },
        builder.integer(element, 0));
  });
}

void Lowering::lowerWrite(IndexedOpInterface op) {
  Type type = op.getLaneType(), element = getElementType(type);
  auto atomic = dyn_cast<AtomicOp>(*op);
  bool hasDMA = !atomic || suitsDMA(atomic);
  std::optional<Rows> all;
  if (isa<TileType>(type) && !isOnChip(op) && hasDMA &&
      !(all = Rows::of(facts, op)))
    if (std::optional<Rows> strided = findStrided(op))
      return transferStrided(op, *strided, getDense(op->getOperand(0), type),
                             Value());
  if (!all) {
    if (countLanes(type) > 1 && !isOnChip(op))
      explainScalar(op, hasDMA ? "its valid lanes are not known to be runs of "
                                 "memory"
                               : "no DMA has such an atomic");
    return writeLanes(op);
  }

  Span tile = getDense(op->getOperand(0), type);
  if (element.isInteger(1)) {
    for (Type next : {Type(builder.getF16Type()), Type(builder.getI8Type())}) {
      Span from =
          std::exchange(tile, builder.allocate(RowLayout::of(type, next)));
      builder.emitAll<npu::CastOp>({tile, from}, Value(), npu::Rounding::Rint);
    }
    tile = builder.reinterpret(tile, element);
  }
  Value pointer = getPointer(op);
  int64_t block = getBlockLanes(element),
          pitch = alignUp(all->columns.lanes, block);
  bool areSpaced =
      all->areSpaced(facts, pointer, UINT32_MAX / getBytes(element));
  forEachPlane(op, *all, tile, [&](const Rows &plane, Place start) {
    Expr first = plane.columns.first, length = plane.columns.count;
    auto write = [&](Expr row, Expr count, Expr column, Expr size, Place from) {
      copyOut(op, {pointer, plane.start + row * plane.pitch + column}, from,
              size, count, plane.pitch, builder.expr(pitch));
    };
    auto locate = [&](Expr row, Expr column) {
      return Place{start.memory, start.offset + row * pitch + column};
    };
    // A DMA starts only at a block, so lanes before the first one move there.
    Expr head = facts.simplify(min(mod(-first, block), length));
    if (!facts.prove(-head))
      forEachBurst(plane, /*areSpaced=*/false, [&](Expr row, Expr one) {
        Value slot = builder.allocate(block, element);
        builder.forRange(builder.expr(0), head, 1, [&](Expr at) {
          builder.set({slot, at}, builder.get(locate(row, first + at)));
        });
        write(row, one, first, head, {slot, builder.expr(0)});
      });
    Expr aligned = first + mod(-first, block);
    forEachBurst(plane, areSpaced, [&](Expr row, Expr count) {
      write(row, count, aligned, length - head, locate(row, aligned));
    });
  });
}

} // namespace tile::to_npu
