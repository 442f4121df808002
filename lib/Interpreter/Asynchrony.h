// What goes on beside the threads of a GPU: mbarriers, copies and products.
//
// Each such op does its work at once, and then keeps its stage of shared memory
// in flight until the wait. Touching it meanwhile is a fault. The wait also
// reads the stage again, so what has been released too early races.

#pragma once

#include "Memory.h"

#include "tile/Dialect/TileGPU/IR/Swizzled.h"

#include <map>

namespace tile::interpreter {

class Decoder;

/// One stage of a swizzled buffer.
struct Stage {
  Element locate(const Thread &thread, int64_t row, int64_t column) const;

  const Root *root;
  gpu::SwizzledShape shape;
  int64_t number;
};

/// An index or a signed integer, as an operand.
class IntegerOperand {
public:
  IntegerOperand(const Decoder &decoder, Value value);
  int64_t get(const Thread &thread) const {
    return int64_t(toInteger(thread.get(slot), format));
  }

private:
  Slot slot;
  NumberFormat format;
};

/// A buffer and an index, as operands.
class StageOperand {
public:
  StageOperand(Decoder &decoder, Value buffer, Value index);
  /// Nothing after a fault.
  std::optional<Stage> get(Machine &machine, Thread &thread) const;

private:
  Stage stage;
  IntegerOperand index;
};

/// Stages that an op is reading, oldest first.
using Readings = std::deque<SmallVector<Stage, 2>>;

struct Mbarrier {
  /// The program that last ran the declaration.
  int64_t program = -1;
  int64_t phase = 0, arrived = 0;
  /// What the arrivals of this phase, and of those that have ended, know.
  Ordering::Knowledge pending = 0, done = 0;
  /// The copies that have arrived, each with its phase.
  SmallVector<std::pair<int64_t, Stage>> copies = {};
};

struct Products {
  /// How many a warp has finished; `readings` has the others.
  uint64_t finished = 0;
  Readings readings;
};

/// With no sources, it writes zeros.
struct AsyncCopy {
  std::vector<Element> sources, targets;
};

/// Those of one thread that no wait has ended, oldest first.
struct AsyncCopies {
  std::deque<std::deque<AsyncCopy>> groups;
  std::deque<AsyncCopy> open;
};

struct Asynchrony {
  using Place = std::pair<unsigned, unsigned>;

  /// By declaration and rank in the cluster.
  std::map<std::pair<Operation *, unsigned>, std::vector<Mbarrier>> mbarriers;
  /// By rank, and thread or first thread of the warp.
  std::map<Place, Readings> copiesOut;
  std::map<Place, AsyncCopies> copiesIn;
  std::map<Place, Products> products;
};

void startFlight(Memory &memory, const Thread &thread, const Stage &stage,
                 bool isWrite);
void endFlight(Memory &memory, const Thread &thread, const Stage &stage);
/// Ends all but the last so many `readings`. `cell` is scratch.
void finishReadings(Memory &memory, Thread &thread, Readings &readings,
                    size_t pending, Slot cell);

} // namespace tile::interpreter
