// --tile-distribute: each tile becomes the part of it that one thread holds.
//
// That part has the same rank, and along each axis the product of the layout's
// register factors. So most ops only change their types, and those with index
// expressions get the whole tile's coordinates in terms of `thread.x`.

#include "AssignLayouts.h"
#include "ChooseLayout.h"
#include "Distributor.h"

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::gpu {

#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

Distributor::Distributor(KernelOp kernel)
    : kernel(kernel), builder(kernel.getLoc(), kernel.getContext()),
      owners(kernel),
      number(Layout::replicate(Owner::Block, owners.blocks, 0) *
             Layout::replicate(Owner::Warp, owners.threads / WarpSize, 0) *
             Layout::replicate(Owner::Lane, WarpSize, 0)) {}

LogicalResult Distributor::run() {
  if (owners.blocks > 1 && failed(spreadGrid()))
    return failure();
  skipToSources();
  kernel.removeWarpsAttr();
  kernel.removeElementsAttr();
  kernel.setThreads(ArrayRef(owners.threads));
  kernel->removeAttr(TileGPUDialect::StagedAttrName);
  kernel->removeAttr(TileGPUDialect::PersistentAttrName);
  kernel->removeAttr(TileGPUDialect::MulticastAttrName);
  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) { ops.push_back(op); });
  forEachTile(kernel, [&](Value value, TileType tile) {
    layouts[value] = &gpu::getLayout(tile);
  });

  // Staging asks about whole tiles, so it comes before their types change.
  std::optional<Facts> facts;
  auto getFacts = [&]() -> Facts & {
    return facts ? *facts : facts.emplace(kernel);
  };
  DenseMap<Operation *, Wishes> relayed;
  bool hasPairs = false;
  for (Operation *op : ops) {
    auto take = [&](StringRef name) {
      return op->removeAttr(name) == builder.getBoolAttr(true);
    };
    bool isStaged = take(TileGPUDialect::StagedAttrName);
    if (take(TileGPUDialect::RelayedAttrName))
      relayed.try_emplace(op, getFacts(), cast<IndexedOpInterface>(op));
    else if (isStaged)
      stage(getFacts(), cast<IndexedOpInterface>(op));
    hasPairs |= isa<TensorLoadOp>(op) && cast<TensorLoadOp>(op).getMulticast();
  }
  for (auto [value, layout] : layouts)
    Value(value).setType(
        getDataType(getElementType(value.getType()), layout->getLocalShape()));

  for (Operation *op : ops) {
    builder.moveTo(op);
    if (auto found = relayed.find(op); found != relayed.end()) {
      rewriteRelayedWrite(cast<WriteOp>(op), found->second.order.front(),
                          found->second.width);
      continue;
    }
    TypeSwitch<Operation *>(op)
        .Case<IndexOp, TestOp, ReadOp, WriteOp>(
            [&](Operation *) { rewriteIndexed(cast<IndexedOpInterface>(op)); })
        .Case([&](AtomicOp atomic) { rewriteAtomic(atomic); })
        .Case([&](PrintOp print) { rewritePrint(print); })
        .Case([&](ReduceOp reduce) { replace(op, rewriteReduce(reduce)); })
        .Case([&](ScanOp scan) { replace(op, getScanned(scan).lanes); })
        .Case([&](DotOp dot) {
          replace(op, usesWgmma(op)                ? multiplyByWgmma(dot)
                      : !warpProducts.contains(op) ? multiplyByFma(dot)
                      : getMmaKind(op) == "mma"    ? multiplyByMma(dot)
                                                   : multiplyInRegisters(dot));
        })
        .Case([&](TensorLoadOp load) { rewriteTensorLoad(load); })
        .Case([&](TensorStoreOp store) { rewriteTensorStore(store); })
        .Case([&](GatherOp gather) { replace(op, rewriteGather(gather)); })
        .Case([&](ConvertLayoutOp convert) {
          replace(op, rewriteConvert(convert));
        });
  }
  eraseDeadOps(kernel);
  insertBarriers(kernel, notes);
  shrinkRings();
  if (hasPairs)
    kernel.setCluster(PairSize);
  // The turns of these loops now share swizzled buffers.
  kernel.walk([](Operation *op) {
    if (isa<WgmmaOp, WaitOp, CopyOutOp, StmatrixOp>(op) ||
        (isa<WriteOp>(op) && SwizzledShape::of(getRoot(op->getOperand(1)))))
      for (auto loop = op->getParentOfType<ForOp>(); loop;
           loop = loop->getParentOfType<ForOp>())
        if (loop.isParallel())
          loop.removeHintAttr();
  });
  return success();
}

