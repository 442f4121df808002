// Finds the axis and the mask of a swap.

#include "tile/Analysis/Swap.h"

namespace tile {

std::optional<int64_t> getXorMask(Expr index, int64_t axis, int64_t lanes) {
  Expr lane = Expr::getAxis(index.getContext(), axis);
  if (index == lane)
    return 0;
  if (index.contains([&](Expr part) {
        return part.getOperands().empty() && !part.asConstant() && part != lane;
      }))
    return std::nullopt;
  auto getSource = [&](int64_t at) {
    return index.evaluate([&](Expr) { return at; });
  };
  int64_t mask = getSource(0);
  if (uint64_t(mask) >= llvm::PowerOf2Ceil(lanes) ||
      llvm::any_of(llvm::seq(lanes),
                   [&](int64_t at) { return getSource(at) != (at ^ mask); }))
    return std::nullopt;
  return mask;
}

std::optional<Swap> Swap::match(GatherOp op) {
  auto type = dyn_cast<TileType>(op.getType());
  SmallVector<Expr> exprs = op.getExprList();
  if (!type || type.getShape() != op.getInput().getType().getShape() ||
      exprs.size() != type.getShape().size())
    return std::nullopt;
  std::optional<Swap> swap;
  for (auto [axis, expr] : llvm::enumerate(exprs)) {
    if (expr == Expr::getAxis(op.getContext(), int64_t(axis)))
      continue;
    std::optional<int64_t> lanes = type.getLanes(axis), mask;
    if (swap || !lanes || !(mask = getXorMask(expr, int64_t(axis), *lanes)))
      return std::nullopt;
    swap = {int64_t(axis), *mask};
  }
  return swap;
}

} // namespace tile
