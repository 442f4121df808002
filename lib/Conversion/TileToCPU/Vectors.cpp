// The tiles that --tile-vectorize leaves, as LLVM's vectors.

#include "CPULowering.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

Value CPULowering::mapLanes(ArrayRef<Value> vectors,
                            function_ref<Value(ArrayRef<Value>)> emit) {
  auto type = cast<VectorType>(vectors.front().getType());
  Value results = emitAlloca(type, /*alignment=*/64);
  Type i64 = b.getI64Type();
  (void)emitCounted(
      b.integer(i64, 0), b.integer(i64, type.getNumElements()),
      [&](Value lane) {
        Value result = emit(llvm::map_to_vector(vectors, [&](Value vector) {
          return b.make<LLVM::ExtractElementOp>(vector, lane);
        }));
        LLVM::StoreOp::create(b, result,
                              b.make<LLVM::GEPOp>(results.getType(),
                                                  result.getType(), results,
                                                  ValueRange(lane)));
        return success();
      });
  return b.make<LLVM::LoadOp>(type, results, /*alignment=*/64U);
}

/// Each step combines two halves.
LogicalResult CPULowering::lowerReduce(ReduceOp op) {
  NumberFormat format = NumberFormat::of(op.getType());
  if (isa<TileType>(op.getType()) || op.getMask() ||
      op.getInput().getType().getElementType() != op.getType() ||
      (format.isFloat() && !op.getType().isF32() && !op.getType().isF64()))
    return emitUnlowered(op);
  Value vector = lookup(op.getInput());
  for (auto half = int32_t(*countLanes(op.getInput().getType()) / 2); half;
       half /= 2) {
    Values halves =
        llvm::map_to_vector<4>(ArrayRef{0, half}, [&](int32_t first) {
          return b.make<LLVM::ShuffleVectorOp>(
              vector, vector, llvm::to_vector(llvm::seq(first, first + half)));
        });
    vector = format.isFloat()
                 ? emitFloatOp(b, op.getOpcode(), halves)
                 : emitIntegerOp(b, op.getOpcode(), format.isSigned(), halves);
  }
  return define(op.getResult(),
                b.make<LLVM::ExtractElementOp>(vector, b.i32(0)));
}

/// Only one with constant indices, which is a shuffle of the vector.
LogicalResult CPULowering::lowerGather(GatherOp op) {
  SmallVector<Expr> exprs = op.getExprList();
  if (op.getType() != op.getInput().getType() || !op.getIndices().empty() ||
      llvm::any_of(exprs, [](Expr e) { return e.contains(ExprKind::Symbol); }))
    return emitUnlowered(op);
  GatherOp::requireInside(exprs, getShape(op.getType()));
  auto count = int32_t(*countLanes(op.getType()));
  auto picks = llvm::map_to_vector(llvm::seq(count), [&](int32_t lane) {
    auto evaluate = [&](Expr expr) {
      return expr.evaluate([&](Expr) { return lane; });
    };
    return llvm::all_of(
               llvm::drop_begin(exprs),
               [&](Expr condition) { return evaluate(condition) >= 0; })
               ? int32_t(evaluate(exprs.front()))
               : count + lane;
  });
  Value input = lookup(op.getInput());
  Value other = op.getOther() ? lookupLanes(op.getOther(), op.getType())
                              : b.make<LLVM::ZeroOp>(input.getType());
  return define(op.getResult(),
                b.make<LLVM::ShuffleVectorOp>(input, other, picks));
}

LogicalResult CPULowering::lowerVectorOp(Operation *op) {
  for (Type type : op->getResultTypes())
    if (auto tile = dyn_cast<TileType>(type);
        tile && (tile.getRank() > 1 || !tile.isStatic() ||
                 !llvm::isPowerOf2_64(*countLanes(tile))))
      return emitUnlowered(op);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ElementwiseOpInterface, CastOp, BitcastOp, ForOp, WhileOp, IfOp,
            AssertOp>([&](auto known) { return lower(known); })
      .Case([&](ConstantOp constant) {
        return define(
            constant.getResult(),
            b.splat(emitConstant(constant), convert(constant.getType())));
      })
      .Case([&](BroadcastOp splat) -> LogicalResult {
        if (isa<TileType>(splat.getInput().getType()))
          return emitUnlowered(op);
        return define(splat.getResult(),
                      lookupLanes(splat.getInput(), splat.getType()));
      })
      .Case([&](IndexOp index) -> LogicalResult {
        if (!index.getExpr().is(ExprKind::Axis))
          return emitUnlowered(op);
        auto lanes = llvm::to_vector(llvm::seq(*countLanes(index.getType())));
        return define(index.getResult(),
                      b.make<LLVM::ConstantOp>(convert(index.getType()),
                                               b.getI64VectorAttr(lanes)));
      })
      .Case([&](ReduceOp reduce) { return lowerReduce(reduce); })
      .Case([&](GatherOp gather) { return lowerGather(gather); })
      .Case([&](ReadOp read) { return lowerRead(read); })
      .Case([&](WriteOp write) { return lowerWrite(write); })
      .Default(emitUnknown);
}

} // namespace tile
