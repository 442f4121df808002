// Keeps fork() from copying a lock that a compiling thread holds.

#pragma once

namespace tile {

/// A fork in any other thread waits while one of these lives. Make it before
/// taking a lock.
class ForkGuard {
public:
  ForkGuard();
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
  ~ForkGuard();
};

} // namespace tile
