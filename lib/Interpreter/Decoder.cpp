// What the decoding of all ops shares: symbols, slots and the walk.

#include "Decoder.h"

#include "NPU/Simulator.h"

#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileCPU/IR/Ops.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile::interpreter {

int64_t Decoder::evaluate(Expr expr) const {
  return expr.evaluate([&](Expr symbol) { return symbols.at(symbol); });
}

/// A variable has the shape of its value.
static Type getHeldType(Type type) {
  auto variable = dyn_cast<VariableType>(type);
  return variable ? variable.getValueType() : type;
}

SmallVector<int64_t> Decoder::getExtents(Type type) const {
  return llvm::map_to_vector(getShape(getHeldType(type)),
                             [&](Expr extent) { return evaluate(extent); });
}

int64_t Decoder::countLanes(Type type) const {
  uint64_t count = 1;
  for (int64_t extent : getExtents(type))
    count =
        llvm::SaturatingMultiply<uint64_t>(count, std::max<int64_t>(extent, 0));
  return int64_t(std::min<uint64_t>(count, INT64_MAX));
}

Slot Decoder::allocate(uint32_t lanes) {
  Slot slot{uint32_t(machine.numCells), lanes > 1, lanes};
  machine.numCells += lanes;
  return slot;
}

Slot Decoder::define(Value value) {
  return slots[value] = allocate(countLanes(value.getType()));
}

Slot Decoder::getConstant(Bits bits) {
  return machine.constants.emplace_back(allocate(1), bits).first;
}

void Decoder::emit(Instruction::Action action) {
  machine.code.push_back({std::move(action), current});
}

void Decoder::emitCollective(Scope scope, Instruction::Collective collective) {
  machine.code.push_back(
      {[](Thread &thread) { thread.state = Thread::Waiting; }, current,
       std::move(collective), scope});
}

void Decoder::emitFault(const Twine &message) {
  emit([&machine = machine, text = message.str()](Thread &thread) {
    machine.fail(thread, {text});
  });
  isUnreachable = true;
}

Decoder::Labels &Decoder::getLabels(Operation *op) {
  std::unique_ptr<Labels> &entry = labels[op];
  if (!entry)
    entry = std::make_unique<Labels>();
  return *entry;
}

LogicalResult Decoder::checkResults(Operation *op) {
  int64_t room = Machine::MaxCells / machine.getNumThreads() - machine.numCells;
  for (Type type : op->getResultTypes()) {
    if (isa<ViewType>(type))
      continue;
    auto refuse = [&](const Twine &reason) {
      emitFault("gives " + quote(type) + reason);
      return failure();
    };
    SmallVector<int64_t> extents = getExtents(type);
    for (auto [axis, extent] : llvm::enumerate(extents)) {
      if (extent < 0)
        return refuse(", whose extent " + Twine(extent) + " is negative");
      if (extent >
          cast<TileType>(getHeldType(type)).getLanes(axis).value_or(extent))
        return refuse(", whose extent " + Twine(extent) +
                      " exceeds its padding");
    }
    int64_t lanes = countLanes(type);
    if (lanes > room)
      return refuse(", which is past the interpreter's limit of " +
                    Twine(Machine::MaxCells) + " numbers in one program");
    room -= lanes;
  }
  return success();
}

void Decoder::decode(Operation *op) {
  llvm::SaveAndRestore guard(current, op);
  if (isa<cpu::PrefetchOp>(op) || (simulator && simulator->decode(*this, op)) ||
      failed(checkResults(op)))
    return;
  for (auto family :
       {decodeElementwise, decodeCollective, decodeMemory, decodeReport,
        decodeStatement, decodeGPU, decodeCopies, decodeWgmma, decodeWarpOps})
    if (family(*this, op))
      return;
  emitError(op->getLoc()) << "the interpreter does not know '"
                          << op->getName().getStringRef() << "'";
  abandon();
}

SmallVector<Slot> Decoder::getCells(ValueRange values) {
  SmallVector<Slot> cells;
  for (Value value : values) {
    Slot slot = isDecoded(value) ? use(value) : define(value);
    for (int64_t lane : llvm::seq(countLanes(value.getType())))
      cells.push_back({uint32_t(slot.locate(lane))});
  }
  return cells;
}

void Decoder::decode(Region &region) {
  for (Operation &op : region.front())
    if (!isUnreachable && !isAbandoned)
      decode(&op);
  isUnreachable = false;
}

LogicalResult Decoder::decodeKernel(KernelOp kernel,
                                    const runtime::Signature &signature,
                                    const runtime::Slots &values,
                                    runtime::Arguments arguments) {
  MLIRContext *context = kernel.getContext();
  for (auto [symbol, value] : llvm::zip_equal(signature.symbols, values))
    symbols[Expr::getSymbol(context, symbol.name)] = value;
  const runtime::Geometry &geometry = machine.getGeometry();
  for (unsigned axis : llvm::seq(3U)) {
    symbols[BuiltinSymbol{Builtin::Grid, axis}.get(context)] =
        geometry.grid[axis];
    symbols[BuiltinSymbol{Builtin::Block, axis}.get(context)] =
        geometry.block[axis];
  }

  allLanes = getConstant(1);
  memory.addArguments(kernel, signature, arguments);
  for (auto [value, argument] :
       llvm::zip_equal(kernel.getArguments(), arguments))
    if (const auto *scalar = std::get_if<runtime::Scalar>(&argument))
      alias(value, getConstant(
                       fromMemory(Bits(scalar->bits[1]) << 64 | scalar->bits[0],
                                  getFormat(value))));
    else if (isa<PointerType>(value.getType()))
      alias(value, getConstant(Pointer{memory.getNumber(value), 0}.toBits()));
  decode(kernel.getBody());
  return failure(isAbandoned);
}

} // namespace tile::interpreter
