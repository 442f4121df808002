// Control flow and variables, as copies and jumps.
//
// A region op's results double as its carried values. A terminator fills them
// and jumps to one of the op's labels.

#include "Decoder.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::interpreter {

/// A thread that spins on a flag must let the one that sets it run.
constexpr unsigned IterationsBetweenPauses = 1 << 12;

static void emitCopy(Decoder &decoder, Slot to, Slot from) {
  decoder.emit([=](Thread &thread) { thread.copy(to, thread, from); });
}

/// Copies all values at once: one that is among the targets is set aside first.
static void emitCopies(Decoder &decoder, ValueRange targets,
                       ValueRange values) {
  SmallVector<Slot> sources;
  for (auto [position, value] : llvm::enumerate(values)) {
    Slot source = decoder.use(value);
    auto isOverwrittenBy = [&](Value target) {
      Slot slot = decoder.use(target);
      return source.start - slot.start < slot.lanes;
    };
    if (llvm::any_of(targets.take_front(position), isOverwrittenBy)) {
      Slot aside = decoder.allocate(source.lanes);
      emitCopy(decoder, aside, source);
      source = aside;
    }
    sources.push_back(source);
  }
  for (auto [target, source] : llvm::zip_equal(targets, sources))
    emitCopy(decoder, decoder.use(target), source);
}

static void emitJump(Decoder &decoder, const unsigned &label) {
  decoder.emit([&label](Thread &thread) { thread.pc = label; });
}

static void emitJumpUnless(Decoder &decoder, Slot condition,
                           const unsigned &label) {
  decoder.emit([condition, &label](Thread &thread) {
    if (!thread.get(condition))
      thread.pc = label;
  });
}

static void defineResults(Decoder &decoder, Operation *op) {
  for (Value result : op->getResults())
    decoder.define(result);
}

template <typename Loop>
static void enterLoop(Decoder &decoder, Loop op) {
  defineResults(decoder, op);
  for (auto [carried, result] :
       llvm::zip_equal(op.getRegionIterArgs(), op.getResults()))
    decoder.alias(carried, decoder.use(result));
  emitCopies(decoder, op.getResults(), op.getInits());
}

static Bits countTrips(__int128 from, __int128 to, __int128 step) {
  __int128 distance = step < 0 ? from - to : to - from;
  if (step == 0 || distance <= 0)
    return 0;
  return (distance - 1) / (step < 0 ? -step : step) + 1;
}

static void decode(Decoder &decoder, ForOp op) {
  enterLoop(decoder, op);
  Decoder::Labels &labels = decoder.getLabels(op);
  Slot counter = decoder.define(op.getCounter());
  Slot step = decoder.allocate(1), trips = decoder.allocate(1);
  IndexCode code;
  auto bounds = code.add(decoder, op.getExprList(), op.getIndices());
  decoder.emit([=](Thread &thread) mutable {
    code.forEachLane(thread, [&](int64_t) {
      thread.set(counter, 0, uint64_t(code[bounds[0]]));
      thread.set(step, 0, uint64_t(code[bounds[2]]));
      thread.set(trips, 0,
                 countTrips(code[bounds[0]], code[bounds[1]], code[bounds[2]]));
    });
  });
  Ordering &ordering = decoder.machine.ordering;
  if (op.isParallel())
    decoder.emit([=, &ordering](Thread &thread) {
      ordering.enterParallelLoop(thread.id, op);
    });
  emitJumpUnless(decoder, trips, labels.exit);

  unsigned body = decoder.here();
  if (op.isParallel())
    decoder.emit(
        [&ordering](Thread &thread) { ordering.startIteration(thread.id); });
  decoder.decode(op.getBody());
  labels.next = decoder.here();
  decoder.emit([=](Thread &thread) {
    thread.set(counter, 0, uint64_t(thread.get(counter) + thread.get(step)));
    thread.set(trips, 0, thread.get(trips) - 1);
    if (thread.get(trips))
      thread.pc = body;
  });
  labels.exit = decoder.here();
  if (op.isParallel())
    decoder.emit(
        [&ordering](Thread &thread) { ordering.leaveParallelLoop(thread.id); });
}

