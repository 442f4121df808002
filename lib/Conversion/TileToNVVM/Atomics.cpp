// Atomics: one instruction where PTX has an exact one, and otherwise a loop of
// compare-and-swap. Numbers pass as the integers that memory holds.

#include "NVVMLowering.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

using ICmp = LLVM::ICmpPredicate;

/// Such as `.acq_rel.gpu.global`.
static std::string getQualifiers(AtomicOp op, bool acquires, bool releases) {
  constexpr StringLiteral Scopes[] = {"cta", "gpu", "sys"};
  auto order = acquires && releases ? MemoryOrder::AcqRel
               : acquires           ? MemoryOrder::Acquire
               : releases           ? MemoryOrder::Release
                                    : MemoryOrder::Relaxed;
  return ("." + stringifyMemoryOrder(order) + "." +
          Scopes[size_t(op.getScope())] + "." +
          stringifySpace(op.getPointer().getType().getSpace()))
      .str();
}

static std::string getQualifiers(AtomicOp op) {
  return getQualifiers(op, op.acquires(), op.releases());
}

static bool isBeforeHopper(Operation *op) {
  return TargetDescription::of(op).name.starts_with("sm_8");
}

/// The end of the `atom` instruction, such as `.max.s32`; "" if there is none.
static std::string getOperation(AtomicOp op) {
  NumberFormat format = NumberFormat::of(op.getType());
  AtomicKind kind = op.getKind();
  std::string width = std::to_string(format.width);
  if (format.isFloat() && getOpcode(kind)) {
    if (kind != AtomicKind::Add)
      return "";
    if (op.getType().isBF16())
      return isBeforeHopper(op) ? "" : ".add.noftz.bf16";
    return op.getType().isF16() ? ".add.noftz.f16" : ".add.f" + width;
  }
  bool replaces = !getOpcode(kind);
  if (format.width == 16
          ? kind != AtomicKind::Cas
          : format.width < 32 || (format.width > 64 && !replaces))
    return "";
  char letter = 'b';
  if (kind == AtomicKind::Add)
    letter = 'u';
  else if (kind == AtomicKind::Max || kind == AtomicKind::Min)
    letter = format.isSigned() ? 's' : 'u';
  StringRef name =
      kind == AtomicKind::Exchange ? "exch" : stringifyAtomicKind(kind);
  return "." + name.str() + "." + letter + width;
}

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

Value NVVMLowering::emitAtomicLoop(AtomicOp op, Value address, Value value,
                                   Value expected) {
  // An element under 16 bits is swapped with the rest of its word.
  Type word = getWidth(value) < 16 ? b.getI32Type() : value.getType();
  Value shift = b.integer(word, 0);
  if (word != value.getType()) {
    if (!isPackedPointer(op.getPointer().getType()))
      address = b.make<LLVM::ShlOp>(address, b.like(address, 3));
    shift = b.make<LLVM::AndOp>(b.resize(address, word), b.i32(31));
    address = b.make<LLVM::AndOp>(
        b.make<LLVM::LShrOp>(address, b.like(address, 3)), b.like(address, -4));
  }
  std::string bits = ".b" + std::to_string(word.getIntOrFloatBitWidth());
  Value first = emitInstruction("ld" + getQualifiers(op, false, false) + bits +
                                    " $0, [$1];",
                                word, address);
  Block *loop = addBlock(word), *exit = addBlock();
  LLVM::BrOp::create(b, ValueRange(first), loop);

  continueIn(loop);
  Value guess = loop->getArgument(0);
  Value old = b.resize(b.make<LLVM::LShrOp>(guess, shift), value.getType());
  Value flips =
      b.make<LLVM::XOrOp>(old, emitUpdate(b, op, old, value, expected));
  Value next = b.make<LLVM::XOrOp>(
      guess, b.make<LLVM::ShlOp>(b.resize(flips, word), shift));
  Value found = emitInstruction("atom" + getQualifiers(op) + ".cas" + bits +
                                    " $0, [$1], $2, $3;",
                                word, {address, guess, next});
  LLVM::CondBrOp::create(b, b.compare(ICmp::eq, found, guess), exit,
                         ValueRange(), loop, ValueRange(found));
  continueIn(exit);
  return old;
}

Value NVVMLowering::emitAtomic(AtomicOp op, Value address, Value value,
                               Value expected) {
  Type type = value.getType();
  if (op.getKind() == AtomicKind::Store) {
    if (getWidth(value) < 8)
      emitAtomicLoop(op, address, value, expected);
    else
      emitInstruction("st" + getQualifiers(op) + ".b" + Twine(getWidth(value)) +
                          " [$0], $1;",
                      Type(), {address, value});
    return b.integer(type, 0);
  }
  std::string operation = getOperation(op);
  if (operation.empty())
    return emitAtomicLoop(op, address, value, expected);
  std::string head = "atom" + getQualifiers(op) + operation + " $0, [$1], $2";
  if (expected)
    return emitInstruction(head + ", $3;", type, {address, expected, value});
  auto emitNative = [&] {
    return Values{emitInstruction(head + ";", type, {address, value})};
  };
  if (operation != ".add.f32")
    return emitNative().front();

  // This instruction flushes subnormal operands and results to zero. From an
  // addend of 2^-100 up, neither can change the sum.
  Value magnitude = b.make<LLVM::AndOp>(value, b.i32(INT32_MAX));
  Value isTiny = b.compare(ICmp::ult, magnitude, (127 - 100) << 23);
  Values old = emitGuarded(b.compare(ICmp::eq, isTiny, int64_t(0)),
                           b.integer(type, 0), emitNative);
  return emitGuarded(isTiny, old,
                     [&] {
                       return Values{
                           emitAtomicLoop(op, address, value, expected)};
                     })
      .front();
}

LogicalResult NVVMLowering::lowerAtomic(AtomicOp op) {
  std::optional<int64_t> offset = op.getOffset().asConstant();
  if (!offset || op.getExprs().size() > 1)
    return emitUnlowered(op);
  NumberFormat format = NumberFormat::of(op.getType());
  if (format.width > 64 && op.getKind() != AtomicKind::Store &&
      isBeforeHopper(op))
    return emitUnsupported(op) << "atomics that read 128 bits need sm_90";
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

} // namespace tile
