// Inline PTX: predicated accesses, which LLVM cannot express, and `tile.asm`.

#include "InlinePTX.h"

#include "NVVMLowering.h"

#include "tile/Target/PTX/Markers.h"

#include "llvm/Support/FormatVariadic.h"

namespace tile {

static std::string formatList(ArrayRef<std::string> registers) {
  return registers.size() == 1 ? registers.front() : inBraces(registers);
}

std::string NVVMLowering::getMnemonic(StringRef verb, const Access &access) {
  // Assembly would keep a register buffer in memory.
  if (access.space == Space::Register || access.word.getWidth() > 64 ||
      !llvm::isInt<32>(access.byteOffset))
    return "";
  return llvm::formatv(
      "{0}.{1}{2}{3}{4}.b{5}", verb, stringifySpace(access.space),
      access.isReadOnce ? ".cs" : "", access.readsLines ? ".L2::128B" : "",
      access.count > 1 ? ".v" + std::to_string(access.count) : "",
      access.word.getWidth());
}

KernelLowering::Values NVVMLowering::emitMaskedLoad(const Access &access,
                                                    Value mask,
                                                    ArrayRef<Value> other) {
  std::string mnemonic = getMnemonic("ld", access);
  if (mnemonic.empty())
    return KernelLowering::emitMaskedLoad(access, mask, other);
  InlinePTX ptx(b);
  std::string data = formatList(llvm::map_to_vector(
      other, [&](Value word) { return ptx.addInout(word); }));
  std::string predicate = ptx.addInput(mask),
              base = ptx.addInput(access.pointer);
  std::string text = llvm::formatv("@{0} {1} {2}, [{3}+{4}];", predicate,
                                   mnemonic, data, base, access.byteOffset);
  return ptx.emit(text, ValueRange(other).getTypes(), /*isVolatile=*/true,
                  /*touchesMemory=*/true);
}

void NVVMLowering::emitMaskedStore(const Access &access, Value mask,
                                   ArrayRef<Value> words) {
  std::string mnemonic = getMnemonic("st", access);
  if (mnemonic.empty())
    return KernelLowering::emitMaskedStore(access, mask, words);
  InlinePTX ptx(b);
  std::string predicate = ptx.addInput(mask),
              base = ptx.addInput(access.pointer);
  std::string data = formatList(llvm::map_to_vector(
      words, [&](Value word) { return ptx.addInput(word); }));
  std::string text = llvm::formatv("@{0} {1} [{2}+{3}], {4};", predicate,
                                   mnemonic, base, access.byteOffset, data);
  ptx.emit(text, {}, /*isVolatile=*/true, /*touchesMemory=*/true);
}

Value NVVMLowering::emitInstruction(const Twine &text, Type result,
                                    ValueRange inputs) {
  InlinePTX ptx(b);
  if (result)
    ptx.addOutput(result);
  for (Value input : inputs)
    ptx.addInput(input);
  Values results =
      ptx.emit(text.str(), result ? TypeRange(result) : TypeRange(),
               /*isVolatile=*/true, /*touchesMemory=*/true);
  return result ? results.front() : Value();
}

/// The template of `op` in LLVM's syntax, where `$` starts an operand.
static std::string translateTemplate(AsmOp op) {
  std::string text;
  (void)op.scanTemplate(
      [&](StringRef literal) {
        for (char character : literal)
          text.append(character == '$' ? 2 : 1, character);
      },
      [&](unsigned number) { text += "${" + std::to_string(number) + "}"; });
  // This lets a complaint of ptxas point at the source.
  if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
    text += llvm::formatv("\n\t{0}{1}:{2}", ptx::AsmMarker, place.getLine(),
                          place.getColumn());
  return text;
}

LogicalResult NVVMLowering::lowerAsm(AsmOp op) {
  // A NUL would end the whole image, and ptxas takes only ASCII, even in
  // comments.
  if (!llvm::isASCII(op.getText()) || op.getText().contains('\0'))
    return emitUnsupported(op) << "PTX is ASCII text";
  auto isSigned = [](Value value) {
    return isNumber(value.getType()) &&
           NumberFormat::of(value.getType()).isSigned();
  };
  if (llvm::any_of(op->getOperandTypes(), isPackedPointer) ||
      llvm::any_of(op.getResultTypes(), isPackedPointer))
    return emitUnsupported(op) << "PTX has no pointers to parts of a byte";
  std::string letters = op.getLetters();
  InlinePTX ptx(b);
  size_t numOutputs = op.getNumResults() - op.getInouts().size();
  for (char letter : StringRef(letters).take_front(numOutputs))
    ptx.addOutput(letter);
  for (auto [inout, letter] :
       llvm::zip(op.getInouts(), StringRef(letters).substr(numOutputs)))
    ptx.addOutput(letter, lookup(inout), isSigned(inout));
  for (auto [input, letter] : llvm::zip_equal(
           op.getInputs(), StringRef(letters).substr(op.getNumResults()))) {
    if (letter == 'n' && getWidth(lookup(input)) > 64)
      return emitUnsupported(op) << "a constant in PTX has at most 64 bits";
    ptx.addInput(letter, lookup(input), isSigned(input));
  }
  SmallVector<Type> types = llvm::map_to_vector(
      op.getResultTypes(), [&](Type type) { return convert(type); });
  return define(op.getResults(), ptx.emit(translateTemplate(op), types,
                                          op.getIsVolatile() || types.empty(),
                                          op.touchesMemory()));
}

} // namespace tile
