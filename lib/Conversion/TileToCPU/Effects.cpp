// Atomics, failed asserts and prints on a CPU, where every scope is the system.

#include "CPULowering.h"

#include <unistd.h>

namespace tile {

using LLVM::AtomicOrdering;

static AtomicOrdering getOrdering(AtomicOp op) {
  if (op.releases())
    return op.acquires() ? AtomicOrdering::acq_rel : AtomicOrdering::release;
  return op.acquires() ? AtomicOrdering::acquire : AtomicOrdering::monotonic;
}

/// Nothing where LLVM has no operation with the same results.
static std::optional<LLVM::AtomicBinOp> getOperation(AtomicOp op) {
  using enum LLVM::AtomicBinOp;
  NumberFormat format = NumberFormat::of(op.getType());
  if (op.getKind() == AtomicKind::Exchange)
    return xchg;
  if (format.isFloat() || format.kind == NumberFormat::Bool)
    return std::nullopt;
  switch (op.getKind()) {
  case AtomicKind::Add:
    return add;
  case AtomicKind::Max:
    return format.isSigned() ? LLVM::AtomicBinOp::max : umax;
  case AtomicKind::Min:
    return format.isSigned() ? LLVM::AtomicBinOp::min : umin;
  case AtomicKind::And:
    return _and;
  case AtomicKind::Or:
    return _or;
  case AtomicKind::Xor:
    return _xor;
  default:
    return std::nullopt;
  }
}

Value CPULowering::emitRelaxedLoad(AtomicOp, Value address, Type word) {
  // Any guess will do, and an atomic load of 128 bits may be a swap itself.
  unsigned bytes = word.getIntOrFloatBitWidth() / 8;
  if (bytes > 8)
    return b.integer(word, 0);
  auto load = LLVM::LoadOp::create(
      b, word, b.make<LLVM::IntToPtrOp>(b.getPointerType(), address), bytes);
  load.setOrdering(AtomicOrdering::monotonic);
  return load;
}

Value CPULowering::emitCompareAndSwap(AtomicOp op, Value address, Value guess,
                                      Value next) {
  Value pair = b.make<LLVM::AtomicCmpXchgOp>(
      b.make<LLVM::IntToPtrOp>(b.getPointerType(), address), guess, next,
      getOrdering(op), AtomicOrdering::monotonic);
  return b.make<LLVM::ExtractValueOp>(pair, ArrayRef<int64_t>(0));
}

Value CPULowering::emitAtomic(AtomicOp op, Value address, Value value,
                              Value expected) {
  std::optional<LLVM::AtomicBinOp> operation = getOperation(op);
  bool isStore = op.getKind() == AtomicKind::Store;
  unsigned width = getWidth(value);
  Value old;
  if (width < 8 || width > 64 || (!operation && !isStore)) {
    old = emitAtomicLoop(op, address, value, expected, /*leastWidth=*/8);
  } else if (Value pointer =
                 b.make<LLVM::IntToPtrOp>(b.getPointerType(), address);
             operation) {
    old =
        b.make<LLVM::AtomicRMWOp>(*operation, pointer, value, getOrdering(op));
  } else {
    LLVM::StoreOp::create(b, value, pointer, width / 8)
        .setOrdering(getOrdering(op));
  }
  return isStore ? b.like(value, 0) : old;
}

void CPULowering::emitFailure(Value word, Value code) {
  LLVM::AtomicCmpXchgOp::create(b, word, b.like(code, 0), code,
                                AtomicOrdering::monotonic,
                                AtomicOrdering::monotonic);
}

/// Unbuffered, so that the line is there when the launch returns.
void CPULowering::emitPrint(Value format, ArrayRef<Value> numbers) {
  Values operands = {b.i32(STDOUT_FILENO), format};
  auto type = LLVM::LLVMFunctionType::get(
      b.getI32Type(), llvm::to_vector(ValueRange(operands).getTypes()),
      /*isVarArg=*/true);
  operands.append(numbers.begin(), numbers.end());
  LLVM::CallOp::create(b, addFunction("dprintf", type), operands);
}

} // namespace tile
