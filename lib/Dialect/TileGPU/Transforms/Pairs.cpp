// Finds the loads that do not tell the two programs of a pair apart.

#include "Pairs.h"

#include "tile/Dialect/Tile/IR/Symbols.h"

namespace tile::gpu {

/// Whether the quotient of `number` and `distance` is even.
static bool isEven(Facts &facts, Expr number, Expr distance) {
  auto [quotient, rest] = divideTerms(number, distance);
  return rest.is(0) && !Facts::variesInLaunch(quotient) &&
         facts.decide(isMultiple(quotient, PairSize)) == true;
}

static bool isSameInPair(Facts &facts, Expr index, Expr distance) {
  Expr program = BuiltinSymbol{Builtin::Program}.get(index.getContext()),
       one = constantLike(index, 1);
  Expr rest = index.substitute([&](Expr atom) {
    bool isSame = false;
    if (atom.is(ExprKind::Variable)) {
      auto loop =
          dyn_cast<ForOp>(facts.getValue(atom).getParentBlock()->getParentOp());
      isSame = loop && loop.getCounter() == facts.getValue(atom);
    } else if (atom.is(ExprKind::FloorDiv)) {
      isSame = atom.getLhs() == program
                   ? isEven(facts, atom.getRhs(), distance)
                   : atom.getLhs() == floorDiv(program, distance) &&
                         isEven(facts, atom.getRhs(), one);
    }
    // Any symbol will do that the simplifier cannot cancel.
    return isSame || atom == mod(program, distance)
               ? BuiltinSymbol{Builtin::Thread}.get(index.getContext())
               : Expr();
  });
  return !rest.contains(program) && !rest.contains(ExprKind::Variable);
}

Pairing Pairing::find(Facts &facts, Block &body, Expr count, Expr distance) {
  Pairing pairing;
  if (!isEven(facts, facts.simplify(count), distance))
    return pairing;
  body.walk([&](TensorLoadOp load) {
    Operation *outer = load;
    while (outer->getBlock() != &body && isa<ForOp>(outer->getParentOp()))
      outer = outer->getParentOp();
    if (outer == load || outer->getBlock() != &body || load.getWraps() ||
        !SwizzledShape::choose(load.getType(), load.getTransposed())
             ->hasShares(PairSize) ||
        !llvm::all_of(load.getStart(), [&](Value index) {
          return isSameInPair(facts, facts.import(index), distance);
        }))
      return;
    pairing.loads.push_back(load);
    pairing.bytes += countBytes(load);
  });
  return pairing;
}

} // namespace tile::gpu
