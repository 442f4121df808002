// Launches compiled CPU code by its plan.

#pragma once

#include "tile/Runtime/CPU/Invocation.h"
#include "tile/Runtime/Plan.h"

namespace tile::runtime::cpu {

/// A kernel that is ready to launch, from any thread.
class Kernel {
public:
  /// `owner` keeps the code of `entry` loaded.
  Kernel(Entry entry, KernelPlan plan, std::shared_ptr<void> owner = nullptr)
      : entry(entry), plan(std::move(plan)), owner(std::move(owner)) {}

  const KernelPlan &getPlan() const { return plan; }

  /// Runs on arguments that the plan's signature has just bound or admitted
  /// into `slots`, and waits. `requested` is the geometry that a host function
  /// states. Raises the first assert that failed.
  Status launchBound(Arguments arguments, const Slots &slots,
                     const std::optional<Geometry> &requested = {}) const;

private:
  /// Runs the programs of `grid`, with `row` added to each `program.y`.
  void runStep(int64_t row, const Dim3 &grid, const void *const *parameters,
               const Invocation &common, Arguments arguments) const;

  Entry entry;
  KernelPlan plan;
  std::shared_ptr<void> owner;
  /// One for each step.
  std::unique_ptr<Pace[]> paces =
      std::make_unique<Pace[]>(std::max<size_t>(plan.steps.size(), 1));
};

} // namespace tile::runtime::cpu
