// Runs the threads of one program on one thread of the CPU.

#pragma once

#include "tile/Runtime/CPU/Invocation.h"

namespace tile::runtime::cpu {

inline constexpr int64_t MaxThreads = 1024;

/// Programs and threads are numbered along x first.
inline Dim3 unravel(int64_t number, const Dim3 &sizes) {
  return {number % sizes[0], number / sizes[0] % sizes[1],
          number / sizes[0] / sizes[1]};
}
inline void step(Dim3 &at, const Dim3 &sizes) {
  for (unsigned axis = 0; ++at[axis] == sizes[axis] && axis < 2; ++axis)
    at[axis] = 0;
}

/// For a kernel that never pauses.
inline void runThreads(Entry entry, const void *const *parameters,
                       Invocation &invocation) {
  Dim3 &thread = invocation.thread;
  for (thread[2] = 0; thread[2] < invocation.block[2]; ++thread[2])
    for (thread[1] = 0; thread[1] < invocation.block[1]; ++thread[1])
      entry(parameters, &invocation);
}

/// Runs each thread from pause to pause, in a frame of `threadBytes`.
void interleaveThreads(Entry entry, const void *const *parameters,
                       Invocation invocation, int64_t threadBytes);

} // namespace tile::runtime::cpu
