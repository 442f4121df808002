// Runs the integer arithmetic of the first program, on all threads in step.
//
// Unlike the interpreter this needs no arguments and touches no memory: what is
// loaded is unknown, and so is what follows from it. A thread takes every
// branch and every masked access that it is not known to skip.

#include "BankConflicts.h"

#include "Access.h"

#include "tile/Analysis/Facts.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/Banks.h"
#include "tile/Support/Number.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace tile {

/// A loop that has taken so many turns takes only one each time it is reached.
/// So the work grows with the depth of a nest, and not exponentially.
constexpr int64_t MostTurns = 64;
constexpr int64_t WarpSize = gpu::TileGPUDialect::WarpSize;

namespace {
/// An integer, or the byte of shared memory that a pointer leads to.
using Known = std::optional<int64_t>;
/// For each thread; empty if none knows it.
using Column = std::vector<Known>;
using Threads = llvm::BitVector;

class Tracer {
public:
  explicit Tracer(KernelOp kernel)
      : facts(kernel), block(*kernel.getThreads()),
        // Where a launch gives the threads, their numbers are unknown.
        numThreads(block.empty() ? 1 : llvm::product_of(block)) {
    run(kernel.getBody().front(), Threads(numThreads, true));
  }

  BankConflicts conflicts;

private:
  Known get(Value value, int64_t thread) const {
    auto found = columns.find(value);
    return found == columns.end() || found->second.empty()
               ? std::nullopt
               : found->second[thread];
  }

  Column tabulate(function_ref<Known(int64_t)> getOne) const {
    Column column(numThreads);
    for (auto [thread, known] : llvm::enumerate(column))
      known = getOne(int64_t(thread));
    return column;
  }

  void define(Value value, function_ref<Known(int64_t)> getOne) {
    Column column = tabulate(getOne);
    columns[value] = std::move(column);
  }

  /// Gives `to` the values of `from` in the `active` threads, all at once.
  void assign(ValueRange to, ValueRange from, const Threads &active) {
    SmallVector<std::pair<Value, Column>> merged;
    for (auto [target, source] : llvm::zip_equal(to, from))
      if (isTraced(target))
        merged.emplace_back(target, tabulate([&](int64_t thread) {
                              return get(active[thread] ? source : target,
                                         thread);
                            }));
    for (auto &[target, column] : merged)
      columns[target] = std::move(column);
  }

  void forget(ValueRange values, const Threads &threads) {
    for (Value value : values)
      if (Column &column = columns[value]; !column.empty())
        for (unsigned thread : threads.set_bits())
          column[thread].reset();
  }

  static bool isTraced(Value value) {
    Type type = value.getType();
    if (auto pointer = dyn_cast<PointerType>(type))
      return pointer.getSpace() == Space::Shared;
    return type.isIntOrIndex() && NumberFormat::of(type).width <= 64;
  }

  Threads filter(Threads threads, function_ref<bool(int64_t)> keeps) const {
    for (int64_t thread : llvm::seq(numThreads))
      if (threads[thread] && !keeps(thread))
        threads.reset(thread);
    return threads;
  }

  //===--------------------------------------------------------------------===//
  // Numbers and pointers
  //===--------------------------------------------------------------------===//

  Known getSymbol(Expr symbol, int64_t thread) {
    std::optional<BuiltinSymbol> builtin = BuiltinSymbol::match(symbol);
    if (builtin && builtin->kind == Builtin::Program)
      return 0;
    if (builtin && builtin->kind == Builtin::Thread && !block.empty())
      return builtin->axis < block.size()
                 ? thread / llvm::product_of(block.take_front(builtin->axis)) %
                       block[builtin->axis]
                 : 0;
    if (Range range = facts.getRange(symbol); range.low == range.high)
      return range.low;
    return facts.getExample(symbol);
  }

  /// In the first lane of a thread's vector.
  Known evaluate(Expr expr, ValueRange indices, int64_t thread) {
    bool isKnown = true;
    int64_t value = expr.evaluate([&](Expr leaf) {
      Known known = leaf.is(ExprKind::Variable)
                        ? get(indices[leaf.getValue()], thread)
                    : leaf.is(ExprKind::Symbol) ? getSymbol(leaf, thread)
                                                : 0;
      isKnown &= known.has_value();
      return known.value_or(1);
    });
    return isKnown ? Known(value) : std::nullopt;
  }

