// Buffers, thread ids, math functions, barriers and shuffles on NVIDIA's GPUs.

#include "NVVMLowering.h"

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/LaunchPlan.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {

/// The most shared memory that PTX may declare with a size.
constexpr uint64_t StaticSharedBytes = 48 << 10;
/// The most local memory that a thread can have.
constexpr uint64_t LocalBytes = 512 << 10;

unsigned NVVMLowering::getAddressSpace(Space space) {
  using enum NVVM::NVVMMemorySpace;
  // Allocas are generic; the back end finds out that they are local.
  return unsigned(space == Space::Global   ? Global
                  : space == Space::Shared ? Shared
                                           : Generic);
}

LogicalResult NVVMLowering::placeBuffers() {
  uint64_t limit = TargetDescription::of(kernel).sharedBytes,
           ownBytes = planMbarriers(), reserved = ownBytes + planExchanges();
  FailureOr<uint64_t> bytes =
      layOut(Space::Shared, limit - std::min(reserved, limit));
  if (failed(bytes) || failed(layOut(Space::Register, LocalBytes)) ||
      failed(layOut(Space::Global, GlobalBytes)))
    return failure();
  auto isShared = [](Operation *op) {
    return cast<DeclareOp>(op).getSpace() == Space::Shared;
  };
  if (!ownBytes && llvm::none_of(offsets.keys(), isShared))
    return success();

  mbarriers.at = int64_t(*bytes);
  exchanges.at = int64_t(*bytes + ownBytes);
  *bytes += reserved;
  for (auto &[op, offset] : offsets)
    if (isShared(op) && cast<DeclareOp>(op).getIsDynamic())
      offset = int64_t(*bytes);

  // An external array without a size is PTX's name for dynamic shared memory.
  bool isDynamic = getDynamicBufferBytes(kernel) || *bytes > StaticSharedBytes;
  sharedArray =
      addArray(Space::Shared, isDynamic ? 0 : std::max<uint64_t>(*bytes, 1));
  for (auto [op, offset] : offsets)
    if (gpu::SwizzledShape::of(op->getResult(0))) {
      if (offset % gpu::SwizzledShape::Alignment != 0)
        return emitUnlowered(op);
      sharedArray.setAlignment(gpu::SwizzledShape::Alignment);
    }
  needs.sharedBytes = isDynamic ? int64_t(*bytes) : 0;
  return success();
}

LogicalResult NVVMLowering::run() {
  Block *entry = b.createBlock(&function.getBody());
  if (failed(gpu::verifyClusterFits(kernel)) || failed(placeBuffers()))
    return failure();
  // This hides the time that each further launch takes; see
  // Runtime/CUDA/Kernel.h.
  if (kernel.getSteps() && !isBeforeHopper(kernel))
    emitInstruction("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;",
                    Type(), {});
  kernel.walk([&](Operation *op) {
    usesEngines |= isa<gpu::CopyInOp, gpu::CopyOutOp, gpu::WgmmaOp>(op);
  });
  prepareMbarriers();
  prepareExchanges();
  prepareWgmma();
  if (failed(lowerBody()))
    return failure();
  meetPeers();
  LLVM::ReturnOp::create(b, ValueRange());
  prefetchTensorMaps();

  eraseDeadOps(function);
  for (unsigned index : llvm::reverse(llvm::seq(entry->getNumArguments())))
    if (entry->getArgument(index).use_empty()) {
      entry->eraseArgument(index);
      needs.parameters.erase(needs.parameters.begin() + index);
    }
  function.setFunctionType(
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(entry->getArgumentTypes())));
  // The copy engine reads a tensor map right where the launch has put it.
  for (auto [index, parameter] : llvm::enumerate(needs.parameters))
    if (parameter.kind == runtime::MachineParameter::Kind::TensorMap)
      function.setArgAttrs(
          index,
          {{LLVM::LLVMDialect::getByValAttrName(),
            TypeAttr::get(LLVM::LLVMArrayType::get(
                b.getI8Type(), sizeof(runtime::TensorMap)))},
           {LLVM::LLVMDialect::getAlignAttrName(),
            b.getI64IntegerAttr(alignof(runtime::TensorMap))},
           {NVVM::NVVMDialect::getGridConstantAttrName(), b.getUnitAttr()}});
  return success();
}

Value NVVMLowering::addParameter(Type type) {
  return function.getBody().addArgument(type, kernel.getLoc());
}

Value NVVMLowering::toSharedAddress(Value pointer) {
  return b.resize(b.make<LLVM::PtrToIntOp>(b.getI64Type(), pointer),
                  b.getI32Type());
}

void NVVMLowering::emitMbarrierWait(Value address, Value parity,
                                    StringRef scope) {
  emitInstruction(
      "{\n\t.reg .pred done;\nagain:\n\t"
      "mbarrier.try_wait.parity.acquire." +
          scope + ".shared::cta.b64 done, [$0], $1;\n\t@!done bra again;\n\t}",
      {}, {address, parity});
}

/// Reads the special register of `axis`, whose value is in [low, high).
template <typename X, typename Y, typename Z>
static Value readRegister(LLVMBuilder &b, unsigned axis, int64_t low,
                          int64_t high) {
  auto range = b.getAttr<LLVM::ConstantRangeAttr>(32, low, high);
  Type i32 = b.getI32Type();
  return b.resize(axis == 0   ? b.make<X>(i32, range)
                  : axis == 1 ? b.make<Y>(i32, range)
                              : b.make<Z>(i32, range),
                  b.getI64Type());
}

