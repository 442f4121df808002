// Has the driver describe memory to the copy engine.

#pragma once

#include "tile/Runtime/Plan.h"

namespace tile::runtime::cuda {

/// Fills `maps` with those of the plan, for one launch.
Status encodeTensorMaps(const KernelPlan &plan, const LaunchValues &values,
                        std::vector<TensorMap> &maps);

} // namespace tile::runtime::cuda
