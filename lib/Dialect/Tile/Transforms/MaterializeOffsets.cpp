// --tile-materialize-offsets

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/Steps.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {

#define GEN_PASS_DEF_MATERIALIZEOFFSETSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

namespace {
class Materializer {
public:
  explicit Materializer(KernelOp kernel)
      : kernel(kernel), facts(kernel),
        builder(kernel.getLoc(), kernel.getContext()) {}

  LogicalResult run() {
    SmallVector<Operation *> accesses;
    kernel.walk([&](Operation *op) {
      if (ViewAccess::isAccess(op))
        accesses.push_back(op);
    });
    for (Operation *op : accesses) {
      // Each step computes its own bases.
      Operation *own = findStep(facts, op)
                           ? kernel.getBody().findAncestorOpInRegion(*op)
                           : kernel;
      if (std::exchange(scope, own) != own)
        hoisted.clear();
      if (failed(materialize(op)))
        return failure();
    }
    for (Operation *op : accesses)
      op->erase();
    eraseDeadOps(kernel);
    return success();
  }

private:
  /// Makes a value once, outside each statement that holds none of `operands`.
  Value hoist(Operation *user, std::pair<Value, Expr> key, ValueRange operands,
              function_ref<Value()> make) {
    auto holdsOperand = [&](Operation *op) {
      return llvm::any_of(operands, [&](Value operand) {
        return op->isAncestor(operand.getParentBlock()->getParentOp());
      });
    };
    while (user->getParentOp() != scope && !holdsOperand(user->getParentOp()))
      user = user->getParentOp();
    // Accesses come in order, so what was made for an earlier one dominates.
    Value &value = hoisted[key];
    if (!value) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPoint(user);
      value = make();
    }
    return value;
  }

  /// Names each division that all lanes share, so that it is computed once.
  Indexing toIndexing(Operation *user, ArrayRef<Expr> exprs) {
    return facts.toIndexing(llvm::map_to_vector(exprs, [&](Expr expr) {
      return expr.substitute([&](Expr atom) -> Expr {
        if (atom.getOperands().empty() || facts.variesByLane(atom) ||
            !Facts::variesInLaunch(atom))
          return {};
        Indexing indexing = facts.toIndexing(atom);
        return facts.getVariable(
            hoist(user, {Value(), atom}, indexing.indices,
                  [&] { return builder.index(indexing); }));
      });
    }));
  }

  Value getBase(Operation *user, Value root, Expr offset) {
    Value address = hoist(user, {root, Expr()}, root, [&] {
      return AddressOp::create(builder, root).getResult();
    });
    Indexing indexing = toIndexing(user, offset);
    SmallVector<Value> operands = indexing.indices;
    operands.push_back(address);
    return hoist(user, {address, offset}, operands,
                 [&] { return builder.advance(address, indexing); });
  }

  /// Moves the tests in `mask` to `conditions`, and gives what is left of it.
  Value absorbTests(Value mask, SmallVectorImpl<Expr> &conditions) {
    while (mask) {
      auto both = mask.getDefiningOp<AndOp>();
      auto test = (both ? both.getRhs() : mask).getDefiningOp<TestOp>();
      if (!test)
        break;
      conditions.append(facts.importExprs(test));
      mask = both ? both.getLhs() : Value();
    }
    return mask;
  }

  LogicalResult materialize(Operation *op) {
    FailureOr<ViewAccess> access = ViewAccess::of(op);
    if (failed(access))
      return failure();
    builder.moveTo(op);
    Value data = op->getNumResults() ? op->getResult(0) : op->getOperand(0),
          mask, other;
    bool isProtected = true;
    TypeSwitch<Operation *>(op)
        .Case([&](LoadOp load) {
          mask = load.getMask(), other = load.getOther();
        })
        .Case([&](StoreOp store) { mask = store.getMask(); })
        .Case<BufferLoadOp, BufferStoreOp, BufferAtomicOp>([&](auto indexed) {
          mask = indexed.getMask(), isProtected = indexed.getIsProtected();
        });

    SmallVector<Expr> exprs =
        facts.import(access->getOffset(), access->indices);
    mask = absorbTests(mask, exprs);
    if (isProtected)
      exprs.append(facts.import(access->conditions, access->indices));

    // Each condition matters only where those before it hold, and the offset
    // only where all do.
    facts.setAxes(getShape(data.getType()));
    for (Expr &condition : llvm::drop_begin(exprs))
      facts.assume(condition = facts.simplify(condition));
    llvm::SmallDenseSet<Expr> seen;
    exprs.erase(std::remove_if(exprs.begin() + 1, exprs.end(),
                               [&](Expr condition) {
                                 return condition.asConstant() >= 0 ||
                                        !seen.insert(condition).second;
                               }),
                exprs.end());
    if (isa<ValidOp>(op)) {
      data.replaceAllUsesWith(builder.test(
          toIndexing(op, ArrayRef(exprs).drop_front()), data.getType()));
      return success();
    }

    Expr offset = facts.simplify(exprs.front());
    Expr shared = sum(builder.getContext(),
                      llvm::filter_to_vector(offset.getTerms(), [&](Expr term) {
                        return !facts.variesByLane(term);
                      }));
    exprs.front() = offset - shared;
    Value base = getBase(op, access->root, shared);
    if (auto atomic = dyn_cast<BufferAtomicOp>(op)) {
      data.replaceAllUsesWith(builder.atomic(
          atomic, data.getType(), atomic.getValue(), atomic.getExpected(), base,
          toIndexing(op, exprs), mask));
      return success();
    }
    if (!op->getNumResults()) {
      setOrder(builder.write(data, base, toIndexing(op, exprs), mask),
               getOrder(op));
      return success();
    }
    ReadOp read = builder.read(data.getType(), base, toIndexing(op, exprs),
                               mask, other ? other : access->fill);
    setOrder(read, getOrder(op));
    data.replaceAllUsesWith(read);
    return success();
  }

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
  /// What nothing is hoisted out of.
  Operation *scope = nullptr;
  DenseMap<std::pair<Value, Expr>, Value> hoisted;
};
} // namespace

