// Numeric and symbolic bounds of expressions, and the proofs built on them.

#include "tile/Analysis/Facts.h"

#include "tile/Runtime/IndexArithmetic.h"

#include <numeric>

namespace tile {

static bool isInfinite(int64_t bound) {
  return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t saturate(__int128 value) {
  return int64_t(std::clamp<__int128>(value, INT64_MIN, INT64_MAX));
}

static Range operator+(Range a, Range b) {
  return {a.low == INT64_MIN || b.low == INT64_MIN
              ? INT64_MIN
              : saturate(__int128(a.low) + b.low),
          a.high == INT64_MAX || b.high == INT64_MAX
              ? INT64_MAX
              : saturate(__int128(a.high) + b.high)};
}

static Range operator*(Range a, Range b) {
  auto times = [](int64_t x, int64_t y) {
    __int128 exact = __int128(x) * y;
    if (exact != 0 && (isInfinite(x) || isInfinite(y)))
      return exact < 0 ? INT64_MIN : INT64_MAX;
    return saturate(exact);
  };
  auto [low, high] = std::minmax({times(a.low, b.low), times(a.low, b.high),
                                  times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

Range Facts::getDivisionRange(Expr atom) {
  Range a = getRange(atom.getLhs()), b = getRange(atom.getRhs());
  if (b.low < 0)
    return {};
  if (atom.is(ExprKind::Mod)) {
    // Over 0, the remainder is the dividend.
    int64_t below = b.high == INT64_MAX ? b.high : b.high - 1;
    if (b.low == 0)
      return {std::min<int64_t>(a.low, 0),
              a.low >= 0 ? a.high : std::max(a.high, below)};
    return {0, a.low >= 0 ? std::min(a.high, below) : below};
  }
  auto divide = [](int64_t x, int64_t y) {
    return isInfinite(x) ? x : runtime::floorDiv(x, std::max<int64_t>(y, 1));
  };
  Range range{divide(a.low, a.low < 0 ? b.low : b.high),
              divide(a.high, a.high < 0 ? b.high : b.low)};
  if (b.low == 0)
    return {std::min<int64_t>(range.low, 0), std::max<int64_t>(range.high, 0)};
  // A symbolic divisor may cancel against the bound of the dividend.
  if (!atom.getRhs().asConstant())
    if (Expr most = getAtomBound(atom, /*upper=*/true))
      range.high = std::min(range.high, getRange(most).high);
  return range;
}

Range Facts::computeRange(Expr expr) {
  switch (expr.getKind()) {
  case ExprKind::Constant:
  case ExprKind::Sum:
  case ExprKind::Product: {
    Range range{expr.getValue(), expr.getValue()};
    for (Expr operand : expr.getOperands())
      range = expr.is(ExprKind::Sum) ? range + getRange(operand)
                                     : range * getRange(operand);
    return range;
  }
  case ExprKind::FloorDiv:
  case ExprKind::Mod:
    return getDivisionRange(expr);
  case ExprKind::Min:
  case ExprKind::Max: {
    Range a = getRange(expr.getLhs()), b = getRange(expr.getRhs());
    if (expr.is(ExprKind::Min))
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  }
  default:
    break;
  }
  if (expr.is(ExprKind::Variable))
    if (auto type =
            dyn_cast<IntegerType>(getElementType(getValue(expr).getType()));
        type && !isa<PointerType>(getValue(expr).getType()))
      return {llvm::minIntN(type.getWidth()), llvm::maxIntN(type.getWidth())};
  Expr least = getAtomBound(expr, false), most = getAtomBound(expr, true);
  return {least ? getRange(least).low : INT64_MIN,
          most ? getRange(most).high : INT64_MAX};
}

Range Facts::getRange(Expr expr) {
  if (auto found = knownRanges.find(expr); found != knownRanges.end())
    return found->second;
  Range range = computeRange(expr);
  int64_t constant = expr.getConstantTerm();
  if (!expr.asConstant())
    if (auto found = current.ranges.find(constant ? expr - constant : expr);
        found != current.ranges.end()) {
      Range known = found->second + Range{constant, constant};
      range = {std::max(range.low, known.low),
               std::min(range.high, known.high)};
    }
  return knownRanges[expr] = range;
}

/// The bounds of `program.x` and its kin.
static Expr getBuiltinBound(KernelOp kernel, BuiltinSymbol symbol, bool upper) {
  MLIRContext *context = kernel.getContext();
  bool isId = symbol.kind == Builtin::Program || symbol.kind == Builtin::Thread;
  bool isGrid = symbol.kind <= Builtin::Grid;
  SmallVector<Expr> sizes =
      isGrid
          ? toExprs(kernel.getGridAttr())
          : toExprs(context, kernel.getThreads().value_or(ArrayRef<int64_t>()));
  Expr one = Expr::getConstant(context, 1);
  if (isId && !upper)
    return one - 1;
  if (!sizes.empty())
    return (symbol.axis < sizes.size() ? sizes[symbol.axis] : one) - isId;
  if (isId)
    return BuiltinSymbol{isGrid ? Builtin::Grid : Builtin::Block, symbol.axis}
               .get(context) -
           1;
  return !upper ? one : isGrid ? Expr() : one * 1024;
}

Expr Facts::getAtomBound(Expr atom, bool upper) {
  Expr bound;
  switch (atom.getKind()) {
  case ExprKind::Axis:
    return upper ? extents[atom.getValue()] - 1 : constantLike(atom, 0);
  case ExprKind::Variable:
    bound = upper ? variables[atom.getValue()].most
                  : variables[atom.getValue()].least;
    return bound ? simplify(bound) : bound;
  case ExprKind::Symbol:
    if (std::optional<BuiltinSymbol> symbol = BuiltinSymbol::match(atom))
      bound = getBuiltinBound(kernel, *symbol, upper);
    return bound ? simplify(bound) : bound;
  case ExprKind::Mod:
    if (getRange(atom.getRhs()).low < 1)
      return {};
    return upper ? atom.getRhs() - 1 : constantLike(atom, 0);
  case ExprKind::FloorDiv:
    if (getRange(atom.getRhs()).low < 1 || !variesInLaunch(atom.getLhs()) ||
        variesInLaunch(atom.getRhs()))
      return {};
    bound = getBound(atom.getLhs(), upper, variesInLaunch);
    return bound ? simplify(floorDiv(bound, atom.getRhs())) : bound;
  default:
    return {};
  }
}

/// `expr` as `quotient * atom + rest`, if neither part holds `atom` as a
/// factor.
static std::optional<Division> isolate(Expr expr, Expr atom) {
  Division parts = divideTerms(expr, atom);
  if (!divideTerms(parts.quotient, atom).quotient.is(0))
    return std::nullopt;
  return parts;
}

/// Whether `a * b`, and sums of a few such, keep exact coefficients. A proof
/// multiplies numbers that the program never does, and those must not wrap.
static bool canMultiply(Expr a, Expr b) {
  auto getWeight = [](Expr expr) {
    double weight = std::abs(double(expr.getConstantTerm()));
    for (Expr term : expr.getTerms())
      weight += std::abs(double(term.getCoefficient()));
    return std::max(weight, 1.0);
  };
  return getWeight(a) * getWeight(b) < 0x1p60;
}

static bool isModest(Expr expr) {
  return canMultiply(expr, constantLike(expr, 1));
}

/// The atoms of all terms, those that vary most often first.
static SmallVector<Expr> getAtomsToEliminate(Expr expr) {
  SmallVector<Expr> atoms;
  for (Expr term : expr.getTerms())
    for (Expr atom : term.getAtoms())
      if (!llvm::is_contained(atoms, atom))
        atoms.push_back(atom);
  SmallVector<Expr> found = atoms;
  auto getUrgency = [&](Expr atom) {
    return std::tuple(atom.contains(ExprKind::Axis),
                      atom.contains(ExprKind::Variable),
                      Facts::variesInLaunch(atom), atom.getValue(),
                      found.end() - llvm::find(found, atom));
  };
  llvm::sort(atoms,
             [&](Expr a, Expr b) { return getUrgency(a) > getUrgency(b); });
  return atoms;
}

// Each step replaces an atom by bounds that are defined before it, or are part
// of it, so the loop ends.
Expr Facts::getBound(Expr expr, bool upper,
                     function_ref<bool(Expr)> eliminate) {
  while (true) {
    SmallVector<Expr> atoms = getAtomsToEliminate(expr);
    const Expr *atom = llvm::find_if(atoms, eliminate);
    if (atom == atoms.end())
      return expr;
    std::optional<Division> parts = isolate(expr, *atom);
    Range sign = parts ? getRange(parts->quotient) : Range();
    Expr bound = sign.low >= 0 || sign.high <= 0
                     ? getAtomBound(*atom, upper == (sign.low >= 0))
                     : Expr();
    if (!bound || !canMultiply(parts->quotient, bound) || !isModest(expr))
      return {};
    expr = parts->quotient * bound + parts->rest;
  }
}

Expr Facts::getLeastOfLanes(Expr expr) {
  // A remainder's bounds are too loose to tell an edge from the interior.
  if (expr.contains([&](Expr part) {
        return !part.getOperands().empty() &&
               part.getKind() < ExprKind::Product && variesByLane(part);
      }))
    return {};
  return getBound(expr, /*upper=*/false,
                  [&](Expr atom) { return variesByLane(atom); });
}

bool Facts::proveByAtom(Expr condition, Expr atom, int &fuel) {
  std::optional<Division> parts = isolate(condition, atom);
  Range sign = parts ? getRange(parts->quotient) : Range();
  if (sign.low < 0 && sign.high > 0)
    return false;
  auto [scale, rest] = *parts;
  bool upper = sign.low < 0;
  auto proveWith = [&](Expr value) {
    return canMultiply(scale, value) && proveWithin(scale * value + rest, fuel);
  };

  if (atom.is(ExprKind::Min) || atom.is(ExprKind::Max)) {
    if (upper == atom.is(ExprKind::Min))
      return llvm::any_of(atom.getOperands(), proveWith);
    return llvm::all_of(atom.getOperands(), proveWith);
  }
  if (atom.is(ExprKind::FloorDiv) && scale.asConstant() &&
      getRange(atom.getRhs()).low > 0) {
    // Multiply through by the divisor: b * (a floordiv b) is a - a mod b.
    Expr a = atom.getLhs(), b = atom.getRhs();
    Range left = getRange(simplify(mod(a, b)));
    Expr slack = upper ? constantLike(a, std::max<int64_t>(left.low, 0))
                 : b.asConstant() ? constantLike(a, left.high)
                                  : b - 1;
    if (canMultiply(scale, a) && canMultiply(condition, b) &&
        proveWithin(scale * (a - slack) + rest * b + b - 1, fuel))
      return true;
  }
  Expr bound = getAtomBound(atom, upper);
  return bound && proveWith(bound);
}

bool Facts::proveWithin(Expr condition, int &fuel) {
  Range range = getRange(condition);
  if (range.low >= 0 || range.high < 0 || --fuel < 0 || !isModest(condition))
    return range.low >= 0;
  SmallVector<Expr> atoms = getAtomsToEliminate(condition);
  // The bounds of what varies rest on proofs about the launch, so those in turn
  // use only facts about the launch.
  bool varies = variesInLaunch(condition);
  for (Expr fact : current.conditions)
    if (fact.is(ExprKind::Sum) && fact.contains(atoms.front()) &&
        (varies || !variesInLaunch(fact)) && isModest(fact) &&
        getRange(condition - fact).low >= 0)
      return true;
  return llvm::any_of(atoms, [&](Expr atom) {
    return fuel > 0 && (!atom.is(ExprKind::Symbol) || variesInLaunch(atom)) &&
           proveByAtom(condition, atom, fuel);
  });
}

bool Facts::prove(Expr condition) {
  // The search branches, so it has a budget. Real proofs take a few steps.
  int fuel = 24;
  return proveWithin(condition, fuel);
}

int64_t Facts::getDivisor(Expr expr) {
  // Past this, a larger divisor is of no use, and products could overflow.
  auto cap = [](uint64_t value) {
    return int64_t(value > INT32_MAX ? std::gcd<uint64_t>(value, 1 << 30)
                                     : value);
  };
  int64_t divisor = 1;
  switch (expr.getKind()) {
  case ExprKind::Constant:
  case ExprKind::Sum:
  case ExprKind::Product:
    divisor = cap(llvm::AbsoluteValue(expr.getValue()));
    for (Expr operand : expr.getOperands())
      divisor = expr.is(ExprKind::Sum) ? std::gcd(divisor, getDivisor(operand))
                                       : cap(divisor * getDivisor(operand));
    // Some of its factors may be a multiple only together.
    if (expr.is(ExprKind::Product))
      for (auto [factors, known] : stated.divisors)
        if (factors.is(ExprKind::Product) &&
            divideTerms(expr, factors).rest.is(0))
          divisor = cap(std::lcm(divisor, known));
    break;
  case ExprKind::FloorDiv:
    if (int64_t whole = getDivisor(expr.getLhs());
        expr.getRhs().asConstant() > 0 && whole % expr.getRhs().getValue() == 0)
      divisor = whole / expr.getRhs().getValue();
    break;
  case ExprKind::Mod:
  case ExprKind::Min:
  case ExprKind::Max:
    divisor = std::gcd(getDivisor(expr.getLhs()), getDivisor(expr.getRhs()));
    break;
  case ExprKind::Variable:
    divisor = variables[expr.getValue()].divisor;
    break;
  default:
    break;
  }
  return cap(std::lcm(divisor, stated.divisors.lookup_or(expr, 1)));
}

int64_t Facts::getAlignment(Value pointer) {
  int64_t bytes = getFormat(pointer).getBytes();
  if (auto advance = pointer.getDefiningOp<AdvanceOp>()) {
    // Offsets add up before they are judged, as they may complete each other.
    Expr offset = Expr::getConstant(pointer.getContext(), 0);
    for (; advance; advance = pointer.getDefiningOp<AdvanceOp>()) {
      offset = offset + importExprs(advance).front();
      pointer = advance.getPointer();
    }
    return std::gcd(getAlignment(pointer),
                    getDivisor(simplify(offset)) * bytes);
  }
  if (!pointer.getDefiningOp<AddressOp>())
    return std::max(bytes, cast<PointerType>(pointer.getType()).getAlignment());
  auto argument = dyn_cast<BlockArgument>(getRoot(pointer));
  return argument ? getDivisor(getAddressSymbol(
                        pointer.getContext(),
                        kernel.getArgName(argument.getArgNumber())))
                  : DeclareOp::Alignment;
}

bool Facts::fitsIn32Bits(Expr expr) {
  auto fits = [&](Expr part) {
    return getRange(part).isWithin(INT32_MIN, INT32_MAX);
  };
  // Sums and products may wrap on the way; what is divided or compared may not.
  return fits(expr) && !expr.contains([&](Expr part) {
    return part.getKind() < ExprKind::Product &&
           !llvm::all_of(part.getOperands(), fits);
  });
}

} // namespace tile
