// --tile-select-cube

#include "NPUPass.h"
#include "Repertoire.h"
#include "Rows.h"

#include "tile/Analysis/Box.h"
#include "tile/Analysis/Memory.h"

#include "mlir/IR/Remarks.h"

namespace tile {
#define GEN_PASS_DEF_SELECTCUBEPASS
#include "tile/Conversion/TileToNPU/Passes.h.inc"
} // namespace tile

namespace tile::to_npu {

static auto getOptions() {
  return remark::RemarkOpts::name("cube").category("tile-select-cube");
}

static bool isOnCube(Operation *op) {
  return isa_and_present<DotOp>(op) && op->hasAttr(CubeAttrName);
}

namespace {
class CubeSelector {
public:
  explicit CubeSelector(KernelOp kernel)
      : kernel(kernel), facts(kernel), builder(kernel) {}

  void run() {
    SmallVector<DotOp> dots;
    kernel.walk([&](DotOp op) {
      if (isOnCube(op))
        return;
      if (!suitsCube(op))
        return explain(op, "the cube lacks its types, or it is a batch");
      if (!isReached(op))
        return explain(op, "only the vector core knows when it runs");
      op->setAttr(CubeAttrName, builder.getUnitAttr());
      dots.push_back(op);
    });
    // A chain ends at a dot, or at a loop around one.
    llvm::SetVector<Value> ends;
    for (DotOp op : dots) {
      Value end = op;
      while (Value next = getNext(end))
        end = next;
      ends.insert(end);
    }
    for (Value end : ends)
      connectResult(end);
    for (DotOp op : dots)
      for (OpOperand &operand : op->getOpOperands().take_front(2))
        connectOperand(operand);
    eraseDeadOps(kernel);
  }

private:
  static void explain(DotOp op, StringRef reason) {
    remark::missed(op.getLoc(), getOptions())
        << remark::reason("the dot stays on the vector core, as {0}", reason);
  }

  //===--------------------------------------------------------------------===//
  // What the cube core knows
  //===--------------------------------------------------------------------===//

  /// Whether the cube core can compute `values`, and tell when `op` runs. It
  /// sees neither tiles nor, in time, what the vector core writes.
  bool isReached(Operation *op, ValueRange values = {}) {
    llvm::SetVector<Value> needed(llvm::from_range, values);
    auto addControl = [&](Operation *statement) {
      if (auto loop = dyn_cast<ForOp>(statement))
        needed.insert_range(loop.getIndices());
      else
        needed.insert(isa<IfOp>(statement) ? statement->getOperand(0)
                                           : statement->getResult(0));
    };
    while ((op = op->getParentOp()) != kernel)
      addControl(op);
    for (size_t next = 0; next < needed.size(); ++next) {
      Value value = needed[next];
      auto argument = dyn_cast<BlockArgument>(value);
      op =
          argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
      if (isa<TileType>(value.getType()) || isa<AtomicOp>(op) ||
          (isa<ReadOp>(op) &&
           mayBeWritten(facts, getRoot(getPointer(op)), kernel)))
        return false;
      if (op == kernel)
        continue;
      if (!isStatement(op)) {
        needed.insert_range(op->getOperands());
        continue;
      }
      addControl(op);
      if (argument && isa<ForOp>(op) && argument.getArgNumber() == 0)
        continue;
      unsigned number = argument ? argument.getArgNumber() - isa<ForOp>(op)
                                 : cast<OpResult>(value).getResultNumber();
      for (Region &region : op->getRegions())
        needed.insert(region.front().getTerminator()->getOperand(number));
      if (!isa<IfOp>(op))
        needed.insert(op->getOperands().take_back(op->getNumResults())[number]);
    }
    return true;
  }

  bool canAddress(IndexedOpInterface access) {
    SmallVector<Value> values =
        facts.toIndexing(facts.importExprs(access)).indices;
    values.push_back(getPointer(access));
    return isReached(access, values);
  }

  //===--------------------------------------------------------------------===//
  // Chains of sums
  //===--------------------------------------------------------------------===//

