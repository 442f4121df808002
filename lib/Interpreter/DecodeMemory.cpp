// Buffers, pointers, and accesses through views and through pointers.

#include "Decoder.h"
#include "Pointee.h"

#include "tile/Analysis/ViewAccess.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

using Register = IndexCode::Register;

namespace {
/// What an access does with a lane, once that is known to be valid or not.
struct Transfer {
  static Transfer read(Decoder &decoder, Value result, Value mask,
                       Value other) {
    return {decoder.memory, decoder.define(result), decoder.useMask(mask),
            decoder.use(other), false};
  }
  static Transfer write(Decoder &decoder, Value value, Value mask) {
    return {
        decoder.memory, decoder.use(value), decoder.useMask(mask), {}, true};
  }
  static Transfer update(Decoder &decoder, AtomicOpInterface op) {
    Transfer transfer = read(decoder, op->getResult(0), op.getMask(), {});
    transfer.atomic = {op.getKind(),
                       op.acquires(),
                       op.releases(),
                       op.getScope() == AtomicScope::Program,
                       decoder.use(op.getValue()),
                       decoder.use(op.getExpected()),
                       transfer.data};
    decoder.memory.expect(*transfer.atomic);
    return transfer;
  }

  void move(Thread &thread, int64_t lane, const Element &element) const {
    if (atomic)
      memory.update(thread, element, *atomic, lane);
    else if (isWrite)
      memory.write(thread, element, data, lane);
    else
      memory.read(thread, element, data, lane);
  }
  void skip(Thread &thread, int64_t lane) const {
    if (!isWrite)
      thread.copy(data, lane, other, lane);
  }

  Memory &memory;
  Slot data, mask, other;
  bool isWrite;
  std::optional<Atomic> atomic = {};
};
} // namespace

//===----------------------------------------------------------------------===//
// Through views
//===----------------------------------------------------------------------===//

/// `lanes` gives the shape of the access. The op's own indices must be in range
/// if it `isUnprotected`; further along the chain, a lane is merely invalid.
static void emitViewAccess(Decoder &decoder, Operation *op,
                           const ViewAccess &access, Type lanes,
                           Transfer transfer, bool isUnprotected = false) {
  IndexCode code(decoder.getExtents(lanes));
  SmallVector<Expr> exprs = access.conditions;
  exprs.push_back(access.getOffset());
  SmallVector<Register> conditions = code.add(decoder, exprs, access.indices);
  Register offset = conditions.pop_back_val();

  SmallVector<Register> indices;
  SmallVector<int64_t> sizes =
      decoder.getExtents(getAccessedView(op).getType());
  if (isUnprotected) {
    auto indexed = cast<IndexedOpInterface>(op);
    indices = code.add(decoder, indexed.getExprList(), indexed.getIndices());
  }
  const Root &root = decoder.memory.getRoot(access.root);

  decoder.emit([=, &root, &machine = decoder.machine](Thread &thread) mutable {
    if (transfer.isWrite)
      machine.ordering.tick();
    code.forEachLane(thread, [&](int64_t lane) {
      if (!thread.get(transfer.mask, lane))
        return transfer.skip(thread, lane);
      if (code.holds(conditions))
        return transfer.move(thread, lane,
                             root.getElement(thread, code[offset]));
      transfer.skip(thread, lane);
      for (auto [index, size] : llvm::zip(indices, sizes))
        if (code[index] < 0 || code[index] >= size)
          return machine.fail(
              thread,
              {llvm::formatv(
                  "is out of bounds: index {0} in a view of size {1}",
                  formatIndex(llvm::map_to_vector(
                      indices, [&](Register one) { return code[one]; })),
                  formatIndex(sizes))});
    });
  });
}

static void decode(Decoder &decoder, LoadOp op, const ViewAccess &access) {
  Value other = op.getOther() ? op.getOther() : access.fill;
  emitViewAccess(decoder, op, access, op.getType(),
                 Transfer::read(decoder, op, op.getMask(), other));
}

