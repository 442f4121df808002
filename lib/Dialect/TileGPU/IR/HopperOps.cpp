// Verifies the ops of Hopper's copy engine and tensor cores.

#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/Number.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/SetVector.h"

namespace tile::gpu {

static LogicalResult verifyKernel(Operation *op, bool isThreadLevel = true) {
  auto kernel = op->getParentOfType<KernelOp>();
  if (!kernel || kernel.isThreadLevel() != isThreadLevel ||
      (isThreadLevel && (kernel.getThreads()->size() != 1 ||
                         kernel.getThreads()->front() % WarpgroupSize != 0)))
    return op->emitOpError(
        isThreadLevel ? "needs a kernel with a multiple of 128 'threads' along "
                        "one axis"
                      : "needs a block-level kernel");
  return success();
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

SmallVector<std::pair<int64_t, int64_t>>
getRowAxes(int64_t axis, std::optional<ArrayRef<int64_t>> wraps, int64_t rows) {
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (ArrayRef<int64_t> rest = wraps.value_or(ArrayRef<int64_t>());
       !rest.empty(); rest = rest.drop_front(2)) {
    axes.emplace_back(std::exchange(axis, rest[1]), rest[0]);
    rows /= rest[0];
  }
  axes.emplace_back(axis, rows);
  return axes;
}

/// `shape` is that of the box in shared memory.
template <typename Op>
static LogicalResult verifyBox(Op op, std::optional<SwizzledShape> shape) {
  Value view = op.getView();
  auto declare = view.getDefiningOp<DeclareOp>();
  auto rank = int64_t(getRank(view.getType()));
  if (!(declare ? declare.isWorkspace()
                : view == getRoot(view) && isa<BlockArgument>(view)) ||
      rank < 2 || rank > MaxTensorRank)
    return op.emitOpError("needs a whole argument or workspace of 2 to 5 axes");
  ArrayRef<int64_t> axes = op.getAxes();
  if (int64_t(op.getStart().size()) != rank)
    return op.emitOpError()
           << "expected " << rank << " indices, found " << op.getStart().size();
  if (axes.size() != 2 || axes[0] == axes[1] ||
      llvm::any_of(axes,
                   [&](int64_t axis) { return axis < 0 || axis >= rank; }))
    return op.emitOpError() << "expected two different axes below " << rank;
  if (!shape || shape->rows > SwizzledShape::MaxRows)
    return op.emitOpError("needs a box in a swizzled buffer: up to 256 rows, "
                          "in eights, of a multiple of 32 bytes");
  ArrayRef<int64_t> wraps = op.getWraps().value_or(ArrayRef<int64_t>());
  SmallVector<int64_t> used(axes);
  for (int64_t rows = shape->rows; !wraps.empty();
       wraps = wraps.drop_front(2)) {
    if (wraps.size() < 2 || wraps[0] < 1 || rows % wraps[0] != 0 ||
        wraps[1] < 0 || wraps[1] >= rank || llvm::is_contained(used, wraps[1]))
      return op.emitOpError(
          "expected 'wraps' to be pairs of a length that divides "
          "the rows and another axis");
    rows /= wraps[0];
    used.push_back(wraps[1]);
  }
  if (shape->element != getElementType(view.getType()))
    return op.emitOpError() << "expected elements of type "
                            << quote(getElementType(view.getType()))
                            << ", found " << quote(shape->element);
  return success();
}

template <typename Op>
static LogicalResult verifyShares(Op op, const SwizzledShape &shape,
                                  int64_t count) {
  if (op.getMulticast() && (op.getWraps() || !shape.hasShares(count)))
    return op.emitOpError()
           << "expected no 'wraps', and rows in a multiple of " << 8 * count
           << " to multicast, found " << shape.rows;
  return success();
}

LogicalResult TensorLoadOp::verify() {
  auto shape = SwizzledShape::choose(getType(), getTransposed());
  if (failed(verifyKernel(*this, /*isThreadLevel=*/false)) ||
      failed(verifyBox(*this, shape)))
    return failure();
  if (getMulticast() && (*this)->getParentOfType<KernelOp>().getCluster())
    return emitOpError("cannot multicast in a kernel that has a 'cluster'");
  return verifyShares(*this, *shape, PairSize);
}

LogicalResult TensorStoreOp::verify() {
  return failure(
      failed(verifyKernel(*this, /*isThreadLevel=*/false)) ||
      failed(verifyBox(*this, SwizzledShape::choose(getValue().getType(),
                                                    getTransposed()))));
}

static LogicalResult verifyMbarriers(Operation *op, Value mbarriers,
                                     bool isMulticast = false) {
  if (!mbarriers.getDefiningOp<MbarriersOp>())
    return op->emitOpError("needs the result of a 'tile_gpu.mbarriers'");
  if (auto kernel = op->getParentOfType<KernelOp>();
      isMulticast && kernel && kernel.getCluster().value_or(1) == 1)
    return op->emitOpError("needs a kernel with a 'cluster' to multicast");
  return verifyKernel(op);
}

LogicalResult CopyInOp::verify() {
  std::optional<SwizzledShape> shape = SwizzledShape::of(getBuffer());
  if (failed(verifyMbarriers(*this, getMbarriers(), getMulticast())) ||
      failed(verifyBox(*this, shape)))
    return failure();
  return verifyShares(
      *this, *shape,
      int64_t((*this)->getParentOfType<KernelOp>().getCluster().value_or(1)));
}

LogicalResult CopyOutOp::verify() {
  return failure(failed(verifyKernel(*this)) ||
                 failed(verifyBox(*this, SwizzledShape::of(getBuffer()))));
}

LogicalResult CopyWaitOp::verify() { return verifyKernel(*this); }

//===----------------------------------------------------------------------===//
// Mbarriers and roles
//===----------------------------------------------------------------------===//

LogicalResult MbarriersOp::verify() {
  constexpr int64_t MaxCount = 256;
  ArrayRef<Expr> shape = getShape(getType());
  if (!getElementType(getType()).isSignlessInteger(64) || shape.size() != 1 ||
      !shape[0].asConstant() || getCount() < 1 || getCount() > MaxCount)
    return emitOpError() << "expected a view of 1 to " << MaxCount
                         << " i64, found " << quote(getType());
  if (!isa<KernelOp>((*this)->getParentOp()))
    return emitOpError("must be directly in its kernel's body");
  for (Operation *user : (*this)->getUsers())
    if (!isa<ArriveOp, WaitOp, CopyInOp>(user))
      return user->emitOpError("cannot use mbarriers");
  return verifyKernel(*this);
}

LogicalResult ArriveOp::verify() {
  return verifyMbarriers(*this, getMbarriers(), getMulticast());
}

LogicalResult WaitOp::verify() {
  return verifyMbarriers(*this, getMbarriers());
}

int64_t countConsumers(KernelOp kernel) {
  auto producers =
      kernel->getAttrOfType<IntegerAttr>(TileGPUDialect::ProducersAttrName);
  return producers ? kernel.getThreads()->front() - producers.getInt() : 0;
}

LogicalResult RoleOp::verify() {
  if (failed(verifyKernel(*this)))
    return failure();
  if (!(*this)->getParentOfType<KernelOp>()->hasAttr(
          TileGPUDialect::ProducersAttrName))
    return emitOpError() << "needs a kernel with '"
                         << TileGPUDialect::ProducersAttrName << "'";
  return success();
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

ParseResult WgmmaOp::parse(OpAsmParser &parser, OperationState &state) {
  auto parseOne = [&] { return parseUse(parser, state.operands); };
  auto parseStage = [&](StringAttr flag) {
    if (parseOne() || parser.parseLSquare() || parseOne() ||
        parser.parseRSquare())
      return failure();
    if (succeeded(parser.parseOptionalKeyword("transposed")))
      state.addAttribute(flag, parser.getBuilder().getUnitAttr());
    return success();
  };
  if (succeeded(parser.parseOptionalLParen())
          ? parser.parseCommaSeparatedList(parseOne) || parser.parseRParen()
          : failed(parseStage(getLhsTransposedAttrName(state.name))))
    return failure();
  if (parser.parseComma() ||
      failed(parseStage(getRhsTransposedAttrName(state.name))) ||
      parser.parseKeyword("acc"))
    return failure();
  size_t first = state.operands.size();
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseOne))
    return failure();
  state.addTypes(ValueRange(state.operands).drop_front(first).getTypes());
  return parser.parseOptionalAttrDict(state.attributes);
}

void WgmmaOp::print(OpAsmPrinter &printer) {
  auto printStage = [&](ValueRange stage, bool transposed) {
    printer << ' ' << stage[0] << '[' << stage[1] << ']'
            << (transposed ? " transposed" : "");
  };
  if (hasSharedLhs())
    printStage(getLhs(), getLhsTransposed());
  else
    printer << " (" << getLhs() << ')';
  printer << ',';
  printStage(getRhs(), getRhsTransposed());
  printer << " acc(" << getAcc() << ')';
  printer.printOptionalAttrDict(
      (*this)->getAttrs(),
      {getLhsTransposedAttrName(), getRhsTransposedAttrName()});
}

int64_t WgmmaOp::getDepth() {
  SwizzledShape rhs = *SwizzledShape::of(getRhs()[0]);
  return getRhsTransposed() ? rhs.getColumns() : rhs.rows;
}

int64_t WgmmaOp::getColumns() {
  return SwizzledShape::of(getRhs()[0])->getStageSize() / getDepth();
}

static std::optional<SwizzledShape> getStageShape(ValueRange stage) {
  bool isStage = stage.size() == 2 && isNumber(stage[1].getType()) &&
                 isIndexData(stage[1].getType());
  return isStage ? SwizzledShape::of(stage[0]) : std::nullopt;
}

static LogicalResult verifyLanes(WgmmaOp op, StringRef what, ValueRange values,
                                 Type element, int64_t expected) {
  int64_t count = 0;
  for (Type type : values.getTypes())
    count +=
        !isa<ViewType, PointerType>(type) && getElementType(type) == element
            ? countLanes(type).value_or(0)
            : expected + 1;
  if (count == expected)
    return success();
  return op.emitOpError() << "expected " << expected << " lanes of "
                          << quote(element) << " in " << what;
}

/// Follows the results through loops and branches.
static LogicalResult verifyPendingUses(WgmmaOp op) {
  llvm::SetVector<Value> pending(op->result_begin(), op->result_end());
  for (size_t next = 0; next < pending.size(); ++next)
    for (OpOperand &use : pending[next].getUses()) {
      Operation *user = use.getOwner();
      auto product = dyn_cast<WgmmaOp>(user);
      int64_t fromEnd = user->getNumOperands() - use.getOperandNumber();
      if (isa<WgmmaWaitOp>(user) ||
          (product && fromEnd <= user->getNumResults()))
        continue;
      Operation *statement = isa<YieldOp>(user) ? user->getParentOp() : user;
      if (!(isa<ForOp>(statement) ||
            (isa<IfOp>(statement) && statement != user)) ||
          fromEnd > statement->getNumResults()) {
        InFlightDiagnostic error = user->emitOpError(
            "uses a product before its 'tile_gpu.wgmma_wait'");
        error.attachNote(op.getLoc()) << "the product starts here";
        return error;
      }
      int64_t position = statement->getNumResults() - fromEnd;
      pending.insert(statement->getResult(position));
      if (auto loop = dyn_cast<ForOp>(statement))
        pending.insert(loop.getRegionIterArgs()[position]);
    }
  return success();
}

LogicalResult WgmmaOp::verify() {
  if (failed(verifyKernel(*this)))
    return failure();
  if (getNumOperands() < getNumResults() + 3 || !getStageShape(getRhs()) ||
      (hasSharedLhs() && !getStageShape(getLhs())) ||
      getAcc().getTypes() != getResultTypes())
    return emitOpError(
        "needs stages of swizzled buffers, and a result for each accumulator");
  Type element = getStageShape(getRhs())->element;
  Type sum = MatrixUnit::getSumType(element);
  if (!sum)
    return emitOpError() << "cannot multiply " << quote(element);
  int64_t bytes = NumberFormat::of(element).getBytes(), depth = getDepth();
  if (!MatrixUnit::takes(bytes, getColumns(), depth))
    return emitOpError()
           << "expected N to be a multiple of 16 up to 256, and K "
              "one of 32 bytes, found "
           << getColumns() << " and " << depth;
  if (bytes != 2 &&
      (!hasSharedLhs() || getLhsTransposed() || !getRhsTransposed()))
    return emitOpError() << "needs both operands in stages with K along the "
                            "columns, as they are "
                         << quote(element);
  if (hasSharedLhs()) {
    SwizzledShape lhs = *getStageShape(getLhs());
    int64_t own = getLhsTransposed() ? lhs.rows : lhs.getColumns();
    if (lhs.element != element || own != depth ||
        lhs.getStageSize() / own % MatrixUnit::Rows != 0)
      return emitOpError() << "expected an lhs of " << quote(element)
                           << " with K = " << depth
                           << " and M a multiple of 64, found "
                           << quote(getLhs()[0].getType());
  } else if (failed(
                 verifyLanes(*this, "the lhs", getLhs(), element, depth / 2))) {
    return failure();
  }
  if (failed(verifyLanes(*this, "the accumulator", getAcc(), sum,
                         getColumns() / 2)))
    return failure();
  return verifyPendingUses(*this);
}

LogicalResult WgmmaWaitOp::verify() {
  for (Type type : getInputs().getTypes())
    if (Type sum = getElementType(type);
        !sum.isF32() && !sum.isSignlessInteger(32))
      return emitOpError() << "expected sums of 'f32' or 'i32', found "
                           << quote(type);
  return verifyKernel(*this);
}

} // namespace tile::gpu
