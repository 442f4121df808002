// What a kernel or a host function demands of its arguments.

#pragma once

#include "tile/Runtime/Argument.h"
#include "tile/Runtime/Formula.h"
#include "tile/Runtime/Status.h"

#include <string>
#include <vector>

namespace tile::runtime {

/// The size that an axis must have.
struct AxisSize {
  Formula formula;
  /// As the source spells it, such as "H - R + 1".
  std::string text;
};

struct Parameter {
  enum class Kind : uint8_t { View, Scalar };

  std::string name;
  Kind kind = Kind::View;
  ElementType type = ElementType::F32;
  /// One for each axis of a view.
  std::vector<AxisSize> sizes = {};
  bool isRead = false;
  bool isWritten = false;
  /// Only atomics touch it, as indexed stores do; see checkOverlap().
  bool isAtomicOnly = false;
  /// The kernel sees only the view's address, so it may have any shape.
  bool isPointer = false;

  void addAccess(bool reads, bool writes, bool isAtomic) {
    if (reads || writes)
      isAtomicOnly = isAtomic && (isAtomicOnly || (!isRead && !isWritten));
    isRead |= reads;
    isWritten |= writes;
  }
  size_t getRank() const { return sizes.size(); }
};

/// A named integer that a launch reads off one of its arguments.
struct Symbol {
  enum class Source : uint8_t {
    Size,    ///< `N`: the size of `axis`.
    Stride,  ///< `x.stride0`: the stride of `axis`, in elements.
    Address, ///< `x.address`: the data pointer, in bytes.
    Value,   ///< `n`: an index scalar.
  };

  std::string name;
  Source source = Source::Size;
  unsigned argument = 0;
  unsigned axis = 0;
};

/// The fact `formula >= 0`. Size classes, divisibility, unit strides, alignment
/// and aliasing all take this form, so a variant is only a kernel with more
/// conditions.
struct Condition {
  Formula formula;
  /// As the source spells it, such as "N mod 8 == 0".
  std::string text;

  /// The fact `formula == 0`.
  static Condition isZero(const Formula &formula, std::string text);
};

struct Signature {
  std::vector<Parameter> parameters;
  /// Symbol i gives slot i of every formula.
  std::vector<Symbol> symbols;
  std::vector<Condition> conditions;

  /// Checks everything about `arguments`, overlap included, and fills `slots`.
  /// A caller that reuses `slots` causes no allocation.
  Status bind(Arguments arguments, Slots &slots) const;

  /// The guard of a variant: fills `slots`, and tests only the sizes and the
  /// conditions. A signature with the same kinds, types and ranks must have
  /// bound `arguments` before.
  bool admits(Arguments arguments, Slots &slots) const;
};

} // namespace tile::runtime
