// The short syntax of types and operands.

#include "tile/Dialect/Tile/IR/Syntax.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile {

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// Parses the rest of `[a, b, ...]`, if a bracket comes next.
static OptionalParseResult parseAxes(AsmParser &parser,
                                     function_ref<ParseResult()> parseAxis) {
  if (failed(parser.parseOptionalLSquare()))
    return std::nullopt;
  if (succeeded(parser.parseOptionalRSquare()))
    return success();
  return failure(parser.parseCommaSeparatedList(parseAxis) ||
                 parser.parseRSquare());
}

/// `f32` or `f32[4, N pad 1024] in #layout`.
static Type parseNumberOrTile(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type element;
  if (parser.parseType(element))
    return {};
  SmallVector<Expr> shape;
  SmallVector<int64_t> padding;
  OptionalParseResult found = parseAxes(parser, [&]() -> ParseResult {
    padding.push_back(0);
    return failure(parseExpr(parser, shape.emplace_back()) ||
                   (succeeded(parser.parseOptionalKeyword("pad")) &&
                    parser.parseInteger(padding.back())));
  });
  if (!found.has_value())
    return element;
  Attribute layout;
  if (failed(*found) || (succeeded(parser.parseOptionalKeyword("in")) &&
                         parser.parseAttribute(layout)))
    return {};
  return parser.getChecked<TileType>(loc, parser.getContext(), element,
                                     ArrayRef(shape), ArrayRef(padding),
                                     layout);
}

/// Prints all but the layout.
static void printTile(raw_ostream &os, TileType tile) {
  os << tile.getElementType() << '[';
  llvm::interleaveComma(llvm::seq(tile.getRank()), os, [&](unsigned axis) {
    printExpr(os, tile.getShape()[axis]);
    if (int64_t lanes = tile.getPadding()[axis])
      os << " pad " << lanes;
  });
  os << ']';
}

/// The element of a view or a pointer, which may itself be a pointer.
static ParseResult parseElement(AsmParser &parser, Type &element) {
  if (failed(parser.parseOptionalKeyword(PointerType::getMnemonic())))
    return parser.parseType(element);
  element = PointerType::parse(parser);
  return success(bool(element));
}

static void printPointer(raw_ostream &os, PointerType pointer);

static void printElement(raw_ostream &os, Type element) {
  if (auto pointer = dyn_cast<PointerType>(element))
    printPointer(os << PointerType::getMnemonic(), pointer);
  else
    os << element;
}

static void printPointer(raw_ostream &os, PointerType pointer) {
  printElement(os << '<', pointer.getElementType());
  if (pointer.getSpace() != Space::Global)
    os << ", " << stringifySpace(pointer.getSpace());
  if (pointer.getAlignment())
    os << ", align " << pointer.getAlignment();
  os << '>';
}

static void printView(raw_ostream &os, ViewType view) {
  printElement(os << '<', view.getElementType());
  if (view.getRank() > 0 || view.getNumLevels() > 1)
    for (unsigned level : llvm::seq(view.getNumLevels())) {
      os << '[';
      llvm::interleaveComma(view.getLevel(level), os,
                            [&](Expr size) { printExpr(os, size); });
      os << ']';
    }
  os << '>';
}

/// `<` a type in its short form `>`.
static Type parseEnclosed(AsmParser &parser) {
  Type type;
  if (parser.parseLess() || parseShortType(parser, type) ||
      parser.parseGreater())
    return {};
  return type;
}

template <typename Wrapper>
static Type parseWrapper(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type inner = parseEnclosed(parser);
  return inner ? parser.getChecked<Wrapper>(loc, parser.getContext(), inner)
               : Type();
}

static void printEnclosed(AsmPrinter &printer, Type type) {
  printer << '<';
  printShortType(printer, nullptr, type);
  printer << '>';
}

Type TileType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type type = parseEnclosed(parser);
  if (!type || isa<TileType>(type))
    return type;
  parser.emitError(loc) << "expected a tile, found " << quote(type);
  return {};
}
Type VariableType::parse(AsmParser &parser) {
  return parseWrapper<VariableType>(parser);
}
Type LiteralType::parse(AsmParser &parser) {
  return parseWrapper<LiteralType>(parser);
}
void TileType::print(AsmPrinter &printer) const {
  printEnclosed(printer, *this);
}
void VariableType::print(AsmPrinter &printer) const {
  printEnclosed(printer, getValueType());
}
void LiteralType::print(AsmPrinter &printer) const {
  printEnclosed(printer, getDefaultType());
}

Type ViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type element;
  if (parser.parseLess() || parseElement(parser, element))
    return {};
  SmallVector<Expr> shape;
  SmallVector<int64_t> ranks;
  while (true) {
    size_t start = shape.size();
    OptionalParseResult found = parseAxes(
        parser, [&] { return parseExpr(parser, shape.emplace_back()); });
    if (!found.has_value())
      break;
    if (failed(*found))
      return {};
    ranks.push_back(int64_t(shape.size() - start));
  }
  if (ranks.empty())
    ranks.push_back(0);
  if (parser.parseGreater())
    return {};
  return parser.getChecked<ViewType>(loc, parser.getContext(), element,
                                     ArrayRef(shape), ArrayRef(ranks));
}

void ViewType::print(AsmPrinter &printer) const {
  printView(printer.getStream(), *this);
}

