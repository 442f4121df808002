// What atomics, asserts and prints have in common on all targets. Numbers pass
// to an atomic as the integers that memory holds.

#include "KernelLowering.h"

#include "tile/Target/LaunchPlan.h"

namespace tile {

using ICmp = LLVM::ICmpPredicate;

/// What an element that holds `old` becomes.
static Value emitUpdate(LLVMBuilder &b, AtomicOp op, Value old, Value value,
                        Value expected) {
  NumberFormat format = NumberFormat::of(op.getType());
  std::optional<Opcode> opcode = getOpcode(op.getKind());
  // Any byte but 0 is true.
  Value held = format.kind == NumberFormat::Bool
                   ? b.toMemory(b.fromMemory(old, format))
                   : old;
  if (!opcode)
    return expected ? b.select(b.compare(ICmp::eq, held, expected), value, old)
                    : value;
  if (!format.isFloat())
    return emitIntegerOp(b, *opcode, format.isSigned(), {held, value});
  // An f32 has enough digits that rounding a sum twice does no harm.
  NumberFormat wide =
      format.width < 32 ? NumberFormat::of(b.getF32Type()) : format;
  auto cast = [&](Value number, NumberFormat from, NumberFormat to) {
    return from == to ? number
                      : emitCast(b, number, from, to, /*saturate=*/false);
  };
  auto widen = [&](Value bits) {
    return cast(b.bitcast(bits, b.getRegisterType(format)), format, wide);
  };
  return b.toBits(
      cast(emitFloatOp(b, *opcode, {widen(old), widen(value)}), wide, format));
}

Value KernelLowering::emitAtomicLoop(AtomicOp op, Value address, Value value,
                                     Value expected, unsigned leastWidth) {
  // A smaller element is swapped with the rest of its word.
  Type word = getWidth(value) < leastWidth ? b.getI32Type() : value.getType();
  Value shift = b.integer(word, 0);
  if (word != value.getType()) {
    if (!isPackedPointer(op.getPointer().getType()))
      address = b.make<LLVM::ShlOp>(address, b.like(address, 3));
    shift = b.make<LLVM::AndOp>(b.resize(address, word), b.i32(31));
    address = b.make<LLVM::AndOp>(
        b.make<LLVM::LShrOp>(address, b.like(address, 3)), b.like(address, -4));
  }
  Value first = emitRelaxedLoad(op, address, word);
  Block *loop = addBlock(word), *exit = addBlock();
  LLVM::BrOp::create(b, ValueRange(first), loop);

  continueIn(loop);
  Value guess = loop->getArgument(0);
  Value old = b.resize(b.make<LLVM::LShrOp>(guess, shift), value.getType());
  Value flips =
      b.make<LLVM::XOrOp>(old, emitUpdate(b, op, old, value, expected));
  Value next = b.make<LLVM::XOrOp>(
      guess, b.make<LLVM::ShlOp>(b.resize(flips, word), shift));
  Value found = emitCompareAndSwap(op, address, guess, next);
  LLVM::CondBrOp::create(b, b.compare(ICmp::eq, found, guess), exit,
                         ValueRange(), loop, ValueRange(found));
  continueIn(exit);
  return old;
}

LogicalResult KernelLowering::lower(AtomicOp op) {
  std::optional<int64_t> offset = op.getOffset().asConstant();
  if (!offset || op.getExprs().size() > 1)
    return emitUnlowered(op);
  NumberFormat format = NumberFormat::of(op.getType());
  bool isPacked = isPackedPointer(op.getPointer().getType());
  Type stored = b.getIntegerType(8 * format.getBytes());
  auto getBits = [&](Value number) {
    return number ? b.resize(b.toBits(b.toMemory(lookup(number))),
                             isPacked ? b.getIntegerType(format.width) : stored)
                  : Value();
  };
  Value value = getBits(op.getValue()), expected = getBits(op.getExpected());
  Value pointer = lookup(op.getPointer());
  Value address =
      isPacked
          ? advancePacked(pointer, b.like(pointer, *offset), op.getType())
          : b.make<LLVM::PtrToIntOp>(
                b.getI64Type(), b.offset(pointer, int64_t(uint64_t(*offset) *
                                                          format.getBytes())));
  Values old = emitGuarded(
      op.getMask() ? lookup(op.getMask()) : Value(), b.like(value, 0),
      [&] { return Values{emitAtomic(op, address, value, expected)}; });
  return define(op.getResult(),
                b.fromMemory(b.bitcast(b.resize(old.front(), stored),
                                       b.getMemoryType(format)),
                             format));
}

LogicalResult KernelLowering::lower(AssertOp op) {
  using Kind = runtime::MachineParameter::Kind;
  auto [entry, isNew] =
      failureNumbers.try_emplace(describeFailure(op), needs.failures.size());
  if (isNew)
    needs.failures.push_back(entry->getKey().str());

  Type lanes = op.getLaneType();
  Value fails =
      b.compare(ICmp::eq, lookupLanes(op.getCondition(), lanes), int64_t(0));
  if (op.getMask())
    fails = b.make<LLVM::AndOp>(fails, lookupLanes(op.getMask(), lanes));
  if (isa<TileType>(lanes))
    fails = b.make<LLVM::vector_reduce_or>(b.getI1Type(), fails);
  emitGuarded(fails, {}, [&] {
    Value word = getParameter(Kind::FailureWord, 0),
          base = getParameter(Kind::FailureBase, 0);
    emitFailure(word, b.make<LLVM::AddOp>(base, b.like(base, entry->second)));
    return Values();
  });
  return success();
}

LogicalResult KernelLowering::lower(PrintOp op) {
  std::string format;
  for (char character : op.getText())
    format.append(character == '%' ? 2 : 1, character);
  Values numbers;
  for (const PrintOp::Field &field : op.getFields()) {
    NumberFormat number = NumberFormat::of(field.value.getType());
    Value value = lookup(field.value);
    if (!number.isFloat())
      value = b.resize(value, b.getI64Type(), number.isSigned());
    else if (field.value.getType().isF32())
      value = b.make<LLVM::FPExtOp>(b.getF64Type(), value);
    else if (number.width != 64)
      return emitUnlowered(op);
    numbers.push_back(value);
    format += field.format;
  }
  emitGuarded(op.getMask() ? lookup(op.getMask()) : Value(), {}, [&] {
    emitPrint(emitString(format + '\n'), numbers);
    return Values();
  });
  return success();
}

} // namespace tile
