// Loops over task mappings, and the first values of buffers, as `tile.for`.

#include "tile/Analysis/Digits.h"
#include "tile/Analysis/Facts.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/Limits.h"

namespace tile {

/// One loop over the numbers of the worker's tasks, so that a `break` leaves
/// them all. It is inside an `if`, unless the worker is known to exist.
static void expandTasks(ForTasksOp op, bool isWorkerInRange) {
  TileBuilder builder(op);
  Layout layout = op.getMapping().getValue().getLayout();
  IfOp guard;
  if (!isWorkerInRange) {
    Expr count = builder.expr(layout.getCount(TaskMapping::Worker));
    guard = IfOp::create(
        builder, op.getResultTypes(),
        builder.test({{op.getWorker(), isLess(op.getWorker(), count)},
                      op.getIndices()}));
    builder.setInsertionPointToEnd(&guard.getElseRegion().front());
    YieldOp::create(builder, op.getInits());
    builder.setInsertionPointToEnd(&guard.getThenRegion().front());
  }
  // As a value, the worker does not multiply the size of each coordinate.
  Value worker = builder.index(Indexing::of(op));
  auto loop = ForOp::create(
      builder,
      toExprs(op.getContext(), {0, layout.getCount(TaskMapping::Task), 1}),
      ValueRange(), op.getInits());
  loop.setHintAttr(op.getHintAttr());
  if (guard)
    YieldOp::create(builder, loop.getResults());

  builder.setInsertionPointToEnd(&loop.getBody().front());
  SmallVector<Value> arguments;
  for (const Layout::Factors &factors : layout.getAxes()) {
    Indexing coordinate;
    coordinate.exprs = {spellDigits(op.getContext(), factors, [&](Owner owner) {
      return std::pair(coordinate.getVariable(owner == TaskMapping::Worker
                                                  ? worker
                                                  : loop.getCounter()),
                       layout.getCount(owner));
    })};
    arguments.push_back(builder.index(coordinate));
  }
  llvm::append_range(arguments, loop.getRegionIterArgs());
  IRRewriter rewriter(builder);
  rewriter.mergeBlocks(&op.getBody().front(), &loop.getBody().front(),
                       arguments);
  rewriter.replaceOp(op, guard ? guard.getResults() : loop.getResults());
}

/// A thread fills its own buffer, or its share of a shared one.
static void expandInit(DeclareOp op) {
  MLIRContext *context = op.getContext();
  TileBuilder builder(op);
  builder.setInsertionPointAfter(op);
  ArrayRef<Expr> shape = getShape(op.getType());
  Expr first = builder.expr(0), step = builder.expr(1);
  if (op.getSpace() == Space::Shared)
    for (unsigned axis : llvm::seq(3U)) {
      first = first + step * BuiltinSymbol{Builtin::Thread, axis}.get(context);
      step = step * BuiltinSymbol{Builtin::Block, axis}.get(context);
    }
  // Sizes that are not constant go through values, as a product of sums can be
  // vast.
  Indexing bounds;
  Expr count = builder.expr(1);
  for (Expr size : shape)
    count = count * (size.asConstant()
                         ? size
                         : bounds.getVariable(builder.index({{size}, {}})));
  bounds.exprs = {first, count, step};

  ForOp loop = builder.loop(bounds, {}, [&](Value counter, ValueRange) {
    builder.storeFlat(op.getInit(), op, counter);
    return SmallVector<Value>();
  });
  // Constant indices let the buffer live in registers.
  if (op.getSpace() == Space::Register &&
      count.asConstant().value_or(0) <= limits::ThreadElements)
    loop.setHintAttr(LoopHintAttr::get(context, LoopHintKind::Unroll, 0));
  op.getInitMutable().clear();
}

void expandToLoops(SignatureOpInterface function) {
  // All proofs come first, as facts describe only IR that does not change.
  std::optional<Facts> facts;
  SmallVector<std::pair<ForTasksOp, bool>> loops;
  function->walk([&](ForTasksOp op) {
    auto kernel = dyn_cast<KernelOp>(*function);
    if (kernel && !facts)
      facts.emplace(kernel);
    Expr worker = facts ? facts->importExprs(op).front() : Expr();
    int64_t count =
        op.getMapping().getValue().getLayout().getCount(TaskMapping::Worker);
    loops.emplace_back(op, worker && facts->prove(worker) &&
                               facts->prove(-worker + (count - 1)));
  });
  for (auto [op, isWorkerInRange] : loops)
    expandTasks(op, isWorkerInRange);

  SmallVector<DeclareOp> buffers;
  function->walk([&](DeclareOp op) {
    if (op.getInit() && op.getSpace() != Space::Global)
      buffers.push_back(op);
  });
  llvm::for_each(buffers, expandInit);
}

} // namespace tile
