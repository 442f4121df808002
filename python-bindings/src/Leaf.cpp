// Arrays come by DLPack's C exchange interface or the buffer protocol, with no
// Python code run. tilec/_arguments.py deals with all others.

#include "Leaf.h"

#include "tile/Check/HostArguments.h"

namespace tile::python {

using namespace runtime;

nb::object getHook(const char *name) {
  return nb::module_::import_("tilec._arguments").attr(name);
}

namespace {
struct TypeInfo {
  nb::object type;
  Role role;
  const dlpack::Exchange *exchange = nullptr;
};
} // namespace

static const dlpack::Exchange *findExchange(nb::handle type) {
  constexpr const char *Name = "dlpack_exchange_api";
  nb::object capsule =
      nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), Name))
    return nullptr;
  const auto *api = static_cast<const dlpack::Exchange *>(
      PyCapsule_GetPointer(capsule.ptr(), Name));
  while (api && api->version.major != 1)
    api = api->previous;
  return api && api->describe ? api : nullptr;
}

static std::pair<Role, const dlpack::Exchange *> classify(nb::handle object) {
  // Never destroyed, as it may outlive the interpreter.
  static auto &known = *new DenseMap<PyObject *, TypeInfo>();
  constexpr size_t MaxTypes = 1024;
  nb::handle type = object.type();
  auto found = known.find(type.ptr());
  if (found == known.end()) {
    auto name = nb::cast<std::string>(getHook("role_of")(type));
    TypeInfo info{nb::borrow(type),
                  name == "leaf"   ? Role::Leaf
                  : name == "tree" ? Role::Tree
                                   : Role::Constant,
                  findExchange(type)};
    if (known.size() == MaxTypes)
      std::exchange(known, DenseMap<PyObject *, TypeInfo>()).clear();
    found = known.try_emplace(type.ptr(), std::move(info)).first;
  }
  return {found->second.role, found->second.exchange};
}

static std::optional<ElementType> getType(nb::dlpack::dtype dtype) {
  using enum ElementType;
  using Code = nb::dlpack::dtype_code;
  constexpr std::tuple<Code, int, ElementType> Types[] = {
      {Code::Float, 32, F32},
      {Code::Bfloat, 16, BF16},
      {Code::Float, 16, F16},
      {Code::Float, 64, F64},
      {Code::Int, 64, I64},
      {Code::Int, 32, I32},
      {Code::Int, 16, I16},
      {Code::Int, 8, I8},
      {Code::Bool, 8, I1},
      {Code::UInt, 8, UI8},
      {Code::UInt, 16, UI16},
      {Code::UInt, 32, UI32},
      {Code::UInt, 64, UI64},
      {Code::Int, 128, I128},
      {Code::UInt, 128, UI128},
      {Code::Float8_E5M2, 8, F8E5M2},
      {Code::Float8_E4M3, 8, F8E4M3},
      {Code::Float8_E4M3FN, 8, F8E4M3FN},
      {Code::Float8_E4M3B11FNUZ, 8, F8E4M3B11FNUZ},
      {Code::Float8_E8M0FNU, 8, F8E8M0FNU},
      {Code::Float6_E2M3FN, 6, F6E2M3FN},
      {Code::Float6_E3M2FN, 6, F6E3M2FN},
      {Code::Float4_E2M1FN, 4, F4E2M1FN}};
  for (auto [code, bits, type] : Types)
    if (dtype.code == uint8_t(code) && dtype.bits == bits && dtype.lanes == 1)
      return type;
  return std::nullopt;
}

Leaf::~Leaf() {
  if (hasBuffer)
    PyBuffer_Release(&buffer);
}

bool Leaf::readTensor(const dlpack::Tensor &tensor, View &view) {
  std::optional<ElementType> type = getType(tensor.dtype);
  int32_t where = tensor.device.device_type;
  deviceType = where == dlpack::Managed  ? dlpack::CUDA
               : where == dlpack::Pinned ? dlpack::CPU
                                         : where;
  if (!type || unsigned(tensor.ndim) > MaxRank ||
      (deviceType != dlpack::CPU && deviceType != dlpack::CUDA))
    return false;
  device = deviceType == dlpack::CUDA ? tensor.device.device_id : 0;
  void *data = static_cast<char *>(tensor.data) + tensor.byte_offset;
  std::span<const int64_t> sizes(tensor.shape, tensor.ndim);
  view = tensor.strides
             ? View::strided(*type, data, sizes, {tensor.strides, sizes.size()})
             : View::contiguous(*type, data, sizes);
  return true;
}

