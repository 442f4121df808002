// Index expressions in the form that a launch evaluates.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tile::runtime {

namespace encoding {
template <typename Stream>
class Walker;
} // namespace encoding

/// The values of a signature's symbols, by position.
using Slots = std::vector<int64_t>;

/// A postfix program over slots, with the arithmetic of IndexArithmetic.h.
/// With N in slot 0, `(N + 7) floordiv 8` is `slot 0, 7, add, 8, floordiv`.
/// The builders only make programs that leave exactly one value.
class Formula {
public:
  enum class Op : uint8_t { Constant, Slot, Add, Mul, FloorDiv, Mod, Min, Max };

  /// The constant 0.
  Formula() : Formula(Op::Constant, 0) {}

  static Formula constant(int64_t value) { return {Op::Constant, value}; }
  static Formula slot(unsigned index) { return {Op::Slot, index}; }
  static Formula binary(Op op, Formula lhs, const Formula &rhs);

  int64_t evaluate(std::span<const int64_t> slots) const;

  /// Whether the program reads slot `index`.
  bool uses(unsigned index) const;

private:
  template <typename Stream>
  friend class encoding::Walker;

  struct Instruction {
    Op op;
    int64_t immediate;
  };

  Formula(Op op, int64_t immediate) : code{{op, immediate}} {}

  std::vector<Instruction> code;
};

} // namespace tile::runtime
