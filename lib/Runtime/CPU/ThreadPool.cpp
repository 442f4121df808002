// The workers, and the decision to wake them.

#include "tile/Runtime/CPU/ThreadPool.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <pthread.h>
#include <sched.h>
#include <vector>

using namespace tile::runtime::cpu;
using Clock = std::chrono::steady_clock;

/// Less work than this does not pay for moving data to another core.
static constexpr float WorthNanos = 10'000;
/// How long a thread looks for news before it sleeps, which takes long to undo.
static constexpr std::chrono::microseconds SpinTime(200);

/// Waits for as long as `value` is `old`.
static void waitWhile(const std::atomic<int> &value, int old) {
  for (auto end = Clock::now() + SpinTime; Clock::now() < end; sched_yield())
    if (value.load(std::memory_order_acquire) != old)
      return;
  value.wait(old, std::memory_order_acquire);
}

static cpu_set_t getAffinity() {
  cpu_set_t mask = {};
  sched_getaffinity(0, sizeof(mask), &mask);
  return mask;
}

static int countThreads(const cpu_set_t &mask) {
  const char *text = std::getenv("TILE_NUM_THREADS");
  long stated = text ? std::strtol(text, nullptr, 10) : 0;
  return stated > 0 ? int(std::min<long>(stated, CPU_SETSIZE))
                    : std::max(CPU_COUNT(&mask), 1);
}

int tile::runtime::cpu::countThreads() { return ::countThreads(getAffinity()); }

namespace {
struct Job final : Share {
  /// Pieces shrink with what is left, so that all threads end together.
  bool claim(int64_t &first, int64_t &end) override {
    first = next.load(std::memory_order_relaxed);
    do {
      if (first == count)
        return false;
      end = first + std::max<int64_t>((count - first) / (4 * threads), 1);
    } while (
        !next.compare_exchange_weak(first, end, std::memory_order_relaxed));
    return true;
  }

  void (*work)(const void *state, Share &share) = nullptr;
  const void *state = nullptr;
  int64_t count = 0, threads = 1;
  std::atomic<int64_t> next = 0;
};

class Pool {
public:
  /// Lets workers join `offered`. False if the pool serves another job;
  /// otherwise `close` must follow.
  bool open(Job &offered, int64_t maxThreads) {
    if (isTaken.load(std::memory_order_relaxed) ||
        isTaken.exchange(true, std::memory_order_acquire))
      return false;
    cpu_set_t wanted = getAffinity();
    if (!CPU_EQUAL(&wanted, &mask))
      for (pthread_t worker : workers)
        pthread_setaffinity_np(worker, sizeof(wanted), &wanted);
    mask = wanted;
    size_t helpers = std::min<int64_t>(countThreads(mask), maxThreads) - 1;
    while (workers.size() < helpers && addWorker())
      ;
    seatsOffered = int(std::min(helpers, workers.size()));
    offered.threads = seatsOffered + 1;
    job = &offered;
    finished.store(0, std::memory_order_relaxed);
    seats.store(seatsOffered, std::memory_order_release);
    seats.notify_all();
    return true;
  }

  /// Waits for the workers that have joined, but not for those still waking.
  void close() {
    int joined = seatsOffered - seats.exchange(0, std::memory_order_relaxed);
    for (int done = 0;
         (done = finished.load(std::memory_order_acquire)) != joined;)
      waitWhile(finished, done);
    isTaken.store(false, std::memory_order_release);
  }

private:
  bool addWorker() {
    // Signals are for the application's threads.
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    pthread_t worker = {};
    auto start = [](void *pool) -> void * {
      static_cast<Pool *>(pool)->serve();
    };
    bool isStarted = pthread_create(&worker, nullptr, start, this) == 0;
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
    if (isStarted)
      workers.push_back(worker);
    return isStarted;
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "tile-worker");
    while (true) {
      int free = seats.load(std::memory_order_relaxed);
      if (free == 0) {
        waitWhile(seats, 0);
      } else if (seats.compare_exchange_weak(free, free - 1,
                                             std::memory_order_acquire)) {
        job->work(job->state, *job);
        finished.fetch_add(1, std::memory_order_release);
        finished.notify_one();
      }
    }
  }

  std::atomic<bool> isTaken = false;
  std::vector<pthread_t> workers;
  cpu_set_t mask = {};
  Job *job = nullptr;
  int seatsOffered = 0;
  std::atomic<int> seats = 0, finished = 0;
};

/// Ready before any code runs, so that no fork finds it half made, and never
/// destroyed, as its workers outlive `main`.
constinit union Lasting {
  Pool pool = {};
  ~Lasting() {}
} lasting;

/// A child has none of the workers, and perhaps a job that is half done.
[[maybe_unused]] const int registered =
    pthread_atfork(nullptr, nullptr, [] { new (&lasting.pool) Pool; });

/// The share of the thread that brought the work.
class CallerShare final : public Share {
public:
  CallerShare(Job &job, int64_t maxThreads, Pace &pace)
      : job(job), maxThreads(maxThreads), pace(pace),
        start(maxThreads > 1 ? Clock::now() : Clock::time_point()) {}

  bool claim(int64_t &first, int64_t &end) override {
    if (!isShared && done < job.count && maxThreads > 1 && isWorthSharing()) {
      job.next.store(done, std::memory_order_relaxed);
      isShared = lasting.pool.open(job, maxThreads);
    }
    if (isShared) {
      if (!job.claim(first, end))
        return false;
    } else {
      // Pieces grow, so that the clock is read only a few times.
      int64_t left = job.count - done;
      first = done;
      end = first + (maxThreads > 1 && done < left / 4 ? 3 * done + 1 : left);
    }
    done += end - first;
    return first < end;
  }

  void finish() {
    if (maxThreads > 1 && done > 0)
      pace.store(getElapsed() / float(done), std::memory_order_relaxed);
    if (isShared)
      lasting.pool.close();
  }

private:
  float getElapsed() const {
    return std::chrono::duration<float, std::nano>(Clock::now() - start)
        .count();
  }

  bool isWorthSharing() const {
    auto left = float(job.count - done);
    if (done == 0)
      return pace.load(std::memory_order_relaxed) * left > WorthNanos;
    // The first items also pay for cold caches, so a short time proves nothing.
    float elapsed = getElapsed();
    return elapsed > WorthNanos && elapsed / float(done) * left > WorthNanos;
  }

  Job &job;
  int64_t maxThreads;
  Pace &pace;
  Clock::time_point start;
  /// By this thread.
  int64_t done = 0;
  bool isShared = false;
};
} // namespace

void tile::runtime::cpu::shareWork(int64_t count, int64_t maxThreads,
                                   Pace &pace,
                                   void (*work)(const void *, Share &),
                                   const void *state) {
  if (count <= 0)
    return;
  Job job;
  job.work = work;
  job.state = state;
  job.count = count;
  CallerShare share(job, maxThreads > 0 ? std::min(maxThreads, count) : count,
                    pace);
  work(state, share);
  share.finish();
}