  /// The dot or loop that goes on from `sums` in the same block, or null.
  Value getNextInBlock(Value sums) {
    if (!sums.hasOneUse())
      return {};
    OpOperand &use = *sums.use_begin();
    Operation *user = use.getOwner();
    if (user->getBlock() != sums.getParentBlock())
      return {};
    if (isOnCube(user))
      return use.getOperandNumber() == 2 ? user->getResult(0) : Value();
    auto loop = dyn_cast<ForOp>(user);
    if (!loop)
      return {};
    unsigned number = use.getOperandNumber() - loop.getIndices().size();
    return carriesSums(loop, number) ? loop.getResult(number) : Value();
  }

  /// Whether each turn only adds dots to that value. Nothing clears L0C but the
  /// first dot, so there must be a turn.
  bool carriesSums(ForOp loop, unsigned number) {
    Value first = loop.getRegionIterArgs()[number], last = first;
    while (Value next = getNextInBlock(last))
      last = next;
    SmallVector<Expr> bounds = facts.importExprs(loop);
    return last != first && last.hasOneUse() &&
           last == loop.getBody().front().getTerminator()->getOperand(number) &&
           bounds[2].asConstant() > 0 &&
           ensure(facts, isLess(bounds[0], bounds[1]));
  }

  Value getNext(Value sums) {
    if (Value next = getNextInBlock(sums))
      return next;
    auto loop = dyn_cast<ForOp>(sums.getParentBlock()->getParentOp());
    if (!loop || !sums.hasOneUse() ||
        *sums.user_begin() != loop.getBody().front().getTerminator())
      return {};
    unsigned number = sums.use_begin()->getOperandNumber();
    return carriesSums(loop, number) ? loop.getResult(number) : Value();
  }

  /// The operand that the chain up to `sums` starts from; null for a dot that
  /// has none.
  OpOperand *getStart(Value sums) {
    while (true) {
      Operation *op = sums.getDefiningOp();
      if (isa<DotOp>(op) && !cast<DotOp>(op).getAcc())
        return nullptr;
      OpOperand &start = op->getOpOperands().take_back(
          op->getNumResults())[cast<OpResult>(sums).getResultNumber()];
      auto earlier = dyn_cast<OpResult>(start.get());
      auto loop = start.get().getDefiningOp<ForOp>();
      if (!earlier || getNextInBlock(earlier) != sums ||
          !(loop ? carriesSums(loop, earlier.getResultNumber())
                 : isOnCube(earlier.getOwner())))
        return &start;
      sums = earlier;
    }
  }

  //===--------------------------------------------------------------------===//
  // Memory
  //===--------------------------------------------------------------------===//

  /// Writes `tile` to this core's part of a new workspace, and reads it again.
  Value passThroughMemory(Value tile) {
    TileType type = cast<TileType>(tile.getType());
    Expr core = builder.expr(0), cores = builder.expr(1);
    for (Operation *outer = builder.getBlock()->getParentOp(); outer != kernel;
         outer = outer->getParentOp())
      if (outer->hasAttr(ProgramsAttrName)) {
        core = cast<ForOp>(outer).getFrom();
        cores = cast<ForOp>(outer).getStep();
      }
    Expr size = product(kernel.getContext(), type.getShape());
    TileBuilder entry(&kernel.getBody().front().front());
    entry.setLoc(builder.getLoc());
    auto workspace = DeclareOp::create(
        entry, ViewType::get(type.getElementType(), cores * size),
        Space::Global);
    workspace.setIsDynamic(true);
    Value part = builder.advance(AddressOp::create(entry, workspace),
                                 {{core * size}, {}});
    Indexing at{
        {ravel(kernel.getContext(),
               getAxes(kernel.getContext(), type.getRank()), type.getShape())},
        {}};
    serializeLoopsAround(builder.write(tile, part, at),
                         /*isForWorkspace=*/true);
    return builder.read(type, part, at);
  }

