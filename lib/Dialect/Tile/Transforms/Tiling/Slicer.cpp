// Recomputes large tiles by sub-blocks.

#include "Slicer.h"

#include "DotBlocks.h"
#include "Reindexer.h"

#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Support/Limits.h"

#include "mlir/IR/Remarks.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tile {

SmallVector<Expr> Window::getShape(ArrayRef<Expr> whole) const {
  SmallVector<Expr> shape(whole);
  for (auto [extent, axis] : llvm::zip_equal(shape, axes))
    if (axis.start)
      extent = constantLike(extent, axis.size);
  return shape;
}

LogicalResult emitCannotSlice(Value tile) {
  InFlightDiagnostic error = emitError(tile.getLoc());
  if (auto kernel = tile.getParentRegion()->getParentOfType<KernelOp>();
      kernel.getVariantOf() && !kernel.getExample())
    error << "in the general variant, which takes any sizes, ";
  return error << "a tile of type " << quote(tile.getType())
               << " cannot be computed in parts, and the kernel's tiles are "
                  "too large to keep on chip; use smaller blocks, or bound the "
                  "sizes with 'where'";
}

static Type getSliceType(Type type, const Window &window) {
  return getDataType(getElementType(type), window.getShape(getShape(type)));
}

static SmallVector<int64_t> getAllAxes(const Window &window) {
  return llvm::to_vector(llvm::seq<int64_t>(window.axes.size()));
}

/// The coordinates of a window's lanes in the whole tile.
static SmallVector<Expr>
getCoordinates(TileBuilder &builder, const Window &window, Indexing &indexing) {
  SmallVector<Expr> coordinates =
      getAxes(builder.getContext(), window.axes.size());
  for (auto [coordinate, axis] : llvm::zip_equal(coordinates, window.axes))
    if (axis.start)
      coordinate = coordinate + indexing.getVariable(axis.start);
  return coordinates;
}

/// The size of a sub-block along each axis; 0 where it stays whole.
SmallVector<int64_t> Slicer::chooseSizes(ArrayRef<Expr> shape,
                                         ArrayRef<int64_t> axes) const {
  SmallVector<int64_t> sizes(shape.size(), 0);
  if (!classes.isLarge(
          getDataType(Float32Type::get(shape[0].getContext()), shape)))
    return sizes;
  auto getLanes = [&](size_t axis) {
    return sizes[axis] ? sizes[axis]
                       : classes.getLanes(shape[axis]).value_or(INT64_MAX);
  };
  auto countLanes = [&] {
    double count = 1;
    for (size_t axis : llvm::seq(shape.size()))
      count *= double(getLanes(axis));
    return count;
  };
  // Halve the longest axis, and of equals the first, which is less likely to be
  // contiguous. So short axes stay whole. One that is streamed goes last.
  auto getRank = [&](int64_t axis) {
    return std::pair(getLanes(axis) > 1 && !classes.isStreamed(shape[axis]),
                     getLanes(axis));
  };
  while (countLanes() > double(budget) && !axes.empty()) {
    int64_t axis = *llvm::max_element(
        axes, [&](int64_t a, int64_t b) { return getRank(a) < getRank(b); });
    if (getLanes(axis) == 1)
      break;
    sizes[axis] =
        std::min(classes.getMostInBlock(shape[axis]),
                 int64_t(llvm::bit_floor(uint64_t(getLanes(axis) - 1))));
  }
  return sizes;
}

Value Slicer::forEachBlock(ArrayRef<Expr> shape, Window window,
                           ArrayRef<int64_t> axes, Value init, Body body,
                           const llvm::SmallBitVector &isInner) {
  SmallVector<int64_t> sizes = chooseSizes(window.getShape(shape), axes);
  SmallVector<size_t> looped;
  for (bool inner : {false, true})
    for (size_t axis : llvm::seq(sizes.size()))
      if (sizes[axis] && inner == (axis < isInner.size() && isInner[axis]))
        looped.push_back(axis);
  auto nest = [&](this auto &self, size_t level, Value carried) -> Value {
    if (level == looped.size())
      return body(window, carried);
    size_t axis = looped[level];
    remark::analysis(builder.getLoc(),
                     remark::RemarkOpts::name("looped").category("tile-tiling"))
        << remark::add(
               "axis {0}, of extent {1}, is looped in sub-blocks of {2}", axis,
               shape[axis].str(), sizes[axis]);
    ForOp loop = builder.loop(
        {{builder.expr(0), shape[axis], builder.expr(sizes[axis])}, {}},
        carried ? ValueRange(carried) : ValueRange(),
        [&](Value counter, ValueRange values) {
          frames.push_back(
              {cast<ForOp>(counter.getParentBlock()->getParentOp()), {}});
          window.axes[axis] = {counter, sizes[axis]};
          Value next = self(level + 1, carried ? values[0] : Value());
          frames.pop_back();
          return next ? SmallVector<Value>{next} : SmallVector<Value>();
        });
    loop.setHintAttr(
        LoopHintAttr::get(loop.getContext(), LoopHintKind::Parallel, 0));
    return carried ? loop.getResult(0) : Value();
  };
  return nest(0, init);
}