/// Each program becomes a cluster of neighbours along x.
LogicalResult Distributor::spreadGrid() {
  MLIRContext *context = kernel.getContext();
  SmallVector<Expr> grid = toExprs(kernel.getGridAttr()),
                    steps = toExprs(kernel.getStepsAttr());
  if (grid.empty()) {
    if (takesGridFromLaunch(kernel))
      return emitError(kernel.getLoc())
             << "'" << kernel.getEntryName()
             << "' has a 'cluster', and so must state its own grid";
    grid.push_back(builder.expr(1));
  }
  grid.front() = grid.front() * owners.blocks;
  kernel.setGridAttr(toArrayAttr(context, grid));
  for (Expr &count : steps)
    count = count * owners.blocks;
  if (!steps.empty())
    kernel.setStepsAttr(toArrayAttr(context, steps));

  Expr program = BuiltinSymbol{Builtin::Program}.get(context),
       size = BuiltinSymbol{Builtin::Grid}.get(context);
  kernel.walk([&](IndexedOpInterface op) {
    SmallVector<Expr> exprs = op.getExprList();
    for (Expr &expr : exprs)
      expr = expr.substitute([&](Expr atom) {
        return atom == program || atom == size ? floorDiv(atom, owners.blocks)
                                               : Expr();
      });
    op.setExprsAttr(toArrayAttr(context, exprs));
  });
  return success();
}

void Distributor::replace(Operation *op, Value value) {
  if (isa<TileType>(value.getType())) {
    const Layout &layout = getLayout(op->getResult(0));
    // The same registers may stand for another tile, under another layout.
    if (layouts.contains(value) && getLayout(value) != layout)
      value = BroadcastOp::create(builder, value.getType(), value,
                                  DenseI64ArrayAttr());
    layouts[value] = &layout;
  }
  op->getResult(0).replaceAllUsesWith(value);
}

void Distributor::rewriteIndexed(IndexedOpInterface op) {
  const Layout &layout =
      getLayout(isa<WriteOp>(op) ? op->getOperand(0) : op->getResult(0));
  SmallVector<Expr> coordinates = owners.getCoordinates(layout);
  Indexing indexing = Indexing::of(op);
  for (Expr &expr : indexing.exprs)
    expr = expr.substitute(ExprKind::Axis, coordinates);
  if (isStore(op))
    owners.requireFirst(layout.getReplicas(), indexing.exprs);
  else if (!layout.getReplicas().empty())
    notes.sharedReads.insert(op);
  indexing.applyTo(op);
  setOrder(op, {});
}

/// The first replica acts, and tells the others what it found.
void Distributor::rewriteAtomic(AtomicOp op) {
  rewriteIndexed(op);
  if (owners.blocks > 1 && op.getScope() == AtomicScope::Program)
    op.setScope(AtomicScope::Device);
  const Layout &layout = getLayout(op);
  if (op->use_empty() || layout.getReplicas().empty())
    return;
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
  builder.setInsertionPointAfter(op);
  Value old =
      fetch(shareWhole(op, layout, /*fromFirst=*/true), layout.getLocalShape(),
            {owners.getCoordinates(layout), {}});
  layouts[old] = &layout;
  for (OpOperand *use : uses)
    use->set(old);
}

void Distributor::rewritePrint(PrintOp op) {
  const Layout *layout = &number;
  for (Value operand : op->getOperands())
    if (isa<TileType>(operand.getType()))
      layout = &getLayout(operand);
  Indexing first;
  owners.requireFirst(layout->getReplicas(), first.exprs);
  if (!first.exprs.empty())
    builder.restrict(op, builder.test(first));
}

namespace {
struct DistributePass : KernelPass<impl::DistributePassBase<DistributePass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    // Where all layouts are there already, this only checks them.
    if (failed(assignLayouts(kernel)))
      return failure();
    return kernel.isThreadLevel() ? success() : Distributor(kernel).run();
  }
};
} // namespace

} // namespace tile::gpu
