// Sorts axes.

#include "AxisOrder.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <functional>

namespace tile::gpu {

size_t moveFirst(SmallVectorImpl<int64_t> &axes,
                 function_ref<bool(int64_t)> isFirst) {
  SmallVector<int64_t> rest =
      llvm::filter_to_vector(axes, std::not_fn(isFirst));
  llvm::erase_if(axes, std::not_fn(isFirst));
  axes.append(rest);
  return axes.size() - rest.size();
}

SmallVector<int64_t> getAxisOrder(Type lanes, DenseI64ArrayAttr stated) {
  SmallVector<int64_t> shape = getLanes(lanes);
  auto order = llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(shape.size())));
  if (stated)
    order.assign(stated.asArrayRef().begin(), stated.asArrayRef().end());
  moveFirst(order, [&](int64_t axis) { return shape[axis] > 1; });
  return order;
}

} // namespace tile::gpu
