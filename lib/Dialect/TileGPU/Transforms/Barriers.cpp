// Keeps the accesses of a program in source order once threads share them.
//
// Two accesses need a barrier between them if one writes and they may meet in
// memory, unless each element is then touched by the same thread both times.
// An atomic that releases also waits for all accesses before it, and one that
// acquires holds back all after it.
//
// The blocks of a cluster meet only in global memory. That gets its barriers
// first, which span the cluster; shared memory then gets those it still needs.

#include "Barriers.h"

#include "tile/Analysis/Memory.h"
#include "tile/Dialect/Tile/IR/Symbols.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::gpu {

namespace {
/// What sets an atomic apart from a write.
struct Synchronization {
  bool operator==(const Synchronization &) const = default;

  bool isAtomic = false, acquires = false, releases = false;
  /// The operation, if nothing can tell in which order such atomics come.
  std::optional<Opcode> commutes = {};
};

struct Access {
  bool operator==(const Access &) const = default;

  Value root;
  bool isWrite;
  Synchronization sync = {};
  /// The element of each lane of each thread, with the strides renamed so that
  /// identical views compare equal. Null if several threads touch one element.
  Expr offset = {};
  /// Which lanes take part.
  ArrayRef<Expr> shape = {};
  ArrayAttr conditions = {};
  Value mask = {};
  /// See AccessNotes::copies.
  Operation *copy = nullptr;
};

/// Accesses with no barrier between them and some point.
class AccessSet {
public:
  void insert(Access access) {
    // Past this many places in one root, only that it is touched is kept. That
    // bounds the work for each access.
    constexpr int MaxPlaces = 16;
    SmallVector<Access, 2> &known = byRoot[access.root];
    if (known.size() >= MaxPlaces)
      access = {access.root, access.isWrite, access.sync};
    if (!llvm::is_contained(known, access))
      known.push_back(access);
  }
  void insert(const AccessSet &other) {
    other.any([&](const Access &access) { return insert(access), false; });
  }
  bool any(function_ref<bool(const Access &)> predicate) const {
    return llvm::any_of(byRoot, [&](const auto &entry) {
      return llvm::any_of(entry.second, predicate);
    });
  }

private:
  llvm::MapVector<Value, SmallVector<Access, 2>> byRoot;
};

/// The accesses of some code before its first barrier, and after its last.
struct Summary {
  AccessSet head, tail;
};

class BarrierInserter {
public:
  /// Orders the accesses to `space`, or else to all memory.
  BarrierInserter(KernelOp kernel, const AccessNotes &notes,
                  std::optional<Space> space)
      : kernel(kernel), facts(kernel), notes(notes), space(space) {
    for (auto [symbol, source] : getLaunchSymbols(kernel))
      if (source.kind == SymbolSource::Stride)
        strides[kernel.getArgument(source.argument)][symbol] =
            getStrideSymbol(kernel.getContext(), "", source.axis);
  }

  Summary visit(Block &block) {
    Summary summary;
    bool hasBarrier = false;
    for (Operation &op : block) {
      Summary inner = visit(&op);
      bool isBarrier =
          space != Space::Global && isa<BarrierOp, AllGatherOp>(op);
      if (isBarrier || conflict(summary.tail, inner.head, nullptr)) {
        if (!isBarrier)
          insertBefore(&op);
        summary.tail = {};
        hasBarrier = true;
      }
      if (!hasBarrier)
        summary.head.insert(inner.head);
      summary.tail.insert(inner.tail);
    }
    return summary;
  }

private:
  void insertBefore(Operation *op) {
    TileBuilder builder(op);
    BarrierOp::create(builder, /*cluster=*/space == Space::Global);
  }

