// Accesses through views and through pointers.

#include "OpSupport.h"

#include "tile/Support/TargetDescription.h"

namespace tile {

static LogicalResult verifyOrder(Operation *op, DenseI64ArrayAttr order,
                                 Type lanes) {
  if (!order)
    return success();
  if (order.size() != getRank(lanes))
    return op->emitOpError() << "expected " << getRank(lanes)
                             << " axes after 'order', found " << order.size();
  return verifyAxes(errorAt(op), order, order.size());
}

Type LoadOp::infer(MLIRContext *, EmitErrorFn emitError, Type view) {
  if (failed(verifyOneLevel(emitError, view, getRank(view) == 0)))
    return {};
  return getDataType(getElementType(view), getShape(view));
}

LogicalResult LoadOp::verify() {
  Type expected = infer(getContext(), errorAt(*this), getView().getType());
  return failure(
      failed(verifyResult(*this, expected)) ||
      failed(verifyLanes(*this, getType(), getMask(), "a mask")) ||
      failed(verifyLanes(*this, getType(), getOther(), "'other'")) ||
      failed(verifyLiteralFits(*this, getOther(), getScalarType(expected))) ||
      failed(verifyOrder(*this, getOrderAttr(), expected)));
}

OpFoldResult LoadOp::fold(FoldAdaptor) {
  return foldMask(getMaskMutable()) ? getResult() : Value();
}

LogicalResult StoreOp::verify() {
  Type whole = LoadOp::infer(getContext(), errorAt(*this), getView().getType());
  if (!whole)
    return failure();
  for (Value operand : {Value(getValue()), Value(getMask())})
    if (operand && isa<TileType>(operand.getType()) &&
        getShape(operand.getType()) != getShape(whole))
      return emitOpError() << "expected the shape of "
                           << quote(getView().getType()) << ", found "
                           << quote(operand.getType());
  if (std::optional<ArrayRef<int64_t>> split = getSplit();
      split && (split->size() != getRank(whole) ||
                llvm::any_of(*split, [](int64_t n) { return n < -1 || !n; })))
    return emitOpError() << "expected " << getRank(whole)
                         << " sizes after 'split', each positive or -1";
  return failure(
      (isa<TileType>(getValue().getType()) &&
       failed(verifyLanes(*this, getValue().getType(), getMask(), "a mask"))) ||
      failed(verifyLiteralFits(*this, getValue(), getScalarType(whole))) ||
      failed(verifyOrder(*this, getOrderAttr(), whole)));
}

LogicalResult StoreOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  return success(foldMask(getMaskMutable()));
}

Type ValidOp::infer(MLIRContext *context, EmitErrorFn emitError, Type view) {
  Type whole = LoadOp::infer(context, emitError, view);
  return whole ? withElementType(whole, IntegerType::get(context, 1)) : Type();
}

LogicalResult ValidOp::verify() {
  return verifyResult(*this,
                      infer(getContext(), errorAt(*this), getView().getType()));
}

static ParseResult parseScope(OpAsmParser &parser, SpaceAttr &space) {
  StringRef name;
  (void)parser.parseOptionalKeyword(
      &name, {"default", "global", "shared", "register"});
  space = SpaceAttr::get(parser.getContext(),
                         symbolizeSpace(name).value_or(Space::Register));
  return success();
}

static void printScope(OpAsmPrinter &printer, Operation *, SpaceAttr space) {
  printer << stringifySpace(space.getValue());
}

static LogicalResult verifyDynamic(DeclareOp op) {
  if (op.getAt())
    return op.emitOpError("takes no 'at', as the launch gives its bytes");
  if (!isa_and_present<KernelOp>(op->getParentOp()))
    return op.emitOpError("must be directly in a kernel to be 'dynamic'");
  if (op.isWorkspace())
    return op.getInit() || op.getIsStatic()
               ? op.emitOpError("is a workspace, which holds nothing at first")
               : success();
  for (DeclareOp other : op->getBlock()->getOps<DeclareOp>())
    if (other.getIsDynamic() && !other.isWorkspace() &&
        other->isBeforeInBlock(op)) {
      InFlightDiagnostic error =
          op.emitOpError("is the second 'dynamic' buffer of its kernel");
      error.attachNote(other.getLoc()) << "the first is here";
      return error;
    }
  return success();
}

