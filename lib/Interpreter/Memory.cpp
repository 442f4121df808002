// Arguments and buffers, and the reads, writes and atomics on them.

#include "Memory.h"

#include <numeric>

namespace tile::interpreter {

Bits fromMemory(Bits bits, NumberFormat format) {
  if (format.kind == NumberFormat::Bool)
    return uint8_t(bits) != 0;
  return bits & format.getMask();
}

Root &Memory::add(Root root) {
  numbers[root.value] = roots.size();
  grain = std::gcd(grain, getStorageBits(root.view.type));
  return roots.emplace_back(std::move(root));
}

void Memory::addArguments(KernelOp kernel, const runtime::Signature &signature,
                          runtime::Arguments arguments) {
  SmallVector<runtime::ByteRange> written;
  for (auto [value, parameter, argument] :
       llvm::zip_equal(kernel.getArguments(), signature.parameters, arguments))
    if (const auto *view = std::get_if<runtime::View>(&argument)) {
      add({value, "argument '" + parameter.name + "'", Space::Global, *view});
      if (parameter.isWritten)
        written.push_back(*view->getByteRange());
    }
  for (Root &root : roots)
    root.isShadowed = llvm::any_of(written, [&](runtime::ByteRange range) {
      return range.intersects(*root.view.getByteRange());
    });
}

LogicalResult Memory::addBuffer(DeclareOp declare, int64_t elements) {
  bool isPrivate = declare.getSpace() == Space::Register;
  bool isOnChip = declare.getSpace() != Space::Global;
  int64_t perProgram = isPrivate ? machine.getNumThreads() : 1,
          copies = isOnChip ? perProgram * machine.getClusterSize() : 1;
  if (elements > Machine::MaxCells / copies)
    return failure();
  runtime::ElementType type =
      getStorageType(declare.getType().getElementType(), declare.getSpace());
  std::shared_ptr<std::byte[]> fresh;
  auto &storage =
      statics && declare.getIsStatic() ? (*statics)[declare] : fresh;
  bool isNew = !storage;
  if (isNew)
    storage = allocateZeroed<std::byte>(copies * elements *
                                        runtime::getByteSize(type));
  std::byte *data = buffers.emplace_back(storage).get();
  Root &root =
      add({declare,
           declare.isWorkspace()
               ? "a workspace"
               : ("a " + stringifySpace(declare.getSpace()) + " buffer").str(),
           declare.getSpace(),
           runtime::View::contiguous(type, data, {&elements, 1})});
  root.threadOffset = isPrivate ? elements : 0;
  root.programOffset = isOnChip ? perProgram * elements : 0;
  root.startsInitialized = declare.getIsStatic() || declare.getInit();
  // Only a global buffer has kept its `init`, which is a constant.
  if (declare.getInit() && isNew && data) {
    TypedAttr init = getConstant(declare.getInit());
    Bits bits =
        convert(toBits(init), NumberFormat::of(init.getType()), root.format);
    for (int64_t offset : llvm::seq(elements))
      root.view.locate(offset).store(bits);
  }
  if (declare.getSpace() == Space::Shared)
    for (SharedBuffers &own : shared)
      if (failed(own.add(declare, elements)))
        return failure();
  return success(data != nullptr);
}

void Memory::expectRawPointer(PointerType type) {
  hasRawPointers = true;
  grain = std::gcd(grain, getStorageBits(getStorageType(type.getElementType(),
                                                        type.getSpace())));
}

runtime::Place Memory::locate(const Thread &thread, Pointer pointer,
                              unsigned width) const {
  if (pointer.root != Pointer::Raw)
    return roots[pointer.root].locate(thread, pointer.offset);
  return {std::bit_cast<std::byte *>(pointer.offset), pointer.shift, width};
}

uint64_t Memory::getVisibleAddress(Pointer pointer) const {
  return pointer.root == Pointer::Raw
             ? 8 * uint64_t(pointer.offset) + pointer.shift
             : roots[pointer.root].getVisibleAddress(pointer.offset);
}

std::optional<Element> Memory::find(const Thread &thread, runtime::Place place,
                                    Space space,
                                    const NumberFormat &format) const {
  auto getBit = [](runtime::Place one) {
    return 8 * __int128(std::bit_cast<uintptr_t>(one.byte)) + one.shift;
  };
  for (const Root &root : roots) {
    runtime::Place origin = root.locate(thread, 0);
    __int128 distance = getBit(place) - getBit(origin);
    if (root.space != space || distance < INT64_MIN / 2 ||
        distance > INT64_MAX / 2)
      continue;
    int64_t first =
        llvm::divideFloorSigned(int64_t(distance), int64_t(origin.width));
    int64_t end = llvm::divideCeilSigned(int64_t(distance) + place.width,
                                         int64_t(origin.width));
    if (llvm::all_of(llvm::seq(first, end),
                     [&](int64_t one) { return root.contains(one); }))
      return Element{root, first, place, format, end - first};
  }
  return std::nullopt;
}

void Memory::read(Thread &thread, const Element &element, Slot to,
                  int64_t lane) {
  if (element.root.isShadowed || hasRawPointers)
    record(thread, element, Action::Read);
  thread.set(to, lane, fromMemory(element.place.load(), element.format),
             bounds ? bounds->lookup(element.place) : 0);
}

void Memory::store(runtime::Place place, Bits bits) {
  if (place.load() != bits)
    machine.noteChange();
  place.store(bits);
}

void Memory::write(Thread &thread, const Element &element, Slot from,
                   int64_t lane) {
  runtime::Place place = element.place;
  record(thread, element, Action::Write);
  store(place, thread.get(from, lane));
  if (hasUpdates)
    updates.getOrCreate(place) = {};
  if (bounds)
    bounds->getOrCreate(place) = thread.getError(from, lane);
}

/// What `atomic` makes of an element. `sum` has the additions before it.
static Estimate combine(const Atomic &atomic, NumberFormat format, Estimate old,
                        Estimate value, std::optional<Accumulator> &sum) {
  std::optional<Opcode> opcode = getOpcode(atomic.kind);
  if (opcode != Opcode::Add || !format.isFloat())
    sum.reset();
  if (!opcode)
    return value;
  Bits bits = evaluate(*opcode, format, old.bits, value.bits);
  if (opcode != Opcode::Add || !format.isFloat())
    return {bits, boundOperation(*opcode, format, {old, value}, bits)};
  if (!sum)
    sum.emplace(Opcode::Add).combine(toDouble(old.bits, format), old.error);
  sum->combine(toDouble(value.bits, format), value.error);
  // These bits come from one order of rounded additions, as another run's do.
  return {bits, 2 * sum->round(format).error};
}

void Memory::update(Thread &thread, const Element &element,
                    const Atomic &atomic, int64_t lane) {
  NumberFormat format = element.format;
  runtime::Place place = element.place;
  hasUpdates = true;
  Updates &past = updates.getOrCreate(place);
  bool isStore = atomic.kind == AtomicKind::Store;
  Access now = races.getAccess(thread, atomic.isLocal);
  if (atomic.acquires && areInScope(now, past.lastRelease))
    machine.ordering.acquire(thread.id, past.released);
  record(thread, element, isStore ? Action::Replace : Action::Update,
         atomic.isLocal);

  Estimate old{fromMemory(place.load(), format),
               bounds ? bounds->lookup(place) : 0};
  Estimate value{thread.get(atomic.value, lane),
                 thread.getError(atomic.value, lane)};
  thread.set(atomic.result, lane, isStore ? 0 : old.bits,
             isStore ? 0 : old.error);
  if (atomic.kind == AtomicKind::Cas &&
      old.bits != thread.get(atomic.expected, lane))
    return;
  Estimate next = combine(atomic, format, old, value, past.sum);
  store(place, next.bits);
  if (bounds)
    bounds->getOrCreate(place) = next.error;
  // An atomic that reads passes on the releases before it, even if relaxed.
  if (isStore)
    past.released = 0;
  if (atomic.releases) {
    past.released = machine.ordering.release(thread.id, past.released);
    past.lastRelease = now;
  }
}

void Memory::record(Thread &thread, const Element &element, Action action,
                    bool isLocal) {
  if (element.root.space == Space::Shared)
    for (int64_t offset :
         llvm::seq(element.offset, element.offset + element.count))
      getSharedBuffers(thread).touch(thread, element.root.value, offset,
                                     action != Action::Read);
  runtime::Place place = element.place;
  if (!hasRawPointers)
    return races.record(thread, element, place, action, isLocal);
  for (unsigned bit = place.shift;
       bit < place.shift + place.width && thread.state != Thread::Failed;
       bit += grain)
    races.record(thread, element, {place.byte + bit / 8, bit % 8, grain},
                 action, isLocal);
}

} // namespace tile::interpreter
