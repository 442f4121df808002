// The scheduler, which also finds divergence and deadlock.

#include "Machine.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"

#include "llvm/Support/xxhash.h"

namespace tile::interpreter {

constexpr size_t WarpSize = gpu::TileGPUDialect::WarpSize,
                 WarpgroupSize = gpu::WarpgroupSize;

std::string formatIndex(ArrayRef<int64_t> index) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(index, os);
  return index.size() == 1 ? text : "(" + text + ")";
}

static runtime::Dim3 unravel(int64_t number, const runtime::Dim3 &sizes) {
  return {number % sizes[0], number / sizes[0] % sizes[1],
          number / sizes[0] / sizes[1]};
}

/// Leaves out trailing axes of size 1.
static std::string formatPosition(int64_t number, const runtime::Dim3 &sizes) {
  size_t rank = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
  return formatIndex(ArrayRef(unravel(number, sizes)).take_front(rank));
}

std::string Machine::describe(int64_t number, unsigned thread) const {
  std::string text = "program " + formatPosition(number, geometry.grid);
  if (threads.size() > 1)
    text += ", thread " + formatPosition(thread, geometry.block);
  return text;
}

void Machine::suspect(const Thread &thread, Fault fault) {
  if (report)
    return;
  fault.message += ", in " + describe(program, thread.id);
  report = {getCurrent(thread).op, std::move(fault)};
}

void Machine::fail(Thread &thread, Fault fault) {
  suspect(thread, std::move(fault));
  thread.state = Thread::Failed;
}

Machine::Group Machine::getWarp(unsigned thread) {
  return threads.drop_front(thread - thread % WarpSize).take_front(WarpSize);
}

Machine::Group Machine::getWarpgroup(unsigned thread) {
  return threads.drop_front(thread - thread % WarpgroupSize)
      .take_front(WarpgroupSize);
}

void Machine::resume(unsigned rank) {
  program += int64_t(rank) - threads.front().rank;
  threads = Group(cluster).slice(rank * threads.size(), threads.size());
  ordering.resume(rank);
}

static bool waitTogether(const Thread &a, const Thread &b) {
  return a.state == Thread::Waiting && b.state == a.state && b.pc == a.pc;
}

bool Machine::meet(Group group, Scope scope) {
  if (!llvm::all_of(group,
                    [&](Thread &one) { return waitTogether(group[0], one); }) ||
      getCurrent(group[0]).scope != scope)
    return false;
  getCurrent(group[0]).collective(group);
  if (llvm::any_of(group,
                   [](Thread &one) { return one.state == Thread::Failed; }))
    return true;
  for (Thread &thread : group)
    thread.state = Thread::Ready;
  return true;
}

bool Machine::runWarp(Group warp) {
  Instruction *instructions = code.data();
  do {
    for (Thread &thread : warp) {
      if (thread.state == Thread::Paused)
        thread.state = Thread::Ready;
      while (thread.state == Thread::Ready)
        instructions[thread.pc++].action(thread);
      if (thread.state == Thread::Failed)
        return false;
    }
  } while (meet(warp, Scope::Warp));
  return true;
}

/// Every thread waits or has ended, and no collective has all of its threads.
void Machine::explainStall() {
  // A stuck warp is the cause of a stuck program, so look for one first.
  Thread *waiter = nullptr;
  for (Thread &one : cluster)
    if (one.state == Thread::Waiting &&
        (!waiter || getCurrent(one).scope < getCurrent(*waiter).scope))
      waiter = &one;
  resume(waiter->rank);
  Scope scope = getCurrent(*waiter).scope;
  Group group = scope == Scope::Warp        ? getWarp(waiter->id)
                : scope == Scope::Warpgroup ? getWarpgroup(waiter->id)
                : scope == Scope::Program   ? getJoined()
                                            : Group(cluster);
  Thread &absent = *llvm::find_if_not(
      group, [&](Thread &one) { return waitTogether(*waiter, one); });

  bool hasEnded = absent.state == Thread::Ended;
  bool isDeadlock = !hasEnded && getCurrent(absent).scope != scope;
  std::string name =
      absent.rank == waiter->rank
          ? "thread " + formatPosition(absent.id, geometry.block)
          : describe(program + absent.rank - waiter->rank, absent.id);
  fail(*waiter, {(isDeadlock ? "deadlocks: " : "is divergent: ") + name +
                     " never reaches it",
                 getCurrent(absent).op,
                 name + (hasEnded ? " has ended here" : " waits here")});
}

