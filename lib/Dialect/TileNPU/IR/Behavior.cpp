// What instructions state their behavior with, and their effects on memory.

#include "OpSupport.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile::npu {

Expr Footprint::getEnd() const {
  Expr end = start + run;
  for (Stride stride : strides)
    end = end + (stride.count - 1) * stride.bytes;
  return end;
}

std::string Limit::check(int64_t found, int64_t least) const {
  if (found < least || found > high)
    return llvm::formatv("expected {0} to be from {1} to {2}, found {3}", name,
                         least, high, found);
  if (found % multiple)
    return llvm::formatv(
        "is misaligned: expected {0} to be a multiple of {1}, found {2}", name,
        multiple, found);
  return {};
}

std::string describeOverflow(int64_t start, int64_t end, BufferType buffer) {
  return llvm::formatv("overflows its buffer of {0} bytes: it touches bytes "
                       "{1} to {2}",
                       buffer.getBytes(), start, end - 1);
}

bool canAccumulate(BinaryKind kind, Type element) {
  using enum BinaryKind;
  return llvm::is_contained({Add, Sub, Mul, Max, Min}, kind) &&
         !element.isInteger(16);
}

Behavior::Behavior(Instruction op) : machine(NPUDescription::of(op)), op(op) {
  op.describe(*this);
  for (auto [number, place] : llvm::enumerate(op.getPlaces()))
    if (getLevel(place) != Level::GM && !(unaligned >> number & 1))
      limit("the byte offset of place " + Twine(number), getStart(number),
            constant(INT64_MIN), INT64_MAX,
            machine.memories[unsigned(getLevel(place))].alignment);
}

Expr Behavior::constant(int64_t value) const {
  return Expr::getConstant(op->getContext(), value);
}

Expr Behavior::getStart(unsigned place) const {
  Instruction instruction = op;
  return cast<Expr>(instruction.getExprsAttr()[place]) *
         getNumberBytes(instruction.getPlaces()[place]);
}

Footprint &Behavior::touch(Footprint::Kind kind, unsigned place, Expr run,
                           ArrayRef<Footprint::Stride> strides) {
  footprints.push_back(
      {kind, place, getStart(place), run, llvm::to_vector<2>(strides)});
  return footprints.back();
}

Limit &Behavior::limit(const Twine &name, Expr value, Expr low, int64_t high,
                       int64_t multiple) {
  limits.push_back({name.str(), value, low, constant(0), high, multiple});
  return limits.back();
}

void Behavior::count(const Twine &name, Expr value, int64_t high,
                     int64_t multiple) {
  limit(name, value, constant(0), high, multiple);
  counts.push_back(value);
}

void addEffects(Instruction op,
                SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &place :
       op->getOpOperands().take_front(op.getPlaces().size())) {
    bool isWritten = place.getOperandNumber() == 0 && !isa<GetOp>(op);
    if (isWritten)
      effects.emplace_back(MemoryEffects::Write::get(), &place);
    // A product adds to its destination, and so does an atomic.
    if (!isWritten || getBuffer(place.get()) || op->hasAttr("atomic"))
      effects.emplace_back(MemoryEffects::Read::get(), &place);
  }
}

} // namespace tile::npu