Value Slicer::getValidLanes(ArrayRef<Expr> shape, const Window &window,
                            ArrayRef<int64_t> axes) {
  Indexing inside;
  SmallVector<Expr> coordinates = getCoordinates(builder, window, inside);
  for (int64_t axis : axes)
    if (window.axes[axis].start)
      inside.exprs.push_back(isLess(coordinates[axis], shape[axis]));
  if (inside.exprs.empty())
    return {};
  return builder.test(inside,
                      getDataType(builder.getI1Type(), window.getShape(shape)));
}

size_t Slicer::getDepth(const Window &window) const {
  size_t depth = frames.size() - 1;
  while (depth && llvm::none_of(window.axes, [&](const Window::Axis &axis) {
           return axis.start == ForOp(frames[depth].loop).getCounter();
         }))
    --depth;
  return depth;
}

static SmallVector<const void *> getKey(Value value, const Window &window) {
  SmallVector<const void *> key = {value.getAsOpaquePointer()};
  for (const Window::Axis &axis : window.axes)
    key.push_back(axis.start.getAsOpaquePointer());
  return key;
}

Value Slicer::findSlice(Value value, const Window &window) const {
  size_t depth = getDepth(window);
  if (!isa<TileType>(value.getType()) ||
      (depth == 0 && !classes.isLarge(value.getType())))
    return value;
  auto found = frames[depth].slices.find(getKey(value, window));
  return found == frames[depth].slices.end() ? Value() : found->second;
}

// A chain of elementwise ops may be longer than the stack is deep.
Value Slicer::slice(Value value, const Window &window) {
  if (!value)
    return value;
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    Value next = pending.back();
    size_t count = pending.size();
    Operation *op = next.getDefiningOp();
    if (findSlice(next, window)) {
      pending.pop_back();
      continue;
    }
    if (isa_and_present<ElementwiseOpInterface, CastOp, BitcastOp>(op))
      for (Value operand : llvm::reverse(op->getOperands()))
        if (!findSlice(operand, window))
          pending.push_back(operand);
    if (pending.size() == count)
      makeSlice(next, window);
  }
  return findSlice(value, window);
}

void Slicer::makeSlice(Value value, const Window &window) {
  size_t depth = getDepth(window);
  llvm::SaveAndRestore deeper(nesting, nesting + 1);
  // Step out of the loops that this slice does not depend on.
  std::vector<Frame> inner(std::make_move_iterator(frames.begin() + depth + 1),
                           std::make_move_iterator(frames.end()));
  frames.resize(depth + 1);
  OpBuilder::InsertionGuard guard(builder);
  Location outerLoc = builder.getLoc();
  if (!inner.empty())
    builder.setInsertionPoint(inner.front().loop);
  builder.setLoc(value.getLoc());

  Operation *op = value.getDefiningOp();
  if (!hasFailed &&
      (nesting > limits::Nesting || ++numSlices > limits::KernelOps)) {
    emitError(value.getLoc())
        << "computing this tile in parts is past the limit of "
        << limits::Nesting << " nested steps or " << limits::KernelOps
        << " ops";
    hasFailed = true;
  }
  Value result =
      op && !hasFailed ? sliceResult(cast<OpResult>(value), window) : Value();
  if (!result) {
    if (!std::exchange(hasFailed, true))
      (void)emitCannotSlice(value);
    result = builder.integer(getSliceType(value.getType(), window), 0);
  }
  builder.setLoc(outerLoc);
  frames[depth].slices[getKey(value, window)] = result;
  std::move(inner.begin(), inner.end(), std::back_inserter(frames));
}

Value Slicer::sliceResult(OpResult result, const Window &window) {
  Operation *op = result.getOwner();
  // To recompute an atomic would be to do it again.
  if (isa<EffectOpInterface>(op))
    return {};
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return sliceReduce(reduce, window);
  if (auto dot = dyn_cast<DotOp>(op))
    return sliceDot(dot, window);
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    Window input(getRank(broadcast.getInput().getType()));
    for (auto [axis, along] :
         llvm::zip_equal(input.axes, broadcast.getResultAxes()))
      if (along >= 0)
        axis = window.axes[along];
    return BroadcastOp::create(
        builder, getSliceType(broadcast.getType(), window),
        slice(broadcast.getInput(), input), broadcast.getAlongAttr());
  }
  if (isLaneWise(op) || isa<GatherOp>(op))
    return sliceLanes(op, window)->getResult(result.getResultNumber());
  return {};
}

Operation *Slicer::sliceLanes(Operation *op, const Window &window) {
  Indexing at;
  at.exprs = getCoordinates(builder, window, at);
  Operation *copy =
      copyLanes(builder, op, window.getShape(getShape(getLaneType(op))), at,
                [&](Value tile) { return slice(tile, window); });
  if (ViewAccess::isAccess(op) && !isa<ValidOp>(op)) {
    copies.push_back({copy, op, {}});
    for (Frame &frame : llvm::drop_begin(frames))
      copies.back().counters.push_back(frame.loop.getCounter());
  }
  return copy;
}

