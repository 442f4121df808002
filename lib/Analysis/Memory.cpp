// Aliasing and vector width.

#include "tile/Analysis/Memory.h"

#include "tile/Analysis/ViewAccess.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

Expr getDistinctness(KernelOp kernel, Value a, Value b) {
  MLIRContext *context = kernel.getContext();
  if (!a || !b || a == b)
    return Expr::getConstant(context, -1);
  auto first = dyn_cast<BlockArgument>(a), second = dyn_cast<BlockArgument>(b);
  auto getBytes = [](Value root) { return getFormat(root).getBytes(); };
  bool areViews = isa<ViewType>(a.getType()) && isa<ViewType>(b.getType());
  if (!first || !second || getBytes(a) != getBytes(b) ||
      (areViews && getRank(a.getType()) != getRank(b.getType())))
    return Expr::getConstant(context, 0);
  return isDifferent(
      getAddressSymbol(context, kernel.getArgName(first.getArgNumber())),
      getAddressSymbol(context, kernel.getArgName(second.getArgNumber())));
}

LogicalResult findAccesses(Value root, SmallVectorImpl<Operation *> &accesses) {
  for (SmallVector<Value> pending = {root}; !pending.empty();)
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (auto let = dyn_cast<LetOp>(user))
        pending.push_back(let.getBody().getArgument(use.getOperandNumber()));
      else if (isa<ViewOpInterface, AddressOp, AlignOp, AdvanceOp>(user))
        pending.push_back(user->getResult(0));
      else if (isa<ViewType>(use.get().getType()) ||
               isa<ReadOp, WriteOp, AtomicOp>(user) ||
               hasEffect<MemoryEffects::Read>(user, use.get()) ||
               hasEffect<MemoryEffects::Write>(user, use.get()))
        accesses.push_back(user);
      else
        return failure();
    }
  return success();
}

TypedValue<PointerType> getPointer(Operation *op) {
  return cast<TypedValue<PointerType>>(op->getOperand(isStore(op) ? 1 : 0));
}

bool isRepeatedAlong(Value tile, unsigned axis, int fuel) {
  Operation *op = tile.getDefiningOp();
  if (!isa<TileType>(tile.getType()) || isa_and_present<ConstantOp>(op))
    return true;
  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op))
    return !llvm::is_contained(broadcast.getResultAxes(), int64_t(axis));
  auto index = dyn_cast_if_present<IndexOp>(op);
  return fuel > 0 &&
         (index
              ? !index.getExpr().contains(Expr::getAxis(op->getContext(), axis))
              : isa_and_present<ElementwiseOpInterface, CastOp>(op)) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isRepeatedAlong(operand, axis, fuel - 1);
         });
}

/// Whether each run of `width` lanes is contiguous, aligned, and valid as one.
static bool isVector(Facts &facts, IndexedOpInterface op, unsigned axis,
                     int64_t width) {
  // The axis becomes the number of a run, and a new last axis the place in it.
  MLIRContext *context = op->getContext();
  SmallVector<int64_t> extents = getLanes(op.getLaneType());
  SmallVector<Expr> coordinates = getAxes(context, extents.size());
  Expr place = Expr::getAxis(context, int64_t(extents.size()));
  coordinates[axis] = coordinates[axis] * width + place;
  extents[axis] /= width;
  extents.push_back(width);
  facts.setAxes(toExprs(context, extents));

  auto isSharedByRun = [&](Expr expr) {
    return !expr.contains([&](Expr part) {
      return part == place || (part.is(ExprKind::Variable) &&
                               !isRepeatedAlong(facts.getValue(part), axis));
    });
  };
  SmallVector<Expr> exprs = facts.importExprs(op);
  for (Expr &expr : exprs)
    expr = expr.substitute(ExprKind::Axis, coordinates);
  Expr start = facts.simplify(exprs.front()) - place;
  return isSharedByRun(start) && facts.getDivisor(start) % width == 0 &&
         llvm::all_of(llvm::drop_begin(exprs), [&](Expr condition) {
           return isSharedByRun(facts.simplifyCondition(condition));
         });
}