Value NVVMLowering::emitBuiltin(BuiltinSymbol symbol) {
  using Kind = runtime::MachineParameter::Kind;
  using namespace NVVM;
  unsigned axis = symbol.axis;
  if (std::optional<int64_t> known = getKnownValue(symbol))
    return b.integer(b.getI64Type(), *known);
  int64_t size = getKnownValue({Builtin::Block, axis})
                     .value_or(TargetDescription::of(kernel).maxThreads);
  switch (symbol.kind) {
  case Builtin::Program: {
    Value block = readRegister<BlockIdXOp, BlockIdYOp, BlockIdZOp>(
        b, axis, 0, axis ? UINT16_MAX : INT32_MAX);
    return b.make<LLVM::AddOp>(getParameter(Kind::ProgramBase, axis), block);
  }
  case Builtin::Grid:
    return getParameter(Kind::GridSize, axis);
  case Builtin::Thread:
    return readRegister<ThreadIdXOp, ThreadIdYOp, ThreadIdZOp>(b, axis, 0,
                                                               size);
  case Builtin::Block:
    return readRegister<BlockDimXOp, BlockDimYOp, BlockDimZOp>(b, axis, 1,
                                                               size + 1);
  }
  llvm_unreachable("unknown builtin");
}

Value NVVMLowering::emitMath(Operation *op, Opcode opcode,
                             ArrayRef<Value> operands) {
  Type type = operands.front().getType();
  // These two instructions are within 2 ulp, subnormals included.
  if (type.isF32() && opcode == Opcode::Rsqrt)
    return b.intrinsic("llvm.nvvm.rsqrt.approx.f", operands);
  if (auto exp2 = dyn_cast<Exp2Op>(op); exp2 && type.isF32())
    return b.intrinsic(exp2.getFlush() ? "llvm.nvvm.ex2.approx.ftz"
                                       : "llvm.nvvm.ex2.approx",
                       operands);
  return emitLibraryCall("__nv_", op, opcode, operands);
}

/// The instructions convert two numbers, of which this uses the low one.
Value NVVMLowering::emitNarrowCast(Value value, NumberFormat from,
                                   NumberFormat to) {
  bool widens = from.isNarrowFloat();
  std::string pair = (widens ? from : to).semantics == &APFloat::Float8E5M2()
                         ? "e5m2x2"
                         : "e4m3x2";
  auto call = [&](Type type, const std::string &name, ValueRange operands) {
    return b.make<LLVM::CallIntrinsicOp>(
        type, b.getStringAttr("llvm.nvvm." + name + ".rn"), operands);
  };
  if (widens)
    return b.getPart(call(VectorType::get(2, b.getF16Type()),
                          pair + ".to.f16x2", b.resize(value, b.getI16Type())),
                     b.getF16Type(), 0);
  return b.resize(call(b.getI16Type(), "ff.to." + pair, {value, value}),
                  b.getI8Type());
}

/// The instruction moves 32 bits.
Value NVVMLowering::emitShuffle(Value value, int32_t distance) {
  Type i32 = b.getI32Type();
  Value bits = b.toBits(value);
  Value whole = getWidth(bits) < 32 ? b.resize(bits, i32) : bits;
  Value allLanes = b.i32(-1), lanes = b.i32(distance), lastLane = b.i32(31);
  Values words;
  for (unsigned position : llvm::seq(getWidth(whole) / 32))
    words.push_back(b.make<NVVM::ShflOp>(
        i32, allLanes, b.getPart(whole, i32, position), lanes, lastLane,
        NVVM::ShflKind::bfly, UnitAttr()));
  return b.bitcast(b.resize(b.join(words, whole.getType()), bits.getType()),
                   value.getType());
}

LogicalResult NVVMLowering::lowerOp(Operation *op) {
  if (auto atomic = dyn_cast<AtomicOp>(op);
      atomic && NumberFormat::of(getElementType(atomic.getType())).width > 64 &&
      atomic.getKind() != AtomicKind::Store && isBeforeHopper(op))
    return emitUnsupported(op) << "atomics that read 128 bits need sm_90";
  awaitCluster(op);
  if (failed(KernelLowering::lowerOp(op)))
    return failure();
  fenceAfter(op);
  return success();
}

LogicalResult NVVMLowering::lowerForTarget(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](DeclareOp declare) {
        Value start = b.make<LLVM::AddressOfOp>(sharedArray);
        return define(declare.getResult(), b.offset(start, offsets.at(op)));
      })
      .Case([&](AsmOp assembly) { return lowerAsm(assembly); })
      .Case([&](gpu::AllGatherOp gather) { return lowerAllGather(gather); })
      .Case([&](gpu::BarrierOp barrier) {
        // These release and acquire by default.
        if (barrier.getCluster())
          emitInstruction("barrier.cluster.arrive;\n\tbarrier.cluster.wait;",
                          {}, {});
        else if (int64_t consumers = gpu::countConsumers(kernel))
          emitInstruction("bar.sync 1, " + Twine(consumers) + ";", {}, {});
        else
          NVVM::Barrier0Op::create(b);
        return success();
      })
      .Case([&](gpu::ShuffleOp shuffle) {
        return define(
            shuffle.getResult(),
            emitShuffle(lookup(shuffle.getInput()), shuffle.getDistance()));
      })
      .Case<gpu::MbarriersOp, gpu::ArriveOp, gpu::WaitOp, gpu::CopyInOp,
            gpu::CopyOutOp, gpu::CopyWaitOp, gpu::RoleOp, gpu::WgmmaOp,
            gpu::WgmmaWaitOp>([&](Operation *) { return lowerForHopper(op); })
      .Case<gpu::MmaOp, gpu::LdmatrixOp, gpu::StmatrixOp, gpu::AsyncCopyOp,
            gpu::AsyncCommitOp, gpu::AsyncWaitOp>(
          [&](Operation *) { return lowerWarpOp(op); })
      .Default(emitUnknown);
}

} // namespace tile
