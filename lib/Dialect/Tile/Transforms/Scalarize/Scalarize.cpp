// --tile-scalarize: the walk over a kernel, and the ops that work lane by lane.

#include "Scalarizer.h"

#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::scalar {

Scalarizer::Scalarizer(KernelOp kernel)
    : kernel(kernel), facts(kernel),
      builder(kernel.getLoc(), kernel.getContext()),
      old(kernel.getBody().front()), entry(kernel.getBody().emplaceBlock()),
      scalars(builder, facts, entry, [this](Value value) {
        auto found = lists.find(value);
        return found == lists.end() ? value : found->second.front();
      }) {}

void Scalarizer::run() {
  for (BlockArgument argument : old.getArguments())
    lists[argument] = {
        entry.addArgument(argument.getType(), argument.getLoc())};
  rewriteBlock(old, entry);
  old.dropAllReferences();
  old.erase();
  eraseDeadOps(kernel);
}

/// Lane `flat` of a tile, or the number that stands for every lane.
Value Scalarizer::getLane(Value value, int64_t flat) {
  const Values &list = lists.at(value);
  return list[isa<TileType>(value.getType()) ? flat : 0];
}

Values Scalarizer::getOperandLanes(Operation *op, int64_t flat) {
  return llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return getLane(operand, flat); });
}

Values Scalarizer::flatten(ValueRange values) {
  Values flat;
  for (Value value : values)
    flat.append(lists.at(value));
  return flat;
}

SmallVector<Type> Scalarizer::flatten(TypeRange types) {
  SmallVector<Type> flat;
  for (Type type : types)
    if (isa<TileType>(type))
      flat.append(count(type), getElementType(type));
    else
      flat.push_back(type);
  return flat;
}

void Scalarizer::define(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    size_t size = isa<TileType>(value.getType()) ? count(value.getType()) : 1;
    lists[value] = flat.take_front(size);
    flat = flat.drop_front(size);
  }
}

void Scalarizer::defineLanes(Value value,
                             function_ref<Value(int64_t)> getLane) {
  Values list = llvm::map_to_vector(llvm::seq(count(value.getType())), getLane);
  lists[value] = std::move(list);
}

/// The op's expressions, simplified once for all of its lanes.
SmallVector<Expr> Scalarizer::getExprs(IndexedOpInterface op) {
  facts.setAxes(op.getLaneType() ? getShape(op.getLaneType())
                                 : ArrayRef<Expr>());
  SmallVector<Expr> exprs = facts.importExprs(op);
  for (Expr &expr : exprs)
    expr = facts.simplify(expr);
  return exprs;
}

Expr Scalarizer::atLane(Expr expr, Type type, int64_t flat) {
  Point point = toPoint(flat, getLanes(type));
  return facts.simplify(expr.substitute([&](Expr atom) -> Expr {
    if (atom.is(ExprKind::Axis))
      return builder.expr(point[atom.getValue()]);
    if (atom.is(ExprKind::Variable) && facts.variesByLane(atom))
      return facts.getVariable(getLane(facts.getValue(atom), flat));
    return {};
  }));
}

Value Scalarizer::emitConditions(ArrayRef<Expr> conditions, Type type,
                                 int64_t flat) {
  Value all = scalars.emitCondition(builder.expr(0));
  for (Expr condition : conditions)
    all = scalars.apply(Opcode::And,
                        {all, scalars.emitCondition(facts.simplifyCondition(
                                  atLane(condition, type, flat)))});
  return all;
}

void Scalarizer::rewriteEffect(EffectOpInterface op) {
  auto isAlways = [&](Value value, int64_t flat, bool truth) {
    TypedAttr known = value ? getConstant(getLane(value, flat)) : TypedAttr();
    return known && bool(toBits(known)) == truth;
  };
  auto check = dyn_cast<AssertOp>(*op);
  for (int64_t flat : llvm::seq(count(op.getLaneType())))
    if (!isAlways(op.getMask(), flat, false) &&
        !(check && isAlways(check.getCondition(), flat, true)))
      builder.clone(*op)->setOperands(getOperandLanes(op, flat));
}

void Scalarizer::rewriteStatement(Operation *op) {
  Operation *made = nullptr;
  if (auto loop = dyn_cast<ForOp>(op)) {
    Indexing bounds;
    for (Expr bound : getExprs(loop))
      bounds.exprs.push_back(
          bound.asConstant() ? bound
                             : bounds.getVariable(scalars.emitIndex(bound)));
    made = ForOp::create(builder, bounds.exprs, bounds.indices,
                         flatten(loop.getInits()));
    cast<ForOp>(made).setHintAttr(loop.getHintAttr());
  } else if (isa<WhileOp>(op)) {
    made = WhileOp::create(builder, flatten(op->getOperands()));
  } else {
    made = IfOp::create(builder, flatten(op->getResultTypes()),
                        getLane(op->getOperand(0), 0));
  }
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), made->getRegions())) {
    define(from.getArguments(), to.getArguments());
    rewriteBlock(from.front(), to.front());
  }
  define(op->getResults(), made->getResults());
}

