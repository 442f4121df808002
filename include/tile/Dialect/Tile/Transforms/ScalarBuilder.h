// Emits operations on numbers, each distinct one once in its scope, and turns
// index expressions into such operations.

#pragma once

#include "tile/Analysis/Facts.h"

#include "llvm/ADT/BitVector.h"

namespace tile {

class ScalarBuilder {
  /// What an op does, as an opcode, attribute or name; its type; its operands.
  using Key = std::tuple<const void *, Type, Value, Value, Value>;

public:
  /// `getNew` gives the value that a variable of `facts` has become. Constants
  /// and symbols go to the start of `entry`.
  ScalarBuilder(TileBuilder &builder, Facts &facts, Block &entry,
                std::function<Value(Value)> getNew)
      : builder(builder), facts(facts), entry(entry),
        getNew(std::move(getNew)) {}

  /// What is emitted while one of these lives is not reused after it.
  class Scope {
  public:
    explicit Scope(ScalarBuilder &scalars)
        : scalars(scalars),
          outer(std::exchange(scalars.scope, scalars.isOpen.size())) {
      scalars.isOpen.push_back(true);
    }
    ~Scope() { scalars.isOpen.reset(std::exchange(scalars.scope, outer)); }

  private:
    ScalarBuilder &scalars;
    unsigned outer;
  };

  Value constant(TypedAttr value);
  Value apply(Opcode opcode, ArrayRef<Value> operands);
  Value cast(Value value, Type type);
  /// A copy of `op`, which has no effects and one result, on these numbers.
  Value copy(Operation *op, ArrayRef<Value> operands);

  /// Makes d0 the lanes of this vector. Without one, expressions have no axes.
  void setVector(TileType type) { vector = type; }
  /// The result is an i32 if that is allowed and enough.
  Value emitIndex(Expr expr, bool mayNarrow = true);
  Value emitCondition(Expr condition);
  Value emitAdvance(Value pointer, Expr offset, bool mayNarrow);

  /// What `make` gave for the same arguments, if that is still in scope.
  Value reuse(const void *action, Type type, ArrayRef<Value> operands,
              function_ref<Value()> make);

private:
  Value atEntry(Attribute key, function_ref<Value()> make);
  Value integer(int64_t value, Type type);
  /// Computes in `type`, wrapping.
  Value emit(Expr expr, Type type);
  Value emitAtom(Expr atom);
  /// The terms of `expr` that are worth computing before `loop`.
  Expr findSlowInvariants(Expr expr, ForOp loop);
  Value emitBefore(ForOp loop, Expr expr, Type type);

  TileBuilder &builder;
  Facts &facts;
  Block &entry;
  std::function<Value(Value)> getNew;
  TileType vector;
  /// Each value with the number of its scope. Those of closed scopes stay, as
  /// removing them would cost a cache miss each.
  DenseMap<Key, std::pair<Value, unsigned>> emitted;
  llvm::BitVector isOpen;
  unsigned scope = 0;
  DenseMap<Attribute, Value> invariants;
  Operation *lastInvariant = nullptr;
  DenseMap<std::tuple<Operation *, Expr, Type>, Value> hoisted;
};

} // namespace tile
