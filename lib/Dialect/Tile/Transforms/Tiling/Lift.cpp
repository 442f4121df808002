// Turns the programs of a kernel into leading axes of its tiles.
//
// Programs are unordered, so one program that does each op for all of them is a
// valid order. Tiling then cuts it anew, into blocks that suit the machine.

#include "Scheduling.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Support/Limits.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

static bool isProgramId(Expr expr) {
  return BuiltinSymbol::match(expr).has_value();
}

namespace {
class Lifter {
public:
  explicit Lifter(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        builder(kernel.getLoc(), kernel.getContext()) {
    MLIRContext *context = kernel.getContext();
    SmallVector<Expr> grid = toExprs(kernel.getGridAttr());
    outer = llvm::to_vector(llvm::reverse(grid));
    for (ProgramOp op : kernel.getOps<ProgramOp>())
      if (ArrayRef<Expr> level = op.getSource().getType().getLevel(0);
          outer.size() == 1 && product(context, level) == grid.front())
        outer.assign(level);
    SmallVector<Expr> axes = getAxes(context, outer.size());
    for (unsigned axis : llvm::seq(3U)) {
      bool isUsed = axis < grid.size();
      ids[BuiltinSymbol{Builtin::Grid, axis}.get(context)] =
          isUsed ? grid[axis] : builder.expr(1);
      ids[BuiltinSymbol{Builtin::Program, axis}.get(context)] =
          !isUsed            ? builder.expr(0)
          : grid.size() == 1 ? ravel(context, axes, outer)
                             : axes[grid.size() - 1 - axis];
    }
  }

  /// Why the programs should be cut anew; empty if they should not.
  StringRef findReason();
  bool isPossible();

  void run() {
    SmallVector<Operation *> ops(llvm::make_pointer_range(
        kernel.getBody().front().without_terminator()));
    for (Operation *op : ops)
      if (!isa<ViewOpInterface>(op) && varies(op)) {
        builder.moveTo(op);
        for (auto [old, made] : llvm::zip(op->getResults(), lift(op)))
          lifted[old] = made;
      }
    for (Operation *op : ops)
      if (isEffect(op))
        op->erase();
    kernel.removeGridAttr();
    eraseDeadOps(kernel);
  }

private:
  bool varies(Value value) const {
    Operation *op = value.getDefiningOp();
    if (!isa<ViewType>(value.getType()))
      return lifted.contains(value);
    return op && varies(op);
  }
  bool varies(Operation *op) const {
    auto indexed = dyn_cast<IndexedOpInterface>(op);
    return isa<ProgramOp>(op) || isEffect(op) ||
           (indexed && llvm::any_of(indexed.getExprList(),
                                    [](Expr expr) {
                                      return expr.contains(isProgramId);
                                    })) ||
           llvm::any_of(op->getOperands(),
                        [&](Value operand) { return varies(operand); });
  }

  Type lift(Type type) const {
    SmallVector<Expr> shape = outer;
    llvm::append_range(shape, getShape(type));
    return getDataType(getElementType(type), shape);
  }
  SmallVector<int64_t> getAxesFrom(size_t first, size_t count) const {
    return llvm::to_vector(llvm::seq<int64_t>(first, first + count));
  }

  /// `value`, as an operand of an op on the old `lanes`.
  Value get(Value value, Type lanes, bool needsTile = false) {
    if (!value ||
        (!varies(value) && !isa<TileType>(value.getType()) && !needsTile))
      return value;
    size_t first = varies(value) ? 0 : outer.size();
    value = lifted.lookup_or(value, value);
    return builder.createOrFold<BroadcastOp>(
        withElementType(lift(lanes), getElementType(value.getType())), value,
        builder.getDenseI64ArrayAttr(
            getAxesFrom(first, getRank(value.getType()))));
  }

  /// In terms of the facts' own variables.
  SmallVector<Expr> import(ArrayRef<Expr> exprs, ValueRange indices,
                           Type lanes) {
    SmallVector<Expr> imported = facts.import(exprs, indices);
    facts.setAxes(getShape(lift(lanes)));
    for (Expr &expr : imported)
      expr = facts.simplify(expr.substitute([&](Expr atom) -> Expr {
        if (atom.is(ExprKind::Axis))
          return builder.axis(atom.getValue() + int64_t(outer.size()));
        return ids.lookup(atom);
      }));
    return imported;
  }

  Indexing lift(ArrayRef<Expr> exprs, ValueRange indices, Type lanes) {
    Indexing indexing = facts.toIndexing(import(exprs, indices, lanes));
    for (Value &index : indexing.indices)
      index = get(index, lanes);
    return indexing;
  }

  Value liftAccess(Operation *op) {
    ViewAccess access = *ViewAccess::of(op);
    Type lanes = getLaneType(op), type = lift(lanes);
    // The new access checks the bounds of the root by itself.
    if (!isa<ValidOp>(op))
      for (auto [index, size] :
           llvm::zip_equal(access.coordinates, getShape(access.root.getType())))
        llvm::erase_if(access.conditions, [&](Expr condition) {
          return !access.fill &&
                 (condition == index || condition == isLess(index, size));
        });
    Indexing conditions = lift(access.conditions, access.indices, lanes);
    llvm::erase_if(conditions.exprs, [&](Expr condition) {
      return !condition.contains(ExprKind::Variable) && facts.prove(condition);
    });
    Value valid = builder.test(conditions, type);
    if (isa<ValidOp>(op))
      return valid;

    MutableOperandRange given = *getMaskOperand(op);
    Value mask =
        builder.both(given.empty() ? Value() : get(given[0].get(), lanes),
                     conditions.exprs.empty() ? Value() : valid);
    Indexing at = lift(access.coordinates, access.indices, lanes);
    ArrayAttr exprs = at.getAttr(op->getContext());
    Value view;
    if (llvm::none_of(ValueRange(at.indices).getTypes(),
                      llvm::IsaPred<TileType>))
      view = ViewOp::create(builder, access.root,
                            toArrayAttr(op->getContext(), getShape(type)),
                            exprs, at.indices, /*level=*/0);

    if (auto atomic = dyn_cast<BufferAtomicOp>(op)) {
      Value value = get(atomic.getValue(), lanes, /*needsTile=*/true);
      auto copy = cast<BufferAtomicOp>(copyWithOperands(op, lanes));
      copy.getValueMutable().set(value);
      copy.getViewMutable().set(access.root);
      at.applyTo(copy);
      copy.getMaskMutable().clear();
      if (mask)
        copy.getMaskMutable().assign(mask);
      copy.setIsProtected(true);
      return copy;
    }
    if (isStore(op)) {
      Value value = get(op->getOperand(0), lanes, /*needsTile=*/true);
      if (view)
        StoreOp::create(builder, value, view, mask, nullptr, nullptr);
      else
        BufferStoreOp::create(builder, value, access.root, exprs, at.indices,
                              mask, /*isProtected=*/true);
      return {};
    }
    auto load = dyn_cast<LoadOp>(op);
    Value other =
        get(load && load.getOther() ? load.getOther() : access.fill, lanes);
    if (view)
      return LoadOp::create(builder, type, view, mask, other, nullptr);
    Value result = BufferLoadOp::create(builder, type, access.root, exprs,
                                        at.indices, mask, /*isProtected=*/true);
    if (!other)
      return result;
    Indexing inside = at;
    GatherOp::requireInside(inside.exprs, getShape(access.root.getType()));
    inside.exprs.erase(inside.exprs.begin(),
                       inside.exprs.begin() + at.exprs.size());
    return builder.apply(
        Opcode::Select,
        {builder.both(mask, builder.test(inside, type)), result, other});
  }

  Operation *copyWithOperands(Operation *op, Type lanes) {
    SmallVector<Value> operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) {
          return isa<ViewType>(operand.getType()) ? operand
                                                  : get(operand, lanes);
        });
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    for (Value result : copy->getResults())
      result.setType(lift(result.getType()));
    return copy;
  }

