// The NPU of one launch: what the interpreter adds to run `tile_npu`.
//
// Simulator.cpp checks each instruction against its Behavior, and times it. The
// Execute*.cpp files then only move and compute numbers.

#pragma once

#include "../Decoder.h"
#include "../Pointee.h"
#include "OwnData.h"
#include "Storage.h"

namespace tile::interpreter {

inline NumberFormat getPlaceFormat(npu::Instruction op, unsigned place) {
  return NumberFormat::of(npu::getNumberType(op.getPlaces()[place]));
}

/// One run of an instruction, whose accesses on chip are known to be valid.
struct Call {
  /// Fails the thread unless `bytes` from `from` on are initialized.
  bool expectInitialized(unsigned place, Span from, int64_t bytes) const;

  template <size_t Count>
  std::array<int64_t, Count> get() const {
    std::array<int64_t, Count> all = {};
    llvm::copy(parameters.take_front(Count), all.begin());
    return all;
  }

  Simulator &simulator;
  Thread &thread;
  npu::Instruction op;
  /// The offset of each place, and the op's parameters.
  ArrayRef<int64_t> offsets, parameters;
  /// Null for a place in global memory.
  ArrayRef<Span> spans;
};

using Executor = llvm::unique_function<void(const Call &)>;

/// Each is null unless `op` is of its family.
Executor decodeTransfer(Decoder &decoder, Operation *op);
Executor decodeVector(Decoder &decoder, Operation *op);
Executor decodeCube(Decoder &decoder, Operation *op);

/// A place in global memory, whose every element is checked as it moves.
class GlobalPlace {
public:
  GlobalPlace(Decoder &decoder, npu::Instruction op, unsigned place,
              std::optional<npu::Reduction> atomic = {}, bool isRacy = false);

  /// Each moves `count` elements, from `offset` elements past the place on.
  void read(const Call &call, int64_t offset, int64_t count, Span to) const;
  void write(const Call &call, int64_t offset, int64_t count, Span from) const;

  int64_t bytes;

private:
  std::optional<Element> touch(const Call &call, int64_t offset,
                               npu::Footprint::Kind kind) const;

  unsigned place;
  Pointee pointee;
  Slot pointer, number;
  std::optional<Atomic> update;
};

class Simulator {
public:
  Simulator(KernelOp kernel, Machine &machine, CycleEstimate &estimate);

  /// Says whether `op` is of `tile_npu`. Any other gets its time.
  bool decode(Decoder &decoder, Operation *op);

  Machine &machine;
  Timing timing;
  Pipes pipes;
  /// For the elements of global memory that the launch writes.
  AddressMap<History> histories;

private:
  struct Buffer {
    Storage *storage;
    int64_t address;
    uint64_t owner = 0;
  };
  class Step;

  void decodeBuffer(Decoder &decoder, npu::BufferOp op);

  const NPUDescription &description;
  SetVector<Value> ownData;
  bool skipsData;
  std::deque<Storage> storages;
  std::array<Storage *, npu::NumLevels> levels = {};
  /// Their addresses are stable.
  std::map<Operation *, Buffer> buffers;
  uint64_t declarations = 0;
};

} // namespace tile::interpreter
