// mma.sync, ldmatrix, stmatrix and cp.async.

#include "InlinePTX.h"
#include "NVVMLowering.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile {

static int64_t countPerWord(Value value) {
  return 4 / getFormat(value).getBytes();
}

SmallVector<std::string> NVVMLowering::addWords(InlinePTX &ptx,
                                                ValueRange lanes) {
  SmallVector<std::string> words;
  for (int64_t count = countPerWord(lanes.front()); !lanes.empty();
       lanes = lanes.drop_front(count))
    words.push_back(
        ptx.addInput(b.join(lookup(lanes.take_front(count)), b.getI32Type())));
  return words;
}

std::string NVVMLowering::addAddress(InlinePTX &ptx,
                                     TypedValue<PointerType> pointer,
                                     uint32_t offset) {
  Access access{lookup(pointer),
                int64_t(int32_t(offset)) * getFormat(pointer).getBytes(),
                pointer.getType().getSpace(), b.getI32Type(), 1};
  adjustAccess(access, pointer);
  if (!llvm::isInt<32>(access.byteOffset))
    access.pointer =
        b.offset(access.pointer, std::exchange(access.byteOffset, 0));
  return llvm::formatv("[{0}+{1}]",
                       access.space == Space::Shared
                           ? ptx.addInput(toSharedAddress(access.pointer))
                           : ptx.addInput(access.pointer),
                       access.byteOffset);
}

void NVVMLowering::emitMma(gpu::MmaOp op) {
  Type sum = op.getResult(0).getType();
  InlinePTX ptx(b);
  std::string sums = inBraces(llvm::map_to_vector(
      op.getAcc(), [&](Value lane) { return ptx.addInout(lookup(lane)); }));
  SmallVector<std::string> words = addWords(ptx, op.getFactors());
  std::string text = llvm::formatv(
      "mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{2}.{1} {3}, {4}, {5}, {3};",
      8 * countPerWord(op.getOperand(0)), sum.isF32() ? "f32" : "s32",
      getMatrixTypeName(op.getOperand(0).getType()), sums,
      inBraces(ArrayRef(words).take_front(4)),
      inBraces(ArrayRef(words).take_back(2)));
  // Volatile, so that it never moves to where only some lanes get.
  (void)define(op.getResults(),
               ptx.emit(text, SmallVector<Type>(gpu::MmaOp::Sums, convert(sum)),
                        /*isVolatile=*/true, /*touchesMemory=*/false));
}

static std::string getShapeSuffix(size_t matrices, bool isTransposed) {
  return llvm::formatv(".sync.aligned.m8n8.x{0}{1}.shared.b16 ", matrices,
                       isTransposed ? ".trans" : "");
}

void NVVMLowering::emitLdmatrix(gpu::LdmatrixOp op) {
  int64_t count = countPerWord(op.getPointer());
  InlinePTX ptx(b);
  SmallVector<std::string> names(op.getNumResults() / count);
  for (std::string &name : names)
    name = ptx.addOutput(b.getI32Type());
  std::string text = "ldmatrix" +
                     getShapeSuffix(names.size(), op.getTransposed()) +
                     inBraces(names) + ", " +
                     addAddress(ptx, op.getPointer(), op.getOffset()) + ";";
  Values lanes;
  for (Value word :
       ptx.emit(text, SmallVector<Type>(names.size(), b.getI32Type()),
                /*isVolatile=*/true, /*touchesMemory=*/true))
    for (int64_t position : llvm::seq(count))
      lanes.push_back(b.getPart(word, convert(op.getType(0)), position));
  (void)define(op.getResults(), lanes);
}

LogicalResult NVVMLowering::lowerWarpOp(Operation *op) {
  auto isTile = llvm::IsaPred<TileType>;
  if (llvm::any_of(op->getOperandTypes(), isTile) ||
      llvm::any_of(op->getResultTypes(), isTile))
    return emitUnlowered(op);
  if (isa<gpu::StmatrixOp>(op) && isBeforeHopper(op))
    return emitUnsupported(op) << "it needs sm_90";
  InlinePTX ptx(b);
  std::string text;
  TypeSwitch<Operation *>(op)
      .Case([&](gpu::MmaOp product) { emitMma(product); })
      .Case([&](gpu::LdmatrixOp read) { emitLdmatrix(read); })
      .Case([&](gpu::StmatrixOp write) {
        std::string to = addAddress(ptx, write.getPointer(), write.getOffset());
        SmallVector<std::string> words = addWords(ptx, write.getValues());
        text = "stmatrix" +
               getShapeSuffix(words.size(), write.getTransposed()) + to + ", " +
               inBraces(words) + ";";
      })
      .Case([&](gpu::AsyncCopyOp copy) {
        auto bytes = int32_t(copy.getBytes());
        std::string to = addAddress(ptx, copy.getTarget(),
                                    copy.getTargetOffset()),
                    from = addAddress(ptx, copy.getSource(),
                                      copy.getSourceOffset());
        // Only 16 bytes can pass by the first-level cache.
        text = llvm::formatv("cp.async.{0}.shared.global {1}, {2}, {3}",
                             bytes == 16 ? "cg" : "ca", to, from, bytes);
        if (copy.getMask())
          text += ", " + ptx.addInput(b.select(lookup(copy.getMask()),
                                               b.i32(bytes), b.i32(0)));
        text += ";";
      })
      .Case([&](gpu::AsyncCommitOp) { text = "cp.async.commit_group;"; })
      .Case([&](gpu::AsyncWaitOp wait) {
        text = llvm::formatv("cp.async.wait_group {0};", wait.getPending());
      });
  if (!text.empty())
    ptx.emit(text, {}, /*isVolatile=*/true, /*touchesMemory=*/true);
  return success();
}

} // namespace tile
