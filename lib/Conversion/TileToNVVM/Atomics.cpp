// Atomics: one instruction where PTX has an exact one, and otherwise a loop of
// compare-and-swap. Numbers pass as the integers that memory holds.

#include "NVVMLowering.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

using ICmp = LLVM::ICmpPredicate;

constexpr unsigned LeastSwapWidth = 16;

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

Value NVVMLowering::emitRelaxedLoad(AtomicOp op, Value address, Type word) {
  return emitInstruction("ld" + getQualifiers(op, false, false) + ".b" +
                             Twine(word.getIntOrFloatBitWidth()) + " $0, [$1];",
                         word, address);
}

Value NVVMLowering::emitCompareAndSwap(AtomicOp op, Value address, Value guess,
                                       Value next) {
  return emitInstruction("atom" + getQualifiers(op) + ".cas.b" +
                             Twine(getWidth(guess)) + " $0, [$1], $2, $3;",
                         guess.getType(), {address, guess, next});
}

Value NVVMLowering::emitAtomic(AtomicOp op, Value address, Value value,
                               Value expected) {
  Type type = value.getType();
  if (op.getKind() == AtomicKind::Store) {
    if (getWidth(value) < 8)
      emitAtomicLoop(op, address, value, expected, LeastSwapWidth);
    else
      emitInstruction("st" + getQualifiers(op) + ".b" + Twine(getWidth(value)) +
                          " [$0], $1;",
                      Type(), {address, value});
    return b.integer(type, 0);
  }
  // To change nothing is just to look, which many can do at once.
  if (TypedAttr given = getConstant(op.getValue());
      op.getKind() == AtomicKind::Or && given && !toBits(given) &&
      !op.acquires() && !op.releases() &&
      (getWidth(value) == 32 || getWidth(value) == 64))
    return emitRelaxedLoad(op, address, type);
  std::string operation = getOperation(op);
  if (operation.empty())
    return emitAtomicLoop(op, address, value, expected, LeastSwapWidth);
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
                       return Values{emitAtomicLoop(op, address, value,
                                                    expected, LeastSwapWidth)};
                     })
      .front();
}

} // namespace tile
