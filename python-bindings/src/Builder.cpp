// Builds an op from its own syntax, with holes for Python objects. So the
// dialect's parsers infer the types, and a new op needs no binding.

#include "Bindings.h"

#include "tile/Analysis/Facts.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Support/Limits.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Format.h"

#include <cmath>

namespace tile::python {

namespace {
class PyBuilder {
public:
  explicit PyBuilder(const PyModule &module)
      : module(module), block(module.wrap(module.get().getBody())),
        location(UnknownLoc::get(getContext())) {}

  void appendTo(const PyBlock &other) {
    block = module.wrap(other.getBeside(module));
    next.reset();
  }
  void insertBefore(const PyOperation &op) {
    block = module.wrap(op.getBeside(module)->getBlock());
    next = op;
  }
  void locate(const std::vector<Place> &places);

  PyOperation create(std::string_view format, const nb::args &holes);
  void setAttribute(const PyOperation &op, std::string_view name,
                    std::string_view format, const nb::args &holes);
  Expr getVariable(const PyValue &value);
  std::tuple<Exprs, Exprs> access(const PyValue &view);
  Exprs dropProven(const Exprs &conditions, const Exprs &shape);

  PyModule module;

private:
  /// Text with its holes filled, and the values that it names.
  struct Filled {
    std::string text;
    llvm::SetVector<Value> operands;
  };

  Filled fill(StringRef format, const nb::args &holes);
  void write(nb::handle hole, Filled &filled, int depth = 0);
  void writeExpr(Expr expr, Filled &filled);
  Value lookup(unsigned variable);
  Block::iterator getPoint() {
    return next ? next->get()->getIterator() : block.get()->end();
  }

