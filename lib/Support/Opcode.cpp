// The table of elementwise operations, in the order of the enum.

#include "tile/Support/Opcode.h"

namespace tile {

const OpcodeInfo &getInfo(Opcode opcode) {
  using enum OpcodeFamily;
  static constexpr OpcodeInfo Table[] = {
      {"tile.neg", 1, Arithmetic},  {"tile.abs", 1, Arithmetic},
      {"tile.add", 2, Arithmetic},  {"tile.sub", 2, Arithmetic},
      {"tile.mul", 2, Arithmetic},  {"tile.fma", 3, Arithmetic},
      {"tile.div", 2, Division},    {"tile.floordiv", 2, Arithmetic},
      {"tile.ceildiv", 2, Integer}, {"tile.truncdiv", 2, Integer},
      {"tile.mod", 2, Arithmetic},  {"tile.rem", 2, Arithmetic},
      {"tile.max", 2, Ordering},    {"tile.min", 2, Ordering},
      {"tile.maxnum", 2, Ordering}, {"tile.minnum", 2, Ordering},
      {"tile.not", 1, Bitwise},     {"tile.and", 2, Bitwise},
      {"tile.or", 2, Bitwise},      {"tile.xor", 2, Bitwise},
      {"tile.shl", 2, Shift},       {"tile.shr", 2, Shift},
      {"tile.eq", 2, Comparison},   {"tile.ne", 2, Comparison},
      {"tile.lt", 2, Comparison},   {"tile.le", 2, Comparison},
      {"tile.gt", 2, Comparison},   {"tile.ge", 2, Comparison},
      {"tile.select", 3, Select},   {"tile.floor", 1, Rounded},
      {"tile.ceil", 1, Rounded},    {"tile.trunc", 1, Rounded},
      {"tile.round", 1, Rounded},   {"tile.sqrt", 1, Rounded},
      {"tile.rsqrt", 1, Math},      {"tile.exp", 1, Math},
      {"tile.exp2", 1, Math},       {"tile.expm1", 1, Math},
      {"tile.log", 1, Math},        {"tile.log2", 1, Math},
      {"tile.log1p", 1, Math},      {"tile.sin", 1, Math},
      {"tile.cos", 1, Math},        {"tile.tan", 1, Math},
      {"tile.tanh", 1, Math},       {"tile.erf", 1, Math},
      {"tile.sigmoid", 1, Math},    {"tile.pow", 2, Math},
      {"tile.atan2", 2, Math},
  };
  static_assert(std::size(Table) == NumOpcodes);
  return Table[size_t(opcode)];
}

} // namespace tile
