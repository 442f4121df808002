// Staged accesses: a flat copy moves the range that a tile fills between global
// and shared memory, and the access itself goes to the copy.
//
// The copy starts as far into a vector as the range does. So all of it but a
// head and a tail, each shorter than a vector, moves in aligned vectors.

#include "DenseRange.h"
#include "Distributor.h"

#include "tile/Analysis/Memory.h"
#include "tile/Support/TargetDescription.h"

namespace tile::gpu {

void Distributor::stage(Facts &facts, IndexedOpInterface op) {
  StringRef reason;
  FailureOr<DenseRange> range = findDenseRange(facts, owners, op, reason);
  if (failed(range))
    return;
  builder.moveTo(op);
  Type element = getElementType(op.getLaneType());
  int64_t bytes = TargetDescription::of(op).vectorBytes,
          width = bytes / getElementBytes(element),
          vectors = llvm::divideCeilSigned(range->capacity, width);
  Expr begin = facts.simplify(mod(range->start, width)),
       end = begin + range->count;
  Value global = AlignOp::create(
      builder,
      PointerType::get(builder.getContext(), element, Space::Global, bytes),
      builder.advance(range->base, facts.toIndexing(range->start - begin)));
  Value shared = declare(element, (vectors + 1) * width).pointer;

  // The body has a vector for each thread in each round. The first threads take
  // an element of the head, and the next one of the tail.
  Expr vector = (builder.axis(0) * owners.threads + owners.thread) * width;
  Expr isTail = floorDiv(owners.thread, width),
       inEnd = mod(owners.thread, width),
       headEnd = floorDiv(begin + (width - 1), width) * width,
       single = inEnd + isTail * max(floorDiv(end, width) * width, headEnd);
  struct Piece {
    SmallVector<int64_t> shape;
    SmallVector<Expr> at;
    Value data = {};
  } pieces[] = {
      {{llvm::divideCeilSigned(vectors, owners.threads), width},
       {vector + builder.axis(1), vector - begin, end - vector - width}},
      {{},
       {single, -isTail + 1, isLess(inEnd, headEnd + isTail * width),
        single - begin, isLess(single, end)}}};

  bool isWrite = isStore(op);
  Value from = isWrite ? shared : global, to = isWrite ? global : shared;
  Value inCopy = builder.advance(shared, facts.toIndexing(begin));
  if (isWrite)
    builder.setInsertionPointAfter(op);
  for (Piece &piece : pieces) {
    piece.at.append(range->conditions);
    if (isWrite)
      owners.requireFirst(
          getBlocks(gpu::getLayout(op.getLaneType())).getReplicas(), piece.at);
    piece.data = read(piece.shape, from, facts.toIndexing(piece.at));
  }
  for (Piece &piece : pieces)
    notes.copies[write(piece.data, to, facts.toIndexing(piece.at))] = op;

  SmallVector<Expr> exprs = facts.importExprs(op);
  exprs.front() = range->position;
  op->setOperand(isWrite ? 1 : 0, inCopy);
  facts.toIndexing(exprs).applyTo(op);
}

} // namespace tile::gpu
