// Spreads the programs of a launch over threads, each with memory of its own.

#include "tile/Runtime/CPU/Kernel.h"

#include "Program.h"

#include <cstdlib>

using namespace tile::runtime;
using namespace tile::runtime::cpu;

static constexpr int64_t MaxScratchBytes = int64_t(1) << 32;
/// Larger workspaces are freed as their launch ends.
static constexpr int64_t MaxKeptWorkspaceBytes = 64 << 20;

/// Half of the last-level cache that a core of today's servers can use.
static constexpr float StreamedBytes = 16 << 20;

static size_t alignScratch(size_t bytes) {
  return (bytes + LineBytes - 1) / LineBytes * LineBytes;
}

namespace {
/// Memory that a thread keeps between launches.
class KeptMemory {
public:
  /// Forgets the contents. False if there is too little memory.
  bool reserve(size_t bytes) {
    if (bytes > capacity) {
      memory.reset();
      memory.reset(std::aligned_alloc(LineBytes, bytes));
      capacity = memory ? bytes : 0;
    }
    return bytes <= capacity;
  }
  std::byte *get() const { return static_cast<std::byte *>(memory.get()); }

private:
  std::unique_ptr<void, decltype(&std::free)> memory{nullptr, &std::free};
  size_t capacity = 0;
};
} // namespace

/// Gives `invocation` this thread's memory.
static bool attachScratch(Invocation &invocation) {
  thread_local KeptMemory memory;
  if (!memory.reserve(invocation.sharedBytes + invocation.frameBytes))
    return false;
  invocation.shared = memory.get();
  invocation.frame = invocation.shared + invocation.sharedBytes;
  return true;
}

/// The caller's own memory is already large enough, so it stays where it is. A
/// worker that gets none leaves the work to the others.
static void runLoop(const Invocation *outer, LoopBody body,
                    const void *captures, int64_t count, int64_t maxThreads,
                    Pace *pace) {
  shareWork(count, maxThreads, *pace, [&](Share &share) {
    Invocation invocation = *outer;
    if (attachScratch(invocation))
      for (int64_t first = 0, end = 0; share.claim(first, end);)
        body(captures, &invocation, first, end);
  });
}

/// The product of sizes that are not negative; nothing if it is over `limit`.
static std::optional<int64_t> getVolume(const Dim3 &sizes, int64_t limit) {
  int64_t volume = std::ranges::min(sizes) > 0;
  for (int64_t size : sizes)
    if (__builtin_mul_overflow(volume, size, &volume) || volume > limit)
      return std::nullopt;
  return volume;
}

static float countBytes(const Argument &argument) {
  const auto *view = std::get_if<View>(&argument);
  if (!view)
    return 0;
  float bytes = float(getStorageBits(view->type)) / 8;
  for (unsigned axis = 0; axis < view->rank; ++axis)
    bytes *= float(view->sizes[axis]);
  return bytes;
}

/// How long it would take just to stream the views from memory.
static float guessNanos(Arguments arguments) {
  constexpr float BytesPerNano = 20;
  float bytes = 0;
  for (const Argument &argument : arguments)
    bytes += countBytes(argument);
  return bytes / BytesPerNano;
}

/// Whether most cache lines would be written whole. A mix of the two kinds of
/// store is slower than either.
static bool hasWholeLines(const View &view) {
  constexpr int64_t LongRowBytes = 2048;
  int64_t bytes = getByteSize(view.type);
  for (unsigned axis = 0; axis < view.rank; ++axis)
    if (int64_t pitch = std::abs(view.strides[axis]) * bytes;
        view.sizes[axis] > 1 && pitch > bytes && pitch < LongRowBytes &&
        pitch % LineBytes != 0)
      return false;
  return true;
}

/// Results that the cache cannot keep need not be read into it to be written.
static bool shouldStream(const Signature &signature, Arguments arguments) {
  for (size_t index = 0; index < arguments.size(); ++index)
    if (signature.parameters[index].isWritten)
      if (float own = countBytes(arguments[index]); own > StreamedBytes)
        return hasWholeLines(std::get<View>(arguments[index]));
  return false;
}

