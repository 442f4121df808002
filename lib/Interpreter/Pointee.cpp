// Follows pointers to their elements.

#include "Pointee.h"

#include "Decoder.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

std::string describeExcess(uint64_t excess, uint64_t alignment) {
  unsigned unit = (excess | alignment) % 8 ? 1 : 8;
  return llvm::formatv("{0} {1} past a multiple of {2}", excess / unit,
                       unit == 1 ? "bits" : "bytes", alignment / unit);
}

unsigned getWidth(PointerType type) {
  return getStorageBits(getStorageType(type.getElementType(), type.getSpace()));
}

Pointee::Pointee(Decoder &decoder, PointerType type, bool isWritten)
    : machine(decoder.machine), memory(decoder.memory), space(type.getSpace()),
      format(NumberFormat::of(type.getElementType())), width(getWidth(type)),
      isWritten(isWritten) {}

std::optional<Element> Pointee::find(Thread &thread, Pointer at) const {
  if (at.root == Pointer::Raw)
    return findRaw(thread, at);
  const Root &root = memory.getRoot(at.root);
  if (root.contains(at.offset))
    return Element{root, at.offset, root.locate(thread, at.offset), format};
  machine.fail(
      thread,
      {llvm::formatv("is out of bounds: offset {0} is not an element of {1}",
                     at.offset, root.name),
       root.value.getDefiningOp(), "declared here"});
  return std::nullopt;
}

std::optional<Element> Pointee::findRaw(Thread &thread, Pointer at) const {
  std::optional<Element> element =
      memory.find(thread, memory.locate(thread, at, width), space, format);
  uint64_t excess = width < 8 ? 0 : memory.getVisibleAddress(at) % width;
  if (!element)
    machine.fail(thread,
                 {llvm::formatv("is out of bounds: no {0} memory of this "
                                "launch has the address {1:x}",
                                stringifySpace(space), uint64_t(at.offset))});
  else if (excess)
    machine.fail(thread,
                 {"is given an address " + describeExcess(excess, width)});
  else if (element->root.view.isReadOnly && isWritten)
    machine.fail(thread,
                 {"writes " + element->root.name + ", which is read-only"});
  else
    return element;
  return std::nullopt;
}

} // namespace tile::interpreter
