// Broadcasts, reductions, scans, dots, and tiles taken apart.

#include "Accuracy.h"
#include "Decoder.h"
#include "Dot.h"

#include "tile/Support/MatrixUnit.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::interpreter {

/// The row-major position in a tile of `type` whose axis i follows axis
/// `axes[i]` of the lanes of `code`, or is at 0 if that is -1.
static IndexCode::Register addPosition(Decoder &decoder, IndexCode &code,
                                       Type type, ArrayRef<int64_t> axes) {
  Expr position = Expr::getConstant(type.getContext(), 0);
  for (auto [axis, extent] : llvm::zip_equal(axes, decoder.getExtents(type)))
    if (axis >= 0)
      position = position * extent + Expr::getAxis(type.getContext(), axis);
  return code.add(decoder, position).front();
}

static void decode(Decoder &decoder, BroadcastOp op) {
  Slot input = decoder.use(op.getInput());
  if (input.step == 0 && input.lanes)
    return decoder.alias(op, input);
  IndexCode code(decoder.getExtents(op.getType()));
  auto from =
      addPosition(decoder, code, op.getInput().getType(), op.getResultAxes());
  decoder.emit([=, result = decoder.define(op)](Thread &thread) mutable {
    code.forEachLane(thread, [&](int64_t lane) {
      thread.copy(result, lane, input, code[from]);
    });
  });
}

/// Whether the order in which lanes are combined can change the result.
static bool dependsOnOrder(Opcode opcode, NumberFormat format) {
  return format.isFloat() && (opcode == Opcode::Add || opcode == Opcode::Mul);
}

static void decode(Decoder &decoder, ReduceOp op) {
  Slot input = decoder.use(op.getInput()), mask = decoder.useMask(op.getMask());
  Slot result = decoder.define(op);
  NumberFormat format = getFormat(op);
  Opcode opcode = op.getOpcode();
  IndexCode code(decoder.getExtents(op.getInput().getType()));
  auto to = addPosition(decoder, code, op.getType(), op.getInputAxes());

  if (dependsOnOrder(opcode, format))
    return decoder.emit([=](Thread &thread) mutable {
      SmallVector<Accumulator, 4> totals(result.lanes, Accumulator(opcode));
      code.forEachLane(thread, [&](int64_t lane) {
        if (thread.get(mask, lane))
          totals[code[to]].combine(toDouble(thread.get(input, lane), format),
                                   thread.getError(input, lane));
      });
      for (auto [lane, total] : llvm::enumerate(totals)) {
        auto [bits, error] = total.round(format);
        thread.set(result, lane, bits, error);
      }
    });

  // The other combiners are exact, and no worse than their worst lane.
  decoder.emit(
      [=, identity = toBits(op.getIdentity())](Thread &thread) mutable {
        for (int64_t lane : llvm::seq(result.lanes))
          thread.set(result, lane, identity);
        code.forEachLane(thread, [&](int64_t lane) {
          if (thread.get(mask, lane))
            thread.set(result, code[to],
                       evaluate(opcode, format, thread.get(result, code[to]),
                                thread.get(input, lane)),
                       std::max(thread.getError(result, code[to]),
                                thread.getError(input, lane)));
        });
      });
}

/// Each lane is as good as a reduction of those up to it, in any order.
static void decode(Decoder &decoder, ScanOp op) {
  Slot input = decoder.use(op->getOperand(0)),
       result = decoder.define(op.getResult(0));
  NumberFormat format = getFormat(op.getResult(0));
  Opcode opcode = op.getOpcode();
  SmallVector<int64_t> extents = decoder.getExtents(op.getType(0));
  int64_t length = extents[op.getAxis()],
          step =
              llvm::product_of(ArrayRef(extents).drop_front(op.getAxis() + 1));
  bool isInexact = dependsOnOrder(opcode, format);
  decoder.emit([=, reverse = op.getReverse()](Thread &thread) {
    for (int64_t line = 0; line * length < result.lanes; ++line) {
      Accumulator total(opcode);
      Estimate running;
      for (int64_t count : llvm::seq(length)) {
        int64_t place = reverse ? length - 1 - count : count;
        int64_t lane = (line / step * length + place) * step + line % step;
        Estimate next{thread.get(input, lane), thread.getError(input, lane)};
        if (isInexact) {
          total.combine(toDouble(next.bits, format), next.error);
          next = total.round(format);
        } else if (count) {
          next = {evaluate(opcode, format, running.bits, next.bits),
                  std::max(running.error, next.error)};
        }
        running = next;
        thread.set(result, lane, next.bits, next.error);
      }
    }
  });
}

static void decode(Decoder &decoder, DotOp op) {
  SmallVector<int64_t> lhs = decoder.getExtents(op.getLhs().getType());
  // Each addition on a tensor core keeps 13 bits of the sum so far.
  double loss = 0;
  if (TargetDescription::of(op).hasMatrixUnit &&
      MatrixUnit::isImprecise(op.getLhs().getType().getElementType()))
    loss = std::ldexp(std::min(lhs.back(), MatrixUnit::MaxImpreciseDepth), -13);
  decoder.emit(Dot{decoder.use(op.getLhs()), decoder.use(op.getRhs()),
                   decoder.use(op.getAcc()), decoder.define(op),
                   getFormat(op.getLhs()), getFormat(op), lhs[lhs.size() - 2],
                   lhs.back(), decoder.getExtents(op.getType()).back(), loss});
}

static void decode(Decoder &decoder, GatherOp op) {
  TileType type = op.getInput().getType();
  SmallVector<Expr> exprs = op.getExprList();
  GatherOp::requireInside(exprs, type.getShape());
  Expr position = ravel(op.getContext(), exprs, type.getShape());

  IndexCode code(decoder.getExtents(op.getType()));
  auto from = code.add(decoder, position, op.getIndices()).front();
  auto conditions = code.add(
      decoder, ArrayRef(exprs).drop_front(type.getRank()), op.getIndices());
  Slot input = decoder.use(op.getInput()), other = decoder.use(op.getOther());
  decoder.emit([=, result = decoder.define(op)](Thread &thread) mutable {
    code.forEachLane(thread, [&](int64_t lane) {
      if (code.holds(conditions))
        thread.copy(result, lane, input, code[from]);
      else
        thread.copy(result, lane, other, lane);
    });
  });
}

static void decode(Decoder &decoder, PackOp op) {
  auto elements = llvm::map_to_vector(
      op.getElements(), [&](Value element) { return decoder.use(element); });
  decoder.emit([=, result = decoder.define(op)](Thread &thread) {
    for (auto [lane, element] : llvm::enumerate(elements))
      thread.copy(result, lane, element, 0);
  });
}

static void decode(Decoder &decoder, ExtractOp op) {
  Slot input = decoder.use(op.getInput());
  decoder.alias(op, {uint32_t(input.locate(op.getFlatPosition()))});
}

bool decodeCollective(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<BroadcastOp, ReduceOp, ScanOp, DotOp, GatherOp, PackOp, ExtractOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Default(false);
}

} // namespace tile::interpreter