  Summary visit(Operation *op) {
    Summary summary;
    if (op->hasAttr(TileGPUDialect::RelayAttrName) ||
        (isa<WriteOp, StmatrixOp>(op) &&
         notes.relays.contains(getRoot(op->getOperand(isa<WriteOp>(op))))))
      return summary;
    TypeSwitch<Operation *>(op).Case<ReadOp, WriteOp, AtomicOp>(
        [&](auto access) {
          Space own = getPointer(op).getType().getSpace();
          if (own != Space::Register && space.value_or(own) == own)
            summary.head.insert(describe(access));
          summary.tail = summary.head;
        });
    if (isa<WgmmaOp, LdmatrixOp, StmatrixOp>(op) && space != Space::Global) {
      for (Value operand : op->getOperands())
        if (isa<ViewType, PointerType>(operand.getType()))
          summary.head.insert({.root = getRoot(operand),
                               .isWrite = isa<StmatrixOp>(op),
                               .copy = notes.copies.lookup(op)});
      summary.tail = summary.head;
    }
    if (!isStatement(op))
      return summary;
    for (Region &region : op->getRegions()) {
      Summary body = visit(region.front());
      if (isa<LoopLikeOpInterface>(op) && conflict(body.tail, body.head, op)) {
        insertBefore(region.front().getTerminator());
        body.tail = {};
      }
      summary.head.insert(body.head);
      summary.tail.insert(body.tail);
    }
    return summary;
  }

  /// The lanes of an atomic may meet, so no thread owns an element.
  static Access describe(AtomicOp op) {
    return {getRoot(op.getPointer()),
            true,
            {true, op.acquires(), op.releases(),
             op->use_empty() ? getOpcode(op.getKind()) : std::nullopt}};
  }

  template <typename Op>
  Access describe(Op op) {
    Value root = getRoot(op.getPointer());
    bool isWrite = std::is_same_v<Op, WriteOp>;
    if (notes.sharedReads.contains(op))
      return {root, isWrite};
    // A read may visit an element twice, as overlapping windows do; but then so
    // would a write of the same lanes, and that is a race in the source.
    SmallVector<Expr> exprs = facts.importExprs(op);
    Expr offset = facts.importPointer(op.getPointer()) + exprs.front();
    return {root,
            isWrite,
            {},
            replaceSymbols(offset, strides.lookup(root)),
            getShape(op.getLaneType()),
            toArrayAttr(op.getContext(), ArrayRef(exprs).drop_front()),
            op.getMask(),
            notes.copies.lookup(op)};
  }

  /// With a `loop`, `earlier` is from one of its iterations and `later` from
  /// the next.
  bool conflict(const AccessSet &earlier, const AccessSet &later,
                Operation *loop) {
    auto counted = dyn_cast_if_present<ForOp>(loop);
    auto changes = [&](Expr part) {
      return part.is(ExprKind::Variable) &&
             loop->isAncestor(
                 facts.getValue(part).getParentBlock()->getParentOp());
    };
    auto isArgument = [](const Access &access) {
      return !access.root || isa<BlockArgument>(access.root);
    };
    SmallVector<Expr> needed;
    bool found = later.any([&](const Access &b) {
      return earlier.any([&](const Access &a) {
        if ((!a.isWrite && !b.isWrite) ||
            (a.copy && a.copy == b.copy && !loop) ||
            (counted && counted.isParallel() && isArgument(a)))
          return false;
        if (isArgument(a) && isArgument(b) &&
            (a.sync.acquires || b.sync.releases))
          return true;
        // Arguments that only atomics touch may overlap in any way.
        if (a.sync.isAtomic && b.sync.isAtomic)
          return !a.sync.commutes || a.sync.commutes != b.sync.commutes ||
                 a.root != b.root;
        if (a.offset && a.offset == b.offset && a.shape == b.shape &&
            a.conditions == b.conditions && a.mask == b.mask &&
            !(loop && a.offset.contains(changes)))
          return false;
        Expr distinct =
            needed.emplace_back(getDistinctness(kernel, a.root, b.root));
        return !facts.prove(distinct) &&
               !(kernel.getExample() && facts.canRequire(distinct));
      });
    });
    if (!found)
      llvm::for_each(needed, [&](Expr fact) { facts.require(fact); });
    return found;
  }

  KernelOp kernel;
  Facts facts;
  const AccessNotes &notes;
  std::optional<Space> space;
  DenseMap<Value, SymbolMap> strides;
};
} // namespace

void insertBarriers(KernelOp kernel, const AccessNotes &notes) {
  auto order = [&](std::optional<Space> space) {
    BarrierInserter(kernel, notes, space).visit(kernel.getBody().front());
  };
  if (kernel.getCluster().value_or(1) == 1)
    return order(std::nullopt);
  order(Space::Global);
  order(Space::Shared);
}

} // namespace tile::gpu
