// Kernels, functions, host functions, calls and launches.

#include "OpSupport.h"

#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Support/Limits.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/StringSet.h"

namespace tile {

static LogicalResult verifyDimensions(Operation *op, size_t count,
                                      StringRef what) {
  if (count <= 3)
    return success();
  return op->emitOpError() << "expected at most 3 sizes after '" << what
                           << "', found " << count;
}

static bool isParameter(Type type, bool isEntry) {
  if (auto view = dyn_cast<ViewType>(type))
    return !isEntry || view.getNumLevels() == 1;
  if (auto pointer = dyn_cast<PointerType>(type))
    return !isEntry || pointer.getSpace() == Space::Global;
  return isNumber(type) || (!isEntry && isa<TileType>(type));
}

static LogicalResult verifySignature(SignatureOpInterface function) {
  // MLIR prints an empty symbol as text that it cannot read.
  if (function.getSymName().empty())
    return function->emitOpError("needs a name");
  FunctionType type = function.getFunctionType();
  if (function.getArgNames().size() != type.getNumInputs())
    return function->emitOpError("needs one name for each argument");
  bool isEntry = !isa<FuncOp>(function);
  llvm::StringSet<> names;
  for (auto [position, input] : llvm::enumerate(type.getInputs())) {
    StringRef name = function.getArgName(position);
    if (!isValidName(name) || !names.insert(name).second)
      return function->emitOpError()
             << "cannot name an argument '" << name << "'";
    if (auto view = dyn_cast<ViewType>(input);
        view && view.getLevel(0).size() > limits::Rank)
      return function->emitOpError()
             << "cannot take '" << name << "': rank " << view.getLevel(0).size()
             << " is past the limit of " << limits::Rank;
    if (!isParameter(input, isEntry))
      return function->emitOpError()
             << "expected argument '" << name << "' to be a number, "
             << (isEntry ? "a global pointer or a view of one level"
                         : "a tile, a pointer or a view")
             << ", found " << quote(input)
             << (input.isSignedInteger() ? "; iN is the signed integer type"
                                         : "");
  }
  if (isEntry && type.getNumResults())
    return function->emitOpError("cannot have results");
  Block &body = function.getBody().front();
  if (body.empty() || !isa<ReturnOp>(body.back()))
    return function->emitOpError("needs its body to end in tile.return");
  return verifyDimensions(function, toExprs(function.getGridAttr()).size(),
                          "grid");
}

LogicalResult KernelOp::verify() {
  ArrayRef<int64_t> threads = getThreads().value_or(ArrayRef<int64_t>());
  if (failed(verifyDimensions(*this, threads.size(), "threads")))
    return failure();
  auto isOutside = [](int64_t count) { return count < 1 || count > 1024; };
  if (llvm::any_of(threads, isOutside) || isOutside(llvm::product_of(threads)))
    return emitOpError("needs from 1 to 1024 threads");
  if (getWarps() && (isThreadLevel() || !llvm::isPowerOf2_64(*getWarps()) ||
                     *getWarps() > 32))
    return emitOpError(
        "takes 'warps' only at block level: a power of two up to 32");
  if (getCluster() &&
      (!llvm::isPowerOf2_64(*getCluster()) || *getCluster() > 16))
    return emitOpError("takes a power of two up to 16 after 'cluster'");
  if (getElements() &&
      (isThreadLevel() || !llvm::isPowerOf2_64(*getElements()) ||
       *getElements() > 1 << 20))
    return emitOpError(
        "takes 'elements' only at block level: a power of two up to 2^20");
  if (SmallVector<Expr> grid = toExprs(getGridAttr());
      getSteps() &&
      (grid.size() != 2 || !grid[1].is(int64_t(getSteps()->size()))))
    return emitOpError("takes 'steps' only with a grid of two axes, the second "
                       "of which counts them");
  if (getExample() && !llvm::all_of(*getExample(), [](NamedAttribute entry) {
        auto value = dyn_cast<IntegerAttr>(entry.getValue());
        return value && value.getType().isSignlessInteger(64);
      }))
    return emitOpError("needs 64-bit integers in its example");
  for (StringRef name : {ReadOnceAttrName, ReadLinesAttrName})
    if (Attribute attr = (*this)->getAttr(name)) {
      auto numbers = dyn_cast<DenseI64ArrayAttr>(attr);
      if (!numbers || llvm::any_of(numbers.asArrayRef(), [&](uint64_t number) {
            return number >= getBody().getNumArguments();
          }))
        return emitOpError() << "needs an array<i64> of argument numbers in '"
                             << name << "', found " << attr;
    }
  if (Attribute attr = (*this)->getAttr(CapacityAttrName))
    if (auto lanes = dyn_cast<IntegerAttr>(attr);
        !lanes || !lanes.getType().isSignlessInteger(64) ||
        lanes.getInt() < 16 || lanes.getInt() > 1 << 20)
      return emitOpError("takes a 'capacity' from 16 to 2^20");
  return verifySignature(*this);
}

void KernelOp::addFact(Expr condition) {
  SmallVector<Expr> facts = toExprs(getFactsAttr());
  if (condition.asConstant() >= 0 || llvm::is_contained(facts, condition))
    return;
  // A tighter bound takes the place of looser ones.
  llvm::erase_if(facts,
                 [&](Expr old) { return (old - condition).asConstant() > 0; });
  facts.push_back(condition);
  setFactsAttr(toArrayAttr(getContext(), facts));
}

LogicalResult FuncOp::verify() { return verifySignature(*this); }

LogicalResult HostOp::verify() {
  if (getMeta() || getGrid())
    return emitOpError("has neither meta symbols nor a grid");
  for (Operation &op : getBody().front())
    if (!isa<LaunchOp, ConstantOp, IndexOp, ReturnOp>(op) ||
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<TileType>) ||
        (isa<IndexOp>(op) && op.getNumOperands()))
      return op.emitOpError("cannot be in a host function, which holds only "
                            "launches, constants and indices of symbols");
  return verifySignature(*this);
}

