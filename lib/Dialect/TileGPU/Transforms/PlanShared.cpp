// --tile-plan-shared
//
// Ops are numbered in source order. The life of a buffer is the run of ops, in
// the block that declares it, from its first access to its last; so it takes in
// any loop there that touches the buffer. A barrier that follows a life, in its
// block or one around it, is on every path that leaves it forwards; likewise
// one that precedes it is on every path to it. Two lives may share bytes if
// such a barrier lies between them and, inside a loop, another on the way back.

#include "PlanShared.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/Steps.h"
#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

namespace tile::gpu {

#define GEN_PASS_DEF_PLANSHAREDPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

namespace {
/// The numbers of an op, before and after those of the ops inside it.
struct Span {
  bool contains(Span other) const {
    return begin <= other.begin && other.end <= end;
  }

  int64_t begin, end;
};

struct Life {
  DeclareOp declare;
  uint64_t bytes;
  Operation *first;
  Span span;
  /// The nearest barriers that are sure to run before and after it.
  int64_t barrierBefore = -1, barrierAfter = INT64_MAX;
  /// The loops around it, the innermost first.
  SmallVector<Span, 2> loops = {};
  /// Whether all threads get to `first` together, so that a barrier can go
  /// there.
  bool isUniform = false;
  /// The only step that touches it, if there is one.
  std::optional<int64_t> step = {};
  uint64_t at = 0, alignment = 1;
};

class Planner {
public:
  explicit Planner(KernelOp kernel) : kernel(kernel), facts(kernel) {
    number(kernel);
    kernel.walk([&](DeclareOp op) {
      if (op.getSpace() == Space::Shared && !op.getIsDynamic() && op.getBytes())
        lives.push_back(describe(op));
    });
    llvm::sort(lives, [&](const Life &a, const Life &b) {
      return std::pair(a.span.begin, spans.at(DeclareOp(a.declare)).begin) <
             std::pair(b.span.begin, spans.at(DeclareOp(b.declare)).begin);
    });
  }

  uint64_t measure() { return place(/*mayAddBarriers=*/true); }

  void run() {
    if (place(/*mayAddBarriers=*/false) >
        uint64_t(TargetDescription::of(kernel).sharedBytes))
      place(/*mayAddBarriers=*/true);
    for (Life &life : lives)
      // The conversion reports a buffer this far out, and lists all of them.
      if (life.at <= INT32_MAX)
        life.declare.setAt(life.at);
    for (Operation *op : needBarrier) {
      TileBuilder builder(op);
      BarrierOp::create(builder);
    }
  }

private:
  void number(Operation *op) {
    int64_t begin = clock++;
    if (isa<BarrierOp, AllGatherOp>(op))
      barriers[op->getBlock()].push_back(begin);
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        number(&inner);
    spans[op] = {begin, clock++};
  }

  Life describe(DeclareOp op) {
    uint64_t bytes = std::min<uint64_t>(*op.getBytes(), INT32_MAX);
    Life life{op, llvm::alignTo(bytes, DeclareOp::Alignment), op,
              spans.at(kernel)};
    if (SwizzledShape::of(op))
      life.alignment = SwizzledShape::Alignment;
    SmallVector<Operation *> accesses;
    if (failed(findAccesses(op, accesses)))
      return life;
    if (kernel.getSteps() && !accesses.empty()) {
      auto steps = llvm::map_to_vector(
          accesses, [&](Operation *access) { return findStep(facts, access); });
      life.step = llvm::all_equal(steps) ? steps.front() : std::nullopt;
    }
    // Barriers do not order the units that take a swizzled buffer itself, nor
    // a copy, which goes on until its wait.
    if ((SwizzledShape::of(op) &&
         !llvm::all_of(op->getUsers(), llvm::IsaPred<AddressOp>)) ||
        llvm::any_of(accesses, llvm::IsaPred<AsyncCopyOp>))
      return life;
    if (accesses.empty())
      accesses.push_back(op);
    life.span = {INT64_MAX, 0};
    for (Operation *access : accesses) {
      Operation *statement = op->getBlock()->findAncestorOpInBlock(*access);
      Span span = spans.at(statement);
      if (span.begin < life.span.begin)
        life.first = statement, life.span.begin = span.begin;
      life.span.end = std::max(life.span.end, span.end);
    }

    life.isUniform = (op->getParentOp() == kernel && !countConsumers(kernel)) ||
                     !barriers[op->getBlock()].empty();
    for (Operation *inner = op; inner != kernel; inner = inner->getParentOp()) {
      ArrayRef<int64_t> list = barriers[inner->getBlock()];
      if (const auto *next = llvm::lower_bound(list, life.span.begin);
          next != list.begin())
        life.barrierBefore = std::max(life.barrierBefore, next[-1]);
      if (const auto *next = llvm::upper_bound(list, life.span.end);
          next != list.end())
        life.barrierAfter = std::min(life.barrierAfter, *next);
      if (isa<LoopLikeOpInterface>(inner->getParentOp()))
        life.loops.push_back(spans.at(inner->getParentOp()));
    }
    return life;
  }

