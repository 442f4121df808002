// --tile-tiling: finds what must be looped over, and keeps that safe.
//
// Looping moves loads to the op that needs them, and interleaves them with the
// sub-blocks of stores. Where a load could then see another value, the two
// arguments must be distinct, which becomes a fact that the launch checks.

#include "../Expansions.h"
#include "../Extremes.h"
#include "Scheduling.h"
#include "Slicer.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

namespace tile {

#define GEN_PASS_DEF_TILINGPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

static bool touchesMemory(Operation *op) {
  return isStore(op) || isa<LoadOp, BufferLoadOp, ReadOp>(op);
}

static bool releases(Operation *op) {
  auto atomic = dyn_cast<AtomicOpInterface>(op);
  return atomic && atomic.releases();
}

/// The argument that an access goes to.
static Value getTarget(Operation *op) {
  return getRoot(op->getOperand(isStore(op)));
}

namespace {
class Tiler {
public:
  explicit Tiler(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        classes(facts, TargetDescription::of(kernel)) {}

  LogicalResult run() {
    kernel.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      positions[op] = ops.size();
      ops.push_back(op);
      if (isStore(op))
        stores.push_back(op);
    });
    auto isLarge = [&](Type type) { return classes.isLarge(type); };
    auto needsLoop = [&](Operation *op) {
      if (isa<EffectOpInterface>(op))
        return isLarge(getLaneType(op)) && op->use_empty();
      return llvm::any_of(op->getOperandTypes(), isLarge) &&
             llvm::none_of(op->getResultTypes(), isLarge);
    };
    for (Operation *op : ops)
      if (needsLoop(op) && failed(rewrite(op)))
        return failure();
    for (auto [old, looped] : results)
      old.replaceAllUsesWith(looped);
    for (Operation *op : replaced)
      op->erase();
    eraseDeadOps(kernel);

    Value left;
    forEachTile(kernel, [&](Value value, TileType tile) {
      if (!left && isLarge(tile))
        left = value;
    });
    if (left)
      return emitCannotSlice(left);
    classes.padTiles();
    return success();
  }

private:
  Expr getDistinctness(Operation *a, Operation *b) {
    return tile::getDistinctness(kernel, getTarget(a), getTarget(b));
  }

  LogicalResult rewrite(Operation *op) {
    if (isa<ReduceOp, DotOp>(op)) {
      Slicer slicer(op, classes);
      FailureOr<Value> result = slicer.rewriteCollective(op);
      if (failed(result))
        return failure();
      // A later slice must start from the original, so uses change at the end.
      results.emplace_back(op->getResult(0), *result);
      return checkDependences(op, slicer.getCopies());
    }
    if (!isa<StoreOp, BufferStoreOp, BufferAtomicOp, AssertOp, PrintOp>(op))
      return success();

    SmallVector<Operation *> group = std::move(delayed[op]);
    group.push_back(op);
    if (Operation *next = findPartner(group)) {
      for (Operation *store : group)
        positions[store] = positions[next];
      delayed[next] = std::move(group);
      return success();
    }
    Slicer slicer(op, classes);
    replaced.append(group);
    return failure(failed(slicer.rewriteStores(group)) ||
                   failed(checkDependences(op, slicer.getCopies())));
  }

  /// A later store of the same shape that `group` can wait for and share a loop
  /// with. Then `x = f(x); y = g(x)` reads the old x for both, and only once.
  Operation *findPartner(ArrayRef<Operation *> group) {
    if (isa<EffectOpInterface>(group.back()))
      return nullptr;
    SmallVector<Expr> needed;
    auto canPass = [&](Operation *other) {
      if (releases(other))
        return false;
      return !touchesMemory(other) || !positions.contains(other) ||
             llvm::all_of(group, [&](Operation *store) {
               return facts.canRequire(
                   needed.emplace_back(getDistinctness(store, other)));
             });
    };
    ArrayRef<Expr> shape = getShape(group.back()->getOperand(0).getType());
    for (Operation *op = group.back(); (op = op->getNextNode());) {
      if (isa<StoreOp, BufferStoreOp>(op) &&
          getShape(op->getOperand(0).getType()) == shape) {
        llvm::for_each(needed, [&](Expr fact) { facts.require(fact); });
        return op;
      }
      if (op->walk([&](Operation *inner) {
              return WalkResult(success(canPass(inner)));
            }).wasInterrupted())
        break;
    }
    return nullptr;
  }

  /// Whether `store` can run after `load` and before `user`.
  bool isBetween(Operation *store, Operation *load, Operation *user) {
    if (positions[load] < positions[store] &&
        positions[store] < positions[user])
      return true;
    for (Operation *outer = user->getParentOp(); !outer->isAncestor(load);
         outer = outer->getParentOp())
      if (isa<LoopLikeOpInterface>(outer) && outer->isAncestor(store))
        return true;
    return false;
  }

