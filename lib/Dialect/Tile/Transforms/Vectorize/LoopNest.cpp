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
}

void LoopNest::addOp(Footprint &found, Operation *op, bool isInStep) const {
  found.cost += storage.placement.getCost(op);
  if (isa<ReadOp, WriteOp>(op))
    found.accesses.emplace_back(op, isInStep);
  for (OpOperand &operand : op->getOpOperands())
    addValue(found, operand.get(),
             isInStep && !(isa<BroadcastOp, GatherOp>(op) &&
                           operand.getOperandNumber() == 0));
}

void LoopNest::addValue(Footprint &found, Value value, bool isInStep) const {
  if (!found.values.insert({value, isInStep}) ||
      !isa<TileType>(value.getType()))
    return;
  // Index expressions mostly dissolve into addresses.
  if (!value.getDefiningOp<IndexOp>())
    found.bytes = std::max<int64_t>(
        found.bytes,
        NumberFormat::of(getElementType(value.getType())).getBytes());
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

bool LoopNest::tryAdd(Type lanes, const Order &wanted, const Task &task) {
  auto reduce = dyn_cast_if_present<ReduceOp>(task.op);
  if (getShape(lanes) != getShape(type) || wanted != order || runsAlone(task) ||
      runsAlone(tasks.front()) ||
      (reduce && !reductions.empty() &&
       reduce.getAxes() != cast<ReduceOp>(reductions.front().op).getAxes()))
    return false;
  Footprint added = getFootprint(task);
  if (conflicts(added))
    return false;
  add(task, added);
  return true;
}

} // namespace tile::simd
