// The body of a `parallel` loop becomes a function, which the runtime may call
// from several threads. Each has its own copy of the buffers declared inside.

#include "CPULowering.h"

#include "tile/Dialect/Tile/IR/Builder.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tile {

using namespace runtime::cpu;

/// Carried values order the iterations, and a shared buffer has no copies.
bool CPULowering::canRunInParallel(ForOp loop) {
  return loop.isParallel() && loop.getHint()->getCount() != 1 &&
         loop.getNumResults() == 0 && !holdsPause(loop) &&
         !loop.walk([](DeclareOp declare) {
                return WalkResult(success(declare.getSpace() != Space::Shared));
              })
              .wasInterrupted();
}

Value CPULowering::capture(LLVM::LLVMFuncOp body) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> uses;
  body.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (use.get().getParentRegion() != &body.getBody())
        uses[use.get()].push_back(&use);
  });
  auto isConstant = [](Value value) {
    Operation *op = value.getDefiningOp();
    return op && op->getNumOperands() == 0 && isPure(op);
  };
  SmallVector<Type> types;
  for (Value value : uses.keys())
    if (!isConstant(value))
      types.push_back(value.getType());
  auto record = LLVM::LLVMStructType::getLiteral(b.getContext(), types);
  Value captures = emitAlloca(record, /*alignment=*/0);

  int32_t position = 0;
  auto getField = [&](Value base) {
    return b.make<LLVM::GEPOp>(base.getType(), record, base,
                               ArrayRef<LLVM::GEPArg>{0, position});
  };
  for (auto &[value, operands] : uses) {
    Value inner = atEntry(body, [&] {
      return isConstant(value) ? b.clone(*value.getDefiningOp())->getResult(0)
                               : b.make<LLVM::LoadOp>(
                                     value.getType(),
                                     getField(body.getBody().getArgument(0)));
    });
    for (OpOperand *use : operands)
      use->set(inner);
    if (!isConstant(value)) {
      LLVM::StoreOp::create(b, value, getField(captures));
      ++position;
    }
  }
  return captures;
}

LogicalResult CPULowering::lowerParallel(ForOp loop) {
  FailureOr<Values> bounds = emitBounds(loop);
  if (failed(bounds))
    return failure();
  Value from = (*bounds)[0], step = (*bounds)[2];
  Value count = emitIntegerOp(b, Opcode::CeilDiv, /*isSigned=*/true,
                              {b.make<LLVM::SubOp>((*bounds)[1], from), step});

  Type pointer = b.getPointerType(), i64 = b.getI64Type(),
       nothing = b.getType<LLVM::LLVMVoidType>();
  auto type =
      LLVM::LLVMFunctionType::get(nothing, {pointer, pointer, i64, i64});
  LLVM::LLVMFuncOp body =
      addFunction((kernelFunction.getName() + ".loop").str(), type,
                  LLVM::Linkage::Internal);
  {
    OpBuilder::InsertionGuard guard(b);
    llvm::SaveAndRestore inner(function, body);
    beginFunction(type.getParams());
    auto emitIteration = [&](Value number) {
      Value counter =
          b.make<LLVM::AddOp>(from, b.make<LLVM::MulOp>(number, step));
      return LogicalResult(lowerBlock(loop.getBody().front(), counter));
    };
    if (failed(emitCounted(body.getBody().getArgument(2),
                           body.getBody().getArgument(3), emitIteration)))
      return failure();
    LLVM::ReturnOp::create(b, ValueRange());
    eraseDeadOps(body);
  }

  Value captures = capture(body);
  Values operands = {
      getMember(offsetof(Invocation, runLoop), pointer),
      function.getBody().getArgument(1),
      b.make<LLVM::AddressOfOp>(body),
      captures,
      count,
      b.integer(i64, loop.getHint()->getCount()),
      b.make<LLVM::AddressOfOp>(addArray(Space::Global, sizeof(Pace)))};
  LLVM::CallOp::create(
      b,
      LLVM::LLVMFunctionType::get(
          nothing,
          llvm::to_vector(ValueRange(operands).drop_front().getTypes())),
      operands);
  return success();
}

} // namespace tile