LogicalResult DeclareOp::verify() {
  if (Attribute attr = (*this)->getAttr(PitchAttrName))
    if (auto pitch = dyn_cast<IntegerAttr>(attr);
        !pitch || !pitch.getType().isSignlessInteger(64) ||
        pitch.getInt() < 1 || pitch.getInt() > 4096 || !isWorkspace() ||
        !getRank(getType()))
      return emitOpError(
          "takes a 'pitch' from 1 to 4096, and only for a workspace with rows");
  if (getSpace() != Space::Shared && getAt())
    return emitOpError("takes 'at' only for a shared buffer");
  if (getSpace() == Space::Register && getIsDynamic())
    return emitOpError("takes 'dynamic' only for a shared or global buffer");
  if (getAt() && (*getAt() > INT32_MAX || *getAt() % Alignment != 0))
    return emitOpError() << "expected 'at' to be a multiple of " << Alignment
                         << " from 0 to 2^31, found " << getAtAttr().getInt();
  if (getIsStatic() && (getSpace() != Space::Global || !getBytes() ||
                        !isa_and_present<KernelOp>((*this)->getParentOp())))
    return emitOpError("takes 'static' only for a global buffer of constant "
                       "size, directly in a kernel");
  if (getInit() && getSpace() == Space::Global && !getConstant(getInit()))
    return emitOpError("needs a constant as the 'init' of a global buffer, "
                       "which all programs share");
  if (getInit() && isa<TileType>(getInit().getType()))
    return emitOpError() << "expected a number after 'init', found "
                         << quote(getInit().getType());
  return failure(
      failed(
          verifyOneLevel(errorAt(*this), getType(), /*takesPointers=*/true)) ||
      failed(verifyLiteralFits(*this, getInit(), getType().getElementType())) ||
      (!isWorkspace() && failed(verifyThreadLevel(*this))) ||
      (getIsDynamic() && failed(verifyDynamic(*this))));
}

std::optional<uint64_t> DeclareOp::getBytes() {
  uint64_t bytes = NumberFormat::of(getType().getElementType()).getBytes();
  for (Expr extent : getShape(getType())) {
    std::optional<int64_t> size = extent.asConstant();
    if (!size)
      return std::nullopt;
    bytes =
        llvm::SaturatingMultiply<uint64_t>(bytes, std::max<int64_t>(*size, 0));
  }
  return bytes;
}

void DeclareOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), stringifySpace(getSpace()));
}

Type BufferLoadOp::infer(MLIRContext *, EmitErrorFn emitError, Type view,
                         TypeRange indices) {
  if (failed(verifyOneLevel(emitError, view,
                            llvm::none_of(indices, llvm::IsaPred<TileType>))))
    return {};
  return getLanesAmong(indices, getElementType(view));
}

LogicalResult verifyIndexedLoad(IndexedOpInterface op, ViewType view,
                                Value mask) {
  Type lanes = op.getLaneType();
  return failure(
      failed(verifyOneLevel(errorAt(op), view,
                            isa<BufferLoadOp>(op) && !isa<TileType>(lanes))) ||
      failed(verifyResult(op, withElementType(lanes, view.getElementType()))) ||
      failed(verifyLanes(op, lanes, mask, "a mask")) ||
      failed(verifyIndexed(op, view.getRank())));
}

LogicalResult BufferLoadOp::verify() {
  return verifyIndexedLoad(*this, getView().getType(), getMask());
}

LogicalResult BufferStoreOp::verify() {
  ViewType view = getView().getType();
  return failure(
      failed(verifyOneLevel(errorAt(*this), view,
                            !isa<TileType>(getLaneType()))) ||
      failed(verifyLiteralFits(*this, getValue(), view.getElementType())) ||
      failed(verifyLanes(*this, getLaneType(), getMask(), "a mask")) ||
      failed(verifyIndexed(*this, view.getRank())));
}

