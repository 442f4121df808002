// The tile_npu dialect, its buffers and its flags.

#include "OpSupport.h"

#include "tile/Support/Number.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "tile/Dialect/TileNPU/IR/Dialect.cpp.inc"
#include "tile/Dialect/TileNPU/IR/Enums.cpp.inc"
#include "tile/Dialect/TileNPU/IR/Interfaces.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/TileNPU/IR/Types.cpp.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileNPU/IR/Ops.cpp.inc"

namespace tile::npu {

void TileNPUDialect::initialize() {
  addTypes<BufferType>();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileNPU/IR/Ops.cpp.inc"
      >();
}

LogicalResult TileNPUDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute entry) {
  StringRef name = entry.getName();
  Attribute value = entry.getValue();
  auto expect = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return op->emitOpError() << "expected '" << name << "' to be " << what;
  };
  Builder builder(getContext());
  if (name == SynchronizedAttrName)
    return expect(isa<KernelOp>(op) && isa<UnitAttr>(value),
                  "a unit, on a kernel");
  if (name == StagesAttrName)
    return expect(isa<KernelOp>(op) && (value == builder.getI64IntegerAttr(1) ||
                                        value == builder.getI64IntegerAttr(2)),
                  "1 or 2, on a kernel");
  if (name == NextTurnAttrName)
    return expect(isa<IfOp>(op) && isa<ForOp>(op->getParentOp()) &&
                      isa<UnitAttr>(value),
                  "a unit, on a 'tile.if' directly in a 'tile.for'");
  return op->emitOpError() << "has the unknown attribute '" << name << "'";
}

Cores Cores::of(KernelOp kernel) {
  Cores cores;
  auto add = [&](Pipe pipe) {
    (isOnCube(pipe) ? cores.cube : cores.vector) = true;
  };
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](Instruction instruction) {
          if (!isa<GetOp>(op) || getBuffer(instruction.getPlaces().front()))
            add(instruction.getPipe());
        })
        .Case<SetFlagOp, WaitFlagOp>([&](auto flag) {
          add(flag.getSource());
          add(flag.getTarget());
        });
  });
  cores.vector |= !cores.cube;
  return cores;
}

bool isLowered(KernelOp kernel) {
  return kernel->hasAttr(TileNPUDialect::SynchronizedAttrName) ||
         kernel
             .walk([](Operation *op) {
               return WalkResult(
                   success(!isa_and_present<TileNPUDialect>(op->getDialect())));
             })
             .wasInterrupted();
}

DenseSet<Value> findWrittenRoots(KernelOp kernel) {
  DenseSet<Value> roots;
  kernel.walk([&](Operation *op) {
    if (isa<CopyOutOp, FixpipeOp>(op))
      roots.insert(getRoot(op->getOperand(0)));
  });
  return roots;
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

LogicalResult BufferType::verify(EmitErrorFn emitError, Level level,
                                 int64_t size, Type element) {
  if (level == Level::GM)
    return emitError() << "expected a buffer on chip; a pointer stands for "
                          "global memory";
  if (!isNumber(element) || NumberFormat::of(element).isPacked())
    return emitError() << "expected numbers of whole bytes, found " << element;
  if (size < 0 || size > INT32_MAX)
    return emitError() << "expected from 0 to " << INT32_MAX
                       << " elements, found " << size;
  return success();
}

int64_t BufferType::getBytes() const {
  return getSize() * NumberFormat::of(getElementType()).getBytes();
}

Level getLevel(Value place) {
  auto buffer = dyn_cast<BufferType>(place.getType());
  return buffer ? buffer.getLevel() : Level::GM;
}

Type getNumberType(Value place) {
  auto buffer = dyn_cast<BufferType>(place.getType());
  return buffer ? buffer.getElementType() : getElementType(place.getType());
}

int64_t getNumberBytes(Value place) {
  return NumberFormat::of(getNumberType(place)).getBytes();
}

BufferOp getBuffer(Value place) {
  while (auto reinterpret = place.getDefiningOp<ReinterpretOp>())
    place = reinterpret.getSource();
  return place.getDefiningOp<BufferOp>();
}

void BufferOp::getAsmResultNames(OpAsmSetValueNameFn set) {
  set(getResult(), stringifyLevel(getType().getLevel()));
}

LogicalResult BufferOp::verify() {
  if (!getAt())
    return success();
  Level level = getType().getLevel();
  auto [bytes, alignment] = NPUDescription::of(*this).memories[unsigned(level)];
  int64_t at = getAtAttr().getInt();
  if (at % alignment)
    return emitOpError() << "is misaligned: expected an address in "
                         << stringifyLevel(level) << " to be a multiple of "
                         << alignment << ", found " << at;
  if (at < 0 || at > bytes - getType().getBytes())
    return emitOpError() << "overflows " << stringifyLevel(level) << " of "
                         << bytes << " bytes: it has " << getType().getBytes()
                         << " at " << at;
  return success();
}

static BufferType reinterpret(BufferType source, Type element) {
  return BufferType::get(
      source.getContext(), source.getLevel(),
      source.getBytes() / NumberFormat::of(element).getBytes(), element);
}

void ReinterpretOp::build(OpBuilder &builder, OperationState &state,
                          Value source, Type element) {
  build(builder, state,
        reinterpret(cast<BufferType>(source.getType()), element), source);
}

LogicalResult ReinterpretOp::verify() {
  BufferType source = getSource().getType(), result = getType();
  if (result.getLevel() != source.getLevel() ||
      result.getSize() != source.getBytes() / getNumberBytes(getResult()))
    return emitOpError() << "expected the " << source.getBytes() << " bytes of "
                         << source << ", found " << result;
  return success();
}

//===----------------------------------------------------------------------===//
// Flags and barriers
//===----------------------------------------------------------------------===//

int64_t countFlags(Operation *op, Pipe source, Pipe target) {
  const NPUDescription &machine = NPUDescription::of(op);
  if (isOnCube(source) == isOnCube(target))
    return source == target || source == Pipe::CubeS || target == Pipe::CubeS
               ? 0
               : machine.flagIds;
  return isScalar(target) && llvm::is_contained(GlobalPipes, source)
             ? machine.crossFlagIds
             : 0;
}

template <typename Op>
static LogicalResult verifyFlag(Op op) {
  int64_t count = countFlags(op, op.getSource(), op.getTarget()),
          id = op.getIdAttr().getInt();
  if (!count)
    return op.emitOpError()
           << "expected two pipes that have flags; there is none from "
           << stringifyPipe(op.getSource()) << " to "
           << stringifyPipe(op.getTarget());
  if (id < 0 || id >= count)
    return op.emitOpError()
           << "expected an id from 0 to " << count - 1 << ", found " << id;
  return success();
}

LogicalResult SetFlagOp::verify() { return verifyFlag(*this); }
LogicalResult WaitFlagOp::verify() { return verifyFlag(*this); }

LogicalResult BarrierOp::verify() {
  if (isScalar(getPipe()))
    return emitOpError("cannot order a scalar pipe, which runs in order");
  return success();
}

} // namespace tile::npu
