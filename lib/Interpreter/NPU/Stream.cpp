// The overlaps that one vector instruction may have; see VectorOps.td.

#include "Stream.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

bool readsDestination(npu::Repeated op) {
  auto binary = dyn_cast<npu::BinaryOp>(*op);
  return binary && binary.getKind() == npu::BinaryKind::Fma;
}

/// Whether a repeat may read, at `place`, what an earlier one has written.
static bool accumulates(Operation *op, ArrayRef<Stream> streams, size_t place) {
  auto binary = dyn_cast<npu::BinaryOp>(op);
  return binary && place == 2 &&
         npu::canAccumulate(binary.getKind(),
                            npu::getNumberType(binary.getPlaces()[0])) &&
         (streams[0].repeatStride == 0 || streams[place].repeatStride == 0);
}

/// What is wrong with one source, or else nothing.
static StringRef findOverlap(const Call &call, ArrayRef<Stream> streams,
                             size_t place) {
  auto [mask, repeats] = call.get<2>();
  const Stream &to = streams[0], &from = streams[place];
  auto countBlocks = [&](const Stream &stream) {
    return int64_t(llvm::divideCeil(mask * stream.bytes, Stream::BlockBytes));
  };
  auto measure = [&](const Stream &stream, int64_t count) {
    return (count - 1) * stream.repeatStride +
           (countBlocks(stream) - 1) * stream.blockStride + Stream::BlockBytes;
  };
  int64_t distance = std::bit_cast<intptr_t>(call.spans[place].data) -
                     std::bit_cast<intptr_t>(call.spans[0].data);
  bool isInPlace =
      distance == 0 && to == from && measure(to, 1) <= to.repeatStride;
  if (isInPlace || to.holdsBits || from.holdsBits ||
      distance >= measure(to, repeats) || -distance >= measure(from, repeats))
    return {};

  DenseSet<int64_t> written;
  for (int64_t repeat : llvm::seq(repeats)) {
    int64_t start = repeat * to.repeatStride;
    for (int64_t block : llvm::seq(countBlocks(from))) {
      int64_t byte = distance + repeat * from.repeatStride +
                     block * from.blockStride,
              own = byte - start;
      if (written.contains(byte) && !accumulates(call.op, streams, place))
        return "reads what an earlier repeat has written";
      if (own >= 0 && own % to.blockStride == 0 &&
          own / to.blockStride < countBlocks(to) &&
          (own / to.blockStride != block || to.bytes != from.bytes))
        return "overlaps the destination in part";
    }
    for (int64_t block : llvm::seq(countBlocks(to)))
      written.insert(start + block * to.blockStride);
  }
  return {};
}

bool checkOverlap(const Call &call, ArrayRef<Stream> streams) {
  size_t first = readsDestination(cast<npu::Repeated>(*call.op)) ? 0 : 1;
  for (size_t place : llvm::seq(first, streams.size()))
    if (StringRef problem = findOverlap(call, streams, place);
        !problem.empty()) {
      call.simulator.machine.fail(
          call.thread,
          {llvm::formatv("races with itself: place {0} {1}", place, problem)});
      return false;
    }
  return true;
}

} // namespace tile::interpreter
