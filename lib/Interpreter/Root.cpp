// Which offsets a root has, and where they lie.

#include "Root.h"

#include "tile/Runtime/IndexArithmetic.h"
#include "tile/Target/LaunchPlan.h"

namespace tile::interpreter {

runtime::ElementType getStorageType(Type element, Space space) {
  return space != Space::Global && NumberFormat::of(element).isPacked()
             ? runtime::ElementType::UI8
             : toElementType(element);
}

Root::Root(Value value, std::string name, Space space,
           const runtime::View &view)
    : value(value), name(std::move(name)), space(space),
      format(getFormat(value)), view(view) {
  if (view.empty())
    return;
  for (unsigned axis : llvm::seq(view.rank)) {
    int64_t size = view.sizes[axis], stride = view.strides[axis];
    if (size == 1 || stride == 0)
      continue;
    lowest += std::min<int64_t>((size - 1) * stride, 0);
    axes.push_back({std::abs(stride), size});
  }
  llvm::sort(axes, [](Axis a, Axis b) { return a.stride > b.stride; });

  span = 1;
  bool hasGaps = false, interleaves = false;
  for (Axis axis : llvm::reverse(axes)) {
    hasGaps |= axis.stride > span;
    interleaves |= axis.stride < span;
    span += (axis.size - 1) * axis.stride;
  }
  if (!hasGaps || interleaves)
    axes.clear();
}

bool Root::contains(int64_t offset) const {
  uint64_t rest = uint64_t(offset) - uint64_t(lowest);
  if (rest >= uint64_t(span))
    return false;
  for (Axis axis : axes) {
    if (rest / axis.stride >= uint64_t(axis.size))
      return false;
    rest %= axis.stride;
  }
  return axes.empty() || rest == 0;
}

uint64_t Root::getVisibleAddress(int64_t offset) const {
  uint64_t base =
      isa<BlockArgument>(value) ? view.getAddress() : DeclareOp::Alignment;
  return 8 * base + uint64_t(offset) * getStorageBits(view.type);
}

Pointer Pointer::advance(int64_t count, unsigned width) const {
  if (root != Raw)
    return {root, runtime::wrappingAdd(offset, count)};
  __int128 bits = __int128(count) * width + shift;
  return {Raw, runtime::wrappingAdd(offset, int64_t(bits >> 3)),
          unsigned(bits & 7)};
}

} // namespace tile::interpreter
