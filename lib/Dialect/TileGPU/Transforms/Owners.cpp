// Layouts as one thread sees them.

#include "Owners.h"

#include "tile/Analysis/Digits.h"
#include "tile/Analysis/Swap.h"

namespace tile::gpu {

static Layout select(const Layout &layout, bool wantsBlocks) {
  auto filter = [&](ArrayRef<Factor> factors) -> Layout::Factors {
    return llvm::filter_to_vector<4>(factors, [&](const Factor &factor) {
      return (factor.owner == Owner::Block) == wantsBlocks;
    });
  };
  return Layout(llvm::map_to_vector(layout.getAxes(), filter),
                filter(layout.getReplicas()));
}

Layout getBlocks(const Layout &layout) { return select(layout, true); }
Layout getBlockPart(const Layout &layout) { return select(layout, false); }

const Layout &getLayout(Type tile) {
  return cast<LayoutAttr>(cast<TileType>(tile).getLayout()).getValue();
}

Type withLayout(Type type, const Layout &layout) {
  auto tile = cast<TileType>(type);
  return TileType::get(tile.getContext(), tile.getElementType(),
                       tile.getShape(), tile.getPadding(),
                       LayoutAttr::get(tile.getContext(), layout));
}

int64_t getRun(const Layout &layout, int64_t axis) {
  ArrayRef<Factor> factors = layout.getAxes()[axis];
  return !factors.empty() && factors.back().owner == Owner::Register
             ? factors.back().size
             : 1;
}

std::optional<SmallVector<int64_t>>
getXorMasks(GatherOp op, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  if (from != to)
    return std::nullopt;
  SmallVector<int64_t> masks;
  for (auto [extent, index] : llvm::zip(from, op.getExprList())) {
    std::optional<int64_t> mask =
        getXorMask(index, int64_t(masks.size()), extent);
    if (!mask)
      return std::nullopt;
    masks.push_back(*mask);
  }
  return masks;
}

Owners::Owners(KernelOp kernel)
    : threads(int64_t(*kernel.getWarps()) * WarpSize),
      blocks(int64_t(kernel.getCluster().value_or(1))),
      thread(BuiltinSymbol{Builtin::Thread}.get(kernel.getContext())),
      block(mod(BuiltinSymbol{Builtin::Program}.get(kernel.getContext()),
                blocks)) {}

Expr Owners::spell(ArrayRef<Factor> factors, Expr local) const {
  // As digits of the thread's number, a warp and its lanes merge.
  Layout::Factors digits(factors);
  int64_t registers = 1;
  for (Factor &factor : llvm::reverse(digits))
    if (factor.owner == Owner::Warp)
      factor = {Owner::Lane, factor.size, factor.stride * WarpSize};
    else if (factor.owner == Owner::Register)
      factor.stride = std::exchange(registers, registers * factor.size);

  return spellDigits(
      thread.getContext(), Layout(digits).getAxes().front(), [&](Owner owner) {
        return owner == Owner::Register ? std::pair(local, registers)
               : owner == Owner::Block  ? std::pair(block, blocks)
                                        : std::pair(thread, threads);
      });
}

SmallVector<Expr> Owners::getCoordinates(const Layout &layout) const {
  return llvm::map_to_vector(llvm::seq(layout.getRank()), [&](unsigned axis) {
    return spell(layout.getAxes()[axis],
                 Expr::getAxis(thread.getContext(), axis));
  });
}

void Owners::requireFirst(ArrayRef<Factor> replicas,
                          SmallVectorImpl<Expr> &conditions) const {
  // A layout sorts its replicas, so that neighbouring digits merge.
  if (!replicas.empty())
    conditions.push_back(-spell(Layout({}, replicas).getReplicas()));
}

} // namespace tile::gpu
