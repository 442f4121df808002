// Builds statements of inline PTX.

#pragma once

#include "../TileToLLVM/LLVMBuilder.h"

#include "llvm/ADT/StringExtras.h"

namespace tile {

inline std::string inBraces(ArrayRef<std::string> registers) {
  return "{" + llvm::join(registers, ", ") + "}";
}

/// One statement of inline assembly. Its operands are numbered in the order in
/// which they are added, outputs first.
class InlinePTX {
public:
  explicit InlinePTX(LLVMBuilder &b) : b(b) {}

  /// These pick the register by the type, and give what names it in the text.
  /// An in-out is an output that holds `initial` beforehand.
  std::string addOutput(Type type) { return addOutput(getLetter(type)); }
  std::string addInout(Value initial) {
    return addOutput(getLetter(initial.getType()), initial);
  }
  std::string addInput(Value value) {
    return addInput(getLetter(value.getType()), value);
  }

  /// And these take the constraint `letter` of a `tile.asm`.
  std::string addOutput(char letter, Value initial = {},
                        bool isSigned = false) {
    if (initial)
      tied.emplace_back(outputs.size(), toRegister(initial, letter, isSigned));
    outputs.push_back(getType(letter));
    // Early clobber: the text may write an output before it reads an input.
    return addConstraint({'=', '&', letter});
  }

  std::string addInput(char letter, Value value, bool isSigned = false) {
    inputs.push_back(toRegister(value, letter, isSigned));
    return addConstraint({letter});
  }

  /// Gives the outputs as `types`. A statement that `touchesMemory` keeps its
  /// place among all accesses and barriers.
  SmallVector<Value, 4> emit(StringRef text, TypeRange types, bool isVolatile,
                             bool touchesMemory) {
    for (auto [output, initial] : tied) {
      inputs.push_back(initial);
      constraints.push_back(std::to_string(output));
    }
    if (touchesMemory)
      constraints.emplace_back("~{memory}");
    Type result =
        outputs.size() > 1
            ? LLVM::LLVMStructType::getLiteral(b.getContext(), outputs)
        : outputs.empty() ? Type()
                          : outputs.front();
    auto op = LLVM::InlineAsmOp::create(
        b, result, inputs, text, llvm::join(constraints, ","),
        isVolatile || touchesMemory, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
        /*operand_attrs=*/nullptr);
    SmallVector<Value, 4> results;
    for (auto [position, type] : llvm::enumerate(types))
      results.push_back(fromRegister(
          types.size() == 1 ? op.getRes()
                            : b.make<LLVM::ExtractValueOp>(
                                  op.getRes(), ArrayRef(int64_t(position))),
          type));
    return results;
  }

private:
  /// That of the smallest register that holds a number or pointer.
  static char getLetter(Type type) {
    if (isa<LLVM::LLVMPointerType>(type))
      return 'l';
    if (type.isF32() || type.isF64())
      return type.isF32() ? 'f' : 'd';
    unsigned width = type.getIntOrFloatBitWidth();
    return width == 1    ? 'b'
           : width <= 16 ? 'h'
           : width <= 32 ? 'r'
           : width <= 64 ? 'l'
                         : 'q';
  }

  Type getType(char letter) {
    if (letter == 'f' || letter == 'd')
      return letter == 'f' ? b.getF32Type() : b.getF64Type();
    return b.getIntegerType(letter == 'b'   ? 1
                            : letter == 'h' ? 16
                            : letter == 'r' ? 32
                            : letter == 'q' ? 128
                                            : 64);
  }

  Value toRegister(Value value, char letter, bool isSigned) {
    Type type = getType(letter);
    if (isa<LLVM::LLVMPointerType>(value.getType()))
      return b.make<LLVM::PtrToIntOp>(type, value);
    return value.getType() == type ? value
                                   : b.resize(b.toBits(value), type, isSigned);
  }

  Value fromRegister(Value value, Type type) {
    if (isa<LLVM::LLVMPointerType>(type))
      return b.make<LLVM::IntToPtrOp>(type, value);
    return isa<IntegerType>(type) ? b.resize(value, type)
                                  : b.bitcast(value, type);
  }

  std::string addConstraint(std::string constraint) {
    constraints.push_back(std::move(constraint));
    return "$" + std::to_string(constraints.size() - 1);
  }

  LLVMBuilder &b;
  SmallVector<std::string> constraints;
  SmallVector<Type> outputs;
  SmallVector<Value> inputs;
  SmallVector<std::pair<unsigned, Value>> tied;
};

} // namespace tile
