// Which ops of the tile dialect the NPU has instructions for.

#include "Repertoire.h"

namespace tile::to_npu {

using enum Opcode;

template <typename Kind>
static std::optional<Kind> findKind(Opcode opcode, unsigned last) {
  for (unsigned number : llvm::seq_inclusive(0U, last))
    if (npu::getOpcode(Kind(number)) == opcode)
      return Kind(number);
  return std::nullopt;
}

std::optional<npu::BinaryKind> getBinaryKind(Opcode opcode) {
  return findKind<npu::BinaryKind>(opcode, npu::getMaxEnumValForBinaryKind());
}

std::optional<npu::Predicate> getPredicate(Opcode opcode) {
  return findKind<npu::Predicate>(opcode, npu::getMaxEnumValForPredicate());
}

std::optional<npu::Reduction> getReduction(Opcode opcode) {
  return findKind<npu::Reduction>(opcode, npu::getMaxEnumValForReduction());
}

// The hardware's reciprocal and rsqrt are too coarse for any opcode.
std::optional<npu::UnaryKind> getUnaryKind(Opcode opcode) {
  switch (opcode) {
  case Abs:
    return npu::UnaryKind::Abs;
  case Exp:
    return npu::UnaryKind::Exp;
  case Log:
    return npu::UnaryKind::Ln;
  case Sqrt:
    return npu::UnaryKind::Sqrt;
  case Not:
    return npu::UnaryKind::Not;
  default:
    return std::nullopt;
  }
}

std::optional<npu::Rounding> getRounding(Opcode opcode) {
  switch (opcode) {
  case Floor:
    return npu::Rounding::Floor;
  case Ceil:
    return npu::Rounding::Ceil;
  case Trunc:
    return npu::Rounding::Trunc;
  case Round:
    return npu::Rounding::Rint;
  default:
    return std::nullopt;
  }
}

std::optional<npu::Rounding> getRounding(Type from, Type to) {
  // Between integers the hardware saturates, where a cast must wrap.
  bool toFloat = isa<FloatType>(to);
  if (from == to ||
      (!toFloat && !isa<FloatType>(from) && getBytes(to) < getBytes(from)))
    return std::nullopt;
  for (npu::Rounding rounding :
       {npu::Rounding::None,
        toFloat ? npu::Rounding::Rint : npu::Rounding::Trunc})
    if (npu::hasCast(from, to, rounding))
      return rounding;
  return std::nullopt;
}

Value getSplatSource(Value value) {
  while (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast.getInput();
  return !isa<TileType>(value.getType()) || getConstant(value) ? value
                                                               : Value();
}

Value getSplatNumber(TileBuilder &builder, Value value) {
  Value number = getSplatSource(value);
  TypedAttr known = number ? getConstant(number) : TypedAttr();
  return known ? builder.constant(known.getType(), known) : number;
}

bool isAlias(Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op))
    return isa<TileType>(gather.getType()) &&
           countLanes(gather.getType()) == 1 &&
           countLanes(gather.getInput().getType()) == 1 &&
           llvm::all_of(gather.getExprList(), [](Expr at) { return at.is(0); });
  if (!isa<BroadcastOp, CastOp, BitcastOp>(op))
    return false;
  Type input = op->getOperand(0).getType(), result = op->getResult(0).getType();
  if (!isa<TileType>(input))
    return false;
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    return getBroadcastStrides(broadcast) == RowLayout::of(result).strides;
  Type from = getElementType(input), to = getElementType(result);
  return isa<BitcastOp>(op) || (from.isInteger(1) && to.isF32()) ||
         (from.isIntOrIndex() && to.isIntOrIndex() &&
          NumberFormat::of(from).width == NumberFormat::of(to).width);
}

bool isIota(Operation *op) {
  auto index =
      isa<CastOp>(op) ? op->getOperand(0).getDefiningOp<IndexOp>() : IndexOp();
  return index && getRank(index.getType()) == 1 &&
         index.getExpr().is(ExprKind::Axis) &&
         getElementType(op->getResult(0).getType()).isSignlessInteger(32);
}

