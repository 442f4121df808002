// Turns a kernel into flat code for one launch, whose symbols are constants.
//
// Each family of ops has a file, and a function at the end of this one. It
// gives an op's results their slots, and emits closures that do the op's work.

#pragma once

#include "Asynchrony.h"
#include "IndexCode.h"
#include "Memory.h"

namespace tile::interpreter {

class Simulator;

class Decoder {
public:
  /// Where the terminators inside a region op jump to.
  struct Labels {
    unsigned next = 0, exit = 0;
  };

  Decoder(Machine &machine, Memory &memory)
      : machine(machine), memory(memory) {}

  /// Fails, with an error, if an op cannot be decoded.
  LogicalResult decodeKernel(KernelOp kernel,
                             const runtime::Signature &signature,
                             const runtime::Slots &values,
                             runtime::Arguments arguments);
  void decode(Region &region);

  /// The value of an expression that is the same throughout the launch.
  int64_t evaluate(Expr expr) const;
  SmallVector<int64_t> getExtents(Type type) const;
  /// Their product, saturated.
  int64_t countLanes(Type type) const;

  bool isDecoded(Value value) const { return slots.contains(value); }
  /// The slot of a value that is decoded. A null value is the constant 0.
  Slot use(Value value) const { return value ? slots.at(value) : Slot(); }
  /// The same, but a null mask is true.
  Slot useMask(Value mask) const { return mask ? use(mask) : allLanes; }
  Slot allocate(uint32_t lanes);
  /// Gives a value a new slot, or another's.
  Slot define(Value value);
  /// One slot for each lane of some numbers and tiles. Defines those that are
  /// new.
  SmallVector<Slot> getCells(ValueRange values);
  void alias(Value value, Slot slot) { slots[value] = slot; }
  /// A slot that no instruction needs to fill.
  Slot getConstant(Bits bits);

  /// Each appends an instruction for the op at hand.
  void emit(Instruction::Action action);
  void emitCollective(Scope scope, Instruction::Collective collective);
  /// Ends the block here: a thread that gets this far fails.
  void emitFault(const Twine &message);
  /// Gives up, after an error has been emitted.
  void abandon() { isAbandoned = true; }

  /// The position of the next instruction.
  unsigned here() const { return machine.code.size(); }
  /// Their address is stable, so an instruction can refer to a later one.
  Labels &getLabels(Operation *op);

  Machine &machine;
  Memory &memory;
  Asynchrony asynchrony;
  /// Null unless the kernel is for an NPU.
  Simulator *simulator = nullptr;

private:
  void decode(Operation *op);
  /// Emits a fault unless each result has valid extents, and there is room.
  LogicalResult checkResults(Operation *op);

  DenseMap<Expr, int64_t> symbols;
  DenseMap<Value, Slot> slots;
  DenseMap<Operation *, std::unique_ptr<Labels>> labels;
  Slot allLanes;
  Operation *current = nullptr;
  bool isUnreachable = false, isAbandoned = false;
};

/// Each says whether `op` is of its family.
bool decodeElementwise(Decoder &decoder, Operation *op);
bool decodeCollective(Decoder &decoder, Operation *op);
bool decodeMemory(Decoder &decoder, Operation *op);
bool decodeReport(Decoder &decoder, Operation *op);
bool decodeStatement(Decoder &decoder, Operation *op);
bool decodeGPU(Decoder &decoder, Operation *op);
bool decodeCopies(Decoder &decoder, Operation *op);
bool decodeWgmma(Decoder &decoder, Operation *op);
bool decodeWarpOps(Decoder &decoder, Operation *op);

} // namespace tile::interpreter