bool Leaf::readBuffer(nb::handle object, View &view) {
  if (!PyObject_CheckBuffer(object.ptr()))
    return false;
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_RECORDS_RO)) {
    PyErr_Clear();
    return false;
  }
  hasBuffer = true;
  StringRef format =
      StringRef(buffer.format ? buffer.format : "B").ltrim("@=<");
  using Code = nb::dlpack::dtype_code;
  Code code = format == "?"                          ? Code::Bool
              : StringRef("efd").contains(format)    ? Code::Float
              : StringRef("bhilqn").contains(format) ? Code::Int
              : StringRef("BHILQN").contains(format) ? Code::UInt
                                                     : Code::Complex;
  std::optional<ElementType> type =
      getType({uint8_t(code), uint8_t(buffer.itemsize * 8), 1});
  if (!type || format.size() != 1 || unsigned(buffer.ndim) > MaxRank)
    return false;
  std::array<int64_t, MaxRank> sizes = {};
  std::copy_n(buffer.shape, buffer.ndim, sizes.begin());
  view =
      View::contiguous(*type, buffer.buf, std::span(sizes).first(buffer.ndim));
  view.isReadOnly = buffer.readonly;
  for (int axis = 0; buffer.strides && axis < buffer.ndim; ++axis) {
    if (buffer.strides[axis] % buffer.itemsize != 0)
      return false;
    view.strides[axis] = buffer.strides[axis] / buffer.itemsize;
  }
  deviceType = dlpack::CPU;
  return true;
}

/// Leaves the capsule unconsumed, so that dropping it frees the tensor.
bool Leaf::readCapsule(nb::handle capsule, View &view) {
  auto open = [&](const char *name) {
    return PyCapsule_IsValid(capsule.ptr(), name)
               ? PyCapsule_GetPointer(capsule.ptr(), name)
               : nullptr;
  };
  if (void *tensor = open("dltensor"))
    return readTensor(*static_cast<dlpack::Tensor *>(tensor), view);
  using Versioned = dlpack::VersionedTensor;
  const auto *held = static_cast<Versioned *>(open("dltensor_versioned"));
  if (!held || held->version.major != 1 || (held->flags & Versioned::Padded) ||
      !readTensor(held->tensor, view))
    return false;
  view.isReadOnly = held->flags & (Versioned::ReadOnly | Versioned::Copied);
  return true;
}

void Leaf::readForeign(nb::handle object, View &view) {
  exchange = nullptr;
  nb::object exported = getHook("export")(object);
  owner = exported.attr("memory");
  stream =
      reinterpret_cast<void *>(nb::cast<uintptr_t>(exported.attr("stream")));
  if (readCapsule(owner, view) || readBuffer(owner, view)) {
    view.isReadOnly |= nb::cast<bool>(exported.attr("is_read_only"));
    if (nb::object name = exported.attr("type"); !name.is_none())
      view.type = *lookupElementType(nb::cast<std::string_view>(name));
    return;
  }

  // A kernel may want only the shape. Tracing refuses any other use.
  owner = exported.attr("fault");
  auto sizes = nb::cast<std::vector<int64_t>>(exported.attr("shape"));
  if (sizes.size() > MaxRank)
    throw Error("its rank is past the limit of " + Twine(MaxRank));
  static char unused;
  view = View::strided(ElementType::I8, &unused, sizes,
                       std::vector<int64_t>(sizes.size()));
  view.isReadOnly = true;
  deviceType = Nowhere;
  device = 0;
}

static Scalar readInteger(nb::handle object) {
  int overflow = 0;
  int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (!overflow)
    return Scalar::index(value);
  uint64_t large = PyLong_AsUnsignedLongLong(object.ptr());
  if (!PyErr_Occurred())
    return Scalar::load(ElementType::UI64, &large);
  PyErr_Clear();
  throw Error("the integer does not fit in 64 bits");
}

/// PyTorch's `z.conj().imag` has a pending sign, which DLPack drops. As a part
/// of complex numbers it has even strides, so most tensors need not be asked.
static void refuseNegated(nb::handle object, const View &view) {
  if (llvm::any_of(ArrayRef(view.strides).take_front(view.rank),
                   [](int64_t stride) { return stride % 2; }))
    return;
  if (nb::object ask = nb::getattr(object, "is_neg", nb::none());
      !ask.is_none() && nb::cast<bool>(ask()))
    throw Error("its negation is pending; call resolve_neg() first");
}

