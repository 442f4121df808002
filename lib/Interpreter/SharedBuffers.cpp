// Races between buffers that overlap, and reads of what a buffer has lost.

#include "SharedBuffers.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

LogicalResult SharedBuffers::add(DeclareOp declare, int64_t elements) {
  uint64_t begin = declare.getAt().value_or(0);
  uint64_t bytes = declare.getAt() ? declare.getBytes().value_or(0) : 0;
  buffers[declare] = std::make_unique<Buffer>(Buffer{
      declare, begin, begin + bytes, allocateZeroed<Stamp>(elements),
      std::vector<std::pair<int64_t, uint32_t>>(machine.getNumThreads())});
  return success(buffers[declare]->stamps != nullptr);
}

void SharedBuffers::declare(const Thread &thread, Value buffer) {
  auto &[program, count] = buffers.at(buffer)->runs[thread.id];
  count = program == machine.getProgram() ? count + 1 : 1;
  program = machine.getProgram();
}

void SharedBuffers::startFlight(const Thread &thread, Value buffer,
                                int64_t first, int64_t count, bool isWrite) {
  Buffer &own = *buffers.at(buffer);
  own.flights.emplace(first, Flight{count, isWrite, thread.id, thread.pc});
  own.longestFlight = std::max(own.longestFlight, count);
}

void SharedBuffers::endFlight(Value buffer, int64_t first) {
  auto &flights = buffers.at(buffer)->flights;
  if (auto found = flights.lower_bound(first);
      found != flights.end() && found->first == first)
    flights.erase(found);
}

void SharedBuffers::checkLanded(Thread &thread) {
  const Flight *earliest = nullptr;
  for (auto &buffer : llvm::make_second_range(buffers))
    for (const Flight &flight : llvm::make_second_range(buffer->flights))
      if (!earliest || flight.pc < earliest->pc)
        earliest = &flight;
  if (!earliest)
    return;
  Thread starter = thread;
  starter.id = earliest->thread;
  starter.pc = earliest->pc;
  machine.suspect(starter, {"is never waited for"});
}

void SharedBuffers::touch(Thread &thread, Value buffer, int64_t offset,
                          bool isWrite) {
  Buffer &own = *buffers.at(buffer);
  Touch now{{machine.getProgram(), machine.ordering.getBarrierTime()},
            thread.id,
            thread.pc};
  auto getOp = [&](Touch touch) { return machine.code[touch.pc - 1].op; };
  for (const auto &[first, flight] :
       llvm::make_range(own.flights.upper_bound(offset - own.longestFlight),
                        own.flights.upper_bound(offset)))
    if ((isWrite || flight.isWrite) && offset < first + flight.count) {
      machine.dropSuspicion();
      return machine.fail(
          thread, {llvm::formatv(
                       "{0} offset {1} of a shared buffer before the wait for "
                       "an op that {2} it",
                       isWrite ? "writes" : "reads", offset,
                       flight.isWrite ? "writes" : "reads"),
                   machine.code[flight.pc - 1].op, "that op starts here"});
    }
  // Only the first access after a barrier needs to look at the other buffers.
  if (own.access.time != now.time) {
    own.access = now;
    llvm::erase_if(touched, [&](Buffer *other) {
      return other == &own || other->access.time != now.time;
    });
    for (Buffer *other : touched)
      if (other->overlaps(own)) {
        machine.dropSuspicion();
        return machine.fail(
            thread,
            {"races with an access to another shared buffer in the same bytes",
             getOp(other->access),
             machine.describe(now.time.first, other->access.thread) +
                 " touches that buffer here, with no barrier between"});
      }
    touched.push_back(&own);
  }

  Stamp &stamp = own.stamps[offset];
  uint32_t run = own.runs[thread.id].second;
  if (isWrite) {
    stamp = {now.time, run};
    if (std::exchange(own.write, now).time == now.time)
      return;
    llvm::erase_if(live, [&](Buffer *other) {
      if (other != &own && other->overlaps(own))
        other->overwrite = now;
      return other == &own || other->overlaps(own);
    });
    if (own.begin != own.end)
      live.push_back(&own);
    return;
  }
  // Memory reports what this program has never written.
  if (!stamp.run || stamp.time.first != now.time.first)
    return;
  if (stamp.time < own.overwrite.time)
    machine.suspect(thread,
                    {llvm::formatv("reads offset {0} of a shared buffer, whose "
                                   "bytes another buffer has taken",
                                   offset),
                     getOp(own.overwrite), "that buffer is written here"});
  else if (stamp.run < run)
    machine.suspect(thread,
                    {llvm::formatv("reads offset {0} of a shared buffer, last "
                                   "written before its declaration ran again",
                                   offset),
                     own.declare, "declared here"});
}

} // namespace tile::interpreter
