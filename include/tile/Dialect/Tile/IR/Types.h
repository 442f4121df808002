// The types of the tile dialect, and what numbers and tiles have in common.

#pragma once

#include "tile/Dialect/Tile/IR/Expr.h"
#include "tile/Support/Number.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Tile/IR/Types.h.inc"

namespace tile {

/// Bool is i1, iN is signed and uiN unsigned.
bool isNumber(Type type);
/// Whether `type` may be an operand of an index expression.
bool isIndexData(Type type);

/// The element type of a tile, view or pointer; otherwise `type` itself.
Type getElementType(Type type);
/// What one lane holds: the element type of a tile; otherwise `type` itself.
Type getScalarType(Type type);
/// The extents of a tile or view; otherwise none.
ArrayRef<Expr> getShape(Type type);
inline unsigned getRank(Type type) { return getShape(type).size(); }
/// The lanes along each axis, all of which must be known.
SmallVector<int64_t> getLanes(Type type);
/// Their product, saturated; nothing if some axis has no known lanes.
std::optional<int64_t> countLanes(Type type);
/// The bytes of a number, or of a whole tile, padding included; 0 if some axis
/// has no known lanes.
int64_t countBytes(Type type);
inline int64_t countBytes(Value value) { return countBytes(value.getType()); }
/// The format of a number, or of the elements of a tile, view or pointer.
NumberFormat getFormat(Value value);

/// A tile of that shape or, at rank 0, a number.
Type getDataType(Type element, ArrayRef<Expr> shape);
Type getDataType(Type element, ArrayRef<int64_t> shape);
/// A number or tile like `type`, padding and layout included, of `element`.
Type withElementType(Type type, Type element);
/// `type` less its padding and layout.
Type getLogicalType(Type type);

/// Symbols that every kernel has: `program.x`, `grid.x`, `thread.x`,
/// `block.x`, and the same with `.y` and `.z`.
enum class Builtin : uint8_t { Program, Grid, Thread, Block };
struct BuiltinSymbol {
  static std::optional<BuiltinSymbol> match(Expr expr);
  Expr get(MLIRContext *context) const;

  Builtin kind;
  unsigned axis = 0;
};

/// The symbols `x.stride0` and `x.address` of the argument `%x`. Strides count
/// elements, and addresses bytes.
Expr getStrideSymbol(MLIRContext *context, StringRef argument, unsigned axis);
Expr getAddressSymbol(MLIRContext *context, StringRef argument);

} // namespace tile
