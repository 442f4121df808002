// Emits a scalar thread-level kernel as a function of the LLVM dialect, in one
// walk. This part knows no target; a subclass supplies what differs.

#pragma once

#include "LLVMBuilder.h"

#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Runtime/Plan.h"

namespace tile {

/// The error for an op that an earlier pass should have removed.
InFlightDiagnostic emitUnlowered(Operation *op);
/// The error for an op that no pass can help. The caller adds the reason.
InFlightDiagnostic emitUnsupported(Operation *op);

/// Whether `type` points to packed numbers. Such a pointer becomes an i64, the
/// address of a bit.
bool isPackedPointer(Type type);

class KernelLowering {
public:
  virtual ~KernelLowering() = default;

  /// Gives the function its body and its parameters.
  LogicalResult run();
  ArrayRef<runtime::MachineParameter> getParameters() const {
    return parameters;
  }

protected:
  using Values = SmallVector<Value, 4>;

  /// What one read or write moves: `count` words, aligned to their total size.
  /// Elements under 32 bits share words, so a tile is a few whole registers.
  struct Access {
    Value pointer;
    int64_t byteOffset;
    Space space;
    IntegerType word;
    unsigned count;

    unsigned getBytes() const { return count * word.getWidth() / 8; }
  };

  /// `function` is empty.
  KernelLowering(KernelOp kernel, LLVM::LLVMFuncOp function);

  virtual unsigned getAddressSpace(Space space) = 0;
  /// As an i64.
  virtual Value emitBuiltin(BuiltinSymbol symbol) = 0;
  /// `op`'s opcode is a math function or the remainder, on f32 or f64.
  virtual Value emitMath(Operation *op, Opcode opcode,
                         ArrayRef<Value> operands) = 0;
  /// A cast to or from a narrow float that the target's description admits.
  virtual Value emitNarrowCast(Value value, NumberFormat from,
                               NumberFormat to) = 0;
  /// Takes shared buffers, and each op that this class does not know.
  virtual LogicalResult lowerForTarget(Operation *op) = 0;
  /// By default these branch around the access.
  virtual Values emitMaskedLoad(const Access &access, Value mask,
                                ArrayRef<Value> other);
  virtual void emitMaskedStore(const Access &access, Value mask,
                               ArrayRef<Value> words);

  /// The type of a number or pointer.
  Type convert(Type type);
  Value lookup(Value value);
  Values lookup(ValueRange values);
  LogicalResult define(ValueRange results, ValueRange values);
  Value getParameter(runtime::MachineParameter::Kind kind, unsigned index);

  // ControlFlow.cpp
  Block *addBlock(TypeRange arguments = {});
  void continueIn(Block *block);
  /// Gives what `body` gives if `condition` holds or is null, and otherwise
  /// `other`.
  Values emitGuarded(Value condition, ArrayRef<Value> other,
                     function_ref<Values()> body);

  // PackedAccesses.cpp
  Value advancePacked(Value address, Value count, Type element);

  KernelOp kernel;
  LLVM::LLVMFuncOp function;
  LLVMBuilder b;

private:
  /// Gives the values that the block yields.
  FailureOr<Values> lowerBlock(Block &block, ValueRange arguments);
  LogicalResult lowerOp(Operation *op);
  LogicalResult lower(ElementwiseOpInterface op);
  LogicalResult lower(CastOp op);
  LogicalResult lower(BitcastOp op);
  LogicalResult lower(IndexOp op);
  Value emitConstant(ConstantOp op);
  /// An expression that is a constant or one operand; otherwise null.
  Value emitIndex(Expr expr, ValueRange indices);

  // ControlFlow.cpp
  LogicalResult lower(ForOp op);
  LogicalResult lower(WhileOp op);
  LogicalResult lower(IfOp op);

  // Accesses.cpp
  LogicalResult lower(ConstantOp op);
  LogicalResult lower(DeclareOp op);
  LogicalResult lower(AddressOp op);
  LogicalResult lower(ReinterpretOp op);
  /// An LLVM pointer or a byte's address, as a value of `type`.
  Value toPointer(Value address, Type type);
  LogicalResult lower(AdvanceOp op);
  LogicalResult lower(ReadOp op);
  LogicalResult lower(WriteOp op);
  LogicalResult lower(PackOp op);
  LogicalResult lower(ExtractOp op);
  template <typename Op>
  FailureOr<Access> getAccess(Op op);
  Values emitLoad(const Access &access);
  void emitStore(const Access &access, ArrayRef<Value> words);
  Values pack(ArrayRef<Value> elements, Type lanes);
  Value unpack(ArrayRef<Value> words, Type lanes, unsigned position);
  /// The words of a tile, or of a number in each of `lanes`.
  Values getWords(Value value, Type lanes);
  /// The f32 equal to `value`, if that is a bf16 of a tile; otherwise null.
  Value widenInWord(Value value);

  // PackedAccesses.cpp
  /// Stores `words`; or, if there are none, loads them.
  Values emitPacked(const Access &access, Type lanes, ArrayRef<Value> words);

  llvm::MapVector<Expr, SymbolSource> symbols;
  /// One for each argument of the entry block.
  SmallVector<runtime::MachineParameter> parameters;
  /// Numbers and pointers. A view maps to its address.
  DenseMap<Value, Value> scalars;
  DenseMap<Value, Values> tiles;
};

} // namespace tile
