// --tile-distribute: each tile becomes the part of it that one thread holds.
//
// That part has the same rank, and along each axis the product of the layout's
// register factors. So most ops only change their types, and those with index
// expressions get the whole tile's coordinates in terms of `thread.x`.

#include "tile/Analysis/Digits.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace tile::gpu {

#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

constexpr int64_t WarpSize = TileGPUDialect::WarpSize;

namespace {
class Distributor {
public:
  explicit Distributor(KernelOp kernel)
      : kernel(kernel), builder(kernel.getLoc(), kernel.getContext()),
        threads(int64_t(*kernel.getWarps()) * WarpSize),
        number(Layout::replicate(Owner::Warp, threads / WarpSize, 0) *
               Layout::replicate(Owner::Lane, WarpSize, 0)) {}

  void run() {
    kernel.removeWarpsAttr();
    kernel.setThreads(ArrayRef(threads));
    forEachTile(kernel, [&](Value value, TileType tile) {
      layouts[value] = &gpu::getLayout(tile);
      value.setType(getLocalType(tile.getElementType(), gpu::getLayout(tile)));
    });
    SmallVector<Operation *> ops;
    kernel.walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops) {
      builder.moveTo(op);
      TypeSwitch<Operation *>(op)
          .Case<IndexOp, TestOp, ReadOp, WriteOp>([&](Operation *) {
            rewriteIndexed(cast<IndexedOpInterface>(op));
          })
          .Case([&](AtomicOp atomic) { rewriteAtomic(atomic); })
          .Case([&](PrintOp print) { rewritePrint(print); })
          .Case([&](ReduceOp reduce) { replace(op, rewriteReduce(reduce)); })
          .Case([&](DotOp dot) { replace(op, rewriteDot(dot)); })
          .Case([&](GatherOp gather) { replace(op, rewriteGather(gather)); })
          .Case([&](ConvertLayoutOp convert) {
            replace(op, rewriteConvert(convert));
          });
    }
    eraseDeadOps(kernel);
    insertBarriers(kernel, sharedReads);
  }

private:
  /// Every thread holds a number.
  const Layout &getLayout(Value value) const {
    return *layouts.lookup_or(value, &number);
  }
  static Type getLocalType(Type element, const Layout &layout) {
    return getDataType(element, layout.getLocalShape());
  }
  void replace(Operation *op, Value value) {
    if (isa<TileType>(value.getType()) && !layouts.contains(value))
      layouts[value] = &getLayout(op->getResult(0));
    op->getResult(0).replaceAllUsesWith(value);
  }

  /// The mixed-radix number that `factors` spell in this thread, at `local` in
  /// its registers.
  Expr spell(ArrayRef<Factor> factors, Expr local = {}) {
    // As digits of the thread's number, a warp and its lanes merge.
    Layout::Factors digits(factors);
    int64_t registers = 1;
    for (Factor &factor : llvm::reverse(digits))
      if (factor.owner == Owner::Warp)
        factor = {Owner::Lane, factor.size, factor.stride * WarpSize};
      else if (factor.owner == Owner::Register)
        factor.stride = std::exchange(registers, registers * factor.size);

    Expr thread = BuiltinSymbol{Builtin::Thread}.get(builder.getContext());
    return spellDigits(builder.getContext(), Layout(digits).getAxes().front(),
                       [&](Owner owner) {
                         return owner == Owner::Register
                                    ? std::pair(local, registers)
                                    : std::pair(thread, threads);
                       });
  }

  SmallVector<Expr> getCoordinates(const Layout &layout) {
    return llvm::map_to_vector(llvm::seq(layout.getRank()), [&](unsigned axis) {
      return spell(layout.getAxes()[axis], builder.axis(axis));
    });
  }

  /// Adds the conditions under which a thread is the first of its replicas.
  void requireFirstReplica(const Layout &layout, Indexing &access) {
    if (!layout.getReplicas().empty())
      access.exprs.push_back(-spell(layout.getReplicas()));
  }

  void rewriteIndexed(IndexedOpInterface op) {
    const Layout &layout =
        getLayout(isa<WriteOp>(op) ? op->getOperand(0) : op->getResult(0));
    SmallVector<Expr> coordinates = getCoordinates(layout);
    Indexing indexing = Indexing::of(op);
    for (Expr &expr : indexing.exprs)
      expr = expr.substitute(ExprKind::Axis, coordinates);
    if (isStore(op))
      requireFirstReplica(layout, indexing);
    else if (!layout.getReplicas().empty())
      sharedReads.insert(op);
    indexing.applyTo(op);
    setOrder(op, {});
  }