  /// The values that the variables of expressions stand for.
  llvm::SetVector<Value> variables;
  PyBlock block;
  std::optional<PyOperation> next;
  Location location;
  int64_t numCreated = 0;
};
} // namespace

void PyBuilder::locate(const std::vector<Place> &places) {
  std::optional<Location> whole;
  for (const auto &[file, line, column] :
       ArrayRef(places).take_back(limits::Nesting / 16)) {
    Location one = FileLineColLoc::get(getContext(), file, line, column);
    whole = whole ? CallSiteLoc::get(one, *whole) : one;
  }
  location = whole.value_or(UnknownLoc::get(getContext()));
}

static std::string getName(Value value, llvm::SetVector<Value> &operands) {
  operands.insert(value);
  return "%hole" +
         std::to_string(llvm::find(operands, value) - operands.begin());
}

Value PyBuilder::lookup(unsigned variable) {
  if (variable >= variables.size())
    throw Error("an expression has a variable of another builder");
  return module.wrap(variables[variable]).get();
}

void PyBuilder::writeExpr(Expr expr, Filled &filled) {
  SmallVector<std::string> names;
  for (unsigned number : renumberVariables(expr))
    names.push_back(getName(lookup(number), filled.operands));
  llvm::raw_string_ostream os(filled.text);
  printExpr(os, expr, names);
}

void PyBuilder::write(nb::handle hole, Filled &filled, int depth) {
  llvm::raw_string_ostream os(filled.text);
  if (nb::isinstance<PyValue>(hole)) {
    os << getName(nb::cast<const PyValue &>(hole).getBeside(module),
                  filled.operands);
  } else if (nb::isinstance<Expr>(hole)) {
    writeExpr(nb::cast<Expr>(hole), filled);
  } else if (nb::isinstance<Type>(hole)) {
    os << spell(nb::cast<Type>(hole));
  } else if (nb::isinstance<nb::bool_>(hole)) {
    os << (hole.is(Py_True) ? "true" : "false");
  } else if (nb::isinstance<nb::int_>(hole)) {
    os << nb::str(nb::steal(PyNumber_Long(hole.ptr()))).c_str();
  } else if (nb::isinstance<nb::float_>(hole)) {
    double real = nb::cast<double>(hole);
    os << llvm::format("%.17e", std::isnan(real) ? std::fabs(real) : real);
  } else if (nb::isinstance<nb::str>(hole)) {
    os << '"';
    llvm::printEscapedString(nb::cast<std::string_view>(hole), os);
    os << '"';
  } else if (depth == 0 && (nb::isinstance<nb::list>(hole) ||
                            nb::isinstance<nb::tuple>(hole))) {
    llvm::ListSeparator comma;
    for (nb::handle item : hole) {
      os << comma;
      write(item, filled, depth + 1);
    }
  } else {
    throw nb::type_error("a hole takes a Value, an Expr, a Type, a number, a "
                         "string, or a list of those");
  }
}

PyBuilder::Filled PyBuilder::fill(StringRef format, const nb::args &holes) {
  if (format.count("{}") != holes.size())
    throw Error("expected " + Twine(format.count("{}")) +
                " objects for the holes, found " + Twine(holes.size()));
  // A short text cannot nest deeply.
  if (format.size() > limits::Nesting)
    checkText(format);
  Filled filled;
  for (nb::handle hole : holes) {
    auto [before, after] = format.split("{}");
    filled.text += before;
    write(hole, filled);
    format = after;
  }
  filled.text += format;
  return filled;
}

/// An op whose result is, to a parser, like `value`.
static void printStandIn(raw_ostream &os, Value value) {
  auto declare = value.getDefiningOp<DeclareOp>();
  if (declare || (isa<ViewType>(value.getType()) && isa<BlockArgument>(value)))
    os << "tile.declare "
       << stringifySpace(declare ? declare.getSpace() : Space::Global) << " : ";
  else
    os << "builtin.unrealized_conversion_cast to ";
  os << value.getType() << '\n';
}

PyOperation PyBuilder::create(std::string_view format, const nb::args &holes) {
  if (++numCreated > limits::KernelOps)
    throw Error("the kernel is past the limit of " + Twine(limits::KernelOps) +
                " ops");
  int depth = 0;
  for (Operation *op = block.get()->getParentOp(); op; op = op->getParentOp())
    if (++depth >= limits::Nesting)
      throw Error("regions nest past the limit of " + Twine(limits::Nesting));
  Block::iterator point = getPoint();

  // The parser sees no values but its own, so stand-ins come first.
  Filled filled = fill(format, holes);
  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto [number, operand] : llvm::enumerate(filled.operands))
    printStandIn(os << "%hole" << number << " = ", operand);
  os << filled.text;
  Block parsed;
  runUnlocated([&] {
    return parseSourceString(
        text, &parsed, ParserConfig(getContext(), /*verifyAfterParse=*/false));
  });
  for (Value operand : filled.operands) {
    // The parser may have put casts among them.
    Operation &standIn = *llvm::find_if(
        parsed, llvm::IsaPred<UnrealizedConversionCastOp, DeclareOp>);
    standIn.getResult(0).replaceAllUsesWith(operand);
    standIn.erase();
  }
  if (parsed.empty())
    throw Error("expected an op");

  parsed.walk([&](Operation *op) {
    op->setLoc(location);
    for (Region &region : op->getRegions())
      for (BlockArgument argument : region.getArguments())
        argument.setLoc(location);
  });
  SmallVector<Operation *> made(llvm::make_pointer_range(parsed));
  block.get()->getOperations().splice(point, parsed.getOperations());
  llvm::scope_exit undo([&] {
    for (Operation *op : llvm::reverse(made))
      op->erase();
  });
  runUnlocated([&] {
    return success(llvm::all_of(
        made, [](Operation *op) { return succeeded(verify(op)); }));
  });
  undo.release();
  return module.wrap(made.back());
}

void PyBuilder::setAttribute(const PyOperation &op, std::string_view name,
                             std::string_view format, const nb::args &holes) {
  Attribute value = readAttribute(fill(format, holes).text);
  op.getBeside(module)->setAttr(StringRef(name), value);
}

