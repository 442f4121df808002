// The walk over a kernel, its parameters, and its scalar ops.

#include "KernelLowering.h"

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

using Kind = runtime::MachineParameter::Kind;

InFlightDiagnostic emitUnlowered(Operation *op) {
  return op->emitOpError("is not lowered to scalar thread-level form; run "
                         "--tile-to-nvvm, which does that first");
}

InFlightDiagnostic emitUnsupported(Operation *op) {
  return op->emitOpError("is not supported on this target: ");
}

KernelLowering::KernelLowering(KernelOp kernel, LLVM::LLVMFuncOp function)
    : kernel(kernel), function(function),
      b(kernel.getLoc(), kernel.getContext()),
      symbols(getLaunchSymbols(kernel)) {}

LogicalResult KernelLowering::run() {
  Block *entry = b.createBlock(&function.getBody());
  // Bools arrive as bytes, and are tested here, ahead of all their uses.
  Values arguments;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
    arguments.push_back(
        isa<ViewType, PointerType>(type)
            ? toPointer(getParameter(Kind::Pointer, index), type)
            : b.fromMemory(getParameter(Kind::Scalar, index),
                           NumberFormat::of(type)));
  if (failed(lowerBlock(kernel.getBody().front(), arguments)))
    return failure();
  LLVM::ReturnOp::create(b, ValueRange());

  eraseDeadOps(function);
  for (unsigned index : llvm::reverse(llvm::seq(entry->getNumArguments())))
    if (entry->getArgument(index).use_empty()) {
      entry->eraseArgument(index);
      parameters.erase(parameters.begin() + index);
    }
  function.setFunctionType(
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(entry->getArgumentTypes())));
  return success();
}

Value KernelLowering::getParameter(Kind kind, unsigned index) {
  Block &entry = function.getBody().front();
  runtime::MachineParameter parameter{kind, index};
  if (const auto *known = llvm::find(parameters, parameter);
      known != parameters.end())
    return entry.getArgument(known - parameters.begin());
  Type type = b.getI64Type();
  if (kind == Kind::Pointer || kind == Kind::FailureWord)
    type = b.getType<LLVM::LLVMPointerType>(getAddressSpace(Space::Global));
  else if (kind == Kind::Scalar)
    type = b.getMemoryType(NumberFormat::of(kernel.getArgumentTypes()[index]));
  parameters.push_back(parameter);
  return entry.addArgument(type, kernel.getLoc());
}

Type KernelLowering::convert(Type type) {
  if (isPackedPointer(type))
    return b.getI64Type();
  if (auto pointer = dyn_cast<PointerType>(type))
    return b.getType<LLVM::LLVMPointerType>(
        getAddressSpace(pointer.getSpace()));
  return b.getRegisterType(NumberFormat::of(type));
}

Value KernelLowering::lookup(Value value) { return scalars.at(value); }

KernelLowering::Values KernelLowering::lookup(ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return lookup(value); });
}

LogicalResult KernelLowering::define(ValueRange results, ValueRange values) {
  for (auto [result, value] : llvm::zip_equal(results, values))
    scalars[result] = value;
  return success();
}

FailureOr<KernelLowering::Values>
KernelLowering::lowerBlock(Block &block, ValueRange arguments) {
  Location outer = b.getLoc();
  (void)define(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    if (failed(lowerOp(&op)))
      return failure();
  }
  b.setLoc(outer);
  Operation *last = block.getTerminator();
  if (!isa<YieldOp>(last) && block.getParentOp() != kernel)
    return emitUnlowered(last);
  return lookup(last->getOperands());
}