void Scalarizer::rewriteWithLists(Operation *op) {
  Operation *made = builder.create(
      op->getLoc(), op->getName().getIdentifier(), flatten(op->getOperands()),
      flatten(op->getResultTypes()), op->getAttrs());
  define(op->getResults(), made->getResults());
}

/// Any other op runs once for each lane, or just once if it has no tile.
void Scalarizer::rewriteOther(Operation *op) {
  auto emit = [&](ValueRange operands) {
    Operation *made = builder.clone(*op);
    made->setOperands(operands);
    return made;
  };
  if (!op->getNumResults() || !isa<TileType>(op->getResult(0).getType()))
    return define(op->getResults(),
                  emit(flatten(op->getOperands()))->getResults());
  SmallVector<Operation *> copies = llvm::map_to_vector(
      llvm::seq(count(op->getResult(0).getType())),
      [&](int64_t flat) { return emit(getOperandLanes(op, flat)); });
  for (OpResult result : op->getResults())
    defineLanes(result, [&](int64_t flat) {
      Value lane = copies[flat]->getResult(result.getResultNumber());
      lane.setType(getElementType(lane.getType()));
      return lane;
    });
}

void Scalarizer::rewrite(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](ConstantOp constant) {
        defineLanes(constant, [&](int64_t) {
          return scalars.constant(constant.getValue());
        });
      })
      .Case<ElementwiseOpInterface, CastOp, BitcastOp>([&](Operation *) {
        defineLanes(op->getResult(0), [&](int64_t flat) {
          return scalars.copy(op, getOperandLanes(op, flat));
        });
      })
      .Case([&](IndexOp index) {
        Expr expr = getExprs(index).front();
        defineLanes(index, [&](int64_t flat) {
          return scalars.cast(
              scalars.emitIndex(atLane(expr, index.getType(), flat)),
              builder.getIndexType());
        });
      })
      .Case([&](TestOp test) {
        SmallVector<Expr> conditions = getExprs(test);
        defineLanes(test, [&](int64_t flat) {
          return emitConditions(conditions, test.getType(), flat);
        });
      })
      .Case([&](AdvanceOp advance) {
        Value moved = scalars.emitAdvance(getLane(advance.getPointer(), 0),
                                          getExprs(advance).front(), true);
        // An advance by 0 gives its operand, whose type may say more.
        if (moved.getType() != advance.getType())
          moved = AlignOp::create(builder, advance.getType(), moved);
        define(advance.getResult(), moved);
      })
      .Case([&](BroadcastOp broadcast) {
        Point from = getLanes(broadcast.getInput().getType()),
              to = getLanes(broadcast.getType());
        Point axes = broadcast.getResultAxes();
        defineLanes(broadcast, [&](int64_t flat) {
          return getLane(broadcast.getInput(),
                         toFlat(project(toPoint(flat, to), axes), from));
        });
      })
      .Case([&](PackOp pack) {
        define(pack.getResult(), flatten(pack.getElements()));
      })
      .Case([&](ExtractOp extract) {
        define(extract.getResult(),
               getLane(extract.getInput(), extract.getFlatPosition()));
      })
      .Case<ReadOp, WriteOp, AtomicOp>(
          [&](auto access) { rewriteAccess(access); })
      .Case([&](EffectOpInterface effect) { rewriteEffect(effect); })
      .Case([&](ReduceOp reduce) { rewriteReduce(reduce); })
      .Case([&](ScanOp scan) { rewriteScan(scan); })
      .Case([&](DotOp dot) { rewriteDot(dot); })
      .Case([&](GatherOp gather) { rewriteGather(gather); })
      .Case<ForOp, WhileOp, IfOp>([&](Operation *) { rewriteStatement(op); })
      .Default([&](Operation *) {
        op->hasTrait<TakesLaneLists>() ? rewriteWithLists(op)
                                       : rewriteOther(op);
      });
}

void Scalarizer::rewriteBlock(Block &from, Block &to) {
  ScalarBuilder::Scope scope(scalars);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&to);
  for (Operation &op : from) {
    builder.setLoc(op.getLoc());
    rewrite(&op);
  }
}

} // namespace tile::scalar

namespace tile {

#define GEN_PASS_DEF_SCALARIZEPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"

namespace {
struct ScalarizePass : KernelPass<impl::ScalarizePassBase<ScalarizePass>> {
  std::optional<Stage> getNeededStage() const override { return Stage::Masked; }

  LogicalResult runOnKernel(KernelOp kernel) override {
    if (!kernel.isThreadLevel())
      return success();
    if (failed(scalar::checkLimits(kernel)))
      return failure();
    scalar::Scalarizer(kernel).run();
    return success();
  }
};
} // namespace

} // namespace tile