Type PointerType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type element;
  if (parser.parseLess() || parseElement(parser, element))
    return {};
  auto accept = [&] { return succeeded(parser.parseOptionalComma()); };
  StringRef name = "global";
  bool hasAlignment = accept();
  if (hasAlignment && failed(parser.parseOptionalKeyword("align"))) {
    if (parser.parseKeyword(&name))
      return {};
    hasAlignment = accept();
    if (hasAlignment && parser.parseKeyword("align"))
      return {};
  }
  int64_t alignment = 0;
  if ((hasAlignment && parser.parseInteger(alignment)) || parser.parseGreater())
    return {};
  std::optional<Space> space = symbolizeSpace(name);
  if (!space) {
    parser.emitError(loc, "expected 'global', 'shared' or 'register'");
    return {};
  }
  return parser.getChecked<PointerType>(loc, parser.getContext(), element,
                                        *space, alignment);
}

void PointerType::print(AsmPrinter &printer) const {
  printPointer(printer.getStream(), *this);
}

ParseResult parseShortType(AsmParser &parser, Type &type) {
  if (succeeded(parser.parseOptionalKeyword(ViewType::getMnemonic())))
    type = ViewType::parse(parser);
  else if (succeeded(parser.parseOptionalKeyword(PointerType::getMnemonic())))
    type = PointerType::parse(parser);
  else
    type = parseNumberOrTile(parser);
  return success(bool(type));
}

void printShortType(AsmPrinter &printer, Operation *, Type type) {
  TypeSwitch<Type>(type)
      .Case([&](TileType tile) {
        printTile(printer.getStream(), tile);
        if (tile.getLayout())
          printer << " in " << tile.getLayout();
      })
      .Case<ViewType, PointerType>([&](auto known) {
        printer << known.getMnemonic();
        known.print(printer);
      })
      .Default([&](Type other) { printer << other; });
}

std::string quote(Type type) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << '\'';
  if (auto tile = dyn_cast<TileType>(type)) {
    printTile(os, tile);
    if (tile.getLayout())
      os << " in " << tile.getLayout();
  } else if (auto view = dyn_cast<ViewType>(type)) {
    printView(os << "view", view);
  } else {
    os << type;
  }
  os << '\'';
  return text;
}

ParseResult parseResultTypes(OpAsmParser &parser,
                             SmallVectorImpl<Type> &types) {
  if (failed(parser.parseOptionalColon()))
    return success();
  return parser.parseCommaSeparatedList(
      [&] { return parseShortType(parser, types.emplace_back()); });
}

void printResultTypes(OpAsmPrinter &printer, Operation *op, TypeRange types) {
  printer << (types.empty() ? "" : " : ");
  llvm::interleaveComma(types, printer,
                        [&](Type type) { printShortType(printer, op, type); });
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

// MLIR 22's OpAsmParser resolves a name only against a type, and cannot be
// asked for one. So we offer `none`, which no tile value has, and read the true
// type off the complaint: "... expects different type than prior uses: A vs B".
Type lookupType(OpAsmParser &parser, const UnresolvedOperand &operand) {
  Type found;
  {
    ScopedDiagnosticHandler listener(
        parser.getContext(), [&](Diagnostic &complaint) {
          for (const DiagnosticArgument &part : complaint.getArguments())
            if (part.getKind() ==
                DiagnosticArgument::DiagnosticArgumentKind::Type)
              found = part.getAsType();
          return success(bool(found));
        });
    SmallVector<Value, 1> unused;
    (void)parser.resolveOperand(operand, NoneType::get(parser.getContext()),
                                unused);
  }
  if (!found)
    parser.emitError(operand.location)
        << "use of undefined value '" << operand.name << "'";
  return found;
}

ParseResult parseUse(OpAsmParser &parser, UnresolvedOperand &operand,
                     Type &type) {
  OptionalParseResult found = parser.parseOptionalOperand(operand);
  if (!found.has_value())
    return parser.emitError(
        parser.getCurrentLocation(),
        "expected an SSA value; a number needs a tile.constant");
  return failure(failed(*found) || !(type = lookupType(parser, operand)));
}

ParseResult parseUse(OpAsmParser &parser,
                     std::optional<UnresolvedOperand> &operand, Type &type) {
  return parseUse(parser, operand.emplace(), type);
}

ParseResult parseUse(OpAsmParser &parser, SmallVectorImpl<Value> &values) {
  UnresolvedOperand operand;
  Type type;
  return failure(parseUse(parser, operand, type) ||
                 parser.resolveOperand(operand, type, values));
}

void printUse(OpAsmPrinter &printer, Operation *, Value value, Type) {
  printer << value;
}

ParseResult parseUses(OpAsmParser &parser, UnresolvedOperands &operands,
                      SmallVectorImpl<Type> &types) {
  if (parser.parseOperandList(operands))
    return failure();
  for (const UnresolvedOperand &operand : operands)
    if (!types.emplace_back(lookupType(parser, operand)))
      return failure();
  return success();
}

void printTrailingUses(OpAsmPrinter &printer, Operation *, ValueRange values,
                       TypeRange) {
  if (!values.empty())
    printer << ' ' << values;
}

void printUses(OpAsmPrinter &printer, Operation *, ValueRange values,
               TypeRange) {
  printer << values;
}

} // namespace tile
