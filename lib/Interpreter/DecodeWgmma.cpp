// The products of warpgroups. Each warp computes its own rows.
//
// A result carries the number of its product in the upper half of its cell,
// until a wait finds that product finished.

#include "Decoder.h"
#include "Dot.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::interpreter {

constexpr int64_t WarpSize = gpu::TileGPUDialect::WarpSize, WarpRows = 16;
constexpr unsigned NumberShift = 64;

/// Calls `visit` with each thread, each of its `cells`, and the row-major place
/// of that in the warp's rows.
template <typename Visitor>
static void forEachFragment(ArrayRef<Thread> warp, ArrayRef<Slot> cells,
                            Visitor visit) {
  auto half = int64_t(cells.size() / 2);
  for (auto [lane, thread] : llvm::enumerate(warp))
    for (auto [number, cell] : llvm::enumerate(cells)) {
      int64_t row = int64_t(lane / 4 + number / half * 8),
              own = int64_t(number % half);
      visit(thread, cell,
            row * 4 * half + own / 2 * 8 + int64_t(lane % 4) * 2 + own % 2);
    }
}

namespace {
struct Wgmma {
  void operator()(ArrayRef<Thread> group) {
    Machine &machine = decoder.machine;
    auto getStages = [&](Thread &thread) {
      return std::pair(lhs ? lhs->get(machine, thread)->number : 0,
                       rhs.get(machine, thread)->number);
    };
    Thread first = group.front();
    for (Thread thread : group)
      if (getStages(thread) != getStages(first))
        return machine.fail(
            thread, {"is divergent: its warpgroup differs in the stages"});
    for (; !group.empty(); group = group.drop_front(WarpSize))
      multiply(group.take_front(WarpSize));
  }

  void multiply(ArrayRef<Thread> warp) {
    Thread first = warp.front();
    Memory &memory = decoder.memory;
    // The operands lie in the cells of a thread of their own.
    std::vector<Bits> bits(dot.result.start + dot.result.lanes);
    std::vector<double> errors(first.errors ? bits.size() : 0);
    Thread unit{bits.data(), first.errors ? errors.data() : nullptr};
    auto take = [&](ArrayRef<Slot> cells, Slot to) {
      forEachFragment(
          warp, cells, [&](const Thread &from, Slot at, int64_t lane) {
            unit.set(to, lane, uint64_t(from.get(at)), from.getError(at));
          });
    };
    SmallVector<Stage, 2> stages;
    auto read = [&](const StageOperand &operand, bool isTransposed, Slot to,
                    int64_t firstRow, int64_t columns) {
      Stage stage = stages.emplace_back(*operand.get(decoder.machine, first));
      for (int64_t lane : llvm::seq<int64_t>(to.lanes)) {
        int64_t row = firstRow + lane / columns, column = lane % columns;
        if (isTransposed)
          std::swap(row, column);
        memory.read(first, stage.locate(first, row, column), cell, 0);
        unit.set(to, lane, first.get(cell), first.getError(cell));
      }
      startFlight(memory, first, stage, /*isWrite=*/false);
    };
    if (lhs)
      read(*lhs, lhsTransposed, dot.lhs, first.id / WarpSize * WarpRows,
           dot.depth);
    else
      take(fragments, dot.lhs);
    read(rhs, rhsTransposed, dot.rhs, 0, dot.columns);
    take(acc, dot.acc);
    dot(unit);

    Products &products = decoder.asynchrony.products[{first.rank, first.id}];
    products.readings.push_back(stages);
    Bits number = products.finished + products.readings.size();
    forEachFragment(
        warp, results, [&](const Thread &to, Slot at, int64_t lane) {
          to.set(at, 0, unit.get(dot.result, lane) | number << NumberShift,
                 unit.getError(dot.result, lane));
        });
  }

  Decoder &decoder;
  Dot dot;
  std::optional<StageOperand> lhs;
  StageOperand rhs;
  bool lhsTransposed, rhsTransposed;
  SmallVector<Slot> fragments, acc, results;
  Slot cell;
};
} // namespace

static void decode(Decoder &decoder, gpu::WgmmaOp op) {
  int64_t depth = op.getDepth(), columns = op.getColumns(), rows = INT64_MAX;
  Wgmma product{decoder,
                Dot::inOwnCells(getFormat(op.getRhs()[0]),
                                getFormat(op.getResult(0)), WarpRows, depth,
                                columns),
                std::nullopt,
                {decoder, op.getRhs()[0], op.getRhs()[1]},
                op.getLhsTransposed(),
                op.getRhsTransposed(),
                {},
                decoder.getCells(op.getAcc()),
                decoder.getCells(op.getResults()),
                decoder.allocate(1)};
  if (op.hasSharedLhs()) {
    product.lhs.emplace(decoder, op.getLhs()[0], op.getLhs()[1]);
    rows = gpu::SwizzledShape::of(op.getLhs()[0])->getStageSize() / depth;
  } else {
    product.fragments = decoder.getCells(op.getLhs());
  }
  decoder.emit([rows, lhs = product.lhs, rhs = product.rhs,
                &machine = decoder.machine](Thread &thread) {
    if ((!lhs || lhs->get(machine, thread)) && rhs.get(machine, thread) &&
        thread.id / WarpSize * WarpRows >= rows)
      machine.fail(thread, {"is out of bounds: its lhs has only " +
                            std::to_string(rows) + " rows"});
  });
  decoder.emitCollective(Scope::Warpgroup, std::move(product));
}

static void decode(Decoder &decoder, gpu::WgmmaWaitOp op) {
  decoder.emit([inputs = decoder.getCells(op.getInputs()),
                results = decoder.getCells(op.getResults()),
                pending = op.getPending(), cell = decoder.allocate(1),
                &decoder](Thread &thread) {
    Products &products =
        decoder.asynchrony
            .products[{thread.rank, thread.id - thread.id % WarpSize}];
    if (thread.id % WarpSize == 0 && products.readings.size() > pending) {
      products.finished += products.readings.size() - pending;
      finishReadings(decoder.memory, thread, products.readings, pending, cell);
    }
    for (auto [input, result] : llvm::zip_equal(inputs, results)) {
      if (thread.get(input) >> NumberShift > products.finished)
        return decoder.machine.fail(
            thread, {"gives the result of a product that is still pending"});
      thread.set(result, 0, uint64_t(thread.get(input)),
                 thread.getError(input));
    }
  });
}

bool decodeWgmma(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<gpu::WgmmaOp, gpu::WgmmaWaitOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Default(false);
}

} // namespace tile::interpreter
