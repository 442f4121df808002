// Turns a call of an entry into launches.

#include "tile/Runtime/Entry.h"

using namespace tile::runtime;

Result<unsigned> EntryPlan::select(std::span<const Signature> kernels,
                                   unsigned launch, Arguments arguments,
                                   Slots &slots) const {
  Status status = Status::success();
  for (unsigned kernel : callees[launch])
    if ((status = kernels[kernel].bind(arguments, slots)).succeeded())
      return kernel;
  return status;
}

Result<std::vector<Step>> EntryPlan::expand(std::span<const Signature> kernels,
                                            Arguments arguments) const {
  Result<std::vector<Call>> calls =
      host ? host->expand(arguments)
           : std::vector<Call>{
                 {0, {}, {arguments.begin(), arguments.end()}, {}}};
  TILE_RETURN_IF_FAILED(calls.getStatus());

  std::vector<Step> steps;
  for (Call &call : *calls) {
    Slots slots;
    Result<unsigned> kernel =
        select(kernels, call.index, call.arguments, slots);
    if (kernel.failed() && host)
      return refuseLaunch(call.kernel, kernel.getMessage());
    TILE_RETURN_IF_FAILED(kernel.getStatus());
    steps.push_back({std::move(call), *kernel, std::move(slots)});
  }
  return steps;
}
