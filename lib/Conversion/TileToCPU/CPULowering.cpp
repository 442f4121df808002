// A kernel's function on a CPU: its parameters, its ids and its buffers.

#include "CPULowering.h"

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/LaunchPlan.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

using namespace runtime::cpu;

/// A caller's stack may be small, so only buffers that could become registers
/// go there.
constexpr uint64_t StackBytes = 4096;

CPULowering::CPULowering(KernelOp kernel, LLVM::LLVMFuncOp function,
                         SymbolTable &module)
    : KernelLowering(kernel, function, module), kernelFunction(function) {
  b.holdsHalvesAsBits = true;
  leastCounterWidth = 64;
}

LogicalResult CPULowering::placeBuffers() {
  auto limit = uint64_t(TargetDescription::of(kernel).sharedBytes);
  FailureOr<uint64_t> shared = layOut(Space::Shared, limit, LineBytes),
                      own = failure();
  if (failed(shared) ||
      failed(own = layOut(Space::Register, limit, LineBytes)) ||
      failed(layOut(Space::Global, GlobalBytes)))
    return failure();
  needs.pauses = holdsPause(kernel);
  buffersAreOnStack = !needs.pauses && *own <= StackBytes;
  needs.sharedBytes = int64_t(*shared);
  needs.threadBytes = buffersAreOnStack ? 0 : int64_t(*own);
  if (needs.pauses)
    needs.threadBytes += LineBytes;
  return success();
}

