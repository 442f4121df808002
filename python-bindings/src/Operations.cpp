// Modules and their parts: parsing, printing, walking, rewriting and passes.

#include "Bindings.h"

#include "tile/Pipelines/Plugins.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <nanobind/stl/map.h>

namespace tile::python {

Storage::~Storage() {
  module->getOperation()->dropAllReferences();
  erased.dropAllReferences();
}

void Storage::erase(Operation *op) {
  if (op == module->getOperation())
    throw Error("a module cannot be erased");
  if (!op->use_empty())
    throw Error("cannot erase an op whose results are still used");
  op->dropAllReferences();
  op->moveBefore(&erased, erased.end());
}

std::string print(Operation *op, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // The printer verifies, and takes the generic form if that fails.
  ScopedDiagnosticHandler quiet(op->getContext(), [](Diagnostic &) {});
  op->print(os, OpPrintingFlags().enableDebugInfo(withLocations));
  return text;
}

static PyModule own(OwningOpRef<ModuleOp> module) {
  ModuleOp op = *module;
  return {std::make_shared<Storage>(std::move(module)), op};
}

static PyModule parse(std::string_view bytes, std::string_view name) {
  // Only the loader knows the limits, and shows the line of an error.
  Source source;
  check(source.readMemory(bytes, name));
  take(source.parse());
  OwningOpRef<ModuleOp> module;
  runLocated([&] {
    module = parseSourceString<ModuleOp>(source.getBuffer().getBuffer(),
                                         getContext(), name);
    return success(bool(module));
  });
  return own(std::move(module));
}

static void verifyModule(const PyModule &module) {
  runLocated([&] { return verify(module.get()); });
}

static PyModule run(const PyModule &module, std::string_view pipeline) {
  verifyModule(module);
  PassManager pm(getContext(), ModuleOp::getOperationName());
  check(parsePasses(pipeline, pm));
  OwningOpRef<ModuleOp> copy = module.get().clone();
  runLocated([&] { return pm.run(*copy); });
  return own(std::move(copy));
}

template <typename T, typename Owner, typename Range>
static std::vector<Handle<T>> wrapAll(const Owner &owner, Range &&parts) {
  std::vector<Handle<T>> handles;
  for (T part : parts)
    handles.push_back(owner.wrap(part));
  return handles;
}

/// A list, so that the caller may rewrite while it goes through it.
template <typename Owner>
static std::vector<PyOperation> walk(const Owner &owner,
                                     std::optional<std::string_view> name) {
  std::vector<PyOperation> found;
  Operation *root = owner.get();
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root &&
        (!name || op->getName().getStringRef() == StringRef(*name)))
      found.push_back(owner.wrap(op));
  });
  return found;
}

template <typename T>
static nb::class_<T> bindHandle(nb::module_ &module, const char *name,
                                const char *summary) {
  nb::class_<T> type(module, name, summary);
  bindEquality(type, &T::hash);
  return type;
}

static void bindModule(nb::class_<PyModule> type) {
  type.def("__init__",
           [](PyModule *self) {
             new (self)
                 PyModule(own(ModuleOp::create(UnknownLoc::get(getContext()))));
           })
      .def_static("parse", parse, "text"_a, "name"_a = "<text>")
      .def_static(
          "parse",
          [](const nb::bytes &bytes, std::string_view name) {
            return parse({bytes.c_str(), bytes.size()}, name);
          },
          "text"_a, "name"_a = "<text>", "Takes text or bytecode.")
      .def("__str__",
           [](const PyModule &self) { return print(self.get(), false); })
      .def(
          "text",
          [](const PyModule &self, bool locations) {
            return print(self.get(), locations);
          },
          "locations"_a = false)
      .def_prop_ro(
          "body",
          [](const PyModule &self) { return self.wrap(self.get().getBody()); })
      .def("walk", walk<PyModule>, "name"_a = nb::none(),
           "Each op, or each of that name, before those inside it.")
      .def("verify", verifyModule)
      .def("run", run, "pipeline"_a,
           "A new module: this one after passes, such as 'tile-tiling,cse'.");
}

static std::map<std::string, std::string> getAttributes(const PyOperation &op) {
  std::map<std::string, std::string> texts;
  for (NamedAttribute attribute : op.get()->getAttrs())
    llvm::raw_string_ostream(texts[attribute.getName().str()])
        << attribute.getValue();
  return texts;
}

