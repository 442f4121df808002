// What the pointer of an access leads to.

#pragma once

#include "Memory.h"

namespace tile::interpreter {

class Decoder;

/// Both numbers count bits.
std::string describeExcess(uint64_t excess, uint64_t alignment);
/// The bits from one element to the next.
unsigned getWidth(PointerType type);

struct Pointee {
  Pointee(Decoder &decoder, PointerType type, bool isWritten);

  /// Nothing after a fault.
  std::optional<Element> find(Thread &thread, Pointer at) const;

  Machine &machine;
  Memory &memory;
  Space space;
  NumberFormat format;
  unsigned width;
  bool isWritten;

private:
  std::optional<Element> findRaw(Thread &thread, Pointer at) const;
};

} // namespace tile::interpreter
