// Takes the constant term out of an offset.

#include "Address.h"

namespace tile::gpu {

Address splitAddress(TileBuilder &builder, Facts &facts, Value pointer,
                     Expr offset, function_ref<Value(Value)> map) {
  offset = facts.simplify(offset);
  int64_t constant = offset.getConstantTerm();
  if (!llvm::isInt<32>(constant))
    constant = 0;
  Indexing by = facts.toIndexing(offset - constant);
  if (map)
    llvm::transform(by.indices, by.indices.begin(), map);
  return {builder.advance(pointer, by), uint32_t(constant)};
}

} // namespace tile::gpu
