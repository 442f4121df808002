// Verifies an instruction: its places, and what is constant in its Behavior.

#include "OpSupport.h"

#include "tile/Support/Number.h"

namespace tile::npu {

bool isOneOf(Type type, StringRef names) {
  SmallString<16> name;
  llvm::raw_svector_ostream os(name);
  // MLIR's printer is slow to start, and this runs for each instruction.
  if (auto integer = dyn_cast<IntegerType>(type))
    os << (integer.isUnsigned() ? "ui" : "i") << integer.getWidth();
  else if (type.isF16() || type.isBF16() || type.isF32())
    os << (type.isBF16() ? "bf" : "f") << type.getIntOrFloatBitWidth();
  return llvm::is_contained(llvm::split(names, ' '), name);
}

InFlightDiagnostic Checker::fail() {
  isValid = false;
  return op->emitOpError("expected ");
}

Checker::Checker(Instruction op, ArrayRef<Level> levels, size_t numParameters)
    : op(op) {
  OperandRange places = op.getPlaces(), indices = op.getIndices();
  if (places.size() != levels.size()) {
    fail() << levels.size() << " places, found " << places.size();
    return;
  }
  SmallVector<Expr> exprs = toExprs(op.getExprsAttr());
  auto isStray = [&](Expr part) {
    return part.is(ExprKind::Axis) ||
           (part.is(ExprKind::Variable) &&
            size_t(part.getValue()) >= indices.size());
  };
  if (exprs.size() != places.size() + numParameters ||
      llvm::any_of(exprs, [&](Expr expr) { return expr.contains(isStray); }) ||
      llvm::any_of(indices.getTypes(), llvm::IsaPred<TileType>)) {
    fail() << places.size() + numParameters
           << " index expressions, of symbols and numbers";
    return;
  }
  for (const auto &[number, place, level] : llvm::enumerate(places, levels)) {
    auto pointer = dyn_cast<PointerType>(place.getType());
    if (getLevel(place) != level ||
        (pointer && pointer.getSpace() != Space::Global)) {
      fail() << "place " << number << " to be in " << stringifyLevel(level)
             << ", found " << place.getType();
      return;
    }
    types.push_back(getNumberType(place));
    if (!isNumber(types.back()) || NumberFormat::of(types.back()).isPacked()) {
      fail() << "numbers of whole bytes, found " << types.back();
      return;
    }
  }
}

Checker &Checker::type(unsigned place, StringRef names) {
  if (isValid && !isOneOf(types[place], names))
    fail() << "place " << place << " to hold one of "
           << llvm::join(llvm::split(names, ' '), ", ") << "; found "
           << types[place];
  return *this;
}

Checker &Checker::sameType(unsigned first, unsigned end) {
  for (unsigned place = first; place < end && place < types.size(); ++place)
    if (isValid && types[place] != types.front())
      fail() << "place " << place << " to hold " << types.front() << ", found "
             << types[place];
  return *this;
}

Checker &Checker::scalar(Value value, unsigned place) {
  if (isValid && value && value.getType() != types[place])
    fail() << "a scalar of type " << types[place] << ", found "
           << value.getType();
  return *this;
}

Checker &Checker::that(function_ref<bool(ArrayRef<Type>)> holds,
                       const Twine &what) {
  if (isValid && !holds(types))
    fail() << what << "; the places hold " << types;
  return *this;
}

LogicalResult Checker::finish() {
  if (!isValid)
    return failure();
  Behavior behavior(op);
  for (const Limit &limit : behavior.limits) {
    std::optional<int64_t> value = limit.value.asConstant();
    if (!value || limit.when.asConstant().value_or(-1) < 0)
      continue;
    std::string problem =
        limit.check(*value, limit.low.asConstant().value_or(0));
    if (!problem.empty())
      return op->emitOpError(problem);
  }
  if (!llvm::all_of(behavior.counts, [](Expr count) {
        return count.asConstant().value_or(0) > 0;
      }))
    return success();
  for (const Footprint &footprint : behavior.footprints) {
    auto type = dyn_cast<BufferType>(op.getPlaces()[footprint.place].getType());
    std::optional<int64_t> start = footprint.start.asConstant(),
                           end = footprint.getEnd().asConstant();
    if (type && start && end && !footprint.run.is(0) &&
        (*start < 0 || *end > type.getBytes()))
      return op->emitOpError(describeOverflow(*start, *end, type));
  }
  return success();
}

} // namespace tile::npu
