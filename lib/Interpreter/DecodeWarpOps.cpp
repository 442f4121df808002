// The tensor-core ops of single warps, and the copies that threads start.

#include "Decoder.h"
#include "Dot.h"
#include "Pointee.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::interpreter {

constexpr int64_t WordBytes = 4, RowBytes = 16, MatrixRows = 8;

namespace {
/// Some aligned bytes at a pointer and an offset, as operands.
class RunOperand {
public:
  RunOperand(Decoder &decoder, TypedValue<PointerType> pointer, uint32_t offset,
             int64_t bytes, bool isWritten)
      : pointee(decoder, pointer.getType(), isWritten),
        pointer(decoder.use(pointer)), offset(int32_t(offset)), bytes(bytes) {}

  /// Each element; none after a fault.
  std::vector<Element> get(Thread &thread) const {
    Pointer start =
        Pointer::fromBits(thread.get(pointer)).advance(offset, pointee.width);
    if (uint64_t excess =
            pointee.memory.getVisibleAddress(start) % (8 * bytes)) {
      pointee.machine.fail(
          thread, {"is given an address " + describeExcess(excess, 8 * bytes)});
      return {};
    }
    std::vector<Element> elements;
    for (int64_t number : llvm::seq(8 * bytes / pointee.width)) {
      std::optional<Element> element =
          pointee.find(thread, start.advance(number, pointee.width));
      if (!element)
        return {};
      elements.push_back(*element);
    }
    return elements;
  }

private:
  Pointee pointee;
  Slot pointer;
  int64_t offset, bytes;
};
} // namespace

static void decode(Decoder &decoder, gpu::MmaOp op) {
  constexpr int64_t Rows = gpu::MmaOp::Rows, Columns = gpu::MmaOp::Columns;
  NumberFormat format = getFormat(op.getOperand(0));
  int64_t word = WordBytes / format.getBytes();
  Dot dot = Dot::inOwnCells(format, getFormat(op.getResult(0)), Rows, 8 * word,
                            Columns);
  decoder.emitCollective(
      Scope::Warp,
      [=, inputs = decoder.getCells(op.getInputs()),
       results = decoder.getCells(op.getResults())](ArrayRef<Thread> warp) {
        std::vector<Bits> bits(dot.result.start + dot.result.lanes);
        std::vector<double> errors(bits.size());
        Thread unit{bits.data(), errors.data()};
        auto locateSum = [](int64_t lane, int64_t number) {
          return (lane / 4 + number / 2 * 8) * Columns + lane % 4 * 2 +
                 number % 2;
        };
        for (int64_t lane : llvm::seq<int64_t>(warp.size())) {
          const Slot *next = inputs.begin();
          auto take = [&](Slot to, int64_t at) {
            unit.set(to, at, warp[lane].get(*next), warp[lane].getError(*next));
            ++next;
          };
          auto getDepth = [&](int64_t half, int64_t number) {
            return (half * 4 + lane % 4) * word + number % word;
          };
          for (int64_t i : llvm::seq(4 * word))
            take(dot.lhs, (lane / 4 + i / word % 2 * 8) * dot.depth +
                              getDepth(i / word / 2, i));
          for (int64_t i : llvm::seq(2 * word))
            take(dot.rhs, getDepth(i / word, i) * Columns + lane / 4);
          for (int64_t i : llvm::seq(gpu::MmaOp::Sums))
            take(dot.acc, locateSum(lane, i));
        }
        dot(unit);
        for (auto [lane, thread] : llvm::enumerate(warp))
          for (auto [number, cell] : llvm::enumerate(results)) {
            int64_t at = locateSum(int64_t(lane), int64_t(number));
            thread.set(cell, 0, unit.get(dot.result, at),
                       unit.getError(dot.result, at));
          }
      });
}

