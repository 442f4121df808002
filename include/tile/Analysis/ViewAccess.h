// What an access through a chain of meta-operations comes to in memory.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"

namespace tile {

/// All expressions are of the lane's coordinates d0, d1, ..., of symbols, and
/// of the variables that `indices` gives.
struct ViewAccess {
  /// `op` is in a kernel, and `isAccess` holds of it.
  /// Fails, with an error, if an expression grows past the limit.
  static FailureOr<ViewAccess> of(Operation *op);
  static bool isAccess(Operation *op) {
    return isa<LoadOp, StoreOp, ValidOp, BufferLoadOp, BufferStoreOp,
               BufferAtomicOp>(op);
  }

  /// The distance of a lane's element from the root's element 0, in elements.
  Expr getOffset() const;

  /// An argument of the kernel, or a declared buffer.
  Value root;
  /// The lane's index along each axis of the root.
  SmallVector<Expr> coordinates;
  /// What holds of a valid lane: it is in range at each step towards the root.
  SmallVector<Expr> conditions;
  SmallVector<Value> indices;
  /// What an invalid lane reads; null for 0.
  Value fill;
};

/// The view that an access goes through.
TypedValue<ViewType> getAccessedView(Operation *op);

/// The shape of a buffer, with the gap at the end of each row.
SmallVector<Expr> getStoredShape(DeclareOp buffer);

/// The stride of each axis of a root, in elements.
SmallVector<Expr> getStrides(Value root);

} // namespace tile
