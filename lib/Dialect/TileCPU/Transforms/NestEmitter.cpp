// The loops of a nest, and the reductions and scans that they carry.

#include "LoopNest.h"
#include "ScanEmitter.h"

namespace tile::simd {

/// Several registers make one vector where the work on each is little. That
/// saves on the loop, and gives a reduction several chains to overlap.
int64_t LoopNest::chooseWidth() const {
  if (tasks.front().op && needsScalars(tasks.front().op))
    return 1;
  constexpr int64_t Light = 8, Heavy = 48;
  // A row may be short, and has its own last vector.
  int64_t registers = order.rows || footprint.cost >= Heavy ? 1 : 2;
  if (!order.rows && footprint.cost <= Light && reductions.size() == 1)
    registers = 4;
  // Each swap waits for the last, so a second chain fills the gaps.
  if (footprint.swappedLanes)
    registers = 2;
  return std::max(footprint.swappedLanes,
                  std::min<int64_t>(
                      registers * storage.target.vectorBytes / footprint.bytes,
                      llvm::PowerOf2Ceil(getLanes(type)[order.vectorAxis])));
}

/// Reductions run in registers through the innermost loops over their axes. If
/// other such loops lie outside those, the result's buffer carries them on.
class NestEmitter {
public:
  explicit NestEmitter(LoopNest &nest)
      : nest(nest), builder(nest.storage.builder), width(nest.chooseWidth()),
        lanes(nest.storage, width, nest.footprint.cost),
        shape(getShape(nest.type)), at(shape.size(), builder.expr(0)) {
    axes = llvm::filter_to_vector(
        nest.order.axes, [&](int64_t axis) { return !shape[axis].is(1); });
    // One vector can stay in registers through all other loops.
    if (auto *vector = llvm::find(axes, nest.order.vectorAxis);
        vector != axes.end() && !nest.reductions.empty() &&
        !isReduced(*vector) && tile::getLanes(nest.type)[*vector] <= width)
      std::rotate(axes.begin(), vector, vector + 1);
    firstInner = axes.size();
    while (firstInner && isReduced(axes[firstInner - 1]))
      --firstInner;
    resumes = llvm::any_of(ArrayRef(axes).take_front(firstInner),
                           [&](int64_t axis) { return isReduced(axis); });
    foldsLanes = width > 1 && isReduced(nest.order.vectorAxis);
    for (ScanOp scan : nest.scans)
      scans.emplace_back(nest.storage, lanes, width, scan, nest.order);
    if (carriesScans()) {
      llvm::erase(axes, nest.order.vectorAxis);
      firstInner = axes.size();
      axes.push_back(nest.order.vectorAxis);
    }
  }

  void run() {
    if (resumes)
      for (const Task &task : nest.reductions)
        LoopNest(nest.storage, task.op->getResult(0).getType(),
                 task.buffer.order, {nullptr, getIdentity(task), task.buffer})
            .emit();
    emitLevel(0, {});
  }

private:
  bool carriesScans() const {
    return !scans.empty() && scans.front().isAlongVectors();
  }

  bool isReduced(int64_t axis) const {
    return !nest.reductions.empty() &&
           llvm::is_contained(
               cast<ReduceOp>(nest.reductions.front().op).getAxes(), axis);
  }

  Value getIdentity(const Task &task) {
    TypedAttr identity = cast<ReduceOp>(task.op).getIdentity();
    return builder.constant(identity.getType(), identity);
  }