/// The lane that points to a row makes the accesses to it.
template <typename Op>
static void emitMatrices(Decoder &decoder, Op op, ValueRange lanes) {
  constexpr bool IsWrite = std::is_same_v<Op, gpu::StmatrixOp>;
  RunOperand rows(decoder, op.getPointer(), op.getOffset(), RowBytes, IsWrite);
  int64_t word = WordBytes / getFormat(op.getPointer()).getBytes();
  decoder.emitCollective(Scope::Warp, [=, cells = decoder.getCells(lanes),
                                       isTransposed = op.getTransposed(),
                                       cell = decoder.allocate(1),
                                       &decoder](MutableArrayRef<Thread> warp) {
    for (int64_t lane : llvm::seq(int64_t(cells.size()) / word * MatrixRows)) {
      Thread &thread = warp[lane];
      if (IsWrite)
        decoder.machine.ordering.tick();
      for (auto [number, element] : llvm::enumerate(rows.get(thread))) {
        int64_t row = lane % MatrixRows, column = int64_t(number);
        if (isTransposed)
          std::swap(row, column);
        const Thread &holder = warp[4 * row + column / word];
        Slot held = cells[lane / MatrixRows * word + column % word];
        if (IsWrite) {
          thread.set(cell, 0, holder.get(held), holder.getError(held));
          decoder.memory.write(thread, element, cell, 0);
        } else {
          decoder.memory.read(thread, element, cell, 0);
          holder.set(held, 0, thread.get(cell), thread.getError(cell));
        }
      }
      if (thread.state == Thread::Failed)
        return;
    }
  });
}

static void decode(Decoder &decoder, gpu::LdmatrixOp op) {
  emitMatrices(decoder, op, op.getResults());
}

static void decode(Decoder &decoder, gpu::StmatrixOp op) {
  emitMatrices(decoder, op, op.getValues());
}

/// A copy does this when it starts and again at its wait, so that it races with
/// whatever is not ordered with both.
static void transfer(Decoder &decoder, Thread &thread, const AsyncCopy &copy,
                     Slot cell) {
  decoder.machine.ordering.tick();
  for (auto [number, target] : llvm::enumerate(copy.targets)) {
    thread.set(cell, 0, 0);
    if (!copy.sources.empty())
      decoder.memory.read(thread, copy.sources[number], cell, 0);
    if (thread.state != Thread::Failed)
      decoder.memory.write(thread, target, cell, 0);
  }
}

static AsyncCopies &getCopies(Decoder &decoder, const Thread &thread) {
  return decoder.asynchrony.copiesIn[{thread.rank, thread.id}];
}

static void decode(Decoder &decoder, gpu::AsyncCopyOp op) {
  auto bytes = int64_t(op.getBytes());
  RunOperand source(decoder, op.getSource(), op.getSourceOffset(), bytes,
                    /*isWritten=*/false),
      target(decoder, op.getTarget(), op.getTargetOffset(), bytes,
             /*isWritten=*/true);
  decoder.emit([=, mask = decoder.useMask(op.getMask()),
                cell = decoder.allocate(1), &decoder](Thread &thread) {
    AsyncCopy copy{thread.get(mask) ? source.get(thread)
                                    : std::vector<Element>(),
                   target.get(thread)};
    if (thread.state == Thread::Failed)
      return;
    transfer(decoder, thread, copy, cell);
    const Element &first = copy.targets.front();
    decoder.memory.getSharedBuffers(thread).startFlight(
        thread, first.root.value, first.offset,
        copy.targets.back().offset + copy.targets.back().count - first.offset,
        /*isWrite=*/true);
    getCopies(decoder, thread).open.push_back(std::move(copy));
  });
}

static void decode(Decoder &decoder, gpu::AsyncCommitOp) {
  decoder.emit([&decoder](Thread &thread) {
    AsyncCopies &copies = getCopies(decoder, thread);
    copies.groups.emplace_back().swap(copies.open);
  });
}

static void decode(Decoder &decoder, gpu::AsyncWaitOp op) {
  decoder.emit([pending = op.getPending(), cell = decoder.allocate(1),
                &decoder](Thread &thread) {
    auto &groups = getCopies(decoder, thread).groups;
    for (; groups.size() > pending; groups.pop_front())
      for (const AsyncCopy &copy : groups.front()) {
        const Element &first = copy.targets.front();
        decoder.memory.getSharedBuffers(thread).endFlight(first.root.value,
                                                          first.offset);
        if (thread.state != Thread::Failed)
          transfer(decoder, thread, copy, cell);
      }
  });
}

bool decodeWarpOps(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<gpu::MmaOp, gpu::LdmatrixOp, gpu::StmatrixOp, gpu::AsyncCopyOp,
            gpu::AsyncCommitOp, gpu::AsyncWaitOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Default(false);
}

} // namespace tile::interpreter
