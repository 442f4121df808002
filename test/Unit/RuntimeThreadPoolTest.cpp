// Who does which items. A pace that promises long work makes the caller share.

#include "tile/Runtime/CPU/ThreadPool.h"

#include "gtest/gtest.h"

#include <latch>
#include <mutex>
#include <sched.h>
#include <set>
#include <sys/wait.h>
#include <thread>
#include <vector>

using namespace tile::runtime::cpu;

namespace {

constexpr float Slow = 1e9;

class ThreadPoolTest : public testing::Test {
protected:
  void SetUp() override { setenv("TILE_NUM_THREADS", "4", 1); }
  void TearDown() override { unsetenv("TILE_NUM_THREADS"); }
};

void drain(Share &share) {
  for (int64_t first = 0, end = 0; share.claim(first, end);)
    ;
}

/// Calls `visit` on `count` threads. It ends only if that many take part.
template <typename Visit>
void meet(int count, Visit visit) {
  Pace pace = Slow;
  std::latch all(count);
  shareWork(100, count, pace, [&](Share &share) {
    int64_t first = 0, end = 0;
    share.claim(first, end);
    visit();
    all.arrive_and_wait();
    drain(share);
  });
}

bool doesEachOnce(int64_t count, float nanos) {
  std::vector<std::atomic<int>> visits(count);
  Pace pace = nanos;
  shareWork(count, 0, pace, [&](Share &share) {
    for (int64_t first = 0, end = 0; share.claim(first, end);)
      for (; first < end; ++first)
        ++visits[first];
  });
  return std::ranges::all_of(visits, [](const auto &one) { return one == 1; });
}

TEST_F(ThreadPoolTest, DoesEachItemOnce) {
  for (int64_t count : {0, 1, 2, 3, 7, 64, 1000, 100003})
    for (float nanos : {0.0F, Slow})
      EXPECT_TRUE(doesEachOnce(count, nanos)) << count << " " << nanos;
}

TEST_F(ThreadPoolTest, UsesAsManyThreadsAsAllowed) {
  for (int count : {4, 2, 1, 3}) {
    std::mutex mutex;
    std::set<std::thread::id> threads;
    meet(count, [&] {
      std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
    EXPECT_EQ(threads.size(), size_t(count));
    EXPECT_TRUE(threads.contains(std::this_thread::get_id()));
  }
}

TEST_F(ThreadPoolTest, KeepsQuickWorkOnTheCaller) {
  Pace pace = 1;
  std::atomic<int> calls = 0;
  shareWork(3, 0, pace, [&](Share &share) {
    ++calls;
    int64_t first = 0, end = 0;
    EXPECT_TRUE(share.claim(first, end));
    EXPECT_EQ(end - first, 3);
  });
  EXPECT_EQ(calls, 1);
}

TEST_F(ThreadPoolTest, ServesCallersThatMeetOrNest) {
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (int caller = 0; caller < 3; ++caller)
    callers.emplace_back([] {
      for (int round = 0; round < 50; ++round)
        EXPECT_TRUE(doesEachOnce(500, Slow));
    });
  callers.clear();
  meet(4, [] { EXPECT_TRUE(doesEachOnce(500, Slow)); });
}

TEST_F(ThreadPoolTest, FollowsTheCallersAffinity) {
  meet(4, [] {});
  std::jthread([] {
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    meet(4, [&] {
      cpu_set_t own = {};
      sched_getaffinity(0, sizeof(own), &own);
      EXPECT_TRUE(CPU_EQUAL(&own, &one));
    });
    unsetenv("TILE_NUM_THREADS");
    EXPECT_EQ(countThreads(), 1);
  }).join();
}

TEST_F(ThreadPoolTest, SurvivesAForkInTheMiddleOfWork) {
  std::thread::id caller = std::this_thread::get_id();
  meet(4, [&] {
    if (std::this_thread::get_id() != caller)
      return;
    pid_t child = fork();
    if (child == 0) {
      meet(4, [] {});
      _exit(doesEachOnce(1000, Slow) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}

} // namespace
