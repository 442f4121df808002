// Guards share a lock, which a fork takes alone.

#include "ForkGuard.h"

#include <mutex>
#include <pthread.h>
#include <shared_mutex>

namespace tile {

namespace {
struct Gate {
  /// A fork that waits holds this, so that new guards cannot starve it.
  std::mutex turnstile;
  std::shared_mutex room;
};
} // namespace

static Gate gate;
static thread_local unsigned depth = 0;

/// A pass may start a process of its own, and must not wait for itself.
static void closeGate() {
  if (depth > 0)
    return;
  gate.turnstile.lock();
  gate.room.lock();
}

static void openGate() {
  if (depth > 0)
    return;
  gate.room.unlock();
  gate.turnstile.unlock();
}

/// The child has one thread, which does not own the locks of its parent's.
static void replaceGate() {
  new (&gate) Gate;
  if (depth > 0)
    gate.room.lock_shared();
}

[[maybe_unused]] static const int registered =
    pthread_atfork(closeGate, openGate, replaceGate);

ForkGuard::ForkGuard() {
  if (depth++ > 0)
    return;
  std::lock_guard turn(gate.turnstile);
  gate.room.lock_shared();
}

ForkGuard::~ForkGuard() {
  if (--depth == 0)
    gate.room.unlock_shared();
}

} // namespace tile
