// Tensor cores, and the swizzled memory that they read.
//
// All is inline PTX: MLIR's op takes no lhs from registers, and its wait
// carries no values, so LLVM would move arithmetic across it.

#include "InlinePTX.h"
#include "NVVMLowering.h"

#include "tile/Target/PTX/Markers.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile {

using gpu::SwizzledShape;

/// Bits 4 and up of an address take the xor of bits 7 and up.
void NVVMLowering::adjustAccess(Access &access, Value pointer) {
  std::optional<SwizzledShape> shape = SwizzledShape::of(getRoot(pointer));
  if (!shape)
    return;
  // What the pattern does not see stays a constant in the access.
  int64_t seen = llvm::mod(access.byteOffset, 8 * shape->getWidthBytes());
  access.byteOffset -= seen;
  Value address = toSharedAddress(b.offset(access.pointer, seen));
  Value row = b.make<LLVM::AndOp>(b.make<LLVM::LShrOp>(address, b.i32(3)),
                                  b.like(address, shape->getWidthBytes() - 16));
  access.pointer = b.make<LLVM::IntToPtrOp>(
      access.pointer.getType(),
      b.resize(b.make<LLVM::XOrOp>(address, row), b.getI64Type()));
}

StringRef getMatrixTypeName(Type element) {
  return element.isF16()                  ? "f16"
         : element.isBF16()               ? "bf16"
         : element.isTF32()               ? "tf32"
         : isa<Float8E4M3FNType>(element) ? "e4m3"
         : isa<Float8E5M2Type>(element)   ? "e5m2"
                                          : "s8";
}

/// A descriptor counts in 16 bytes. Its low half has the address and the
/// distance between panels, its high half that between groups of 8 rows and the
/// swizzle.
NVVMLowering::Values
NVVMLowering::describeSteps(ValueRange stage, bool hasDepthInRows, bool isLhs) {
  SwizzledShape shape = *SwizzledShape::of(stage[0]);
  int64_t width = shape.getWidthBytes(), panel = shape.getPanelBytes();
  Value address = locateEntry(stage[0], stage[1], shape.getStageBytes());
  if (isLhs)
    address = b.make<LLVM::AddOp>(
        address,
        b.make<LLVM::MulOp>(
            warpgroup,
            b.like(address, hasDepthInRows
                                ? MatrixUnit::Rows / shape.width * panel
                                : MatrixUnit::Rows * width)));
  // In a cluster, an address also tells its block.
  Value low = b.make<LLVM::AndOp>(b.make<LLVM::LShrOp>(address, b.i32(4)),
                                  b.i32(0x3fff));
  uint32_t mode = width == 128 ? 1 : width == 64 ? 2 : 3;
  Value high = b.i32(int32_t(mode << 30 | 8 * width >> 4));
  int64_t step = MatrixUnit::StepBytes / shape.getElementBytes();
  Values descriptors;
  for (int64_t k = 0; k < (hasDepthInRows ? shape.rows : shape.getColumns());
       k += step) {
    int64_t offset = hasDepthInRows ? shape.locate(k, 0) : shape.locate(0, k);
    Value own = b.make<LLVM::AddOp>(
        low, b.like(low, offset * shape.getElementBytes() >> 4 |
                             (hasDepthInRows ? panel >> 4 : 1) << 16));
    descriptors.push_back(b.join({own, high}, b.getI64Type()));
  }
  return descriptors;
}

