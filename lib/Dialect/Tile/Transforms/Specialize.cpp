// --tile-set-target and --tile-specialize: what a kernel is compiled for.

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

#define GEN_PASS_DEF_SETTARGETPASS
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

namespace {
/// Axes of roots, by how some access moves along them.
struct AxisUses {
  /// Neighbouring lanes lie side by side.
  DenseSet<std::pair<Value, unsigned>> straight;
  /// Lanes run off its end into the axis before, as in a flattened view.
  DenseSet<std::pair<Value, unsigned>> wrapped;
};
} // namespace

static FailureOr<AxisUses> findAxisUses(KernelOp kernel) {
  AxisUses axes;
  WalkResult result = kernel.walk([&](Operation *op) {
    if (!ViewAccess::isAccess(op))
      return WalkResult::advance();
    FailureOr<ViewAccess> access = ViewAccess::of(op);
    if (failed(access))
      return WalkResult::interrupt();
    for (auto [axis, index] : llvm::enumerate(access->coordinates)) {
      if (llvm::any_of(index.getTerms(),
                       [](Expr term) { return term.is(ExprKind::Axis); }))
        axes.straight.insert({access->root, axis});
      if (axis > 0 && index.is(ExprKind::Mod) &&
          index.contains(ExprKind::Axis) &&
          index.getRhs() == getShape(access->root.getType())[axis] &&
          access->coordinates[axis - 1].contains(
              floorDiv(index.getLhs(), index.getRhs())))
        axes.wrapped.insert({access->root, axis});
    }
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  return axes;
}

/// States only what a wide access of this argument needs, so that arguments
/// which differ in nothing else share a variant.
static void specializeArgument(Facts &facts, BlockArgument argument,
                               const AxisUses &uses) {
  KernelOp kernel = facts.getKernel();
  MLIRContext *context = kernel.getContext();
  StringRef name = kernel.getArgName(argument.getArgNumber());
  ArrayRef<Expr> shape = getShape(argument.getType());
  SmallVector<Expr> strides = getStrides(argument);
  // What the example refutes is ruled out too. Otherwise this variant would
  // capture later launches that deserve a faster one.
  auto choose = [&](ArrayRef<Expr> needed, Expr opposite) {
    auto isPossible = [&](Expr fact) {
      return facts.canRequire(facts.simplify(fact));
    };
    if (!llvm::all_of(needed, isPossible)) {
      if (facts.getExample(opposite) >= 0)
        facts.require(facts.simplify(opposite));
      return false;
    }
    for (Expr fact : needed)
      if (isPossible(fact))
        facts.require(facts.simplify(fact));
    return true;
  };

  // The stride of an axis of size 1 says nothing of the layout.
  Expr one = Expr::getConstant(context, 1);
  auto axes = llvm::reverse(llvm::seq<unsigned>(shape.size()));
  auto unit = llvm::find_if(axes, [&](unsigned axis) {
    if (facts.getExample(shape[axis]) != 1)
      return choose({strides[axis] - 1, one - strides[axis]},
                    isDifferent(strides[axis], one));
    facts.require(one - shape[axis]);
    return false;
  });

  // Where rows follow one another in memory, a flattened view needs no
  // division.
  SmallVector<bool> isMerged(shape.size());
  for (unsigned axis : axes) {
    if (!uses.wrapped.contains({argument, axis}) ||
        !facts.getExample(strides[axis - 1]))
      continue;
    Expr row = facts.simplify(strides[axis]) * shape[axis];
    isMerged[axis] = choose({strides[axis - 1] - row, row - strides[axis - 1]},
                            isDifferent(strides[axis - 1], row));
  }

  // Where no example tells, only a plain run of lanes is worth a guess.
  const TargetDescription &target = TargetDescription::of(kernel);
  if (unit == axes.end() || !target.hasThreads() ||
      (!facts.getExample(shape[*unit]) &&
       !uses.straight.contains({argument, *unit})))
    return;

  int64_t bytes = getFormat(argument).getBytes();
  // Rows of any length can have wide accesses, once axes are merged or staged.
  Expr aligned =
      isMultiple(getAddressSymbol(context, name), target.vectorBytes);
  choose(aligned, -aligned - 1);
  strides[*unit] = shape[*unit];
  for (unsigned axis = *unit; isMerged[axis]; --axis)
    strides[axis - 1] =
        std::exchange(strides[axis], constantLike(one, 0)) * shape[axis - 1];
  for (int64_t width = target.vectorBytes / bytes; width > 1; width /= 2) {
    SmallVector<Expr> needed = {
        isMultiple(getAddressSymbol(context, name), width * bytes)};
    for (Expr count : strides)
      needed.push_back(isMultiple(count, width));
    // Each is minus a remainder, so their sum is 0 just where all hold.
    if (choose(needed, -sum(context, needed) - 1))
      return;
  }
}

/// The one symbol that `expr` has and `other` has not; null unless there is
/// one.
static Expr findOwnSymbol(Expr expr, Expr other) {
  llvm::SmallDenseSet<Expr> own;
  expr.visit([&](Expr part) {
    if (part.is(ExprKind::Symbol) && !other.contains(part))
      own.insert(part);
  });
  return own.size() == 1 ? *own.begin() : Expr();
}

/// Arranged arguments each name their own sizes, though they nearly always have
/// as many blocks. To know that lets all find a program's block in one way.
static void equateSizes(Facts &facts) {
  ArrayRef<Expr> first;
  facts.getKernel().walk([&](ProgramOp op) {
    ArrayRef<Expr> shape = getShape(op->getOperand(0).getType());
    if (first.empty())
      first = shape;
    if (shape.size() == first.size())
      for (auto [a, b] : llvm::zip_equal(first, shape))
        if (Expr x = findOwnSymbol(a, b), y = findOwnSymbol(b, a);
            x && y && facts.getExample(x - y))
          facts.decideEqual(x, y);
  });
}

static LogicalResult specialize(KernelOp kernel) {
  FailureOr<AxisUses> uses = findAxisUses(kernel);
  if (failed(uses))
    return failure();
  Facts facts(kernel);
  equateSizes(facts);
  for (BlockArgument argument : kernel.getArguments())
    if (isa<ViewType>(argument.getType()) && !argument.use_empty())
      specializeArgument(facts, argument, *uses);
  return success();
}

namespace {
struct SetTargetPass : impl::SetTargetPassBase<SetTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!TargetDescription::lookup(target, [&] { return module.emitError(); }))
      return signalPassFailure();
    module->setAttr(TargetDescription::AttrName,
                    StringAttr::get(&getContext(), target));
  }
};

struct SpecializePass : KernelPass<impl::SpecializePassBase<SpecializePass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Expanded;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (kernel.getExample())
      return specialize(kernel);
    if (hasStaticBuffers(kernel) ||
        llvm::any_of(getOperation().getOps<KernelOp>(), [&](KernelOp other) {
          return other.getVariantOf() == kernel.getEntryName();
        }))
      return success();
    KernelOp variant = kernel.clone();
    variant.setSymName((kernel.getSymName() + "_aligned").str());
    variant.setVariantOf(kernel.getSymName());
    variant.setExampleAttr(DictionaryAttr::get(&getContext()));
    SymbolTable(getOperation()).insert(variant, kernel->getIterator());
    return specialize(variant);
  }
};
} // namespace

} // namespace tile
