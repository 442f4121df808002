// The interpreter, which defines what a kernel means at every stage of lowering
// and reports the faults that hardware would hide. See docs/interpreter.md.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Interpreter/AddressMap.h"
#include "tile/Runtime/Plan.h"

namespace tile {

struct CycleEstimate;

/// For each element that a run wrote, how far a correct compilation may be from
/// its value. Zero demands equal bits.
using ErrorBounds = AddressMap<double>;

/// The contents of `static` buffers, by their declarations in the private copy.
using StaticBuffers = DenseMap<Operation *, std::shared_ptr<std::byte[]>>;

class Interpreter {
public:
  /// Takes a private copy of any valid kernel, inlines its calls, expands its
  /// source forms and collectives, promotes its types and binds its meta
  /// symbols. Fails, with an error, if those do.
  static FailureOr<Interpreter> create(KernelOp kernel);
  /// The same, but a meta symbol that `lowered` has bound keeps that value.
  static FailureOr<Interpreter> create(KernelOp kernel, KernelOp lowered);

  /// The private copy.
  KernelOp getKernel() const { return kernel; }
  const runtime::KernelPlan &getPlan() const { return plan; }
  const runtime::Signature &getSignature() const { return plan.signature; }

  /// An op, such as `tile.asm`, for which `run` refuses the kernel; or null.
  Operation *getUnsupportedOp() const;

  /// Checks `arguments`, which lie in host memory, and runs the kernel on them.
  /// The first fault ends the run, with an error at its op. With `bounds`, the
  /// run also derives them; the launches of a host function share one.
  /// Without `statics`, it is like the kernel's first launch. A kernel for an
  /// NPU adds its time to `estimate`.
  LogicalResult run(runtime::Arguments arguments,
                    std::optional<runtime::Geometry> geometry = {},
                    ErrorBounds *bounds = nullptr,
                    StaticBuffers *statics = nullptr,
                    CycleEstimate *estimate = nullptr) const;

private:
  Interpreter(OwningOpRef<ModuleOp> module, KernelOp kernel);

  OwningOpRef<ModuleOp> module;
  KernelOp kernel;
  runtime::KernelPlan plan;
};

} // namespace tile