LogicalResult AddressOp::inferReturnTypes(MLIRContext *context,
                                          std::optional<Location> loc,
                                          Adaptor adaptor,
                                          SmallVectorImpl<Type> &types) {
  Value view = adaptor.getView();
  auto declare = view.getDefiningOp<DeclareOp>();
  auto argument = dyn_cast<BlockArgument>(view);
  Operation *owner = argument ? argument.getOwner()->getParentOp() : nullptr;
  // While a region is being parsed, its op does not exist yet.
  if (!isa<ViewType>(view.getType()) || (!declare && !argument) ||
      isa_and_present<LetOp, FuncOp>(owner))
    return emitOptionalError(
        loc,
        "expected a view that is a kernel's argument or a declared buffer");
  types.push_back(
      PointerType::get(context, getElementType(view.getType()),
                       declare ? declare.getSpace() : Space::Global));
  return success();
}

void AddressOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  auto argument = dyn_cast<BlockArgument>(getView());
  auto kernel = argument
                    ? dyn_cast<KernelOp>(argument.getOwner()->getParentOp())
                    : nullptr;
  setName(getResult(),
          kernel ? (kernel.getArgName(argument.getArgNumber()) + "_ptr").str()
                 : "ptr");
}

LogicalResult AlignOp::verify() {
  if (getType().getPlain() == getPointer().getType().getPlain())
    return success();
  return emitOpError() << "changes only the alignment of "
                       << getPointer().getType() << ", found " << getType();
}

LogicalResult ReinterpretOp::verify() {
  if (isa<PointerType>(getInput().getType()) != isa<PointerType>(getType()))
    return success();
  return emitOpError()
         << "expected a pointer on one side and 'ui64' on the other, found "
         << quote(getInput().getType()) << " and " << quote(getType());
}

LogicalResult AdvanceOp::verify() { return verifyIndexed(*this, 1); }

OpFoldResult AdvanceOp::fold(FoldAdaptor) {
  bool changed = foldIndexed(*this);
  if (getOffset().is(0) && getPointer().getType() == getType())
    return getPointer();
  return changed ? getResult() : Value();
}

void AdvanceOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), "base");
}

template <typename Op>
static LogicalResult verifyAccess(Op op) {
  Type lanes = op.getLaneType();
  Type element = op.getPointer().getType().getElementType();
  if (getScalarType(lanes) != element)
    return op.emitOpError() << "expected elements of type " << quote(element)
                            << ", found " << quote(lanes);
  if (op.getExprs().empty())
    return op.emitOpError("needs an offset");
  return failure(failed(verifyIndexed(op, std::nullopt)) ||
                 failed(verifyLanes(op, lanes, op.getMask(), "a mask")) ||
                 failed(verifyOrder(op, op.getOrderAttr(), lanes)));
}

LogicalResult ReadOp::verify() {
  if (getOther() &&
      getScalarType(getOther().getType()) != getScalarType(getType()))
    return emitOpError() << "expected 'other' to have the elements of "
                         << quote(getType()) << ", found "
                         << quote(getOther().getType());
  return failure(failed(verifyAccess(*this)) ||
                 failed(verifyLanes(*this, getType(), getOther(), "'other'")));
}

OpFoldResult ReadOp::fold(FoldAdaptor) {
  bool changed = foldIndexed(*this);
  changed |= foldMask(getMaskMutable());
  if (getOther() && !getMask() && getExprs().size() == 1) {
    getOtherMutable().clear();
    changed = true;
  }
  return changed ? getResult() : Value();
}

LogicalResult WriteOp::verify() { return verifyAccess(*this); }

LogicalResult WriteOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  bool changed = foldIndexed(*this);
  return success(foldMask(getMaskMutable()) || changed);
}

void TileDialect::addMemoryOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/MemoryOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/MemoryOps.cpp.inc"
