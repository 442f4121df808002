// Reads the Python objects that become a kernel's arguments.

#pragma once

#include "Bindings.h"
#include "DLPack.h"

namespace tile::python {

/// What an object is, by its type.
enum class Role : uint8_t {
  Leaf,     ///< An array or a number.
  Sequence, ///< Exactly a tuple or a list.
  Tree,     ///< Another container, which Python takes apart.
  Constant, ///< Anything else: the kernel is compiled for its value.
};

/// An array or a number, with whatever keeps its memory in place.
class Leaf {
public:
  /// The device of a Python number, and of an array that gave only its shape.
  static constexpr int32_t Number = 0, Nowhere = -1;

  Leaf() = default;
  Leaf(const Leaf &) = delete;
  Leaf &operator=(const Leaf &) = delete;
  ~Leaf();

  /// Reads `object` into this and `argument`, if its role is `Leaf`.
  Role read(nb::handle object, runtime::Argument &argument);

  /// The stream on which its framework now works.
  runtime::cuda::Stream getStream() const;

  /// dlpack::CPU, dlpack::CUDA, or one of the above.
  int32_t deviceType = Number;
  int32_t device = 0;
  /// Null, or the framework's functions.
  const dlpack::Exchange *exchange = nullptr;
  /// For `Nowhere`, a string that says why; otherwise what owns the memory.
  nb::object owner;

private:
  bool readTensor(const dlpack::Tensor &tensor, runtime::View &view);
  bool readBuffer(nb::handle object, runtime::View &view);
  bool readCapsule(nb::handle capsule, runtime::View &view);
  void readForeign(nb::handle object, runtime::View &view);

  runtime::cuda::Stream stream = nullptr;
  bool hasBuffer = false;
  Py_buffer buffer;
};

/// The leaves of one call, in order.
class Leaves {
public:
  /// Appends `object`, if its role is `Leaf`.
  Role add(nb::handle object);

  size_t size() const { return arguments.size(); }
  const Leaf &operator[](size_t position) const {
    return position < Inline ? first[position] : *rest[position - Inline];
  }

  /// Gives each number the type of its parameter.
  void adapt(const runtime::Signature &signature);

  static constexpr size_t Inline = 8;
  SmallVector<runtime::Argument, Inline> arguments;

private:
  std::array<Leaf, Inline> first;
  std::vector<std::unique_ptr<Leaf>> rest;
};

/// A function of the module tilec._arguments.
nb::object getHook(const char *name);

} // namespace tile::python
