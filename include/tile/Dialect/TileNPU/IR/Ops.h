// The tile_npu dialect and its ops.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Support/NPUDescription.h"

#include "tile/Dialect/TileNPU/IR/Dialect.h.inc"
#include "tile/Dialect/TileNPU/IR/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/TileNPU/IR/Types.h.inc"

namespace tile::npu {
class Behavior;

/// A named index expression of an instruction, and its default if it has one.
struct Parameter {
  StringLiteral name;
  std::optional<int64_t> fallback;
};
} // namespace tile::npu

#include "tile/Dialect/TileNPU/IR/Interfaces.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileNPU/IR/Ops.h.inc"

namespace tile::npu {

constexpr unsigned NumPipes = getMaxEnumValForPipe() + 1;
/// The levels that have buffers: all but GM.
constexpr unsigned NumLevels = unsigned(Level::GM);

/// Those that move data to or from global memory.
constexpr Pipe GlobalPipes[] = {Pipe::MTE2, Pipe::MTE3, Pipe::CubeMTE2,
                                Pipe::Fix};

inline bool isOnCube(Pipe pipe) { return pipe >= Pipe::CubeS; }
/// The pipe that issues the instructions of `pipe`.
inline Pipe getScalarPipe(Pipe pipe) {
  return isOnCube(pipe) ? Pipe::CubeS : Pipe::S;
}
inline bool isScalar(Pipe pipe) { return pipe == getScalarPipe(pipe); }

/// How many flags there are from `source` to `target`.
int64_t countFlags(Operation *op, Pipe source, Pipe target);

/// Which cores the programs of a kernel take; at least one.
struct Cores {
  static Cores of(KernelOp kernel);
  /// Whether `pipe` exists there. A `get` runs on whichever core there is.
  bool has(Pipe pipe) const { return isOnCube(pipe) ? cube : vector; }

  bool vector = false, cube = false;
};

/// Whether `kernel` has any op of this dialect.
bool isLowered(KernelOp kernel);

/// The roots of the pointers that its instructions write through. Null stands
/// for those of unknown origin.
DenseSet<Value> findWrittenRoots(KernelOp kernel);

/// Of a place: a buffer or a pointer.
Level getLevel(Value place);
Type getNumberType(Value place);
int64_t getNumberBytes(Value place);
/// The declaration that a place leads to; null for a pointer.
BufferOp getBuffer(Value place);

/// The lanes of a full repeat.
int64_t getRepeatLanes(Repeated op);
/// Whether place `number` holds one bit for each lane.
bool holdsBits(Repeated op, unsigned number);
/// The strides of place `number`, stated or by default.
int64_t getBlockStride(Repeated op, unsigned number);
int64_t getRepeatStride(Repeated op, unsigned number);

Opcode getOpcode(BinaryKind kind);
Opcode getOpcode(Predicate predicate);
Opcode getOpcode(Reduction reduction);
/// Whether there is such an instruction, by the tables in VectorOps.td.
bool hasBinary(BinaryKind kind, Type element, bool withScalar);
bool hasCast(Type from, Type to, Rounding rounding);

} // namespace tile::npu
