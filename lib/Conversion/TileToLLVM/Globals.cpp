// What a function needs outside its own code: memory, strings and callees.

#include "KernelLowering.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

/// Buffers that have no place lie end to end, after those that have one. The
/// walk reports any of unknown size.
FailureOr<uint64_t> KernelLowering::layOut(Space space, uint64_t limit,
                                           uint64_t alignment) {
  DeclareOp dynamic;
  SmallVector<std::pair<DeclareOp, uint64_t>> buffers;
  kernel.walk([&](DeclareOp op) {
    if (op.getSpace() != space || op.isWorkspace())
      return;
    if (op.getIsDynamic())
      dynamic = op;
    else
      buffers.emplace_back(op, op.getBytes().value_or(0));
  });
  uint64_t total = 0;
  for (bool isPlaced : {true, false})
    for (auto [op, bytes] : buffers) {
      if (op.getAt().has_value() != isPlaced)
        continue;
      uint64_t start = op.getAt().value_or(total);
      offsets[op] = int64_t(start);
      uint64_t end = llvm::SaturatingAdd(start, bytes);
      total = std::max(total, llvm::SaturatingAdd(end, -end % alignment));
    }
  if (dynamic)
    offsets[dynamic] = int64_t(total);
  if (total <= limit)
    return total;
  InFlightDiagnostic error = emitError(kernel.getLoc());
  error << "the " << stringifySpace(space) << " buffers of '"
        << kernel.getEntryName() << "' take " << total << " bytes, but "
        << TargetDescription::of(kernel).name << " has " << limit;
  for (auto [op, bytes] : buffers) {
    Diagnostic &note = error.attachNote(op.getLoc());
    note << "this buffer takes " << bytes << " bytes";
    if (op.getAt())
      note << ", from byte " << *op.getAt();
  }
  return error;
}

LLVM::GlobalOp KernelLowering::addArray(Space space, uint64_t bytes) {
  OpBuilder detached(b.getContext());
  auto array = LLVM::GlobalOp::create(
      detached, b.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), bytes),
      /*isConstant=*/false,
      bytes ? LLVM::Linkage::Internal : LLVM::Linkage::External,
      ("_" + stringifySpace(space) + "_" + function.getName()).str(),
      space == Space::Global ? b.getAttr<LLVM::ZeroAttr>() : Attribute(),
      DeclareOp::Alignment, getAddressSpace(space));
  module.insert(array, function->getIterator());
  return array;
}

LLVM::LLVMFuncOp KernelLowering::addFunction(StringRef name,
                                             LLVM::LLVMFunctionType type,
                                             LLVM::Linkage linkage) {
  if (auto known = module.lookup<LLVM::LLVMFuncOp>(name);
      known && linkage == LLVM::Linkage::External)
    return known;
  OpBuilder detached(b.getContext());
  auto added =
      LLVM::LLVMFuncOp::create(detached, b.getLoc(), name, type, linkage);
  module.insert(added, function->getIterator());
  return added;
}

Value KernelLowering::emitLibraryCall(StringRef prefix, Operation *op,
                                      Opcode opcode, ArrayRef<Value> operands) {
  Type type = operands.front().getType();
  // LLVM's own frem is not exact on a GPU.
  StringRef stem =
      opcode == Opcode::Rem ? "fmod" : op->getName().stripDialect();
  return b.make<LLVM::CallOp>(
      addFunction((prefix + stem + (type.isF32() ? "f" : "")).str(),
                  LLVM::LLVMFunctionType::get(
                      type, SmallVector<Type>(operands.size(), type))),
      operands);
}

Value KernelLowering::emitAlloca(Type type, unsigned alignment) {
  // LLVM keeps only the allocas of the entry block in registers.
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.getBody().front());
  return b.make<LLVM::AllocaOp>(b.getPointerType(), type, b.i32(1), alignment);
}

Value KernelLowering::emitString(StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global) {
    OpBuilder detached(b.getContext());
    global = LLVM::GlobalOp::create(
        detached, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Internal, "_text",
        b.getStringAttr(text.str() + '\0'), /*alignment=*/1,
        getAddressSpace(Space::Global));
    module.insert(global, function->getIterator());
  }
  Value address = b.make<LLVM::AddressOfOp>(global);
  return global.getAddrSpace()
             ? b.make<LLVM::AddrSpaceCastOp>(b.getPointerType(), address)
             : address;
}

} // namespace tile
