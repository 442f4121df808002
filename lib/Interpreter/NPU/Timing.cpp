// Keeps a clock for each pipe of the running program.

#include "Timing.h"

namespace tile::interpreter {

Timing::Timing(KernelOp kernel, CycleEstimate &estimate)
    : estimate(estimate), cores(npu::Cores::of(kernel)) {
  const NPUDescription &machine = NPUDescription::of(kernel);
  estimate.cyclesPerSecond = machine.cyclesPerSecond;
  ends.assign(cores.cube ? machine.cubeCores : machine.vectorCores,
              estimate.cycles);
}

void Timing::startProgram(int64_t next) {
  if (std::exchange(step, next) != next)
    llvm::fill(ends, estimate.cycles);
  core = llvm::min_element(ends) - ends.begin();
  free.fill(ends[core]);
  done = free;
  busy = {};
}

void Timing::endProgram() {
  ends[core] = std::max(*llvm::max_element(free), *llvm::max_element(done));
  estimate.cycles = std::max(estimate.cycles, ends[core]);
  for (auto [pipe, cycles] : llvm::enumerate(busy))
    if (cycles > 0)
      estimate.busy[stringifyPipe(Pipe(pipe)).str()] +=
          cycles / double(ends.size());
}

void Timing::runScalar(double cycles) {
  for (Pipe pipe : {Pipe::S, Pipe::CubeS})
    if (cores.has(pipe)) {
      free[pipe] += cycles;
      charge(pipe, cycles);
    }
}

double Timing::issue(Pipe pipe) {
  Pipe scalar = getScalarPipe(pipe);
  charge(scalar, 1);
  return std::max(++free[scalar], free[pipe]);
}

static std::string getName(Operation *op) {
  if (auto unary = dyn_cast<npu::UnaryOp>(op))
    return stringifyEnum(unary.getKind()).str();
  if (auto binary = dyn_cast<npu::BinaryOp>(op))
    return stringifyEnum(binary.getKind()).str();
  return op->getName().stripDialect().str();
}

static std::string getPosition(Operation *op) {
  auto loc = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return loc ? (loc.getFilename().getValue() + ":" + Twine(loc.getLine())).str()
             : "";
}

void Timing::run(Operation *op, Pipe pipe, int64_t work,
                 NPUDescription::Speed speed) {
  double start = issue(pipe), cycles = double(work) / speed.perCycle;
  auto latency = double(speed.latency);
  // A scalar pipe does nothing else meanwhile.
  if (isScalar(pipe))
    cycles += std::exchange(latency, 0);
  free[pipe] = start + cycles;
  done[pipe] = std::max(done[pipe], free[pipe] + latency);
  charge(pipe, cycles);
  if (estimate.keepsTimeline && core == 0)
    estimate.timeline.push_back({getName(op), getPosition(op),
                                 stringifyPipe(pipe).str(), start, cycles});
}

double Timing::drain(Pipe pipe) { return std::max(issue(pipe), done[pipe]); }

void Timing::hold(Pipe pipe, double until) {
  free[pipe] = std::max(issue(pipe), until);
}

} // namespace tile::interpreter