  /// Whether two accesses of one view can meet only in the same iteration of
  /// each loop that they share.
  bool stayInStep(const Slicer::Copy &a, const Slicer::Copy &b) {
    FailureOr<ViewAccess> first = ViewAccess::of(a.made),
                          second = ViewAccess::of(b.made);
    if (failed(first) || failed(second))
      return false;
    SmallVector<Expr> x = facts.import(first->coordinates, first->indices);
    SmallVector<Expr> y = facts.import(second->coordinates, second->indices);
    return llvm::all_of(a.counters, [&](Value counter) {
      return !llvm::is_contained(b.counters, counter) ||
             llvm::any_of(llvm::zip(x, y), [&](auto pair) {
               auto [p, q] = pair;
               return p == q && p.contains(facts.getVariable(counter));
             });
    });
  }

  LogicalResult separate(Operation *access, Operation *store) {
    Expr distinct = getDistinctness(access, store);
    if (facts.canRequire(distinct)) {
      facts.require(distinct);
      return success();
    }
    InFlightDiagnostic error = access->emitError(
        "this access is too large to do at once, and doing it in parts would "
        "change what it sees; use smaller blocks, bound the sizes with "
        "'where', or write to another argument");
    error.attachNote(store->getLoc()) << "the same memory is written here";
    return error;
  }

  /// After a release, another program may do any store that the kernel has.
  LogicalResult separateFromAll(Operation *load) {
    return success(llvm::all_of(stores, [&](Operation *store) {
      return succeeded(separate(load, store));
    }));
  }

  LogicalResult checkDependences(Operation *user,
                                 ArrayRef<Slicer::Copy> copies) {
    for (const Slicer::Copy &copy : copies) {
      if (!isStore(copy.made))
        for (Operation *store : stores)
          if (isBetween(store, copy.original, user) &&
              failed(releases(store) ? separateFromAll(copy.original)
                                     : separate(copy.original, store)))
            return failure();
      for (const Slicer::Copy &other : copies)
        if (&other != &copy && isStore(other.made) &&
            !stayInStep(copy, other) &&
            failed(separate(copy.original, other.original)))
          return failure();
    }
    return success();
  }

  KernelOp kernel;
  Facts facts;
  SizeClasses classes;
  /// The ops as they were, in order, and the stores among them.
  SmallVector<Operation *> ops, stores;
  DenseMap<Operation *, size_t> positions;
  /// The stores that wait for a later one.
  DenseMap<Operation *, SmallVector<Operation *>> delayed;
  SmallVector<Operation *> replaced;
  SmallVector<std::pair<Value, Value>> results;
};

void schedule(KernelOp kernel) {
  if (Facts facts(kernel); TargetDescription::of(kernel).hasThreads())
    chooseFills(facts);
  liftPrograms(kernel);
  Facts facts(kernel);
  narrowPositions(facts);
  if (canSplit(facts))
    return splitProgram(facts);
  int64_t capacity = TargetDescription::of(kernel).maxTileElements;
  moveGathers(facts, [&](Value tile) {
    return facts.decide(
               -product(kernel.getContext(), getShape(tile.getType())) +
               capacity) != true;
  });
}

/// Sorts and scans by a region have waited for the sizes of their tiles.
void expandSequences(KernelOp kernel) {
  // A longer network takes too long to compile.
  constexpr int64_t LongestNetwork = 4096;
  Facts facts(kernel);
  bool hasAny = false;
  kernel.walk([&](Operation *op) {
    hasAny |= needsExpansion(op);
    auto sort = dyn_cast<SortOp>(op);
    if (!sort || isNativeSort(op) || sort.getInput().getType().getLayout())
      return;
    double lanes =
        decideLanes(facts, sort.getInput().getType().getShape()[sort.getAxis()],
                    LongestNetwork);
    if (!std::isfinite(lanes))
      return;
    // A target with its own sort gains nothing from the constant steps of a
    // network. What that sort cannot take becomes a loop below.
    auto length = int64_t(llvm::PowerOf2Ceil(uint64_t(lanes)));
    int64_t least = TargetDescription::of(kernel).leastSortLanes;
    if (least && (length < least ||
                  NumberFormat::of(getElementType(sort.getType(0))).width > 32))
      return;
    TileBuilder builder(op);
    for (auto [old, made] : llvm::zip_equal(
             op->getResults(),
             (least ? expandByDigits : expandToNetwork)(builder, sort, length)))
      if (made)
        old.replaceAllUsesWith(made);
    op->erase();
  });
  if (!hasAny)
    return;
  expandCollectives(kernel, /*keepsNativeSorts=*/true);
  promoteTypes(kernel);
}

struct TilingPass : KernelPass<impl::TilingPassBase<TilingPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Bound; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    // A number that is stored to a whole view is a tile like any other.
    kernel.walk([](StoreOp store) {
      ViewType view = store.getView().getType();
      Type lanes = store.getMask() && isa<TileType>(store.getMask().getType())
                       ? store.getMask().getType()
                       : getDataType(view.getElementType(), view.getShape());
      store.getValueMutable().set(
          TileBuilder(store).splat(store.getValue(), lanes));
    });
    eraseDeadOps(kernel);
    if (kernel.isThreadLevel())
      return success();
    // What follows takes each access to have indices within the limit.
    if (kernel
            .walk([](Operation *op) {
              return WalkResult(success(!ViewAccess::isAccess(op) ||
                                        succeeded(ViewAccess::of(op))));
            })
            .wasInterrupted())
      return failure();
    schedule(kernel);
    expandSequences(kernel);
    return Tiler(kernel).run();
  }
};
} // namespace

} // namespace tile