  /// The greatest of floats is found among integers in the same order, as an
  /// exact maximum of floats takes six instructions. The keys are turned so
  /// that NaNs of both signs lie at the end that wins. Null where floats stay
  /// floats.
  Value getKeyOffset(const Task &task) {
    auto op = cast<ReduceOp>(task.op);
    NumberFormat format = getFormat(op);
    if (resumes || !format.isFloat() || format.isNarrowFloat() ||
        format.isTF32() ||
        (op.getCombiner() != Combiner::Max &&
         op.getCombiner() != Combiner::Min))
      return {};
    int64_t nans =
        (int64_t(1) << (APFloat::semanticsPrecision(*format.semantics) - 1)) -
        1;
    return builder.integer(builder.getIntegerType(format.width),
                           op.getCombiner() == Combiner::Max ? -nans : nans);
  }
  /// Its own inverse.
  Value flipNegatives(Value bits) {
    Type element = getElementType(bits.getType());
    NumberFormat format = NumberFormat::of(element);
    Value sign = builder.apply(
        Opcode::Shr, {bits, builder.integer(element, format.width - 1)});
    Value magnitude = builder.integer(element, int64_t(getHighest(format)));
    return builder.apply(Opcode::Xor,
                         {bits, builder.apply(Opcode::And, {sign, magnitude})});
  }
  Value toKey(const Task &task, Value value) {
    Value offset = getKeyOffset(task);
    return offset ? builder.apply(Opcode::Add, {flipNegatives(builder.bitcast(
                                                    value, offset.getType())),
                                                offset})
                  : value;
  }
  Value fromKey(const Task &task, Value key) {
    Value offset = getKeyOffset(task);
    return offset
               ? builder.bitcast(
                     flipNegatives(builder.apply(Opcode::Sub, {key, offset})),
                     getElementType(task.op->getResult(0).getType()))
               : key;
  }

  Position getResultPosition(ReduceOp op) {
    return llvm::map_to_vector(op.getInputAxes(), [&](int64_t axis) {
      return axis < 0 ? builder.expr(0) : at[axis];
    });
  }

  /// A write that is worth aligning the innermost loop to, or null. The lanes
  /// of a reduction must not depend on an address.
  WriteOp findLongWrite() {
    constexpr int64_t LeastLanes = 512;
    const Order &order = nest.order;
    auto write = dyn_cast_if_present<WriteOp>(nest.tasks.back().op);
    return write && width > 1 && nest.reductions.empty() && scans.empty() &&
                   !nest.footprint.swappedLanes && !order.rows &&
                   axes.back() == order.vectorAxis &&
                   tile::getLanes(nest.type)[order.vectorAxis] >= LeastLanes &&
                   getStride(nest.storage.placement.getFacts(), write, order) ==
                       1
               ? write
               : WriteOp();
  }

  /// Writes all of a short axis at once, if it lies between the vectors' lanes.
  bool emitInterleaved(int64_t axis) {
    auto write = dyn_cast_if_present<WriteOp>(nest.tasks.front().op);
    if (!write || nest.tasks.size() > 1 || width == 1 || nest.order.rows ||
        nest.footprint.swappedLanes || write.getMask() ||
        llvm::any_of(write.getIndices().getTypes(), llvm::IsaPred<TileType>))
      return false;
    Facts &facts = nest.storage.placement.getFacts();
    int64_t count = getStride(facts, write, nest.order).value_or(0);
    if (count < 2 || !isShuffled(count) ||
        getStride(facts, write, nest.order.withInnermost(axis)) != 1 ||
        !facts.simplify(shape[axis]).is(count))
      return false;
    lanes.writeInterleaved(write, at, axis, count);
    return true;
  }

  Values emitLevel(size_t level, ValueRange totals) {
    if (level != firstInner)
      return emitLoop(level, totals);
    if (carriesScans()) {
      emitLoop(level, llvm::map_to_vector(scans, [](ScanEmitter &scan) {
                 return scan.getFirstCarry();
               }));
      return {};
    }
    Values inits = llvm::map_to_vector(nest.reductions, [&](const Task &task) {
      Value init = resumes && !foldsLanes
                       ? lanes.read(task.buffer,
                                    getResultPosition(cast<ReduceOp>(task.op)))
                       : toKey(task, getIdentity(task));
      return width == 1
                 ? init
                 : builder.splat(init, lanes.getVectorType(
                                           getElementType(init.getType())));
    });
    for (auto [task, total] :
         llvm::zip_equal(nest.reductions, emitLoop(level, inits)))
      finish(task, total);
    return {};
  }

