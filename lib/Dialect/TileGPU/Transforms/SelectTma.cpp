// --tile-select-tma

#include "Apart.h"
#include "WgmmaLayouts.h"

#include "tile/Analysis/Box.h"
#include "tile/Analysis/LaneGroups.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetVector.h"

namespace tile::gpu {

#define GEN_PASS_DEF_SELECTTMAPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"

static auto getRemark() {
  return remark::RemarkOpts::name("tma").category("tile-select-tma");
}

static DenseI64ArrayAttr getWraps(Builder &builder, const Box &box) {
  return box.wraps.empty() ? nullptr : builder.getDenseI64ArrayAttr(box.wraps);
}

namespace {
class Selector {
public:
  explicit Selector(KernelOp kernel) : kernel(kernel), facts(kernel) {
    kernel.walk([&](Operation *op) {
      if (usesWgmma(op))
        dots.push_back(cast<DotOp>(op));
    });
  }

  /// Whether the kernel has a wgmma.
  bool run() {
    if (dots.empty())
      return false;
    // Decide on the IR as it is, and then rewrite.
    llvm::SetVector<Operation *> candidates;
    for (DotOp dot : dots)
      for (Value operand : {dot.getLhs(), dot.getRhs()})
        candidates.insert_range(findLoads(operand));
    LaneGroups groups(kernel);
    for (DotOp dot : dots)
      for (Operation *op : groups.getGroups()[groups.getNumber(dot)].accesses)
        if (isa<StoreOp>(op))
          candidates.insert(op);
    int64_t room = findRoom(groups);
    SmallVector<std::pair<Operation *, Box>, 0> chosen;
    for (Operation *op : candidates) {
      StringRef reason = "it says so";
      std::optional<Box> box;
      if (!op->hasAttr(TileGPUDialect::TmaAttrName))
        box = check(op, reason);
      // An operand has its first stage already.
      int64_t bytes = countBytes(getTile(op)),
              extra = isStore(op) || !isOperand(getTile(op)) ? bytes : 0;
      if (box && extra + (isStore(op) ? turnBytes : 0) > room)
        box.reset(), reason = "shared memory is short";
      // Without TMA, --tile-pipeline will want stages for it instead.
      turnBytes += !isStore(op) && isInLoop(op) ? bytes : 0;
      if (!box) {
        remark::missed(op->getLoc(), getRemark())
            << remark::reason("the access does without TMA, as {0}", reason);
        continue;
      }
      room -= extra;
      llvm::for_each(box->needed, [&](Expr fact) { facts.require(fact); });
      chosen.emplace_back(op, *box);
    }

    constexpr int64_t MostStages = 8;
    int64_t stages =
        turnBytes ? std::clamp<int64_t>(1 + room / turnBytes, 1, MostStages)
                  : 1;
    for (auto &[op, box] : chosen)
      rewrite(op, box, isInLoop(op) ? stages : 1);
    for (auto &[op, box] : chosen)
      op->erase();
    eraseDeadOps(kernel);
    return true;
  }

private:
  static Value getTile(Operation *op) {
    return isStore(op) ? op->getOperand(0) : op->getResult(0);
  }
  static bool isInLoop(Operation *op) {
    return op->getParentOfType<LoopLikeOpInterface>();
  }

  /// Whether the loaded `tile` will be only an operand of products.
  bool isOperand(Value tile) {
    return llvm::all_of(tile.getUsers(), [&](Operation *user) {
      return usesWgmma(user) || ((isTransposition(user) || isNeedless(user)) &&
                                 isOperand(user->getResult(0)));
    });
  }

