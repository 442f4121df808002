// Buffers, reads and writes, and the short tiles that they move as words.

#include "KernelLowering.h"

#include "tile/Support/TargetDescription.h"
#include "tile/Target/LaunchPlan.h"

namespace tile {

namespace {
/// How a number or a short tile is cut into words.
struct Packing {
  /// Nothing unless one instruction can move all of `lanes`.
  static std::optional<Packing> of(Type lanes) {
    auto tile = dyn_cast<TileType>(lanes);
    if (isa<LiteralType, PointerType>(lanes) || (tile && !tile.isStatic()) ||
        getRank(lanes) > 1)
      return std::nullopt;
    NumberFormat format = NumberFormat::of(getElementType(lanes));
    int64_t elements = tile ? *tile.getLanes(0) : 1, bytes = format.getBytes();
    if (!llvm::isPowerOf2_64(elements) || elements > 16 / bytes)
      return std::nullopt;
    unsigned perWord = std::clamp<int64_t>(4 / bytes, 1, elements);
    return Packing{format,
                   IntegerType::get(lanes.getContext(), perWord * bytes * 8),
                   perWord, unsigned(elements / perWord)};
  }

  NumberFormat format;
  IntegerType word;
  unsigned perWord, count;
};
} // namespace

LogicalResult KernelLowering::lower(DeclareOp op) {
  std::optional<uint64_t> bytes = op.getBytes();
  if ((!bytes && !op.getIsDynamic()) || op.getInit())
    return emitUnlowered(op);
  if (op.isWorkspace())
    return define(op.getResult(),
                  getParameter(runtime::MachineParameter::Kind::Workspace,
                               getWorkspaceNumber(op)));
  if (op.getSpace() == Space::Shared)
    return lowerForTarget(op);
  if (op.getSpace() == Space::Global)
    return define(op.getResult(),
                  b.make<LLVM::AddressOfOp>(
                      addArray(Space::Global, std::max<uint64_t>(*bytes, 1))));
  return define(op.getResult(),
                emitAlloca(LLVM::LLVMArrayType::get(b.getI8Type(), *bytes),
                           DeclareOp::Alignment));
}

Value KernelLowering::toPointer(Value address, Type type) {
  bool isNumber = isa<IntegerType>(address.getType());
  if (!isPackedPointer(type))
    return isNumber ? b.make<LLVM::IntToPtrOp>(convert(type), address)
                    : address;
  if (!isNumber)
    address = b.make<LLVM::PtrToIntOp>(b.getI64Type(), address);
  return b.make<LLVM::ShlOp>(address, b.like(address, 3));
}

LogicalResult KernelLowering::lower(AddressOp op) {
  return define(op.getResult(), toPointer(lookup(op.getView()), op.getType()));
}

LogicalResult KernelLowering::lower(ReinterpretOp op) {
  Value input = lookup(op.getInput());
  if (isa<PointerType>(op.getType()))
    return define(op.getResult(), toPointer(input, op.getType()));
  return define(op.getResult(),
                isPackedPointer(op.getInput().getType())
                    ? b.make<LLVM::LShrOp>(input, b.like(input, 3))
                    : b.make<LLVM::PtrToIntOp>(b.getI64Type(), input));
}

LogicalResult KernelLowering::lower(AdvanceOp op) {
  Value offset = emitIndex(op.getOffset(), op.getIndices());
  if (!offset)
    return emitUnlowered(op);
  Value pointer = lookup(op.getPointer());
  if (isPackedPointer(op.getType()))
    return define(op.getResult(),
                  advancePacked(pointer, offset, getElementType(op.getType())));
  Type element =
      b.getMemoryType(NumberFormat::of(getElementType(op.getType())));
  return define(op.getResult(),
                b.make<LLVM::GEPOp>(pointer.getType(), element, pointer,
                                    ValueRange(offset)));
}

//===----------------------------------------------------------------------===//
// Tiles as words
//===----------------------------------------------------------------------===//

KernelLowering::Values KernelLowering::pack(ArrayRef<Value> elements,
                                            Type lanes) {
  Packing packing = *Packing::of(lanes);
  Values words;
  for (; !elements.empty(); elements = elements.drop_front(packing.perWord))
    words.push_back(
        b.join(llvm::map_to_vector(elements.take_front(packing.perWord),
                                   [&](Value one) { return b.toMemory(one); }),
               packing.word));
  return words;
}

Value KernelLowering::unpack(ArrayRef<Value> words, Type lanes,
                             unsigned position) {
  Packing packing = *Packing::of(lanes);
  return b.fromMemory(b.getPart(words[position / packing.perWord],
                                b.getMemoryType(packing.format),
                                position % packing.perWord),
                      packing.format);
}

KernelLowering::Values KernelLowering::getWords(Value value, Type lanes) {
  if (auto tile = tiles.find(value); tile != tiles.end())
    return tile->second;
  Packing packing = *Packing::of(lanes);
  return Values(packing.count,
                pack(Values(packing.perWord, lookup(value)), lanes).front());
}

/// One instruction, where extracting and then widening would take two.
Value KernelLowering::widenInWord(Value value) {
  auto extract = value.getDefiningOp<ExtractOp>();
  if (!extract || !value.getType().isBF16())
    return {};
  int64_t position = extract.getFlatPosition();
  Value word =
      getWords(extract.getInput(), extract.getInput().getType())[position / 2];
  if (getWidth(word) != 32)
    return {};
  return b.bitcast(position % 2 ? b.make<LLVM::AndOp>(word, b.i32(~0xffff))
                                : b.make<LLVM::ShlOp>(word, b.i32(16)),
                   b.getF32Type());
}

/// A constant tile maps to its one number, which getWords() repeats.
LogicalResult KernelLowering::lower(ConstantOp op) {
  if (!Packing::of(op.getType()))
    return emitUnlowered(op);
  return define(op.getResult(), emitConstant(op));
}

LogicalResult KernelLowering::lower(PackOp op) {
  if (!Packing::of(op.getType()))
    return emitUnlowered(op);
  tiles[op] = pack(lookup(op.getElements()), op.getType());
  return success();
}

LogicalResult KernelLowering::lower(ExtractOp op) {
  Type lanes = op.getInput().getType();
  return define(op.getResult(), unpack(getWords(op.getInput(), lanes), lanes,
                                       op.getFlatPosition()));
}

//===----------------------------------------------------------------------===//
// Reads and writes
//===----------------------------------------------------------------------===//

template <typename Op>
FailureOr<KernelLowering::Access> KernelLowering::getAccess(Op op) {
  bool isTile = isa<TileType>(op.getLaneType());
  std::optional<Packing> packing = Packing::of(op.getLaneType());
  Expr start = isTile ? op.getOffset() - Expr::getAxis(op.getContext(), 0)
                      : op.getOffset();
  if (!packing || !start.is(ExprKind::Constant) || op.getExprs().size() > 1 ||
      (isTile && !op.getAligned()) ||
      (op.getMask() && isa<TileType>(op.getMask().getType())))
    return emitUnlowered(op);
  Access access{
      lookup(op.getPointer()),
      int64_t(uint64_t(start.getValue()) * packing->format.getBytes()),
      op.getPointer().getType().getSpace(), packing->word, packing->count};
  adjustAccess(access, op.getPointer());
  return access;
}

static Type getWholeType(Type word, unsigned count) {
  return count == 1 ? word : VectorType::get(count, word);
}

KernelLowering::Values KernelLowering::emitLoad(const Access &access) {
  Value whole = b.make<LLVM::LoadOp>(
      getWholeType(access.word, access.count),
      b.offset(access.pointer, access.byteOffset), access.getBytes());
  return llvm::map_to_vector<4>(
      llvm::seq(access.count), [&](unsigned position) {
        return b.getPart(whole, access.word, position);
      });
}

void KernelLowering::emitStore(const Access &access, ArrayRef<Value> words) {
  Value whole = b.join(words, getWholeType(access.word, access.count));
  LLVM::StoreOp::create(b, whole, b.offset(access.pointer, access.byteOffset),
                        access.getBytes());
}

KernelLowering::Values KernelLowering::emitMaskedLoad(const Access &access,
                                                      Value mask,
                                                      ArrayRef<Value> other) {
  return emitGuarded(mask, other, [&] { return emitLoad(access); });
}

void KernelLowering::emitMaskedStore(const Access &access, Value mask,
                                     ArrayRef<Value> words) {
  emitGuarded(mask, {}, [&] {
    emitStore(access, words);
    return Values();
  });
}

LogicalResult KernelLowering::lower(ReadOp op) {
  FailureOr<Access> access = getAccess(op);
  if (failed(access))
    return failure();
  auto root = dyn_cast_if_present<BlockArgument>(getRoot(op.getPointer()));
  auto isListed = [&](StringRef name) {
    auto list = kernel->getAttrOfType<DenseI64ArrayAttr>(name);
    return list && root &&
           llvm::is_contained(list.asArrayRef(), root.getArgNumber());
  };
  access->isReadOnce = isListed(ReadOnceAttrName);
  access->readsLines = isListed(ReadLinesAttrName);
  Type lanes = op.getType();
  bool isPacked = isPackedPointer(op.getPointer().getType());
  auto load = [&] {
    return isPacked ? emitPacked(*access, lanes, {}) : emitLoad(*access);
  };
  Values words;
  if (op.getMask() || access->isReadOnce || access->readsLines) {
    Value mask =
        op.getMask() ? lookup(op.getMask()) : b.integer(b.getI1Type(), 1);
    Values other = op.getOther()
                       ? getWords(op.getOther(), lanes)
                       : Values(access->count, b.integer(access->word, 0));
    words = isPacked ? emitGuarded(mask, other, load)
                     : emitMaskedLoad(*access, mask, other);
  } else {
    words = load();
  }
  if (!isa<TileType>(lanes))
    return define(op.getResult(), unpack(words, lanes, 0));
  // Any byte but 0 reads as true, and has to be written as 1.
  if (getElementType(lanes).isInteger(1))
    words = pack(llvm::map_to_vector(
                     llvm::seq(access->getBytes()),
                     [&](unsigned byte) { return unpack(words, lanes, byte); }),
                 lanes);
  tiles[op] = words;
  return success();
}

LogicalResult KernelLowering::lower(WriteOp op) {
  FailureOr<Access> access = getAccess(op);
  if (failed(access))
    return failure();
  Values words = getWords(op.getValue(), op.getLaneType());
  auto storePacked = [&] {
    return emitPacked(*access, op.getLaneType(), words);
  };
  if (isPackedPointer(op.getPointer().getType()))
    op.getMask() ? emitGuarded(lookup(op.getMask()), {}, storePacked)
                 : storePacked();
  else if (op.getMask())
    emitMaskedStore(*access, lookup(op.getMask()), words);
  else
    emitStore(*access, words);
  return success();
}

} // namespace tile
