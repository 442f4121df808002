// Stream-ordered memory for workspaces. Neither taking nor giving it back waits
// for the GPU, and during a capture both become nodes of the graph.

#pragma once

#include "tile/Runtime/CUDA/Device.h"

namespace tile::runtime::cuda {

/// The CUmemoryPool of the current context's GPU, which is kept until the
/// process ends. It is our own, so its settings affect nobody else.
Result<void *> getWorkspacePool();

/// Memory for what is put on a stream while this lives.
class StreamMemory {
public:
  explicit StreamMemory(Stream stream) : stream(stream) {}
  StreamMemory(const StreamMemory &) = delete;
  StreamMemory &operator=(const StreamMemory &) = delete;
  ~StreamMemory() {
    if (memory)
      release();
  }

  /// Call it once at most. `kernel` names the launch in the message.
  Status allocate(void *pool, size_t bytes, std::string_view kernel);
  void *get() const { return memory; }

private:
  void release();

  Stream stream;
  void *memory = nullptr;
};

} // namespace tile::runtime::cuda
