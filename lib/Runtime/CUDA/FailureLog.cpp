// The word in which asserts leave their codes, and the message of each code.

#include "FailureLog.h"

#include "Driver.h"

#include <algorithm>
#include <map>

using namespace tile::runtime;
using namespace tile::runtime::cuda;

std::shared_ptr<FailureLog> FailureLog::of(const Device &device) {
  static std::mutex guard;
  // Never destroyed, as static objects may synchronize when they are.
  static auto &logs = *new std::map<void *, std::weak_ptr<FailureLog>>;
  std::scoped_lock lock(guard);
  std::weak_ptr<FailureLog> &known = logs[device.getContext()];
  std::shared_ptr<FailureLog> log = known.lock();
  if (!log)
    known = log = std::make_shared<FailureLog>();
  return log;
}

static Result<Resource> allocateWord(const Device &device) {
  const Driver &driver = Driver::get();
  ContextScope scope(device);
  // A first launch may come during a graph capture.
  RelaxedCapture relaxed;
  void *memory = nullptr;
  Code code =
      driver.memHostAlloc(&memory, sizeof(uint64_t), HostMemory::DeviceMap);
  TILE_RETURN_IF_FAILED(driver.check(code, "allocate memory for asserts"));
  *static_cast<uint64_t *>(memory) = 0;
  return adopt(device, memory, driver.memFreeHost);
}

Result<int64_t> FailureLog::add(const Device &device,
                                const std::vector<std::string> &added) {
  std::scoped_lock lock(mutex);
  if (!memory) {
    Result<Resource> allocated = allocateWord(device);
    TILE_RETURN_IF_FAILED(allocated.getStatus());
    memory = *allocated;
    word = static_cast<uint64_t *>(memory.get());
  }
  // The variants of a kernel mostly have the same messages.
  int64_t position =
      std::ranges::search(messages, added).begin() - messages.begin();
  if (size_t(position) == messages.size())
    messages.insert(messages.end(), added.begin(), added.end());
  return position + 1;
}

Status FailureLog::take() {
  uint64_t *address = word.load();
  if (!address || !std::atomic_ref(*address).load())
    return Status::success();
  std::scoped_lock lock(mutex);
  uint64_t code = std::atomic_ref(*address).exchange(0);
  if (code == 0)
    return Status::success();
  return Status::error(code <= messages.size() ? messages[code - 1]
                                               : "an unknown assert fails");
}
