// --tile-vectorize: walks a kernel, and hands its tiles to nests of loops.

#include "LoopNest.h"

#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::cpu {

#define GEN_PASS_DEF_VECTORIZEPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"

using namespace simd;

static bool isTile(Value value) { return isa<TileType>(value.getType()); }

/// The first tile among the results and operands of `op`, or null.
static Value findTile(Operation *op) {
  for (Value value : llvm::concat<Value>(op->getResults(), op->getOperands()))
    if (isTile(value))
      return value;
  return {};
}

/// Whether the next value of a carried tile can overwrite the last, lane by
/// lane.
static bool isUpdatedInPlace(BlockArgument carried, Value next) {
  if (carried == next)
    return true;
  Operation *op = next.getDefiningOp();
  if (!carried.hasOneUse() || *carried.user_begin() != op ||
      op->getBlock() != carried.getOwner())
    return false;
  auto dot = dyn_cast<DotOp>(op);
  return dot ? dot.getAcc() == carried : isa<ElementwiseOpInterface>(op);
}

namespace {
/// Builds the new body beside the old one, which the placement describes.
class Vectorizer {
public:
  explicit Vectorizer(KernelOp kernel)
      : kernel(kernel), builder(kernel.getLoc(), kernel.getContext()),
        placement(kernel),
        storage(builder, TargetDescription::of(kernel), placement) {}

  void run() {
    Block &old = kernel.getBody().front(),
          &entry = kernel.getBody().emplaceBlock();
    for (BlockArgument argument : old.getArguments())
      storage.scalars.map(
          argument, entry.addArgument(argument.getType(), argument.getLoc()));
    builder.setInsertionPointToEnd(&entry);
    rewriteBlock(old, {});
    builder.clone(old.back());
    old.dropAllReferences();
    old.erase();
    storage.eraseUnreadBuffers();
    eraseDeadOps(kernel);
    if (kernel.isThreadLevel())
      return;
    kernel.setThreads(ArrayRef<int64_t>(1));
    kernel.removeElementsAttr();
    kernel.removeClusterAttr();
    kernel.removeWarpsAttr();
  }

private:
  //===--------------------------------------------------------------------===//
  // Nests
  //===--------------------------------------------------------------------===//

  void flush() {
    if (nest)
      nest->emit();
    nest.reset();
  }

  void schedule(Type lanes, const Order &order, const Task &task) {
    if (nest && nest->tryAdd(lanes, order, task))
      return;
    flush();
    nest.emplace(storage, lanes, order, task);
  }

  /// Computes `tile` into `buffer` if `defines`, and otherwise copies it.
  void fill(Value tile, const Buffer &buffer, bool defines) {
    Operation *op = defines ? tile.getDefiningOp() : nullptr;
    Order source = placement.getSourceOrder(tile);
    if (auto found = storage.buffers.find(tile);
        found != storage.buffers.end()) {
      if (found->second.pointer == buffer.pointer)
        return;
      source = found->second.order;
    }
    SmallVector<int64_t> lanes = getLanes(tile.getType());
    int64_t from = source.vectorAxis, to = buffer.order.vectorAxis;
    if (from == to || lanes[from] == 1 || lanes[to] == 1 || getConstant(tile) ||
        (op && needsScalars(op)))
      return schedule(tile.getType(), source, {op, tile, buffer});
    flush();
    emitTranspose(storage, tile, defines, from, buffer);
  }

  Buffer allocate(Value tile) {
    return storage.allocate(tile.getType(), placement.getLayout(tile));
  }

  /// Where the op that defines `tile` should put it.
  Buffer getDestination(Value tile) {
    auto found = destinations.find(tile);
    return found == destinations.end() ? allocate(tile) : found->second;
  }

  //===--------------------------------------------------------------------===//
  // Ops
  //===--------------------------------------------------------------------===//

