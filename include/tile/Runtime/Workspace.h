// The global buffers that each launch has to itself.

#pragma once

#include "tile/Runtime/Formula.h"
#include "tile/Runtime/Status.h"

namespace tile::runtime {

struct WorkspacePlan {
  /// Its bytes are the product of these: an element's, and each size.
  std::vector<Formula> factors;
};

/// Lays the workspaces of a launch end to end, so one allocation serves all.
class WorkspaceLayout {
public:
  /// Of each workspace, relative to the allocation, and of their total size.
  static constexpr int64_t Alignment = 256;

  /// Fails if a size is negative, or if the total overflows. `kernel` names the
  /// launch in the message.
  Status compute(std::string_view kernel, std::span<const WorkspacePlan> plans,
                 const Slots &slots);
  int64_t getBytes() const { return bytes; }

  /// Gives the address of each. Call it once after each `compute`.
  const uintptr_t *placeAt(void *allocation);

private:
  std::vector<uintptr_t> starts;
  int64_t bytes = 0;
};

} // namespace tile::runtime
