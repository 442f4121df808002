// The blocks of a step that has a dot.

#include "BlockPlanner.h"
#include "DotBlocks.h"

namespace tile {

bool BlockPlanner::chooseForMatrixUnit() {
  auto dots = llvm::filter_to_vector(
      demand.getNeeds(), [](const Need &need) { return isa<DotOp>(need.op); });
  auto op = cast<DotOp>(dots.front().op);
  auto at =
      llvm::map_to_vector(ArrayRef(dots.front().map.at).take_back(2),
                          [&](Expr one) { return demand.getFreeAxis(one); });
  if (dots.size() > 1 || !dots.front().map.shape.empty() ||
      !hasDotBlocks(facts, op) || llvm::is_contained(at, -1) ||
      facts.decide(op.getLhs().getType().getShape().back() * 8 -
                   chooseDotDepth(op) - 1) == false)
    return false;
  auto apply = [&](DotBlock block) {
    for (auto [axis, size] :
         llvm::zip_equal(at, std::array{block.rows, block.columns}))
      lanes[axis] = double(plan.blocks[axis] = size);
    return product(kernel.getContext(), countBlocks(demand, plan));
  };
  apply(chooseDotBlock(facts, op, {INT64_MAX, INT64_MAX}, apply));
  return true;
}

void BlockPlanner::chooseSquare() {
  auto side = int64_t(llvm::bit_floor(
      uint64_t(std::sqrt(double(target.preferredDotElements)))));
  auto rank = int64_t(extents.size());
  for (int64_t axis : {rank - 1, rank - 2})
    if (axis >= 0)
      give(axis, axis == rank - 1 ? target.preferredDotElements / side : side);
}

} // namespace tile
