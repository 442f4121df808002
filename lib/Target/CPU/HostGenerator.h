// The code generator for this machine's CPU.

#pragma once

#include "tile/Target/CodeGenerator.h"

#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"

namespace tile::cpu {

class HostGenerator : public CodeGenerator {
public:
  explicit HostGenerator(int64_t vectorBytes, StringRef name = "cpu")
      : CodeGenerator(name), vectorBits(std::to_string(vectorBytes * 8)) {}

protected:
  /// May change what the code may use of the machine.
  virtual void restrict(llvm::orc::JITTargetMachineBuilder &host) {}

  std::unique_ptr<llvm::TargetMachine> createMachine() override;
  LogicalResult optimize(llvm::Module &module, llvm::TargetMachine &machine,
                         Location loc) override;

private:
  std::string vectorBits;
};

} // namespace tile::cpu
