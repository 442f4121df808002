// tile.constant and the casts.

#include "OpSupport.h"

#include <charconv>

namespace tile {

/// Gives the number that the text means, in a type that holds it exactly.
static TypedAttr parseLiteral(OpAsmParser &parser) {
  Builder &builder = parser.getBuilder();
  StringRef word;
  if (succeeded(parser.parseOptionalKeyword(&word, {"true", "false"})))
    return builder.getIntegerAttr(builder.getI1Type(), word == "true");
  bool negative = succeeded(parser.parseOptionalMinus());
  double real = 0;
  APInt integer;
  if (succeeded(parser.parseOptionalKeyword(&word, {"inf", "nan"}))) {
    real = word == "inf" ? HUGE_VAL : NAN;
  } else if (auto found = parser.parseOptionalInteger(integer);
             found.has_value()) {
    if (failed(*found))
      return {};
    if (succeeded(parser.parseOptionalKeyword(&word, {"e", "E"}))) {
      parser.emitError(parser.getNameLoc(),
                       "a float needs a point, as in 1.0e-5");
      return {};
    }
    integer = integer.sext(std::max(integer.getBitWidth() + 1, 128U));
    return builder.getIntegerAttr(builder.getIntegerType(integer.getBitWidth()),
                                  negative ? -integer : integer);
  } else if (parser.parseFloat(real)) {
    return {};
  }
  return builder.getF64FloatAttr(negative ? -real : real);
}

/// The type of a constant that states none.
static Type getLiteralType(TypedAttr value) {
  Builder builder(value.getContext());
  Type type = builder.getF32Type();
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    unsigned bits = integer.getValue().getSignificantBits();
    type = builder.getIntegerType(bits <= 32 ? 32 : bits <= 64 ? 64 : 128);
  }
  return LiteralType::get(value.getContext(), type);
}

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc loc = parser.getCurrentLocation();
  bool isRaw = succeeded(parser.parseOptionalKeyword("bits"));
  TypedAttr value = parseLiteral(parser);
  Type type;
  if (!value || parser.parseOptionalAttrDict(state.attributes) ||
      (succeeded(parser.parseOptionalColon()) && parseShortType(parser, type)))
    return failure();
  bool isBool = value.getType().isInteger(1);
  if (!type)
    type = isBool ? value.getType() : getLiteralType(value);

  Builder &builder = parser.getBuilder();
  auto integer = dyn_cast<IntegerAttr>(value);
  Type element = getElementType(type);
  if (isa<LiteralType>(type))
    element = integer ? Type(builder.getIntegerType(128)) : value.getType();
  if (!isNumber(element) || isa<ViewType, PointerType>(type))
    return parser.emitError(loc)
           << "expected a number or tile type, found " << quote(type);
  NumberFormat format = NumberFormat::of(element);
  Bits bits = 0;
  if (!integer && (isRaw || !format.isFloat()))
    return parser.emitError(loc)
           << "expected an integer for " << quote(element);
  if (integer && !isBool) {
    Type range = isRaw ? builder.getIntegerType(format.width, false)
                 : format.isFloat() ? builder.getIntegerType(128)
                                    : element;
    if (!fitsIn(integer.getValue(), range))
      return parser.emitError(loc)
             << "literal does not fit in " << quote(element);
    bits = toBits(builder.getIntegerAttr(builder.getIntegerType(128),
                                         integer.getValue().trunc(128)));
    bits = isRaw ? bits : fromInteger(__int128(bits), format);
  } else {
    bits = convert(toBits(value), NumberFormat::of(value.getType()), format);
  }
  state.getOrAddProperties<Properties>().value = toAttr(bits, element);
  state.addTypes(type);
  return success();
}

