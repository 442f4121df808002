// Finds where programs in steps would see other memory than one program did.
//
// Each step does again the loads that it needs, while its own programs and
// those of earlier steps write.

#include "Step.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"

namespace tile {

bool isOrdered(Operation *effect) {
  auto atomic = dyn_cast<AtomicOpInterface>(effect);
  return atomic && (atomic.acquires() || atomic.releases());
}

/// Whether one access ends, along some axis of their root, before the other
/// starts.
static bool areApart(const Demand &demand, const Need &a, const Need &b) {
  Facts &facts = demand.getFacts();
  auto getBounds = [&](const Need &need) {
    return llvm::map_to_vector(
        demand.locate(need).coordinates, [&](Expr index) {
          return std::pair(facts.getLeastOfLanes(index),
                           facts.getLeastOfLanes(-index));
        });
  };
  auto precedes = [&](Expr negatedLast, Expr first) {
    return negatedLast && first &&
           facts.prove(facts.simplify(first + negatedLast - 1));
  };
  auto first = getBounds(a), second = getBounds(b);
  return llvm::any_of(llvm::zip_equal(first, second), [&](auto pair) {
    auto [p, q] = pair;
    return precedes(p.second, q.first) || precedes(q.second, p.first);
  });
}

/// Whether two accesses of one step meet, if at all, only in one program.
static bool areInStep(const Step &step, const Need &access, const Need &store) {
  Facts &facts = step.demand.getFacts();
  if (!touchesView(access.op))
    return false;
  auto a = dyn_cast<AtomicOpInterface>(access.op),
       b = dyn_cast<AtomicOpInterface>(store.op);
  Place first = step.demand.locate(access), second = step.demand.locate(store);
  if (a && b)
    return first.root == second.root && a.getKind() == b.getKind() &&
           getOpcode(a.getKind());
  if (first.root == second.root && areApart(step.demand, access, store))
    return true;
  auto has = [&](Expr coordinate, bool isSplit) {
    return coordinate.contains([&](Expr part) {
      auto axis = size_t(part.getValue());
      return part.is(ExprKind::Axis) &&
             isSplit == (axis < step.plan.blocks.size() &&
                         step.plan.blocks[axis] != 0 &&
                         !facts.prove(-step.demand.getExtents()[axis] +
                                      step.plan.blocks[axis]));
    });
  };
  bool isSame = first.coordinates == second.coordinates &&
                access.map.shape == store.map.shape;
  auto isGathered = [&](Expr part) {
    return part.is(ExprKind::Variable) && facts.variesByLane(part);
  };
  return !a && !b && first.coordinates.size() == second.coordinates.size() &&
         llvm::all_of(
             llvm::zip(first.coordinates, second.coordinates), [&](auto pair) {
               auto [p, q] = pair;
               return !q.contains(isGathered) &&
                      (isSame || !has(q, true) || (p == q && !has(q, false)));
             });
}

std::optional<Hazard> findHazard(ArrayRef<Step> steps,
                                 llvm::SetVector<Expr> &needed) {
  SmallVector<std::pair<const Step *, const Need *>> stores;
  for (const Step &step : steps) {
    Facts &facts = step.demand.getFacts();
    KernelOp kernel = facts.getKernel();
    for (const Need &need : step.demand.getNeeds())
      if (isStore(need.op))
        stores.emplace_back(&step, &need);
    for (const Need &need : step.demand.getNeeds()) {
      SmallVector<Value> roots;
      need.op->walk([&](Operation *op) {
        if (touchesView(op) && need.op->getParentOp() == kernel)
          roots.push_back(getRoot(getAccessedView(op)));
      });
      for (Value root : roots)
        for (auto [home, store] : stores) {
          if (store->op == need.op ||
              (home != &step && store->op->isBeforeInBlock(need.op)))
            continue;
          Expr distinct = getDistinctness(kernel, root,
                                          getRoot(getAccessedView(store->op)));
          bool isOrderedStore =
              home != &step && isOrdered(store->op) && isa<BlockArgument>(root);
          if (!isOrderedStore &&
              (distinct.asConstant() >= 0 ||
               (home == &step && areInStep(step, need, *store))))
            continue;
          if (isOrderedStore || !facts.canRequire(distinct))
            return Hazard{need.op, store->op};
          needed.insert(distinct);
        }
    }
  }
  return std::nullopt;
}

} // namespace tile
