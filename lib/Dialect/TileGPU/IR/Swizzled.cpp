// The shapes of swizzled buffers.

#include "tile/Dialect/TileGPU/IR/Swizzled.h"

#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/Number.h"

namespace tile::gpu {

constexpr std::array<int64_t, 3> WidthBytes = {128, 64, 32};

std::optional<SwizzledShape> SwizzledShape::of(Value buffer) {
  auto declare = buffer ? buffer.getDefiningOp<DeclareOp>() : DeclareOp();
  if (!declare || !declare->hasAttr(TileGPUDialect::SwizzledAttrName) ||
      !declare.getBytes() || getRank(buffer.getType()) != 4)
    return std::nullopt;
  ArrayRef<Expr> shape = getShape(buffer.getType());
  SwizzledShape found{getElementType(buffer.getType()), shape[0].getValue(),
                      shape[1].getValue(), shape[2].getValue(),
                      shape[3].getValue()};
  return found.isValid() ? std::optional(found) : std::nullopt;
}

std::optional<SwizzledShape> SwizzledShape::choose(Type element, int64_t rows,
                                                   int64_t columns) {
  for (int64_t bytes : WidthBytes) {
    int64_t width = bytes / NumberFormat::of(element).getBytes();
    if (SwizzledShape shape{element, 1, columns / width, rows, width};
        columns % width == 0 && shape.isValid())
      return shape;
  }
  return std::nullopt;
}

std::optional<SwizzledShape> SwizzledShape::choose(Type tile, bool transposed) {
  if (getRank(tile) < 2 || !countLanes(tile))
    return std::nullopt;
  SmallVector<int64_t> lanes = getLanes(tile);
  int64_t columns = lanes.pop_back_val(), rows = lanes.pop_back_val();
  if (transposed)
    std::swap(rows, columns);
  return llvm::product_of(lanes) == 1
             ? choose(getElementType(tile), rows, columns)
             : std::nullopt;
}

bool SwizzledShape::isValid() const {
  constexpr int64_t MaxCount = 1 << 16;
  auto isCount = [](int64_t count) { return count > 0 && count <= MaxCount; };
  return isNumber(element) && NumberFormat::of(element).width >= 8 &&
         getElementBytes() <= 8 && isCount(stages) && isCount(panels) &&
         isCount(rows) && rows % 8 == 0 && isCount(width) &&
         llvm::is_contained(WidthBytes, getWidthBytes());
}

int64_t SwizzledShape::getElementBytes() const {
  return NumberFormat::of(element).getBytes();
}

ViewType SwizzledShape::getType() const {
  return ViewType::get(
      element, toExprs(element.getContext(), {stages, panels, rows, width}));
}

} // namespace tile::gpu
