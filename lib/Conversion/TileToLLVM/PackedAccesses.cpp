// Reads and writes of 4-bit and 6-bit floats in global memory, where they are
// packed. On chip each takes a byte.

#include "KernelLowering.h"

namespace tile {

bool isPackedPointer(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer && pointer.getSpace() == Space::Global &&
         isNumber(pointer.getElementType()) &&
         NumberFormat::of(pointer.getElementType()).isPacked();
}

namespace {
/// The `lanes` numbers of one access, which start at a multiple of `lanes`.
class PackedRun {
public:
  /// `address` counts bits.
  PackedRun(LLVMBuilder &b, Type pointer, Value address, unsigned width,
            unsigned lanes)
      : b(b), pointer(pointer), address(address), width(width), lanes(lanes),
        type(b.getIntegerType(width * lanes)),
        alignment(lanes << llvm::countr_zero(width)) {}

  bool hasWholeBytes() const { return alignment >= 8; }
  /// Whether the run may lie in two bytes that it shares, and so in two words.
  bool mayStraddle() const { return type.getWidth() > alignment; }

  SmallVector<Value, 4> load() {
    Value bits;
    if (hasWholeBytes()) {
      bits = b.make<LLVM::LoadOp>(type, getUnit(address, 8), alignment / 8);
    } else {
      auto loadByte = [&](Value at) {
        return b.resize(b.make<LLVM::LoadOp>(b.getI8Type(), getUnit(at, 8), 1U),
                        b.getI32Type());
      };
      bits = loadByte(address);
      if (mayStraddle())
        bits = b.make<LLVM::OrOp>(
            bits, b.make<LLVM::ShlOp>(loadByte(getLast()), b.i32(8)));
      bits = b.make<LLVM::LShrOp>(bits, getShift(8, bits.getType()));
    }
    return llvm::map_to_vector<4>(llvm::seq(lanes), [&](unsigned lane) {
      Value moved =
          b.make<LLVM::LShrOp>(bits, b.like(bits, int64_t(lane) * width));
      Value byte = b.resize(moved, b.getI8Type());
      return b.make<LLVM::AndOp>(byte, b.like(byte, (1 << width) - 1));
    });
  }

  void storeBytes(ArrayRef<Value> elements) {
    LLVM::StoreOp::create(b, join(elements, type), getUnit(address, 8),
                          alignment / 8);
  }

  /// Sets the part of the run that lies in its first word, or in the next one.
  /// Other threads may own the rest of the word, so this is atomic.
  void storeInWord(ArrayRef<Value> elements, bool isNext) {
    auto getPart = [&](Value bits) {
      bits = b.make<LLVM::ShlOp>(bits, getShift(32, bits.getType()));
      return b.resize(isNext ? b.make<LLVM::LShrOp>(bits, b.like(bits, 32))
                             : bits,
                      b.getI32Type());
    };
    Type wide = isNext ? b.getI64Type() : b.getI32Type();
    Value word = getUnit(isNext ? getLast() : address, 32);
    auto update = [&](LLVM::AtomicBinOp kind, Value operand) {
      LLVM::AtomicRMWOp::create(b, kind, word, operand,
                                LLVM::AtomicOrdering::monotonic);
    };
    Value ours = getPart(b.integer(wide, (1 << type.getWidth()) - 1));
    update(LLVM::AtomicBinOp::_and, b.make<LLVM::XOrOp>(ours, b.i32(-1)));
    update(LLVM::AtomicBinOp::_or, getPart(join(elements, wide)));
  }

  Value reachesNextWord() {
    return b.compare(LLVM::ICmpPredicate::ugt, getShift(32, b.getI32Type()),
                     32 - type.getWidth());
  }

private:
  Value getLast() {
    return b.make<LLVM::AddOp>(address, b.like(address, type.getWidth() - 1));
  }
  /// A pointer to the aligned `unit` bits that hold the bit `at`.
  Value getUnit(Value at, int64_t unit) {
    Value bytes = b.make<LLVM::LShrOp>(at, b.like(at, 3));
    if (unit > 8)
      bytes = b.make<LLVM::AndOp>(bytes, b.like(at, -unit / 8));
    return b.make<LLVM::IntToPtrOp>(pointer, bytes);
  }
  /// Where the run starts in its `unit`.
  Value getShift(int64_t unit, Type result) {
    return b.resize(b.make<LLVM::AndOp>(address, b.like(address, unit - 1)),
                    result);
  }
  Value join(ArrayRef<Value> elements, Type whole) {
    Value bits = b.resize(elements.front(), whole);
    for (unsigned lane : llvm::seq(1U, lanes))
      bits = b.make<LLVM::OrOp>(
          bits, b.make<LLVM::ShlOp>(b.resize(elements[lane], whole),
                                    b.like(bits, int64_t(lane) * width)));
    return bits;
  }

  LLVMBuilder &b;
  Type pointer;
  Value address;
  unsigned width, lanes;
  IntegerType type;
  /// In bits.
  unsigned alignment;
};
} // namespace

Value KernelLowering::advancePacked(Value address, Value count, Type element) {
  Value bits =
      b.make<LLVM::MulOp>(b.resize(count, address.getType(), /*isSigned=*/true),
                          b.like(address, NumberFormat::of(element).width));
  return b.make<LLVM::AddOp>(address, bits);
}

KernelLowering::Values KernelLowering::emitPacked(const Access &access,
                                                  Type lanes,
                                                  ArrayRef<Value> words) {
  Type element = getElementType(lanes);
  // Unpacked, the access has a byte for each lane.
  PackedRun run(
      b, b.getType<LLVM::LLVMPointerType>(getAddressSpace(access.space)),
      advancePacked(access.pointer, b.like(access.pointer, access.byteOffset),
                    element),
      NumberFormat::of(element).width, access.getBytes());
  if (words.empty())
    return pack(run.load(), lanes);

  Values elements =
      llvm::map_to_vector<4>(llvm::seq(access.getBytes()), [&](unsigned lane) {
        return unpack(words, lanes, lane);
      });
  if (run.hasWholeBytes()) {
    run.storeBytes(elements);
    return {};
  }
  run.storeInWord(elements, /*isNext=*/false);
  if (run.mayStraddle())
    emitGuarded(run.reachesNextWord(), {}, [&] {
      run.storeInWord(elements, /*isNext=*/true);
      return Values();
    });
  return {};
}

} // namespace tile
