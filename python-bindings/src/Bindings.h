// What the parts of the module tilec._core share.

#pragma once

#include "tile/Dialect/Tile/IR/Builder.h"
#include "tile/Driver/Program.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

namespace tile::python {

namespace nb = nanobind;
using namespace nb::literals;

using Exprs = std::vector<Expr>;
/// A file, a line and a column.
using Place = std::tuple<std::string, unsigned, unsigned>;

/// Becomes `tilec.Error`.
struct Error : std::runtime_error {
  explicit Error(const Twine &message) : std::runtime_error(message.str()) {}
};

inline void check(const Status &status) {
  if (status.failed())
    throw Error(status.getMessage());
}

template <typename T>
T take(Result<T> result) {
  check(result.getStatus());
  return std::move(*result);
}

/// The one context of all IR that Python can see. The GIL is its lock.
MLIRContext *getContext();

/// Runs `action`, and throws the errors that it emits if it fails: with their
/// places and source lines, or else only the first one's words.
void runLocated(function_ref<LogicalResult()> action);
void runUnlocated(function_ref<LogicalResult()> action);

/// Throws if `text` is past the loader's limits.
void checkText(StringRef text);

/// Owns a module. An erased op moves to `erased` and is not freed, so a handle
/// that Python still holds can be refused.
struct Storage {
  explicit Storage(OwningOpRef<ModuleOp> module) : module(std::move(module)) {}
  ~Storage();
  void erase(Operation *op);

  OwningOpRef<ModuleOp> module;
  Block erased;
};

/// Part of a module, which it keeps alive.
template <typename T>
class Handle {
public:
  Handle(std::shared_ptr<Storage> storage, T part)
      : storage(std::move(storage)), part(part) {}

  /// Throws if the part was erased.
  T get() const {
    if (!storage->module.get()->isAncestor(getOwner(part)))
      throw Error("this was erased from its module");
    return part;
  }
  /// The same, and it must be in the module of `other`.
  template <typename U>
  T getBeside(const Handle<U> &other) const {
    if (storage != other.storage)
      throw Error("this belongs to another module");
    return get();
  }
  template <typename U>
  Handle<U> wrap(U other) const {
    return {storage, other};
  }
  bool operator==(const Handle &other) const { return part == other.part; }
  size_t hash() const { return llvm::DenseMapInfo<T>::getHashValue(part); }

  std::shared_ptr<Storage> storage;

private:
  static Operation *getOwner(Operation *op) { return op; }
  static Operation *getOwner(Block *block) { return block->getParentOp(); }
  static Operation *getOwner(Value value) {
    Operation *op = value.getDefiningOp();
    return op ? op : value.getParentBlock()->getParentOp();
  }

  T part;
};

using PyModule = Handle<ModuleOp>;
using PyOperation = Handle<Operation *>;
using PyBlock = Handle<Block *>;
using PyValue = Handle<Value>;

/// Makes `==` that of C++. An object of another type is unequal.
template <typename T, typename Hash>
void bindEquality(nb::class_<T> &type, Hash hash) {
  type.def(
          "__eq__",
          [](const T &self, nb::handle other) {
            return nb::isinstance<T>(other) && self == nb::cast<T>(other);
          },
          "other"_a.none())
      .def("__hash__", hash);
}

/// Throws if `text` is no attribute.
Attribute readAttribute(StringRef text);

/// The text of a type, as ops spell it.
std::string spell(Type type);
std::string print(Operation *op, bool withLocations);

void bindTypes(nb::module_ &module);
void bindOperations(nb::module_ &module);
void bindBuilder(nb::module_ &module);
void bindPasses(nb::module_ &module);
void bindProgram(nb::module_ &module);
void bindLeaves(nb::module_ &module);
void bindLauncher(nb::module_ &module);

} // namespace tile::python
