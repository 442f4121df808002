// The walk over a kernel, its parameters, and its scalar ops.

#include "KernelLowering.h"

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

using Kind = runtime::MachineParameter::Kind;

InFlightDiagnostic emitUnlowered(Operation *op) {
  return op->emitOpError("is not lowered far enough; run --tile-to-nvvm or "
                         "--tile-to-cpu, which do that first");
}

InFlightDiagnostic emitUnsupported(Operation *op) {
  return op->emitOpError("is not supported on this target: ");
}

LogicalResult emitUnknown(Operation *op) {
  if (isa_and_present<TileDialect, gpu::TileGPUDialect>(op->getDialect()))
    return emitUnlowered(op);
  return emitUnsupported(op) << "a kernel may hold only ops of Tile's dialects";
}

LogicalResult convertKernels(
    ModuleOp module, function_ref<std::string(StringRef)> getName,
    function_ref<LogicalResult(KernelOp, LLVM::LLVMFuncOp, SymbolTable &)>
        convert) {
  // The functions take over the names, so the kernels move aside first.
  OwningOpRef<ModuleOp> source = module.cloneWithoutRegions();
  Block &aside = source->getBodyRegion().emplaceBlock();
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (isa<SignatureOpInterface>(op))
      op.moveBefore(&aside, aside.end());
  SymbolTable symbols(module);
  OpBuilder builder(module.getContext());
  for (KernelOp kernel : aside.getOps<KernelOp>()) {
    if (!kernel.isThreadLevel() || !hasLaunchSymbolsOnly(kernel))
      return emitUnlowered(kernel);
    std::string name;
    for (char character : kernel.getSymName())
      name += llvm::isAlnum(character) ? character : '_';
    auto function = LLVM::LLVMFuncOp::create(
        builder, kernel.getLoc(), getName(name),
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(), {}));
    // This appends a number to a name that is taken.
    symbols.insert(function);
    if (failed(convert(kernel, function, symbols)))
      return failure();
  }
  eraseContents(*source);
  return success();
}

KernelLowering::KernelLowering(KernelOp kernel, LLVM::LLVMFuncOp function,
                               SymbolTable &module)
    : kernel(kernel), function(function), module(module),
      b(kernel.getLoc(), kernel.getContext()),
      symbols(getLaunchSymbols(kernel)) {}

LogicalResult KernelLowering::lowerBody() {
  // Bools arrive as bytes, and are tested here, ahead of all their uses.
  Values arguments;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
    arguments.push_back(
        isa<ViewType, PointerType>(type)
            ? toPointer(getParameter(Kind::Pointer, index), type)
            : b.fromMemory(getParameter(Kind::Scalar, index),
                           NumberFormat::of(type)));
  return lowerBlock(kernel.getBody().front(), arguments);
}

std::optional<int64_t> KernelLowering::getKnownValue(BuiltinSymbol symbol) {
  ArrayRef<int64_t> threads = *kernel.getThreads();
  int64_t size = symbol.axis < threads.size() ? threads[symbol.axis] : 1;
  if (symbol.kind == Builtin::Program && kernel.getGrid() &&
      symbol.axis >= kernel.getGrid()->size())
    return 0;
  if (symbol.kind == Builtin::Block && !threads.empty())
    return size;
  if (symbol.kind == Builtin::Thread && !threads.empty() && size == 1)
    return 0;
  return std::nullopt;
}

Value KernelLowering::getParameter(Kind kind, unsigned index) {
  runtime::MachineParameter parameter{kind, index};
  if (const auto *known = llvm::find(needs.parameters, parameter);
      known != needs.parameters.end())
    return parameters[known - needs.parameters.begin()];
  Type type = b.getI64Type();
  if (kind == Kind::Pointer || kind == Kind::FailureWord ||
      kind == Kind::Workspace)
    type = b.getType<LLVM::LLVMPointerType>(getAddressSpace(Space::Global));
  else if (kind == Kind::TensorMap)
    type = b.getPointerType();
  else if (kind == Kind::Scalar)
    type = b.getMemoryType(NumberFormat::of(kernel.getArgumentTypes()[index]));
  parameters.push_back(addParameter(type));
  needs.parameters.push_back(parameter);
  return parameters.back();
}

Type KernelLowering::convert(Type type) {
  if (isa<TileType>(type))
    return VectorType::get(*countLanes(type), convert(getElementType(type)));
  if (isPackedPointer(type))
    return b.getI64Type();
  if (auto pointer = dyn_cast<PointerType>(type))
    return b.getType<LLVM::LLVMPointerType>(
        getAddressSpace(pointer.getSpace()));
  return b.getRegisterType(NumberFormat::of(type));
}

Value KernelLowering::lookup(Value value) { return scalars.at(value); }

Value KernelLowering::lookupLanes(Value value, Type lanes) {
  return b.splat(lookup(value), convert(lanes));
}

Value KernelLowering::lookupMask(Value mask, Type lanes) {
  return b.splat(mask ? lookup(mask) : b.integer(b.getI1Type(), 1),
                 convert(lanes));
}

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
            WhileOp, IfOp, AtomicOp, AssertOp, PrintOp, ElementwiseOpInterface>(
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
  Type type = getElementType(op->getOperands().back().getType());
  bool isComparison = getInfo(opcode).family == OpcodeFamily::Comparison;
  if (!llvm::all_equal(llvm::map_range(
          op->getOperands().drop_front(opcode == Opcode::Select).getTypes(),
          getElementType)) ||
      (!isComparison && getElementType(result.getType()) != type))
    return emitUnlowered(op);

  Values operands =
      llvm::map_to_vector<4>(op->getOperands(), [&](Value operand) {
        return lookupLanes(operand, result.getType());
      });
  NumberFormat format = NumberFormat::of(type);
  if (opcode == Opcode::Select)
    return define(result, b.select(operands[0], operands[1], operands[2]));
  if (!format.isFloat())
    return define(result,
                  emitIntegerOp(b, opcode, format.isSigned(), operands));

  // What --tile-expand-math removes.
  bool isNative =
      type.isF32() || type.isF64() ||
      (opcode == Opcode::Fma && format.width == 16 && !b.holdsHalvesAsBits);
  if (!isNative || opcode == Opcode::Mod || opcode == Opcode::FloorDiv ||
      opcode == Opcode::Sigmoid)
    return emitUnlowered(op);
  Value exact = emitFloatOp(b, opcode, operands);
  return define(result, exact ? exact : emitMath(op, opcode, operands));
}

LogicalResult KernelLowering::lower(CastOp op) {
  if (isa<PointerType>(op.getInput().getType()) ||
      isa<PointerType>(op.getType()))
    return emitUnlowered(op);
  NumberFormat from = NumberFormat::of(getElementType(op.getInput().getType())),
               to = NumberFormat::of(getElementType(op.getType()));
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
  NumberFormat to = NumberFormat::of(getElementType(op.getType()));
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
