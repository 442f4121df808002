// The copy engine, and the mbarriers that it signals.

#include "Decoder.h"

#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Runtime/Tensor.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

namespace {
/// The rows and columns of an argument that an op names.
class Box {
public:
  template <typename Op>
  Box(Decoder &decoder, Op op, bool isTransposed, bool isWritten)
      : machine(decoder.machine), root(decoder.memory.getRoot(op.getView())),
        axes{op.getAxes()[0], op.getAxes()[1]}, unitAxis(axes[!isTransposed]),
        isTransposed(isTransposed), isWritten(isWritten), wraps(op.getWraps()),
        sizes(decoder.getExtents(op.getView().getType())) {
    for (Value index : op.getStart())
      start.emplace_back(decoder, index);
    for (Expr stride : getStrides(op.getView()))
      strides.push_back(decoder.evaluate(stride));
    SmallVector<int64_t> inOrder = sizes, stridesInOrder = strides;
    std::swap(inOrder[0], inOrder[unitAxis]);
    std::swap(stridesInOrder[0], stridesInOrder[unitAxis]);
    if (runtime::Status status = runtime::checkTensor(
            root.getVisibleAddress(0) / 8, root.format.getBytes(), inOrder,
            stridesInOrder, isWritten);
        status.failed())
      decoder.emit([&machine = machine,
                    text = "cannot take " + root.name + ": " +
                           std::string(status.getMessage())](Thread &thread) {
        machine.fail(thread, {text});
      });
  }

  /// Calls `visit` with each row and column, and their element if there is one.
  template <typename Visitor>
  void forEach(Thread &thread, int64_t rows, int64_t columns,
               Visitor visit) const {
    SmallVector<int64_t> first, at;
    for (const IntegerOperand &index : start)
      if (!llvm::isInt<32>(first.emplace_back(index.get(thread))))
        return machine.fail(
            thread, {llvm::formatv("needs indices of 32 bits, found {0}",
                                   first.back())});
    if (first[unitAxis] * root.format.getBytes() % runtime::TensorAlignment)
      return machine.fail(
          thread, {llvm::formatv("needs rows that start at a multiple of 16 "
                                 "bytes, found index {0}",
                                 first[unitAxis])});
    if (int64_t least = *llvm::min_element(first); isWritten && least < 0)
      return machine.fail(
          thread,
          {llvm::formatv("cannot write from the negative index {0}", least)});
    // A padded tile has fewer rows here than its box.
    auto rowAxes = gpu::getRowAxes(axes[isTransposed], wraps, INT32_MAX);
    for (int64_t lane = 0;
         lane < rows * columns && thread.state != Thread::Failed; ++lane) {
      at = first;
      int64_t along = lane % columns, across = lane / columns;
      if (isTransposed)
        std::swap(along, across);
      at[unitAxis] += along;
      for (auto [axis, length] : rowAxes)
        at[axis] += std::exchange(across, across / length) % length;
      bool isInside = true;
      int64_t offset = 0;
      for (auto [index, size, stride] : llvm::zip_equal(at, sizes, strides))
        if ((isInside &= index >= 0 && index < size))
          offset += index * stride;
      std::optional<Element> element;
      if (isInside)
        element.emplace(root.getElement(thread, offset));
      visit(lane / columns, lane % columns, element);
    }
  }

private:
  Machine &machine;
  const Root &root;
  std::array<int64_t, 2> axes;
  int64_t unitAxis;
  bool isTransposed, isWritten;
  std::optional<ArrayRef<int64_t>> wraps;
  SmallVector<int64_t> sizes, strides;
  SmallVector<IntegerOperand> start;
};

/// An array of mbarriers and an index, as operands.
class MbarrierOperand {
public:
  MbarrierOperand(Decoder &decoder, Value array, Value index)
      : machine(decoder.machine), state(decoder.asynchrony),
        declaration(array.getDefiningOp<gpu::MbarriersOp>()),
        arrivals(int64_t(declaration.getArrivals())),
        count(declaration.getCount()), index(decoder, index) {}

  /// Null after a fault.
  Mbarrier *get(Thread &thread) const {
    std::vector<Mbarrier> &all = state.mbarriers[{declaration, thread.rank}];
    // Another program may get here before this one has run the declaration.
    if (all.empty() || all.front().program != machine.getProgram())
      all.assign(count, {machine.getProgram()});
    int64_t number = index.get(thread);
    if (uint64_t(number) < all.size())
      return &all[number];
    machine.fail(thread, {llvm::formatv("is out of bounds: mbarrier {0} of {1}",
                                        number, all.size())});
    return nullptr;
  }

