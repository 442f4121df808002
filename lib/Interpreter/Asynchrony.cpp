// Stages of shared memory, and their flights.

#include "Asynchrony.h"

#include "Decoder.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

Element Stage::locate(const Thread &thread, int64_t row, int64_t column) const {
  return root->getElement(thread, number * shape.getStageSize() +
                                      shape.locate(row, column));
}

IntegerOperand::IntegerOperand(const Decoder &decoder, Value value)
    : slot(decoder.use(value)), format(getFormat(value)) {}

StageOperand::StageOperand(Decoder &decoder, Value buffer, Value index)
    : stage{&decoder.memory.getRoot(buffer), *gpu::SwizzledShape::of(buffer),
            0},
      index(decoder, index) {}

std::optional<Stage> StageOperand::get(Machine &machine, Thread &thread) const {
  int64_t number = index.get(thread);
  if (number >= 0 && number < stage.shape.stages)
    return Stage{stage.root, stage.shape, number};
  machine.fail(thread, {llvm::formatv("is out of bounds: stage {0} of {1}",
                                      number, stage.shape.stages)});
  return std::nullopt;
}

void startFlight(Memory &memory, const Thread &thread, const Stage &stage,
                 bool isWrite) {
  int64_t size = stage.shape.getStageSize();
  memory.getSharedBuffers(thread).startFlight(
      thread, stage.root->value, stage.number * size, size, isWrite);
}

void endFlight(Memory &memory, const Thread &thread, const Stage &stage) {
  memory.getSharedBuffers(thread).endFlight(
      stage.root->value, stage.number * stage.shape.getStageSize());
}

void finishReadings(Memory &memory, Thread &thread, Readings &readings,
                    size_t pending, Slot cell) {
  for (; readings.size() > pending; readings.pop_front())
    for (const Stage &stage : readings.front()) {
      endFlight(memory, thread, stage);
      // A write that comes too soon would meet this column as well as any.
      for (int64_t row : llvm::seq(stage.shape.rows))
        if (thread.state != Thread::Failed)
          memory.read(thread, stage.locate(thread, row, 0), cell, 0);
    }
}

} // namespace tile::interpreter
