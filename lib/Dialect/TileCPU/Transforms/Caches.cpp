// What keeps the memory busy: prefetches, and stores of whole cache lines.

#include "LaneEmitter.h"

#include "tile/Analysis/Memory.h"
#include "tile/Dialect/TileCPU/IR/Ops.h"

namespace tile::simd {

/// The view among the kernel's arguments that an access goes to, or null.
static BlockArgument getArgument(Operation *access) {
  auto root = dyn_cast_if_present<BlockArgument>(getRoot(getPointer(access)));
  return root && isa<ViewType>(root.getType()) ? root : BlockArgument();
}

/// From element 0 of that view.
static Expr getWholeOffset(Facts &facts, IndexedOpInterface access) {
  return facts.importPointer(getPointer(access)) +
         facts.importExprs(access).front();
}

/// The same offset in the next iteration or program that has another; or null.
static Expr getNextOffset(Facts &facts, ReadOp op) {
  Expr offset = getWholeOffset(facts, op),
       moving = BuiltinSymbol{Builtin::Program}.get(op.getContext()),
       step = constantLike(offset, 1);
  for (auto loop = op->getParentOfType<ForOp>(); loop;
       loop = loop->getParentOfType<ForOp>())
    if (Expr counter = facts.getVariable(loop.getCounter());
        offset.contains(counter)) {
      moving = counter;
      step = facts.importExprs(loop).back();
      break;
    }
  Expr next = offset.substitute(
      [&](Expr atom) { return atom == moving ? moving + step : Expr(); });
  return next == offset ? Expr() : next;
}

/// The hardware foresees one long run. It does not foresee the next of several
/// rows; and it idles while a tile is read again, which is then the best time
/// to ask for the next tile.
void LaneEmitter::prefetch(ReadOp op, const Position &at) {
  if (width == 1 || !getArgument(op))
    return;
  Storage::Reading &reading =
      storage.readings.try_emplace(op, Storage::Reading{{}, number, -1})
          .first->second;
  if (reading.emitter != number) {
    if (work < reading.work)
      return;
    for (Operation *earlier : std::exchange(reading.prefetches, {}))
      earlier->erase();
    reading.emitter = number;
    reading.work = work;
  }
  auto isLong = [](int64_t lanes) { return lanes > 1; };
  if (reading.work < 0 &&
      llvm::count_if(tile::getLanes(op.getType()), isLong) < 2)
    return;

  Facts &facts = storage.placement.getFacts();
  Expr offset = getNextOffset(facts, op);
  if (!offset)
    return;
  Indexing next = translate(facts.toIndexing(offset), at);
  next.exprs.front() = next.exprs.front() - builder.axis(0);
  next.prune();
  if (!isa<TileType>(getLaneType(builder.getIndexType(), next)))
    reading.prefetches.push_back(cpu::PrefetchOp::create(
        builder, get(getArgument(op), at), builder.index(next), width));
}

void LaneEmitter::loopOverLines(Expr extent, WriteOp write, const Position &at,
                                Body body) {
  Expr zero = builder.expr(0);
  BlockArgument argument = getArgument(write);
  Facts &facts = storage.placement.getFacts();
  Indexing start =
      translate(facts.toIndexing(getWholeOffset(facts, write)), at);
  start.prune();
  if (!argument || isa<TileType>(getLaneType(builder.getIndexType(), start))) {
    loopOverPart(zero, extent, {}, body);
    return;
  }
  int64_t bytes = getFormat(argument).getBytes();
  Expr address =
      getAddressSymbol(builder.getContext(),
                       facts.getKernel().getArgName(argument.getArgNumber()));
  start.exprs.front() = min(
      mod(-floorDiv(address, bytes) - start.exprs.front(), LineBytes / bytes),
      extent);
  Expr head = name(start);
  ForOp parts = builder.loop({{zero, builder.expr(2), builder.expr(1)}, {}}, {},
                             [&](Value counter, ValueRange) {
                               Expr part = counters.getVariable(counter);
                               return loopOverPart(
                                   part * head,
                                   head + part * (extent - head * 2), {}, body);
                             });
  parts.setHintAttr(
      LoopHintAttr::get(builder.getContext(), LoopHintKind::Unroll, 1));
}

} // namespace tile::simd
