// Turns break, continue and early return into variables and ifs.
//
// The function and each loop that an exit leaves get a flag, `live`, that the
// exit clears, and whatever follows the exit runs only if that flag is set. So
// that no value needs to pass through those new ifs, the results of each op on
// the way become variables first.

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Support/Limits.h"

#include "mlir/IR/Remarks.h"

namespace tile {

namespace {
class ExitRemover {
public:
  explicit ExitRemover(SignatureOpInterface function)
      : function(function), builder(function.getLoc(), function->getContext()) {
  }

  LogicalResult run() {
    Block &body = function.getBody().front();
    function->walk([&](Operation *op) {
      if (isa<BreakOp, ContinueOp, ReturnOp>(op) && op != &body.back())
        mark(op);
    });
    if (failed(checkDepth(body, 0)))
      return failure();
    if (touched.empty())
      return success();

    builder.setInsertionPointToStart(&body);
    Scope scope{declareZeros(function.getFunctionType().getResults()),
                declareFlag(),
                {}};
    scopes.push_back(scope);
    rewriteBlock(body, scope.values);
    ReturnOp::create(builder, read(scope.values));
    return success();
  }

private:
  /// The function, or a loop.
  struct Scope {
    SmallVector<Value> values;
    /// Whether this iteration goes on, and whether there may be another.
    Value live, again;
  };

  void mark(Operation *exit) {
    for (Operation *op = exit->getParentOp(); op != function;
         op = op->getParentOp()) {
      touched.insert(op);
      if (isa<LoopLikeOpInterface>(op) && !isa<ContinueOp>(exit))
        stopped.insert(op);
      if (isa<LoopLikeOpInterface>(op) && !isa<ReturnOp>(exit))
        break;
      leaving.insert(op);
    }
  }

  /// What follows a statement with an exit ends up one level deeper.
  LogicalResult checkDepth(Block &block, int depth) {
    for (Operation &op : block) {
      if (leaving.contains(&op) && ++depth > limits::Nesting)
        return op.emitOpError()
               << "nests early exits past the limit of " << limits::Nesting;
      for (Region &region : op.getRegions())
        if (!region.empty() && failed(checkDepth(region.front(), depth + 1)))
          return failure();
    }
    return success();
  }

  Value flag(bool value) { return builder.integer(builder.getI1Type(), value); }
  Value declare(Value init) { return VariableOp::create(builder, init); }
  Value declareFlag() { return declare(flag(true)); }
  SmallVector<Value> declareZeros(TypeRange types) {
    return llvm::map_to_vector(types, [&](Type type) {
      return declare(isa<PointerType>(type) ? builder.cast(flag(false), type)
                                            : builder.integer(type, 0));
    });
  }
  Value read(Value variable) { return GetOp::create(builder, variable); }
  SmallVector<Value> read(ArrayRef<Value> variables) {
    return llvm::map_to_vector(variables,
                               [&](Value variable) { return read(variable); });
  }
  void assign(ValueRange variables, ValueRange values) {
    for (auto [variable, value] : llvm::zip_equal(variables, values))
      AssignOp::create(builder, variable, value);
  }

  /// Replaces a terminator by assignments. `results` take what it yields.
  void rewriteTerminator(Operation *op, ValueRange results) {
    builder.moveTo(op);
    ArrayRef<Scope> left =
        ArrayRef(scopes).take_back(isa<ReturnOp>(op)  ? scopes.size()
                                   : isa<YieldOp>(op) ? 0
                                                      : 1);
    assign(left.empty() ? results : ValueRange(left.front().values),
           op->getOperands());
    for (const Scope &scope : left) {
      assign(scope.live, flag(false));
      if (scope.again && !isa<ContinueOp>(op))
        assign(scope.again, flag(false));
    }
    op->erase();
  }

  /// Leaves `block` without a terminator, and the builder at its end.
  void rewriteBlock(Block &block, ValueRange results) {
    rewriteTerminator(block.getTerminator(), results);
    // From the back, so that each new if holds only what is already rewritten.
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
      if (leaving.contains(op) && op != &block.back())
        guardRest(op);
      rewriteStatement(op);
    }
    builder.setInsertionPointToEnd(&block);
  }

  void rewriteStatement(Operation *op) {
    if (!touched.erase(op)) {
      for (Region &region : op->getRegions())
        for (Operation &inner : llvm::make_early_inc_range(region.getOps()))
          rewriteStatement(&inner);
      return;
    }
    builder.moveTo(op);
    SmallVector<Value> variables =
        isa<LoopLikeOpInterface>(op) ? rewriteLoop(op) : rewriteBranch(op);
    builder.moveTo(op);
    op->replaceAllUsesWith(read(variables));
    leaving.erase(op);
    stopped.erase(op);
    op->erase();
  }

