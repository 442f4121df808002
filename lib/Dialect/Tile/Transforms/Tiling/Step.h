// Effects that share their programs, and what it takes to run such steps in
// order.

#pragma once

#include "CostModel.h"
#include "LongScans.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

struct Step {
  bool canJoin(const Step &other) const;
  /// For a step of one store: the same with fewer axes free, if it can then
  /// join `other`, which reduces, and share what that computes.
  std::optional<Step> takeRowsOf(const Step &other) const;

  /// Each with the free axis that each of its own axes is, or -1.
  SmallVector<std::pair<Operation *, SmallVector<int64_t>>> effects;
  Demand demand;
  Plan plan = {};
  std::optional<LookBack> lookBack = {};
};

/// Whether `effect` orders other accesses, and so needs a step of its own.
bool isOrdered(Operation *effect);

/// An access that programs could do before a store that it should precede, or
/// the other way round.
struct Hazard {
  Operation *access, *store;
};

/// Adds to `needed` what the launch must check for there to be none.
std::optional<Hazard> findHazard(ArrayRef<Step> steps,
                                 llvm::SetVector<Expr> &needed);

/// Gives the kernel its grid, and each program its block of one step.
void emitSteps(MutableArrayRef<Step> steps);

} // namespace tile
