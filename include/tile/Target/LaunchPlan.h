// Turns the signatures in the IR into the plans that the runtime reads.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Runtime/Plan.h"

namespace tile {

runtime::ElementType toElementType(Type number);

/// Slot i is the i-th of getLaunchSymbols(). A kernel must have no calls, and
/// no meta symbols left in its arguments, grid or facts.
runtime::Signature buildSignature(SignatureOpInterface function);

/// What the host says when `op` has failed, in the form of a compiler's
/// diagnostic.
std::string describeFailure(AssertOp op);

/// In the order of the plan's.
SmallVector<DeclareOp> getWorkspaces(KernelOp kernel);
/// The position of `workspace` among those of its kernel.
unsigned getWorkspaceNumber(DeclareOp workspace);
/// What multiplies to the bytes of a buffer.
SmallVector<Expr> getByteFactors(DeclareOp buffer);
runtime::WorkspacePlan buildWorkspacePlan(ArrayRef<Expr> factors,
                                          const runtime::Signature &signature);

/// The size of the kernel's `shared dynamic` buffer, or null if it has none.
Expr getDynamicBufferBytes(KernelOp kernel);

/// Fills all but the shared bytes and the machine parameters, which depend on
/// the target.
runtime::KernelPlan buildKernelPlan(KernelOp kernel);

/// The signature marks no argument as read or written: each launch checks its
/// own.
runtime::HostPlan buildHostPlan(HostOp host);

/// `expr` over the slots of `signature`, which must hold all of its symbols.
runtime::Formula toFormula(Expr expr, const runtime::Signature &signature);

} // namespace tile
