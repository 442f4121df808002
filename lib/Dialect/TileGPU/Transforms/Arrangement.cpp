// Arrangements of shared memory, and the cost that picks one.

#include "Arrangement.h"

#include "AxisOrder.h"
#include "Owners.h"

#include "tile/Support/Banks.h"

#include <numeric>

namespace tile::gpu {

constexpr int64_t VectorBytes = 16;

Arrangement::Arrangement(ArrayRef<int64_t> shape, Skew skew, int64_t innermost)
    : shape(shape), strides(shape.size()), skew(skew) {
  auto order = llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(shape.size())));
  moveFirst(order, [&](int64_t axis) { return axis == innermost; });
  for (int64_t axis : order) {
    strides[axis] = std::exchange(size, size * shape[axis]);
    if (axis == skew.axis)
      size += shape[axis] / skew.period * skew.elements;
  }
}

Expr Arrangement::getOffset(MLIRContext *context,
                            ArrayRef<Expr> coordinates) const {
  Expr offset = Expr::getConstant(context, 0);
  for (auto [stride, coordinate] : llvm::zip_equal(strides, coordinates))
    offset = offset + coordinate * stride;
  return skew.elements
             ? offset +
                   floorDiv(coordinates[skew.axis], skew.period) * skew.elements
             : offset;
}

int64_t Arrangement::getCost(const Layout &layout, int64_t bytes) const {
  int64_t width = 1;
  for (int64_t axis : llvm::seq<int64_t>(shape.size()))
    if (strides[axis] == 1 && shape[axis] > 1) {
      width = std::gcd(getRun(layout, axis), VectorBytes / bytes);
      if (skew.elements && axis == skew.axis)
        width = std::gcd(width, skew.period);
    }
  width = std::gcd(width, skew.elements);

  // The first access stands for all, as the others only add a constant to each
  // address.
  BankCycles cycles = countBankCycles(width * bytes, [&](int64_t lane) {
    SmallVector<int64_t> at = layout.getCoordinates({0, lane, 0, 0});
    return bytes *
           std::inner_product(at.begin(), at.end(), strides.begin(),
                              at[skew.axis] / skew.period * skew.elements);
  });
  return layout.getCount(Owner::Register) / width * (cycles.total + 1);
}

Arrangement Arrangement::choose(const Layout &from, const Layout &to,
                                int64_t bytes) {
  SmallVector<int64_t> shape = from.getShape();
  Arrangement best(shape);
  int64_t least = INT64_MAX, dense = best.size;
  auto consider = [&](const Arrangement &one) {
    if (one.size > dense + dense / 4)
      return;
    int64_t cost = one.getCost(from, bytes) + one.getCost(to, bytes);
    if (cost < least || (cost == least && one.size < best.size))
      best = one, least = cost;
  };
  auto axes = llvm::reverse(llvm::seq<int64_t>(shape.size()));
  for (int64_t innermost : axes) {
    consider(Arrangement(shape, {}, innermost));
    for (int64_t axis : axes)
      for (int64_t period = 1; shape[axis] % period == 0; period *= 2)
        for (int64_t gap = VectorBytes; gap >= std::max(bytes, BankBytes);
             gap /= 2)
          consider(Arrangement(shape, {axis, period, gap / bytes}, innermost));
  }
  return best;
}

} // namespace tile::gpu
