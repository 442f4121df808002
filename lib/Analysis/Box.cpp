// Finds the box of an access.

#include "tile/Analysis/Box.h"

#include "tile/Analysis/ViewAccess.h"
#include "tile/Runtime/Tensor.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

/// The counterpart of runtime::checkTensor().
static SmallVector<Expr> listNeeds(Facts &facts, Value root, int64_t unitAxis,
                                   bool isWritten) {
  using namespace runtime;
  int64_t bytes = NumberFormat::of(getElementType(root.getType())).getBytes(),
          unit = TensorAlignment / bytes;
  SmallVector<Expr> needed, strides = getStrides(root);
  if (auto argument = dyn_cast<BlockArgument>(root))
    needed.push_back(isMultiple(
        getAddressSymbol(root.getContext(),
                         facts.getKernel().getArgName(argument.getArgNumber())),
        TensorAlignment));
  for (auto [axis, size, stride] :
       llvm::enumerate(getShape(root.getType()), strides)) {
    needed.append({size - 1, -size + MaxTensorSize});
    if (int64_t(axis) == unitAxis && isWritten)
      needed.push_back(isMultiple(size, unit));
    else if (int64_t(axis) != unitAxis && !facts.simplify(size).is(1))
      needed.append({isMultiple(stride, unit), stride,
                     -stride + MaxTensorStride / bytes});
  }
  return needed;
}

std::optional<Box> Box::locate(Facts &facts, Operation *op, StringRef &reason) {
  auto refuse = [&](StringRef why) { return reason = why, std::nullopt; };
  ArrayRef<Expr> shape = getAccessedView(op).getType().getShape();
  FailureOr<ViewAccess> access = ViewAccess::of(op);
  if (failed(access) || shape.size() < 2)
    return refuse("it is no matrix");
  Box box{access->root, {}, {-1, -1}, false, {}};
  auto declare = box.root.getDefiningOp<DeclareOp>();
  NumberFormat format = NumberFormat::of(getElementType(box.root.getType()));
  if ((declare && !declare.isWorkspace()) || access->coordinates.size() > 5 ||
      format.width < 8 || format.width > 64)
    return refuse("the engine does not take its rank or type");

  facts.setAxes(shape);
  for (auto [number, coordinate] :
       llvm::enumerate(facts.import(access->coordinates, access->indices))) {
    Expr start = facts.simplify(coordinate);
    for (int side : {0, 1})
      if (Expr lane =
              Expr::getAxis(op->getContext(), int64_t(shape.size()) - 2 + side);
          box.axes[side] < 0 && llvm::is_contained(start.getTerms(), lane)) {
        box.axes[side] = int64_t(number);
        start = start - lane;
        break;
      }
    // The leading axes are a batch, of which a block has one.
    box.start.push_back(start.substitute([&](Expr atom) {
      return atom.is(ExprKind::Axis) &&
                     atom.getValue() + 2 < int64_t(shape.size())
                 ? constantLike(atom, 0)
                 : Expr();
    }));
  }
  if (llvm::is_contained(box.axes, -1) ||
      llvm::any_of(box.start,
                   [&](Expr one) { return facts.variesByLane(one); }))
    return refuse("its lanes are no box of the argument");

  auto isUnit = [&](int64_t axis) {
    return facts.simplify(getStrides(box.root)[axis]).is(1);
  };
  box.isTransposed = !isUnit(box.axes[1]);
  int64_t unitAxis = box.axes[!box.isTransposed];
  if (!isUnit(unitAxis))
    return refuse("neither of its axes is known to be contiguous");
  for (Expr fact : listNeeds(facts, box.root, unitAxis, isStore(op))) {
    if (facts.prove(fact = facts.simplify(fact)))
      continue;
    // A variant that does without must not capture launches that need not.
    if (!facts.getKernel().getExample() || !facts.canRequire(fact))
      return facts.decide(fact),
             refuse("its address, sizes or strides do not suit the engine");
    box.needed.push_back(fact);
  }
  return box;
}

Expr Box::narrow(Facts &facts, Expr index) {
  return facts.getRange(index).isWithin(INT32_MIN, runtime::MaxTensorSize)
             ? index
             : max(min(index, runtime::MaxTensorSize), INT32_MIN);
}

bool Box::startsAligned(Facts &facts) const {
  int64_t bytes = NumberFormat::of(getElementType(root.getType())).getBytes();
  return facts.getDivisor(start[axes[!isTransposed]]) %
             (runtime::TensorAlignment / bytes) ==
         0;
}

bool Box::isClippedByRoot(Facts &facts, Operation *op) const {
  ViewAccess access = *ViewAccess::of(op);
  auto tile = cast<TileType>(isStore(op) ? op->getOperand(0).getType()
                                         : op->getResult(0).getType());
  MLIRContext *context = op->getContext();
  SmallVector<Expr> conditions =
                        facts.import(access.conditions, access.indices),
                    lanes = getAxes(context, tile.getRank()), at = start;
  for (auto [lane, extent] : llvm::zip_equal(lanes, tile.getShape()))
    conditions.push_back(isLess(lane, extent));
  at[axes[1]] = at[axes[1]] + lanes.pop_back_val();
  at[axes[0]] = at[axes[0]] + lanes.pop_back_val();
  facts.setAxes(toExprs(context, getLanes(tile)));
  for (auto [index, size] : llvm::zip_equal(at, getShape(root.getType()))) {
    facts.assume(index);
    facts.assume(facts.simplify(isLess(index, size)));
  }
  return llvm::all_of(conditions, [&](Expr condition) {
    return facts.prove(facts.simplify(condition));
  });
}

bool isTransposition(Operation *op) {
  auto broadcast = dyn_cast_if_present<BroadcastOp>(op);
  size_t rank = broadcast ? broadcast.getType().getRank() : 0;
  if (rank < 2)
    return false;
  auto swapped = llvm::to_vector(llvm::seq<int64_t>(rank));
  std::swap(swapped[rank - 2], swapped[rank - 1]);
  return broadcast.getResultAxes() == swapped;
}

SmallVector<LoadOp> findLoads(Value tile) {
  SmallVector<LoadOp> loads;
  llvm::SetVector<Value> values;
  values.insert(tile);
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (!op || !isa<TileType>(values[next].getType()))
      continue;
    if (auto load = dyn_cast<LoadOp>(op))
      loads.push_back(load);
    else if (isa<ElementwiseOpInterface, CastOp, BitcastOp>(op) ||
             isTransposition(op))
      values.insert_range(op->getOperands());
  }
  return loads;
}

} // namespace tile