LogicalResult ReturnOp::verify() {
  Operation *parent = (*this)->getParentOp();
  while (isa_and_present<IfOp, LetOp, ForOp, ForTasksOp, WhileOp>(parent))
    parent = parent->getParentOp();
  auto function = dyn_cast_if_present<SignatureOpInterface>(parent);
  if (!function)
    return emitOpError("is not inside a kernel or function");
  return verifyOperandTypes(*this, function.getFunctionType().getResults());
}

/// Checks all but the sizes of views, which the launch checks.
static LogicalResult verifyArguments(Operation *op,
                                     SignatureOpInterface callee) {
  ArrayRef<Type> parameters = callee.getFunctionType().getInputs();
  auto note = [&](InFlightDiagnostic error) {
    error.attachNote(callee.getLoc()) << "declared here";
    return error;
  };
  if (parameters.size() != op->getNumOperands())
    return note(op->emitOpError()
                << "expected " << parameters.size() << " arguments, found "
                << op->getNumOperands());
  SymbolMap sizes = bindSizes(callee, op->getOperandTypes());
  for (const auto &[position, expected, found] :
       llvm::enumerate(parameters, op->getOperandTypes())) {
    // A launch checks the alignment too.
    if (isa<LaunchOp>(op) && isa<PointerType>(expected) &&
        isa<ViewType, PointerType>(found) &&
        getElementType(expected) == getElementType(found))
      continue;
    auto formal = dyn_cast<ViewType>(expected),
         actual = dyn_cast<ViewType>(found);
    if (formal && actual ? formal.getElementType() != actual.getElementType() ||
                               formal.getLevelRanks() != actual.getLevelRanks()
                         : replaceSymbols(expected, sizes) != found)
      return note(op->emitOpError()
                  << "expected argument '" << callee.getArgName(position)
                  << "' to be " << quote(expected) << ", found "
                  << quote(found));
  }
  return success();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "there is no tile.func named " << getCalleeAttr();
  if (failed(verifyArguments(*this, callee)))
    return failure();
  SymbolMap sizes = bindSizes(callee, getOperandTypes());
  SmallVector<Type> expected =
      llvm::map_to_vector(callee.getResultTypes(), [&](Type type) {
        return replaceSymbols(type, sizes);
      });
  return verifyResults(*this, expected);
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError() << "there is no tile.kernel named " << getKernelAttr();
  for (auto [what, sizes] : {std::pair("grid", getGridAttr()),
                             std::pair("cluster", getClusterAttr()),
                             std::pair("block", getBlockAttr())})
    if (failed(verifyDimensions(*this, toExprs(sizes).size(), what)))
      return failure();
  bool needsBlock = kernel.isThreadLevel() && kernel.getThreads()->empty();
  if (needsBlock != getBlock().has_value())
    return emitOpError() << (needsBlock ? "needs a 'block', as "
                                        : "takes no 'block', as ")
                         << getKernelAttr()
                         << (needsBlock ? " states no threads"
                                        : " has its own");
  if (kernel.getGrid() && getGrid())
    return emitOpError() << "takes no 'grid', as " << getKernelAttr()
                         << " has its own";
  return verifyArguments(*this, kernel);
}

void TileDialect::addFunctionOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/FunctionOps.cpp.inc"
      >();
}

} // namespace tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/FunctionOps.cpp.inc"
