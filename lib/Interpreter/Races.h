// The shadow of memory: who has touched each place, and whether the next access
// is ordered after them.

#pragma once

#include "Machine.h"
#include "Root.h"

#include "tile/Interpreter/AddressMap.h"

namespace tile::interpreter {

/// The last two are atomics, of which `Replace` does not read.
enum class Action : uint8_t { Read, Write, Update, Replace };

class Races {
public:
  /// The programs of a cluster take turns, and its barrier is an acquire.
  explicit Races(Machine &machine)
      : machine(machine), keepsAll(machine.getClusterSize() > 1) {}

  /// Tells of each atomic in the kernel, before it runs.
  void expectAtomic(bool acquires, bool isLocal) {
    hasAtomics = true;
    keepsAll |= acquires || isLocal;
  }

  void expectAcquires() { keepsAll = true; }

  Access getAccess(const Thread &thread, bool isLocal) const {
    return {uint64_t(machine.getProgram()), isLocal, thread.id,
            machine.ordering.getTime(), thread.pc};
  }

  /// Checks and records an access to `place`, which is all or part of
  /// `element`.
  void record(Thread &thread, const Element &element, runtime::Place place,
              Action action, bool isLocal);

private:
  /// The accesses of one kind since the last plain write, less those that a
  /// later one of them is known to follow.
  ///
  /// Under barriers and program order alone, two are enough: if they are
  /// unordered, then whatever writes next races with one of them. But an
  /// acquire may order any two and miss a third, so with those all are kept.
  struct Unordered {
    Access first, last;
    /// The start of a list in `spilled`, or 0.
    uint32_t rest;
    bool hasLocal;
  };
  struct Spilled {
    Access access;
    uint32_t next;
  };
  struct History {
    Access write;
    Unordered reads;
  };
  class Check;

  Machine &machine;
  AddressMap<History> histories;
  AddressMap<Unordered> updates;
  /// With a list of unused entries, from `unused` on.
  std::vector<Spilled> spilled{1};
  uint32_t unused = 0;
  bool hasAtomics = false, keepsAll;
};

/// Whether the scope of each of two atomics includes the other.
inline bool areInScope(Access a, Access b) {
  return a.program == b.program || (!a.isLocal && !b.isLocal);
}

} // namespace tile::interpreter
