// The tile dialect and its ops.

#pragma once

#include "tile/Dialect/Tile/IR/Types.h"
#include "tile/Support/Opcode.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tile {
LogicalResult verifyElementwise(Operation *op);

/// The operation that combines two values of a reduction.
Opcode getOpcode(Combiner combiner);
/// The `element` that this operation leaves any other unchanged by.
TypedAttr getIdentity(Opcode opcode, Type element);

/// Marks an op that `--tile-expand-collectives` replaces.
template <typename Op>
struct Composite : OpTrait::TraitBase<Op, Composite> {};
/// Traits by which the neutral passes know a target's ops; see OpBase.td.
template <typename Op>
struct PadsWithZeros : OpTrait::TraitBase<Op, PadsWithZeros> {};
template <typename Op>
struct TakesLaneLists : OpTrait::TraitBase<Op, TakesLaneLists> {};
template <typename Op>
struct OnlyHints : OpTrait::TraitBase<Op, OnlyHints> {};
} // namespace tile

#include "tile/Dialect/Tile/IR/Dialect.h.inc"
#include "tile/Dialect/Tile/IR/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/CollectiveOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/CompositeOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/EffectOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/ElementwiseOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/FunctionOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/IndexOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/MemoryOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/StatementOps.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/ViewOps.h.inc"

namespace tile {

/// The value of a constant number, literal or tile; otherwise null.
TypedAttr getConstant(Value value);
/// Whether that is one with no bit set.
bool isZero(Value value);

/// The mask among the operands of an access; nothing if the op can have none.
std::optional<MutableOperandRange> getMaskOperand(Operation *op);

/// The value that the name of a `tile.let` is bound to; otherwise `value`.
Value skipLets(Value value);

/// The argument or declared buffer that a view or pointer leads to. Null for a
/// pointer that passes through a region, or that is made from a number.
Value getRoot(Value value);

/// Whether `kernel` keeps memory from launch to launch. That belongs to its
/// compiled code, so it must be compiled only once.
bool hasStaticBuffers(KernelOp kernel);

/// Whether `op` holds statements, and not just a combiner.
inline bool isStatement(Operation *op) {
  return op->getNumRegions() && !isa<ScanOp, CombineOp>(op);
}

/// Whether `op` writes the view or pointer that is its operand 1.
bool isStore(Operation *op);

/// The elementwise operation of an atomic; nothing if it replaces the element.
std::optional<Opcode> getOpcode(AtomicKind kind);
/// Whether there is such an atomic for elements of this type.
bool hasAtomic(AtomicKind kind, Type element);

/// Fails, with an error, if `op` is in a block-level kernel or a host function.
LogicalResult verifyThreadLevel(Operation *op);

} // namespace tile
