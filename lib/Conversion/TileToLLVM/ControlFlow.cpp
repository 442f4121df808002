// Loops and ifs as branches. Loops test at the bottom, behind a guard.

#include "KernelLowering.h"

namespace tile {

using ICmp = LLVM::ICmpPredicate;

Block *KernelLowering::addBlock(TypeRange arguments) {
  OpBuilder::InsertionGuard guard(b);
  return b.createBlock(&function.getBody(), {}, arguments,
                       SmallVector<Location>(arguments.size(), b.getLoc()));
}

/// Keeps the blocks in source order, so that most branches fall through.
void KernelLowering::continueIn(Block *block) {
  block->moveBefore(&function.getBody(), function.getBody().end());
  b.setInsertionPointToEnd(block);
}

KernelLowering::Values
KernelLowering::emitGuarded(Value condition, ArrayRef<Value> other,
                            function_ref<Values()> body) {
  if (!condition)
    return body();
  Block *taken = addBlock(), *exit = addBlock(ValueRange(other).getTypes());
  LLVM::CondBrOp::create(b, condition, taken, exit, other);
  continueIn(taken);
  Values results = body();
  LLVM::BrOp::create(b, results, exit);
  continueIn(exit);
  return Values(exit->getArguments());
}

LogicalResult KernelLowering::lower(IfOp op) {
  Block *exit = addBlock(llvm::map_to_vector(
      op.getResultTypes(), [&](Type type) { return convert(type); }));
  Operation &firstElse = op.getElseRegion().front().front();
  bool hasElse = op.getNumResults() || !isa<YieldOp>(firstElse);
  Block *branches[] = {addBlock(), hasElse ? addBlock() : exit};
  LLVM::CondBrOp::create(b, lookup(op.getCondition()), branches[0],
                         branches[1]);
  for (auto [branch, region] : llvm::zip_equal(branches, op->getRegions())) {
    if (branch == exit)
      continue;
    continueIn(branch);
    FailureOr<Values> results = lowerBlock(region.front(), {});
    if (failed(results))
      return failure();
    LLVM::BrOp::create(b, *results, exit);
  }
  continueIn(exit);
  return define(op.getResults(), exit->getArguments());
}

LogicalResult KernelLowering::lower(WhileOp op) {
  Values inits = lookup(op.getInits());
  SmallVector<Type> types(ValueRange(inits).getTypes());
  Block *body = addBlock(types), *exit = addBlock(types);
  LLVM::CondBrOp::create(b, inits.front(), body, inits, exit, inits);
  continueIn(body);
  FailureOr<Values> next =
      lowerBlock(op.getBody().front(), body->getArguments());
  if (failed(next))
    return failure();
  LLVM::CondBrOp::create(b, next->front(), body, *next, exit, *next);
  continueIn(exit);
  return define(op.getResults(), exit->getArguments());
}

FailureOr<KernelLowering::Values> KernelLowering::emitBounds(ForOp op) {
  // The counter stays between the bounds, so it need be no wider than they are.
  Values bounds;
  unsigned width = leastCounterWidth;
  for (Expr expr : op.getExprList()) {
    if (!bounds.emplace_back(emitIndex(expr, op.getIndices())))
      return emitUnlowered(op);
    width = std::max(width, getWidth(bounds.back()));
  }
  for (Value &bound : bounds)
    bound = b.resize(bound, b.getIntegerType(width), /*isSigned=*/true);
  return bounds;
}

LogicalResult KernelLowering::lower(ForOp op) {
  FailureOr<Values> bounds = emitBounds(op);
  if (failed(bounds))
    return failure();
  Value from = (*bounds)[0], to = (*bounds)[1], step = (*bounds)[2];

  std::optional<int64_t> constantStep = op.getStep().asConstant();
  auto isBefore = [&](Value counter, Value end) -> Value {
    if (constantStep)
      return b.compare(*constantStep > 0 ? ICmp::slt : ICmp::sgt, counter, end);
    auto moves = [&](ICmp direction) {
      Value hasDirection = b.compare(direction, step, 0);
      return b.make<LLVM::AndOp>(hasDirection,
                                 b.compare(direction, end, counter));
    };
    Value up = moves(ICmp::sgt);
    return b.make<LLVM::OrOp>(up, moves(ICmp::slt));
  };
  // `counter + step` may wrap, so the test subtracts the step from the end.
  Value last = b.make<LLVM::SSubSat>(to, step);

  Values inits = lookup(op.getInits());
  auto withCounter = [](Value counter, Values carried) {
    carried.insert(carried.begin(), counter);
    return carried;
  };
  Values first = withCounter(from, inits);
  Block *body = addBlock(ValueRange(first).getTypes());
  Block *exit = addBlock(ValueRange(inits).getTypes());
  LLVM::CondBrOp::create(b, isBefore(from, to), body, first, exit, inits);

  continueIn(body);
  Values arguments(body->getArguments());
  Value counter = arguments.front();
  arguments.front() = b.resize(counter, b.getI64Type(), /*isSigned=*/true);
  FailureOr<Values> next = lowerBlock(op.getBody().front(), arguments);
  if (failed(next))
    return failure();
  Values again = withCounter(b.make<LLVM::AddOp>(counter, step), *next);
  LLVM::CondBrOp::create(b, isBefore(counter, last), body, again, exit, *next);
  continueIn(exit);
  return define(op.getResults(), exit->getArguments());
}

} // namespace tile
