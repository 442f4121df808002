// Verifies the tensor-core ops of single warps, and asynchronous copies.

#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/Number.h"

namespace tile::gpu {

static LogicalResult verifyWholeWarps(Operation *op) {
  auto kernel = op->getParentOfType<KernelOp>();
  if (kernel && kernel.isThreadLevel() &&
      llvm::product_of(*kernel.getThreads()) % TileGPUDialect::WarpSize == 0)
    return success();
  return op->emitOpError("needs a kernel with a multiple of 32 'threads'");
}

/// The bits of all lanes; 0 unless all are of type `element`.
static int64_t countBits(TypeRange types, Type element) {
  constexpr int64_t TooMany = 1 << 16;
  int64_t lanes = 0;
  for (Type type : types) {
    if (getElementType(type) != element || !isNumber(element))
      return 0;
    lanes += std::min(countLanes(type).value_or(TooMany), TooMany);
  }
  NumberFormat format = NumberFormat::of(element);
  return format.width < 8 ? 0 : 8 * lanes * format.getBytes();
}

ParseResult MmaOp::parse(OpAsmParser &parser, OperationState &state) {
  auto parseList = [&] {
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
      return parseUse(parser, state.operands);
    });
  };
  if (parseList() || parser.parseKeyword("acc"))
    return failure();
  size_t first = state.operands.size();
  if (parseList())
    return failure();
  state.addTypes(ValueRange(state.operands).drop_front(first).getTypes());
  return parser.parseOptionalAttrDict(state.attributes);
}

void MmaOp::print(OpAsmPrinter &printer) {
  printer << '(' << getFactors() << ") acc(" << getAcc() << ')';
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult MmaOp::verify() {
  if (getNumOperands() <= getNumResults() ||
      getAcc().getTypes() != getResultTypes())
    return emitOpError("needs factors, and a result for each accumulator");
  Type element = getElementType(getOperand(0).getType());
  Type sum = MatrixUnit::getWarpSumType(element);
  if (!sum)
    return emitOpError() << "cannot multiply " << quote(element);
  if (countBits(getFactors().getTypes(), element) != 6 * 32 ||
      countBits(getResultTypes(), sum) != Sums * 32)
    return emitOpError() << "expected 24 bytes of " << quote(element)
                         << " and 4 sums of " << quote(sum);
  return verifyWholeWarps(*this);
}

template <typename Op>
static LogicalResult verifyMatrices(Op op, TypeRange lanes) {
  PointerType pointer = op.getPointer().getType();
  Type element = pointer.getElementType();
  if (pointer.getSpace() != Space::Shared)
    return op.emitOpError("needs a pointer to shared memory");
  int64_t bits = lanes.empty() ? 0 : countBits(lanes, element);
  if (!llvm::is_contained({32, 64, 128}, bits) ||
      NumberFormat::of(element).getBytes() > 4)
    return op.emitOpError() << "expected 1, 2 or 4 words of " << quote(element)
                            << ", which must have 8 to 32 bits";
  if (op.getTransposed() && NumberFormat::of(element).width != 16)
    return op.emitOpError("can transpose only elements of 16 bits");
  return verifyWholeWarps(op);
}

LogicalResult LdmatrixOp::verify() {
  return verifyMatrices(*this, getResultTypes());
}

LogicalResult StmatrixOp::verify() {
  return verifyMatrices(*this, getValues().getTypes());
}

LogicalResult AsyncCopyOp::verify() {
  PointerType from = getSource().getType(), to = getTarget().getType();
  int64_t bits = countBits(from.getElementType(), to.getElementType());
  if (from.getSpace() != Space::Global || to.getSpace() != Space::Shared ||
      !bits)
    return emitOpError("needs a global and a shared pointer to one type of "
                       "whole bytes");
  if (!llvm::is_contained({4U, 8U, 16U}, getBytes()) ||
      8 * getBytes() % bits != 0)
    return emitOpError()
           << "expected 4, 8 or 16 bytes of whole elements, found "
           << getBytes();
  return verifyThreadLevel(*this);
}

LogicalResult AsyncCommitOp::verify() { return verifyThreadLevel(*this); }

LogicalResult AsyncWaitOp::verify() { return verifyThreadLevel(*this); }

} // namespace tile::gpu