  Values emitLoop(size_t level, ValueRange totals) {
    if (level == axes.size())
      return emitTasks(totals);
    int64_t axis = axes[level];
    auto body = [&](Expr index, ValueRange carried) {
      at[axis] = !scans.empty() && scans.front().runsBackwards(axis)
                     ? shape[axis] - 1 - index
                     : index;
      return emitLevel(level + 1, carried);
    };
    if (WriteOp write = findLongWrite(); write && level + 1 == axes.size()) {
      at[axis] = builder.expr(0);
      lanes.loopOverLines(shape[axis], write, at, body);
      return {};
    }
    if (axis == nest.order.vectorAxis)
      return lanes.loopOverVectors(shape[axis], nest.order.rows, totals, body);
    if (level + 1 == axes.size() && emitInterleaved(axis))
      return {};
    // A short window inside the vectors is unrolled, which folds its indices.
    constexpr int64_t MaxWindow = 9, MaxUnrolledCost = 72;
    int64_t extent = shape[axis].asConstant().value_or(INT32_MAX);
    if (level + 1 < axes.size() || extent > MaxWindow ||
        extent * nest.footprint.cost > MaxUnrolledCost)
      return lanes.loop(builder.expr(0), shape[axis], 1, totals, body);
    Values carried(totals);
    for (int64_t index : llvm::seq(extent))
      carried = body(builder.expr(index), carried);
    return carried;
  }

  Values emitTasks(ValueRange totals) {
    Values next;
    ScanEmitter *scan = scans.begin();
    for (const Task &task : nest.tasks) {
      if (isa_and_present<ReduceOp>(task.op)) {
        next.push_back(accumulate(task, totals[next.size()]));
        continue;
      }
      if (isa_and_present<ScanOp>(task.op)) {
        Value carry = carriesScans() ? totals[next.size()] : Value();
        lanes.write(scan++->emit(at, carry), task.buffer, at);
        if (carry)
          next.push_back(carry);
        continue;
      }
      Value result =
          task.op ? lanes.compute(task.op, at) : lanes.get(task.value, at);
      if (task.buffer.pointer)
        lanes.write(result, task.buffer, at);
    }
    return next;
  }

  Value accumulate(const Task &task, Value total) {
    auto op = cast<ReduceOp>(task.op);
    Value values = lanes.get(op.getInput(), at);
    Value mask = lanes.get(op.getMask(), at);
    if (foldsLanes)
      mask = builder.both(mask, lanes.getExisting());
    if (mask)
      values = builder.apply(Opcode::Select, {mask, values, getIdentity(task)});
    return builder.apply(op.getOpcode(), {total, toKey(task, values)});
  }

  void finish(const Task &task, Value total) {
    auto op = cast<ReduceOp>(task.op);
    Position place = getResultPosition(op);
    if (foldsLanes) {
      Type vector = lanes.getVectorType(getElementType(total.getType()));
      total = ReduceOp::create(builder, op.getCombiner(),
                               builder.splat(total, vector),
                               ArrayRef<int64_t>(0), /*keep=*/false);
      if (resumes)
        total = builder.apply(op.getOpcode(),
                              {lanes.read(task.buffer, place), total});
    }
    total = fromKey(task, total);
    if (task.buffer.pointer)
      lanes.write(total, task.buffer, place);
    else
      nest.storage.scalars.map(op.getResult(), total);
  }

  LoopNest &nest;
  TileBuilder &builder;
  int64_t width;
  LaneEmitter lanes;
  ArrayRef<Expr> shape;
  Position at;
  SmallVector<ScanEmitter, 1> scans;
  /// Those that need a loop.
  SmallVector<int64_t> axes;
  /// The position in `axes` from which all are reduced.
  size_t firstInner;
  bool resumes, foldsLanes;
};

void LoopNest::emit() {
  Location outer = storage.builder.getLoc();
  storage.builder.setLoc(loc);
  // The rows may be those of an access elsewhere, whose indices are not here.
  // Swaps need vectors that start at multiples of their width.
  if (order.rows && (footprint.swappedLanes ||
                     llvm::none_of(footprint.accesses, [&](auto access) {
                       return access.second &&
                              findRows(storage.placement.getFacts(),
                                       access.first,
                                       order.vectorAxis) == order.rows;
                     })))
    order.rows = {};
  NestEmitter(*this).run();
  storage.builder.setLoc(outer);
}

} // namespace tile::simd
