// What one instruction does to the machine, apart from its numbers: the bytes
// that it touches, the limits on its parameters, and the time that it takes.
//
// Each op states this once, in expressions. The verifier checks those that are
// constant, the simulator evaluates them, and the passes bound them.

#pragma once

#include "tile/Dialect/TileNPU/IR/Ops.h"

namespace tile::npu {

/// Runs of bytes. The one at (i, j) starts `start + i * strides[0].bytes + j *
/// strides[1].bytes` bytes into the buffer, or after the pointer, of a place.
struct Footprint {
  /// An `Update` is atomic, and so needs no order with another.
  enum Kind : uint8_t { Read, Write, Update };
  struct Stride {
    Expr count, bytes;
  };

  /// Past the last byte, if no count is 0.
  Expr getEnd() const;

  Kind kind;
  unsigned place;
  Expr start, run;
  SmallVector<Stride, 2> strides;
};

/// Whether accesses of these kinds to one byte need an order.
inline bool conflict(Footprint::Kind a, Footprint::Kind b) {
  return a != b || a == Footprint::Write;
}

/// Where `when` is at least 0, `value` is a multiple from `low` to `high`.
struct Limit {
  /// What is wrong with these values of the expressions, or else nothing.
  std::string check(int64_t found, int64_t least) const;

  std::string name;
  Expr value, low, when;
  int64_t high, multiple;
};

class Behavior {
public:
  explicit Behavior(Instruction op);

  //===--------------------------------------------------------------------===//
  // For `describe`
  //===--------------------------------------------------------------------===//

  Expr constant(int64_t value) const;
  /// The offset of a place, in bytes.
  Expr getStart(unsigned place) const;

  /// Each adds a footprint, from the start of the place.
  Footprint &touch(Footprint::Kind kind, unsigned place, Expr run,
                   ArrayRef<Footprint::Stride> strides = {});
  Footprint &read(unsigned place, Expr run,
                  ArrayRef<Footprint::Stride> strides = {}) {
    return touch(Footprint::Read, place, run, strides);
  }
  Footprint &write(unsigned place, Expr run,
                   ArrayRef<Footprint::Stride> strides = {}) {
    return touch(Footprint::Write, place, run, strides);
  }

  Limit &limit(const Twine &name, Expr value, Expr low, int64_t high,
               int64_t multiple = 1);
  /// A parameter from 0 to `high`, at 0 of which the instruction does nothing.
  void count(const Twine &name, Expr value, int64_t high, int64_t multiple = 1);
  /// Lets a buffer's place start at any element.
  void allowUnaligned(unsigned place) { unaligned |= 1U << place; }
  void take(Expr amount, NPUDescription::Speed rate) {
    work = amount;
    speed = rate;
  }

  //===--------------------------------------------------------------------===//
  // The result
  //===--------------------------------------------------------------------===//

  const NPUDescription &machine;
  SmallVector<Footprint, 3> footprints;
  SmallVector<Limit, 8> limits;
  SmallVector<Expr, 3> counts;
  Expr work;
  NPUDescription::Speed speed = {};
  /// A condition, or null. Where it holds, the next instruction of the pipe
  /// needs no barrier to follow this one.
  Expr keepsOrder;

private:
  Instruction op;
  unsigned unaligned = 0;
};

/// Whether a repeat of such a `binary` may read, as its second source, what an
/// earlier one has written. That or the destination must then stay in place.
bool canAccumulate(BinaryKind kind, Type element);

/// The message for bytes from `start` to `end` that are not all in `buffer`.
std::string describeOverflow(int64_t start, int64_t end, BufferType buffer);

} // namespace tile::npu