/// The shortest text that parses back to the same float, or else its bits.
static std::string formatFloat(FloatAttr attr) {
  NumberFormat format = NumberFormat::of(attr.getType());
  Bits bits = toBits(attr);
  double value = toDouble(bits, format);
  if (std::isinf(value))
    return value < 0 ? "-inf" : "inf";
  if (std::isnan(value))
    return bits == fromDouble(NAN, format)
               ? "nan"
               : "bits 0x" + llvm::utohexstr(uint64_t(bits));
  // First the fewest digits that round back, then their shortest spelling. A
  // narrow float stays exact: 0.2 would round to 0.25, but mislead.
  std::array<char, 32> buffer{};
  char *begin = buffer.data(), *end = begin + buffer.size();
  double shortest = value;
  for (int digits = 0; format.width >= 16 && digits < 17; ++digits) {
    char *last =
        std::to_chars(begin, end, value, std::chars_format::scientific, digits)
            .ptr;
    std::from_chars(begin, last, shortest);
    if (fromDouble(shortest, format) == bits)
      break;
  }
  std::string text(begin, std::to_chars(begin, end, shortest).ptr);
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

void ConstantOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  Type element = getValue().getType();
  if (auto real = dyn_cast<FloatAttr>(getValue()))
    printer << formatFloat(real);
  else if (element.isInteger(1))
    printer << (toBits(getValue()) ? "true" : "false");
  else
    cast<IntegerAttr>(getValue())
        .getValue()
        .print(printer.getStream(), !element.isUnsignedInteger());
  printer.printOptionalAttrDict((*this)->getAttrs(), {getValueAttrName()});
  if (!isa<LiteralType>(getType()) && !getType().isInteger(1))
    printResultTypes(printer, *this, getType());
}

LogicalResult ConstantOp::verify() {
  Type type = getValue().getType();
  bool matches = isa<LiteralType>(getType())
                     ? (type.isF64() || type.isSignlessInteger(128)) &&
                           getType() == getLiteralType(getValue())
                     : type == getElementType(getType());
  if (!isa<IntegerAttr, FloatAttr>(getValue()) || !matches)
    return emitOpError() << "value " << getValue()
                         << " is not a number of type "
                         << quote(getElementType(getType()));
  return success();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

void ConstantOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  auto integer = dyn_cast<IntegerAttr>(getValue());
  if (!integer)
    return setName(getResult(), "cst");
  if (integer.getType().isInteger(1))
    return setName(getResult(), integer.getValue().isZero() ? "false" : "true");
  setName(getResult(), "c" + toString(integer.getValue(), 10,
                                      !integer.getType().isUnsignedInteger()));
}

static LogicalResult verifySameLanes(Operation *op) {
  Type input = op->getOperand(0).getType(), result = op->getResult(0).getType();
  if (isa<TileType>(input) && isa<PointerType>(result))
    return op->emitOpError()
           << "makes a pointer of one number, found " << quote(input);
  return verifyExactResult(op, withElementType(input, getScalarType(result)));
}

LogicalResult CastOp::verify() {
  if (getSaturate() && !isa<FloatType>(getScalarType(getType())))
    return emitOpError("only a cast to a float can 'saturate'");
  return verifySameLanes(*this);
}

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType() && !getSaturate())
    return getInput();
  auto input = dyn_cast_if_present<TypedAttr>(adaptor.getInput());
  if (!input || isa<PointerType>(getType()))
    return {};
  Type element = getElementType(getType());
  return toAttr(convert(toBits(input), NumberFormat::of(input.getType()),
                        NumberFormat::of(element), getSaturate()),
                element);
}

LogicalResult BitcastOp::verify() {
  Type from = getElementType(getInput().getType());
  Type to = getElementType(getType());
  auto holds = [](Type integer, Type packed) {
    return integer.isInteger(8) && NumberFormat::of(packed).isPacked();
  };
  if (NumberFormat::of(from).width != NumberFormat::of(to).width &&
      !holds(from, to) && !holds(to, from))
    return emitOpError() << quote(from) << " and " << quote(to)
                         << " differ in width";
  return verifySameLanes(*this);
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType())
    return getInput();
  auto input = dyn_cast_if_present<TypedAttr>(adaptor.getInput());
  return input ? toAttr(toBits(input), getElementType(getType())) : Attribute();
}

} // namespace tile
