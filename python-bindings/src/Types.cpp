// Index expressions, types and layouts.

#include "Bindings.h"

#include "tile/Dialect/Tile/IR/Promotion.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/Limits.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <nanobind/stl/array.h>

namespace tile::python {

using Replacements = std::vector<std::pair<Expr, Expr>>;

[[noreturn]] static void refuseSize() {
  throw std::overflow_error("an index expression is past the limit of " +
                            std::to_string(limits::ExprNodes) + " nodes");
}

static Expr bounded(Expr expr) {
  if (isTooLarge(expr))
    refuseSize();
  return expr;
}

static Expr multiply(Expr a, Expr b) {
  if (a.getTerms().size() * b.getTerms().size() > limits::ExprNodes)
    refuseSize();
  return bounded(a * b);
}

static Exprs getLeaves(Expr expr, ExprKind kind) {
  Exprs leaves;
  expr.visit([&](Expr part) {
    if (part.is(kind))
      leaves.push_back(part);
  });
  return leaves;
}

static Expr substitute(Expr expr, const Replacements &replacements) {
  DenseMap<Expr, Expr> map(replacements.begin(), replacements.end());
  return bounded(expr.substitute([&](Expr atom) { return map.lookup(atom); }));
}

/// `expr` in each lane of `shape` where `conditions` hold, and elsewhere -1.
static nb::bytes tabulate(Expr expr, const Exprs &conditions,
                          const std::vector<size_t> &shape) {
  auto isUnknown = [&](Expr part) {
    return part.is(ExprKind::Symbol) || part.is(ExprKind::Variable) ||
           (part.is(ExprKind::Axis) && size_t(part.getValue()) >= shape.size());
  };
  if (expr.contains(isUnknown) || llvm::any_of(conditions, [&](Expr condition) {
        return condition.contains(isUnknown);
      }))
    throw Error("only expressions of the lanes' coordinates have a table");
  uint64_t count = 1;
  for (size_t size : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  if (count > uint64_t(1) << 28)
    throw Error("a table is past the limit of 2^28 lanes");

  std::vector<int64_t> table(count), lane(shape.size());
  auto evaluate = [&](Expr one) {
    return one.evaluate([&](Expr axis) { return lane[axis.getValue()]; });
  };
  for (int64_t &entry : table) {
    bool isValid = llvm::all_of(
        conditions, [&](Expr condition) { return evaluate(condition) >= 0; });
    entry = isValid ? evaluate(expr) : -1;
    for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
      if (size_t(++lane[axis]) < shape[axis])
        break;
      lane[axis] = 0;
    }
  }
  return nb::bytes(table.data(), table.size() * sizeof(int64_t));
}

template <typename T>
static size_t getHash(T self) {
  return llvm::DenseMapInfo<T>::getHashValue(self);
}

static void bindExpr(nb::module_ &module) {
  nb::class_<Expr> type(
      module, "Expr",
      "An index expression. Equal polynomials are equal objects. As a "
      "condition, it holds where it is at least 0.");
  bindEquality(type, getHash<Expr>);
  type.def(
          "__init__",
          [](Expr *self, int64_t value) {
            new (self) Expr(Expr::getConstant(getContext(), value));
          },
          "value"_a)
      .def_static("symbol",
                  [](std::string_view name) {
                    return Expr::getSymbol(getContext(), name);
                  })
      .def_static(
          "axis",
          [](uint8_t number) { return Expr::getAxis(getContext(), number); },
          "The lane's coordinate d0, d1, ...")
      .def("__str__", &Expr::str)
      .def("__repr__", &Expr::str)
      .def("__neg__", [](Expr a) { return -a; })
      .def("__add__", [](Expr a, Expr b) { return bounded(a + b); })
      .def("__sub__", [](Expr a, Expr b) { return bounded(a - b); })
      .def("__mul__", multiply)
      .def("__floordiv__",
           [](Expr a, Expr b) { return bounded(floorDiv(a, b)); })
      .def("__mod__", [](Expr a, Expr b) { return bounded(mod(a, b)); })
      .def("min", [](Expr a, Expr b) { return bounded(min(a, b)); })
      .def("max", [](Expr a, Expr b) { return bounded(max(a, b)); })
      .def_prop_ro("constant", &Expr::asConstant)
      .def_prop_ro("symbols",
                   [](Expr expr) { return getLeaves(expr, ExprKind::Symbol); })
      .def_prop_ro(
          "variables",
          [](Expr expr) { return getLeaves(expr, ExprKind::Variable); })
      .def_prop_ro(
          "axes",
          [](Expr expr) {
            std::vector<int64_t> numbers;
            for (Expr axis : getLeaves(expr, ExprKind::Axis))
              numbers.push_back(axis.getValue());
            llvm::sort(numbers);
            return numbers;
          },
          "The axes whose coordinates it uses, in order.")
      .def("substitute", substitute, "replacements"_a,
           "Replaces symbols, coordinates and variables, all at once.")
      .def("tabulate", tabulate, "conditions"_a, "shape"_a,
           "The int64 value in each lane, or -1 where a condition fails.");
}

std::string spell(Type type) { return StringRef(quote(type)).trim('\'').str(); }

static Type parseAnyType(std::string_view text) {
  checkText(text);
  // The short forms are the dialect's own, less its prefix.
  StringRef rest(text);
  std::string whole = rest.starts_with("view<") || rest.starts_with("ptr<")
                          ? ("!tile." + rest).str()
                      : !rest.starts_with("!") && rest.contains('[')
                          ? ("!tile.tile<" + rest + ">").str()
                          : rest.str();
  Type type;
  runUnlocated(
      [&] { return success(bool(type = parseType(whole, getContext()))); });
  return type;
}

static std::string_view getKind(Type type) {
  return TypeSwitch<Type, std::string_view>(type)
      .Case([](TileType) { return "tile"; })
      .Case([](ViewType) { return "view"; })
      .Case([](PointerType) { return "pointer"; })
      .Case([](LiteralType) { return "literal"; })
      .Default([](Type other) { return isNumber(other) ? "number" : "other"; });
}

static std::vector<Exprs> getLevels(Type type) {
  std::vector<Exprs> levels;
  if (auto view = dyn_cast<ViewType>(type))
    for (unsigned level : llvm::seq(view.getNumLevels()))
      levels.push_back(view.getLevel(level).vec());
  return levels;
}

/// The widths of a float's exponent and mantissa, and its finite range.
static std::tuple<unsigned, unsigned, double, double> describeFloat(Type type) {
  auto real = dyn_cast<FloatType>(type);
  if (!real)
    throw Error("expected a float type, found " + quote(type));
  const llvm::fltSemantics &semantics = real.getFloatSemantics();
  bool hasSign = APFloat::semanticsHasSignedRepr(semantics);
  unsigned mantissa = APFloat::semanticsPrecision(semantics) - 1;
  APFloat low = hasSign ? APFloat::getLargest(semantics, /*Negative=*/true)
                        : APFloat::getSmallest(semantics);
  return {APFloat::semanticsSizeInBits(semantics) - mantissa - hasSign,
          mantissa, low.convertToDouble(),
          APFloat::getLargest(semantics).convertToDouble()};
}

static Type promoteNumbers(Type a, Type b) {
  Type common;
  runUnlocated([&] {
    auto emit = [] { return emitError(UnknownLoc::get(getContext())); };
    for (Type type : {a, b})
      if (!isNumber(getDefaultType(type)))
        return LogicalResult(emit() << quote(type) << " is not a number type");
    return success(bool(common = promote(a, b, emit)));
  });
  return getDefaultType(common);
}

static std::optional<std::string> getLayout(Type type) {
  auto tile = dyn_cast<TileType>(type);
  if (!tile || !tile.getLayout())
    return std::nullopt;
  return llvm::formatv("{0}", tile.getLayout());
}

Attribute readAttribute(StringRef text) {
  Attribute parsed;
  runUnlocated([&] {
    return success(bool(parsed = parseAttribute(text, getContext())));
  });
  return parsed;
}

static Layout parseLayout(std::string_view text) {
  checkText(text);
  Attribute parsed = readAttribute(text);
  if (auto mapping = dyn_cast<MappingAttr>(parsed))
    return mapping.getValue().getLayout();
  if (auto layout = dyn_cast<gpu::LayoutAttr>(parsed))
    return layout.getValue();
  throw Error("expected a layout or a task mapping, found " + Twine(text));
}

/// The shape, and the owners of each element in row-major order.
static std::pair<std::vector<int64_t>, std::vector<std::vector<OwnerIds>>>
tabulateLayout(std::string_view text, uint64_t limit) {
  Layout layout = parseLayout(text);
  uint64_t count = 1;
  for (Owner owner : AllOwners)
    count = llvm::SaturatingMultiply<uint64_t>(count, layout.getCount(owner));
  if (count > limit)
    throw Error("a picture is past the limit of " + Twine(limit) + " lanes");

  SmallVector<int64_t> shape = layout.getShape();
  std::vector<std::vector<OwnerIds>> owners(llvm::product_of(shape));
  for (int64_t number : llvm::seq<int64_t>(count)) {
    OwnerIds ids;
    for (auto [id, owner] : llvm::zip_equal(ids, AllOwners)) {
      id = number % layout.getCount(owner);
      number /= layout.getCount(owner);
    }
    int64_t flat = 0;
    for (auto [at, size] : llvm::zip_equal(layout.getCoordinates(ids), shape))
      flat = flat * size + at;
    owners[flat].push_back(ids);
  }
  return {ArrayRef(shape).vec(), std::move(owners)};
}

void bindTypes(nb::module_ &module) {
  bindExpr(module);
  nb::class_<Type> type(module, "Type",
                        "A type, such as f32, f32[4, N] or view<f32[N]>.");
  bindEquality(type, getHash<Type>);
  type.def(
          "__init__",
          [](Type *self, std::string_view text) {
            new (self) Type(parseAnyType(text));
          },
          "text"_a)
      .def("__str__", spell)
      .def("__repr__", spell)
      .def_prop_ro("kind", getKind,
                   "number, literal, tile, view, pointer or other.")
      .def_prop_ro(
          "element",
          [](Type self) { return getDefaultType(getElementType(self)); })
      .def_prop_ro("shape", [](Type self) { return getShape(self).vec(); })
      .def_prop_ro("levels", getLevels, "The shape of each level of a view.")
      .def_prop_ro("layout", getLayout, "That of a tile, if it has one.")
      .def_prop_ro("float_format", describeFloat,
                   "Exponent bits, mantissa bits, least and greatest value.")
      .def("promote", promoteNumbers, "other"_a,
           "The common type of two number types.");
  module.def("tabulate_layout", tabulateLayout, "text"_a, "limit"_a,
             "The shape, and the (register, lane, warp, block) of each owner "
             "of each element.");
}

} // namespace tile::python