Value Slicer::sliceReduce(ReduceOp op, const Window &window) {
  ArrayRef<Expr> shape = op.getInput().getType().getShape();
  Window input(shape.size());
  for (auto [axis, from] : llvm::zip_equal(window.axes, op.getInputAxes()))
    if (from >= 0)
      input.axes[from] = axis;
  Value identity =
      builder.constant(getSliceType(op.getType(), window), op.getIdentity());
  return forEachBlock(shape, input, op.getAxes(), identity,
                      [&](const Window &block, Value total) {
                        Value values = slice(op.getInput(), block),
                              mask = slice(op.getMask(), block);
                        Value valid = getValidLanes(shape, block, op.getAxes());
                        auto part = ReduceOp::create(
                            builder, op.getCombiner(), values, op.getAxes(),
                            op.getKeep(), builder.both(mask, valid));
                        if (!valid)
                          return part.getResult();
                        part.setSchedule(Schedule::Partial);
                        return builder.apply(op.getOpcode(), {total, part});
                      });
}

Value Slicer::sliceDot(DotOp op, const Window &window) {
  // The loop is over the last axis of [..., M, K], sized for the larger
  // operand.
  ArrayRef<Expr> lhsShape = op.getLhs().getType().getShape();
  ArrayRef<Expr> rhsShape = op.getRhs().getType().getShape();
  auto last = int64_t(lhsShape.size()) - 1;
  auto getLanes = [&](int64_t axis) {
    return classes.getLanes(window.getShape(op.getType().getShape())[axis]);
  };
  bool isRhsLarger = getLanes(last) > getLanes(last - 1);
  int64_t depthAxis = isRhsLarger ? last - 1 : last;
  Window larger = window;
  larger.axes[depthAxis] = {};

  llvm::SaveAndRestore own(budget);
  if (classes.fitsMatrixUnit(op))
    budget = std::min(chooseDotDepth(classes.getFacts(), op,
                                     *getLanes(last - 1) * *getLanes(last)) *
                          *getLanes(isRhsLarger ? last : last - 1),
                      classes.getCapacity());

  Type type = getSliceType(op.getType(), window);
  Value init =
      op.getAcc() ? slice(op.getAcc(), window) : builder.integer(type, 0);
  return forEachBlock(
      isRhsLarger ? rhsShape : lhsShape, larger, depthAxis, init,
      [&](const Window &block, Value total) -> Value {
        auto sliceOperand = [&](Value operand, int64_t axis) {
          Window part = window;
          part.axes[axis] = block.axes[depthAxis];
          Value values = slice(operand, part);
          Value valid = getValidLanes(getShape(operand.getType()), part, axis);
          Value zero = builder.integer(getElementType(values.getType()), 0);
          return valid ? builder.apply(Opcode::Select, {valid, values, zero})
                       : values;
        };
        Value lhs = sliceOperand(op.getLhs(), last),
              rhs = sliceOperand(op.getRhs(), last - 1);
        return DotOp::create(builder, type, lhs, rhs, total);
      });
}

/// The axes along which the stores repeat the result of a reduction. A loop
/// along one, outside a loop that the reduction depends on, would do it again
/// each time.
static llvm::SmallBitVector findRepeatingAxes(ArrayRef<Operation *> stores) {
  llvm::SmallBitVector repeats(getRank(getLaneType(stores.front())));
  SmallVector<Value> roots;
  for (Operation *store : stores)
    llvm::append_range(roots, store->getOperands());
  forEachSource(roots, [&](Operation *op) {
    auto broadcast = dyn_cast<BroadcastOp>(op);
    if (!broadcast)
      return isa<ElementwiseOpInterface, CastOp, BitcastOp>(op);
    llvm::SmallBitVector added(repeats.size(), true);
    for (int64_t axis : broadcast.getResultAxes())
      if (axis >= 0)
        added.reset(axis);
    // The search ends at once for axes that are known, so it is not repeated.
    forEachSource(broadcast.getInput(), [&](Operation *source) {
      if (isa<ReduceOp, DotOp>(source))
        repeats |= added;
      return added.test(repeats);
    });
    return false;
  });
  return repeats;
}

LogicalResult Slicer::rewriteStores(ArrayRef<Operation *> stores) {
  ArrayRef<Expr> shape = getShape(getLaneType(stores.front()));
  Window whole(shape.size());
  forEachBlock(
      shape, whole, getAllAxes(whole), {},
      [&](const Window &block, Value) {
        // All that the stores need is read before any of them writes.
        for (Operation *store : stores)
          for (Value operand : store->getOperands())
            slice(operand, block);
        for (Operation *store : stores)
          sliceLanes(store, block);
        return Value();
      },
      findRepeatingAxes(stores));
  return failure(hasFailed);
}

FailureOr<Value> Slicer::rewriteCollective(Operation *op) {
  Value result = sliceResult(op->getResult(0),
                             Window(getRank(op->getResult(0).getType())));
  if (hasFailed)
    return failure();
  return result;
}

} // namespace tile
