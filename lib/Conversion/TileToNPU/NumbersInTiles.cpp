// Keeps computed numbers on the vector pipe, as tiles of one lane.

#include "Legalizer.h"

namespace tile::to_npu {

void keepNumbersInTiles(KernelOp kernel) {
  DenseMap<Value, Value> tiles;
  kernel.walk([&](Operation *op) {
    TileBuilder builder(op);
    auto getTile = [&](Type type) {
      return getDataType(getElementType(type), ArrayRef<int64_t>{1});
    };
    auto define = [&](Value tile) {
      Value number = builder.gather(tile, {{builder.expr(0)}, {}},
                                    op->getResult(0).getType());
      tiles[number] = tile;
      op->getResult(0).replaceAllUsesWith(number);
    };
    Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
    if (auto reduce = dyn_cast<ReduceOp>(op); reduce && type.isF32()) {
      auto kept = ReduceOp::create(builder, reduce.getCombiner(),
                                   reduce.getInput(), reduce.getAxes(), true);
      SmallVector<Expr> origin(getRank(kept.getType()), builder.expr(0));
      return define(builder.gather(kept, {origin, {}}, getTile(type)));
    }
    if (auto gather = dyn_cast<GatherOp>(op);
        gather && type.isF32() &&
        countLanes(gather.getInput().getType()) == 1 && !gather.getOther())
      return define(builder.gather(gather.getInput(), Indexing::of(gather),
                                   getTile(type)));
    // An earlier step has left such a result in a workspace.
    if (Value root = isa<ReadOp>(op) ? getRoot(op->getOperand(0)) : Value();
        root && root.getDefiningOp() && type.isF32() &&
        !kernel.isThreadLevel()) {
      Value tile = builder.clone(*op)->getResult(0);
      tile.setType(getTile(type));
      return define(tile);
    }
    if (llvm::none_of(op->getOperands(),
                      [&](Value operand) { return tiles.contains(operand); }))
      return;
    if (auto write = dyn_cast<WriteOp>(op)) {
      if (Value tile = tiles.lookup(write.getValue()); tile && !write.getMask())
        write.getValueMutable().set(tile);
    } else if (isa<BroadcastOp>(op)) {
      op->setOperand(0, tiles.at(op->getOperand(0)));
      cast<BroadcastOp>(op).removeAlongAttr();
    } else if (isa<ElementwiseOpInterface, CastOp, BitcastOp>(op)) {
      SmallVector<Value> operands = op->getOperands();
      Type lanes = isa<TileType>(type) ? type : getTile(type);
      for (Value &operand : operands)
        if (Value tile = tiles.lookup(operand))
          operand = builder.createOrFold<BroadcastOp>(
              withElementType(lanes, operand.getType()), tile,
              DenseI64ArrayAttr());
      Operation *made = lanes == type ? op : builder.clone(*op);
      made->setOperands(operands);
      made->getResult(0).setType(lanes);
      if (made != op)
        define(made->getResult(0));
    }
  });
  eraseDeadOps(kernel);
}

} // namespace tile::to_npu