  void rewriteReduce(ReduceOp op) {
    Order order = placement.getOrder(op.getInput());
    Task task{op};
    if (isTile(op)) {
      // The result is laid out as the loops produce it.
      SmallVector<int64_t> from = op.getInputAxes();
      Order layout = placement.getOrder(op);
      if (const auto *kept = llvm::find(from, order.vectorAxis);
          kept != from.end())
        layout.vectorAxis = kept - from.begin();
      task.buffer = storage.allocate(op.getType(), layout);
      storage.buffers[op] = task.buffer;
    }
    schedule(op.getInput().getType(), order, task);
  }

  void rewriteScan(ScanOp op) {
    Value result = op.getResult(0);
    Order order = placement.getOrder(result);
    Buffer buffer = storage.allocate(result.getType(), order);
    schedule(result.getType(), order, {op, result, buffer});
    storage.buffers[result] = buffer;
  }

  void rewriteDot(DotOp op) {
    Type element = op.getType().getElementType();
    auto pack = [&](Value tile, const Order &layout, bool anyLayout) {
      if (Buffer buffer = storage.buffers.lookup(tile);
          buffer.pointer && getElementType(tile.getType()) == element &&
          (anyLayout || buffer.order.vectorAxis == layout.vectorAxis))
        return buffer;
      Buffer buffer =
          storage.allocate(withElementType(tile.getType(), element), layout);
      fill(tile, buffer, /*defines=*/false);
      return buffer;
    };
    Order rowMajor = Order::rowMajor(op.getType());
    Buffer lhs = pack(op.getLhs(), placement.getOrder(op.getLhs()), true);
    Buffer rhs = pack(op.getRhs(), rowMajor, false), sum = getDestination(op);
    if (op.getAcc())
      fill(op.getAcc(), sum, /*defines=*/false);
    else
      schedule(op.getType(), rowMajor,
               {nullptr, builder.integer(element, 0), sum});
    flush();
    emitDot(storage, op, lhs, rhs, sum);
    storage.buffers[op] = sum;
  }

  void rewritePack(PackOp op) {
    flush();
    Buffer buffer = storage.buffers[op] = allocate(op);
    LaneEmitter lanes(storage, 1);
    for (auto [flat, element] : llvm::enumerate(op.getElements()))
      lanes.write(
          lanes.get(element, {}), buffer,
          unravel(builder.expr(int64_t(flat)), op.getType().getShape()));
  }

  void rewriteOther(Operation *op) {
    Value tile = findTile(op);
    if (!tile) {
      if (nest && (!isPure(op) || llvm::any_of(op->getOperands(), [&](Value v) {
            return nest->defines(v);
          })))
        flush();
      builder.clone(*op, storage.scalars);
    } else if (op->getNumResults() == 0) {
      schedule(tile.getType(), placement.getOrder(tile), {op});
    } else if (Value result = op->getResult(0); !isTile(result)) {
      flush();
      storage.scalars.map(result, LaneEmitter(storage, 1).compute(op, {}));
    } else if (!isLazy(op) || placement.isKept(result)) {
      Buffer buffer = getDestination(result);
      fill(result, buffer, /*defines=*/true);
      storage.buffers[result] = buffer;
    }
  }

  //===--------------------------------------------------------------------===//
  // Statements
  //===--------------------------------------------------------------------===//

  /// Rewrites all but the terminator. `outputs` has a buffer for each tile that
  /// is yielded; the other values are returned.
  Values rewriteBlock(Block &block, ArrayRef<Buffer> outputs) {
    ValueRange yielded = block.back().getOperands();
    for (auto [value, buffer] : llvm::zip_equal(yielded, outputs))
      if (Operation *op = value.getDefiningOp(); isTile(value) && op &&
                                                 op->getBlock() == &block &&
                                                 (isLazy(op) || isa<DotOp>(op)))
        destinations.try_emplace(value, buffer);

    for (Operation &op : block.without_terminator()) {
      builder.setLoc(op.getLoc());
      TypeSwitch<Operation *>(&op)
          .Case([&](ReduceOp reduce) { rewriteReduce(reduce); })
          .Case([&](ScanOp scan) { rewriteScan(scan); })
          .Case([&](DotOp dot) { rewriteDot(dot); })
          .Case([&](PackOp pack) { rewritePack(pack); })
          .Case([&](IfOp branch) { rewriteIf(branch); })
          .Case<ForOp, WhileOp>([&](auto loop) { rewriteLoop(loop); })
          .Default([&](Operation *other) { rewriteOther(other); });
    }
    return pass(yielded, outputs);
  }

