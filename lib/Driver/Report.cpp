// Compiles one variant of each kernel, for a report to watch.

#include "Compiler.h"

#include "tile/Report/Record.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

Result<Report> Compiler::report(const Example &sizes) {
  auto compile = [&](ModuleOp copy) -> FailureOr<Image> {
    const TargetDescription &target = TargetDescription::of(copy);
    if (target.npu)
      return failed(lowerToNPU(copy)) ? FailureOr<Image>() : Image();
    return emit(copy, target.hasSIMD() ? Format(cpu::Format::Object)
                                       : ptx::Format::PTX);
  };
  return locked<Report>([&]() -> FailureOr<Report> {
    auto kernels = getModule().getOps<KernelOp>();
    if (kernels.empty())
      return emitError(UnknownLoc::get(source->getContext()),
                       "a report needs a kernel, and the program has none");
    FailureOr<SmallVector<Example>> examples = distribute(getModule(), sizes);
    if (failed(examples))
      return failure();
    Report report;
    report.addTime("parse", parseTime);
    for (auto [kernel, example] : llvm::zip(kernels, *examples)) {
      Specialization wanted{kernel, options.isGeneral
                                        ? std::nullopt
                                        : chooseExample(kernel, example)};
      OwningOpRef<ModuleOp> copy = extract(getModule(), wanted);
      if (failed(record(report, *copy, [&] { return compile(*copy); })))
        return failure();
    }
    return report;
  });
}

} // namespace tile
