// The types of the tile dialect.

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Support/Limits.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Tile/IR/Types.cpp.inc"

namespace tile {

void TileDialect::addTileTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "tile/Dialect/Tile/IR/Types.cpp.inc"
      >();
}

bool isNumber(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.isSignlessInteger(1) ||
           (!integer.isSigned() &&
            llvm::is_contained({8U, 16U, 32U, 64U, 128U}, integer.getWidth()));
  return isa<IndexType, Float64Type, Float32Type, FloatTF32Type, Float16Type,
             BFloat16Type, Float8E5M2Type, Float8E4M3Type, Float8E4M3FNType,
             Float8E4M3B11FNUZType, Float8E8M0FNUType, Float6E2M3FNType,
             Float6E3M2FNType, Float4E2M1FNType>(type);
}

bool isIndexData(Type type) {
  if (auto tile = dyn_cast<TileType>(type))
    type = tile.getElementType();
  return type.isIndex() || (isNumber(type) && type.isSignlessInteger() &&
                            !type.isInteger(1) && !type.isInteger(128));
}

Type getElementType(Type type) {
  return TypeSwitch<Type, Type>(type)
      .Case<TileType, ViewType, PointerType>(
          [](auto container) { return container.getElementType(); })
      .Default(type);
}

Type getScalarType(Type type) {
  return isa<TileType>(type) ? getElementType(type) : type;
}

ArrayRef<Expr> getShape(Type type) {
  return TypeSwitch<Type, ArrayRef<Expr>>(type)
      .Case<TileType, ViewType>([](auto shaped) { return shaped.getShape(); })
      .Default(ArrayRef<Expr>());
}

SmallVector<int64_t> getLanes(Type type) {
  return llvm::map_to_vector(llvm::seq(getRank(type)), [&](unsigned axis) {
    return cast<TileType>(type).getLanes(axis).value();
  });
}

std::optional<int64_t> countLanes(Type type) {
  int64_t count = 1;
  for (unsigned axis : llvm::seq(getRank(type))) {
    std::optional<int64_t> lanes = cast<TileType>(type).getLanes(axis);
    if (!lanes)
      return std::nullopt;
    if (llvm::MulOverflow(count, *lanes, count))
      count = INT64_MAX;
  }
  return count;
}

int64_t countBytes(Type type) {
  return countLanes(type).value_or(0) *
         NumberFormat::of(getElementType(type)).getBytes();
}

NumberFormat getFormat(Value value) {
  return NumberFormat::of(getElementType(value.getType()));
}

Type getDataType(Type element, ArrayRef<Expr> shape) {
  if (shape.empty())
    return element;
  return TileType::get(element.getContext(), element, shape,
                       SmallVector<int64_t>(shape.size(), 0), {});
}

Type getDataType(Type element, ArrayRef<int64_t> shape) {
  return getDataType(element, toExprs(element.getContext(), shape));
}

Type withElementType(Type type, Type element) {
  auto tile = dyn_cast_if_present<TileType>(type);
  return tile ? TileType::get(tile.getContext(), element, tile.getShape(),
                              tile.getPadding(), tile.getLayout())
              : element;
}

Type getLogicalType(Type type) {
  return isa<TileType>(type) ? getDataType(getElementType(type), getShape(type))
                             : type;
}

static constexpr StringLiteral BuiltinNames[] = {"program", "grid", "thread",
                                                 "block"};

std::optional<BuiltinSymbol> BuiltinSymbol::match(Expr expr) {
  auto [name, axis] = expr.getName().split('.');
  const StringLiteral *found = llvm::find(BuiltinNames, name);
  if (found == std::end(BuiltinNames) || axis.size() != 1 || axis[0] < 'x' ||
      axis[0] > 'z')
    return std::nullopt;
  return BuiltinSymbol{Builtin(found - BuiltinNames), unsigned(axis[0] - 'x')};
}

Expr BuiltinSymbol::get(MLIRContext *context) const {
  return Expr::getSymbol(context, BuiltinNames[size_t(kind)] + "." +
                                      Twine(char('x' + axis)));
}

Expr getStrideSymbol(MLIRContext *context, StringRef argument, unsigned axis) {
  return Expr::getSymbol(context, argument + ".stride" + Twine(axis));
}

Expr getAddressSymbol(MLIRContext *context, StringRef argument) {
  return Expr::getSymbol(context, argument + ".address");
}

static LogicalResult verifyElement(EmitErrorFn emitError, Type type) {
  if (isNumber(type))
    return success();
  InFlightDiagnostic error = emitError();
  error << "expected a number type, found " << type;
  if (type.isSignedInteger())
    error << "; iN is the signed integer type";
  return error;
}

/// What memory and variables can hold one of.
static LogicalResult verifyScalar(EmitErrorFn emitError, Type type) {
  return isa<PointerType>(type) ? success() : verifyElement(emitError, type);
}

static LogicalResult verifyRank(EmitErrorFn emitError, int64_t rank,
                                int limit = limits::Rank) {
  if (rank <= limit)
    return success();
  return emitError() << "rank " << rank << " is past the limit of " << limit;
}

LogicalResult TileType::verify(EmitErrorFn emitError, Type elementType,
                               ArrayRef<Expr> shape, ArrayRef<int64_t> padding,
                               Attribute) {
  if (shape.empty())
    return emitError() << "a tile needs an axis; write the number type alone";
  if (padding.size() != shape.size() || *llvm::min_element(padding) < 0)
    return emitError() << "padding must be positive";
  return success(succeeded(verifyElement(emitError, elementType)) &&
                 succeeded(verifyRank(emitError, shape.size())));
}

std::optional<int64_t> TileType::getLanes(unsigned axis) const {
  return getPadding()[axis] ? getPadding()[axis]
                            : getShape()[axis].asConstant();
}

bool TileType::isStatic() const {
  return llvm::all_of(llvm::seq(getRank()), [&](unsigned axis) {
    return getShape()[axis].asConstant() && !getPadding()[axis];
  });
}

LogicalResult ViewType::verify(EmitErrorFn emitError, Type elementType,
                               ArrayRef<Expr>, ArrayRef<int64_t> levelRanks) {
  if (levelRanks.size() > limits::Rank)
    return emitError() << "a view has at most " << limits::Rank << " levels";
  // On its way to fewer axes, a level may join windows with their positions.
  for (int64_t rank : levelRanks)
    if (failed(verifyRank(emitError, rank, 2 * limits::Rank)))
      return failure();
  return verifyScalar(emitError, elementType);
}

unsigned ViewType::getLevelStart(unsigned level) const {
  return llvm::sum_of(getLevelRanks().take_front(level));
}

ArrayRef<Expr> ViewType::getLevel(unsigned level) const {
  return getShape().slice(getLevelStart(level), getLevelRanks()[level]);
}

constexpr int64_t MaxAlignment = 4096;

LogicalResult PointerType::verify(EmitErrorFn emitError, Type elementType,
                                  Space, int64_t alignment) {
  if (alignment != 0 && (alignment > MaxAlignment ||
                         !llvm::isPowerOf2_64(alignment) || alignment < 0))
    return emitError() << "expected an alignment that is a power of two up to "
                       << MaxAlignment << ", found " << alignment;
  return verifyScalar(emitError, elementType);
}

LogicalResult VariableType::verify(EmitErrorFn emitError, Type valueType) {
  return isa<TileType>(valueType) ? success()
                                  : verifyScalar(emitError, valueType);
}

LogicalResult LiteralType::verify(EmitErrorFn emitError, Type defaultType) {
  return verifyElement(emitError, defaultType);
}

} // namespace tile
