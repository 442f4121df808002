// The `init` of global buffers.
//
// Programs are unordered, so none can be picked to do the filling. Instead each
// thread first draws tickets for chunks of the buffer until none is left, and
// then waits until all are filled. Whoever holds a ticket is running and waits
// for nobody, so that wait ends. Unless the buffer is static, the last thread
// to get past it resets the counters for the next launch.

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

namespace tile {

constexpr int64_t ChunkElements = 256;

namespace {
class Filler {
public:
  explicit Filler(DeclareOp buffer) : buffer(buffer), builder(buffer) {
    builder.setInsertionPointAfter(buffer);
    counters = DeclareOp::create(
        builder, ViewType::get(index, builder.expr(NumCounters)),
        Space::Global);
    counters.setIsStatic(true);
  }

  void run(Value init) {
    Expr elements = product(builder.getContext(), getShape(buffer.getType()));
    Value chunks =
        builder.index({{ceilDiv(elements, builder.expr(ChunkElements))}, {}});
    repeat([&] {
      Value ticket = update(AtomicKind::Add, Tickets, 1, MemoryOrder::Relaxed);
      Value hasChunk = builder.apply(Opcode::Lt, {ticket, chunks});
      runIf(hasChunk, [&] {
        fillChunk(ticket, elements, init);
        update(AtomicKind::Add, Filled, 1, MemoryOrder::Release);
      });
      return hasChunk;
    });
    repeat([&] {
      return builder.apply(
          Opcode::Lt,
          {update(AtomicKind::Or, Filled, 0, MemoryOrder::Acquire), chunks});
    });
    if (!buffer.getIsStatic())
      resetAfterLastThread();
  }

private:
  enum Counter : uint8_t { Tickets, Filled, Passed, NumCounters };

  Value update(AtomicKind kind, Counter counter, int64_t value,
               MemoryOrder order) {
    return BufferAtomicOp::create(
        builder, index, builder.integer(index, value), counters,
        toArrayAttr(builder.getContext(), builder.expr(counter)), ValueRange(),
        /*expected=*/Value(), /*mask=*/Value(), kind, order,
        AtomicScope::Device,
        /*isProtected=*/false);
  }

  /// Runs `body` until it gives false.
  void repeat(function_ref<Value()> body) {
    builder.loopWhile(builder.integer(builder.getI1Type(), 1),
                      [&](ValueRange) { return SmallVector<Value>{body()}; });
  }

  void runIf(Value condition, function_ref<void()> body) {
    auto op = IfOp::create(builder, TypeRange(), condition);
    OpBuilder::InsertionGuard guard(builder);
    for (Region *region : {&op.getElseRegion(), &op.getThenRegion()}) {
      builder.setInsertionPointToEnd(&region->front());
      builder.setInsertionPoint(YieldOp::create(builder, ValueRange()));
    }
    body();
  }

  void fillChunk(Value ticket, Expr elements, Value init) {
    Indexing bounds;
    Expr first = bounds.getVariable(ticket) * ChunkElements;
    bounds.exprs = {first, min(first + ChunkElements, elements),
                    builder.expr(1)};
    builder.loop(bounds, {}, [&](Value position, ValueRange) {
      builder.storeFlat(init, buffer, position);
      return SmallVector<Value>();
    });
  }

  void resetAfterLastThread() {
    Expr threads = builder.expr(1);
    for (unsigned axis : llvm::seq(3U))
      for (Builtin kind : {Builtin::Grid, Builtin::Block})
        threads = threads * BuiltinSymbol{kind, axis}.get(builder.getContext());
    Value before = update(AtomicKind::Add, Passed, 1, MemoryOrder::Release);
    runIf(
        builder.apply(Opcode::Eq, {before, builder.index({{threads - 1}, {}})}),
        [&] {
          for (Counter counter : {Passed, Filled, Tickets})
            update(AtomicKind::Exchange, counter, 0, MemoryOrder::Acquire);
        });
  }

  DeclareOp buffer, counters;
  TileBuilder builder;
  Type index = builder.getIndexType();
};
} // namespace

void fillGlobals(KernelOp kernel) {
  SmallVector<DeclareOp> buffers;
  kernel.walk([&](DeclareOp op) {
    if (op.getInit() && op.getSpace() == Space::Global)
      buffers.push_back(op);
  });
  // Every thread must take part, and just once.
  for (DeclareOp op : buffers) {
    op->moveBefore(&kernel.getBody().front().front());
    Value init =
        OpBuilder(op).clone(*op.getInit().getDefiningOp())->getResult(0);
    op.getInitMutable().clear();
    Filler(op).run(init);
  }
}

} // namespace tile
