// The cycle estimate: when each instruction would start and end.
//
// A scalar pipe issues one op a cycle, into queues of any depth. An instruction
// starts once it is issued and its pipe is free, keeps the pipe for its work,
// and ends a latency later. Only flags and barriers wait for ends. Each program
// goes to the core that is free first, and cores do not slow each other.

#pragma once

#include "tile/Dialect/TileNPU/IR/Ops.h"
#include "tile/Interpreter/CycleEstimate.h"

namespace tile::interpreter {

using npu::Pipe;

template <typename T>
struct PerPipe : std::array<T, npu::NumPipes> {
  T &operator[](Pipe pipe) { return this->data()[unsigned(pipe)]; }
  const T &operator[](Pipe pipe) const { return this->data()[unsigned(pipe)]; }
};

class Timing {
public:
  Timing(KernelOp kernel, CycleEstimate &estimate);

  /// A program starts after all of earlier steps have ended.
  void startProgram(int64_t step);
  void endProgram();

  /// An op that the scalar pipe of each core runs, in so many cycles.
  void runScalar(double cycles = 1);
  void run(Operation *op, Pipe pipe, int64_t work, NPUDescription::Speed speed);
  /// Issues a flag op or a barrier. Gives the time at which all that `pipe` has
  /// been given has ended.
  double drain(Pipe pipe);
  void hold(Pipe pipe, double until);

private:
  /// Gives the earliest start on `pipe`.
  double issue(Pipe pipe);
  void charge(Pipe pipe, double cycles) { busy[pipe] += cycles; }

  CycleEstimate &estimate;
  npu::Cores cores;
  /// When each core is free, and the one that has the running program.
  SmallVector<double> ends;
  size_t core = 0;
  int64_t step = 0;
  /// When each pipe can start another instruction, and when its last has ended.
  PerPipe<double> free = {}, done = {};
  PerPipe<double> busy = {};
};

} // namespace tile::interpreter
