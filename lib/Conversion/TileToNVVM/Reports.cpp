// What a kernel tells the host: failed asserts, and printed lines.

#include "NVVMLowering.h"

namespace tile {

using ICmp = LLVM::ICmpPredicate;

void NVVMLowering::emitFailure(Value word, Value code) {
  Type i64 = b.getI64Type();
  // Atomics on host memory are slow, and every thread may be failing.
  Value known =
      emitInstruction("ld.relaxed.sys.global.b64 $0, [$1];", i64, word);
  emitGuarded(b.compare(ICmp::eq, known, int64_t(0)), {}, [&] {
    // Only this GPU writes the word, and not every bus has system atomics.
    emitInstruction("atom.relaxed.gpu.global.cas.b64 $0, [$1], 0, $2;", i64,
                    {word, code});
    return Values();
  });
}

void NVVMLowering::emitPrint(Value format, ArrayRef<Value> numbers) {
  // vprintf reads the numbers from memory. One buffer serves all prints.
  if (!printBuffer)
    printBuffer = emitAlloca(
        LLVM::LLVMArrayType::get(b.getI64Type(), PrintOp::MaxNumbers),
        /*alignment=*/8);
  for (auto [position, number] : llvm::enumerate(numbers))
    LLVM::StoreOp::create(b, number,
                          b.offset(printBuffer, int64_t(position) * 8), 8U);
  Type pointer = b.getPointerType();
  LLVM::CallOp::create(
      b,
      addFunction("vprintf", LLVM::LLVMFunctionType::get(b.getI32Type(),
                                                         {pointer, pointer})),
      ValueRange{format, printBuffer});
}

} // namespace tile
