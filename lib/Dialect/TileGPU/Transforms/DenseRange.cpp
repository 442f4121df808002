// Finds the range of memory that an access fills.

#include "DenseRange.h"

#include "AxisOrder.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Support/TargetDescription.h"

namespace tile::gpu {

/// Null if the pointer passes through a region, or is made from a number.
static Value getBase(Value pointer) {
  while (isa_and_present<AdvanceOp, AlignOp>(pointer.getDefiningOp()))
    pointer = pointer.getDefiningOp()->getOperand(0);
  return pointer.getDefiningOp<AddressOp>() ? pointer : Value();
}

/// Decides that `stride` is `count`. A variant for given sizes and any strides
/// is one for row-major arguments.
static bool decideStride(Facts &facts, Value root, Expr stride, Expr count) {
  if (Facts::variesInLaunch(stride) || Facts::variesInLaunch(count))
    return false;
  if (facts.decideEqual(stride, count))
    return true;
  if (!isa<BlockArgument>(root) || !facts.getKernel().getExample() ||
      facts.getExample(stride) || !facts.canRequire(stride - count) ||
      !facts.canRequire(count - stride))
    return false;
  ArrayRef<Expr> inner = getShape(root.getType());
  for (Expr own : getStrides(root)) {
    inner = inner.drop_front();
    if (own == stride &&
        facts.simplify(product(root.getContext(), inner)) == count) {
      facts.require(stride - count);
      facts.require(count - stride);
      return true;
    }
  }
  return false;
}

FailureOr<DenseRange> findDenseRange(Facts &facts, const Owners &owners,
                                     IndexedOpInterface op, StringRef &reason) {
  auto refuse = [&](StringRef why) {
    reason = why;
    return failure();
  };
  MLIRContext *context = op->getContext();
  Type type = op.getLaneType();
  if (!isa<TileType>(type) || isa<PointerType>(getElementType(type)) ||
      NumberFormat::of(getElementType(type)).isPacked())
    return refuse("it is not a tile of whole bytes");
  if (!getMaskOperand(op)->empty())
    return refuse("it has a mask");
  facts.setAxes(getShape(type));
  DenseRange range{getBase(getPointer(op)), {}, {}, {}, {}, {}, 1};
  if (!range.base ||
      facts.getAlignment(range.base) % TargetDescription::of(op).vectorBytes)
    return refuse("its memory is not known to be aligned");

  // 1. Each condition bounds one axis, or holds for all lanes alike.
  SmallVector<Expr> exprs = facts.importExprs(op),
                    axes = getAxes(context, getRank(type)),
                    ends(getShape(type));
  for (Expr condition : llvm::drop_begin(exprs)) {
    condition = facts.simplify(condition);
    const Expr *axis = llvm::find_if(
        axes, [&](Expr one) { return !facts.variesByLane(condition + one); });
    if (!facts.variesByLane(condition))
      range.conditions.push_back(condition);
    else if (axis == axes.end())
      return refuse("a condition is not a bound of one axis");
    else
      ends[axis->getValue()] =
          min(ends[axis->getValue()], condition + *axis + 1);
  }

  // 2. Each axis steps over all the valid lanes of those inside it.
  const Layout &layout = getLayout(type);
  SmallVector<int64_t> lanes = getLanes(type),
                       part = getBlockPart(layout).getShape();
  SmallVector<Expr> origin;
  for (Layout blocks = getBlocks(layout);
       auto [factors, size] : llvm::zip_equal(blocks.getAxes(), part))
    origin.push_back(owners.spell(factors) * size);
  Expr offset = facts.simplify(exprs.front());
  range.start = facts.importPointer(getPointer(op)) +
                offset.substitute(ExprKind::Axis, origin);
  range.position = Expr::getConstant(context, 0);
  range.count = range.position + 1;
  for (int64_t axis : getAxisOrder(type, getOrder(op))) {
    auto [stride, rest] = divideTerms(offset, axes[axis]);
    if (rest.contains(axes[axis]) || facts.variesByLane(range.start))
      return refuse("its offset is not linear in each axis");
    if (lanes[axis] > 1 &&
        !decideStride(facts, getRoot(range.base), stride, range.count))
      return refuse("its lanes are not known to follow one another");
    range.position = range.position + (axes[axis] - origin[axis]) * stride;
    range.count =
        range.count *
        facts.simplify(max(min(ends[axis] - origin[axis], part[axis]), 0));
    range.capacity *= part[axis];
    if (lanes[axis] > 1)
      range.outermost = axes[axis];
  }
  return range;
}

} // namespace tile::gpu
