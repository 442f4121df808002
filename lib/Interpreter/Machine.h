// One launch: its code, its threads, and the first fault that they meet.

#pragma once

#include "Ordering.h"
#include "Thread.h"

#include "tile/Runtime/Geometry.h"

#include <unordered_set>
#include <vector>

namespace tile::interpreter {

/// Memory that costs nothing until it is touched; null if there is too little.
template <typename T>
using Zeroed = std::unique_ptr<T[], void (*)(void *)>;
template <typename T>
Zeroed<T> allocateZeroed(size_t count) {
  return {static_cast<T *>(calloc(count + 1, sizeof(T))), free};
}

/// `3`, or `(3, 0)`.
std::string formatIndex(ArrayRef<int64_t> index);

struct Fault {
  std::string message;
  /// The second op that takes part, if any, and what it does.
  Operation *other = nullptr;
  std::string note = {};
};

/// What tells whether a `tile.while` is stuck.
struct Spin {
  /// Values, such as a count of tries, that have no say in what the loop does.
  SmallVector<Slot> idle;
  /// Its first read of memory, if any.
  Operation *poll = nullptr;
};

/// Runs clusters one after another, and the threads of each in turn. Unless the
/// kernel states a cluster, that is one program.
class Machine {
public:
  /// The cells of all threads of a program, and the elements of one buffer.
  static constexpr int64_t MaxCells = 1 << 26;

  Machine(Operation *kernel, const runtime::Geometry &geometry,
          bool derivesBounds)
      : kernel(kernel), geometry(geometry), derivesBounds(derivesBounds) {}

  /// Runs the whole grid, and emits the fault if there is one.
  LogicalResult run();

  const runtime::Geometry &getGeometry() const { return geometry; }
  int64_t getNumThreads() const { return llvm::product_of(geometry.block); }
  int64_t getClusterSize() const { return geometry.cluster[0]; }
  /// Makes the program of this rank in the cluster the running one.
  void resume(unsigned rank);
  /// The number of the running program, x fastest.
  int64_t getProgram() const { return program; }
  /// Says that an element of memory has a new value, which may end a spin.
  void noteChange() { hasChanged = true; }

  /// `program 3, thread 17`.
  std::string describe(int64_t number, unsigned thread) const;

  /// Ends the launch at the thread's instruction. An earlier suspicion stands.
  void fail(Thread &thread, Fault fault);
  /// Ends it at the next barrier, unless a race explains the fault before then.
  void suspect(const Thread &thread, Fault fault);
  void dropSuspicion() { report.reset(); }

  // What the decoder leaves.
  std::vector<Instruction> code;
  std::vector<std::pair<Slot, Bits>> constants;
  int64_t numCells = NumFixedCells;
  DenseMap<Operation *, Spin> spins;

  Ordering ordering;
  /// Gets the first thread of each program that has ended.
  std::function<void(Thread &)> checkEnd;
  /// If the rows of the grid run in order, the number of programs in each.
  SmallVector<int64_t> steps;

private:
  using Group = MutableArrayRef<Thread>;

  /// Moves to the step of `program`. False if that step is too short to have
  /// it.
  bool enterStep();
  void runCluster();
  /// Runs each thread until none can go on. False if one has failed.
  bool runWarp(Group warp);
  /// Runs the collective of this scope at which all of `group` wait, if any.
  bool meet(Group group, Scope scope);
  void explainStall();
  /// Whether the program has been in just this state before.
  bool isRepeating();
  Group getWarp(unsigned thread);
  Group getWarpgroup(unsigned thread);
  /// The threads of the running program that take part in barriers.
  Group getJoined() { return threads.take_front(ordering.numJoined); }
  Instruction &getCurrent(const Thread &thread) { return code[thread.pc - 1]; }

  Operation *kernel;
  runtime::Geometry geometry;
  bool derivesBounds;
  /// The threads of the cluster, and those of the running program.
  std::vector<Thread> cluster;
  Group threads;
  int64_t program = 0;
  /// Hashes of the threads' states at each pause since memory last changed.
  std::unordered_set<uint64_t> states;
  bool hasChanged = false;
  std::optional<std::pair<Operation *, Fault>> report;
};

} // namespace tile::interpreter