  Value liftGather(GatherOp op) {
    Indexing at = lift(op.getExprList(), op.getIndices(), op.getType());
    if (varies(op.getInput()))
      at.exprs.insert(at.exprs.begin(), outer.size(), Expr());
    for (auto [axis, expr] : llvm::enumerate(at.exprs))
      if (!expr)
        expr = builder.axis(int64_t(axis));
    return builder.gather(lifted.lookup_or(op.getInput(), op.getInput()), at,
                          lift(op.getType()), get(op.getOther(), op.getType()));
  }

  SmallVector<Value> lift(Operation *op) {
    auto shift = int64_t(outer.size());
    if (ViewAccess::isAccess(op))
      return {liftAccess(op)};
    if (auto gather = dyn_cast<GatherOp>(op))
      return {liftGather(gather)};
    if (auto indexed = dyn_cast<IndexedOpInterface>(op)) {
      Type lanes = indexed.getLaneType();
      Indexing exprs = lift(indexed.getExprList(), indexed.getIndices(), lanes);
      return {isa<TestOp>(op) ? builder.test(exprs, lift(lanes))
                              : builder.index(exprs, lift(lanes))};
    }
    if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
      SmallVector<int64_t> along = getAxesFrom(0, outer.size());
      size_t rank = getRank(broadcast.getInput().getType());
      for (int64_t axis :
           broadcast.getAlong()
               ? llvm::to_vector(*broadcast.getAlong())
               : getAxesFrom(broadcast.getType().getRank() - rank, rank))
        along.push_back(axis + shift);
      return {BroadcastOp::create(builder, lift(broadcast.getType()),
                                  lifted.at(broadcast.getInput()),
                                  builder.getDenseI64ArrayAttr(along))};
    }
    Operation *copy = copyWithOperands(
        op, isa<ReduceOp>(op) ? op->getOperand(0).getType() : getLaneType(op));
    if (auto reduce = dyn_cast<ReduceOp>(copy))
      reduce.setAxes(llvm::map_to_vector(
          reduce.getAxes(), [&](int64_t axis) { return axis + shift; }));
    if (auto axis = copy->getAttrOfType<IntegerAttr>("axis"))
      copy->setAttr("axis", builder.getI64IntegerAttr(axis.getInt() + shift));
    return copy->getResults();
  }

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  /// The extents that the programs become, and what their numbers become.
  SmallVector<Expr> outer;
  SymbolMap ids;
  DenseMap<Value, Value> lifted;
};
} // namespace

