// --tile-plan-buffers: liveness, and first-fit placement.

#include "Buffers.h"

#include "tile/Dialect/TileNPU/Transforms/Passes.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/BitVector.h"

namespace tile::npu {

#define GEN_PASS_DEF_PLANBUFFERSPASS
#include "tile/Dialect/TileNPU/Transforms/Passes.h.inc"

SmallVector<Instruction> getAccesses(Value buffer) {
  SmallVector<Instruction> accesses;
  for (Operation *user : buffer.getUsers())
    if (auto reinterpret = dyn_cast<ReinterpretOp>(user))
      accesses.append(getAccesses(reinterpret));
    else if (auto instruction = dyn_cast<Instruction>(user))
      accesses.push_back(instruction);
  return accesses;
}

PipeSet getPipes(BufferOp buffer) {
  PipeSet pipes;
  for (Instruction access : getAccesses(buffer))
    pipes.set(unsigned(access.getPipe()));
  return pipes;
}

namespace {
struct Life {
  BufferOp buffer;
  int64_t bytes, at = 0;
  /// The instructions during which its bytes matter.
  BitVector live;
  bool changesPipe;
  /// The same, and each instruction just after one of those.
  BitVector lingering = {};
};

/// Shared bytes are a dependence, and so cost a flag or a barrier. In order of
/// thrift, buffers share them:
enum class Sharing : uint8_t {
  WithinPipe, ///< As below, if neither passes between pipes.
  AfterGap, ///< If an instruction parts their lives, which often has a barrier
            ///< anyway.
  Any,      ///< If their lives do not meet.
};

class Planner {
public:
  explicit Planner(KernelOp kernel) : machine(NPUDescription::of(kernel)) {
    number(kernel);
    kernel.walk([&](BufferOp buffer) {
      auto level = unsigned(buffer.getType().getLevel());
      Life life{buffer,
                int64_t(llvm::alignTo(buffer.getType().getBytes(),
                                      machine.memories[level].alignment)),
                0, BitVector(count), getPipes(buffer).count() > 1};
      BitVector uses(count);
      for (Instruction access : getAccesses(buffer))
        uses.set(spans.at(access).first);
      markLive(*buffer->getBlock(), uses, false, false, life.live);
      life.lingering = life.live;
      life.lingering <<= std::min(count, 1U);
      life.lingering |= life.live;
      lives[level].push_back(std::move(life));
    });
  }

  /// Tries ever thriftier plans, and leaves the first that fits.
  bool plan(unsigned level) {
    auto bySize = [](const Life &life) { return -life.bytes; };
    auto byStart = [](const Life &life) { return life.live.find_first(); };
    auto byLength = [](const Life &life) {
      return -int64_t(life.live.count());
    };
    for (Sharing sharing :
         {Sharing::WithinPipe, Sharing::AfterGap, Sharing::Any})
      if (place(level, bySize, sharing) || place(level, byLength, sharing) ||
          place(level, byStart, sharing))
        return true;
    return false;
  }

  void apply() {
    for (std::vector<Life> &level : lives)
      for (Life &life : level)
        life.buffer.setAt(life.at);
  }

  /// Lists the buffers that live where the most bytes do.
  LogicalResult explain(KernelOp kernel, unsigned level) const {
    std::vector<int64_t> demand(count);
    for (const Life &life : lives[level])
      for (unsigned position : life.live.set_bits())
        demand[position] += life.bytes;
    auto peak = llvm::max_element(demand);
    int64_t room = machine.memories[level].bytes;
    InFlightDiagnostic error = emitError(kernel.getLoc());
    error << "the buffers in " << stringifyLevel(Level(level)) << " need "
          << *peak << " bytes at once"
          << (*peak > room ? ", but it has "
                           : ", and leave gaps that overflow its ")
          << room;
    for (const Life &life : lives[level])
      if (life.live[peak - demand.begin()])
        error.attachNote(life.buffer->getLoc()) << life.bytes << " bytes";
    return error;
  }

private:
  /// Gives each op the range of the instructions in it.
  void number(Operation *op) {
    unsigned first = count;
    count += isa<Instruction>(op);
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        number(&inner);
    spans[op] = {first, count};
  }

