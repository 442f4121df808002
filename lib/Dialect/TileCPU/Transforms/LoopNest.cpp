// Which tasks can share loops.

#include "LoopNest.h"

namespace tile::simd {

/// Each pair of accesses in a nest is compared, so their number is bounded.
constexpr size_t MaxAccesses = 64;

/// Lanes of these must act in the order of their ops.
static bool runsAlone(const Task &task) {
  return task.op && (needsScalars(task.op) || isa<AssertOp>(task.op));
}

LoopNest::LoopNest(Storage &storage, Type lanes, Order order, const Task &first)
    : storage(storage), type(lanes), order(std::move(order)),
      loc(storage.builder.getLoc()) {
  add(first, getFootprint(first));
}

void LoopNest::Footprint::add(const Footprint &other) {
  values.insert_range(other.values);
  accesses.append(other.accesses);
  cost += other.cost;
  bytes = std::max(bytes, other.bytes);
  swappedLanes = std::max(swappedLanes, other.swappedLanes);
}

void LoopNest::addOp(Footprint &found, Operation *op, bool isInStep) const {
  found.cost += storage.placement.getCost(op);
  if (isa<ReadOp, WriteOp>(op))
    found.accesses.emplace_back(op, isInStep);
  bool movesLanes = isa<BroadcastOp, GatherOp>(op);
  if (std::optional<Swap> swap = storage.placement.getSwap(op);
      swap && isInStep && swap->axis == order.vectorAxis) {
    // Within a vector of two registers, a swap needs no other lanes.
    int64_t bytes = getFormat(op->getResult(0)).getBytes();
    int64_t span = int64_t(llvm::PowerOf2Ceil(swap->mask + 1));
    movesLanes =
        span * std::max<int64_t>(bytes, 2) > 2 * storage.target.vectorBytes;
    found.swappedLanes = std::max(found.swappedLanes, movesLanes ? 1 : span);
  }
  for (OpOperand &operand : op->getOpOperands())
    addValue(found, operand.get(),
             isInStep && !(movesLanes && operand.getOperandNumber() == 0));
}

void LoopNest::addValue(Footprint &found, Value value, bool isInStep) const {
  if (!found.values.insert({value, isInStep}) ||
      !isa<TileType>(value.getType()))
    return;
  // Index expressions mostly dissolve into addresses.
  if (!value.getDefiningOp<IndexOp>())
    found.bytes = std::max<int64_t>(found.bytes, getFormat(value).getBytes());
  if (!storage.buffers.contains(value))
    addOp(found, value.getDefiningOp(), isInStep);
}

LoopNest::Footprint LoopNest::getFootprint(const Task &task) const {
  Footprint found;
  if (task.op)
    addOp(found, task.op, /*isInStep=*/true);
  else
    addValue(found, task.value, /*isInStep=*/true);
  return found;
}

void LoopNest::add(const Task &task, const Footprint &added) {
  tasks.push_back(task);
  footprint.add(added);
  if (task.op)
    results.insert_range(task.op->getResults());
  if (isa_and_present<ReduceOp>(task.op))
    reductions.push_back(task);
  if (auto scan = dyn_cast_if_present<ScanOp>(task.op))
    scans.push_back(scan);
}

bool LoopNest::conflicts(const Footprint &added) const {
  for (auto [value, isInStep] : added.values)
    if (defines(value) && (!isInStep || value.getDefiningOp<ReduceOp>()))
      return true;
  if (footprint.accesses.size() + added.accesses.size() > MaxAccesses)
    return true;
  Placement &placement = storage.placement;
  for (auto [a, isAInStep] : footprint.accesses)
    for (auto [b, isBInStep] : added.accesses)
      if ((isStore(a) || isStore(b)) &&
          !(isAInStep && isBInStep && placement.areInStep(a, b)) &&
          !placement.areDistinct(a, b))
        return true;
  return false;
}

bool LoopNest::canCarry(Operation *op) const {
  if (auto reduce = dyn_cast_if_present<ReduceOp>(op))
    return scans.empty() &&
           (reductions.empty() ||
            reduce.getAxes() ==
                cast<ReduceOp>(reductions.front().op).getAxes());
  auto scan = dyn_cast_if_present<ScanOp>(op);
  return !scan || (reductions.empty() && llvm::all_of(scans, [&](ScanOp other) {
                     return other.getAxis() == scan.getAxis() &&
                            other.getReverse() == scan.getReverse();
                   }));
}

static bool isReverseScan(const Task &task) {
  auto scan = dyn_cast_if_present<ScanOp>(task.op);
  return scan && scan.getReverse();
}

bool LoopNest::tryAdd(Type lanes, const Order &wanted, const Task &task) {
  if (getShape(lanes) != getShape(type) || wanted != order || runsAlone(task) ||
      runsAlone(tasks.front()) || !canCarry(task.op))
    return false;
  Footprint added = getFootprint(task);
  // The vectors of a loop that runs backwards are not aligned for swaps.
  if (conflicts(added) ||
      ((footprint.swappedLanes || added.swappedLanes) &&
       (isReverseScan(task) || llvm::any_of(tasks, isReverseScan))))
    return false;
  add(task, added);
  return true;
}

} // namespace tile::simd
