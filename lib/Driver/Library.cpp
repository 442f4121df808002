// Ahead-of-time libraries: a header, and an archive of one new object and those
// of the runtime. Making one takes no C compiler and no linker.

#include "Compiler.h"
#include "Embedded.h"
#include "LibraryHeader.h"

#include "tile/Driver/Output.h"
#include "tile/Support/TargetDescription.h"
#include "tile/Target/CPU/Compile.h"
#include "tile/Target/PlanRecord.h"

#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace tile {

using namespace runtime;

/// Leaves in the lowered `module` only the code that is for the host.
static LogicalResult collectCode(ModuleOp module, LibraryPlan &plan) {
  const TargetDescription &target = TargetDescription::of(module);
  FailureOr<std::vector<RecordedKernel>> kernels = readPlans(module);
  if (failed(kernels))
    return failure();
  for (RecordedKernel &kernel : *kernels)
    plan.variants.push_back(std::move(kernel.plan));
  if (target.hasSIMD()) {
    plan.vectorBytes = target.vectorBytes;
    return success();
  }
  for (ptx::Format format : {ptx::Format::Cubin, ptx::Format::PTX}) {
    FailureOr<Image> image = ptx::translate(module, format);
    if (failed(image))
      return failure();
    plan.images.push_back(std::move(image->code));
  }
  module.getBody()->clear();
  return success();
}

Result<std::string> Compiler::emitLibrary(LibraryPlan &plan,
                                          ArrayRef<Example> classes,
                                          StringRef symbol) {
  return locked<std::string>([&]() -> FailureOr<std::string> {
    SmallVector<SmallVector<Example>> examples;
    for (const Example &sizes : classes) {
      FailureOr<SmallVector<Example>> parts = distribute(getModule(), sizes);
      if (failed(parts))
        return failure();
      examples.push_back(std::move(*parts));
    }

    std::vector<Specialization> wanted;
    for (auto [number, kernel] :
         llvm::enumerate(getModule().getOps<KernelOp>())) {
      size_t first = wanted.size();
      if (!options.isGeneral && !hasStaticBuffers(kernel)) {
        for (ArrayRef<Example> parts : examples)
          if (!parts[number].empty())
            wanted.push_back({kernel, parts[number]});
        if (wanted.size() == first)
          wanted.push_back({kernel, Example()});
      }
      wanted.push_back({kernel, std::nullopt});
      llvm::append_range(plan.choices.emplace_back(),
                         llvm::seq<unsigned>(first, wanted.size()));
    }

    OwningOpRef<ModuleOp> copy = extract(getModule(), wanted);
    if (failed(lowerToLLVM(*copy, TargetDescription::of(*copy).hasSIMD())) ||
        failed(collectCode(*copy, plan)))
      return failure();
    if (plan.variants.size() != wanted.size())
      return emitError(
          copy->getLoc(),
          "the pipeline of a library cannot add or remove kernels");
    return tile::cpu::emitLibraryObject(*copy, plan, symbol);
  });
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
makeArchive(StringRef object) {
  std::vector<llvm::NewArchiveMember> members;
  members.emplace_back(llvm::MemoryBufferRef(object, "kernels.o"));
  llvm::Error error = llvm::Error::success();
  llvm::object::Archive runtime({getRuntimeArchive(), "runtime"}, error);
  cantFail(std::move(error));
  for (const llvm::object::Archive::Child &child : runtime.children(error))
    members.push_back(cantFail(
        llvm::NewArchiveMember::getOldMember(child, /*Deterministic=*/true)));
  cantFail(std::move(error));
  return writeArchiveToBuffer(members, llvm::SymtabWritingMode::NormalSymtab,
                              runtime.kind(),
                              /*Deterministic=*/true, /*Thin=*/false);
}

Status Program::buildLibrary(StringRef path, ArrayRef<Example> classes) {
  StringRef name = llvm::sys::path::filename(path);
  if (!llvm::Regex("^[A-Za-z][A-Za-z0-9_]*$").match(name))
    return Status::error(
        "expected the path of a library to end in a C identifier, found '",
        path.str(), "'");
  if (entries.empty())
    return lookup("").getStatus();

  LibraryPlan plan;
  plan.kernels = signatures;
  llvm::append_range(plan.entries, llvm::make_second_range(entries));
  std::ranges::sort(plan.entries, {}, &EntryPlan::name);
  Result<std::string> object =
      compiler->emitLibrary(plan, classes, getLibrarySymbol(name));
  TILE_RETURN_IF_FAILED(object.getStatus());
  auto archive = makeArchive(*object);
  if (!archive)
    return Status::error("cannot make the archive: ",
                         toString(archive.takeError()));
  TILE_RETURN_IF_FAILED(
      writeFile((path.drop_back(name.size()) + "lib" + name + ".a").str(),
                (*archive)->getBuffer()));
  return writeFile((path + ".h").str(), writeLibraryHeader(plan, name));
}

} // namespace tile