LogicalResult KernelLowering::lowerOp(Operation *op) {
  auto isTile = llvm::IsaPred<TileType, LiteralType>;
  if (!isa<ConstantOp, ReadOp, WriteOp, PackOp, ExtractOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isTile) ||
       llvm::any_of(op->getResultTypes(), isTile)))
    return emitUnlowered(op);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ConstantOp, CastOp, BitcastOp, IndexOp, DeclareOp, AddressOp,
            AdvanceOp, ReinterpretOp, ReadOp, WriteOp, PackOp, ExtractOp, ForOp,
            WhileOp, IfOp, ElementwiseOpInterface>(
          [&](auto known) { return lower(known); })
      .Case([&](AlignOp align) {
        return define(align.getResult(), lookup(align.getPointer()));
      })
      .Default([&](Operation *) { return lowerForTarget(op); });
}

Value KernelLowering::emitConstant(ConstantOp op) {
  Type type = convert(getElementType(op.getType()));
  return b.make<LLVM::ConstantOp>(type, toAttr(toBits(op.getValue()), type));
}

LogicalResult KernelLowering::lower(ElementwiseOpInterface op) {
  Opcode opcode = op.getOpcode();
  Value result = op->getResult(0);
  Type type = op->getOperands().back().getType();
  bool isComparison = getInfo(opcode).family == OpcodeFamily::Comparison;
  if (!llvm::all_equal(
          op->getOperands().drop_front(opcode == Opcode::Select).getTypes()) ||
      (!isComparison && result.getType() != type))
    return emitUnlowered(op);

  Values operands = lookup(op->getOperands());
  NumberFormat format = NumberFormat::of(type);
  if (opcode == Opcode::Select)
    return define(result, b.select(operands[0], operands[1], operands[2]));
  if (!format.isFloat())
    return define(result,
                  emitIntegerOp(b, opcode, format.isSigned(), operands));

  // What --tile-expand-math removes.
  bool isNative = type.isF32() || type.isF64() ||
                  (opcode == Opcode::Fma && format.width == 16);
  if (!isNative || opcode == Opcode::Mod || opcode == Opcode::FloorDiv ||
      opcode == Opcode::Sigmoid)
    return emitUnlowered(op);
  Value exact = emitFloatOp(b, opcode, operands);
  return define(result, exact ? exact : emitMath(op, opcode, operands));
}

LogicalResult KernelLowering::lower(CastOp op) {
  if (!isNumber(op.getInput().getType()) || !isNumber(op.getType()))
    return emitUnlowered(op);
  NumberFormat from = NumberFormat::of(op.getInput().getType()),
               to = NumberFormat::of(op.getType());
  if (!TargetDescription::of(kernel).hasCast(from, to, op.getSaturate()))
    return emitUnlowered(op);
  Value input = widenInWord(op.getInput());
  if (input)
    from = NumberFormat::of(input.getType());
  else
    input = lookup(op.getInput());
  Value result = emitCast(b, input, from, to, op.getSaturate());
  return define(op.getResult(),
                result ? result : emitNarrowCast(input, from, to));
}

LogicalResult KernelLowering::lower(BitcastOp op) {
  Value result = b.bitcast(lookup(op.getInput()), convert(op.getType()));
  NumberFormat to = NumberFormat::of(op.getType());
  return define(op.getResult(),
                to.isPacked() ? b.fromMemory(result, to) : result);
}

Value KernelLowering::emitIndex(Expr expr, ValueRange indices) {
  if (std::optional<int64_t> constant = expr.asConstant())
    return b.integer(b.getIntegerType(llvm::isInt<32>(*constant) ? 32 : 64),
                     *constant);
  return expr.is(ExprKind::Variable) ? lookup(indices[expr.getValue()])
                                     : Value();
}

LogicalResult KernelLowering::lower(IndexOp op) {
  Expr expr = op.getExpr();
  Value value;
  if (std::optional<BuiltinSymbol> builtin = BuiltinSymbol::match(expr))
    value = emitBuiltin(*builtin);
  else if (auto *symbol = symbols.find(expr); symbol != symbols.end())
    value = getParameter(Kind::Slot, symbol - symbols.begin());
  else if (!(value = emitIndex(expr, op.getIndices())))
    return emitUnlowered(op);
  return define(op.getResult(),
                b.resize(value, convert(op.getType()), /*isSigned=*/true));
}

} // namespace tile