/// Marks the offsets that fit in 32 bits. First a variant bounds its symbols,
/// so that as many offsets, conditions and divisions fit as can.
static void narrow(KernelOp kernel) {
  Facts facts(kernel);
  llvm::MapVector<ArrayRef<Expr>, llvm::SmallSetVector<Expr, 8>> goals;
  auto getExtents = [](IndexedOpInterface op) {
    return op.getLaneType() ? getShape(op.getLaneType()) : ArrayRef<Expr>();
  };
  kernel.walk([&](IndexedOpInterface op) {
    for (Expr expr : facts.importExprs(op))
      if (isa<ReadOp, WriteOp, AtomicOp, TestOp>(op) ||
          (isa<IndexOp>(op) && Facts::variesInLaunch(expr)))
        goals[getExtents(op)].insert(expr);
  });
  facts.expectSmallSymbols([&] {
    unsigned count = 0;
    for (auto &[extents, exprs] : goals) {
      facts.setAxes(extents);
      count += llvm::count_if(
          exprs, [&](Expr expr) { return facts.fitsIn32Bits(expr); });
    }
    return count;
  });

  auto mark = [&](auto access) {
    facts.setAxes(getExtents(access));
    if (facts.fitsIn32Bits(facts.importExprs(access).front()))
      access.setNarrow(true);
    else
      remark::missed(access.getLoc(),
                     remark::RemarkOpts::name("narrow").category(
                         "tile-materialize-offsets"))
          << remark::reason("the offset {0} may not fit in 32 bits",
                            access.getOffset().str());
  };
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<ReadOp, WriteOp, AtomicOp>(mark);
  });
}

namespace {
struct MaterializeOffsetsPass
    : KernelPass<impl::MaterializeOffsetsPassBase<MaterializeOffsetsPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Ordered;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (failed(Materializer(kernel).run()))
      return failure();
    narrow(kernel);
    return success();
  }
};
} // namespace

} // namespace tile