  /// The first replica acts, and tells the others what it found.
  void rewriteAtomic(AtomicOp op) {
    rewriteIndexed(op);
    const Layout &layout = getLayout(op);
    if (op->use_empty() || layout.getReplicas().empty())
      return;
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
    builder.setInsertionPointAfter(op);
    Value old = fetch(share(op, layout), layout.getLocalShape(),
                      {getCoordinates(layout), {}});
    layouts[old] = &layout;
    for (OpOperand *use : uses)
      use->set(old);
  }

  void rewritePrint(PrintOp op) {
    const Layout *layout = &number;
    for (Value operand : op->getOperands())
      if (isa<TileType>(operand.getType()))
        layout = &getLayout(operand);
    Indexing first;
    requireFirstReplica(*layout, first);
    if (!first.exprs.empty())
      builder.restrict(op, builder.test(first));
  }

  /// A buffer in shared memory, of row-major order.
  struct Scratch {
    Expr getOffset(ArrayRef<Expr> coordinates) const {
      return ravel(pointer.getContext(), coordinates,
                   toExprs(pointer.getContext(), shape));
    }

    Value pointer;
    SmallVector<int64_t> shape;
  };

  /// The elements from `start` to `start + size` along one axis of a tile.
  struct Band {
    int64_t axis, start, size;
  };

  /// Writes each thread's part of a tile, or of a band of it, to a new buffer.
  /// `padding` lengthens the rows, which moves each to other banks.
  Scratch share(Value local, const Layout &layout, int64_t padding = 0,
                std::optional<Band> band = {}) {
    Scratch scratch{{}, layout.getShape()};
    SmallVector<Expr> coordinates = getCoordinates(layout), conditions;
    if (band && band->size < scratch.shape[band->axis]) {
      Expr at = coordinates[band->axis] = coordinates[band->axis] - band->start;
      conditions = {at, isLess(at, builder.expr(band->size))};
      scratch.shape[band->axis] = band->size;
    }
    if (padding)
      scratch.shape.back() += padding;
    auto type = ViewType::get(getElementType(local.getType()),
                              toExprs(builder.getContext(), scratch.shape));
    scratch.pointer = AddressOp::create(
        builder, DeclareOp::create(builder, type, Space::Shared));
    Indexing access{{scratch.getOffset(coordinates)}, {}};
    access.exprs.append(conditions);
    requireFirstReplica(layout, access);
    builder.write(local, scratch.pointer, access).setNarrow(true);
    return scratch;
  }

  /// `at` gives the coordinates in the buffer of each lane of the result, and
  /// then any conditions.
  Value fetch(const Scratch &scratch, ArrayRef<int64_t> shape, Indexing at,
              Value other = {}) {
    size_t rank = scratch.shape.size();
    Expr offset = scratch.getOffset(ArrayRef(at.exprs).take_front(rank));
    at.exprs.erase(at.exprs.begin(), at.exprs.begin() + rank);
    at.exprs.insert(at.exprs.begin(), offset);
    ReadOp read = builder.read(
        getDataType(getElementType(scratch.pointer.getType()), shape),
        scratch.pointer, at, /*mask=*/{}, other);
    read.setNarrow(true);
    sharedReads.insert(read);
    return read;
  }

  /// Elements in 16 bytes, if the rows of `tile` are whole vectors; otherwise
  /// 0.
  int64_t getRowPadding(Value tile) {
    int64_t count =
        16 / NumberFormat::of(getElementType(tile.getType())).getBytes();
    const Layout &layout = getLayout(tile);
    return layout.getRank() > 1 && layout.getShape().back() % (2 * count) == 0
               ? count
               : 0;
  }

  Value rewriteConvert(ConvertLayoutOp op) {
    const Layout &from = getLayout(op.getInput()), &to = getLayout(op);
    if (from.withRowMajorRegisters() == to.withRowMajorRegisters())
      return op.getInput();
    return fetch(share(op.getInput(), from, getRowPadding(op.getInput())),
                 to.getLocalShape(), {getCoordinates(to), {}});
  }

  Value rewriteGather(GatherOp op) {
    const Layout &from = getLayout(op.getInput()), &to = getLayout(op);
    Indexing at = Indexing::of(op);
    GatherOp::requireInside(at.exprs,
                            toExprs(builder.getContext(), from.getShape()));
    SmallVector<Expr> coordinates = getCoordinates(to);
    for (Expr &expr : at.exprs)
      expr = expr.substitute(ExprKind::Axis, coordinates);
    return fetch(share(op.getInput(), from), to.getLocalShape(), at,
                 op.getOther());
  }