  void arrive(Mbarrier &mbarrier, Ordering::Knowledge known) const {
    mbarrier.pending = machine.ordering.join(known, mbarrier.pending);
    machine.noteChange();
    if (++mbarrier.arrived < arrivals)
      return;
    mbarrier.arrived = 0;
    ++mbarrier.phase;
    mbarrier.done = mbarrier.pending;
  }

private:
  Machine &machine;
  Asynchrony &state;
  gpu::MbarriersOp declaration;
  int64_t arrivals, count;
  IntegerOperand index;
};
} // namespace

/// Calls `act` with `thread`. With `isMulticast`, it does so with a stand-in in
/// each program of the cluster, which knows what `thread` does.
static void forEachPeer(Machine &machine, Thread &thread, bool isMulticast,
                        function_ref<void(Thread &)> act) {
  if (!isMulticast)
    return act(thread);
  Ordering::Knowledge known = machine.ordering.release(thread.id, 0);
  for (unsigned rank : llvm::seq<unsigned>(machine.getClusterSize())) {
    Thread peer = thread;
    peer.rank = rank;
    machine.resume(rank);
    Ordering::Knowledge own =
        machine.ordering.exchangeKnowledge(peer.id, known);
    act(peer);
    machine.ordering.exchangeKnowledge(peer.id, own);
    thread.state = peer.state;
  }
  machine.resume(thread.rank);
}

/// The engine moves the padding of `tile` too.
static void checkPadding(Decoder &decoder, const Box &box, Type tile) {
  SmallVector<int64_t> shape = decoder.getExtents(tile), lanes = getLanes(tile);
  if (shape == lanes)
    return;
  int64_t rows = decoder.countLanes(tile) ? shape.end()[-2] : 0;
  decoder.emit([=, &machine = decoder.machine](Thread &thread) {
    box.forEach(thread, lanes.end()[-2], lanes.back(),
                [&](int64_t row, int64_t column, auto &element) {
                  if (element && (row >= rows || column >= shape.back()))
                    machine.fail(thread, {"has padding inside its argument"});
                });
  });
}

static void decode(Decoder &decoder, gpu::TensorLoadOp op) {
  SmallVector<int64_t> shape = decoder.getExtents(op.getType());
  int64_t columns = shape.back(), lanes = decoder.countLanes(op.getType());
  Box box(decoder, op, op.getTransposed(), /*isWritten=*/false);
  checkPadding(decoder, box, op.getType());
  decoder.emit([=, result = decoder.define(op),
                &memory = decoder.memory](Thread &thread) {
    box.forEach(thread, lanes ? lanes / columns : 0, columns,
                [&](int64_t row, int64_t column, auto &element) {
                  if (element)
                    memory.read(thread, *element, result,
                                row * columns + column);
                  else
                    thread.set(result, row * columns + column, 0);
                });
  });
}

static void decode(Decoder &decoder, gpu::TensorStoreOp op) {
  Type type = op.getValue().getType();
  int64_t columns = decoder.getExtents(type).back(),
          lanes = decoder.countLanes(type);
  Box box(decoder, op, op.getTransposed(), /*isWritten=*/true);
  checkPadding(decoder, box, type);
  decoder.emit(
      [=, value = decoder.use(op.getValue()), &decoder](Thread &thread) {
        decoder.machine.ordering.tick();
        box.forEach(thread, lanes ? lanes / columns : 0, columns,
                    [&](int64_t row, int64_t column, auto &element) {
                      if (element)
                        decoder.memory.write(thread, *element, value,
                                             row * columns + column);
                    });
      });
}

static void decode(Decoder &decoder, gpu::MbarriersOp) {
  decoder.memory.expectAcquires();
}

static void decode(Decoder &decoder, gpu::ArriveOp op) {
  MbarrierOperand operand(decoder, op.getMbarriers(), op.getIndex());
  decoder.emit([=](Thread &thread) { operand.get(thread); });
  decoder.emitCollective(
      Scope::Warp, [=, isMulticast = op.getMulticast(),
                    &machine = decoder.machine](ArrayRef<Thread> warp) {
        Ordering::Knowledge known = 0;
        for (const Thread &thread : warp)
          known = machine.ordering.release(thread.id, known);
        Thread first = warp.front();
        forEachPeer(machine, first, isMulticast, [&](Thread &peer) {
          operand.arrive(*operand.get(peer), known);
        });
      });
}