  void guardRest(Operation *op) {
    Block *block = op->getBlock();
    builder.setInsertionPointAfter(op);
    IfOp guard = builder.branch(read(scopes.back().live));
    Block &rest = guard.getThenRegion().front();
    rest.getOperations().splice(rest.begin(), block->getOperations(),
                                std::next(guard->getIterator()), block->end());
  }

  /// Copies an if or a let, less its results.
  SmallVector<Value> rewriteBranch(Operation *op) {
    SmallVector<Value> results = declareZeros(op->getResultTypes());
    for (Region &region : rebuildWithResults(op, {})->getRegions()) {
      rewriteBlock(region.front(), results);
      YieldOp::create(builder, ValueRange());
    }
    return results;
  }

  /// Whether a `for` that is at `counter` has another iteration.
  Value isInRange(ForOp loop, Value counter) {
    auto test = [&](int64_t direction) {
      Indexing bounds = Indexing::of(loop);
      Expr distance = loop.getTo() - bounds.getVariable(counter);
      bounds.exprs = {loop.getStep() * direction - 1, distance * direction - 1};
      return builder.test(bounds);
    };
    return builder.apply(Opcode::Or, {test(1), test(-1)});
  }

  SmallVector<Value> rewriteLoop(Operation *op) {
    auto old = cast<LoopLikeOpInterface>(op);
    auto counted = dyn_cast<ForOp>(op);
    Scope scope{llvm::map_to_vector(old.getInits(),
                                    [&](Value init) { return declare(init); }),
                declareFlag(), declareFlag()};

    // A `for` that can stop early becomes a `while` that carries its counter.
    // One that is to be unrolled in full skips its last iterations instead.
    bool stops = stopped.contains(op);
    LoopHintAttr hint = counted ? counted.getHintAttr() : nullptr;
    bool skips = stops && hint && hint.unrollsFully() &&
                 (hint.getKind() == LoopHintKind::UnrollHere ||
                  (counted.getTo() - counted.getFrom()).asConstant());
    Operation *loop = nullptr;
    if (!counted) {
      loop = WhileOp::create(builder, old.getInits().front());
    } else if (stops && !skips) {
      if (hint)
        remark::missed(op->getLoc(), remark::RemarkOpts::name("hint").category(
                                         "tile-structure"))
            << remark::reason("a loop that can stop early loses this hint");
      Value first = builder.index({{counted.getFrom()}, counted.getIndices()});
      loop = WhileOp::create(builder,
                             ValueRange{isInRange(counted, first), first});
    } else {
      loop = ForOp::create(builder, counted.getExprList(), counted.getIndices(),
                           ValueRange());
      cast<ForOp>(loop).setHintAttr(hint);
    }
    Block &body = loop->getRegion(0).front();
    Value counter = body.getArguments().back();
    builder.setInsertionPointToEnd(&body);
    assign(scope.live, skips ? read(scope.again) : flag(true));
    Operation *start = &body.back();
    SmallVector<Value> arguments = read(scope.values);
    if (counted)
      arguments.insert(arguments.begin(), counter);
    IRRewriter(builder).mergeBlocks(&op->getRegion(0).front(), &body,
                                    arguments);

    scopes.push_back(scope);
    rewriteBlock(body, scope.values);
    if (skips) {
      guardRest(start);
      builder.setInsertionPointToEnd(&body);
    }
    scopes.pop_back();

    SmallVector<Value> next;
    if (!counted) {
      next = {builder.both(read(scope.again), read(scope.values.front()))};
    } else if (isa<WhileOp>(loop)) {
      Indexing step = Indexing::of(counted);
      step.exprs = {step.getVariable(counter) + counted.getStep()};
      Value following = builder.index(step);
      next = {builder.both(read(scope.again), isInRange(counted, following)),
              following};
    }
    YieldOp::create(builder, next);
    return scope.values;
  }

  SignatureOpInterface function;
  TileBuilder builder;
  /// The ops that hold an exit; those that one leaves; the loops that one ends.
  DenseSet<Operation *> touched, leaving, stopped;
  SmallVector<Scope> scopes;
};
} // namespace

LogicalResult removeExits(SignatureOpInterface function) {
  return ExitRemover(function).run();
}

} // namespace tile
