// --tile-bind-meta

#include "Tiling/DotBlocks.h"
#include "Tiling/SizeClasses.h"

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/MatrixUnit.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/SetVector.h"

namespace tile {

#define GEN_PASS_DEF_BINDMETAPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

/// Those that run at one time: of a kernel with steps, one row.
static Expr countPrograms(KernelOp kernel) {
  SmallVector<Expr> grid = toExprs(kernel.getGridAttr());
  return kernel.getSteps() ? grid.front() : product(kernel.getContext(), grid);
}

/// The lanes that each shape is likely to need; infinite if nothing bounds it.
static SmallVector<double> estimateLanes(ArrayRef<ArrayRef<Expr>> shapes,
                                         const SymbolMap &binding,
                                         Facts &facts) {
  return llvm::map_to_vector(shapes, [&](ArrayRef<Expr> shape) {
    double lanes = 1;
    for (Expr extent : shape) {
      extent = replaceSymbols(extent, binding);
      int64_t size =
          facts.getExample(extent).value_or(facts.getRange(extent).high);
      lanes *=
          std::exp2(std::ceil(std::log2(std::max<double>(double(size), 1))));
    }
    return lanes;
  });
}

/// The bytes of the shared buffers whose sizes `binding` makes constant.
static double countSharedBytes(ArrayRef<ViewType> buffers,
                               const SymbolMap &binding) {
  double total = 0;
  for (ViewType buffer : buffers) {
    double bytes = NumberFormat::of(buffer.getElementType()).getBytes();
    for (Expr size : buffer.getShape())
      bytes *= double(replaceSymbols(size, binding).asConstant().value_or(0));
    total += std::ceil(bytes / DeclareOp::Alignment) * DeclareOp::Alignment;
  }
  return total;
}

/// Doubles the smallest symbol for as long as no tile grows past `budget`, and
/// the shared buffers fit.
static SymbolMap chooseBinding(KernelOp kernel, ArrayRef<MetaAttr> metas,
                               double budget) {
  MLIRContext *context = kernel.getContext();
  llvm::SetVector<ArrayRef<Expr>> shapes;
  forEachTile(kernel,
              [&](Value, TileType tile) { shapes.insert(tile.getShape()); });
  kernel.walk([&](StoreOp store) {
    shapes.insert(store.getView().getType().getShape());
  });
  SmallVector<ViewType> buffers;
  kernel.walk([&](DeclareOp buffer) {
    if (buffer.getSpace() == Space::Shared)
      buffers.push_back(buffer.getType());
    else if (buffer.getSpace() == Space::Register)
      shapes.insert(buffer.getType().getShape());
  });

  SymbolMap binding;
  auto getSymbol = [&](MetaAttr meta) {
    return Expr::getSymbol(context, meta.getName());
  };
  auto getValue = [&](MetaAttr meta) {
    return binding.at(getSymbol(meta)).getValue();
  };
  for (MetaAttr meta : metas)
    binding[getSymbol(meta)] = Expr::getConstant(
        context, meta.isBound() ? meta.getLow()
                                : int64_t(llvm::PowerOf2Ceil(meta.getLow())));

  Facts facts(kernel);
  SmallVector<MetaAttr> growing(llvm::reverse(metas));
  while (!growing.empty()) {
    MetaAttr *smallest =
        llvm::min_element(growing, [&](MetaAttr a, MetaAttr b) {
          return getValue(a) < getValue(b);
        });
    SymbolMap trial = binding;
    trial[getSymbol(*smallest)] = binding.at(getSymbol(*smallest)) * 2;
    bool fits = getValue(*smallest) <= smallest->getHigh() / 2;
    for (auto [before, after] :
         llvm::zip_equal(estimateLanes(shapes.getArrayRef(), binding, facts),
                         estimateLanes(shapes.getArrayRef(), trial, facts)))
      fits &= after <= std::max(before, budget);
    fits &= countSharedBytes(buffers, trial) <=
            std::max(countSharedBytes(buffers, binding),
                     double(TargetDescription::of(kernel).sharedBytes));
    if (fits)
      binding = trial;
    else
      growing.erase(smallest);
  }
  return binding;
}

/// A block that is long across the rows of memory has used up the budget, and
/// would take a few bytes from each. So it is widened, and left to be looped
/// over.
static void widenStreamedAxes(KernelOp kernel, ArrayRef<MetaAttr> metas,
                              SymbolMap &binding) {
  constexpr int64_t LeastLanes = 64, MostLanes = 1024, LeastPrograms = 4;
  Facts facts(kernel);
  DenseSet<Expr> streamed = findStreamedExtents(facts);
  Expr programs = countPrograms(kernel);
  for (MetaAttr meta : metas) {
    Expr symbol = Expr::getSymbol(kernel.getContext(), meta.getName());
    Expr &value = binding[symbol];
    if (!streamed.contains(symbol) || value.getValue() >= LeastLanes ||
        !canLoopOverAll(facts))
      continue;
    auto countPrograms = [&] {
      return facts.getExample(replaceSymbols(programs, binding)).value_or(0);
    };
    while (2 * value.getValue() <= std::min(meta.getHigh(), MostLanes)) {
      Expr last = value;
      int64_t before = countPrograms();
      value = value * 2;
      if (last.getValue() >= LeastLanes &&
          (countPrograms() == before || countPrograms() < LeastPrograms)) {
        value = last;
        break;
      }
    }
  }
}

/// A dot works through all of a block's overhang, so the block is no larger
/// than it takes to cover its axis. The variant states which sizes that suits.
static void trimToExample(KernelOp kernel, ArrayRef<MetaAttr> metas,
                          SymbolMap &binding) {
  Facts facts(kernel);
  Expr programs = countPrograms(kernel);
  for (MetaAttr meta : metas) {
    Expr symbol = Expr::getSymbol(kernel.getContext(), meta.getName()), size;
    programs.visit([&](Expr atom) {
      if (atom.is(ExprKind::FloorDiv) && atom.getRhs() == symbol)
        size = atom.getLhs() - symbol + 1;
    });
    std::optional<int64_t> example =
        size ? facts.getExample(size) : std::nullopt;
    Expr &value = binding[symbol];
    while (example && value.getValue() / 2 >= meta.getLow()) {
      Expr half = floorDiv(value, 2);
      if (half.getValue() < *example) {
        facts.require(isLess(half, size));
        break;
      }
      facts.require(half - size);
      value = half;
    }
  }
}

/// A larger result of a dot loads less for each product, and a greater depth
/// does not. So where the budget is no square, the depth takes the shorter
/// side.
static void limitDepths(KernelOp kernel, MutableArrayRef<MetaAttr> metas,
                        double budget) {
  DenseSet<StringRef> depths, sides;
  kernel.walk([&](DotOp op) {
    depths.insert(op.getLhs().getType().getShape().back().getName());
    for (Expr extent : op.getType().getShape())
      sides.insert(extent.getName());
  });
  for (MetaAttr &meta : metas)
    if (depths.contains(meta.getName()) && !sides.contains(meta.getName()))
      meta = MetaAttr::get(kernel.getContext(), meta.getName(), meta.getLow(),
                           std::clamp(int64_t(std::sqrt(budget)), meta.getLow(),
                                      meta.getHigh()));
}

/// Gives the symbols among the sizes of dots the values that suit a MatrixUnit.
static void fitMatrixUnit(KernelOp kernel, ArrayRef<MetaAttr> metas,
                          SymbolMap &binding) {
  SmallVector<DotOp> dots;
  kernel.walk([&](DotOp op) { dots.push_back(op); });
  // Several FMA products would leave no registers for their operands.
  if (dots.empty() || (dots.size() > 1 &&
                       !MatrixUnit::getSumType(
                           dots.front().getLhs().getType().getElementType())))
    return;
  Facts facts(kernel);
  if (!llvm::all_of(dots, [&](DotOp op) { return hasDotBlocks(facts, op); }))
    return;
  SymbolMap chosen = binding;
  // The value nearest to `wanted` that `extent` can have.
  auto bind = [&](Expr extent, int64_t wanted) {
    for (MetaAttr meta : metas)
      if (extent.getName() == meta.getName() && !meta.isBound())
        chosen[extent] = constantLike(
            extent, std::max<int64_t>(llvm::PowerOf2Ceil(meta.getLow()),
                                      llvm::bit_floor(uint64_t(
                                          std::min(wanted, meta.getHigh())))));
    extent = replaceSymbols(extent, chosen);
    return facts.getExample(extent).value_or(facts.getRange(extent).high);
  };
  for (DotOp op : dots)
    bind(op.getLhs().getType().getShape().back(), chooseDotDepth(op));

  // Several dots share the registers, as in attention.
  DotOp first = dots.front();
  ArrayRef<Expr> shape = first.getType().getShape().take_back(2);
  DotBlock most{bind(shape[0], 2 * MatrixUnit::Rows), MatrixUnit::MaxColumns};
  if (most.rows < MatrixUnit::Rows || most.rows > MatrixUnit::MaxSums)
    return;
  int64_t room = MatrixUnit::MaxSums / most.rows;
  for (DotOp op : llvm::drop_begin(dots))
    room -=
        std::min(room, bind(op.getType().getShape().back(), MatrixUnit::Rows));
  most.columns = bind(
      shape[1], dots.size() == 1 ? room
                                 : std::clamp(room, MatrixUnit::Rows,
                                              (suitsMatrixUnit(first) ? 2 : 1) *
                                                  MatrixUnit::Rows));
  Expr programs = countPrograms(kernel);
  auto apply = [&](DotBlock block) {
    bind(shape[0], block.rows);
    if (dots.size() == 1)
      bind(shape[1], block.columns);
    return replaceSymbols(programs, chosen);
  };
  apply(chooseDotBlock(facts, first, most, apply));
  binding = chosen;
}

bool needsBinding(KernelOp kernel) {
  if (!kernel.getMeta())
    return false;
  DenseSet<StringRef> names;
  bool needed = false;
  for (MetaAttr meta : kernel.getMetaAttr().getAsRange<MetaAttr>()) {
    names.insert(meta.getName());
    needed |= !meta.isBound();
  }
  AttrTypeWalker walker;
  walker.addWalk([&](Expr expr) { needed |= names.contains(expr.getName()); });
  kernel.walk([&](Operation *op) {
    walker.walk(op->getAttrDictionary());
    for (Type type : op->getResultTypes())
      walker.walk(type);
  });
  return needed;
}

LogicalResult bindMeta(KernelOp kernel) {
  if (!needsBinding(kernel))
    return success();
  MLIRContext *context = kernel.getContext();
  auto metas = llvm::to_vector(kernel.getMetaAttr().getAsRange<MetaAttr>());
  const TargetDescription &target = TargetDescription::of(kernel);
  auto budget = double(getPreferredElements(kernel));
  if (target.hasPlannedBuffers)
    limitDepths(kernel, metas, budget);
  SymbolMap binding = chooseBinding(kernel, metas, budget);
  if (!target.hasThreads() && hasDot(kernel))
    trimToExample(kernel, metas, binding);
  else if (target.hasSIMD())
    widenStreamedAxes(kernel, metas, binding);
  fitMatrixUnit(kernel, metas, binding);
  SmallVector<Attribute> record;
  for (MetaAttr meta : metas) {
    int64_t value =
        binding.at(Expr::getSymbol(context, meta.getName())).getValue();
    record.push_back(MetaAttr::get(context, meta.getName(), value, value));
  }
  kernel.setMetaAttr(ArrayAttr::get(context, record));
  // The values may make a size negative, or a step 0.
  return failure(failed(replaceSymbols(kernel, binding)) ||
                 failed(verify(kernel)));
}

namespace {
struct BindMetaPass : KernelPass<impl::BindMetaPassBase<BindMetaPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Expanded;
  }
  LogicalResult runOnKernel(KernelOp kernel) override {
    return bindMeta(kernel);
  }
};
} // namespace

} // namespace tile
