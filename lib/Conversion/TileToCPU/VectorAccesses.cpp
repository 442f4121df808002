// Reads and writes of vectors. A lane that a mask turns off touches no memory,
// and does not fault; nor do the gaps between the lanes of a strided access.

#include "CPULowering.h"

#include "tile/Analysis/Memory.h"

namespace tile {

using runtime::cpu::LineBytes;

/// The elements that an access spans, or each lane's address.
struct CPULowering::Addresses {
  bool isGather() const { return isa<VectorType>(start.getType()); }
  /// LLVM builds a mask of any other length one lane at a time.
  int64_t getSpan() const {
    return int64_t(llvm::PowerOf2Ceil(int64_t(lanes) * std::abs(stride)));
  }
  int32_t getPlace(int32_t lane) const {
    return stride < 0 ? lanes - 1 - lane : lane * stride;
  }
  /// From the lanes to the span, with zeros in its gaps.
  Value spread(LLVMBuilder &b, Value vector) const {
    if (stride == 1)
      return vector;
    SmallVector<int32_t> picks(getSpan(), lanes);
    for (int32_t lane : llvm::seq(lanes))
      picks[getPlace(lane)] = lane;
    return b.make<LLVM::ShuffleVectorOp>(
        vector, b.make<LLVM::ZeroOp>(vector.getType()), picks);
  }
  Value collect(LLVMBuilder &b, Value span) const {
    return stride == 1
               ? span
               : b.make<LLVM::ShuffleVectorOp>(
                     span, span,
                     llvm::map_to_vector(llvm::seq(lanes), [&](int32_t lane) {
                       return getPlace(lane);
                     }));
  }

