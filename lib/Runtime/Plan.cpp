// Evaluates launch plans on the arguments of one call.

#include "tile/Runtime/Plan.h"

#include "tile/Runtime/IndexArithmetic.h"

#include <cassert>
#include <utility>

using namespace tile::runtime;

const void *LaunchValues::locate(MachineParameter parameter) const {
  switch (parameter.kind) {
  case MachineParameter::Kind::Pointer:
    return static_cast<const void *>(
        &std::get<View>(arguments[parameter.index]).data);
  case MachineParameter::Kind::Scalar:
    return std::get<Scalar>(arguments[parameter.index]).bits.data();
  case MachineParameter::Kind::Slot:
    return &slots[parameter.index];
  case MachineParameter::Kind::ProgramBase:
    return &programBase[parameter.index];
  case MachineParameter::Kind::GridSize:
    return &grid[parameter.index];
  case MachineParameter::Kind::FailureWord:
    return static_cast<const void *>(&failureWord);
  case MachineParameter::Kind::FailureBase:
    return &failureBase;
  case MachineParameter::Kind::Workspace:
    return &workspaces[parameter.index];
  case MachineParameter::Kind::TensorMap:
    return &tensorMaps[parameter.index];
  }
  std::unreachable();
}

static Dim3 evaluateSizes(std::span<const Formula> sizes, const Slots &slots) {
  Dim3 result = {1, 1, 1};
  assert(sizes.size() <= result.size() && "a launch has three axes");
  for (unsigned axis = 0; axis < sizes.size(); ++axis)
    result[axis] = sizes[axis].evaluate(slots);
  return result;
}

static Status verifyLaunch(std::string_view kernel, const Geometry &geometry) {
  Status status = geometry.verify();
  if (status.failed())
    return refuseLaunch(kernel, status.getMessage());
  return status;
}

Result<Geometry>
KernelPlan::getGeometry(const Slots &slots,
                        const std::optional<Geometry> &requested) const {
  Geometry geometry = requested.value_or(Geometry());
  if (grid)
    geometry.grid = evaluateSizes(*grid, slots);
  if (block)
    geometry.block = *block;
  if (cluster)
    geometry.cluster = {cluster, 1, 1};
  if (dynamicBufferBytes) {
    int64_t needed = dynamicBufferBytes->evaluate(slots);
    if (geometry.sharedBytes == 0)
      geometry.sharedBytes = needed;
    if (geometry.sharedBytes < needed)
      return refuseLaunch(entry, "its dynamic buffer takes ", needed,
                          " bytes, but the launch gives ",
                          geometry.sharedBytes);
  }
  geometry.sharedBytes = wrappingAdd(geometry.sharedBytes, sharedBytes);
  TILE_RETURN_IF_FAILED(verifyLaunch(entry, geometry));
  // Before the first step writes anything.
  if (!steps.empty())
    TILE_RETURN_IF_FAILED(
        forEachStep(geometry, slots, [&](int64_t number, const Geometry &row) {
          if (row.grid[0] < 0 || row.grid[0] > geometry.grid[0])
            return refuseLaunch(entry, "expected from 0 to ", geometry.grid[0],
                                " programs in step ", number, ", found ",
                                row.grid[0]);
          return verifyLaunch(entry, row);
        }));
  return geometry;
}

static Argument evaluateOperand(const HostCall::Operand &operand,
                                Arguments arguments, const Slots &slots) {
  if (const auto *forwarded = std::get_if<HostCall::Forwarded>(&operand))
    return arguments[forwarded->index];
  if (const auto *formula = std::get_if<Formula>(&operand))
    return Scalar::index(formula->evaluate(slots));
  return std::get<Scalar>(operand);
}

static std::optional<Geometry> evaluateGeometry(const HostCall &call,
                                                const Slots &slots) {
  if (call.grid.empty() && call.block.empty() && call.cluster.empty() &&
      !call.sharedBytes)
    return std::nullopt;
  return Geometry{evaluateSizes(call.grid, slots),
                  evaluateSizes(call.block, slots),
                  evaluateSizes(call.cluster, slots),
                  call.sharedBytes ? call.sharedBytes->evaluate(slots) : 0};
}

Result<std::vector<Call>> HostPlan::expand(Arguments arguments) const {
  Slots slots;
  TILE_RETURN_IF_FAILED(signature.bind(arguments, slots));

  std::vector<Call> expanded(calls.size());
  for (unsigned i = 0; i < calls.size(); ++i) {
    Call &call = expanded[i];
    call.index = i;
    call.kernel = calls[i].kernel;
    call.arguments.reserve(calls[i].operands.size());
    for (const HostCall::Operand &operand : calls[i].operands)
      call.arguments.push_back(evaluateOperand(operand, arguments, slots));
    call.geometry = evaluateGeometry(calls[i], slots);
    if (call.geometry)
      TILE_RETURN_IF_FAILED(verifyLaunch(call.kernel, *call.geometry));
  }
  return expanded;
}
