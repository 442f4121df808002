// Keeps compiled variants for later processes. Nothing here fails: what cannot
// be read is a miss, and what cannot be written is lost.

#pragma once

#include "tile/Runtime/Plan.h"
#include "tile/Support/MLIR.h"

namespace tile {

struct StoredVariant {
  struct Symbol {
    std::string name;
    int64_t value;
  };

  /// What it was compiled for; nothing for the general variant.
  std::optional<std::vector<Symbol>> example;
  runtime::KernelPlan plan;
  /// PTX, or an object file.
  std::string code;
};

/// The variants of one kernel, each in a file that is named for the key and for
/// its guard.
class DiskCache {
public:
  /// `key` is all that the code depends on, but for the example and this build.
  /// With no `folder`, the cache stays empty.
  DiskCache(StringRef folder, uint64_t maxBytes, ArrayRef<StringRef> key);

  /// The first variant that is `wanted`.
  std::optional<StoredVariant>
  find(function_ref<bool(const StoredVariant &)> wanted) const;

  /// Also removes the least recently used files past the limit.
  void store(const StoredVariant &variant) const;

private:
  std::optional<StoredVariant> read(StringRef path) const;
  void prune() const;

  /// One of the subfolders. Each has its own share of the limit, so that no
  /// store has to look at the whole cache.
  std::string shard, prefix;
  uint64_t shardBytes;
};

} // namespace tile