  bool goesToFixpipe(Value sums) {
    if (!sums.hasOneUse())
      return false;
    Operation *user = *sums.user_begin();
    if (auto cast = dyn_cast<CastOp>(user);
        cast && cast->hasOneUse() && suitsFixpipe(cast))
      user = *cast->user_begin();
    auto write = dyn_cast<WriteOp>(user);
    return write && write->getBlock() == sums.getParentBlock() &&
           Rows::ofProduct(facts, write) && canAddress(write);
  }

  void connectResult(Value sums) {
    // The vector core adds what the chain would have started from.
    Value addend;
    builder.setLoc(sums.getLoc());
    if (OpOperand *start = getStart(sums); start && !isZero(start->get())) {
      builder.setInsertionPoint(start->getOwner());
      addend = start->get();
      start->set(builder.integer(addend.getType(), 0));
    }
    if (!addend && goesToFixpipe(sums))
      return;
    remark::analysis(sums.getLoc(), getOptions())
        << remark::add("the result passes through a workspace");
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(sums.getUses()));
    builder.setInsertionPointAfterValue(sums);
    Value result = passThroughMemory(sums);
    if (addend)
      result = builder.apply(Opcode::Add, {addend, result});
    for (OpOperand *use : uses)
      use->set(result);
  }

  /// The read that `tile` comes to, through transposes and selects of 0. It
  /// gives `exprs` that read's offset and all conditions, in the tile's lanes.
  ReadOp findRead(Value tile, SmallVectorImpl<Expr> &exprs) {
    Operation *op = tile.getDefiningOp();
    if (auto read = dyn_cast_if_present<ReadOp>(op)) {
      exprs = facts.importExprs(read);
      return !read.getOther() || isZero(read.getOther()) ? read : ReadOp();
    }
    auto test = isa_and_present<SelectOp>(op) && isZero(op->getOperand(2))
                    ? op->getOperand(0).getDefiningOp<TestOp>()
                    : TestOp();
    if (!test && !(op && isTransposition(op)))
      return {};
    ReadOp read = findRead(op->getOperand(test ? 1 : 0), exprs);
    if (test) {
      exprs.append(facts.importExprs(test));
      return read;
    }
    SmallVector<Expr> axes = getAxes(op->getContext(), getRank(tile.getType()));
    std::swap(axes.end()[-2], axes.end()[-1]);
    for (Expr &expr : exprs)
      expr = expr.substitute(ExprKind::Axis, axes);
    return read;
  }

  /// A read of its own for `tile`, if the cube core can do that.
  Value readDirectly(Value tile) {
    SmallVector<Expr> exprs;
    ReadOp read = findRead(tile, exprs);
    if (!read || read.getMask() || hasTiles(facts, exprs))
      return {};
    // The new read stands where `tile` does.
    Operation *end =
        read->getBlock()->findAncestorOpInBlock(*tile.getDefiningOp());
    for (Operation &op :
         llvm::make_range(read->getIterator(), std::next(end->getIterator())))
      if (op.walk([](Operation *inner) {
              return WalkResult(success(!isStore(inner)));
            }).wasInterrupted())
        return {};
    ReadOp own = builder.read(tile.getType(), read.getPointer(),
                              facts.toIndexing(exprs));
    return Rows::ofMatrix(facts, own) && canAddress(own) ? own : Value();
  }

  void connectOperand(OpOperand &operand) {
    Value tile = operand.get();
    builder.setLoc(operand.getOwner()->getLoc());
    builder.setInsertionPointAfterValue(tile);
    Value read = readDirectly(tile);
    if (!read) {
      remark::analysis(builder.getLoc(), getOptions())
          << remark::add("the {0} passes through a workspace",
                         operand.getOperandNumber() ? "rhs" : "lhs");
      read = passThroughMemory(tile);
    }
    operand.set(read);
  }

  KernelOp kernel;
  Facts facts;
  TileBuilder builder;
};

struct SelectCubePass : NPUPass<impl::SelectCubePassBase<SelectCubePass>> {
  LogicalResult transform(KernelOp kernel) override {
    splitCores(kernel);
    if (!kernel.isThreadLevel())
      CubeSelector(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile::to_npu
