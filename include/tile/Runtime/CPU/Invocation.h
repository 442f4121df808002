// What compiled CPU code and the runtime pass to each other.

#pragma once

#include "tile/Runtime/CPU/ThreadPool.h"
#include "tile/Runtime/Geometry.h"

#include <cstddef>

namespace tile::runtime::cpu {

/// Why a kernel's function has returned. It pauses only if its plan says so.
enum class Pause : int32_t {
  Done,
  Barrier,
  Shuffle,
  /// Before an atomic in a `while` loop, which may wait for another thread.
  Yield,
};

/// The start of a thread's frame, if its kernel pauses.
struct ThreadState {
  /// The number of the pause to go on from, or 0 to start.
  int32_t resumePoint = 0;
  /// Of a shuffle.
  int32_t distance = 0;
  unsigned __int128 sent = 0, received = 0;
};

/// Both blocks of a program's memory start at a multiple of this.
inline constexpr size_t LineBytes = 64;

struct Invocation;

/// The iterations of a `parallel` loop from number `first` up to `end`.
using LoopBody = void (*)(const void *captures, const Invocation *invocation,
                          int64_t first, int64_t end);

struct Invocation {
  Dim3 program, thread, block;
  std::byte *shared;
  /// The thread's own memory.
  std::byte *frame;
  /// Runs `count` iterations, on up to `maxThreads` threads if that is not 0.
  /// Each of those gets its own memory.
  void (*runLoop)(const Invocation *invocation, LoopBody body,
                  const void *captures, int64_t count, int64_t maxThreads,
                  Pace *pace);
  /// A store of whole cache lines to an output bypasses the cache if its
  /// address has none of these bits.
  uintptr_t streamingMask;
  /// Of `shared`, and of all frames.
  size_t sharedBytes, frameBytes;
};

/// Runs one thread up to its next pause. A kernel that never pauses runs each
/// `thread.x` in turn. `parameters` points to the value of each in the plan.
using Entry = Pause (*)(const void *const *parameters,
                        const Invocation *invocation);

} // namespace tile::runtime::cpu