Expr PyBuilder::getVariable(const PyValue &handle) {
  Value value = handle.getBeside(module);
  if (!isIndexData(value.getType()))
    throw Error("expected an index, found " + quote(value.getType()));
  variables.insert(value);
  auto position = llvm::find(llvm::reverse(variables), value);
  return Expr::getVariable(getContext(), variables.rend() - position - 1);
}

std::tuple<Exprs, Exprs> PyBuilder::access(const PyValue &handle) {
  Value view = handle.getBeside(module);
  if (!isa<ViewType>(view.getType()))
    throw Error("expected a view, found " + quote(view.getType()));
  // The analysis starts from an op, and reads only its operand.
  OpBuilder builder(getContext());
  OwningOpRef<ValidOp> probe =
      ValidOp::create(builder, location, builder.getI1Type(), view);
  FailureOr<ViewAccess> found;
  runUnlocated([&] { return LogicalResult(found = ViewAccess::of(*probe)); });

  auto own = llvm::map_to_vector(found->indices, [&](Value index) {
    return getVariable(module.wrap(index));
  });
  auto translate = [&](ArrayRef<Expr> exprs) {
    Exprs translated;
    for (Expr expr : exprs)
      translated.push_back(expr.substitute(ExprKind::Variable, own));
    return translated;
  };
  return {translate(found->coordinates), translate(found->conditions)};
}

Exprs PyBuilder::dropProven(const Exprs &conditions, const Exprs &shape) {
  auto kernel = block.get()->getParent()->getParentOfType<KernelOp>();
  if (!kernel)
    return conditions;
  Facts facts(kernel);
  facts.setAxes(shape);
  Exprs open;
  for (Expr condition : conditions) {
    if (condition.contains([&](Expr part) {
          return part.is(ExprKind::Axis) &&
                 size_t(part.getValue()) >= shape.size();
        }))
      throw Error("a condition uses an axis that the shape lacks");
    Expr local = condition;
    auto indices =
        llvm::map_to_vector(renumberVariables(local),
                            [&](unsigned number) { return lookup(number); });
    if (!facts.prove(facts.import(local, indices).front()))
      open.push_back(condition);
  }
  return open;
}

void bindBuilder(nb::module_ &module) {
  nb::class_<PyBuilder>(module, "Builder",
                        "Adds ops to a module, at first at its end.")
      .def(nb::init<const PyModule &>(), "module"_a)
      .def_ro("module", &PyBuilder::module)
      .def("append_to", &PyBuilder::appendTo, "block"_a)
      .def("insert_before", &PyBuilder::insertBefore, "op"_a)
      .def("locate", &PyBuilder::locate, "places"_a,
           "Gives new ops a file, line and column, after those of its callers.")
      .def(
          "create", &PyBuilder::create, "syntax"_a, "holes"_a,
          nb::sig("def create(self, syntax: str, *holes: object) -> Operation"),
          "Parses and verifies an op, as in create('tile.add {}, {}', a, b). "
          "A hole takes a Value, an Expr, a Type, a number, a string, which "
          "is quoted, or a list of those.")
      .def("set_attribute", &PyBuilder::setAttribute, "op"_a, "name"_a,
           "syntax"_a, "holes"_a,
           nb::sig("def set_attribute(self, op: Operation, name: str, "
                   "syntax: str, *holes: object) -> None"))
      .def("variable", &PyBuilder::getVariable, "value"_a,
           "An expression that stands for an index value in this builder.")
      .def("access", &PyBuilder::access, "view"_a,
           "A lane's coordinates in the view's root, and the conditions under "
           "which it is valid. The lanes are those of all levels.")
      .def("drop_proven", &PyBuilder::dropProven, "conditions"_a, "shape"_a,
           "Those that the kernel's facts do not prove for a tile's lanes.");
}

} // namespace tile::python