void NVVMLowering::prepareWgmma() {
  if (!kernel.walk([](gpu::WgmmaOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return;
  // Taken from lane 0, it is known to be uniform, as a descriptor must be.
  Value own = b.make<LLVM::UDivOp>(
      b.resize(emitBuiltin({Builtin::Thread}), b.getI32Type()),
      b.i32(gpu::WarpgroupSize));
  Value all = b.i32(-1), first = b.i32(0), last = b.i32(31);
  warpgroup = b.make<NVVM::ShflOp>(b.getI32Type(), all, own, first, last,
                                   NVVM::ShflKind::idx, UnitAttr());
}

/// The instruction wants both rows of each 8 columns together. `lanes` has all
/// of one row, and then all of the other.
template <typename T>
static SmallVector<T> interleaveRows(ArrayRef<T> lanes) {
  SmallVector<T> ordered;
  for (size_t half = lanes.size() / 2, pair = 0; pair < half; pair += 2)
    ordered.append({lanes[pair], lanes[pair + 1], lanes[half + pair],
                    lanes[half + pair + 1]});
  return ordered;
}

void NVVMLowering::emitWgmma(gpu::WgmmaOp op) {
  Type element = getElementType(op.getRhs()[0].getType()),
       sum = op.getResult(0).getType();
  int64_t bytes = NumberFormat::of(element).getBytes();
  bool startsAtZero = llvm::all_of(op.getAcc(), [](Value lane) {
    TypedAttr constant = getConstant(lane);
    return constant && !toBits(constant);
  });
  if (!llvm::all_of(op->getUsers(),
                    llvm::IsaPred<gpu::WgmmaOp, gpu::WgmmaWaitOp>))
    function.setPassthroughAttr(
        b.getStrArrayAttr({ptx::CarriesProductsAttrName}));
  InlinePTX ptx(b);
  auto addSum = [&](Value lane) {
    return startsAtZero ? ptx.addOutput(convert(sum))
                        : ptx.addInout(lookup(lane));
  };
  std::string sums = llvm::join(
      interleaveRows<std::string>(llvm::map_to_vector(op.getAcc(), addSum)),
      ", ");

  SmallVector<std::string> lhs;
  if (op.hasSharedLhs()) {
    for (Value one : describeSteps(op.getLhs(), op.getLhsTransposed(), true))
      lhs.push_back(ptx.addInput(one));
  } else {
    SmallVector<Value> lanes = interleaveRows<Value>(lookup(op.getLhs()));
    SmallVector<std::string> words;
    for (size_t pair = 0; pair < lanes.size(); pair += 2) {
      words.push_back(
          ptx.addInput(b.join({lanes[pair], lanes[pair + 1]}, b.getI32Type())));
      if (words.size() == 4)
        lhs.push_back(inBraces(std::exchange(words, {})));
    }
  }
  // Floats have two signs, and those of 16 bits also two orientations.
  std::string flags = sum.isF32() ? ", 1, 1" : "";
  if (bytes == 2 && op.hasSharedLhs())
    flags += op.getLhsTransposed() ? ", 1" : ", 0";
  if (bytes == 2)
    flags += op.getRhsTransposed() ? ", 0" : ", 1";

  std::string text = "wgmma.fence.sync.aligned;";
  for (const auto &[step, left, right] : llvm::enumerate(
           lhs, describeSteps(op.getRhs(), !op.getRhsTransposed(), false)))
    text += llvm::formatv(
        "\n\twgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3} {{{4}}, {5}, "
        "{6}, {7}{8};",
        op.getColumns(), MatrixUnit::StepBytes / bytes,
        sum.isF32() ? "f32" : "s32", getMatrixTypeName(element), sums, left,
        ptx.addInput(right), int(step > 0 || !startsAtZero), flags);
  (void)define(op.getResults(),
               ptx.emit(text + "\n\twgmma.commit_group.sync.aligned;",
                        SmallVector<Type>(op.getNumResults(), convert(sum)),
                        /*isVolatile=*/true, /*touchesMemory=*/true));
}

void NVVMLowering::emitWgmmaWait(gpu::WgmmaWaitOp op) {
  InlinePTX ptx(b);
  Values inputs = lookup(op.getInputs());
  for (Value input : inputs)
    ptx.addInout(input);
  (void)define(op.getResults(),
               ptx.emit("wgmma.wait_group.sync.aligned " +
                            std::to_string(op.getPending()) + ";",
                        ValueRange(inputs).getTypes(), /*isVolatile=*/true,
                        /*touchesMemory=*/true));
}

} // namespace tile
