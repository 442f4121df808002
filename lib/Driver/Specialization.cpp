#include "Specialization.h"

#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/StringSet.h"

namespace tile {

void setArch(ModuleOp module, StringRef arch) {
  if (!arch.empty())
    module->setAttr(TargetDescription::AttrName,
                    StringAttr::get(module.getContext(), arch));
}

/// `variant_of` tells `--tile-specialize` that the kernel is already a variant,
/// so that it gets no sibling.
static void specialize(KernelOp kernel, const std::optional<Example> &example) {
  kernel.setVariantOf(kernel.getEntryName());
  kernel.removeExampleAttr();
  if (!example)
    return;
  Builder builder(kernel);
  NamedAttrList values;
  for (const auto &[name, value] : *example)
    values.append(name, builder.getI64IntegerAttr(value));
  kernel.setExampleAttr(values.getDictionary(kernel.getContext()));
}

OwningOpRef<ModuleOp> extract(ModuleOp module, ArrayRef<Specialization> wanted,
                              StringRef arch) {
  OwningOpRef<ModuleOp> copy = module.cloneWithoutRegions();
  Block &body = copy->getBodyRegion().emplaceBlock();
  setArch(*copy, arch);
  for (FuncOp function : module.getOps<FuncOp>())
    body.push_back(function.clone());
  SymbolTable symbols(*copy);
  for (Specialization one : wanted) {
    KernelOp kernel = one.kernel.clone();
    specialize(kernel, one.example);
    if (!kernel.isThreadLevel() && takesGridFromLaunch(one.kernel))
      kernel->setAttr(GridFromLaunchAttrName,
                      UnitAttr::get(kernel.getContext()));
    if (StringRef name = gpu::TileGPUDialect::PersistentAttrName;
        one.cores && !kernel.isThreadLevel() && !kernel->hasAttr(name))
      kernel->setAttr(name, Builder(kernel).getI64IntegerAttr(one.cores));
    symbols.insert(kernel);
  }
  return copy;
}

FailureOr<SmallVector<Example>> distribute(ModuleOp module,
                                           const Example &sizes) {
  SmallVector<Example> examples;
  Location nowhere = UnknownLoc::get(module.getContext());
  llvm::StringSet<> used;
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    Example &example = examples.emplace_back();
    for (auto [symbol, origin] : getLaunchSymbols(kernel)) {
      auto given = sizes.find(symbol.getName());
      if (given == sizes.end())
        continue;
      if (origin.kind == SymbolSource::Size && given->second < 0)
        return emitError(nowhere)
               << "size '" << symbol.getName() << "' cannot be negative";
      example[symbol.getName()] = given->second;
      used.insert(symbol.getName());
    }
  }
  for (StringRef name : sizes.keys())
    if (!used.contains(name))
      return emitError(nowhere) << "no kernel has a symbol named '" << name
                                << "' among its arguments; a meta symbol is "
                                   "set in the 'meta' clause";
  return examples;
}

/// Puts a variant for `sizes` before each kernel that has any of those symbols.
static LogicalResult addVariants(ModuleOp module, const Example &sizes) {
  FailureOr<SmallVector<Example>> examples = distribute(module, sizes);
  if (failed(examples))
    return failure();
  SymbolTable symbols(module);
  for (auto [kernel, example] :
       llvm::zip_equal(llvm::to_vector(module.getOps<KernelOp>()), *examples)) {
    // A variant in the source already has its size class.
    if (example.empty() || kernel.getExample() || hasStaticBuffers(kernel))
      continue;
    specialize(kernel, std::nullopt);
    KernelOp variant = kernel.clone();
    specialize(variant, example);
    variant.setSymName((kernel.getSymName() + "_sized").str());
    symbols.insert(variant, Block::iterator(kernel));
  }
  return success();
}

FailureOr<OwningOpRef<ModuleOp>>
copyWithVariants(ModuleOp module, const Example &sizes, bool isGeneral) {
  OwningOpRef<ModuleOp> copy = module.clone();
  if (isGeneral)
    for (KernelOp kernel : copy->getOps<KernelOp>())
      specialize(kernel, std::nullopt);
  else if (failed(addVariants(*copy, sizes)))
    return failure();
  return copy;
}

std::optional<Example> chooseExample(KernelOp kernel, Example sizes) {
  if (DictionaryAttr stated = kernel.getExampleAttr()) {
    sizes.clear();
    for (NamedAttribute value : stated)
      sizes[value.getName()] = cast<IntegerAttr>(value.getValue()).getInt();
    return sizes;
  }
  bool hasVariants =
      llvm::any_of(kernel->getBlock()->getOps<KernelOp>(), [&](KernelOp other) {
        return other.getVariantOf() == kernel.getEntryName();
      });
  if (hasStaticBuffers(kernel) || (hasVariants && sizes.empty()))
    return std::nullopt;
  return sizes;
}

} // namespace tile
