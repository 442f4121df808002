// Gathers the facts of a kernel, and adds to those of a variant.

#include "tile/Analysis/Facts.h"

#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Runtime/IndexArithmetic.h"

#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

namespace tile {

Facts::Facts(KernelOp kernel) : kernel(kernel) {
  MLIRContext *context = kernel.getContext();
  for (auto [symbol, source] : getLaunchSymbols(kernel))
    if (source.kind == SymbolSource::Address)
      current.divisors[symbol] =
          NumberFormat::of(
              getElementType(kernel.getArgumentTypes()[source.argument]))
              .getBytes();
  if (ArrayAttr list = kernel.getMetaAttr())
    for (MetaAttr meta : list.getAsRange<MetaAttr>())
      narrow(Expr::getSymbol(context, meta.getName()),
             {meta.getLow(), meta.getHigh()});
  for (Type type : kernel.getArgumentTypes())
    for (Expr size : getShape(type))
      assume(size);
  for (Expr fact : toExprs(kernel.getFactsAttr()))
    assume(fact);
  stated = current;
  // Nothing runs unless there is a program.
  for (Expr size : toExprs(kernel.getGridAttr()))
    assume(simplify(size) - 1);
  stated = current;
  hasAssumptions = false;
}

Expr Facts::getVariable(Value value) {
  if (Expr known = variableOf.lookup(value))
    return known;
  Variable variable{value, {}, {}};
  auto loop = dyn_cast_if_present<ForOp>(value.getParentBlock()->getParentOp());
  if (loop && value == loop.getCounter()) {
    SmallVector<Expr> bounds = importExprs(loop);
    variable.divisor = std::gcd(getDivisor(bounds[0]), getDivisor(bounds[2]));
    int64_t gap =
        std::max<int64_t>(std::gcd(variable.divisor, getDivisor(bounds[1])), 1);
    // A variable outlives the assumptions of the moment, so only a constant
    // step tells the direction.
    if (std::optional<int64_t> step = bounds[2].asConstant()) {
      variable.least = *step > 0 ? bounds[0] : bounds[1] + gap;
      variable.most = *step > 0 ? bounds[1] - gap : bounds[0];
    }
  }
  variables.push_back(variable);
  return variableOf[value] = Expr::getVariable(value.getContext(),
                                               int64_t(variables.size()) - 1);
}

Expr Facts::lookThrough(Value value) {
  MLIRContext *context = value.getContext();
  if (auto constant = dyn_cast_if_present<IntegerAttr>(getConstant(value)))
    return Expr::getConstant(context, constant.getInt());
  if (!getElementType(value.getType()).isIndex())
    return {};
  if (auto argument = dyn_cast<BlockArgument>(value))
    return argument.getOwner()->getParentOp() == kernel
               ? Expr::getSymbol(context,
                                 kernel.getArgName(argument.getArgNumber()))
               : Expr();

  Operation *op = value.getDefiningOp();
  if (auto index = dyn_cast<IndexOp>(op))
    return importExprs(index).front();
  if (isa<CastOp>(op) && isIndexData(op->getOperand(0).getType()))
    return import(op->getOperand(0));
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    Expr input = import(broadcast.getInput());
    SmallVector<Expr> axes =
        llvm::map_to_vector(broadcast.getResultAxes(), [&](int64_t axis) {
          return axis < 0 ? Expr::getConstant(context, 0)
                          : Expr::getAxis(context, axis);
        });
    bool readsTile = input.contains([&](Expr part) {
      return part.is(ExprKind::Variable) && variesByLane(part);
    });
    return readsTile ? Expr() : input.substitute(ExprKind::Axis, axes);
  }

  auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
  if (!elementwise || op->getNumOperands() != 2 ||
      !llvm::all_of(op->getOperandTypes(), isIndexData))
    return {};
  Expr a = import(op->getOperand(0)), b = import(op->getOperand(1));
  switch (elementwise.getOpcode()) {
  case Opcode::Add:
    return a + b;
  case Opcode::Sub:
    return a - b;
  case Opcode::Mul:
    return a * b;
  case Opcode::FloorDiv:
    return floorDiv(a, b);
  case Opcode::Mod:
    return mod(a, b);
  case Opcode::Min:
    return min(a, b);
  case Opcode::Max:
    return max(a, b);
  default:
    return {};
  }
}

