// The meta-operations. Each is one function that describes what it does to a
// level; its type, its index map and its fold all follow from that.

#include "OpSupport.h"

#include "tile/Support/Limits.h"

namespace tile {

using Exprs = SmallVector<Expr>;

namespace {
/// What a meta-operation does: it replaces some levels by others.
struct Change {
  SmallVector<Exprs, 2> levels;
  /// The index along each old axis, from the new axes d0, d1, ...
  Exprs indices;
  unsigned numReplaced = 1;
};

/// What a meta-operation sees of its source.
struct Source {
  LogicalResult checkCount(size_t count, StringRef what) const {
    if (count == shape.size())
      return success();
    return emitError() << "expected " << shape.size() << " " << what
                       << " for level " << level << " of " << quote(type)
                       << ", found " << count;
  }
  LogicalResult checkAxes(ArrayRef<int64_t> axes) const {
    return verifyAxes(emitError, axes, shape.size());
  }
  LogicalResult checkAtLeast(Expr value, int64_t least, StringRef what) const {
    if (value.asConstant().value_or(least) >= least)
      return success();
    return emitError() << "expected " << what << " of at least " << least
                       << ", found " << value.str();
  }
  Expr axis(size_t number) const {
    return Expr::getAxis(type.getContext(), int64_t(number));
  }
  Expr constant(int64_t value) const {
    return Expr::getConstant(type.getContext(), value);
  }
  /// Whether `value` is plainly at least 0, as symbols and sizes are here.
  bool isNonNegative(Expr value) const {
    auto isPlain = [&](Expr sum) {
      return sum.getConstantTerm() >= 0 &&
             llvm::all_of(sum.getTerms(), [&](Expr term) {
               return term.getCoefficient() > 0 &&
                      llvm::all_of(term.getAtoms(), [&](Expr atom) {
                        auto holds = [&](Expr operand) {
                          return isNonNegative(operand);
                        };
                        return atom.is(ExprKind::Max)
                                   ? llvm::any_of(atom.getOperands(), holds)
                                   : llvm::all_of(atom.getOperands(), holds);
                      });
             });
    };
    return isPlain(value) || llvm::any_of(shape, [&](Expr size) {
             return (value - size).asConstant() >= 0;
           });
  }
  /// A min and a max that leave no clamp where the order is plain, so that
  /// equal shapes are spelled alike.
  Expr lesser(Expr a, Expr b) const {
    return isNonNegative(a - b) ? b : isNonNegative(b - a) ? a : min(a, b);
  }
  Expr atLeast(Expr a, int64_t least) const {
    return isNonNegative(a - least) ? a : max(a, least);
  }
  Change identity() const {
    return {{Exprs(shape)}, getAxes(type.getContext(), shape.size())};
  }
  /// Fixes each axis that has an index, and keeps the others.
  Change fix(Exprs indices) const {
    Exprs kept;
    for (auto [index, size] : llvm::zip_equal(indices, shape))
      if (!index) {
        index = axis(kept.size());
        kept.push_back(size);
      }
    return {{kept}, indices};
  }