  /// Reduces in the thread, then across lanes, then across warps. All threads
  /// combine in one order, so replicas get the same bits.
  Value rewriteReduce(ReduceOp op) {
    const Layout &layout = getLayout(op.getInput());
    // Where the partial results are, once only warps remain: the first reduced
    // axis lists those.
    SmallVector<Layout::Factors> axes(layout.getAxes());
    Layout::Factors replicas(layout.getReplicas()), warps;
    SmallVector<int64_t> distances;
    for (int64_t axis : op.getAxes())
      for (const Factor &factor : std::exchange(axes[axis], {}))
        if (factor.owner == Owner::Warp) {
          warps.push_back(factor);
        } else if (factor.owner == Owner::Lane) {
          replicas.push_back(factor);
          for (int64_t step = factor.size / 2; step > 0; step /= 2)
            distances.push_back(step * factor.stride);
        }

    auto reduce = [&](Value values, bool keep) -> Value {
      return ReduceOp::create(builder, op.getCombiner(), values, op.getAxes(),
                              keep);
    };
    Value partial = reduce(op.getInput(), op.getKeep() || !warps.empty());
    for (int64_t distance : distances)
      partial = builder.apply(
          op.getOpcode(),
          {partial, ShuffleOp::create(builder, partial, distance)});
    if (warps.empty())
      return partial;

    int64_t first = op.getAxes().front();
    axes[first] = warps;
    Layout spread(axes, replicas);
    Scratch scratch = share(partial, spread);
    SmallVector<int64_t> shape = spread.getLocalShape();
    SmallVector<Expr> coordinates = getCoordinates(spread);
    shape[first] = scratch.shape[first];
    coordinates[first] = builder.axis(first);
    return reduce(fetch(scratch, shape, {coordinates, {}}), op.getKeep());
  }

  /// The operands go to shared memory, in bands of the depth if both would
  /// take more than two thirds of it.
  Value rewriteDot(DotOp op) {
    SmallVector<int64_t> lhs = getLayout(op.getLhs()).getShape();
    int64_t bytes =
        (llvm::product_of(lhs) +
         llvm::product_of(getLayout(op.getRhs()).getShape())) *
        NumberFormat::of(op.getLhs().getType().getElementType()).getBytes();
    int64_t size = lhs.back();
    for (;
         size % 2 == 0 && 3 * bytes > 2 * TargetDescription::of(op).sharedBytes;
         bytes /= 2)
      size /= 2;
    Value sum =
        op.getAcc() ? Value(op.getAcc()) : builder.integer(op.getType(), 0);
    for (int64_t start = 0; start < lhs.back(); start += size)
      sum = multiplyBand(op, sum, start, size);
    return sum;
  }

  /// Each thread multiplies the rows and columns of its own elements, a few
  /// steps of the depth at a time.
  Value multiplyBand(DotOp op, Value init, int64_t first, int64_t depth) {
    const Layout &layout = getLayout(op);
    int64_t last = layout.getRank() - 1, step = std::gcd<int64_t>(depth, 4);
    Scratch lhs = share(op.getLhs(), getLayout(op.getLhs()),
                        getRowPadding(op.getLhs()), Band{last, first, depth});
    Scratch rhs = share(op.getRhs(), getLayout(op.getRhs()), 0,
                        Band{last - 1, first, depth});

    Indexing bounds{toExprs(builder.getContext(), {0, depth, step}), {}};
    ForOp loop = builder.loop(bounds, init, [&](Value start, ValueRange sum) {
      auto fetchSteps = [&](const Scratch &scratch, int64_t axis) {
        SmallVector<int64_t> shape = layout.getLocalShape();
        Indexing at{getCoordinates(layout), {}};
        shape[axis] = step;
        at.exprs[axis] = at.getVariable(start) + builder.axis(axis);
        return fetch(scratch, shape, at);
      };
      Value rows = fetchSteps(lhs, last), columns = fetchSteps(rhs, last - 1);
      return SmallVector<Value>{
          DotOp::create(builder, op.getType(), rows, columns, sum[0])};
    });
    return loop.getResult(0);
  }

  KernelOp kernel;
  TileBuilder builder;
  int64_t threads;
  Layout number;
  DenseMap<Value, const Layout *> layouts;
  DenseSet<Operation *> sharedReads;
};

struct DistributePass : KernelPass<impl::DistributePassBase<DistributePass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    // Where all layouts are there already, this only checks them.
    if (failed(assignLayouts(kernel)))
      return failure();
    if (!kernel.isThreadLevel())
      Distributor(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile::gpu
