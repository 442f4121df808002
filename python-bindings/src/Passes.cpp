// Plugins, slots, the passes of pipelines, and passes that are Python
// functions.

#include "Bindings.h"

#include "tile/Pipelines/Pipelines.h"
#include "tile/Pipelines/Plugins.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace tile::python {

/// By the name of the pass, a function from the text of a module to its new
/// text. The GIL is the lock.
static llvm::StringMap<nb::callable> &getFunctions() {
  static auto &functions = *new llvm::StringMap<nb::callable>();
  return functions;
}

namespace {
/// Each program has a context of its own, so the module travels as text.
struct PythonPass : PassWrapper<PythonPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PythonPass)

  explicit PythonPass(std::string name) : name(std::move(name)) {}
  StringRef getArgument() const override { return name; }
  StringRef getDescription() const override { return "A Python function"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::string text = print(module, /*withLocations=*/true);
    OwningOpRef<ModuleOp> result;
    if (failed(call(text)) ||
        !(result = parseSourceString<ModuleOp>(text, &getContext())))
      return signalPassFailure();
    module.getBodyRegion().takeBody(result->getBodyRegion());
    module->setAttrs((*result)->getAttrDictionary());
  }

  /// No exception may pass through libTile.
  LogicalResult call(std::string &text) {
    nb::gil_scoped_acquire locked;
    try {
      text = nb::cast<std::string>(getFunctions().lookup(name)(text));
      return success();
    } catch (const std::exception &error) {
      return emitError(UnknownLoc::get(&getContext()))
             << "pass '" << name << "' raised an exception:\n"
             << Twine(error.what());
    }
  }

  std::string name;
};
} // namespace

static void addPass(const std::string &name, nb::callable function) {
  registerPasses();
  if (!getFunctions().contains(name)) {
    if (PassInfo::lookup(name) || PassPipelineInfo::lookup(name))
      throw Error("there is already a pass named '" + name + "'");
    registerPass([name] { return std::make_unique<PythonPass>(name); });
  }
  getFunctions()[name] = std::move(function);
}

static void load(std::string_view path) {
  check(loadPlugin(path));
  DialectRegistry registry;
  registerPluginDialects(registry);
  getContext()->appendDialectRegistry(registry);
}

static std::vector<std::string> listPasses(std::string_view pipeline) {
  registerPasses();
  OpPassManager pm(ModuleOp::getOperationName());
  check(parsePasses(pipeline, pm));
  std::vector<std::string> texts;
  for (Pass &pass : pm.getPasses()) {
    llvm::raw_string_ostream os(texts.emplace_back());
    pass.printAsTextualPipeline(os);
  }
  return texts;
}

void bindPasses(nb::module_ &module) {
  module.def("add_pass", addPass, "name"_a, "function"_a,
             nb::sig("def add_pass(name: str, function: "
                     "collections.abc.Callable[[str], str]) -> None"));
  module.def("list_passes", listPasses, "pipeline"_a,
             "Each pass with its options, and with those that slots hold now.");
  module.def("load_plugin", load, "path"_a);
  module.def(
      "set_slots",
      [](const std::vector<SlotPasses> &passes) {
        check(setSlotPasses(passes));
      },
      "passes"_a);
}

} // namespace tile::python
