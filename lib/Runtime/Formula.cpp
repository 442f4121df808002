// Builds and evaluates postfix index expressions.

#include "tile/Runtime/Formula.h"

#include "tile/Runtime/IndexArithmetic.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

using namespace tile::runtime;

static int64_t apply(Formula::Op op, int64_t lhs, int64_t rhs) {
  switch (op) {
  case Formula::Op::Add:
    return wrappingAdd(lhs, rhs);
  case Formula::Op::Mul:
    return wrappingMul(lhs, rhs);
  case Formula::Op::FloorDiv:
    return floorDiv(lhs, rhs);
  case Formula::Op::Mod:
    return floorMod(lhs, rhs);
  case Formula::Op::Min:
    return std::min(lhs, rhs);
  case Formula::Op::Max:
    return std::max(lhs, rhs);
  case Formula::Op::Constant:
  case Formula::Op::Slot:
    break;
  }
  std::unreachable();
}

Formula Formula::binary(Op op, Formula lhs, const Formula &rhs) {
  assert(op != Op::Constant && op != Op::Slot && "not a binary operator");
  lhs.code.insert(lhs.code.end(), rhs.code.begin(), rhs.code.end());
  lhs.code.push_back({op, 0});
  return lhs;
}

int64_t Formula::evaluate(std::span<const int64_t> slots) const {
  // Every launch evaluates dozens, nearly all of them short. The stack of the
  // others is kept, so that a warm launch allocates nothing.
  std::array<int64_t, 16> few;
  int64_t *top = few.data();
  if (size_t operands = (code.size() + 1) / 2; operands > few.size()) {
    thread_local std::vector<int64_t> many;
    many.resize(std::max(many.size(), operands));
    top = many.data();
  }
  for (auto [op, immediate] : code) {
    if (op == Op::Constant || op == Op::Slot) {
      *top++ = op == Op::Slot ? slots[immediate] : immediate;
    } else {
      --top;
      top[-1] = apply(op, top[-1], *top);
    }
  }
  return top[-1];
}

bool Formula::uses(unsigned index) const {
  return std::ranges::any_of(code, [&](const Instruction &instruction) {
    return instruction.op == Op::Slot && instruction.immediate == index;
  });
}
