// The lives of shared buffers. Each keeps storage of its own here, so this
// reports what would go wrong where `at` makes two of them overlap.

#pragma once

#include "Machine.h"

#include "tile/Dialect/Tile/IR/Ops.h"

#include <map>

namespace tile::interpreter {

class SharedBuffers {
public:
  explicit SharedBuffers(Machine &machine) : machine(machine) {}

  /// Fails if there is too little memory.
  LogicalResult add(DeclareOp declare, int64_t elements);
  /// The thread runs the declaration, and so forgets the contents.
  void declare(const Thread &thread, Value buffer);
  /// Checks an access to an element.
  void touch(Thread &thread, Value buffer, int64_t offset, bool isWrite);

  /// A unit beside the threads has begun to read or write these elements. Until
  /// it ends, nothing may write them, nor read what it writes.
  void startFlight(const Thread &thread, Value buffer, int64_t first,
                   int64_t count, bool isWrite);
  void endFlight(Value buffer, int64_t first);
  /// Reports any flight that outlasts its program.
  void checkLanded(Thread &thread);

private:
  /// Orders the stretches between barriers, over all programs.
  using Time = std::pair<int64_t, uint64_t>;
  struct Touch {
    Time time = {-1, 0};
    unsigned thread = 0, pc = 0;
  };
  /// When an element was written, and in which run of the declaration. Run 0 is
  /// never.
  struct Stamp {
    Time time;
    uint32_t run;
  };
  struct Flight {
    int64_t count;
    bool isWrite;
    unsigned thread, pc;
  };
  struct Buffer {
    bool overlaps(const Buffer &other) const {
      return std::max(begin, other.begin) < std::min(end, other.end);
    }

    Operation *declare;
    /// Its bytes; none if it has no place.
    uint64_t begin, end;
    Zeroed<Stamp> stamps;
    /// For each thread: its last program, and the runs in that one.
    std::vector<std::pair<int64_t, uint32_t>> runs;
    /// The first access since a barrier, the last write, and the write to
    /// another buffer that last took its bytes.
    Touch access = {}, write = {}, overwrite = {};
    /// By their first elements, and the most elements that any has had.
    std::multimap<int64_t, Flight> flights = {};
    int64_t longestFlight = 0;
  };

  Machine &machine;
  DenseMap<Value, std::unique_ptr<Buffer>> buffers;
  /// Those touched since the last barrier, and those that hold something.
  SmallVector<Buffer *> touched, live;
};

} // namespace tile::interpreter
