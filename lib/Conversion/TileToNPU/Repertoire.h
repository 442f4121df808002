// Which ops of the tile dialect the NPU has instructions for. Legalization
// rewrites towards these, and the conversion gives the rest to the scalar pipe.

#pragma once

#include "RowLayout.h"

#include "tile/Dialect/Tile/IR/Builder.h"

namespace tile::to_npu {

/// The kinds of instruction that do what `opcode` does, on some types.
std::optional<npu::UnaryKind> getUnaryKind(Opcode opcode);
std::optional<npu::BinaryKind> getBinaryKind(Opcode opcode);
std::optional<npu::Predicate> getPredicate(Opcode opcode);
std::optional<npu::Reduction> getReduction(Opcode opcode);
/// For the opcodes that give a whole number.
std::optional<npu::Rounding> getRounding(Opcode opcode);
/// The mode in which one instruction does a `tile.cast`.
std::optional<npu::Rounding> getRounding(Type from, Type to);

/// The number in every lane of `value`, which may be that number. Else null.
Value getSplatSource(Value value);

/// The same, with a constant made anew, as a number.
Value getSplatNumber(TileBuilder &builder, Value value);

/// Whether `op` only gives the bytes of its operand another type or shape.
bool isAlias(Operation *op);
/// Whether `op` gives 0, 1, 2 and so on, as a row of i32.
bool isIota(Operation *op);
/// Whether `op` gives the positions of a `native` sort, as i32.
bool isSortedOrder(Operation *op);
/// Whether vector instructions do `op`, which is elementwise or a cast.
bool hasInstruction(Operation *op);
/// Whether they can combine the lanes of a reduction or a scan.
bool canCombine(Opcode opcode, Type element);

/// On a gather: each lane is inside the input, and its only index operand is
/// the lane's distance in bytes.
constexpr StringLiteral InBytesAttrName = "in_bytes";
/// The indices of such a gather from `input`.
SmallVector<Expr> getIndicesFromBytes(TileType input);
bool hasInstruction(GatherOp op);

/// Whether the cube multiplies the types and the shapes of `op`.
bool suitsCube(DotOp op);

/// The side of the squares that a load to L0 can transpose.
inline int64_t getSquareSide(Type element) {
  return std::max(NPUDescription::FractalRows, getBlockLanes(element));
}

/// Whether the copy out of L0C can do `op` on the way.
bool suitsFixpipe(CastOp op);

/// Whether a DMA to global memory can do `op`.
bool suitsDMA(AtomicOp op);

} // namespace tile::to_npu
