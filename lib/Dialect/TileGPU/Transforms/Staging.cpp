// Staged accesses: a flat copy moves the range that a tile fills between global
// and shared memory, and the access itself goes to the copy.
//
// The copy starts as far into a vector as the range does. So all of it but a
// head and a tail, each shorter than a vector, moves in aligned vectors. Past
// the range, the copy has room for what the other lanes read or write, so those
// need no mask.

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
    /// The offset and its conditions: in the range, and in all of the copy.
    SmallVector<Expr> at, whole;
    Value data = {};
  } pieces[] = {{{llvm::divideCeilSigned(vectors + 1, owners.threads), width},
                 {vector + builder.axis(1), vector - begin},
                 {}},
                {{},
                 {single, -isTail + 1, isLess(inEnd, headEnd + isTail * width),
                  single - begin},
                 {}}};
  for (Piece &piece : pieces)
    piece.at.append(range->conditions), piece.whole = piece.at;
  pieces[0].at.push_back(end - vector - width);
  pieces[0].whole.append(
      {-vector + vectors * width, max(end - vector - width, vector - end)});
  pieces[1].at.push_back(isLess(single, end));
  pieces[1].whole.push_back(isLess(single - inEnd, end));

  Value other = isa<ReadOp>(op) ? cast<ReadOp>(op).getOther() : Value();
  bool needsMask = other && isa<TileType>(other.getType());
  bool isWrite = isStore(op);
  Value from = isWrite ? shared : global, to = isWrite ? global : shared;
  Value inCopy = builder.advance(shared, facts.toIndexing(begin));
  if (isWrite)
    builder.setInsertionPointAfter(op);
  for (Piece &piece : pieces) {
    if (isWrite)
      owners.requireFirst(
          getBlocks(gpu::getLayout(op.getLaneType())).getReplicas(), piece.at);
    piece.data = read(piece.shape, from, facts.toIndexing(piece.at),
                      needsMask ? Value() : other);
  }
  for (Piece &piece : pieces)
    notes.copies[write(piece.data, to,
                       facts.toIndexing(isWrite ? piece.at : piece.whole))] =
        op;

  SmallVector<Expr> exprs = facts.importExprs(op);
  if (!needsMask && range->outermost)
    exprs.erase(std::remove_if(exprs.begin() + 1, exprs.end(),
                               [&](Expr one) {
                                 return facts.simplify(one).contains(
                                     range->outermost);
                               }),
                exprs.end());
  exprs.front() = range->position;
  op->setOperand(isWrite ? 1 : 0, inCopy);
  facts.toIndexing(exprs).applyTo(op);
}

} // namespace tile::gpu