static void decode(Decoder &decoder, StoreOp op, const ViewAccess &access) {
  emitViewAccess(decoder, op, access, op.getView().getType(),
                 Transfer::write(decoder, op.getValue(), op.getMask()));
}

static void decode(Decoder &decoder, BufferLoadOp op,
                   const ViewAccess &access) {
  emitViewAccess(decoder, op, access, op.getLaneType(),
                 Transfer::read(decoder, op, op.getMask(), access.fill),
                 !op.getIsProtected());
}

static void decode(Decoder &decoder, BufferStoreOp op,
                   const ViewAccess &access) {
  emitViewAccess(decoder, op, access, op.getLaneType(),
                 Transfer::write(decoder, op.getValue(), op.getMask()),
                 !op.getIsProtected());
}

static void decode(Decoder &decoder, BufferAtomicOp op,
                   const ViewAccess &access) {
  emitViewAccess(decoder, op, access, op.getLaneType(),
                 Transfer::update(decoder, op), !op.getIsProtected());
}

static void decode(Decoder &decoder, ValidOp op, const ViewAccess &access) {
  IndexCode code(decoder.getExtents(op.getType()));
  auto conditions = code.add(decoder, access.conditions, access.indices);
  decoder.emit([=, result = decoder.define(op)](Thread &thread) mutable {
    code.forEachLane(thread, [&](int64_t lane) {
      thread.set(result, lane, code.holds(conditions));
    });
  });
}

//===----------------------------------------------------------------------===//
// Through pointers
//===----------------------------------------------------------------------===//

namespace {
struct PointerAccess {
  void operator()(Thread &thread) {
    Pointer base = Pointer::fromBits(thread.get(pointer));
    std::optional<Bits> run;
    unsigned width = pointee.width;
    if (transfer.isWrite)
      machine.ordering.tick();
    code.forEachLane(thread, [&](int64_t lane) {
      if (!thread.get(transfer.mask, lane) || !code.holds(conditions))
        return transfer.skip(thread, lane);
      Pointer at = base.advance(code[offset], width);
      std::optional<Element> element = pointee.find(thread, at);
      if (!element)
        return;
      if (isNarrow && !llvm::isInt<32>(code[offset]))
        return machine.fail(
            thread, {llvm::formatv("is marked narrow, but its offset is {0}",
                                   code[offset])});
      if (Pointer start = at.advance(-lane, width);
          isAligned && run != start.toBits()) {
        if (run)
          return machine.fail(
              thread,
              {llvm::formatv("is marked aligned, but lane {0} is not next "
                             "to the lanes before it",
                             lane)});
        run = start.toBits();
        int64_t bits = lanes << llvm::countr_zero(width);
        if (uint64_t excess = transfer.memory.getVisibleAddress(start) % bits)
          return machine.fail(thread, {"is marked aligned, but starts " +
                                       describeExcess(excess, bits)});
      }
      transfer.move(thread, lane, *element);
    });
  }

  Machine &machine;
  Transfer transfer;
  Slot pointer;
  Pointee pointee;
  int64_t lanes;
  bool isNarrow, isAligned;
  IndexCode code;
  Register offset;
  SmallVector<Register> conditions;
};
} // namespace

template <typename Op>
static void emitPointerAccess(Decoder &decoder, Op op, Transfer transfer) {
  IndexCode code(decoder.getExtents(op.getLaneType()));
  auto registers = code.add(decoder, op.getExprList(), op.getIndices());
  PointerType type = op.getPointer().getType();
  decoder.emit(
      PointerAccess{decoder.machine, transfer, decoder.use(op.getPointer()),
                    Pointee(decoder, type, transfer.isWrite || transfer.atomic),
                    decoder.countLanes(op.getLaneType()), op.getNarrow(),
                    op.getAligned(), std::move(code), registers.front(),
                    llvm::to_vector(llvm::drop_begin(registers))});
}

static void decode(Decoder &decoder, ReadOp op) {
  emitPointerAccess(decoder, op,
                    Transfer::read(decoder, op, op.getMask(), op.getOther()));
}

