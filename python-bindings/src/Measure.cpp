// Times a launch, on copies of all that it writes.

#include "Program.h"

#include "tile/Runtime/CUDA/Staging.h"

#include <chrono>

namespace tile::python {

using namespace runtime;

namespace {
/// Memory on the launch's device, at the same place within 256 bytes as the
/// range that it stands in for.
struct Copy {
  ByteRange original;
  cuda::Resource memory;
  std::byte *data;
};
} // namespace

static Copy allocateLike(ByteRange range, const Destination &to) {
  constexpr size_t Alignment = cuda::Device::AllocationAlignment;
  size_t bytes = range.size() + Alignment;
  cuda::Resource memory = to.device ? take(to.device->allocate(bytes))
                                    : cuda::Resource(std::malloc(bytes), free);
  if (!memory)
    throw std::bad_alloc();
  auto start = reinterpret_cast<uintptr_t>(memory.get());
  return {range, memory,
          static_cast<std::byte *>(memory.get()) +
              (range.begin - start) % Alignment};
}

/// Points each touched view that shares a region with a written one at a copy.
static std::vector<Copy> redirect(const Signature &signature,
                                  MutableArrayRef<Argument> arguments,
                                  const Destination &to) {
  std::vector<Argument> touched;
  std::vector<ByteRange> written;
  for (auto [parameter, argument] :
       llvm::zip(signature.parameters, arguments)) {
    if (parameter.isRead || parameter.isWritten)
      touched.push_back(argument);
    if (parameter.isWritten)
      written.push_back(*std::get<View>(argument).getByteRange());
  }
  std::vector<Copy> copies;
  for (ByteRange region : cuda::getStagingRegions(touched))
    if (llvm::any_of(written,
                     [&](ByteRange range) { return range.intersects(region); }))
      copies.push_back(allocateLike(region, to));

  for (Argument &argument : arguments) {
    auto *view = std::get_if<View>(&argument);
    auto copy = llvm::find_if(copies, [&](const Copy &one) {
      return view && view->getByteRange()->intersects(one.original);
    });
    if (copy != copies.end())
      view->data = copy->data + (view->getAddress() - copy->original.begin);
  }
  return copies;
}

double measure(const PyProgram &program, Arguments given,
               const Destination &to) {
  check(program.program->compile(program.entry, given));
  std::vector<Argument> arguments(given.begin(), given.end());
  std::vector<Copy> copies = redirect(*program.signature, arguments, to);
  auto launch = [&] {
    return program.program->launch(program.entry, arguments, to.stream);
  };

  std::array<double, 9> samples;
  for (double &microseconds : samples) {
    // Each run sees the caller's data, on which its time may depend.
    for (const Copy &copy : copies) {
      const auto *from = reinterpret_cast<const void *>(copy.original.begin);
      if (to.device)
        check(to.device->copyOnDevice(copy.data, from, copy.original.size(),
                                      to.stream));
      else
        std::memcpy(copy.data, from, copy.original.size());
    }
    if (to.device) {
      microseconds = take(to.device->time(to.stream, launch));
      continue;
    }
    auto start = std::chrono::steady_clock::now();
    check(launch());
    microseconds = std::chrono::duration<double, std::micro>(
                       std::chrono::steady_clock::now() - start)
                       .count();
  }
  llvm::sort(samples);
  return samples[samples.size() / 2];
}

} // namespace tile::python
