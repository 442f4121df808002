// The pieces of memory that a launch may touch, and pointers into them.

#pragma once

#include "Thread.h"

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Runtime/Argument.h"

namespace tile::interpreter {

/// What holds the `element`s of `space`. Only global memory is packed.
runtime::ElementType getStorageType(Type element, Space space);

class Root;

/// What one lane touches. Through a raw pointer that need not be an element of
/// the root, but lies in `count` of them.
struct Element {
  const Root &root;
  int64_t offset;
  runtime::Place place;
  const NumberFormat &format;
  int64_t count = 1;
};

/// An argument or a declared buffer. Offsets count elements from element 0.
class Root {
public:
  Root(Value value, std::string name, Space space, const runtime::View &view);

  /// Whether `offset` is that of an element. Where axes interleave, any offset
  /// between the lowest and the highest element passes.
  bool contains(int64_t offset) const;
  /// Where that element lies, for `thread`.
  runtime::Place locate(const Thread &thread, int64_t offset) const {
    return view.locate(offset + thread.id * threadOffset +
                       thread.rank * programOffset);
  }
  Element getElement(const Thread &thread, int64_t offset) const {
    return {*this, offset, locate(thread, offset), format};
  }
  /// The address in bits, as far as a kernel may rely on its alignment.
  uint64_t getVisibleAddress(int64_t offset) const;

  Value value;
  /// For messages: `argument 'x'`.
  std::string name;
  Space space;
  NumberFormat format;
  runtime::View view;
  /// The distance between the threads' copies of a register buffer.
  int64_t threadOffset = 0;
  /// The same for the programs of a cluster, and any buffer on chip.
  int64_t programOffset = 0;
  /// What nothing writes needs no shadow.
  bool isShadowed = true;
  bool startsInitialized = true;

private:
  struct Axis {
    int64_t stride, size;
  };

  int64_t lowest = 0, span = 0;
  /// The widest first. None if there are no gaps, or if the axes interleave.
  SmallVector<Axis, 2> axes;
};

/// What a cell of pointer type holds: an element of a root or, if it was made
/// from a number, a raw address.
struct Pointer {
  static constexpr unsigned Raw = ~0U;

  static Pointer fromBits(Bits bits) {
    return {unsigned(bits >> 64), int64_t(bits), unsigned(bits >> 96)};
  }
  Bits toBits() const {
    return Bits(shift) << 96 | Bits(root) << 64 | uint64_t(offset);
  }

  /// Moved by `count` elements of `width` bits.
  Pointer advance(int64_t count, unsigned width) const;

  unsigned root;
  /// In elements; or, for a raw address, in bytes and then `shift` bits.
  int64_t offset;
  unsigned shift = 0;
};

} // namespace tile::interpreter
