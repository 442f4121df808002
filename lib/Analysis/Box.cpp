// Finds the box of an access.

#include "tile/Analysis/Box.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Runtime/Tensor.h"

namespace tile {

/// The counterpart of runtime::checkTensor().
static SmallVector<Expr> listNeeds(Facts &facts, Value root, int64_t unitAxis,
                                   bool isWritten) {
  using namespace runtime;
  int64_t bytes = getFormat(root).getBytes(), unit = TensorAlignment / bytes;
  SmallVector<Expr> needed, strides = getStrides(root);
  if (auto argument = dyn_cast<BlockArgument>(root))
    needed.push_back(isMultiple(
        getAddressSymbol(root.getContext(),
                         facts.getKernel().getArgName(argument.getArgNumber())),
        TensorAlignment));
  for (const auto &[axis, size, stride] :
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

/// Adds to `needed` what is not proven; false if a launch could not have it.
static bool findNeeds(Facts &facts, Value root, int64_t unitAxis,
                      bool isWritten, SmallVectorImpl<Expr> &needed) {
  for (Expr fact : listNeeds(facts, root, unitAxis, isWritten)) {
    if (facts.prove(fact = facts.simplify(fact)))
      continue;
    // A variant that does without must not capture launches that need not.
    if (!facts.getKernel().getExample() || !facts.canRequire(fact))
      return facts.decide(fact), false;
    needed.push_back(fact);
  }
  return true;
}

static bool isUnit(Facts &facts, Value root, int64_t axis) {
  return facts.simplify(getStrides(root)[axis]).is(1);
}

bool canCopyBoxes(Facts &facts, Value root, int64_t axis) {
  SmallVector<Expr> needed;
  return isUnit(facts, root, axis) &&
         findNeeds(facts, root, axis, false, needed);
}

bool fillsWithZeros(LoadOp op) {
  Value fill = op.getOther() ? op.getOther() : ViewAccess::of(op)->fill;
  return !op.getMask() && (!fill || isZero(fill));
}

namespace {
/// A digit of a lane's coordinate, and the axis of the root that it runs along.
struct Digit {
  int64_t stride, size, axis;
};
} // namespace

/// Takes out of `coordinates` all that depends on `lane`. Gives its digits, the
/// fastest first; none unless each runs along an axis of its own.
static SmallVector<Digit> takeDigits(MutableArrayRef<Expr> coordinates,
                                     Expr lane, int64_t lanes) {
  SmallVector<Digit> digits;
  for (auto [axis, coordinate] : llvm::enumerate(coordinates)) {
    Expr own =
        sum(lane.getContext(),
            llvm::filter_to_vector(coordinate.getTerms(), [&](Expr term) {
              return term.contains(lane);
            }));
    if (own.is(0))
      continue;
    if (own.contains([&](Expr part) {
          return part.getOperands().empty() && !part.asConstant() &&
                 part != lane;
        }))
      return {};
    coordinate = coordinate - own;
    auto values = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t at) {
      return own.evaluate([&](Expr) { return at; });
    });
    Digit digit{llvm::find(values, 1) - values.begin(),
                *llvm::max_element(values) + 1, int64_t(axis)};
    if (digit.stride == 0 || digit.size < 2 ||
        llvm::any_of(
            llvm::seq(lanes),
            [&](int64_t at) {
              return values[at] != at / digit.stride % digit.size;
            }))
      return {};
    digits.push_back(digit);
  }
  llvm::sort(digits, [](Digit a, Digit b) { return a.stride < b.stride; });
  int64_t total = 1;
  for (Digit digit : digits)
    total *= digit.stride == total ? digit.size : 0;
  return total == lanes ? digits : SmallVector<Digit>();
}

static TileType getTile(Operation *op) {
  return dyn_cast<TileType>(isStore(op) ? op->getOperand(0).getType()
                                        : op->getResult(0).getType());
}

std::optional<Box> Box::trace(Facts &facts, Operation *op, StringRef &reason) {
  auto refuse = [&](StringRef why) { return reason = why, std::nullopt; };
  TileType tile = getTile(op);
  FailureOr<ViewAccess> access = ViewAccess::of(op);
  if (failed(access) || !tile || tile.getRank() < 2)
    return refuse("it is no matrix");
  Box box{access->root, {}, {}, false, {}, {}};
  auto declare = box.root.getDefiningOp<DeclareOp>();
  NumberFormat format = getFormat(box.root);
  if ((declare && !declare.isWorkspace()) || access->coordinates.size() > 5 ||
      format.width < 8 || format.width > 64)
    return refuse("the engine does not take its rank or type");

  // The leading axes are a batch, of which a block has one.
  constexpr int64_t MostLanes = 4096, FirstBlock = 64;
  int64_t first = int64_t(tile.getRank()) - 2;
  SmallVector<int64_t> lanes(tile.getRank(), 1);
  for (int64_t axis : {first, first + 1}) {
    int64_t own = tile.getLanes(axis).value_or(0);
    lanes[axis] =
        own > 1 && own <= MostLanes && countLanes(tile) ? own : FirstBlock;
  }
  facts.setAxes(toExprs(op->getContext(), lanes));
  for (Expr coordinate : facts.import(access->coordinates, access->indices))
    box.start.push_back(facts.simplify(coordinate));
  std::array<SmallVector<Digit>, 2> digits;
  llvm::SmallDenseSet<int64_t> used;
  for (int64_t side : {0, 1}) {
    digits[side] =
        takeDigits(box.start, Expr::getAxis(op->getContext(), first + side),
                   lanes[first + side]);
    if (digits[side].empty() || llvm::any_of(digits[side], [&](Digit digit) {
          return !used.insert(digit.axis).second;
        }))
      return refuse("its lanes are no box of the argument");
    box.axes[side] = digits[side].front().axis;
  }
  if (llvm::any_of(box.start,
                   [&](Expr one) { return facts.variesByLane(one); }))
    return refuse("its lanes are no box of the argument");

  auto isRun = [&](int side) {
    return digits[side].size() == 1 && isUnit(facts, box.root, box.axes[side]);
  };
  box.isTransposed = !isRun(1);
  if (!isRun(!box.isTransposed))
    return refuse("neither of its axes is known to be contiguous");
  ArrayRef<Digit> rows = digits[box.isTransposed];
  for (auto [inner, outer] : llvm::zip(rows, rows.drop_front()))
    box.wraps.append({inner.size, outer.axis});
  return box;
}

std::optional<Box> Box::locate(Facts &facts, Operation *op, StringRef &reason) {
  std::optional<Box> box = trace(facts, op, reason);
  if (box && !findNeeds(facts, box->root, box->axes[!box->isTransposed],
                        isStore(op), box->needed))
    box.reset(),
        reason = "its address, sizes or strides do not suit the engine";
  return box;
}

Expr Box::narrow(Facts &facts, Expr index) {
  return facts.getRange(index).isWithin(INT32_MIN, runtime::MaxTensorSize)
             ? index
             : max(min(index, runtime::MaxTensorSize), INT32_MIN);
}

bool Box::startsAligned(Facts &facts) const {
  int64_t bytes = getFormat(root).getBytes();
  return facts.getDivisor(start[axes[!isTransposed]]) %
             (runtime::TensorAlignment / bytes) ==
         0;
}

bool Box::isClippedByRoot(Facts &facts, Operation *op) const {
  ViewAccess access = *ViewAccess::of(op);
  TileType tile = getTile(op);
  MLIRContext *context = op->getContext();
  SmallVector<Expr> conditions =
      facts.import(access.conditions, access.indices);
  for (auto [lane, extent] :
       llvm::zip_equal(getAxes(context, tile.getRank()), tile.getShape()))
    conditions.push_back(isLess(lane, extent));
  facts.setAxes(toExprs(context, getLanes(tile)));
  auto simplify = [&](Expr expr) { return facts.simplify(expr); };
  SmallVector<Expr> at = llvm::map_to_vector(
      facts.import(access.coordinates, access.indices), simplify);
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
  return llvm::all_of(llvm::seq(rank),
                      [&, axes = broadcast.getResultAxes()](size_t axis) {
                        // An axis of one lane is mapped to none.
                        return axes.size() == rank &&
                               (axes[axis] == swapped[axis] ||
                                (axis < rank - 2 && axes[axis] < 0 &&
                                 broadcast.getType().getShape()[axis].is(1)));
                      });
}

SmallVector<LoadOp> findLoads(Value tile) {
  SmallVector<LoadOp> loads;
  forEachSource(tile, [&](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op))
      loads.push_back(load);
    return isa<ElementwiseOpInterface, CastOp, BitcastOp>(op) ||
           isTransposition(op);
  });
  return loads;
}

bool loadsBoxes(Facts &facts, DotOp op) {
  for (Value operand : {op.getLhs(), op.getRhs()})
    for (LoadOp load : findLoads(operand))
      if (StringRef reason; !Box::locate(facts, load, reason))
        return false;
  return true;
}

} // namespace tile
