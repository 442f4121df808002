// Barriers and shuffles. A thread that has ended counts as having arrived, so a
// kernel that the interpreter would call divergent still ends, as on a GPU.

#include "Program.h"

#include <new>
#include <utility>

namespace tile::runtime::cpu {

constexpr int64_t WarpSize = 32;

namespace {
class Scheduler {
public:
  Scheduler(Entry entry, const void *const *parameters,
            const Invocation &invocation, int64_t threadBytes)
      : entry(entry), parameters(parameters), invocation(invocation),
        frames(invocation.frame), threadBytes(threadBytes),
        count(invocation.block[0] * invocation.block[1] * invocation.block[2]) {
    for (int64_t thread = 0; thread < count; ++thread) {
      new (getFrame(thread)) ThreadState;
      pauses[thread] = Pause::Yield;
    }
  }

  void run() {
    do {
      for (bool canGoOn = true; std::exchange(canGoOn, false);) {
        invocation.thread = {};
        for (int64_t first = 0; first < count; first += WarpSize)
          canGoOn |= runWarp(first, std::min(first + WarpSize, count));
      }
    } while (release(Pause::Barrier, 0, count));
  }

private:
  std::byte *getFrame(int64_t thread) { return frames + thread * threadBytes; }
  ThreadState &getState(int64_t thread) {
    return *std::launder(reinterpret_cast<ThreadState *>(getFrame(thread)));
  }

  /// Lets the threads that wait for `reason` go on, and says if there are any.
  bool release(Pause reason, int64_t first, int64_t end) {
    bool any = false;
    for (int64_t thread = first; thread < end; ++thread)
      if (pauses[thread] == reason) {
        pauses[thread] = Pause::Yield;
        any = true;
      }
    return any;
  }

  /// Gives each lane a turn, and says whether any can take another.
  bool runWarp(int64_t first, int64_t end) {
    bool yields = false, shuffles = false;
    for (int64_t thread = first; thread < end; ++thread) {
      if (pauses[thread] == Pause::Yield) {
        invocation.frame = getFrame(thread);
        pauses[thread] = entry(parameters, &invocation);
      }
      yields |= pauses[thread] == Pause::Yield;
      shuffles |= pauses[thread] == Pause::Shuffle;
      step(invocation.thread, invocation.block);
    }
    if (yields || !shuffles)
      return yields;
    for (int64_t thread = first; thread < end; ++thread)
      if (int64_t other = thread ^ getState(thread).distance; other < end)
        getState(thread).received = getState(other).sent;
    return release(Pause::Shuffle, first, end);
  }

  Entry entry;
  const void *const *parameters;
  Invocation invocation;
  std::byte *frames;
  int64_t threadBytes, count;
  /// A thread that yields is ready to run.
  std::array<Pause, MaxThreads> pauses;
};
} // namespace

void interleaveThreads(Entry entry, const void *const *parameters,
                       Invocation invocation, int64_t threadBytes) {
  Scheduler(entry, parameters, invocation, threadBytes).run();
}

} // namespace tile::runtime::cpu
