// The syntax that kernels, functions and host functions share.

#include "OpSupport.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

bool isValidName(StringRef name) {
  auto isWord = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (name.empty() || llvm::isDigit(name[0]) || !llvm::all_of(name, isWord))
    return false;
  // These mean something else in an index expression.
  bool isNumbered = name.size() > 1 && (name[0] == 'd' || name[0] == 'v') &&
                    llvm::all_of(name.drop_front(), llvm::isDigit);
  return !isNumbered && name != "min" && name != "max";
}

/// `BLOCK`, `ROWS in 1 to 16` or `K = 24`.
static ParseResult parseMeta(OpAsmParser &parser,
                             SmallVectorImpl<Attribute> &list) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  int64_t low = MetaAttr::DefaultLow, high = MetaAttr::DefaultHigh;
  if (parser.parseKeyword(&name))
    return failure();
  if (succeeded(parser.parseOptionalEqual())) {
    if (parser.parseInteger(low))
      return failure();
    high = low;
  } else if (succeeded(parser.parseOptionalKeyword("in")) &&
             (parser.parseInteger(low) || parser.parseKeyword("to") ||
              parser.parseInteger(high))) {
    return failure();
  }
  return success(bool(list.emplace_back(
      parser.getChecked<MetaAttr>(loc, parser.getContext(), name, low, high))));
}

static void printMeta(OpAsmPrinter &printer, MetaAttr meta) {
  printer << meta.getName();
  if (meta.isBound())
    printer << " = " << meta.getLow();
  else if (meta.getLow() != MetaAttr::DefaultLow ||
           meta.getHigh() != MetaAttr::DefaultHigh)
    printer << " in " << meta.getLow() << " to " << meta.getHigh();
}

constexpr StringLiteral CountClauses[] = {"elements", "cluster", "warps"};

/// Parses what follows the keyword `clause`; null after an error.
static Attribute parseClause(OpAsmParser &parser, StringRef clause) {
  Builder &builder = parser.getBuilder();
  auto parseList = [&](function_ref<ParseResult()> parseOne) {
    return succeeded(parser.parseCommaSeparatedList(
        AsmParser::Delimiter::OptionalSquare, parseOne));
  };
  if (clause == "grid" || clause == "steps" || clause == "where") {
    ArrayAttr exprs;
    (void)(clause == "where" ? parseConditions(parser, exprs)
                             : parseExprs(parser, exprs));
    return exprs;
  }
  if (SmallVector<Attribute> list; clause == "meta")
    return parseList([&] { return parseMeta(parser, list); })
               ? builder.getArrayAttr(list)
               : Attribute();
  if (SmallVector<int64_t> sizes; clause == "threads")
    return parseList([&] { return parser.parseInteger(sizes.emplace_back()); })
               ? builder.getDenseI64ArrayAttr(sizes)
               : Attribute();
  if (int64_t count = 0; llvm::is_contained(CountClauses, clause))
    return parser.parseInteger(count) ? Attribute()
                                      : builder.getI64IntegerAttr(count);
  if (StringAttr name; clause == "variant_of")
    return parser.parseSymbolName(name) ? Attribute() : name;
  NamedAttrList values;
  bool parsed = parseList([&]() -> ParseResult {
    std::string name;
    int64_t value = 0;
    if (parser.parseKeywordOrString(&name) || parser.parseEqual() ||
        parser.parseInteger(value))
      return failure();
    if (name.empty())
      return parser.emitError(parser.getCurrentLocation(), "expected a symbol");
    values.set(name, builder.getI64IntegerAttr(value));
    return success();
  });
  return parsed ? values.getDictionary(parser.getContext()) : Attribute();
}

/// The grid that the first `tile.program` implies, if there is one.
static ArrayAttr getImpliedGrid(Region &body) {
  ArrayAttr grid;
  body.walk([&](ProgramOp op) {
    // The body is not verified yet.
    auto view = op->getNumOperands()
                    ? dyn_cast<ViewType>(op->getOperand(0).getType())
                    : ViewType();
    if (view && !grid && canMultiply(view.getLevel(0)))
      grid = toArrayAttr(op.getContext(),
                         product(op.getContext(), view.getLevel(0)));
  });
  return grid;
}