int64_t getVectorWidth(Facts &facts, IndexedOpInterface op, unsigned axis,
                       int64_t maxBytes) {
  if (isa<AtomicOp>(op))
    return 1;
  Type type = op.getLaneType();
  int64_t bytes = NumberFormat::of(getElementType(type)).getBytes();
  int64_t alignment = facts.getAlignment(getPointer(op));
  int64_t width = std::max<int64_t>(maxBytes / bytes, 1);
  while (width > 1 && (getLanes(type)[axis] % width != 0 ||
                       alignment % (width * bytes) != 0 ||
                       !isVector(facts, op, axis, width)))
    width /= 2;
  return width;
}

bool readsAllLanes(Facts &facts, LoadOp op) {
  FailureOr<ViewAccess> access = ViewAccess::of(op);
  if (op.getMask() || op.getOther() || failed(access))
    return false;
  SmallVector<Expr> conditions =
      facts.import(access->conditions, access->indices);
  facts.setAxes(getShape(op.getType()));
  return llvm::all_of(conditions, [&](Expr condition) {
    return facts.prove(facts.simplify(condition));
  });
}

/// Whether a read of one element of `root` may take the whole aligned run of
/// `width` around it: such runs make up the argument, and nothing writes it.
static bool canReadAround(Facts &facts, Value root, int64_t width) {
  if (!isa_and_present<BlockArgument>(root) || !isa<ViewType>(root.getType()) ||
      getFormat(root).isPacked())
    return false;
  int numUnits = 0;
  for (auto [stride, size] :
       llvm::zip_equal(getStrides(root), getShape(root.getType()))) {
    bool isUnit = facts.simplify(stride).is(1);
    numUnits += isUnit;
    if (!facts.simplify(size).is(1) &&
        facts.getDivisor(facts.simplify(isUnit ? size : stride)) % width != 0)
      return false;
    if (isUnit && facts.simplify(size).is(1))
      --numUnits;
  }
  KernelOp kernel = facts.getKernel();
  int64_t bytes = getFormat(root).getBytes();
  Expr address = getAddressSymbol(
      root.getContext(),
      kernel.getArgName(cast<BlockArgument>(root).getArgNumber()));
  return numUnits == 1 && facts.getDivisor(address) % (width * bytes) == 0 &&
         !kernel
              .walk([&](Operation *op) {
                bool isSafe = !isa<AsmOp>(op) || isPure(op);
                if (isStore(op))
                  isSafe =
                      facts.decide(getDistinctness(
                          kernel, root, getRoot(op->getOperand(1)))) == true;
                return WalkResult(success(isSafe));
              })
              .wasInterrupted();
}

SharedVectors findSharedVectors(Facts &facts, ReadOp op,
                                function_ref<Expr(int64_t)> getOffset) {
  constexpr int64_t WordBytes = 4;
  int64_t count = countLanes(op.getType()).value_or(1),
          size = getFormat(op).getBytes(),
          widest = std::min(TargetDescription::of(op).vectorBytes,
                            facts.getAlignment(op.getPointer()));
  // The other taps of a window may want the rest of a word.
  bool hasSiblings =
      llvm::count_if(op.getPointer().getUsers(), [&](Operation *user) {
        return isa<ReadOp>(user) && user->getBlock() == op->getBlock();
      }) > 1;
  for (int64_t bytes = widest; count > 1 && bytes > size && bytes >= WordBytes;
       bytes /= 2) {
    SharedVectors found{bytes / size, {}};
    for (int64_t flat : llvm::seq(count)) {
      Expr offset = getOffset(flat);
      int64_t place = llvm::mod(offset.getConstantTerm(), found.width);
      if (facts.getDivisor(offset - place) % found.width == 0)
        found.lanes[offset - place].emplace_back(flat, place);
    }
    if (bytes > WordBytes || !hasSiblings)
      found.lanes.remove_if(
          [](auto &entry) { return entry.second.size() < 2; });
    if (!found.lanes.empty() &&
        canReadAround(facts, getRoot(op.getPointer()), found.width))
      return found;
  }
  return {};
}

} // namespace tile
