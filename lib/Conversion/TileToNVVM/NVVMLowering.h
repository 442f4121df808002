// What lowering a kernel needs to know of NVIDIA's GPUs.

#pragma once

#include "../TileToLLVM/KernelLowering.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"

namespace tile {

class NVVMLowering final : public KernelLowering {
public:
  NVVMLowering(KernelOp kernel, LLVM::LLVMFuncOp function, SymbolTable &module)
      : KernelLowering(kernel, function, module) {}

  LogicalResult run() override;

private:
  unsigned getAddressSpace(Space space) override;
  Value addParameter(Type type) override;
  Value emitBuiltin(BuiltinSymbol symbol) override;
  Value emitMath(Operation *op, Opcode opcode,
                 ArrayRef<Value> operands) override;
  Value emitNarrowCast(Value value, NumberFormat from,
                       NumberFormat to) override;
  LogicalResult lowerForTarget(Operation *op) override;
  Value emitShuffle(Value value, int32_t distance);
  LogicalResult placeBuffers();

  // InlinePTX.cpp
  Values emitMaskedLoad(const Access &access, Value mask,
                        ArrayRef<Value> other) override;
  void emitMaskedStore(const Access &access, Value mask,
                       ArrayRef<Value> words) override;
  LogicalResult lowerAsm(AsmOp op);
  /// The instruction for `access`, or "" if it cannot be predicated.
  static std::string getMnemonic(StringRef verb, const Access &access);
  /// An instruction that touches memory. In `text`, the integer `result`, if
  /// there is one, is `$0`; the inputs follow.
  Value emitInstruction(const Twine &text, Type result, ValueRange inputs);

  // Atomics.cpp
  LogicalResult lowerOp(Operation *op) override;
  Value emitAtomic(AtomicOp op, Value address, Value value,
                   Value expected) override;
  Value emitRelaxedLoad(AtomicOp op, Value address, Type word) override;
  Value emitCompareAndSwap(AtomicOp op, Value address, Value guess,
                           Value next) override;

  // Reports.cpp
  void emitFailure(Value word, Value code) override;
  void emitPrint(Value format, ArrayRef<Value> numbers) override;

  Value printBuffer;
  LLVM::GlobalOp sharedArray;
};

} // namespace tile
