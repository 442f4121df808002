// The variants of one kernel, and which of them serves a launch.

#pragma once

#include "Compiler.h"

#include "tile/Runtime/AppendOnlyList.h"

namespace tile {

class VariantCache {
public:
  VariantCache(Compiler &compiler, KernelOp kernel,
               runtime::Signature signature)
      : compiler(compiler), kernel(kernel), signature(std::move(signature)),
        isGeneral(compiler.getOptions().isGeneral || hasStaticBuffers(kernel)) {
  }

  /// The first variant whose guard admits `arguments`, or else a new one. Fills
  /// `slots` for it. The variant lives as long as the cache.
  Result<const Variant *> get(runtime::Arguments arguments,
                              runtime::Slots &slots);

  /// What `get` would compile if it had no variants yet.
  Specialization specializeFor(runtime::Arguments arguments) const;

  size_t size() const;
  /// How many came from the disk.
  size_t countCached() const;

private:
  /// Machine code belongs to one CUDA context.
  struct Loaded {
    void *context;
    /// That of the launch which it was compiled for.
    int magnitude;
    Variant variant;
  };

  /// Each magnitude has its own bound, so that small launches, which have many
  /// size classes, do not leave large ones with the general variant.
  bool isFull(void *context, runtime::Arguments arguments) const;
  const Variant *findGeneral(void *context) const;
  const Variant *find(void *context, runtime::Arguments arguments,
                      runtime::Slots &slots) const;
  Result<const Variant *> add(void *context, runtime::Arguments arguments,
                              runtime::Slots &slots);

  Compiler &compiler;
  KernelOp kernel;
  /// That of the source, which must have bound all arguments given here.
  runtime::Signature signature;
  /// Whether the general variant serves every launch.
  bool isGeneral;

  /// Held while compiling, so that no two threads make the same variant.
  std::mutex writer;
  runtime::AppendOnlyList<Loaded> loaded;
};

} // namespace tile
