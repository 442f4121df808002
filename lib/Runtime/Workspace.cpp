// Sizes and places workspaces.

#include "tile/Runtime/Workspace.h"

using namespace tile::runtime;

Status WorkspaceLayout::compute(std::string_view kernel,
                                std::span<const WorkspacePlan> plans,
                                const Slots &slots) {
  constexpr int64_t MaxBytes = int64_t(1) << 62;
  starts.clear();
  bytes = 0;
  for (const WorkspacePlan &plan : plans) {
    // Saturated, as a later size may still be 0.
    int64_t own = 1;
    for (const Formula &factor : plan.factors) {
      int64_t size = factor.evaluate(slots);
      if (size < 0)
        return refuseLaunch(kernel, "a workspace has negative size ", size);
      if (__builtin_mul_overflow(own, size, &own))
        own = INT64_MAX;
    }
    if (own > MaxBytes - bytes)
      return refuseLaunch(kernel, "its workspaces are over the limit of ",
                          MaxBytes, " bytes");
    starts.push_back(bytes);
    bytes += (own + Alignment - 1) / Alignment * Alignment;
  }
  return Status::success();
}

const uintptr_t *WorkspaceLayout::placeAt(void *allocation) {
  for (uintptr_t &start : starts)
    start += reinterpret_cast<uintptr_t>(allocation);
  return starts.data();
}