Expr Facts::import(Value value) {
  if (Expr known = imported.lookup(value))
    return known;
  // Long chains of arithmetic stay opaque, which bounds the size of every
  // expression and the depth of this recursion.
  constexpr int MaxDepth = 32, MaxNodes = 128;
  int nodes = 0;
  Expr expr;
  if (importDepth < MaxDepth) {
    llvm::SaveAndRestore deeper(importDepth, importDepth + 1);
    expr = lookThrough(value);
  }
  if (!expr || expr.contains([&](Expr) { return ++nodes > MaxNodes; }))
    expr = getVariable(value);
  return imported[value] = expr;
}

SmallVector<Expr> Facts::import(ArrayRef<Expr> exprs, ValueRange indices) {
  SmallVector<Expr> values =
      llvm::map_to_vector(indices, [&](Value index) { return import(index); });
  return llvm::map_to_vector(exprs, [&](Expr expr) {
    return values.empty() ? expr : expr.substitute(ExprKind::Variable, values);
  });
}

Expr Facts::importPointer(Value pointer) {
  Expr offset = Expr::getConstant(pointer.getContext(), 0);
  while (isa_and_present<AdvanceOp, AlignOp>(pointer.getDefiningOp())) {
    if (auto advance = pointer.getDefiningOp<AdvanceOp>())
      offset = offset + importExprs(advance).front();
    pointer = pointer.getDefiningOp()->getOperand(0);
  }
  return pointer.getDefiningOp<AddressOp>() ? offset
                                            : offset + getVariable(pointer);
}

Indexing Facts::toIndexing(ArrayRef<Expr> exprs) const {
  Indexing indexing{SmallVector<Expr>(exprs), {}};
  for (unsigned number : renumberVariables(indexing.exprs))
    indexing.indices.push_back(variables[number].value);
  return indexing;
}

bool Facts::variesByLane(Expr expr) const {
  return expr.contains([&](Expr part) {
    return part.is(ExprKind::Axis) || (part.is(ExprKind::Variable) &&
                                       isa<TileType>(getValue(part).getType()));
  });
}

bool Facts::variesInLaunch(Expr expr) {
  return expr.contains([](Expr part) {
    return part.is(ExprKind::Axis) || part.is(ExprKind::Variable) ||
           BuiltinSymbol::match(part);
  });
}

void Facts::forgetAnswers() {
  knownRanges.clear();
  simplified.clear();
}

void Facts::setAxes(ArrayRef<Expr> newExtents) {
  if (!hasAssumptions && newExtents.equals(extents))
    return;
  extents.assign(newExtents);
  if (std::exchange(hasAssumptions, false))
    current = stated;
  forgetAnswers();
}

void Facts::narrow(Expr expr, Range range) {
  Range &known = current.ranges[expr];
  known = {std::max(known.low, range.low), std::min(known.high, range.high)};
  forgetAnswers();
}

void Facts::assume(Expr condition) {
  int64_t constant = condition.getConstantTerm();
  if (condition.asConstant() || constant == INT64_MIN)
    return;
  hasAssumptions = true;
  current.conditions.push_back(condition);
  Expr rest = condition - constant;
  int64_t scale = rest.getCoefficient();
  Expr unit = rest.is(ExprKind::Product)
                  ? product(rest.getContext(), rest.getAtoms())
                  : rest;
  if (scale < 0) {
    narrow(unit, {INT64_MIN, runtime::floorDiv(constant, -scale)});
  } else {
    narrow(unit, {-runtime::floorDiv(constant, scale), INT64_MAX});
    if (unit.is(ExprKind::Sum))
      narrow(-unit, {INT64_MIN, constant});
  }
  if (unit.is(ExprKind::Mod) && unit.getRhs().asConstant() > 0 &&
      getRange(unit).high == 0) {
    int64_t &divisor =
        current.divisors.try_emplace(unit.getLhs(), 1).first->second;
    if (unit.getRhs().getValue() < INT32_MAX / divisor)
      divisor = std::lcm(divisor, unit.getRhs().getValue());
  }

  // A product that exceeds something non-negative has no factor that is 0.
  for (Expr term : condition.getTerms())
    if (term.getCoefficient() > 0 && getRange(condition - term).high < 0)
      for (Expr atom : term.getAtoms())
        if (getRange(atom).low == 0) {
          narrow(atom, {1, INT64_MAX});
          if (atom.is(ExprKind::Max) && atom.getRhs().is(0))
            assume(atom.getLhs() - 1);
          if (atom.is(ExprKind::FloorDiv) && atom.getRhs().asConstant() > 0)
            assume(atom.getLhs() - atom.getRhs());
        }
}