bool Machine::isRepeating() {
  if (std::exchange(hasChanged, false)) {
    states.clear();
    return false;
  }
  SmallVector<std::pair<Bits *, Bits>> hidden;
  for (const Thread &thread : cluster)
    if (thread.state == Thread::Paused)
      for (Slot slot : spins.at(getCurrent(thread).op).idle)
        for (Bits &cell :
             MutableArrayRef(thread.cells + slot.start, slot.lanes))
          hidden.emplace_back(&cell, std::exchange(cell, 0));
  // All cells are one array.
  llvm::hash_code hash = llvm::xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(cluster.front().cells),
               cluster.size() * numCells * sizeof(Bits)));
  for (auto [cell, bits] : hidden)
    *cell = bits;
  for (const Thread &thread : cluster)
    hash = llvm::hash_combine(hash, thread.pc, thread.state);
  return !states.insert(hash).second;
}

/// Starts at the running program, and ends at the last of its cluster.
void Machine::runCluster() {
  threads = Group(cluster).take_front(getNumThreads());
  ordering.startCluster(program, getClusterSize(), threads.size());
  hasChanged = true;
  runtime::Dim3 position = unravel(program, geometry.grid);
  for (Thread &thread : cluster) {
    llvm::copy(position, thread.cells + ProgramCells);
    thread.cells[ProgramCells] += thread.rank;
    thread.pc = 0;
    thread.state = Thread::Ready;
  }
  while (true) {
    bool hasMet = false;
    for (unsigned rank : llvm::seq<unsigned>(getClusterSize())) {
      resume(rank);
      for (unsigned first = 0; first < threads.size(); first += WarpSize)
        if (!runWarp(getWarp(first)))
          return;
      for (unsigned first = 0; first < threads.size(); first += WarpgroupSize)
        hasMet |= meet(getWarpgroup(first), Scope::Warpgroup);
      if (report)
        return;
      hasMet |= meet(getJoined(), Scope::Program);
    }
    if (hasMet || meet(cluster, Scope::Cluster))
      continue;
    if (llvm::all_of(cluster,
                     [](Thread &one) { return one.state == Thread::Ended; })) {
      for (unsigned rank : llvm::seq<unsigned>(getClusterSize())) {
        resume(rank);
        checkEnd(threads.front());
      }
      return;
    }
    for (Thread &one : threads.drop_front(getJoined().size()))
      if (one.state == Thread::Waiting &&
          getCurrent(one).scope >= Scope::Program)
        return fail(one,
                    {"is reached by a producer, which takes no part in it"});
    auto paused = llvm::find_if(
        cluster, [](Thread &one) { return one.state == Thread::Paused; });
    if (paused == cluster.end())
      return explainStall();
    if (isRepeating()) {
      resume(paused->rank);
      return fail(*paused, {"deadlocks: it waits for a change that no running "
                            "thread will make",
                            spins.at(getCurrent(*paused).op).poll,
                            "it reads memory here"});
    }
  }
}

bool Machine::enterStep() {
  if (steps.empty())
    return true;
  runtime::Dim3 position = unravel(program, geometry.grid);
  ordering.startStep(program - position[0]);
  return position[0] < steps[position[1]];
}

LogicalResult Machine::run() {
  int64_t numPrograms = 1;
  for (int64_t size : geometry.grid)
    numPrograms =
        int64_t(std::min<__int128>(__int128(numPrograms) * size, INT64_MAX));

  size_t numThreads = getNumThreads(), count = numThreads * getClusterSize(),
         total = numCells * count;
  Zeroed<Bits> cells = allocateZeroed<Bits>(total);
  Zeroed<double> errors = allocateZeroed<double>(derivesBounds ? total : 0);
  if (!cells || !errors)
    return emitError(kernel->getLoc(), "the interpreter is out of memory");
  for (size_t number : llvm::seq(count)) {
    Thread thread{&cells[number * numCells],
                  derivesBounds ? &errors[number * numCells] : nullptr,
                  unsigned(number % numThreads), unsigned(number / numThreads)};
    llvm::copy(unravel(thread.id, geometry.block), thread.cells + ThreadCells);
    for (auto [slot, bits] : constants)
      thread.set(slot, 0, bits);
    cluster.push_back(thread);
  }

  for (program = 0; program < numPrograms && !report; ++program)
    if (enterStep())
      runCluster();
  if (!report)
    return success();
  // The ops are those of a private copy, so only their locations are shown.
  auto &[op, fault] = *report;
  InFlightDiagnostic error = emitError(op->getLoc());
  error << "'" << op->getName().getStringRef() << "' " << fault.message;
  if (fault.other)
    error.attachNote(fault.other->getLoc()) << fault.note;
  return error;
}

} // namespace tile::interpreter