  /// Puts the tiles among `values` in their buffers, and gives the others.
  Values pass(ValueRange values, ArrayRef<Buffer> buffers) {
    for (auto [value, buffer] : llvm::zip_equal(values, buffers))
      if (isTile(value))
        fill(value, buffer, /*defines=*/false);
    flush();
    return llvm::map_to_vector(
        llvm::make_filter_range(values, std::not_fn(isTile)),
        [&](Value value) { return storage.scalars.lookup(value); });
  }

  /// The inverse. Gives what is left of `scalars`.
  ValueRange receive(ValueRange values, ArrayRef<Buffer> buffers,
                     ValueRange scalars) {
    for (auto [value, buffer] : llvm::zip_equal(values, buffers))
      if (isTile(value)) {
        storage.buffers[value] = buffer;
      } else {
        storage.scalars.map(value, scalars.front());
        scalars = scalars.drop_front();
      }
    return scalars;
  }

  SmallVector<Buffer> allocateResults(Operation *op) {
    return llvm::map_to_vector(op->getResults(), [&](Value result) {
      return isTile(result) ? allocate(result) : Buffer();
    });
  }

  void rewriteIf(IfOp op) {
    flush();
    SmallVector<Buffer> buffers = allocateResults(op);
    auto made = IfOp::create(
        builder,
        llvm::filter_to_vector(op.getResultTypes(),
                               std::not_fn(llvm::IsaPred<TileType>)),
        storage.scalars.lookup(op.getCondition()));
    for (auto [from, to] : llvm::zip(op->getRegions(), made->getRegions())) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToEnd(&to.front());
      YieldOp::create(builder, rewriteBlock(from.front(), buffers));
    }
    receive(op.getResults(), buffers, made.getResults());
  }

  /// A carried tile that is not updated in place has two buffers, whose
  /// pointers the loop carries and swaps.
  template <typename Loop>
  void rewriteLoop(Loop op) {
    Block &body = op.getBody().front();
    SmallVector<Buffer> current = allocateResults(op), next = current;
    Values inits = pass(op.getInits(), current);
    SmallVector<size_t> swapped;
    for (auto [position, carried] : llvm::enumerate(op.getRegionIterArgs()))
      if (isTile(carried) &&
          !isUpdatedInPlace(carried, body.back().getOperand(position))) {
        swapped.push_back(position);
        inits.append({current[position].pointer, allocate(carried).pointer});
      }
    auto bind = [&](ValueRange old, ValueRange values) {
      ValueRange pointers = values.take_back(2 * swapped.size());
      for (auto [number, position] : llvm::enumerate(swapped)) {
        current[position].pointer = pointers[2 * number];
        next[position].pointer = pointers[2 * number + 1];
      }
      receive(old, current, values);
    };
    auto iterate = [&](ValueRange carried) {
      bind(op.getRegionIterArgs(), carried);
      Values yielded = rewriteBlock(body, next);
      for (size_t position : swapped)
        yielded.append({next[position].pointer, current[position].pointer});
      return yielded;
    };

    if constexpr (std::is_same_v<Loop, WhileOp>) {
      bind(op.getResults(), builder.loopWhile(inits, iterate).getResults());
    } else {
      ForOp made = builder.loop(
          {op.getExprList(),
           pass(op.getIndices(), SmallVector<Buffer>(op.getIndices().size()))},
          inits, [&](Value counter, ValueRange carried) {
            storage.scalars.map(op.getCounter(), counter);
            return iterate(carried);
          });
      // Iterations that pass a tile on now share its buffer.
      if (!op.isParallel() || llvm::none_of(op.getResults(), isTile))
        made.setHintAttr(op.getHintAttr());
      bind(op.getResults(), made.getResults());
    }
  }

