// --tile-keep-operands
//
// Even the largest block of sums multiplies faster than its operands arrive.
// But programs in a row of blocks all read the same lhs, and L1 has room to
// spare. So a core takes neighbouring programs, and keeps the start of that:
//
//   for %k = 0 to K            %kept = read a[d0, d1] {kept} : f16[128, 1280]
//     read a[d0, %k + d1]  =>  for %k = 0 to K
//                                if %k < 1280 { gather %kept[d0, %k + d1] }
//                                else { read a[d0, %k + d1] }

#include "NPUPass.h"
#include "Repertoire.h"
#include "Rows.h"

#include "mlir/IR/Remarks.h"

namespace tile {
#define GEN_PASS_DEF_KEEPOPERANDSPASS
#include "tile/Conversion/TileToNPU/Passes.h.inc"
} // namespace tile

namespace tile::to_npu {

namespace {
class Keeper {
public:
  Keeper(Facts &facts, ForOp programs, ForOp turns, DotOp dot)
      : facts(facts), programs(programs), turns(turns), dot(dot),
        program(facts.getVariable(programs.getCounter())),
        turn(facts.getVariable(turns.getCounter())),
        bounds(facts.importExprs(turns)) {}

  void run() {
    int64_t room =
        NPUDescription::of(dot).memories[unsigned(npu::Level::L1)].bytes -
        2 * (countBytes(dot.getLhs()) + countBytes(dot.getRhs()));
    for (unsigned side : {0, 1})
      if (auto read = dot->getOperand(side).getDefiningOp<ReadOp>();
          read && read->getParentOp() == turns &&
          keep(read, side, room / countBytes(read)))
        return;
  }

private:
  /// Whether the expressions stay the same for several programs in a row.
  bool areShared(ArrayRef<Expr> exprs) {
    bool isOften = true;
    auto forget = [&](Expr atom) {
      if (!atom.is(ExprKind::FloorDiv) || atom.getLhs() != program ||
          Facts::variesInLaunch(atom.getRhs()))
        return Expr();
      isOften &= facts.decide(atom.getRhs() - 2) == true;
      return atom.getRhs();
    };
    return llvm::none_of(exprs, [&](Expr expr) {
      return expr.substitute(forget).contains(ExprKind::Variable) || !isOften;
    });
  }

  bool keep(ReadOp read, unsigned side, int64_t most) {
    // Each turn must read on where the last has ended.
    SmallVector<int64_t> lanes = getLanes(read.getType());
    size_t axis = lanes.size() - 1 - side;
    Expr lane = Expr::getAxis(read.getContext(), int64_t(axis));
    int64_t depth = lanes[axis], step = bounds[2].asConstant().value_or(0);
    Value root = getRoot(read.getPointer());
    if (step <= 0 || !bounds[0].is(0) || !root ||
        Facts::variesInLaunch(bounds[1]) ||
        depth % getSquareSide(getElementType(read.getType())) != 0)
      return false;
    SmallVector<Expr> exprs = facts.importExprs(read);
    exprs.front() = exprs.front() + facts.importPointer(read.getPointer());
    for (Expr &expr : exprs) {
      Expr first = replace(expr, turn, bounds[0]);
      if (replace(expr, turn, turn * step) !=
          replace(first, lane, lane + turn * depth))
        return false;
      expr = first;
    }
    Expr cores = programs.getStep(), count = programs.getTo(),
         all = ceilDiv(bounds[1], bounds[2]);
    int64_t kept = std::min(most, NPUDescription::of(dot).maxNZRows / depth);
    while (kept > 0 && facts.decide(all - kept) != true)
      --kept;
    if (kept <= 0 || !areShared(exprs) ||
        facts.decide(count - cores * 2) != true ||
        mayBeWritten(facts, root, programs))
      return false;
    remark::passed(read.getLoc(), remark::RemarkOpts::name("kept").category(
                                      "tile-keep-operands"))
        << remark::reason("L1 keeps a depth of {0} for the next program",
                          kept * depth);

    TileBuilder builder(turns);
    builder.setLoc(read.getLoc());
    lanes[axis] *= kept;
    ReadOp whole = builder.read(
        getDataType(getElementType(read.getType()), lanes),
        isa<ViewType>(root.getType()) ? AddressOp::create(builder, root) : root,
        facts.toIndexing(exprs));
    whole->setAttr(KeptAttrName, builder.getUnitAttr());
    // The other turns follow in the same loop, so that its pipes never drain.
    builder.moveTo(read);
    Indexing at{getAxes(read.getContext(), lanes.size()), {}};
    Expr number = floorDiv(at.getVariable(turns.getCounter()), step);
    at.exprs[axis] = lane + number * depth;
    if (facts.decide(all - kept - 1) == false) {
      read.replaceAllUsesWith(builder.gather(whole, at, read.getType()));
    } else {
      auto branch = IfOp::create(
          builder, read.getType(),
          builder.test({{isLess(number, builder.expr(kept))}, at.indices}));
      read.replaceAllUsesWith(branch.getResult(0));
      builder.setInsertionPointToEnd(&branch.getThenRegion().front());
      YieldOp::create(builder, builder.gather(whole, at, read.getType()));
      builder.setInsertionPointToEnd(&branch.getElseRegion().front());
      read->moveBefore(YieldOp::create(builder, read.getResult()));
    }

    Expr core = programs.getFrom();
    Indexing{{floorDiv(core * count, cores),
              floorDiv((core + 1) * count, cores), builder.expr(1)},
             {}}
        .applyTo(programs);
    return true;
  }

  static Expr replace(Expr expr, Expr atom, Expr by) {
    return expr.substitute([&](Expr one) { return one == atom ? by : Expr(); });
  }

  Facts &facts;
  ForOp programs, turns;
  DotOp dot;
  Expr program, turn;
  SmallVector<Expr> bounds;
};

struct KeepOperandsPass
    : NPUPass<impl::KeepOperandsPassBase<KeepOperandsPass>> {
  LogicalResult transform(KernelOp kernel) override {
    SmallVector<DotOp> dots;
    kernel.walk([&](DotOp op) { dots.push_back(op); });
    // Other dots would want their share of L1.
    if (dots.size() != 1 || !dots.front()->hasAttr(CubeAttrName))
      return success();
    auto turns = dyn_cast<ForOp>(dots.front()->getParentOp());
    auto programs = turns ? dyn_cast<ForOp>(turns->getParentOp()) : ForOp();
    if (programs && programs->hasAttr(ProgramsAttrName) &&
        BuiltinSymbol::match(programs.getFrom()) &&
        !Facts::variesInLaunch(programs.getTo())) {
      Facts facts(kernel);
      Keeper(facts, programs, turns, dots.front()).run();
      eraseDeadOps(kernel);
    }
    return success();
  }
};
} // namespace

} // namespace tile::to_npu