void CPULowering::findOutputs() {
  // No release orders a store that bypasses the cache.
  if (kernel.walk([](AtomicOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    return;
  for (auto [argument, parameter] : llvm::zip_equal(
           kernel.getArguments(), buildSignature(kernel).parameters))
    if (!parameter.isRead)
      outputs.insert(argument);
}

LogicalResult CPULowering::run() {
  findOutputs();
  if (failed(placeBuffers()))
    return failure();
  Type pointer = b.getPointerType(), i64 = b.getI64Type();
  function.setFunctionType(
      LLVM::LLVMFunctionType::get(b.getI32Type(), {pointer, pointer}));
  beginFunction({pointer, pointer});
  ArrayRef<int64_t> threads = *kernel.getThreads();
  LogicalResult result =
      needs.pauses || (!threads.empty() && threads.front() == 1)
          ? lowerBody()
          : emitCounted(b.integer(i64, 0), emitBuiltin({Builtin::Block}),
                        [&](Value counter) {
                          threadCounter = counter;
                          return lowerBody();
                        });
  if (failed(result))
    return failure();
  LLVM::ReturnOp::create(b, b.i32(int32_t(Pause::Done)));
  eraseDeadOps(function);
  if (needs.pauses)
    makeResumable();
  return success();
}

void CPULowering::beginFunction(TypeRange arguments) {
  b.setInsertionPointToEnd(addBlock(arguments));
  Block *body = addBlock();
  LLVM::BrOp::create(b, body);
  continueIn(body);
}

Value CPULowering::atEntry(LLVM::LLVMFuncOp owner, function_ref<Value()> emit) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(owner.getBody().front().getTerminator());
  return emit();
}

Value CPULowering::getMember(size_t offset, Type type) {
  return atEntry(function, [&] {
    return b.make<LLVM::LoadOp>(
        type, b.offset(function.getBody().getArgument(1), int64_t(offset)));
  });
}

LogicalResult
CPULowering::emitCounted(Value first, Value end,
                         function_ref<LogicalResult(Value)> body) {
  Block *loop = addBlock(first.getType()), *exit = addBlock();
  LLVM::BrOp::create(b, ValueRange(first), loop);
  continueIn(loop);
  if (failed(body(loop->getArgument(0))))
    return failure();
  Value next = b.make<LLVM::AddOp>(loop->getArgument(0), b.like(first, 1));
  LLVM::CondBrOp::create(b, b.compare(LLVM::ICmpPredicate::ne, next, end), loop,
                         ValueRange(next), exit, ValueRange());
  continueIn(exit);
  return success();
}

Value CPULowering::addParameter(Type type) {
  return atEntry(kernelFunction, [&] {
    Value list = kernelFunction.getBody().getArgument(0);
    Value place = b.make<LLVM::LoadOp>(
        list.getType(),
        b.offset(list, int64_t(needs.parameters.size() * sizeof(void *))));
    return b.make<LLVM::LoadOp>(type, place, /*alignment=*/8U);
  });
}

Value CPULowering::emitBuiltin(BuiltinSymbol symbol) {
  if (std::optional<int64_t> known = getKnownValue(symbol))
    return b.integer(b.getI64Type(), *known);
  auto getAxis = [&](size_t member) {
    return getMember(member + symbol.axis * sizeof(int64_t), b.getI64Type());
  };
  switch (symbol.kind) {
  case Builtin::Program:
    return getAxis(offsetof(Invocation, program));
  case Builtin::Grid:
    return getParameter(runtime::MachineParameter::Kind::GridSize, symbol.axis);
  case Builtin::Thread:
    return threadCounter && symbol.axis == 0
               ? threadCounter
               : getAxis(offsetof(Invocation, thread));
  case Builtin::Block:
    return getAxis(offsetof(Invocation, block));
  }
  llvm_unreachable("unknown builtin");
}

/// What --tile-expand-math leaves goes to the C library.
Value CPULowering::emitMath(Operation *op, Opcode opcode,
                            ArrayRef<Value> operands) {
  if (isa<VectorType>(operands.front().getType()))
    return mapLanes(operands, [&](ArrayRef<Value> lanes) {
      return emitMath(op, opcode, lanes);
    });
  if (opcode == Opcode::Rsqrt)
    return b.make<LLVM::FDivOp>(b.real(operands.front().getType(), 1),
                                b.make<LLVM::SqrtOp>(operands.front()));
  if (opcode != Opcode::Pow)
    return emitLibraryCall("", op, opcode, operands);
  // For glibc, 1 to the power of a signaling NaN is NaN.
  auto quiet = [&](Value x) { return b.intrinsic("llvm.canonicalize", x); };
  return emitLibraryCall("", op, opcode,
                         {quiet(operands[0]), quiet(operands[1])});
}

LogicalResult CPULowering::lowerBuffer(DeclareOp op) {
  int64_t offset = offsets.lookup(op);
  if (op.getSpace() == Space::Register)
    return define(op.getResult(),
                  getFrame(offset + (needs.pauses ? LineBytes : 0)));
  Value shared = getMember(offsetof(Invocation, shared), b.getPointerType());
  return define(op.getResult(),
                atEntry(function, [&] { return b.offset(shared, offset); }));
}

LogicalResult CPULowering::lowerOp(Operation *op) {
  if (getPause(op) == Pause::Yield)
    emitPause(Pause::Yield);
  if (isa<gpu::TensorLoadOp, gpu::TensorStoreOp, gpu::MbarriersOp,
          gpu::CopyOutOp, gpu::CopyWaitOp, gpu::RoleOp, gpu::WgmmaOp,
          gpu::WgmmaWaitOp>(op))
    return emitUnsupported(op) << "it needs sm_90a";
  if (auto loop = dyn_cast<ForOp>(op); loop && canRunInParallel(loop))
    return lowerParallel(loop);
  if (auto declare = dyn_cast<DeclareOp>(op);
      declare && declare.getSpace() == Space::Register && !buffersAreOnStack &&
      !declare.getInit())
    return lowerBuffer(declare);
  auto isTile = llvm::IsaPred<TileType>;
  return llvm::any_of(op->getOperandTypes(), isTile) ||
                 llvm::any_of(op->getResultTypes(), isTile)
             ? lowerVectorOp(op)
             : KernelLowering::lowerOp(op);
}

static LogicalResult refuseCluster(Operation *op) {
  return emitUnsupported(op) << "a CPU has no clusters";
}

LogicalResult CPULowering::lowerForTarget(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](DeclareOp declare) { return lowerBuffer(declare); })
      .Case([](AsmOp assembly) {
        return emitUnsupported(assembly)
               << "a CPU cannot run "
               << (assembly.getBlackBox() ? "a black box" : "PTX");
      })
      .Case([&](cpu::PrefetchOp hint) { return lowerPrefetch(hint); })
      .Case([&](gpu::AllGatherOp) { return refuseCluster(op); })
      .Case([&](gpu::BarrierOp barrier) {
        if (barrier.getCluster())
          return refuseCluster(op);
        if (needs.pauses)
          emitPause(Pause::Barrier);
        return success();
      })
      .Case([&](gpu::ShuffleOp shuffle) { return lowerWarpShuffle(shuffle); })
      .Default(emitUnknown);
}

} // namespace tile