Role Leaf::read(nb::handle object, Argument &argument) {
  PyObject *raw = object.ptr();
  if (PyBool_Check(raw)) {
    argument = Scalar{ElementType::I1, {raw == Py_True, 0}};
    return Role::Leaf;
  }
  if (PyFloat_CheckExact(raw)) {
    double value = PyFloat_AsDouble(raw);
    argument = Scalar::load(ElementType::F64, &value);
    return Role::Leaf;
  }
  if (PyTuple_CheckExact(raw) || PyList_CheckExact(raw))
    return Role::Sequence;

  if (PyLong_CheckExact(raw)) {
    argument = readInteger(object);
    return Role::Leaf;
  }
  Role role;
  std::tie(role, exchange) = classify(object);
  if (role != Role::Leaf)
    return role;
  if (!exchange && PyLong_Check(raw)) {
    argument = readInteger(object);
    return role;
  }
  auto &view = std::get<View>(argument);
  if (exchange) {
    dlpack::Tensor tensor;
    if (exchange->describe(raw, &tensor) == 0 && readTensor(tensor, view)) {
      refuseNegated(object, view);
      return role;
    }
    PyErr_Clear();
  } else if (readBuffer(object, view)) {
    return role;
  }
  if (std::exchange(hasBuffer, false))
    PyBuffer_Release(&buffer);
  readForeign(object, view);
  refuseNegated(object, view);
  return role;
}

cuda::Stream Leaf::getStream() const {
  void *current = stream;
  if (exchange && exchange->getCurrentStream(deviceType, device, &current))
    throw nb::python_error();
  // CU_STREAM_LEGACY is the default stream by another name.
  return reinterpret_cast<uintptr_t>(current) == 1 ? nullptr : current;
}

Role Leaves::add(nb::handle object) {
  size_t position = size();
  if (position == Inline + rest.size())
    rest.push_back(std::make_unique<Leaf>());
  Leaf &leaf = position < Inline ? first[position] : *rest[position - Inline];
  Role role = leaf.read(object, arguments.emplace_back());
  if (role != Role::Leaf) {
    arguments.pop_back();
    leaf.exchange = nullptr;
  }
  return role;
}

/// A Python number as `type`, if it is one of that type's values or rounds to
/// one.
static std::optional<Scalar> convertNumber(Scalar number, ElementType type) {
  NumberFormat from = getFormat(number.type), to = getFormat(type);
  Bits given = Bits(number.bits[1]) << 64 | number.bits[0];
  Bits bits = convert(given, from, to);
  if (!to.isFloat() &&
      (from.isFloat() || toInteger(bits, to) != toInteger(given, from)))
    return std::nullopt;
  return Scalar::load(type, &bits);
}

void Leaves::adapt(const Signature &signature) {
  for (size_t i = 0; i < std::min(size(), signature.parameters.size()); ++i) {
    const Parameter &parameter = signature.parameters[i];
    if (parameter.kind != Parameter::Kind::Scalar)
      continue;
    if (const auto *view = std::get_if<View>(&arguments[i])) {
      if (view->rank > 0 || !view->data || (*this)[i].deviceType != dlpack::CPU)
        continue;
      arguments[i] = Scalar::load(view->type, view->data);
    }
    auto &number = std::get<Scalar>(arguments[i]);
    if (number.type == parameter.type)
      continue;
    std::optional<Scalar> converted = convertNumber(number, parameter.type);
    if (!converted)
      throw Error(Twine("argument '") + parameter.name +
                  "': the number is not a value of type " +
                  getName(parameter.type));
    number = *converted;
  }
}

namespace {
/// A leaf, for the front end to compile for.
struct Description {
  std::string device, type;
  std::vector<int64_t> shape, strides;
  std::optional<std::string> fault;
};
} // namespace

static std::optional<Description> describe(nb::handle object) {
  Leaf leaf;
  Argument argument;
  if (leaf.read(object, argument) != Role::Leaf)
    return std::nullopt;
  if (const auto *number = std::get_if<Scalar>(&argument))
    return {{"", std::string(getName(number->type)), {}, {}, {}}};
  const auto &view = std::get<View>(argument);
  bool isNowhere = leaf.deviceType == Leaf::Nowhere;
  return {{isNowhere ? "none"
           : leaf.deviceType == dlpack::CPU
               ? "cpu"
               : "cuda:" + std::to_string(leaf.device),
           std::string(getName(view.type)),
           {view.sizes.begin(), view.sizes.begin() + view.rank},
           {view.strides.begin(), view.strides.begin() + view.rank},
           isNowhere ? std::optional(nb::cast<std::string>(leaf.owner))
                     : std::nullopt}};
}

void bindLeaves(nb::module_ &module) {
  nb::class_<Description>(module, "Description")
      .def_ro("device", &Description::device,
              "cpu, cuda:N or none; empty for a Python number.")
      .def_ro("type", &Description::type)
      .def_ro("shape", &Description::shape)
      .def_ro("strides", &Description::strides)
      .def_ro("fault", &Description::fault, "Why it gives only its shape.");
  module.def("describe", describe, "value"_a.none(),
             "What a launch sees of an array or a number; otherwise None.");
}

} // namespace tile::python