  Known advance(Value pointer, Expr offset, ValueRange indices,
                int64_t thread) {
    Known start = get(pointer, thread),
          count = evaluate(offset, indices, thread);
    if (!start || !count)
      return std::nullopt;
    uint64_t bytes =
        NumberFormat::of(getElementType(pointer.getType())).getBytes();
    return int64_t(*start + *count * bytes);
  }

  static int64_t toKnown(Bits bits, Type type) {
    return int64_t(toInteger(bits, NumberFormat::of(type)));
  }

  Known apply(ElementwiseOpInterface op, int64_t thread) const {
    auto operands = llvm::map_to_vector<3>(
        op->getOperands(), [&](Value value) { return get(value, thread); });
    if (op.getOpcode() == Opcode::Select)
      return operands[0] ? operands[*operands[0] ? 1 : 2] : std::nullopt;
    // So a mask can be known to fail, whatever the sizes are.
    if (op.getOpcode() == Opcode::And && llvm::is_contained(operands, 0))
      return 0;
    if (llvm::is_contained(operands, std::nullopt))
      return std::nullopt;
    NumberFormat format = NumberFormat::of(op->getOperand(0).getType());
    operands.resize(3, 0);
    auto bits = [&](size_t i) { return fromInteger(*operands[i], format); };
    return toKnown(
        tile::evaluate(op.getOpcode(), format, bits(0), bits(1), bits(2)),
        op->getResult(0).getType());
  }

  Known convertInteger(CastOp op, int64_t thread) const {
    Known input = get(op.getInput(), thread);
    if (!input)
      return std::nullopt;
    NumberFormat from = NumberFormat::of(op.getInput().getType());
    return toKnown(convert(fromInteger(*input, from), from,
                           NumberFormat::of(op.getType()), op.getSaturate()),
                   op.getType());
  }

  Known compute(Operation *op, int64_t thread) {
    return TypeSwitch<Operation *, Known>(op)
        .Case([&](ConstantOp constant) {
          return toKnown(toBits(constant.getValue()), constant.getType());
        })
        .Case([&](IndexOp index) {
          return evaluate(index.getExpr(), index.getIndices(), thread);
        })
        .Case([&](ElementwiseOpInterface one) { return apply(one, thread); })
        .Case([&](CastOp cast) { return convertInteger(cast, thread); })
        .Case([&](AddressOp address) {
          auto buffer = address.getView().getDefiningOp<DeclareOp>();
          return buffer ? Known(buffer.getAt().value_or(0)) : std::nullopt;
        })
        .Case([&](AlignOp align) { return get(align.getPointer(), thread); })
        .Case([&](AdvanceOp moved) {
          return advance(moved.getPointer(), moved.getOffset(),
                         moved.getIndices(), thread);
        })
        .Default(Known());
  }

  //===--------------------------------------------------------------------===//
  // Banks
  //===--------------------------------------------------------------------===//

  /// Raises the conflicts of `op` to those of its worst warp.
  void measure(Operation *op, const Access &access, const Threads &active) {
    Threads takers = filter(active, [&](int64_t thread) {
      return thread % WarpSize < access.lanes &&
             (!access.mask || get(access.mask, thread) != 0);
    });
    if (takers.none())
      return;
    auto swizzled = gpu::SwizzledShape::of(getRoot(access.pointer));
    bool isKnown = true;
    int64_t most = 0;
    for (int64_t first = 0; first < numThreads; first += WarpSize) {
      auto getAddress = [&](int64_t lane) -> Known {
        if (first + lane >= numThreads || !takers[first + lane])
          return std::nullopt;
        Known at = advance(access.pointer, access.offset, access.indices,
                           first + lane);
        isKnown &= at.has_value();
        // As NVVMLowering::adjustAccess does.
        if (at && swizzled)
          *at ^= *at >> 3 & (swizzled->getWidthBytes() - 16);
        return at;
      };
      most = std::max(most, countBankCycles(access.bytes, getAddress).most);
    }
    Known &ways = conflicts.try_emplace(op, 0).first->second;
    ways = ways && isKnown ? Known(std::max(*ways, most)) : std::nullopt;
  }