/// Meta-operations take their symbols to be at least 0, as sizes are. So those
/// that could be less, index arguments and strides, get that as a fact.
static void addImpliedFacts(OperationState &state, ArrayRef<Attribute> names) {
  llvm::SetVector<Expr> facts;
  facts.insert_range(
      toExprs(dyn_cast_if_present<ArrayAttr>(state.attributes.get("facts"))));
  size_t stated = facts.size();
  AttrTypeWalker walker;
  walker.addWalk([&](Expr part) {
    if (part.is(ExprKind::Symbol) &&
        (part.getName().contains(".stride") ||
         llvm::is_contained(
             names, StringAttr::get(part.getContext(), part.getName()))))
      facts.insert(part);
  });
  state.regions[0]->walk([&](ViewOpInterface op) {
    for (NamedAttribute attribute : op->getAttrs())
      if (attribute.getName() != "exprs")
        walker.walk(attribute.getValue());
  });
  if (facts.size() > stated)
    state.attributes.set("facts",
                         toArrayAttr(state.getContext(), facts.getArrayRef()));
}

ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  StringAttr name;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> inputs, results;
  SmallVector<Attribute> names;
  auto parseArgument = [&]() -> ParseResult {
    OpAsmParser::Argument &argument = arguments.emplace_back();
    if (parser.parseOperand(argument.ssaName, /*allowResultNumber=*/false) ||
        parser.parseColon() || parseShortType(parser, argument.type) ||
        parser.parseOptionalLocationSpecifier(argument.sourceLoc))
      return failure();
    StringRef given = argument.ssaName.name.drop_front();
    names.push_back(isValidName(given)
                        ? builder.getStringAttr(given)
                        : builder.getStringAttr("arg" + Twine(inputs.size())));
    inputs.push_back(argument.type);
    return success();
  };
  if (parser.parseSymbolName(name, SymbolTable::getSymbolAttrName(),
                             state.attributes) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseArgument) ||
      (succeeded(parser.parseOptionalArrow()) &&
       parser.parseCommaSeparatedList(
           [&] { return parseShortType(parser, results.emplace_back()); })))
    return failure();
  state.addAttribute("function_type",
                     TypeAttr::get(builder.getFunctionType(inputs, results)));
  state.addAttribute("arg_names", builder.getArrayAttr(names));

  for (StringRef clause; succeeded(parser.parseOptionalKeyword(
           &clause, {"variant_of", "meta", "grid", "steps", "threads",
                     "elements", "cluster", "warps", "where", "example"}));) {
    StringAttr key =
        builder.getStringAttr(clause == "where" ? "facts" : clause);
    if (state.attributes.get(key) ||
        !llvm::is_contained(state.name.getAttributeNames(), key))
      return parser.emitError(parser.getCurrentLocation())
             << "cannot have "
             << (state.attributes.get(key) ? "a second '" : "'") << clause
             << "' here";
    Attribute value = parseClause(parser, clause);
    if (!value)
      return failure();
    state.addAttribute(key, value);
  }
  if (parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parseBody<ReturnOp>(parser, state, arguments))
    return failure();
  if (ArrayAttr grid = getImpliedGrid(*state.regions[0]);
      grid && !state.attributes.get("grid"))
    state.addAttribute("grid", grid);
  addImpliedFacts(state, names);
  return success();
}

void printFunction(OpAsmPrinter &printer, SignatureOpInterface function) {
  printer << ' ';
  printer.printSymbolName(function.getSymName());
  printer << '(';
  llvm::interleaveComma(
      function.getBody().getArguments(), printer, [&](BlockArgument argument) {
        printer << argument << ": ";
        printShortType(printer, function, argument.getType());
        // Asked unconditionally, MLIR 22 defines aliases that nothing uses.
        if (OpPrintingFlags().shouldPrintDebugInfo())
          printer.printOptionalLocationSpecifier(argument.getLoc());
      });
  printer << ')';
  for (auto [position, type] :
       llvm::enumerate(function.getFunctionType().getResults())) {
    printer << (position ? ", " : " -> ");
    printShortType(printer, function, type);
  }

  auto startClause = [&](StringRef keyword) {
    printer.printNewline();
    printer << "    " << keyword;
  };
  auto printList = [&](auto &&range, auto printOne) {
    printer << " [";
    llvm::interleaveComma(range, printer, printOne);
    printer << ']';
  };
  auto kernel = dyn_cast<KernelOp>(*function);
  if (kernel && kernel.getVariantOf()) {
    startClause("variant_of ");
    printer.printSymbolName(*kernel.getVariantOf());
  }
  if (ArrayAttr meta = function.getMetaAttr()) {
    startClause("meta");
    printList(meta.getAsRange<MetaAttr>(),
              [&](MetaAttr one) { printMeta(printer, one); });
  }
  if (ArrayAttr grid = function.getGridAttr()) {
    startClause("grid ");
    printExprs(printer, function, grid);
  }
  if (kernel && kernel.getSteps()) {
    startClause("steps ");
    printExprs(printer, function, kernel.getStepsAttr());
  }
  if (kernel && kernel.isThreadLevel()) {
    startClause("threads");
    if (!kernel.getThreads()->empty())
      printList(*kernel.getThreads(), [&](int64_t size) { printer << size; });
  }
  for (StringRef clause : CountClauses)
    if (auto count = function->getAttrOfType<IntegerAttr>(clause);
        kernel && count) {
      startClause(clause);
      printer << ' ' << count.getInt();
    }
  if (ArrayAttr facts = function.getFactsAttr()) {
    startClause("where ");
    printConditions(printer.getStream(), toExprs(facts));
  }
  if (kernel && kernel.getExample()) {
    startClause("example");
    printList(*kernel.getExample(), [&](NamedAttribute entry) {
      printer.printKeywordOrString(entry.getName());
      printer << " = " << cast<IntegerAttr>(entry.getValue()).getInt();
    });
  }
  printer.printOptionalAttrDictWithKeyword(
      function->getAttrs(),
      {"sym_name", "function_type", "arg_names", "variant_of", "meta", "grid",
       "steps", "threads", "elements", "cluster", "warps", "facts", "example"});
  printBody<ReturnOp>(printer, function.getBody());
}

} // namespace tile
