// Constants, casts, arithmetic, math, and the values of index expressions.

#include "Accuracy.h"
#include "Decoder.h"

#include "tile/Dialect/Tile/IR/FastMath.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::interpreter {

/// Emits an op whose lanes are independent. `compute` gives a lane's bits, and
/// `bound` its error if the run wants that.
template <typename Compute, typename Bound>
static void emitLanes(Decoder &decoder, Value value, Compute compute,
                      Bound bound) {
  decoder.emit([=, result = decoder.define(value)](Thread &thread) {
    for (int64_t lane = 0; lane < result.lanes; ++lane) {
      Bits bits = compute(thread, lane);
      thread.set(result, lane, bits,
                 thread.errors ? bound(thread, lane, bits) : 0);
    }
  });
}

static void decode(Decoder &decoder, ConstantOp op) {
  decoder.alias(op, decoder.getConstant(toBits(op.getValue())));
}

static void decode(Decoder &decoder, ElementwiseOpInterface op) {
  Opcode opcode = op.getOpcode();
  NumberFormat format = getFormat(op->getOperands().back());
  unsigned count = op->getNumOperands();
  std::array<Slot, 3> slots;
  for (auto [slot, operand] : llvm::zip(slots, op->getOperands()))
    slot = decoder.use(operand);
  bool isFast = hasFastMath(op);
  // What a flush may take away.
  double flushed = 0;
  if (auto exp2 = dyn_cast<Exp2Op>(*op); exp2 && exp2.getFlush())
    flushed =
        APFloat::getSmallestNormalized(*format.semantics).convertToDouble();

  auto emit = [&](auto apply) {
    emitLanes(
        decoder, op->getResult(0),
        [=](const Thread &thread, int64_t lane) -> Bits {
          return apply(thread.get(slots[0], lane), thread.get(slots[1], lane),
                       thread.get(slots[2], lane));
        },
        [=](const Thread &thread, int64_t lane, Bits result) {
          Estimate operands[3];
          for (auto [operand, slot] : llvm::zip_equal(operands, slots))
            operand = {thread.get(slot, lane), thread.getError(slot, lane)};
          if (isFast)
            return boundFastMath(opcode, format, {operands, count}, result);
          return flushed +
                 boundOperation(opcode, format, {operands, count}, result);
        });
  };
  if (Evaluator fast = getEvaluator(opcode, format))
    return emit(fast);
  emit([=](Bits a, Bits b, Bits c) {
    return evaluate(opcode, format, a, b, c);
  });
}

static void decode(Decoder &decoder, CastOp op) {
  Slot input = decoder.use(op.getInput());
  NumberFormat from = getFormat(op.getInput()), to = getFormat(op);
  bool saturate = op.getSaturate();
  emitLanes(
      decoder, op,
      [=](const Thread &thread, int64_t lane) {
        return convert(thread.get(input, lane), from, to, saturate);
      },
      [=](const Thread &thread, int64_t lane, Bits) {
        return boundCast(
            {thread.get(input, lane), thread.getError(input, lane)}, from, to,
            saturate);
      });
}

static void decode(Decoder &decoder, BitcastOp op) {
  Slot input = decoder.use(op.getInput());
  Bits mask = getFormat(op).getMask();
  emitLanes(
      decoder, op,
      [=](const Thread &thread, int64_t lane) {
        return thread.get(input, lane) & mask;
      },
      [=](const Thread &thread, int64_t lane, Bits) {
        return thread.getError(input, lane) == 0 ? 0 : HUGE_VAL;
      });
}

/// `get` makes a lane's bits of the registers that hold the op's expressions.
template <typename Get>
static void emitIndexed(Decoder &decoder, IndexedOpInterface op, Get get) {
  IndexCode code(decoder.getExtents(op.getLaneType()));
  auto registers = code.add(decoder, op.getExprList(), op.getIndices());
  decoder.emit(
      [=, result = decoder.define(op->getResult(0))](Thread &thread) mutable {
        code.forEachLane(thread, [&](int64_t lane) {
          thread.set(result, lane, get(code, registers));
        });
      });
}

static void decode(Decoder &decoder, IndexOp op) {
  emitIndexed(decoder, op, [](const IndexCode &code, auto &registers) {
    return uint64_t(code[registers[0]]);
  });
}

static void decode(Decoder &decoder, TestOp op) {
  emitIndexed(decoder, op, [](const IndexCode &code, auto &registers) {
    return code.holds(registers);
  });
}

bool decodeElementwise(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<ConstantOp, ElementwiseOpInterface, CastOp, BitcastOp, IndexOp,
            TestOp>([&](auto known) { return decode(decoder, known), true; })
      .Default(false);
}

} // namespace tile::interpreter
