// Transposes, costs, and the tiles that are kept.

#include "Placement.h"

#include "tile/Analysis/Memory.h"

namespace tile::simd {

/// An access whose lanes are not neighbours takes about a step for each.
constexpr int64_t GatherCost = 16;

bool isLazy(Operation *op) {
  return isa_and_present<ElementwiseOpInterface, CastOp, BitcastOp, ConstantOp,
                         IndexOp, TestOp, BroadcastOp, GatherOp, ReadOp>(op) &&
         isa<TileType>(op->getResult(0).getType());
}

bool needsScalars(Operation *op) {
  if (!isa<ReadOp, WriteOp>(op))
    return !isLazy(op) && !isa<ReduceOp, ScanOp, AssertOp>(op);
  PointerType pointer = getPointer(op).getType();
  return pointer.getSpace() == Space::Global &&
         NumberFormat::of(pointer.getElementType()).isPacked();
}

Placement::Placement(KernelOp kernel) : facts(kernel), lanes(kernel) {
  for (const LaneGroup &group : lanes.getGroups())
    groups.push_back(
        {chooseOrder(facts, group), llvm::any_of(group.values, [](Value value) {
           return bool(value.getDefiningOp<DotOp>());
         })});

  // A chain is cut now and then, which bounds the recursion that computes it.
  constexpr int64_t MaxDepth = 64, MaxCost = 1000;
  DenseMap<Value, int64_t> depths;
  kernel.walk([&](Operation *op) {
    if (!isLazy(op))
      return;
    findSource(op);
    if (auto gather = dyn_cast<GatherOp>(op))
      swaps[op] = Swap::match(gather);
    Value tile = op->getResult(0);
    int64_t cost = costs[op] = estimateCost(op), depth = 0;
    for (Value operand : op->getOperands())
      if (isa<TileType>(operand.getType())) {
        cost += totalCosts.lookup_or(operand, 1);
        depth = std::max(depth, depths.lookup(operand) + 1);
      }
    if (depth > MaxDepth || needsScalars(op) || sourceOrders.contains(tile)) {
      kept.insert(tile);
    } else {
      totalCosts[tile] = std::min(cost, MaxCost);
      depths[tile] = depth;
    }
  });
  kernel.walk([&](Block *block) { keepTiles(*block); });
}

//===----------------------------------------------------------------------===//
// Orders
//===----------------------------------------------------------------------===//

void Placement::findSource(Operation *op) {
  Value tile = op->getResult(0);
  Order wanted = getOrder(tile);
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    SmallVector<int64_t> along = broadcast.getResultAxes();
    if (!llvm::is_contained(along, wanted.vectorAxis))
      return;
    int64_t given = along[getOrder(broadcast.getInput()).vectorAxis];
    if (given >= 0 && given != wanted.vectorAxis)
      sourceOrders[tile] = wanted.withInnermost(given);
  } else if (isa<ReadOp>(op) && !needsScalars(op) &&
             !isShuffled(getStride(facts, op, wanted))) {
    if (std::optional<Order> own = findCheapOrder(facts, op, wanted))
      sourceOrders[tile] = *own;
  }
}

Order Placement::getOrder(Value value) const {
  return isa<TileType>(value.getType()) ? groups[lanes.getNumber(value)].order
                                        : Order();
}

Order Placement::getSourceOrder(Value tile) const {
  return sourceOrders.lookup_or(tile, getOrder(tile));
}

