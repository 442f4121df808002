// What lowering a kernel needs to know of a CPU. Invocation.h describes the
// function that it makes.

#pragma once

#include "../TileToLLVM/KernelLowering.h"

#include "tile/Dialect/TileCPU/IR/Ops.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Runtime/CPU/Invocation.h"

namespace tile {

class CPULowering final : public KernelLowering {
public:
  CPULowering(KernelOp kernel, LLVM::LLVMFuncOp function, SymbolTable &module);

  LogicalResult run() override;

private:
  unsigned getAddressSpace(Space) override { return 0; }
  Value addParameter(Type type) override;
  Value emitBuiltin(BuiltinSymbol symbol) override;
  Value emitMath(Operation *op, Opcode opcode,
                 ArrayRef<Value> operands) override;
  LogicalResult lowerOp(Operation *op) override;
  LogicalResult lowerForTarget(Operation *op) override;
  LogicalResult lowerBuffer(DeclareOp op);
  LogicalResult placeBuffers();
  void findOutputs();

  /// Gives `function` its entry block, which ends in a branch to the block that
  /// is then current. Its argument 1 is the invocation.
  void beginFunction(TypeRange arguments);
  /// Emits at the end of the entry block of `owner`.
  Value atEntry(LLVM::LLVMFuncOp owner, function_ref<Value()> emit);
  /// The member of the current function's invocation at `offset`.
  Value getMember(size_t offset, Type type);
  /// A loop from `first` up to `end`, which is greater.
  LogicalResult emitCounted(Value first, Value end,
                            function_ref<LogicalResult(Value)> body);

  // Vectors.cpp
  LogicalResult lowerVectorOp(Operation *op);
  LogicalResult lowerReduce(ReduceOp op);
  LogicalResult lowerGather(GatherOp op);
  /// Applies `emit` to each lane of the vectors in turn.
  Value mapLanes(ArrayRef<Value> vectors,
                 function_ref<Value(ArrayRef<Value>)> emit);

  // VectorAccesses.cpp
  struct Addresses;
  FailureOr<Addresses> getAddresses(IndexedOpInterface op, Value mask);
  LogicalResult lowerRead(ReadOp op);
  LogicalResult lowerWrite(WriteOp op);
  /// `truth` in each lane of `type`, in a form that LLVM cannot fold.
  Value getHidden(bool truth, Type type);
  void emitStreamingStore(Value values, Value address, unsigned alignment);
  LogicalResult lowerPrefetch(cpu::PrefetchOp op);

  // Effects.cpp
  Value emitAtomic(AtomicOp op, Value address, Value value,
                   Value expected) override;
  Value emitCompareAndSwap(AtomicOp op, Value address, Value guess,
                           Value next) override;
  Value emitRelaxedLoad(AtomicOp op, Value address, Type word) override;
  void emitFailure(Value word, Value code) override;
  void emitPrint(Value format, ArrayRef<Value> numbers) override;

  // Pauses.cpp
  /// Why a thread must let the others run before `op`, if it must.
  std::optional<runtime::cpu::Pause> getPause(Operation *op);
  bool holdsPause(Operation *root);
  void emitPause(runtime::cpu::Pause reason);
  LogicalResult lowerWarpShuffle(gpu::ShuffleOp op);
  void makeResumable();
  Value getFrame(int64_t offset);

  // ParallelLoops.cpp
  bool canRunInParallel(ForOp loop);
  LogicalResult lowerParallel(ForOp loop);
  /// Passes what `body` uses of the current function through memory.
  Value capture(LLVM::LLVMFuncOp body);

  /// `function` is the one being emitted, which may be the body of a loop.
  LLVM::LLVMFuncOp kernelFunction;
  /// The counter of the loop over `thread.x`, in a kernel that has one.
  Value threadCounter;
  /// The arguments whose stores may bypass the cache.
  DenseSet<Value> outputs;
  bool buffersAreOnStack = false;
  SmallVector<Block *> resumePoints;
};

} // namespace tile
