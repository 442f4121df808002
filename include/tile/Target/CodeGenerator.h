// Takes the LLVM dialect to machine code. A subclass supplies the machine.

#pragma once

#include "tile/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/CodeGen.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tile {

class CodeGenerator {
public:
  virtual ~CodeGenerator() = default;

  /// With no `type`, gives LLVM IR. LLVM's errors become diagnostics, even the
  /// fatal ones. Distinct modules may be compiled from several threads.
  FailureOr<std::string> run(ModuleOp module,
                             std::optional<llvm::CodeGenFileType> type);

protected:
  /// Generators with one `name` must make machines that are alike.
  explicit CodeGenerator(StringRef name) : name(name) {}

  virtual std::unique_ptr<llvm::TargetMachine> createMachine() = 0;
  virtual LogicalResult optimize(llvm::Module &module,
                                 llvm::TargetMachine &machine,
                                 Location loc) = 0;

  /// If a kernel has buffers on its stack, keeps what it can of them in
  /// registers.
  static void promoteBuffers(llvm::Module &module,
                             llvm::TargetMachine &machine);

  StringRef name;

private:
  FailureOr<std::string> generate(ModuleOp source, llvm::TargetMachine &machine,
                                  std::optional<llvm::CodeGenFileType> type);
};

} // namespace tile