static void decode(Decoder &decoder, WriteOp op) {
  emitPointerAccess(decoder, op,
                    Transfer::write(decoder, op.getValue(), op.getMask()));
}

static void decode(Decoder &decoder, AtomicOp op) {
  emitPointerAccess(decoder, op, Transfer::update(decoder, op));
}

static void decode(Decoder &decoder, DeclareOp op) {
  auto stored =
      ViewType::get(op.getType().getElementType(), getStoredShape(op));
  if (failed(decoder.memory.addBuffer(op, decoder.countLanes(stored))))
    decoder.emitFault("is past the interpreter's limit of " +
                      Twine(Machine::MaxCells) + " elements in one buffer");
  else if (op.getSpace() == Space::Shared)
    decoder.emit(
        [&memory = decoder.memory, buffer = Value(op)](Thread &thread) {
          memory.getSharedBuffers(thread).declare(thread, buffer);
        });
}

static void decode(Decoder &decoder, AddressOp op) {
  Pointer pointer{decoder.memory.getNumber(getRoot(op.getView())), 0};
  decoder.alias(op, decoder.getConstant(pointer.toBits()));
}

/// Checks the alignment that the type of `pointer` states.
static void emitAlignmentCheck(Decoder &decoder,
                               TypedValue<PointerType> pointer) {
  if (uint64_t bits = 8 * pointer.getType().getAlignment())
    decoder.emit([=, slot = decoder.use(pointer), &memory = decoder.memory,
                  &machine = decoder.machine](Thread &thread) {
      if (uint64_t excess =
              memory.getVisibleAddress(Pointer::fromBits(thread.get(slot))) %
              bits)
        machine.fail(thread,
                     {"is given an address " + describeExcess(excess, bits)});
    });
}

static void decode(Decoder &decoder, AlignOp op) {
  decoder.alias(op, decoder.use(op.getPointer()));
  emitAlignmentCheck(decoder, op.getResult());
}

static void decode(Decoder &decoder, ReinterpretOp op) {
  Slot input = decoder.use(op.getInput()), result = decoder.define(op);
  auto pointer = dyn_cast<TypedValue<PointerType>>(op.getResult());
  if (!pointer)
    return decoder.emit([=, &memory = decoder.memory](Thread &thread) {
      runtime::Place place = memory.locate(
          thread, Pointer::fromBits(thread.get(input)), /*width=*/8);
      thread.set(result, 0, std::bit_cast<uintptr_t>(place.byte));
    });
  decoder.memory.expectRawPointer(pointer.getType());
  decoder.emit([=](Thread &thread) {
    thread.set(result, 0,
               Pointer{Pointer::Raw, int64_t(thread.get(input))}.toBits());
  });
  emitAlignmentCheck(decoder, pointer);
}

static void decode(Decoder &decoder, AdvanceOp op) {
  IndexCode code;
  Register offset = code.add(decoder, op.getOffset(), op.getIndices()).front();
  Slot input = decoder.use(op.getPointer());
  unsigned width = getWidth(op.getType());
  decoder.emit([=, result = decoder.define(op)](Thread &thread) mutable {
    code.forEachLane(thread, [&](int64_t) {
      Pointer pointer = Pointer::fromBits(thread.get(input));
      thread.set(result, 0, pointer.advance(code[offset], width).toBits());
    });
  });
}

bool decodeMemory(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      // A view is no value at run time: each access composes its own chain.
      .Case([](ViewOpInterface) { return true; })
      .Case<LoadOp, StoreOp, BufferLoadOp, BufferStoreOp, BufferAtomicOp,
            ValidOp>([&](auto known) {
        FailureOr<ViewAccess> access = ViewAccess::of(op);
        if (succeeded(access))
          decode(decoder, known, *access);
        else
          decoder.abandon();
        return true;
      })
      .Case<DeclareOp, AddressOp, AlignOp, ReinterpretOp, AdvanceOp, ReadOp,
            WriteOp, AtomicOp>(
          [&](auto known) { return decode(decoder, known), true; })
      .Default(false);
}

} // namespace tile::interpreter