  KernelOp kernel;
  TileBuilder builder;
  Placement placement;
  Storage storage;
  /// The nest that later tasks may still join.
  std::optional<LoopNest> nest;
  /// The buffers that yielded tiles are bound for.
  DenseMap<Value, Buffer> destinations;
};
} // namespace

/// Whether `op` is a form that this pass leaves.
static bool isOnVectors(Operation *op, const TargetDescription &target) {
  auto isVector = [&](Type type) {
    auto tile = dyn_cast<TileType>(type);
    return !tile || (tile.getRank() == 1 && tile.isStatic() &&
                     llvm::isPowerOf2_64(*countLanes(tile)) &&
                     countLanes(tile) <= target.vectorBytes);
  };
  if (!findTile(op) || isa<ForOp, WhileOp, IfOp, YieldOp>(op))
    return llvm::all_of(op->getResultTypes(), isVector);
  if (needsScalars(op) || !llvm::all_of(op->getResultTypes(), isVector) ||
      !llvm::all_of(op->getOperandTypes(), isVector))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case([](BroadcastOp splat) { return !isTile(splat.getInput()); })
      .Case(
          [](ReduceOp reduce) { return !isTile(reduce) && !reduce.getMask(); })
      .Case([](ScanOp) { return false; })
      .Case([](GatherOp shuffle) {
        return shuffle.getType() == shuffle.getInput().getType() &&
               shuffle.getIndices().empty() &&
               llvm::none_of(shuffle.getExprList(), [](Expr expr) {
                 return expr.contains(ExprKind::Symbol);
               });
      })
      .Default(true);
}

LogicalResult vectorize(KernelOp kernel) {
  const TargetDescription &target = TargetDescription::of(kernel);
  if (!target.hasSIMD())
    return emitError(kernel.getLoc())
           << "'" << target.name << "' is not a CPU; pick one with "
           << "--tile-set-target=target=cpu";
  if (failed(verifyBoundedTiles(kernel)))
    return failure();
  // With one thread, layouts mean nothing, and conversions between them fold.
  forEachTile(kernel, [](Value value, TileType tile) {
    value.setType(TileType::get(tile.getContext(), tile.getElementType(),
                                tile.getShape(), tile.getPadding(),
                                /*layout=*/{}));
  });
  foldOps(kernel);
  bool isDone = kernel.isThreadLevel();
  WalkResult result = kernel.getBody().walk([&](Operation *op) -> WalkResult {
    if (op->getNumRegions() && !isa<ForOp, WhileOp, IfOp, ScanOp>(op))
      return op->emitOpError("has a region that cannot be vectorized");
    if (findTile(op) && isa<AsmOp>(op))
      return op->emitOpError(
          "is not supported on this target: a CPU cannot run PTX");
    if (findTile(op) && op->getNumResults() > 1 && !op->getNumRegions())
      return op->emitOpError("has several results, and cannot be vectorized");
    isDone &= isOnVectors(op, target);
    return WalkResult::advance();
  });
  if (!isDone && !result.wasInterrupted()) {
    removeProvenConditions(kernel);
    Vectorizer(kernel).run();
  }
  return failure(result.wasInterrupted());
}

namespace {
struct VectorizePass : KernelPass<impl::VectorizePassBase<VectorizePass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Materialized;
  }
  LogicalResult runOnKernel(KernelOp kernel) override {
    return vectorize(kernel);
  }
};
} // namespace

} // namespace tile::cpu