  ViewType type;
  unsigned level;
  ArrayRef<Expr> shape;
  EmitErrorFn emitError;
};
} // namespace

static InFlightDiagnostic refuseSize(EmitErrorFn emitError) {
  return emitError() << "a size is past the limit of " << limits::ExprNodes
                     << " nodes";
}

static FailureOr<Change> describe(TileOp::Adaptor op, const Source &source) {
  size_t rank = source.shape.size();
  Exprs sizes = toExprs(op.getShape());
  Exprs strides = op.getStrides() ? toExprs(*op.getStrides()) : sizes;
  Exprs dilations = op.getDilation() ? toExprs(*op.getDilation())
                                     : Exprs(rank, source.constant(1));
  if (failed(source.checkCount(sizes.size(), "sizes")) ||
      failed(source.checkCount(strides.size(), "strides")) ||
      failed(source.checkCount(dilations.size(), "dilations")))
    return failure();
  Exprs counts, indices;
  for (auto [axis, whole, size, stride, dilation] :
       llvm::enumerate(source.shape, sizes, strides, dilations)) {
    size = size.is(-1) ? whole : size;
    stride = stride.is(-1) ? size : stride;
    bool isWhole = size == whole && dilation.is(1);
    if (!isWhole && (failed(source.checkAtLeast(size, 1, "a size")) ||
                     failed(source.checkAtLeast(stride, 1, "a stride")) ||
                     failed(source.checkAtLeast(dilation, 1, "a dilation"))))
      return failure();
    Expr span = dilation * (size - 1) + 1;
    Expr reach = whole - span + stride;
    Expr count =
        op.getFloor() ? floorDiv(reach, stride) : ceilDiv(reach, stride);
    // Only blocks that overlap can make the count negative.
    bool isSafe = (stride - span).asConstant() >= 0;
    counts.push_back(isWhole  ? source.constant(1)
                     : isSafe ? count
                              : source.atLeast(count, 0));
    indices.push_back(source.axis(axis) * stride +
                      source.axis(rank + axis) * dilation);
  }
  return Change{{counts, sizes}, indices};
}

static FailureOr<Change> describe(ExpandOp::Adaptor op, const Source &source) {
  if (failed(source.checkCount(op.getShape().size(), "sizes")))
    return failure();
  Change change = source.identity();
  for (auto [axis, size] : llvm::enumerate(toExprs(op.getShape())))
    if (!size.is(-1)) {
      change.levels[0][axis] = size;
      change.indices[axis] = source.constant(0);
    }
  return change;
}

static FailureOr<Change> describe(SqueezeOp::Adaptor op, const Source &source) {
  if (failed(source.checkAxes(op.getAxes())))
    return failure();
  Exprs indices(source.shape.size());
  for (int64_t axis : op.getAxes()) {
    if (source.shape[axis].asConstant().value_or(1) != 1)
      return source.emitError()
             << "expected axis " << axis << " to have size 1, found "
             << source.shape[axis].str();
    indices[axis] = source.constant(0);
  }
  return source.fix(indices);
}

static FailureOr<Change> describe(UnsqueezeOp::Adaptor op,
                                  const Source &source) {
  auto axis = int64_t(op.getAxis());
  if (failed(verifyAxes(source.emitError, axis, source.shape.size() + 1)))
    return failure();
  Exprs shape(source.shape);
  shape.insert(shape.begin() + axis, source.constant(1));
  Exprs indices = getAxes(source.type.getContext(), shape.size());
  indices.erase(indices.begin() + axis);
  return Change{{shape}, indices};
}

static FailureOr<Change> describe(PermuteOp::Adaptor op, const Source &source) {
  if (failed(source.checkCount(op.getAxes().size(), "axes")) ||
      failed(source.checkAxes(op.getAxes())))
    return failure();
  Change change = source.identity();
  for (auto [position, axis] : llvm::enumerate(op.getAxes())) {
    change.levels[0][position] = source.shape[axis];
    change.indices[axis] = source.axis(position);
  }
  return change;
}

static FailureOr<Change> describe(FlattenOp::Adaptor op, const Source &source) {
  size_t rank = source.shape.size();
  size_t start = op.getStart().value_or(0), end = op.getEnd().value_or(rank);
  if (start >= end || end > rank)
    return source.emitError()
           << "expected 0 <= from < to <= " << rank << ", found "
           << int64_t(start) << " and " << int64_t(end);
  ArrayRef<Expr> merged = source.shape.slice(start, end - start);
  if (!canMultiply(merged))
    return refuseSize(source.emitError);
  Exprs shape(source.shape.take_front(start));
  Exprs indices = getAxes(source.type.getContext(), start);
  shape.push_back(product(source.type.getContext(), merged));
  indices.append(unravel(source.axis(start), merged));
  for (Expr size : source.shape.drop_front(end)) {
    indices.push_back(source.axis(shape.size()));
    shape.push_back(size);
  }
  return Change{{shape}, indices};
}

static FailureOr<Change> describe(RavelOp::Adaptor, const Source &source) {
  ViewType type = source.type;
  Exprs shape(type.getShape().drop_front(type.getLevelStart(source.level)));
  return Change{{shape},
                getAxes(type.getContext(), shape.size()),
                type.getNumLevels() - source.level};
}

static FailureOr<Change> describe(PadOp::Adaptor op, const Source &source) {
  if (failed(source.checkCount(op.getLow().size(), "amounts")) ||
      failed(source.checkCount(op.getHigh().size(), "amounts")))
    return failure();
  Change change = source.identity();
  for (auto [size, index, low, high] :
       llvm::zip_equal(change.levels[0], change.indices, toExprs(op.getLow()),
                       toExprs(op.getHigh()))) {
    size = source.atLeast(size + low + high, 0);
    index = index - low;
  }
  return change;
}

/// A negative constant counts from the end.
static Expr wrap(Expr index, Expr size) {
  return index.asConstant().value_or(0) < 0 ? index + size : index;
}

static FailureOr<Change> describe(SliceOp::Adaptor op, const Source &source) {
  auto axis = int64_t(op.getAxis()), step = int64_t(op.getStep());
  if (failed(source.checkAxes(axis)))
    return failure();
  if (step == 0)
    return source.emitError() << "the step cannot be 0";
  Expr size = source.shape[axis];
  // The lower bound needs no clamp from above, nor the upper one from below:
  // the length is 0 then.
  int64_t least = step < 0 ? -1 : 0;
  Expr low = step < 0 ? op.getStopAttr() : op.getStartAttr();
  Expr high = step < 0 ? op.getStartAttr() : op.getStopAttr();
  low = low ? source.atLeast(wrap(low, size), least) : source.constant(least);
  high = high ? source.lesser(wrap(high, size), size + least) : size + least;
  Expr start = step < 0 ? high : low, length = source.atLeast(high - low, 0);
  Change change = source.identity();
  change.levels[0][axis] =
      ceilDiv(length, source.constant(step) * (step < 0 ? -1 : 1));
  change.indices[axis] = start + source.axis(axis) * step;
  return change;
}

/// Checks that each expression's axes exist, ahead of any use of them.
static FailureOr<Exprs> getIndices(ArrayAttr exprs, size_t count, size_t rank,
                                   const Source &source) {
  Exprs indices = toExprs(exprs);
  if (indices.size() != count)
    return source.emitError()
           << "expected " << count << " indices into " << quote(source.type)
           << ", found " << indices.size();
  for (Expr index : indices)
    if (index.contains([&](Expr part) {
          return part.is(ExprKind::Axis) && size_t(part.getValue()) >= rank;
        }))
      return source.emitError() << "index '" << index.str()
                                << "' uses more than " << rank << " axes";
  return indices;
}

static FailureOr<Change> describe(TakeOp::Adaptor op, const Source &source) {
  auto axis = int64_t(op.getAxis());
  FailureOr<Exprs> at = getIndices(op.getExprs(), 1, 0, source);
  if (failed(at) || failed(source.checkAxes(axis)))
    return failure();
  Exprs indices(source.shape.size());
  indices[axis] = wrap(at->front(), source.shape[axis]);
  return source.fix(indices);
}

static FailureOr<Change> describe(ViewOp::Adaptor op, const Source &source) {
  FailureOr<Exprs> at = getIndices(op.getExprs(), source.shape.size(),
                                   op.getShape().size(), source);
  if (failed(at))
    return failure();
  return Change{{toExprs(op.getShape())}, *at};
}

static FailureOr<Change> describe(SubviewOp::Adaptor op, const Source &source) {
  FailureOr<Exprs> at =
      getIndices(op.getExprs(), source.shape.size(), 0, source);
  if (failed(at))
    return failure();
  return Change{{}, *at};
}

static FailureOr<Change> describe(ProgramOp::Adaptor, const Source &source) {
  if (!canMultiply(source.shape))
    return refuseSize(source.emitError);
  Expr program = BuiltinSymbol{Builtin::Program}.get(source.type.getContext());
  return Change{{}, unravel(program, source.shape)};
}

static FailureOr<Change> describe(FillOp::Adaptor, const Source &source) {
  return source.identity();
}

template <typename Adaptor>
static uint64_t getLevel(Adaptor op) {
  if constexpr (requires { op.getLevel(); })
    return op.getLevel();
  return 0;
}

template <typename Adaptor>
static FailureOr<Change> getChange(Adaptor op, EmitErrorFn emitError) {
  auto type = dyn_cast<ViewType>(op.getSource().getType());
  if (!type)
    return emitError() << "expected a view, found "
                       << quote(op.getSource().getType());
  uint64_t level = getLevel(op);
  if (level >= type.getNumLevels())
    return emitError() << quote(type) << " has no level " << int64_t(level);
  return describe(
      op, Source{type, unsigned(level), type.getLevel(level), emitError});
}

static ViewType applyChange(ViewType type, unsigned level, const Change &change,
                            EmitErrorFn emitError) {
  Exprs shape;
  SmallVector<int64_t> ranks;
  auto add = [&](ArrayRef<Expr> sizes) {
    llvm::append_range(shape, sizes);
    ranks.push_back(int64_t(sizes.size()));
  };
  for (unsigned outer : llvm::seq(level))
    add(type.getLevel(outer));
  llvm::for_each(change.levels, add);
  for (unsigned inner :
       llvm::seq(level + change.numReplaced, type.getNumLevels()))
    add(type.getLevel(inner));
  if (ranks.empty())
    add({});
  if (llvm::any_of(shape, isTooLarge)) {
    refuseSize(emitError);
    return {};
  }
  return ViewType::getChecked(emitError, type.getContext(),
                              type.getElementType(), ArrayRef(shape),
                              ArrayRef(ranks));
}

template <typename Adaptor>
static LogicalResult inferView(MLIRContext *context,
                               std::optional<Location> loc, Adaptor op,
                               SmallVectorImpl<Type> &types) {
  auto emit = errorAt(context, loc);
  FailureOr<Change> change = getChange(op, emit);
  return success(
      succeeded(change) &&
      types.emplace_back(applyChange(cast<ViewType>(op.getSource().getType()),
                                     getLevel(op), *change, emit)));
}

template <typename Op>
static Exprs mapView(Op op, ArrayRef<Expr> coordinates, ArrayRef<Expr> values) {
  typename Op::Adaptor adaptor(op);
  Change change = *getChange(adaptor, errorAt(op));
  unsigned start = op.getSource().getType().getLevelStart(getLevel(adaptor));
  Exprs mapped(coordinates.take_front(start));
  coordinates = coordinates.drop_front(start);
  for (Expr index : change.indices)
    mapped.push_back(index.substitute([&](Expr atom) {
      return atom.is(ExprKind::Axis)       ? coordinates[atom.getValue()]
             : atom.is(ExprKind::Variable) ? values[atom.getValue()]
                                           : Expr();
    }));
  for (const Exprs &level : change.levels)
    coordinates = coordinates.drop_front(level.size());
  llvm::append_range(mapped, coordinates);
  return mapped;
}

template <typename Op>
static OpFoldResult foldView(Op op) {
  Change change = *getChange(typename Op::Adaptor(op), errorAt(op));
  if (op.getType() == op.getSource().getType() &&
      change.indices == getAxes(op.getContext(), change.indices.size()))
    return op.getSource();
  return {};
}

#define TILE_DEFINE_VIEW_OP(Op)                                                \
  LogicalResult Op::inferReturnTypes(MLIRContext *context,                     \
                                     std::optional<Location> loc, Adaptor op,  \
                                     SmallVectorImpl<Type> &types) {           \
    return inferView(context, loc, op, types);                                 \
  }                                                                            \
  Exprs Op::mapToSource(ArrayRef<Expr> coordinates, ArrayRef<Expr> values) {   \
    return mapView(*this, coordinates, values);                                \
  }
TILE_DEFINE_VIEW_OP(TileOp)
TILE_DEFINE_VIEW_OP(ExpandOp)
TILE_DEFINE_VIEW_OP(SqueezeOp)
TILE_DEFINE_VIEW_OP(UnsqueezeOp)
TILE_DEFINE_VIEW_OP(PermuteOp)
TILE_DEFINE_VIEW_OP(FlattenOp)
TILE_DEFINE_VIEW_OP(RavelOp)
TILE_DEFINE_VIEW_OP(PadOp)
TILE_DEFINE_VIEW_OP(SliceOp)
TILE_DEFINE_VIEW_OP(TakeOp)
TILE_DEFINE_VIEW_OP(ViewOp)
TILE_DEFINE_VIEW_OP(SubviewOp)
TILE_DEFINE_VIEW_OP(ProgramOp)
TILE_DEFINE_VIEW_OP(FillOp)
#undef TILE_DEFINE_VIEW_OP

LogicalResult TakeOp::verify() { return verifyIndexed(*this, 1); }
LogicalResult SubviewOp::verify() { return verifyIndexed(*this, std::nullopt); }
LogicalResult ViewOp::verify() {
  return verifyIndexed(*this, std::nullopt, getShape().size());
}

LogicalResult ProgramOp::verify() {
  auto function = (*this)->getParentOfType<SignatureOpInterface>();
  auto kernel = (*this)->getParentOfType<KernelOp>();
  if (function && toExprs(function.getGridAttr()).size() != 1 &&
      !(kernel && kernel.getSteps()))
    return emitOpError(
        "needs a function whose grid has one axis, or has 'steps'");
  return success();
}

LogicalResult FillOp::verify() {
  if (isa<TileType>(getValue().getType()))
    return emitOpError() << "expected a number, found "
                         << quote(getValue().getType());
  return verifyLiteralFits(*this, getValue(), getType().getElementType());
}

void TileDialect::addViewOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/ViewOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/ViewOps.cpp.inc"