std::optional<int64_t> Facts::getExample(Expr expr) const {
  DictionaryAttr example = KernelOp(kernel).getExampleAttr();
  bool isKnown = true;
  int64_t value = expr.evaluate([&](Expr leaf) {
    auto entry = example && leaf.is(ExprKind::Symbol)
                     ? example.getAs<IntegerAttr>(leaf.getName())
                     : IntegerAttr();
    isKnown &= bool(entry);
    return entry ? entry.getInt() : 0;
  });
  return isKnown ? std::optional(value) : std::nullopt;
}

bool Facts::canRequire(Expr condition) {
  return getExample(condition).value_or(0) >= 0 &&
         getRange(condition).high >= 0;
}

void Facts::require(Expr condition) {
  assert(!variesInLaunch(condition) && "a launch cannot check this");
  // Proofs here take the grid to have a program, which is all that matters.
  setAxes(SmallVector<Expr>(extents));
  if (prove(condition))
    return;
  kernel.addFact(condition);
  assume(condition);
  stated = current;
  hasAssumptions = false;
}

std::optional<bool> Facts::decide(Expr condition) {
  condition = simplify(condition);
  Expr opposite = -condition - 1;
  if (bool holds = prove(condition); holds || prove(opposite))
    return holds;
  std::optional<int64_t> value = getExample(condition);
  if (!value)
    return std::nullopt;
  require(*value >= 0 ? condition : opposite);
  return *value >= 0;
}

bool Facts::decideEqual(Expr a, Expr b) {
  Expr difference = simplify(a - b);
  if (getExample(difference).value_or(0) != 0) {
    require(isDifferent(simplify(a), simplify(b)));
    return false;
  }
  return decide(difference) == true && decide(-difference) == true;
}

void Facts::expectSmallSymbols(function_ref<unsigned()> countGoals) {
  if (!kernel.getExample())
    return;
  struct Candidate {
    Expr symbol;
    int log2;
    bool isSigned;
  };
  SmallVector<Candidate> candidates;
  setAxes({});
  for (auto [symbol, source] : getLaunchSymbols(kernel)) {
    std::optional<int64_t> value = getExample(symbol);
    Range range = getRange(symbol);
    if (source.kind == SymbolSource::Address || range.isBounded())
      continue;
    // A variant for any sizes must not be tied to small ones.
    uint64_t size = llvm::AbsoluteValue(
        value.value_or(std::max<int64_t>(range.low, 1 << 20)));
    if (size <= INT32_MAX)
      candidates.push_back(
          {symbol, int(llvm::Log2_64_Ceil(std::max<uint64_t>(size, 1))),
           value ? *value < 0 : source.kind == SymbolSource::Scalar});
  }
  auto getBounds = [](const Candidate &candidate, int growth) {
    int64_t bound = int64_t(1) << std::min(candidate.log2 + growth, 31);
    return Range{candidate.isSigned ? -bound : 0, bound};
  };
  auto countWith = [&](ArrayRef<Candidate> bounded, int growth) {
    llvm::SaveAndRestore trial(stated);
    for (const Candidate &candidate : bounded)
      narrow(candidate.symbol, getBounds(candidate, growth));
    stated = current;
    unsigned count = countGoals();
    current = trial.get();
    forgetAnswers();
    return count;
  };

  // Drop the symbols that no goal needs, then loosen the others together.
  unsigned best = countWith(candidates, 0);
  for (size_t position = candidates.size(); position-- > 0;) {
    SmallVector<Candidate> others = candidates;
    others.erase(others.begin() + position);
    if (countWith(others, 0) >= best)
      candidates = others;
  }
  int growth = 0;
  for (int step = 16; step > 0 && !candidates.empty(); step /= 2)
    if (countWith(candidates, growth + step) >= best)
      growth += step;
  for (const Candidate &candidate : candidates) {
    Range bounds = getBounds(candidate, growth);
    require(candidate.symbol - bounds.low);
    require(-candidate.symbol + bounds.high);
  }
}

} // namespace tile