  /// The lives that need a barrier before them if `a` and `b` are to share
  /// bytes; nothing if the two overlap in time.
  static std::optional<SmallVector<const Life *, 2>>
  findMissingBarriers(const Life &a, const Life &b) {
    if (a.step && b.step && a.step != b.step)
      return SmallVector<const Life *, 2>();
    if (b.span.end < a.span.begin)
      return findMissingBarriers(b, a);
    if (a.span.end >= b.span.begin)
      return std::nullopt;
    SmallVector<const Life *, 2> missing;
    // All threads take the same branch, and only once.
    if (a.isUniform && a.loops.empty() &&
        insideMutuallyExclusiveRegions(a.declare, b.declare))
      return missing;
    if (a.barrierAfter > b.span.begin && b.barrierBefore < a.span.end)
      missing.push_back(&b);
    const Span *loop =
        llvm::find_if(a.loops, [&](Span one) { return one.contains(b.span); });
    if (loop != a.loops.end() && b.barrierAfter > loop->end &&
        a.barrierBefore < loop->begin)
      missing.push_back(&a);
    return missing;
  }

  /// Gives each buffer, in order, the first gap that holds it. Returns the
  /// bytes that all of them take.
  uint64_t place(bool mayAddBarriers) {
    SmallVector<Life *> placed;
    for (Life &life : lives)
      if (std::optional<uint64_t> at = life.declare.getAt()) {
        life.at = *at;
        placed.push_back(&life);
      }
    uint64_t total = 0;
    for (Life &life : lives) {
      if (!life.declare.getAt()) {
        // What is over, for good, need not be compared with anything again.
        llvm::erase_if(placed, [&](const Life *other) {
          return other->barrierAfter < life.span.begin &&
                 (other->loops.empty() ||
                  other->loops.back().end < life.span.begin);
        });
        placeOne(life, placed, mayAddBarriers);
        placed.push_back(&life);
      }
      total = std::max(total, life.at + life.bytes);
    }
    return total;
  }

  void placeOne(Life &life, MutableArrayRef<Life *> others,
                bool mayAddBarriers) {
    auto overlaps = [&](const Life *other) {
      return std::max(life.at, other->at) <
             std::min(life.at + life.bytes, other->at + other->bytes);
    };
    auto canShare = [&](const Life *other) {
      auto missing = findMissingBarriers(*other, life);
      return missing && llvm::all_of(*missing, [&](const Life *one) {
               return mayAddBarriers && one->isUniform;
             });
    };
    llvm::sort(others, [](Life *a, Life *b) { return a->at < b->at; });
    life.at = 0;
    for (const Life *other : others)
      if (overlaps(other) && !canShare(other))
        life.at = llvm::alignTo(other->at + other->bytes, life.alignment);
    for (const Life *other : others)
      if (overlaps(other))
        for (auto missing = findMissingBarriers(*other, life);
             const Life *one : *missing)
          needBarrier.insert(one->first);
  }

  KernelOp kernel;
  Facts facts;
  int64_t clock = 0;
  DenseMap<Operation *, Span> spans;
  /// The numbers of the barriers directly in each block.
  DenseMap<Block *, SmallVector<int64_t>> barriers;
  SmallVector<Life, 0> lives;
  DenseSet<Operation *> needBarrier;
};

struct PlanSharedPass : KernelPass<impl::PlanSharedPassBase<PlanSharedPass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Bound; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    Planner(kernel).run();
    return success();
  }
};
} // namespace

int64_t measureShared(KernelOp kernel) {
  return int64_t(Planner(kernel).measure());
}

} // namespace tile::gpu