static std::optional<Place> getLocation(const PyOperation &op) {
  auto place = op.get()->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return std::nullopt;
  return {{place.getFilename().str(), place.getLine(), place.getColumn()}};
}

static PyOperation withResults(const PyOperation &self,
                               const std::vector<Type> &types) {
  Operation *op = self.get();
  if (!op->use_empty() || !op->getParentOp())
    throw Error("only an op with unused results can be given others");
  Operation *rebuilt = rebuildWithResults(op, types);
  self.storage->erase(op);
  return self.wrap(rebuilt);
}

static void bindOperation(nb::class_<PyOperation> type) {
  using Self = const PyOperation &;
  type.def("__str__", [](Self self) { return print(self.get(), false); })
      .def_prop_ro(
          "name",
          [](Self self) { return self.get()->getName().getStringRef().str(); })
      .def_prop_ro("operands",
                   [](Self self) {
                     return wrapAll<Value>(self, self.get()->getOperands());
                   })
      .def_prop_ro("results",
                   [](Self self) {
                     return wrapAll<Value>(self, self.get()->getResults());
                   })
      .def_prop_ro("result",
                   [](Self self) {
                     if (self.get()->getNumResults() != 1)
                       throw Error("the op does not have just one result");
                     return self.wrap<Value>(self.get()->getResult(0));
                   })
      .def_prop_ro(
          "blocks",
          [](Self self) {
            std::vector<PyBlock> blocks;
            for (Region &region : self.get()->getRegions())
              for (Block &block : region)
                blocks.push_back(self.wrap(&block));
            return blocks;
          },
          "Those of its regions, in order.")
      .def_prop_ro("parent",
                   [](Self self) -> std::optional<PyOperation> {
                     Operation *parent = self.get()->getParentOp();
                     if (!parent || isa<ModuleOp>(parent))
                       return std::nullopt;
                     return self.wrap(parent);
                   })
      .def_prop_ro("attributes", getAttributes, "The text of each, by name.")
      .def_prop_ro("location", getLocation, "The file, line and column.")
      .def("walk", walk<PyOperation>, "name"_a = nb::none())
      .def(
          "set_operand",
          [](Self self, unsigned position, const PyValue &value) {
            if (position >= self.get()->getNumOperands())
              throw nb::index_error("the op has no such operand");
            self.get()->setOperand(position, value.getBeside(self));
          },
          "position"_a, "value"_a)
      .def(
          "remove_attribute",
          [](Self self, std::string_view name) {
            self.get()->removeAttr(StringRef(name));
          },
          "name"_a)
      .def("with_results", withResults, "types"_a,
           "Replaces it by a copy with these result types, and gives that.")
      .def("erase", [](Self self) { self.storage->erase(self.get()); });
}

void bindOperations(nb::module_ &module) {
  auto value = bindHandle<PyValue>(module, "Value", "An SSA value.");
  auto block = bindHandle<PyBlock>(module, "Block", "A list of ops.");
  bindOperation(bindHandle<PyOperation>(module, "Operation", "An op."));
  bindModule(nb::class_<PyModule>(module, "Module", "Kernels, as IR."));

  value
      .def_prop_ro("type",
                   [](const PyValue &self) { return self.get().getType(); })
      .def_prop_ro(
          "owner",
          [](const PyValue &self) -> std::optional<PyOperation> {
            if (Operation *op = self.get().getDefiningOp())
              return self.wrap(op);
            return std::nullopt;
          },
          "The op that gives it; None for an argument of a block.")
      .def_prop_ro("users",
                   [](const PyValue &self) {
                     return wrapAll<Operation *>(self, self.get().getUsers());
                   })
      .def(
          "replace_all_uses_with",
          [](const PyValue &self, const PyValue &other) {
            self.get().replaceAllUsesWith(other.getBeside(self));
          },
          "other"_a);
  block
      .def_prop_ro("arguments",
                   [](const PyBlock &self) {
                     return wrapAll<Value>(self, self.get()->getArguments());
                   })
      .def_prop_ro("operations", [](const PyBlock &self) {
        return wrapAll<Operation *>(self,
                                    llvm::make_pointer_range(*self.get()));
      });
}

} // namespace tile::python
