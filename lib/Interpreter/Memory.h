// The memory of a launch, whose every access is checked.

#pragma once

#include "Accuracy.h"
#include "Races.h"
#include "SharedBuffers.h"

#include "tile/Interpreter/Interpreter.h"

#include <deque>

namespace tile::interpreter {

/// The number that memory with these bits holds. A bool is read as non-zero.
Bits fromMemory(Bits bits, NumberFormat format);

/// An atomic, with the slots of its operands and of its result.
struct Atomic {
  AtomicKind kind;
  bool acquires, releases, isLocal;
  Slot value, expected, result;
};

class Memory {
public:
  Memory(Machine &machine, ErrorBounds *bounds, StaticBuffers *statics)
      : machine(machine), bounds(bounds), statics(statics), races(machine) {
    for (int64_t rank = 0; rank < machine.getClusterSize(); ++rank)
      shared.emplace_back(machine);
    machine.checkEnd = [this](Thread &thread) {
      getSharedBuffers(thread).checkLanded(thread);
    };
  }

  void addArguments(KernelOp kernel, const runtime::Signature &signature,
                    runtime::Arguments arguments);
  /// Fails if the buffer is too large.
  LogicalResult addBuffer(DeclareOp declare, int64_t elements);
  SharedBuffers &getSharedBuffers(const Thread &thread) {
    return shared[thread.rank];
  }

  unsigned getNumber(Value root) const { return numbers.at(root); }
  const Root &getRoot(unsigned number) const { return roots[number]; }
  const Root &getRoot(Value root) const { return roots[getNumber(root)]; }

  /// Each tells of what the kernel may do, before it runs.
  void expect(const Atomic &atomic) {
    races.expectAtomic(atomic.acquires, atomic.isLocal);
  }
  void expectAcquires() { races.expectAcquires(); }
  void expectRawPointer(PointerType type);

  /// Where `pointer` leads, whether or not there is memory.
  runtime::Place locate(const Thread &thread, Pointer pointer,
                        unsigned width) const;
  /// The address in bits, as far as a kernel may rely on its alignment.
  uint64_t getVisibleAddress(Pointer pointer) const;
  /// The memory of `space` that holds all of `place`, if any.
  std::optional<Element> find(const Thread &thread, runtime::Place place,
                              Space space, const NumberFormat &format) const;

  /// Each moves one lane.
  void read(Thread &thread, const Element &element, Slot to, int64_t lane);
  void write(Thread &thread, const Element &element, Slot from, int64_t lane);
  void update(Thread &thread, const Element &element, const Atomic &atomic,
              int64_t lane);

private:
  /// What the atomics on an element have left since its last plain write.
  struct Updates {
    /// What an acquire of the element learns, if in scope of the last release.
    Ordering::Knowledge released = 0;
    Access lastRelease = {};
    /// Bounds a run of float additions, which may come in any order.
    std::optional<Accumulator> sum;
  };

  Root &add(Root root);
  void store(runtime::Place place, Bits bits);
  void record(Thread &thread, const Element &element, Action action,
              bool isLocal = false);

  Machine &machine;
  ErrorBounds *bounds;
  StaticBuffers *statics;
  /// For each program of a cluster.
  std::deque<SharedBuffers> shared;
  Races races;
  std::deque<Root> roots;
  DenseMap<Value, unsigned> numbers;
  std::vector<std::shared_ptr<std::byte[]>> buffers;
  AddressMap<Updates> updates;
  bool hasUpdates = false;
  /// Raw pointers may cut memory into other elements. Races are then tracked in
  /// pieces of `grain` bits, which divides the width of every element.
  bool hasRawPointers = false;
  unsigned grain = 0;
};

} // namespace tile::interpreter
