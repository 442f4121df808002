// Layout conversions, barriers, gathers over a cluster, and shuffles.

#include "Decoder.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::interpreter {

/// Tiles are row-major whatever their layout.
static void decode(Decoder &decoder, gpu::ConvertLayoutOp op) {
  decoder.alias(op, decoder.use(op.getInput()));
}

static void emitBarrier(Decoder &decoder) {
  Ordering &ordering = decoder.machine.ordering;
  decoder.emitCollective(Scope::Program, [&ordering](ArrayRef<Thread>) {
    ordering.passBarrier();
  });
}

static void decode(Decoder &decoder, gpu::BarrierOp op) {
  Machine &machine = decoder.machine;
  if (op.getCluster())
    decoder.emitCollective(Scope::Cluster, [&machine](ArrayRef<Thread>) {
      machine.ordering.passClusterBarrier();
    });
  else
    emitBarrier(decoder);
}

/// The first thread of each program reads its part, and writes all of them.
static void decode(Decoder &decoder, gpu::AllGatherOp op) {
  Machine &machine = decoder.machine;
  Memory &memory = decoder.memory;
  const Root &from = memory.getRoot(op.getFrom()),
             &to = memory.getRoot(op.getTo());
  int64_t count = decoder.countLanes(op.getFrom().getType());
  Slot cell = decoder.allocate(1);
  decoder.emitCollective(Scope::Cluster, [&, count,
                                          cell](ArrayRef<Thread> cluster) {
    auto forEachElement = [&](const Root &root, int64_t size, auto action) {
      for (unsigned rank : llvm::seq<unsigned>(machine.getClusterSize())) {
        machine.resume(rank);
        machine.ordering.passBarrier();
        Thread first = cluster[rank * machine.getNumThreads()];
        for (int64_t offset : llvm::seq(size))
          action(first, root.getElement(first, offset));
      }
    };
    SmallVector<Estimate> all;
    forEachElement(from, count, [&](Thread &thread, const Element &element) {
      memory.read(thread, element, cell, 0);
      all.push_back({thread.get(cell), thread.getError(cell)});
    });
    forEachElement(to, int64_t(all.size()),
                   [&](Thread &thread, const Element &element) {
                     thread.set(cell, 0, all[element.offset].bits,
                                all[element.offset].error);
                     memory.write(thread, element, cell, 0);
                   });
  });
  emitBarrier(decoder);
}

static void decode(Decoder &decoder, gpu::ShuffleOp op) {
  unsigned distance = op.getDistance();
  int64_t count = decoder.machine.getNumThreads();
  if (count % gpu::TileGPUDialect::WarpSize != 0)
    decoder.emit([=, &machine = decoder.machine](Thread &thread) {
      if (unsigned partner = thread.id ^ distance; partner >= count)
        machine.fail(thread, {"reads thread " + std::to_string(partner) +
                              ", which does not exist"});
    });
  Slot input = decoder.use(op.getInput()), result = decoder.define(op);
  decoder.emitCollective(Scope::Warp, [=](ArrayRef<Thread> warp) {
    for (auto [lane, thread] : llvm::enumerate(warp))
      thread.copy(result, warp[lane ^ distance], input);
  });
}

bool decodeGPU(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<gpu::ConvertLayoutOp, gpu::BarrierOp, gpu::AllGatherOp,
            gpu::ShuffleOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Default(false);
}

} // namespace tile::interpreter