  /// The buffer may hold something as `block` starts, and may be needed after
  /// it ends. A branch that does not use it last need not keep it.
  void markLive(Block &block, const BitVector &uses, bool isBefore,
                bool isAfter, BitVector &live) {
    unsigned begin = spans.at(&block.front()).first,
             end = spans.at(&block.back()).second;
    int first = uses.find_first_in(begin, end),
        last = uses.find_last_in(begin, end);
    if (first < 0) {
      if (isBefore && isAfter)
        live.set(begin, end);
      return;
    }
    live.set(isBefore ? begin : first, isAfter ? end : last + 1);
    for (Operation &op : block) {
      if (!op.getNumRegions())
        continue;
      auto [from, to] = spans.at(&op);
      if (uses.find_first_in(from, to) < 0)
        continue;
      if (!isa<IfOp>(op)) {
        live.set(from, to);
        continue;
      }
      live.reset(from, to);
      bool usedBefore = isBefore || unsigned(first) < from,
           usedAfter = isAfter || unsigned(last) >= to;
      for (Region &region : op.getRegions())
        markLive(region.front(), uses, usedBefore, usedAfter, live);
    }
  }

  static bool canShare(const Life &a, const Life &b, Sharing sharing) {
    if (sharing == Sharing::Any)
      return !a.live.anyCommon(b.live);
    return (sharing == Sharing::AfterGap ||
            !(a.changesPipe || b.changesPipe)) &&
           !a.lingering.anyCommon(b.lingering);
  }

  /// Gives each buffer, in order of `rank`, the first gap that holds it.
  bool place(unsigned level, function_ref<int64_t(const Life &)> rank,
             Sharing sharing) {
    SmallVector<std::pair<int64_t, Life *>> order;
    for (Life &life : lives[level])
      order.emplace_back(life.buffer.getAt() ? INT64_MIN : rank(life), &life);
    llvm::sort(order);
    // In order of address.
    SmallVector<Life *> placed;
    for (Life *life : llvm::make_second_range(order)) {
      life->at = int64_t(life->buffer.getAt().value_or(0));
      if (life->live.none())
        continue;
      auto findGap = [&](Sharing rule) {
        if (!life->buffer.getAt()) {
          life->at = 0;
          for (const Life *other : placed)
            if (other->at < life->at + life->bytes &&
                life->at < other->at + other->bytes &&
                !canShare(*life, *other, rule))
              life->at = other->at + other->bytes;
        }
        return life->at + life->buffer.getType().getBytes() <=
               machine.memories[level].bytes;
      };
      // Where memory is tight, only the buffers at the peak give up their gaps.
      if (!findGap(sharing) &&
          !(sharing == Sharing::AfterGap && findGap(Sharing::Any)))
        return false;
      placed.insert(llvm::upper_bound(placed, life,
                                      [](const Life *a, const Life *b) {
                                        return a->at < b->at;
                                      }),
                    life);
    }
    return true;
  }

  const NPUDescription &machine;
  unsigned count = 0;
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  std::array<std::vector<Life>, NumLevels> lives;
};

struct PlanBuffersPass
    : KernelPass<impl::PlanBuffersPassBase<PlanBuffersPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Structured;
  }
  LogicalResult runOnKernel(KernelOp kernel) override {
    return planBuffers(kernel);
  }
};
} // namespace

LevelSet findOverflows(KernelOp kernel) {
  Planner planner(kernel);
  LevelSet overflows;
  for (unsigned level : llvm::seq(NumLevels))
    overflows[level] = !planner.plan(level);
  return overflows;
}

bool fits(KernelOp kernel) { return findOverflows(kernel).none(); }

LogicalResult planBuffers(KernelOp kernel) {
  // A buffer that nothing touches needs no address.
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<BufferOp, ReinterpretOp>(op) && op->use_empty())
      op->erase();
  });
  Planner planner(kernel);
  for (unsigned level : llvm::seq(NumLevels))
    if (!planner.plan(level))
      return planner.explain(kernel, level);
  planner.apply();
  return success();
}

} // namespace tile::npu