static void decode(Decoder &decoder, gpu::WaitOp op) {
  MbarrierOperand operand(decoder, op.getMbarriers(), op.getIndex());
  IntegerOperand parity(decoder, op.getParity());
  decoder.machine.spins[op] = {};
  // A thread that may pass skips the jump back.
  decoder.emit([=, &decoder](Thread &thread) {
    Mbarrier *mbarrier = operand.get(thread);
    if (!mbarrier)
      return;
    if (int64_t given = parity.get(thread); given != 0 && given != 1)
      return decoder.machine.fail(
          thread,
          {llvm::formatv("needs a parity of 0 or 1, found {0}", given)});
    if (mbarrier->phase % 2 == parity.get(thread)) {
      thread.state = Thread::Paused;
      return;
    }
    decoder.machine.ordering.acquire(thread.id, mbarrier->done);
    llvm::erase_if(mbarrier->copies, [&](const auto &copy) {
      if (copy.first < mbarrier->phase)
        endFlight(decoder.memory, thread, copy.second);
      return copy.first < mbarrier->phase;
    });
    ++thread.pc;
  });
  decoder.emit([](Thread &thread) { thread.pc -= 2; });
}

static void decode(Decoder &decoder, gpu::CopyInOp op) {
  Box box(decoder, op, /*isTransposed=*/false, /*isWritten=*/false);
  StageOperand target(decoder, op.getBuffer(), op.getStage());
  MbarrierOperand operand(decoder, op.getMbarriers(), op.getIndex());
  int64_t shares = op.getMulticast() ? decoder.machine.getClusterSize() : 1;
  decoder.emit([=, cell = decoder.allocate(1), &memory = decoder.memory,
                &machine = decoder.machine](Thread &thread) {
    std::optional<Stage> stage = target.get(machine, thread);
    if (!stage || !operand.get(thread))
      return;
    int64_t rows = stage->shape.rows / shares,
            columns = stage->shape.getColumns(),
            first = thread.rank % shares * rows;
    std::vector<Estimate> data(rows * columns);
    machine.ordering.tick();
    box.forEach(thread, first + rows, columns,
                [&](int64_t row, int64_t column, auto &element) {
                  if (!element || row < first)
                    return;
                  memory.read(thread, *element, cell, 0);
                  data[(row - first) * columns + column] = {
                      thread.get(cell), thread.getError(cell)};
                });
    forEachPeer(machine, thread, shares > 1, [&](Thread &peer) {
      machine.ordering.tick();
      // The other shares of this phase are in flight with it.
      Mbarrier &mbarrier = *operand.get(peer);
      bool isJoining =
          shares > 1 && llvm::any_of(mbarrier.copies, [&](const auto &copy) {
            return copy.first == mbarrier.phase &&
                   copy.second.root == stage->root &&
                   copy.second.number == stage->number;
          });
      if (isJoining)
        endFlight(memory, peer, *stage);
      for (auto [lane, value] : llvm::enumerate(data))
        if (peer.state != Thread::Failed) {
          peer.set(cell, 0, value.bits, value.error);
          memory.write(peer,
                       stage->locate(peer, first + int64_t(lane) / columns,
                                     int64_t(lane) % columns),
                       cell, 0);
        }
      startFlight(memory, peer, *stage, /*isWrite=*/true);
      if (!isJoining)
        mbarrier.copies.emplace_back(mbarrier.phase, *stage);
      operand.arrive(mbarrier, machine.ordering.release(peer.id, 0));
    });
  });
}

static void decode(Decoder &decoder, gpu::CopyOutOp op) {
  Box box(decoder, op, /*isTransposed=*/false, /*isWritten=*/true);
  StageOperand source(decoder, op.getBuffer(), op.getStage());
  decoder.emit([=, cell = decoder.allocate(1), &decoder](Thread &thread) {
    std::optional<Stage> stage = source.get(decoder.machine, thread);
    if (!stage)
      return;
    Memory &memory = decoder.memory;
    decoder.machine.ordering.tick();
    box.forEach(thread, stage->shape.rows, stage->shape.getColumns(),
                [&](int64_t row, int64_t column, auto &element) {
                  memory.read(thread, stage->locate(thread, row, column), cell,
                              0);
                  if (element)
                    memory.write(thread, *element, cell, 0);
                });
    startFlight(memory, thread, *stage, /*isWrite=*/false);
    decoder.asynchrony.copiesOut[{thread.rank, thread.id}].push_back({*stage});
  });
}

static void decode(Decoder &decoder, gpu::CopyWaitOp op) {
  decoder.emit([pending = op.getPending(), cell = decoder.allocate(1),
                &decoder](Thread &thread) {
    finishReadings(decoder.memory, thread,
                   decoder.asynchrony.copiesOut[{thread.rank, thread.id}],
                   pending, cell);
  });
}

bool decodeCopies(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<gpu::TensorLoadOp, gpu::TensorStoreOp, gpu::MbarriersOp,
            gpu::ArriveOp, gpu::WaitOp, gpu::CopyInOp, gpu::CopyOutOp,
            gpu::CopyWaitOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Case([](gpu::RoleOp) { return true; })
      .Default(false);
}

} // namespace tile::interpreter
