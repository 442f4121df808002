// What callers launch by name, and which kernels such a call comes to.

#pragma once

#include "tile/Runtime/Plan.h"

namespace tile::runtime {

/// One launch, with its arguments checked.
struct Step {
  Call call;
  /// The kernel's number in its program.
  unsigned kernel = 0;
  Slots slots;
};

/// A host function, or the kernels that share an entry name. In the methods,
/// `kernels` has the signature of each kernel of the program, in its source.
struct EntryPlan {
  std::string name;
  /// For a host, it also marks what the launches read and write.
  Signature signature;
  std::optional<HostPlan> host;
  /// The kernels that may serve each launch of a host; otherwise one such list.
  std::vector<std::vector<unsigned>> callees;

  /// The first of `callees[launch]` that binds `arguments`, or else why the
  /// last does not.
  Result<unsigned> select(std::span<const Signature> kernels, unsigned launch,
                          Arguments arguments, Slots &slots) const;

  Result<std::vector<Step>> expand(std::span<const Signature> kernels,
                                   Arguments arguments) const;
};

} // namespace tile::runtime
