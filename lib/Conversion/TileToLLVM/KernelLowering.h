// Emits a lowered thread-level kernel as a function of the LLVM dialect, in one
// walk. This part knows no target; a subclass supplies what differs.

#pragma once

#include "LLVMBuilder.h"

#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Target/PlanRecord.h"

namespace tile {

/// The error for an op that an earlier pass should have removed.
InFlightDiagnostic emitUnlowered(Operation *op);
/// The error for an op that no pass can help. The caller adds the reason.
InFlightDiagnostic emitUnsupported(Operation *op);

/// One of the two, for an op that no target knows.
LogicalResult emitUnknown(Operation *op);

/// Replaces each kernel by what `convert` makes of it, given an empty function
/// whose name is `getName` of the kernel's, with only letters, digits and
/// underscores. Host functions are dropped.
LogicalResult convertKernels(
    ModuleOp module, function_ref<std::string(StringRef)> getName,
    function_ref<LogicalResult(KernelOp, LLVM::LLVMFuncOp, SymbolTable &)>
        convert);

/// Whether `type` points to packed numbers. Such a pointer becomes an i64, the
/// address of a bit.
bool isPackedPointer(Type type);

class KernelLowering {
public:
  virtual ~KernelLowering() = default;

  /// Gives the function its body and its parameters.
  virtual LogicalResult run() = 0;
  const MachineNeeds &getNeeds() const { return needs; }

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
    bool isReadOnce = false;
    bool readsLines = false;

    unsigned getBytes() const { return count * word.getWidth() / 8; }
  };

  /// The most global memory that a kernel may declare.
  static constexpr uint64_t GlobalBytes = 1 << 30;

  /// `function` is empty. What it comes to refer to goes into `module`.
  KernelLowering(KernelOp kernel, LLVM::LLVMFuncOp function,
                 SymbolTable &module);

  virtual unsigned getAddressSpace(Space space) = 0;
  /// The value of the parameter that is about to join `needs`.
  virtual Value addParameter(Type type) = 0;
  /// As an i64.
  virtual Value emitBuiltin(BuiltinSymbol symbol) = 0;
  /// `op`'s opcode is a math function or the remainder, on f32 or f64.
  virtual Value emitMath(Operation *op, Opcode opcode,
                         ArrayRef<Value> operands) = 0;
  /// A cast to or from a narrow float that the target's description admits.
  virtual Value emitNarrowCast(Value value, NumberFormat from,
                               NumberFormat to) {
    llvm_unreachable("the target has no such cast");
  }
  /// Updates the integer at `address`, an i64, and gives its old value.
  virtual Value emitAtomic(AtomicOp op, Value address, Value value,
                           Value expected) = 0;
  /// The two halves of emitAtomicLoop(). Each gives the word that it found.
  virtual Value emitRelaxedLoad(AtomicOp op, Value address, Type word) = 0;
  virtual Value emitCompareAndSwap(AtomicOp op, Value address, Value guess,
                                   Value next) = 0;
  /// Puts `code` in the failure word, unless that has one.
  virtual void emitFailure(Value word, Value code) = 0;
  /// Calls printf. Each number has 64 bits.
  virtual void emitPrint(Value format, ArrayRef<Value> numbers) = 0;
  virtual LogicalResult lowerOp(Operation *op);
  /// Takes shared buffers, and each op that this class does not know.
  virtual LogicalResult lowerForTarget(Operation *op) = 0;
  /// Lets the target change where an access through `pointer` goes.
  virtual void adjustAccess(Access &access, Value pointer) {}
  /// By default these branch around the access.
  virtual Values emitMaskedLoad(const Access &access, Value mask,
                                ArrayRef<Value> other);
  virtual void emitMaskedStore(const Access &access, Value mask,
                               ArrayRef<Value> words);

  /// Emits the kernel's ops where the builder is.
  LogicalResult lowerBody();
  /// Gives the values that the block yields.
  FailureOr<Values> lowerBlock(Block &block, ValueRange arguments);
  LogicalResult lower(ElementwiseOpInterface op);
  LogicalResult lower(CastOp op);
  LogicalResult lower(BitcastOp op);
  Value emitConstant(ConstantOp op);
  /// The value of `symbol`, if the kernel's signature fixes it.
  std::optional<int64_t> getKnownValue(BuiltinSymbol symbol);

  /// The type of a number, a vector or a pointer.
  Type convert(Type type);
  Value lookup(Value value);
  /// A vector, if `lanes` is a tile.
  Value lookupLanes(Value value, Type lanes);
  /// The same, where no mask is one that is true.
  Value lookupMask(Value mask, Type lanes);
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
  /// Its start, end and step, in one type.
  FailureOr<Values> emitBounds(ForOp op);
  LogicalResult lower(ForOp op);
  LogicalResult lower(WhileOp op);
  LogicalResult lower(IfOp op);

  // Globals.cpp
  /// Fills `offsets` for the buffers of `space`, and gives their bytes, which a
  /// dynamic buffer follows.
  FailureOr<uint64_t> layOut(Space space, uint64_t limit,
                             uint64_t alignment = DeclareOp::Alignment);
  /// Declares memory in the module; with no bytes, of a size that is not known.
  LLVM::GlobalOp addArray(Space space, uint64_t bytes);
  /// Finds or declares an external function, or adds an internal one.
  LLVM::LLVMFuncOp addFunction(StringRef name, LLVM::LLVMFunctionType type,
                               LLVM::Linkage linkage = LLVM::Linkage::External);
  /// Calls the C function for `op`, with `prefix` before its name.
  Value emitLibraryCall(StringRef prefix, Operation *op, Opcode opcode,
                        ArrayRef<Value> operands);
  Value emitAlloca(Type type, unsigned alignment);
  /// The generic address of a constant C string.
  Value emitString(StringRef text);

  // Effects.cpp
  LogicalResult lower(AtomicOp op);
  LogicalResult lower(AssertOp op);
  LogicalResult lower(PrintOp op);
  /// Any atomic, by compare-and-swap of at least `leastWidth` bits.
  Value emitAtomicLoop(AtomicOp op, Value address, Value value, Value expected,
                       unsigned leastWidth);

  // PackedAccesses.cpp
  Value advancePacked(Value address, Value count, Type element);

  KernelOp kernel;
  LLVM::LLVMFuncOp function;
  SymbolTable &module;
  LLVMBuilder b;
  MachineNeeds needs;
  DenseMap<Operation *, int64_t> offsets;
  unsigned leastCounterWidth = 32;

private:
  LogicalResult lower(IndexOp op);
  /// An expression that is a constant or one operand; otherwise null.
  Value emitIndex(Expr expr, ValueRange indices);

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
  /// One for each of the parameters in `needs`.
  SmallVector<Value> parameters;
  /// The position of each of the failures in `needs`.
  llvm::StringMap<int64_t> failureNumbers;
  llvm::StringMap<LLVM::GlobalOp> strings;
  /// Numbers, vectors and pointers. A view maps to its address.
  DenseMap<Value, Value> scalars;
  DenseMap<Value, Values> tiles;
};

} // namespace tile
