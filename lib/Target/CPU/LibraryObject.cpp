// The object file of an ahead-of-time library: its plan, and any code for a
// CPU.

#include "HostGenerator.h"

#include "tile/Runtime/Encoding.h"
#include "tile/Target/CPU/Compile.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace tile::cpu {

/// The level of x86-64 whose vectors have this size. The runtime checks it.
static StringRef getLevel(int64_t vectorBytes) {
  return vectorBytes == 64   ? "x86-64-v4"
         : vectorBytes == 32 ? "x86-64-v3"
                             : "x86-64-v2";
}

namespace {
class LibraryGenerator final : public HostGenerator {
public:
  LibraryGenerator(const runtime::LibraryPlan &plan, StringRef symbol)
      : HostGenerator(plan.vectorBytes, getLevel(plan.vectorBytes)), plan(plan),
        symbol(symbol) {}

private:
  /// The library may run on another machine than this one.
  void restrict(llvm::orc::JITTargetMachineBuilder &host) override {
    host.setCPU(host.getTargetTriple().isX86() ? name.str() : "generic")
        .setFeatures("");
  }

  LogicalResult optimize(llvm::Module &module, llvm::TargetMachine &machine,
                         Location loc) override {
    if (failed(HostGenerator::optimize(module, machine, loc)))
      return failure();
    // Only the TileLibrary is visible, so that libraries can share a program.
    for (llvm::GlobalValue &value : module.global_values())
      if (!value.isDeclaration())
        value.setLinkage(llvm::GlobalValue::PrivateLinkage);

    llvm::LLVMContext &context = module.getContext();
    auto *pointer = llvm::PointerType::getUnqual(context);
    auto toInteger = [&](uint64_t value) {
      return llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), value);
    };
    auto add = [&](llvm::Constant *value) {
      return new llvm::GlobalVariable(module, value->getType(),
                                      /*isConstant=*/true,
                                      llvm::GlobalValue::PrivateLinkage, value);
    };
    SmallVector<llvm::Constant *> functions;
    if (plan.vectorBytes)
      for (const runtime::KernelPlan &variant : plan.variants)
        functions.push_back(module.getFunction(variant.entry));
    if (llvm::GlobalValue *taken = module.getNamedValue(symbol))
      taken->setName("");
    std::string bytes = runtime::encode(plan);
    llvm::GlobalVariable *library = add(llvm::ConstantStruct::getAnon(
        {toInteger(runtime::LibraryPlan::Version),
         add(llvm::ConstantDataArray::getString(context, bytes,
                                                /*AddNull=*/false)),
         toInteger(bytes.size()),
         add(llvm::ConstantArray::get(
             llvm::ArrayType::get(pointer, functions.size()), functions)),
         llvm::ConstantPointerNull::get(pointer)}));
    library->setName(symbol);
    library->setConstant(false);
    library->setLinkage(llvm::GlobalValue::ExternalLinkage);
    return success();
  }

  const runtime::LibraryPlan &plan;
  StringRef symbol;
};
} // namespace

FailureOr<std::string> emitLibraryObject(ModuleOp module,
                                         const runtime::LibraryPlan &plan,
                                         StringRef symbol) {
  return LibraryGenerator(plan, symbol)
      .run(module, llvm::CodeGenFileType::ObjectFile);
}

} // namespace tile::cpu
