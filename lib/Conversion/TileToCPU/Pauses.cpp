// Makes a kernel's function return where its thread must wait, and go on from
// there when it is called again. The runtime decides whose turn it is.
//
// The entry block branches to the place of the last pause. Just the values that
// then no longer dominate their uses live across a pause, and move to the
// frame.

#include "CPULowering.h"

#include "mlir/IR/Dominance.h"

namespace tile {

using namespace runtime::cpu;

static_assert(sizeof(ThreadState) <= LineBytes);

std::optional<Pause> CPULowering::getPause(Operation *op) {
  if (isa<gpu::ShuffleOp>(op))
    return Pause::Shuffle;
  ArrayRef<int64_t> threads = *kernel.getThreads();
  if (!threads.empty() && llvm::product_of(threads) == 1)
    return std::nullopt;
  if (isa<gpu::BarrierOp>(op))
    return Pause::Barrier;
  if (isa<AtomicOp>(op) && op->getParentOfType<WhileOp>())
    return Pause::Yield;
  return std::nullopt;
}

bool CPULowering::holdsPause(Operation *root) {
  return root
      ->walk([&](Operation *op) {
        return WalkResult(failure(bool(getPause(op))));
      })
      .wasInterrupted();
}

Value CPULowering::getFrame(int64_t offset) {
  Value frame = getMember(offsetof(Invocation, frame), b.getPointerType());
  return atEntry(function, [&] { return b.offset(frame, offset); });
}

void CPULowering::emitPause(Pause reason) {
  resumePoints.push_back(addBlock());
  LLVM::StoreOp::create(b, b.i32(int32_t(resumePoints.size())),
                        getFrame(offsetof(ThreadState, resumePoint)));
  LLVM::ReturnOp::create(b, b.i32(int32_t(reason)));
  continueIn(resumePoints.back());
}

LogicalResult CPULowering::lowerWarpShuffle(gpu::ShuffleOp op) {
  Value sent = b.toMemory(lookup(op.getInput()));
  LLVM::StoreOp::create(b, sent, getFrame(offsetof(ThreadState, sent)));
  LLVM::StoreOp::create(b, b.i32(int32_t(op.getDistance())),
                        getFrame(offsetof(ThreadState, distance)));
  emitPause(Pause::Shuffle);
  Value received = b.make<LLVM::LoadOp>(
      sent.getType(), getFrame(offsetof(ThreadState, received)));
  return define(op.getResult(),
                b.fromMemory(received, NumberFormat::of(op.getType())));
}

/// `type` is one of the LLVM dialect.
static int64_t countFrameBytes(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * countFrameBytes(vector.getElementType());
  return type.isIntOrFloat() ? (type.getIntOrFloatBitWidth() + 7) / 8
                             : int64_t(sizeof(void *));
}

void CPULowering::makeResumable() {
  Block &entry = function.getBody().front();
  Value frame = getFrame(0);
  Operation *start = entry.getTerminator();
  // These cost nothing to have at every turn.
  for (Block &block : llvm::drop_begin(function.getBody()))
    for (Operation &op : llvm::make_early_inc_range(block))
      if (op.getNumResults() && op.getNumOperands() == 0 && isPure(&op))
        op.moveBefore(start);
  b.setInsertionPoint(start);
  LLVM::SwitchOp::create(b, b.make<LLVM::LoadOp>(b.getI32Type(), frame),
                         start->getSuccessor(0), ValueRange(),
                         llvm::to_vector(llvm::seq_inclusive<int32_t>(
                             1, int32_t(resumePoints.size()))),
                         resumePoints,
                         SmallVector<ValueRange>(resumePoints.size()));
  start->erase();

  SmallVector<Value> values;
  for (Block &block : llvm::drop_begin(function.getBody())) {
    llvm::append_range(values, block.getArguments());
    for (Operation &op : block)
      llvm::append_range(values, op.getResults());
  }
  DominanceInfo dominance(function);
  for (Value value : values) {
    SmallVector<OpOperand *> later;
    for (OpOperand &use : value.getUses())
      if (!dominance.dominates(value.getParentBlock(),
                               use.getOwner()->getBlock()))
        later.push_back(&use);
    if (later.empty())
      continue;
    int64_t offset = needs.threadBytes;
    needs.threadBytes +=
        int64_t(llvm::alignTo(countFrameBytes(value.getType()), 8));
    b.setInsertionPointAfterValue(value);
    LLVM::StoreOp::create(b, value, b.offset(frame, offset), /*alignment=*/8);
    for (OpOperand *use : later) {
      b.setInsertionPoint(use->getOwner());
      use->set(b.make<LLVM::LoadOp>(value.getType(), b.offset(frame, offset),
                                    /*alignment=*/8U));
    }
  }
  needs.threadBytes = int64_t(llvm::alignTo(needs.threadBytes, LineBytes));
}

} // namespace tile