bool isSortedOrder(Operation *op) {
  auto sort =
      isa<CastOp>(op) ? op->getOperand(0).getDefiningOp<SortOp>() : SortOp();
  return sort && op->getOperand(0) == sort.getPositions() &&
         getElementType(op->getResult(0).getType()).isSignlessInteger(32);
}

bool canCombine(Opcode opcode, Type element) {
  if (opcode == And || opcode == Or)
    return element.isInteger(1);
  std::optional<npu::BinaryKind> kind = getBinaryKind(opcode);
  return kind && npu::hasBinary(*kind, element, /*withScalar=*/false);
}

bool hasInstruction(Operation *op) {
  if (!isa<ElementwiseOpInterface, CastOp>(op) ||
      !isa<TileType>(op->getResult(0).getType()))
    return false;
  Value last = op->getOperands().back();
  Type element = getElementType(last.getType());
  if (auto cast = dyn_cast<CastOp>(op))
    return isIota(op) || isSortedOrder(op) ||
           (!cast.getSaturate() &&
            getRounding(element, getElementType(cast.getType())));

  Opcode opcode = cast<ElementwiseOpInterface>(op).getOpcode();
  if (opcode == And || opcode == Or || opcode == Not)
    return element.isInteger(1) || isWord(element);
  // The bits of a mask are in the order of 32-bit lanes.
  if (opcode == Select)
    return getBytes(element) == 4;
  if (getPredicate(opcode))
    return element.isF32() || (opcode == Eq && element.isSignlessInteger(32));
  if (getRounding(opcode))
    return element.isF32();
  if (getUnaryKind(opcode))
    return element.isF32() || element.isF16();
  bool isShift = getInfo(opcode).family == OpcodeFamily::Shift;
  std::optional<npu::BinaryKind> kind = getBinaryKind(opcode);
  return kind && npu::hasBinary(*kind, element, isShift) &&
         (!isShift || getSplatSource(last));
}

SmallVector<Expr> getIndicesFromBytes(TileType input) {
  RowLayout layout = RowLayout::of(input);
  return layout.getLane(floorDiv(Expr::getVariable(input.getContext(), 0),
                                 getBytes(layout.element)),
                        input.getRank());
}

bool hasInstruction(GatherOp op) {
  return op->hasAttr(InBytesAttrName) && op.getIndices().size() == 1 &&
         isa<TileType>(op.getType()) &&
         isWord(getStoredElement(op.getType())) &&
         op.getIndices().front().getType() ==
             withElementType(op.getType(),
                             IntegerType::get(op.getContext(), 32)) &&
         op.getExprList() == getIndicesFromBytes(op.getInput().getType());
}

bool suitsCube(DotOp op) {
  Type element = op.getLhs().getType().getElementType(),
       sum = op.getType().getElementType();
  return (element.isSignlessInteger(8)
              ? sum.isSignlessInteger(32)
              : isa<Float16Type, BFloat16Type, Float32Type>(element) &&
                    sum.isF32()) &&
         llvm::all_of(op.getType().getShape().drop_back(2),
                      [](Expr extent) { return extent.is(1); });
}

bool suitsFixpipe(CastOp op) {
  return !op.getSaturate() && getElementType(op.getInput().getType()).isF32() &&
         isa<Float16Type, BFloat16Type>(getElementType(op.getType()));
}

bool suitsDMA(AtomicOp op) {
  Type element = getElementType(op.getType());
  std::optional<Opcode> opcode = getOpcode(op.getKind());
  if (!op->use_empty() || op.getKind() == AtomicKind::Cas)
    return false;
  if (!opcode)
    return true;
  if (!getReduction(*opcode) || getBytes(element) > 4 || element.isInteger(1))
    return false;
  return !element.isUnsignedInteger() || opcode == Add;
}

} // namespace tile::to_npu
