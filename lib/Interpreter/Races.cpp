// Races among programs, threads, lanes and the iterations of parallel loops,
// and reads of what nobody has written.

#include "Races.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

static StringRef getVerb(Action action) {
  return action == Action::Read    ? "reads"
         : action == Action::Write ? "writes"
                                   : "updates";
}

/// One access against the history of its place.
class Races::Check {
public:
  Check(Races &races, Thread &thread, const Element &element, Action action,
        bool isLocal)
      : races(races), machine(races.machine), thread(thread), element(element),
        action(action), now(races.getAccess(thread, isLocal)) {}

  void run(runtime::Place place) {
    History &history = races.histories.getOrCreate(place);
    Unordered none = {};
    Unordered &updates =
        races.hasAtomics ? races.updates.getOrCreate(place) : none;
    bool isInitialized = exists(history.write) || exists(updates.first);
    if (meetsOwnLane(history.write) ||
        racesWith(history.write, Action::Write) ||
        (action != Action::Read && racesWith(history.reads, Action::Read)) ||
        racesWith(updates, Action::Update))
      return;

    if (action == Action::Write) {
      history.write = now;
      clear(history.reads);
      clear(updates);
    } else {
      keep(action == Action::Read ? history.reads : updates);
    }

    // If a barrier is missing, the write that this read wants is yet to come.
    if (!element.root.startsInitialized && !isInitialized &&
        (action == Action::Read || action == Action::Update))
      machine.suspect(thread,
                      {"reads uninitialized memory at " + describeElement(),
                       element.root.value.getDefiningOp(), "declared here"});
  }

private:
  bool isAtomic() const { return action >= Action::Update; }

  /// Each program has buffers of its own, though here they take turns in one.
  bool exists(Access access) const {
    return access.pc && (element.root.space == Space::Global ||
                         access.program == now.program);
  }

  /// The parallel loop in another iteration of which `earlier` came, if any. A
  /// buffer on chip that the loop declares belongs to one iteration.
  Operation *getParallelLoop(Access earlier) const {
    Operation *loop = machine.ordering.getParallelLoop(thread.id, earlier);
    return loop && (element.root.space == Space::Global ||
                    !loop->isAncestor(element.root.value.getDefiningOp()))
               ? loop
               : nullptr;
  }

  std::string describeElement() const {
    return llvm::formatv("offset {0} of {1}", element.offset,
                         element.root.name);
  }

  bool report(Fault fault) {
    machine.dropSuspicion();
    machine.fail(thread, std::move(fault));
    return true;
  }

  /// The clock moves before each store, so only its own lanes share its time.
  bool meetsOwnLane(Access write) {
    return action == Action::Write && write.pc && write.time == now.time &&
           write.program == now.program &&
           report({"races with itself, as two of its lanes write " +
                   describeElement()});
  }

  bool racesWith(Access earlier, Action earlierAction) {
    if (!exists(earlier) || (isAtomic() && earlierAction == Action::Update &&
                             areInScope(now, earlier)))
      return false;
    bool isIteration = getParallelLoop(earlier);
    if (!isIteration && machine.ordering.follows(thread.id, earlier))
      return false;
    bool isThread = !isIteration && earlier.program == now.program;
    return report({llvm::formatv("races with another {0} as it {1} {2}",
                                 isIteration ? "iteration of a parallel loop"
                                 : isThread  ? "thread"
                                             : "program",
                                 getVerb(action), describeElement()),
                   machine.code[earlier.pc - 1].op,
                   llvm::formatv("{0} {1} it here{2}",
                                 isIteration ? "an earlier iteration"
                                             : machine.describe(earlier.program,
                                                                earlier.thread),
                                 getVerb(earlierAction),
                                 isThread ? ", with no barrier between" : "")});
  }

  bool racesWith(const Unordered &set, Action earlierAction) {
    if (!set.first.pc)
      return false;
    if (racesWith(set.first, earlierAction) ||
        racesWith(set.last, earlierAction))
      return true;
    // Spares a counter that all programs update a search at each step.
    if (isAtomic() && earlierAction == Action::Update &&
        (element.root.space != Space::Global ||
         (!now.isLocal && !set.hasLocal)))
      return false;
    for (uint32_t at = set.rest; at; at = races.spilled[at].next)
      if (racesWith(races.spilled[at].access, earlierAction))
        return true;
    return false;
  }

  /// Whether all that follows this access also follows `earlier`, and all that
  /// is in its scope is in that one's.
  bool supersedes(Access earlier) const {
    return !exists(earlier) || machine.ordering.isOfEarlierStep(earlier) ||
           (machine.ordering.followsInProgram(thread.id, earlier) &&
            now.isLocal >= earlier.isLocal && !getParallelLoop(earlier));
  }

  void keep(Unordered &set) {
    // On chip, all that came before a barrier goes at once.
    if (set.rest && element.root.space != Space::Global &&
        (!exists(set.last) ||
         set.last.time < machine.ordering.getBarrierTime()))
      releaseRest(set);
    set.hasLocal |= now.isLocal;
    if (supersedes(set.first)) {
      set.first = now;
      return;
    }
    if (races.keepsAll && !supersedes(set.last)) {
      uint32_t at = races.unused ? races.unused : races.spilled.size();
      if (!races.unused)
        races.spilled.emplace_back();
      races.unused = races.spilled[at].next;
      races.spilled[at] = {set.last, std::exchange(set.rest, at)};
    }
    set.last = now;
  }

  void releaseRest(Unordered &set) {
    while (uint32_t at = set.rest)
      set.rest = std::exchange(races.spilled[at].next,
                               std::exchange(races.unused, at));
  }

  void clear(Unordered &set) {
    releaseRest(set);
    set = {};
  }

  Races &races;
  Machine &machine;
  Thread &thread;
  const Element &element;
  Action action;
  Access now;
};

void Races::record(Thread &thread, const Element &element, runtime::Place place,
                   Action action, bool isLocal) {
  Check(*this, thread, element, action, isLocal).run(place);
}

} // namespace tile::interpreter