bool Lifter::isPossible() {
  if (kernel.getWarps() || kernel.getCluster() || kernel.getElements() ||
      kernel.getSteps())
    return false;
  auto isPlain = [&](Type type) {
    return isa<ViewType>(type) ||
           (type == getLogicalType(type) && !isa<PointerType>(type) &&
            getRank(type) + outer.size() <= limits::Rank);
  };
  SmallVector<Operation *> accesses;
  for (Operation &op : kernel.getBody().front().without_terminator()) {
    auto atomic = dyn_cast<AtomicOpInterface>(op);
    if (!(isLaneWise(&op) ||
          isa<ViewOpInterface, BroadcastOp, ReduceOp, ScanOp, SortOp, GatherOp>(
              op)) ||
        isa<PrintOp>(op) || getOrder(&op) ||
        !llvm::all_of(op.getResultTypes(), isPlain) ||
        (atomic && (!op.use_empty() || atomic.acquires() || atomic.releases() ||
                    atomic.getScope() == AtomicScope::Program)))
      return false;
    if (touchesView(&op))
      accesses.push_back(&op);
  }
  // Otherwise the order of a program's own accesses would take a workspace.
  return llvm::all_of(accesses, [&](Operation *store) {
    return !isStore(store) || llvm::all_of(accesses, [&](Operation *other) {
      Value a = getAccessedView(store), b = getAccessedView(other);
      return other == store || (a == b && isa<LoadOp, StoreOp>(other)) ||
             facts.canRequire(getDistinctness(kernel, getRoot(a), getRoot(b)));
    });
  });
}

StringRef Lifter::findReason() {
  const TargetDescription &target = TargetDescription::of(kernel);
  llvm::SetVector<ArrayRef<Expr>> shapes;
  shapes.insert({});
  forEachTile(kernel,
              [&](Value, TileType tile) { shapes.insert(tile.getShape()); });
  auto exceeds = [&](int64_t lanes, bool ifUnknown) {
    return llvm::any_of(shapes, [&](ArrayRef<Expr> shape) {
      return facts.decide(product(kernel.getContext(), shape) - lanes - 1)
          .value_or(ifUnknown);
    });
  };
  if (facts.decide(product(kernel.getContext(), outer) - 2) != false &&
      !exceeds(target.leastTileElements - 1, /*ifUnknown=*/true))
    return "they are too small";
  if (exceeds(target.maxTileElements, /*ifUnknown=*/false))
    return "they are too large";
  if (target.hasSIMD())
    return "";

  // Memory comes in runs, which these programs would have to share.
  for (Operation &op : kernel.getBody().front()) {
    if (!isa<LoadOp, StoreOp>(op) || !isa<TileType>(getLaneType(&op)))
      continue;
    ViewAccess access = *ViewAccess::of(&op);
    Type lanes = getLaneType(&op);
    Expr offset = import(access.getOffset(), access.indices, lanes).front();
    auto isUnit = [&](int64_t axis) {
      return !getShape(lift(lanes))[axis].is(1) &&
             llvm::is_contained(offset.getTerms(), builder.axis(axis));
    };
    if (llvm::any_of(getAxesFrom(0, outer.size()), isUnit) &&
        llvm::none_of(getAxesFrom(outer.size(), getRank(lanes)), isUnit) &&
        facts.decide(product(kernel.getContext(), getShape(lanes)) -
                     target.leastTileElements) == true)
      return "each takes single elements from many rows";
  }
  return "";
}

void liftPrograms(KernelOp kernel) {
  if (!kernel.getGrid())
    return;
  Lifter lifter(kernel);
  StringRef reason = lifter.isPossible() ? lifter.findReason() : "";
  if (reason.empty())
    return;
  remark::analysis(kernel.getLoc(),
                   remark::RemarkOpts::name("programs").category("tile-tiling"))
      << remark::add("the programs are cut anew, as {0}", reason);
  lifter.run();
}

} // namespace tile