void Kernel::runStep(int64_t row, const Dim3 &grid,
                     const void *const *parameters, const Invocation &common,
                     Arguments arguments) const {
  int64_t programs = *getVolume(grid, INT64_MAX);
  Pace &pace = paces[row];
  if (programs > 1 && pace.load(std::memory_order_relaxed) == 0)
    pace.store(guessNanos(arguments) / float(programs),
               std::memory_order_relaxed);
  shareWork(programs, 0, pace, [&](Share &share) {
    Invocation invocation = common;
    if (!attachScratch(invocation))
      return;
    for (int64_t first = 0, end = 0; share.claim(first, end);) {
      invocation.program = unravel(first, grid);
      invocation.program[1] += row;
      for (; first < end; ++first) {
        if (plan.pauses)
          interleaveThreads(entry, parameters, invocation, plan.threadBytes);
        else
          runThreads(entry, parameters, invocation);
        step(invocation.program, grid);
      }
    }
  });
}

Status Kernel::launchBound(Arguments arguments, const Slots &slots,
                           const std::optional<Geometry> &requested) const {
  Result<Geometry> geometry = plan.getGeometry(slots, requested);
  TILE_RETURN_IF_FAILED(geometry.getStatus());
  const Dim3 &grid = geometry->grid;
  std::optional<int64_t> threads = getVolume(geometry->block, MaxThreads);
  if (!getVolume(grid, INT64_MAX))
    return refuseLaunch(plan.entry, "the grid is over the limit of ", INT64_MAX,
                        " programs");
  if (!threads)
    return refuseLaunch(plan.entry, "the block is over the limit of ",
                        MaxThreads, " threads");
  int64_t frameBytes = plan.threadBytes * (plan.pauses ? *threads : 1);
  if (geometry->sharedBytes > MaxScratchBytes - frameBytes)
    return refuseLaunch(plan.entry,
                        "the buffers of a program are over the limit of ",
                        MaxScratchBytes, " bytes");
  bool streams = shouldStream(plan.signature, arguments);
  Invocation common = {.program = {},
                       .thread = {},
                       .block = geometry->block,
                       .shared = nullptr,
                       .frame = nullptr,
                       .runLoop = runLoop,
                       .streamingMask = streams ? LineBytes - 1 : UINTPTR_MAX,
                       .sharedBytes = alignScratch(geometry->sharedBytes),
                       .frameBytes = alignScratch(frameBytes)};
  if (!attachScratch(common))
    return refuseLaunch(plan.entry, "no memory for the ",
                        common.sharedBytes + common.frameBytes,
                        " bytes of its buffers");

  int64_t failure = 0;
  LaunchValues values{arguments, slots, grid, {}, &failure, /*failureBase=*/1};
  KeptMemory large;
  if (!plan.workspaces.empty()) {
    thread_local WorkspaceLayout layout;
    thread_local KeptMemory small;
    TILE_RETURN_IF_FAILED(layout.compute(plan.entry, plan.workspaces, slots));
    KeptMemory &memory =
        layout.getBytes() > MaxKeptWorkspaceBytes ? large : small;
    if (!memory.reserve(layout.getBytes()))
      return refuseLaunch(plan.entry, "no memory for the ", layout.getBytes(),
                          " bytes of its workspaces");
    values.workspaces = layout.placeAt(memory.get());
  }
  // Kept between launches, so that a warm one allocates nothing.
  thread_local std::vector<const void *> located;
  located.clear();
  for (MachineParameter parameter : plan.parameters)
    located.push_back(values.locate(parameter));

  TILE_RETURN_IF_FAILED(plan.forEachStep(
      *geometry, slots, [&](int64_t number, const Geometry &step) {
        runStep(number, step.grid, located.data(), common, arguments);
        // The workers have done the same by reporting that they are finished.
        if (streams)
          std::atomic_thread_fence(std::memory_order_seq_cst);
        return Status::success();
      }));
  return failure ? Status::error(plan.failures[failure - 1])
                 : Status::success();
}