  /// The shared memory that is left once each operand has a buffer.
  int64_t findRoom(const LaneGroups &groups) {
    // For mbarriers, alignment and partial results.
    constexpr int64_t Reserve = 2048;
    int64_t room = TargetDescription::of(kernel).sharedBytes - Reserve;
    DenseSet<unsigned> sums;
    for (DotOp dot : dots)
      sums.insert(groups.getNumber(dot));
    kernel.walk([&](Operation *op) {
      if (isa<DotOp, GatherOp, ScanOp, ConvertLayoutOp>(op))
        for (Value tile : op->getOperands().take_front(isa<DotOp>(op) ? 2 : 1))
          if (!usesWgmma(op) || tile != op->getOperand(0) ||
              !sums.contains(groups.getNumber(tile)) ||
              !canMultiplyRegisters(tile))
            room -= countBytes(tile) * (isa<DotOp>(op) ? 1 : 2);
      // These may need another layout.
      if (isa<BroadcastOp>(op) && isa<TileType>(op->getOperand(0).getType()) &&
          !isOperand(op->getResult(0)))
        room -= 2 * countBytes(op->getOperand(0));
      if (isa<ReduceOp>(op) && isa<TileType>(op->getResult(0).getType()))
        room -=
            countBytes(op->getResult(0)) *
            int64_t(llvm::is_contained(cast<ReduceOp>(op).getAxes(),
                                       getRank(op->getOperand(0).getType()) - 2)
                        ? *kernel.getWarps() + 2
                        : 2);
    });
    return room;
  }

  std::optional<Box> check(Operation *op, StringRef &reason) {
    auto refuse = [&](StringRef why) { return reason = why, std::nullopt; };
    std::optional<Box> box = Box::locate(facts, op, reason);
    if (!box)
      return std::nullopt;
    auto load = dyn_cast<LoadOp>(op);
    if (load ? !fillsWithZeros(load) : !getMaskOperand(op)->empty())
      return refuse("it has a mask, or a fill other than 0");
    auto shape =
        SwizzledShape::choose(getTile(op).getType(), box->isTransposed);
    if (!shape || shape->rows > SwizzledShape::MaxRows)
      return refuse("its block is not up to 256 rows, in eights, of a multiple "
                    "of 32 bytes");
    if (!box->startsAligned(facts))
      return refuse("its rows may not start at a multiple of 16 bytes");
    if (!load && !llvm::all_of(box->start,
                               [&](Expr index) { return facts.prove(index); }))
      return refuse("it may start before the argument");
    if (!box->isClippedByRoot(facts, op))
      return refuse("its view ends inside the argument");
    if (!isApart(facts, op, box->needed))
      return refuse("another access may meet it");
    return box;
  }

  /// Whether `op` selects 0 only where the load that it rests on gives 0
  /// anyway.
  bool isNeedless(Operation *op) {
    if (!isa<SelectOp>(op) || !isZero(op->getOperand(2)))
      return false;
    Operation *source = op->getOperand(1).getDefiningOp();
    SmallVector<Expr> lanes =
        getAxes(op->getContext(), getRank(op->getResult(0).getType()));
    for (; source && (isTransposition(source) || isNeedless(source));
         source = source->getOperand(isa<SelectOp>(source)).getDefiningOp())
      if (isTransposition(source))
        std::swap(lanes.end()[-2], lanes.end()[-1]);
    auto load = dyn_cast_if_present<LoadOp>(source);
    auto test = op->getOperand(0).getDefiningOp<TestOp>();
    if (!load || !test || (load.getOther() && !isZero(load.getOther())))
      return false;
    ViewAccess access = *ViewAccess::of(load);
    facts.setAxes(getShape(load.getType()));
    for (Expr condition : facts.import(access.conditions, access.indices))
      facts.assume(facts.simplify(condition));
    return (!access.fill || isZero(access.fill)) &&
           llvm::all_of(facts.importExprs(test), [&](Expr condition) {
             return !condition.contains([&](Expr part) {
               return part.is(ExprKind::Variable) && facts.variesByLane(part);
             }) &&
                    facts.prove(facts.simplify(
                        condition.substitute(ExprKind::Axis, lanes)));
           });
  }

