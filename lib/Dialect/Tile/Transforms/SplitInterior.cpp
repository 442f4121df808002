// Gives interior tiles a copy of the code without masks.
//
// Only the stretch from one masked op to the last that follows it is copied,
// and it ends at any statement, reduction, scan or dot. So loads stay together,
// the costly ops stay single, and nested loops do not multiply the code.

#include "Tiling/DotBlocks.h"

#include "tile/Analysis/Memory.h"
#include "tile/Dialect/Tile/Transforms/Edges.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

namespace {
/// Consecutive ops, and what an interior tile lets them drop.
struct Stretch {
  Operation *first, *last;
  /// Holds if the tile is interior.
  llvm::SmallSetVector<Expr, 4> interior;
  /// The conditions that each op still needs then, after its offset.
  DenseMap<Operation *, SmallVector<Expr>> remaining;
  Indexing test;
};
} // namespace

static bool endsStretch(Operation *op) {
  return op->getNumRegions() || isa<ReduceOp, DotOp, GatherOp>(op) ||
         isTransposedOperand(op) ||
         (isa<ReadOp, AtomicOp>(op) &&
          !isa<TileType>(op->getResult(0).getType()));
}

bool isEdge(Block &block) {
  auto branch = dyn_cast<IfOp>(block.getParentOp());
  return branch && block.getParent() == &branch.getElseRegion() &&
         branch.getCondition().getDefiningOp<TestOp>();
}

static void findStretches(Facts &facts, Block &block,
                          SmallVectorImpl<Stretch> &stretches) {
  bool isOpen = false;
  for (Operation &op : block) {
    isOpen &= !endsStretch(&op);
    // What uses a test benefits from it, so it belongs with it.
    if (isOpen && llvm::any_of(op.getOperands(), [&](Value operand) {
          Operation *test = operand.getDefiningOp<TestOp>();
          return test && stretches.back().remaining.contains(test);
        }))
      stretches.back().last = &op;

    auto indexed = dyn_cast<IndexedOpInterface>(op);
    if (!isa<ReadOp, WriteOp, AtomicOp, TestOp>(op) ||
        !isa<TileType>(indexed.getLaneType()))
      continue;
    facts.setAxes(getShape(indexed.getLaneType()));
    SmallVector<Expr> written = indexed.getExprList(), kept, interior;
    for (auto [position, expr] : llvm::enumerate(facts.importExprs(indexed))) {
      Expr least = position < indexed.getFirstCondition()
                       ? Expr()
                       : facts.getLeastOfLanes(expr);
      if (least && Facts::variesInLaunch(least) && !facts.prove(-least - 1))
        interior.push_back(least);
      else
        kept.push_back(written[position]);
    }
    if (interior.empty())
      continue;
    if (!std::exchange(isOpen, true))
      stretches.emplace_back().first = &op;
    stretches.back().last = &op;
    stretches.back().interior.insert_range(interior);
    stretches.back().remaining[&op] = kept;
  }
}

/// Whether a GPU's thread has one test for several elements, or only a test or
/// two for each masked op. Those cost less than the copy takes to compile.
static bool hasCheapMasks(Facts &facts, const Stretch &stretch) {
  constexpr int64_t MostAccesses = 256;
  const TargetDescription &target = TargetDescription::of(stretch.first);
  bool runsOnce = !stretch.first->getParentOfType<LoopLikeOpInterface>();
  return target.hasThreads() &&
         llvm::all_of(
             llvm::make_first_range(stretch.remaining), [&](Operation *op) {
               auto access = cast<IndexedOpInterface>(op);
               Type lanes = access.getLaneType();
               if (isa<TestOp>(op))
                 return *countLanes(lanes) <= MostAccesses;
               if (!runsOnce || !isa<ReadOp, WriteOp>(op))
                 return false;
               int64_t width = getVectorWidth(facts, access, getRank(lanes) - 1,
                                              target.vectorBytes);
               return width > 2 ||
                      (width > 1 && *countLanes(lanes) <= MostAccesses * width);
             });
}

static void split(Stretch &stretch) {
  // What does not depend on the masked ops moves ahead of them. That includes
  // every number and pointer, as no read of a number lies inside.
  llvm::SetVector<Operation *> inside;
  Operation *end = stretch.last->getNextNode();
  for (Operation *op = stretch.first, *next = nullptr; op != end; op = next) {
    next = op->getNextNode();
    if (!isPure(op) || stretch.remaining.contains(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return inside.contains(operand.getDefiningOp());
        }))
      inside.insert(op);
    else
      op->moveBefore(stretch.first);
  }
  SmallVector<Value> results;
  auto isOutside = [&](Operation *user) { return !inside.contains(user); };
  for (Operation *op : inside)
    llvm::copy_if(op->getResults(), std::back_inserter(results),
                  [&](Value result) {
                    return llvm::any_of(result.getUsers(), isOutside);
                  });

  TileBuilder builder(stretch.first);
  auto branch = IfOp::create(builder, ValueRange(results).getTypes(),
                             builder.test(stretch.test));
  for (auto [result, merged] : llvm::zip_equal(results, branch.getResults()))
    result.replaceUsesWithIf(
        merged, [&](OpOperand &use) { return isOutside(use.getOwner()); });

  IRMapping copies;
  builder.setInsertionPointToEnd(&branch.getThenRegion().front());
  for (Operation *op : inside) {
    Operation *copy = builder.clone(*op, copies);
    if (auto found = stretch.remaining.find(op);
        found != stretch.remaining.end()) {
      auto indexed = cast<IndexedOpInterface>(copy);
      Indexing{found->second, indexed.getIndices()}.applyTo(indexed);
    }
  }
  YieldOp::create(builder, llvm::map_to_vector(results, [&](Value v) {
                    return copies.lookup(v);
                  }));

  Block &edge = branch.getElseRegion().front();
  for (Operation *op : inside)
    op->moveBefore(&edge, edge.end());
  builder.setInsertionPointToEnd(&edge);
  YieldOp::create(builder, results);
}

void splitInterior(KernelOp kernel) {
  Facts facts(kernel);
  SmallVector<Stretch, 0> stretches;
  kernel.walk([&](Block *block) {
    if (!isEdge(*block))
      findStretches(facts, *block, stretches);
  });
  llvm::erase_if(stretches, [&](const Stretch &stretch) {
    return hasCheapMasks(facts, stretch);
  });
  for (Stretch &stretch : stretches) {
    stretch.test = facts.toIndexing(stretch.interior.getArrayRef());
    split(stretch);
  }
  foldOps(kernel);
}

} // namespace tile
