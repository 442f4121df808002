// The state of one resumable thread, and the instructions that it runs.

#pragma once

#include "tile/Support/Number.h"

#include "llvm/ADT/FunctionExtras.h"

namespace tile::interpreter {

/// Where each thread keeps a number, a pointer or a row-major tile. With a step
/// of 0 all lanes share one cell, so a number can stand for any tile. The
/// default slot is the constant 0.
struct Slot {
  size_t locate(int64_t lane) const { return start + lane * step; }

  uint32_t start = 0, step = 0, lanes = 1;
};

/// The cells after the constant 0 hold `program.x` to `thread.z`.
constexpr uint32_t ProgramCells = 1, ThreadCells = 4, NumFixedCells = 7;

/// A program of a block-level kernel is one thread.
struct Thread {
  enum State : uint8_t {
    Ready,
    Paused,  ///< It has looped for a while, and lets the others run.
    Waiting, ///< For the others to reach its collective instruction.
    Ended,
    Failed,
  };

  Bits get(Slot slot, int64_t lane = 0) const {
    return cells[slot.locate(lane)];
  }
  double getError(Slot slot, int64_t lane = 0) const {
    return errors ? errors[slot.locate(lane)] : 0;
  }
  void set(Slot slot, int64_t lane, Bits bits, double error = 0) const {
    cells[slot.locate(lane)] = bits;
    if (errors)
      errors[slot.locate(lane)] = error;
  }
  void copy(Slot to, int64_t toLane, Slot from, int64_t fromLane) const {
    set(to, toLane, get(from, fromLane), getError(from, fromLane));
  }
  /// Copies every lane from a slot of `owner`.
  void copy(Slot to, const Thread &owner, Slot from) const {
    for (int64_t lane = 0; lane < to.lanes; ++lane)
      set(to, lane, owner.get(from, lane), owner.getError(from, lane));
  }

  Bits *cells = nullptr;
  /// The error bound of each cell, if the run derives them; see Accuracy.h.
  double *errors = nullptr;
  unsigned id = 0;
  /// The place of its program in the cluster.
  unsigned rank = 0;
  /// The instruction after the one that runs, waits or has failed.
  unsigned pc = 0;
  /// Iterations of `tile.while` so far, which time the pauses.
  unsigned iterations = 0;
  State state = Ready;
};

/// The threads that must reach a collective instruction together.
enum class Scope : uint8_t { Warp, Warpgroup, Program, Cluster };

struct Instruction {
  using Action = llvm::unique_function<void(Thread &)>;
  using Collective = llvm::unique_function<void(MutableArrayRef<Thread>)>;

  Action action;
  Operation *op;
  /// Runs once, when all threads of the scope wait here.
  Collective collective = nullptr;
  Scope scope = Scope::Program;
};

} // namespace tile::interpreter
