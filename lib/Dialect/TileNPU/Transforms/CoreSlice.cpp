// Splits one program between its vector core and its cube core.

#include "tile/Dialect/TileNPU/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::npu {

/// Whether the core runs `op` for its effect.
static bool isRoot(Operation *op, bool isCube, Cores cores) {
  auto isOwn = [&](Pipe pipe) { return isOnCube(pipe) == isCube; };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](GetOp) { return false; })
      .Case<Instruction, BarrierOp>(
          [&](auto known) { return isOwn(known.getPipe()); })
      .Case([&](SetFlagOp flag) { return isOwn(flag.getSource()); })
      .Case([&](WaitFlagOp flag) { return isOwn(flag.getTarget()); })
      .Default([&](Operation *) {
        // One core speaks for the program, with its asserts and prints.
        return !op->getNumResults() && !op->getNumRegions() &&
               !op->hasTrait<OpTrait::IsTerminator>() &&
               (!isCube || !cores.vector);
      });
}

/// What a region op may give as a result, or as a carried value.
static void addSources(Value value, SmallVectorImpl<Value> &sources) {
  auto result = dyn_cast<OpResult>(value);
  Operation *op =
      result ? result.getOwner() : value.getParentBlock()->getParentOp();
  if (!isa<ForOp, WhileOp, IfOp>(op))
    return;
  int64_t number = result ? result.getResultNumber()
                          : int64_t(cast<BlockArgument>(value).getArgNumber()) -
                                isa<ForOp>(op);
  if (number < 0)
    return;
  sources.push_back(op->getResult(number));
  for (Region &region : op->getRegions())
    sources.push_back(region.front().back().getOperand(number));
  if (!isa<IfOp>(op))
    sources.push_back(op->getOperands().take_back(op->getNumResults())[number]);
}

/// The values that say whether, how often, or on what `op` runs.
static SmallVector<Value> getControls(Operation *op) {
  if (auto loop = dyn_cast<ForOp>(op))
    return loop.getIndices();
  if (isa<WhileOp>(op))
    return {op->getResult(0)};
  return op->getOperands();
}

FailureOr<CoreSlice> CoreSlice::of(KernelOp kernel, bool isCube) {
  CoreSlice slice;
  SmallVector<Value> pending;
  auto add = [&](Operation *op) {
    for (; op != kernel && slice.ops.insert(op).second; op = op->getParentOp())
      pending.append(getControls(op));
  };
  Cores cores = Cores::of(kernel);
  DenseSet<Value> written = findWrittenRoots(kernel);
  kernel.getBody().walk([&](Operation *op) {
    if (isRoot(op, isCube, cores))
      add(op);
  });
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!slice.values.insert(value).second)
      continue;
    if (Operation *op = value.getDefiningOp())
      add(op);
    addSources(value, pending);
    auto get = value.getDefiningOp<GetOp>();
    if (isCube && get &&
        (getBuffer(get.getPlaces()[0]) ||
         written.contains(getRoot(get.getPlaces()[0]))))
      return get.emitOpError("reads what this kernel has computed, on which "
                             "the cube core's work cannot depend");
  }
  return slice;
}

} // namespace tile::npu
