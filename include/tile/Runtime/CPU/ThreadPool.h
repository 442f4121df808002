// Shares numbered items of work among the CPUs that the caller may run on.
//
// The caller starts alone, and calls on the pool only when the clock shows that
// enough work is left. The pool serves one caller at a time; any other, and any
// work inside that work, stays on its own thread. A forked child gets a new
// pool.

#pragma once

#include <atomic>
#include <cstdint>

namespace tile::runtime::cpu {

/// The nanoseconds that an item of some work took last time; 0 if not known.
using Pace = std::atomic<float>;

/// Where one thread gets its items.
class Share {
public:
  /// Claims the items from `first` up to `end`. False if none are left.
  virtual bool claim(int64_t &first, int64_t &end) = 0;

protected:
  ~Share() = default;
};

/// Calls `work` here, and perhaps on other threads, up to `maxThreads` in all
/// if that is not 0. Returns when all calls have. The call here must claim
/// until nothing is left.
void shareWork(int64_t count, int64_t maxThreads, Pace &pace,
               void (*work)(const void *state, Share &share),
               const void *state);

template <typename Work>
void shareWork(int64_t count, int64_t maxThreads, Pace &pace,
               const Work &work) {
  shareWork(
      count, maxThreads, pace,
      [](const void *state, Share &share) {
        (*static_cast<const Work *>(state))(share);
      },
      &work);
}

/// The CPUs of the calling thread's affinity mask, or `TILE_NUM_THREADS` if
/// that is a positive number.
int countThreads();

} // namespace tile::runtime::cpu