  Value start;
  int32_t lanes, stride = 1;
  /// Of the span; null if all of it is accessed.
  Value mask = {};
};

FailureOr<CPULowering::Addresses>
CPULowering::getAddresses(IndexedOpInterface op, Value mask) {
  SmallVector<Expr> exprs = op.getExprList();
  TypedValue<PointerType> base = getPointer(op);
  if (exprs.size() > 1 || isPackedPointer(base.getType()))
    return emitUnlowered(op);
  NumberFormat format = NumberFormat::of(getElementType(base.getType()));
  Type type = op.getLaneType();
  Addresses addresses{{}, int32_t(*countLanes(type))};
  if (exprs.front().is(ExprKind::Variable)) {
    Value offsets = lookupLanes(op.getIndices().front(), type);
    addresses.start = b.make<LLVM::GEPOp>(
        b.shapedLike(offsets, b.getPointerType()), b.getMemoryType(format),
        lookup(base), ValueRange(offsets));
  } else {
    auto [stride, rest] =
        divideTerms(exprs.front(), Expr::getAxis(op.getContext(), 0));
    int64_t step = stride.asConstant().value_or(0);
    if (!rest.asConstant() || step < -1 || step == 0 || step > 16)
      return emitUnlowered(op);
    addresses.stride = int32_t(step);
    uint64_t lowest = uint64_t(rest.getValue()) - addresses.getPlace(0);
    addresses.start =
        b.offset(lookup(base), int64_t(lowest * format.getBytes()));
  }
  if (mask || addresses.isGather() || addresses.stride > 1)
    addresses.mask = addresses.spread(b, lookupMask(mask, type));
  return addresses;
}

Value CPULowering::getHidden(bool truth, Type type) {
  Value nonzero = getMember(offsetof(runtime::cpu::Invocation, streamingMask),
                            b.getI64Type());
  auto predicate = truth ? LLVM::ICmpPredicate::ne : LLVM::ICmpPredicate::eq;
  return b.splat(b.compare(predicate, nonzero, int64_t(0)), type);
}

LogicalResult CPULowering::lowerRead(ReadOp op) {
  FailureOr<Addresses> at = getAddresses(op, op.getMask());
  if (failed(at))
    return failure();
  // With AVX2, if LLVM 22 finds only late that the mask of one register is all
  // false, it loads all of that register.
  if (op.getMask() && !at->isGather() &&
      !at->mask.getDefiningOp<LLVM::ConstantOp>())
    at->mask =
        b.make<LLVM::OrOp>(at->mask, getHidden(false, at->mask.getType()));
  NumberFormat format = getFormat(op.getResult());
  auto span = VectorType::get(at->getSpan(), b.getMemoryType(format));
  unsigned alignment = format.getBytes();
  Value zeros = b.make<LLVM::ZeroOp>(span);
  Value loaded = !at->mask ? b.make<LLVM::LoadOp>(span, at->start, alignment)
                 : at->isGather()
                     ? b.make<LLVM::masked_gather>(span, at->start, at->mask,
                                                   ValueRange(zeros), alignment)
                     : b.make<LLVM::MaskedLoadOp>(span, at->start, at->mask,
                                                  zeros, alignment);
  loaded = b.fromMemory(at->collect(b, loaded), format);
  if (op.getMask() && op.getOther())
    loaded = b.select(lookupMask(op.getMask(), op.getType()), loaded,
                      lookupLanes(op.getOther(), op.getType()));
  return define(op.getResult(), loaded);
}

void CPULowering::emitStreamingStore(Value values, Value address,
                                     unsigned alignment) {
  Type i64 = b.getI64Type();
  Value bits = b.make<LLVM::AndOp>(
      b.make<LLVM::PtrToIntOp>(i64, address),
      getMember(offsetof(runtime::cpu::Invocation, streamingMask), i64));
  Block *cached = addBlock(), *streamed = addBlock(), *exit = addBlock();
  LLVM::CondBrOp::create(b,
                         b.compare(LLVM::ICmpPredicate::eq, bits, int64_t(0)),
                         streamed, cached);
  for (Block *block : {cached, streamed}) {
    continueIn(block);
    LLVM::StoreOp::create(b, values, address,
                          block == streamed ? LineBytes : alignment)
        .setNontemporal(block == streamed);
    LLVM::BrOp::create(b, exit);
  }
  continueIn(exit);
}

LogicalResult CPULowering::lowerWrite(WriteOp op) {
  FailureOr<Addresses> at = getAddresses(op, op.getMask());
  if (failed(at))
    return failure();
  Value values = at->spread(b, b.toMemory(lookup(op.getValue())));
  unsigned bytes = getWidth(values) / 8;
  if (at->isGather())
    LLVM::masked_scatter::create(b, values, at->start, at->mask, bytes);
  else if (at->mask)
    // With AVX-512, LLVM 22 turns a store of truncated lanes under a constant
    // mask with one lane into a store of that lane's bytes before truncation.
    LLVM::MaskedStoreOp::create(
        b, values, at->start,
        b.make<LLVM::AndOp>(at->mask, getHidden(true, at->mask.getType())),
        bytes);
  else if (outputs.contains(getRoot(op.getPointer())) &&
           at->lanes * bytes % LineBytes == 0)
    emitStreamingStore(values, at->start, bytes);
  else
    LLVM::StoreOp::create(b, values, at->start, bytes);
  return success();
}

LogicalResult CPULowering::lowerPrefetch(cpu::PrefetchOp op) {
  NumberFormat format =
      NumberFormat::of(op.getView().getType().getElementType());
  Value start = b.make<LLVM::GEPOp>(b.getPointerType(), b.getMemoryType(format),
                                    lookup(op.getView()),
                                    ValueRange(lookup(op.getOffset())));
  // For reading, into the second level, as data.
  for (uint64_t byte = 0; byte < op.getCount() * format.getBytes();
       byte += LineBytes)
    LLVM::Prefetch::create(b, b.offset(start, int64_t(byte)), /*rw=*/0,
                           /*hint=*/2, /*cache=*/1);
  return success();
}

} // namespace tile