  //===--------------------------------------------------------------------===//
  // Control flow
  //===--------------------------------------------------------------------===//

  /// Runs `region`, and gives `targets` what it yields.
  void enter(Region &region, ValueRange targets, const Threads &active) {
    if (region.empty() || active.none())
      return;
    run(region.front(), active);
    assign(targets, region.front().back().getOperands(), active);
  }

  void runIf(IfOp op, const Threads &active) {
    auto having = [&](function_ref<bool(Known)> test) {
      return filter(active, [&](int64_t thread) {
        return test(get(op.getCondition(), thread));
      });
    };
    enter(op.getThenRegion(), op.getResults(),
          having([](Known holds) { return holds != 0; }));
    enter(op.getElseRegion(), op.getResults(),
          having([](Known holds) { return holds.value_or(0) == 0; }));
    forget(op.getResults(), having([](Known holds) { return !holds; }));
  }

  /// `goesOn` says whether a thread takes the turn at hand.
  template <typename Op>
  void runLoop(Op loop, const Threads &all, function_ref<Known(int64_t)> goesOn,
               function_ref<void()> endTurn) {
    ValueRange carried = loop.getRegionIterArgs();
    assign(carried, loop.getInits(), all);
    Threads active = all, unsure(numThreads);
    for (bool isFirst = true;; isFirst = false) {
      active = filter(active, [&](int64_t thread) {
        Known holds = goesOn(thread);
        if (!holds)
          unsure.set(thread);
        return holds != 0;
      });
      if (active.none() || (++turns[loop] > MostTurns && !isFirst))
        break;
      enter(loop.getBody(), carried, active);
      endTurn();
    }
    assign(loop.getResults(), carried, all);
    forget(loop.getResults(), unsure |= active);
  }

  void runFor(ForOp loop, const Threads &active) {
    auto getBound = [&](Expr bound, int64_t thread) {
      return evaluate(bound, loop.getIndices(), thread);
    };
    Value counter = loop.getCounter();
    define(counter,
           [&](int64_t thread) { return getBound(loop.getFrom(), thread); });
    auto goesOn = [&](int64_t thread) -> Known {
      Known at = get(counter, thread), to = getBound(loop.getTo(), thread),
            step = getBound(loop.getStep(), thread);
      if (!at || !to || !step)
        return std::nullopt;
      return *step > 0 ? *at < *to : *step < 0 && *at > *to;
    };
    runLoop(loop, active, goesOn, [&] {
      define(counter, [&](int64_t thread) -> Known {
        Known at = get(counter, thread),
              step = getBound(loop.getStep(), thread);
        return at && step ? llvm::checkedAdd(*at, *step) : std::nullopt;
      });
    });
  }

  void runWhile(WhileOp loop, const Threads &active) {
    Value goesOn = loop.getRegionIterArgs().front();
    runLoop(
        loop, active, [&](int64_t thread) { return get(goesOn, thread); },
        [] {});
  }

  void run(Block &body, const Threads &active) {
    for (Operation &op : body) {
      for (const Access &access : Access::of(&op))
        if (access.isIn(Space::Shared) && !isa<AtomicOp>(op))
          measure(&op, access, active);
      if (auto branch = dyn_cast<IfOp>(op))
        runIf(branch, active);
      else if (auto counted = dyn_cast<ForOp>(op))
        runFor(counted, active);
      else if (auto loop = dyn_cast<WhileOp>(op))
        runWhile(loop, active);
      else if (op.getNumResults() == 1 && isTraced(op.getResult(0)))
        define(op.getResult(0), [&](int64_t thread) {
          return active[thread] ? compute(&op, thread) : std::nullopt;
        });
    }
  }

  Facts facts;
  ArrayRef<int64_t> block;
  int64_t numThreads;
  DenseMap<Value, Column> columns;
  DenseMap<Operation *, int64_t> turns;
};
} // namespace

BankConflicts findBankConflicts(KernelOp kernel) {
  return Tracer(kernel).conflicts;
}

} // namespace tile
