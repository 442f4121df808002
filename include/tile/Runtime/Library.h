// What an ahead-of-time library holds.

#pragma once

#include "tile/Runtime/CPU/Invocation.h"
#include "tile/Runtime/Entry.h"

namespace tile::runtime {

struct LibraryPlan {
  /// Libraries in one program share the first one's runtime, so change this
  /// with any struct that a plan holds or that CPU code reads.
  static constexpr uint64_t Version = 3;

  std::vector<EntryPlan> entries;
  std::vector<Signature> kernels;
  /// For each kernel the numbers of its variants, the general one last.
  std::vector<std::vector<unsigned>> choices;
  std::vector<KernelPlan> variants;
  /// For a GPU, the images to try in turn: a cubin, and PTX for later chips.
  std::vector<std::string> images;
  /// For a CPU, the bytes of a vector.
  int64_t vectorBytes = 0;
};

} // namespace tile::runtime

/// The compiler emits one of these as data.
struct TileLibrary {
  uint64_t version;
  /// The encoded LibraryPlan.
  const char *plan;
  uint64_t planBytes;
  /// For a CPU, the code of each variant.
  const tile::runtime::cpu::Entry *functions;
  /// Null until the first call.
  void *loaded;
};
