// What lowering a kernel needs to know of NVIDIA's GPUs.

#pragma once

#include "../TileToLLVM/KernelLowering.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

inline bool isBeforeHopper(Operation *op) {
  return TargetDescription::of(op).name.starts_with("sm_8");
}

class InlinePTX;

/// PTX's name for what tensor cores multiply.
StringRef getMatrixTypeName(Type element);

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
  LogicalResult lowerOp(Operation *op) override;
  LogicalResult lowerForTarget(Operation *op) override;
  Value emitShuffle(Value value, int32_t distance);
  LogicalResult placeBuffers();
  /// Addresses in shared memory have 32 bits.
  Value toSharedAddress(Value pointer);
  /// `scope` is that of the threads whose arrivals it acquires.
  void emitMbarrierWait(Value address, Value parity, StringRef scope);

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
  Value emitAtomic(AtomicOp op, Value address, Value value,
                   Value expected) override;
  Value emitRelaxedLoad(AtomicOp op, Value address, Type word) override;
  Value emitCompareAndSwap(AtomicOp op, Value address, Value guess,
                           Value next) override;

  // Clusters.cpp
  /// The shared memory that the kernel's exchanges need for themselves.
  uint64_t planExchanges();
  void prepareExchanges();
  /// Waits for the other programs to be prepared, if `op` is the first to care.
  void awaitCluster(Operation *op);
  LogicalResult lowerAllGather(gpu::AllGatherOp op);

  // Copies.cpp
  LogicalResult lowerForHopper(Operation *op);
  uint64_t planMbarriers();
  void prepareMbarriers();
  /// Where programs multicast, none may start before all have their mbarriers,
  /// nor end while another may still reach its memory.
  void meetPeers();
  /// `instruction` once for each program of the cluster, with `peer` for that
  /// one's copy of the mbarrier `$0`.
  std::string forEachPeer(const Twine &instruction);
  /// Has the thread that prepares them also fetch all tensor maps so far.
  void prefetchTensorMaps();
  /// The shared address of an entry of an array.
  Value locateEntry(Value array, Value index, int64_t bytes);
  /// Orders this thread's accesses before those of the copy engine and tensor
  /// cores, if `op` is the last of some accesses to swizzled buffers.
  void fenceAfter(Operation *op);
  template <typename Op>
  void emitCopy(Op op, StringRef before, const std::string &format,
                StringRef after, ValueRange more, int64_t shares = 1);
  void emitCopyIn(gpu::CopyInOp op, Value mbarrier);
  void emitRole(gpu::RoleOp op);

  // Wgmma.cpp
  void adjustAccess(Access &access, Value pointer) override;
  void prepareWgmma();
  /// A descriptor of `stage` for each instruction.
  Values describeSteps(ValueRange stage, bool hasDepthInRows, bool isLhs);
  void emitWgmma(gpu::WgmmaOp op);
  void emitWgmmaWait(gpu::WgmmaWaitOp op);

  // WarpOps.cpp
  LogicalResult lowerWarpOp(Operation *op);
  /// Each adds inputs, and gives what names them in the text.
  SmallVector<std::string> addWords(InlinePTX &ptx, ValueRange lanes);
  std::string addAddress(InlinePTX &ptx, TypedValue<PointerType> pointer,
                         uint32_t offset);
  void emitMma(gpu::MmaOp op);
  void emitLdmatrix(gpu::LdmatrixOp op);

  // Reports.cpp
  void emitFailure(Value word, Value code) override;
  void emitPrint(Value format, ArrayRef<Value> numbers) override;

  static constexpr int64_t MbarrierBytes = 8;

  Value printBuffer;
  /// The number of the thread's warpgroup, in a kernel with a wgmma.
  Value warpgroup;
  /// Whether it has ops of the copy engine or products of warpgroups.
  bool usesEngines = false;
  /// The place of all in `sharedArray`, and of each array among them.
  struct {
    int64_t at = 0;
    DenseMap<Operation *, int64_t> offsets;
    Block *setup = nullptr;
  } mbarriers;
  LLVM::GlobalOp sharedArray;
  /// What all `all_gather` ops of the kernel share.
  struct {
    /// The place in `sharedArray`, and the size of each landing zone.
    int64_t at = 0, zoneBytes = 0;
    /// Points to the number of exchanges so far.
    Value count;
    /// The first op of the kernel's body that is, or holds, one for a cluster.
    Operation *first = nullptr;
  } exchanges;
};

} // namespace tile
