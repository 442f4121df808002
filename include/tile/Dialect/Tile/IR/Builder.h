// A builder for passes: it knows the types of results, and folds as it goes.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Support/Number.h"

namespace tile {

/// Index expressions with the operands that their variables stand for.
struct Indexing {
  SmallVector<Expr> exprs;
  SmallVector<Value> indices;

  static Indexing of(IndexedOpInterface op);
  /// The variable that stands for `value`, which is added if it is new.
  Expr getVariable(Value value);
  /// Removes the operands that no expression uses.
  void prune();
  void applyTo(IndexedOpInterface op);
  ArrayAttr getAttr(MLIRContext *context) const {
    return toArrayAttr(context, exprs);
  }
};

class TileBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, with its location.
  explicit TileBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Moves to just before `op`, and takes its location.
  void moveTo(Operation *op);

  Expr expr(int64_t value) { return Expr::getConstant(getContext(), value); }
  Expr axis(int64_t number) { return Expr::getAxis(getContext(), number); }

  /// A number, or a tile filled with it.
  Value constant(Type type, TypedAttr value);
  Value constant(Type type, double value);
  Value integer(Type type, int64_t value);

  /// Any elementwise op.
  Value apply(Opcode opcode, ValueRange operands);
  Value cast(Value value, Type element);
  Value bitcast(Value value, Type element);
  /// `value` as a `type`, if that is a tile and `value` a number.
  Value splat(Value value, Type type);
  /// The `and` of two masks, of which either may be null.
  Value both(Value a, Value b);

  /// `tile.index` and `tile.test` on the lanes of `like`, a number or tile.
  Value index(Indexing indexing, Type like = {});
  Value test(Indexing conditions, Type like = {});

  /// The mask and `other` may be null.
  ReadOp read(Type type, Value pointer, Indexing access, Value mask = {},
              Value other = {});
  WriteOp write(Value value, Value pointer, Indexing access, Value mask = {});
  /// Stores a number at a row-major `position` of `view`.
  void storeFlat(Value value, Value view, Value position);
  /// `tile.gather`, with the lanes of `like`.
  Value gather(Value tile, Indexing at, Type like, Value other = {});
  Value advance(Value pointer, Indexing offset);
  /// An atomic of the kind, order and scope of `like`.
  AtomicOp atomic(AtomicOpInterface like, Type type, Value value,
                  Value expected, Value pointer, Indexing access, Value mask);
  /// Lets only the lanes of `op` act where `mask`, which may be null, is true.
  void restrict(EffectOpInterface op, Value mask);

  /// A `tile.if` with no results, whose sides hold only their yields.
  IfOp branch(Value condition);
  /// A loop whose `body` gets the counter and the carried values, and returns
  /// the next ones.
  ForOp loop(Indexing bounds, ValueRange inits,
             function_ref<SmallVector<Value>(Value, ValueRange)> body);
  /// A `tile.while`, likewise.
  WhileOp loopWhile(ValueRange inits,
                    function_ref<SmallVector<Value>(ValueRange)> body);
};

/// A copy of `op`, just before it, with other result types. It takes the
/// regions; replacing and erasing `op` is left to the caller.
Operation *rebuildWithResults(Operation *op, TypeRange types);

/// Erases the ops inside `root` that have no effect and no used result.
void eraseDeadOps(Operation *root);

/// Erases all ops inside `root` in one pass. MLIR's destructors take one for
/// each level of nesting.
void eraseContents(Operation *root);

/// Folds each op inside `root` once, in order, and then erases dead ones.
void foldOps(Operation *root);

} // namespace tile