/// Follows the loop's condition, and the operands of all but its arithmetic,
/// back to what they are computed from. The rest is idle.
static Spin describeSpin(Decoder &decoder, WhileOp op) {
  auto isArithmetic =
      llvm::IsaPred<ElementwiseOpInterface, CastOp, BitcastOp, IndexOp, TestOp>;
  Spin spin;
  Block &body = op.getBody().front();
  SmallVector<Value> candidates(body.getArguments()),
      pending = {body.getArgument(0)};
  auto yield = dyn_cast<YieldOp>(body.back());
  body.walk([&](Operation *inner) {
    if (!spin.poll &&
        isa<LoadOp, BufferLoadOp, ReadOp, AtomicOpInterface>(inner))
      spin.poll = inner;
    if (isArithmetic(inner))
      candidates.push_back(inner->getResult(0));
    else if (inner != yield &&
             !(isa<BreakOp>(inner) &&
               inner->getParentOfType<LoopLikeOpInterface>() == op))
      llvm::append_range(pending, inner->getOperands());
  });
  DenseSet<Value> needed;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!op.getBody().isAncestor(value.getParentRegion()) ||
        !needed.insert(value).second)
      continue;
    if (Operation *source = value.getDefiningOp())
      llvm::append_range(pending, source->getOperands());
    else if (yield && value.getParentBlock() == &body)
      pending.push_back(
          yield.getOperand(cast<BlockArgument>(value).getArgNumber()));
  }
  for (Value value : candidates)
    if (!needed.contains(value) && decoder.isDecoded(value))
      spin.idle.push_back(decoder.use(value));
  return spin;
}

static void decode(Decoder &decoder, WhileOp op) {
  enterLoop(decoder, op);
  Decoder::Labels &labels = decoder.getLabels(op);
  labels.next = decoder.here();
  emitJumpUnless(decoder, decoder.use(op.getResult(0)), labels.exit);
  decoder.emit([](Thread &thread) {
    if (++thread.iterations % IterationsBetweenPauses == 0)
      thread.state = Thread::Paused;
  });
  decoder.decode(op.getBody());
  labels.exit = decoder.here();
  decoder.machine.spins[op] = describeSpin(decoder, op);
}

static void decode(Decoder &decoder, IfOp op) {
  defineResults(decoder, op);
  // Here `exit` is the way out of the first region, and into the second.
  Decoder::Labels &labels = decoder.getLabels(op);
  emitJumpUnless(decoder, decoder.use(op.getCondition()), labels.exit);
  decoder.decode(op.getThenRegion());
  labels.exit = decoder.here();
  decoder.decode(op.getElseRegion());
  labels.next = decoder.here();
}

static void decode(Decoder &decoder, LetOp op) {
  defineResults(decoder, op);
  for (auto [name, value] :
       llvm::zip_equal(op.getBody().getArguments(), op.getValues()))
    if (!isa<ViewType>(value.getType()))
      decoder.alias(name, decoder.use(value));
  decoder.decode(op.getBody());
  decoder.getLabels(op).next = decoder.here();
}

static void decodeExit(Decoder &decoder, Operation *op) {
  Operation *target = isa<YieldOp>(op)
                          ? op->getParentOp()
                          : op->getParentOfType<LoopLikeOpInterface>();
  emitCopies(decoder, target->getResults(), op->getOperands());
  Decoder::Labels &labels = decoder.getLabels(target);
  emitJump(decoder, isa<BreakOp>(op) ? labels.exit : labels.next);
}

static void decode(Decoder &decoder, ReturnOp) {
  decoder.emit([](Thread &thread) { thread.state = Thread::Ended; });
}

static void decode(Decoder &decoder, VariableOp op) {
  emitCopy(decoder, decoder.define(op), decoder.use(op.getInit()));
}

static void decode(Decoder &decoder, GetOp op) {
  emitCopy(decoder, decoder.define(op), decoder.use(op.getVariable()));
}

static void decode(Decoder &decoder, AssignOp op) {
  emitCopy(decoder, decoder.use(op.getVariable()), decoder.use(op.getValue()));
}

bool decodeStatement(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<ForOp, WhileOp, IfOp, LetOp, ReturnOp, VariableOp, GetOp, AssignOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Case<YieldOp, BreakOp, ContinueOp>(
          [&](auto) { return decodeExit(decoder, op), true; })
      .Default(false);
}

} // namespace tile::interpreter