Order Placement::getLayout(Value tile) const {
  return groups[lanes.getNumber(tile)].hasDot ? Order::rowMajor(tile.getType())
                                              : getOrder(tile);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

bool Placement::areDistinct(Operation *a, Operation *b) {
  KernelOp kernel = facts.getKernel();
  Expr distinct =
      getDistinctness(kernel, getRoot(getPointer(a)), getRoot(getPointer(b)));
  if (kernel.getExample() && facts.canRequire(distinct))
    facts.require(distinct);
  return facts.prove(distinct);
}

/// Arguments that may share memory are the identical view, so equal offsets
/// from their starts are equal addresses.
bool Placement::areInStep(Operation *a, Operation *b) {
  auto getOffset = [&](Operation *op) {
    auto access = cast<IndexedOpInterface>(op);
    facts.setAxes(getShape(access.getLaneType()));
    return facts.simplify(facts.importPointer(getPointer(op)) +
                          facts.importExprs(access).front());
  };
  Expr offset = getOffset(a);
  // Where a tile of indices repeats one, two lanes meet.
  return offset == getOffset(b) && !offset.contains([&](Expr part) {
    return part.is(ExprKind::Variable) && facts.variesByLane(part);
  });
}

static bool mayWrite(Operation *op) {
  return !isMemoryEffectFree(op) &&
         !isa<ReadOp, DeclareOp, AssertOp, PrintOp>(op);
}

/// After an atomic or a barrier, someone else may write anything.
bool Placement::mayOverwrite(Operation *op, ReadOp read) {
  return op
      ->walk([&](Operation *inner) {
        return WalkResult(
            success(inner->getNumRegions() || !mayWrite(inner) ||
                    (isa<WriteOp>(inner) && areDistinct(inner, read))));
      })
      .wasInterrupted();
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

int64_t Placement::estimateCost(Operation *op) {
  if (auto elementwise = dyn_cast<ElementwiseOpInterface>(op)) {
    Opcode opcode = elementwise.getOpcode();
    if (getInfo(opcode).family == OpcodeFamily::Math)
      return 20;
    bool divides = opcode >= Opcode::Div && opcode <= Opcode::Rem;
    return divides || opcode == Opcode::Sqrt ? 6 : 1;
  }
  if (auto read = dyn_cast<ReadOp>(op)) {
    std::optional<int64_t> stride = getStride(facts, op, getSourceOrder(read));
    return isShuffled(stride) ? std::max<int64_t>(*stride, 1) : GatherCost;
  }
  if (isa<CastOp>(op) &&
      llvm::any_of(ValueRange{op->getOperand(0), op->getResult(0)},
                   [](Value v) { return getFormat(v).isNarrowFloat(); }))
    return 12;
  return isa<GatherOp>(op) && !getSwap(op) ? GatherCost
                                           : !isa<ConstantOp, BroadcastOp>(op);
}

namespace {
/// The ops of a block that would compute a tile, if nothing kept it.
struct Demand {
  void add(const Demand &other) {
    if (!first || other.first->isBeforeInBlock(first))
      first = other.first;
    if (!last || last->isBeforeInBlock(other.last))
      last = other.last;
    repeats |= other.repeats;
  }

  Operation *first = nullptr, *last = nullptr;
  /// Whether a loop or a broadcast asks for some lane again and again.
  bool repeats = false;
};
} // namespace

void Placement::keepTiles(Block &block) {
  // What is worth doing in each of a few loops, or in every row, over a write
  // and a read.
  constexpr int64_t CheapTwice = 4, CheapAlways = 2;
  // A read that would have to pass more of them is kept.
  constexpr size_t MaxWritesPassed = 32;

  DenseMap<Operation *, Demand> demands;
  SmallVector<Operation *> laterWrites;
  auto isOverwritten = [&](ReadOp read, Operation *last) {
    for (auto [count, op] : llvm::enumerate(llvm::reverse(laterWrites))) {
      if (last->isBeforeInBlock(op))
        return false;
      if (count == MaxWritesPassed || mayOverwrite(op, read))
        return true;
    }
    return false;
  };

  for (Operation &op : llvm::reverse(block)) {
    if (mayWrite(&op))
      laterWrites.push_back(&op);
    if (!isLazy(&op) || op.use_empty())
      continue;
    Value tile = op.getResult(0);
    Demand demand;
    bool needsBuffer = false;
    for (OpOperand &use : tile.getUses()) {
      Operation *user = use.getOwner(),
                *outer = block.findAncestorOpInBlock(*user);
      needsBuffer |= isa<GatherOp>(user) && use.getOperandNumber() == 0;
      needsBuffer |= user == outer ? isa<YieldOp>(user) : isa<DotOp>(user);
      demand.add(demands.lookup_or(user, Demand{outer, outer, user != outer}));
      demand.repeats |=
          isa<BroadcastOp>(user) &&
          countLanes(user->getResult(0).getType()) > countLanes(tile.getType());
    }
    int64_t cost = totalCosts.lookup(tile);
    auto read = dyn_cast<ReadOp>(op);
    if (needsBuffer || (demand.first != demand.last && cost > CheapTwice) ||
        (demand.repeats && cost > CheapAlways) ||
        (read && isOverwritten(read, demand.last)))
      kept.insert(tile);
    if (!isKept(tile))
      demands[&op] = demand;
  }
}

} // namespace tile::simd