  /// Adds the values that are `tile` again, or its transposition, with which.
  void findAliases(Value tile, bool isSwapped,
                   SmallVectorImpl<std::pair<Value, bool>> &aliases) {
    aliases.emplace_back(tile, isSwapped);
    for (Operation *user : tile.getUsers())
      if (isTransposition(user) ||
          (isNeedless(user) && user->getOperand(1) == tile))
        findAliases(user->getResult(0), isSwapped != isTransposition(user),
                    aliases);
  }

  /// The outermost loop around `user` that leaves `index` alone, or else
  /// `user`.
  Operation *findPlace(Operation *user, Expr index) {
    Indexing at = facts.toIndexing(index);
    while (isa<LoopLikeOpInterface>(user->getParentOp()) &&
           llvm::none_of(at.indices, [&](Value operand) {
             return operand.getParentBlock() == user->getBlock();
           }))
      user = user->getParentOp();
    return user;
  }

  /// One thread computes this for each copy, so no division stays in a loop
  /// that it does not depend on.
  Value emitIndex(Operation *user, Expr index) {
    Operation *place = findPlace(user, index);
    index = index.substitute([&](Expr atom) {
      return !atom.getOperands().empty() && findPlace(place, atom) != place
                 ? facts.getVariable(emitIndex(place, atom))
                 : Expr();
    });
    return TileBuilder(place).index(facts.toIndexing(index));
  }

  void rewrite(Operation *op, Box &box, int64_t stages) {
    TileBuilder builder(op);
    facts.setAxes({});
    SmallVector<Value> start = llvm::map_to_vector(box.start, [&](Expr index) {
      return emitIndex(op, Box::narrow(facts, index));
    });
    remark::passed(op->getLoc(), getRemark()) << remark::reason(
        "the access uses TMA, with {0} stages", isStore(op) ? 1 : stages);
    if (isStore(op)) {
      TensorStoreOp::create(builder, op->getOperand(0), box.root, start,
                            box.axes, getWraps(builder, box), box.isTransposed);
      return;
    }
    // If only its transposition is wanted, that is what to load.
    SmallVector<std::pair<Value, bool>> aliases;
    findAliases(op->getResult(0), false, aliases);
    auto isAlias = [&](Operation *user) {
      return llvm::is_contained(llvm::make_first_range(aliases),
                                user->getNumResults() ? user->getResult(0)
                                                      : Value());
    };
    auto *wanted = llvm::find_if(aliases, [&](auto alias) {
      return !llvm::all_of(alias.first.getUsers(), isAlias);
    });
    bool isSwapped =
        wanted != aliases.end() && wanted->second &&
        llvm::all_of(aliases, [&](auto alias) {
          return alias.second || llvm::all_of(alias.first.getUsers(), isAlias);
        });
    if (isSwapped)
      std::swap(box.axes[0], box.axes[1]);
    Value tile = TensorLoadOp::create(
        builder,
        isSwapped ? wanted->first.getType() : op->getResult(0).getType(),
        box.root, start, box.axes, getWraps(builder, box),
        box.isTransposed != isSwapped, stages, /*multicast=*/false);
    for (auto [alias, swapped] : aliases)
      if (swapped == isSwapped)
        alias.replaceAllUsesWith(tile);
    if (isSwapped)
      for (auto [alias, swapped] : llvm::reverse(llvm::drop_begin(aliases)))
        alias.getDefiningOp()->erase();
  }

  KernelOp kernel;
  Facts facts;
  SmallVector<DotOp> dots;
  /// Of one stage of all loads in loops.
  int64_t turnBytes = 0;
};

struct SelectTmaPass : KernelPass<impl::SelectTmaPassBase<SelectTmaPass>> {
  std::optional<Stage> getNeededStage() const override {
    return Stage::Ordered;
  }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (kernel.isThreadLevel())
      return success();
    if (!kernel.getWarps() || !Selector(kernel).run())
      remark::missed(kernel.getLoc(), getRemark())
          << remark::reason("no access uses TMA, as it serves only a wgmma's "
                            "operands and results");
    return success();
  }
};
} // namespace

} // namespace tile::gpu
