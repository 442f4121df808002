// What a wgmma demands of a dot.

#include "WgmmaLayouts.h"

#include "tile/Support/TargetDescription.h"

namespace tile::gpu {

int64_t countWgmmaWarps(DotOp op) {
  return getLanes(op.getType()).end()[-2] / WarpRows;
}

StringRef findWgmmaObstacle(DotOp op, int64_t warps) {
  auto kernel = op->getParentOfType<KernelOp>();
  Type element = op.getLhs().getType().getElementType();
  if (!TargetDescription::of(op).hasMatrixUnit)
    return "the target has none that Tile uses";
  if (MatrixUnit::getSumType(element) != op.getType().getElementType())
    return "they do not take its types";
  if (kernel.isThreadLevel() || kernel.getCluster().value_or(1) > 1)
    return "the kernel states its threads or a cluster";
  SmallVector<int64_t> shape = getLanes(op.getType());
  int64_t columns = shape.pop_back_val(), rows = shape.pop_back_val();
  if (llvm::product_of(shape) != 1)
    return "its block has a batch";
  if (!llvm::is_contained({1, 2, 4}, rows / MatrixUnit::Rows) ||
      rows != warps * WarpRows)
    return "they need 64, 128 or 256 rows, and a warp for each 16";
  if (rows * columns > MatrixUnit::MaxSums ||
      !MatrixUnit::takes(NumberFormat::of(element).getBytes(), columns,
                         getLanes(op.getLhs().getType()).back()))
    return "they need a multiple of 16 columns up to 256, at most 32768 sums, "
           "and a depth that is a multiple of 32 bytes";
  if (MatrixUnit::isImprecise(element) &&
      getLanes(op.getLhs().getType()).back() > MatrixUnit::MaxImpreciseDepth)
    return "they would lose too many bits in so long a sum of 8-bit floats";
  return "";
}

Layout getSumLayout(ArrayRef<int64_t> shape) {
  SmallVector<Layout::Factors> axes(shape.size() - 2);
  axes.push_back({{Owner::Warp, shape.end()[-2] / WarpRows, 1},
                  {Owner::Register, 2, 1},
                  {Owner::Lane, 8, 4}});
  axes.push_back({{Owner::Register, shape.back() / 8, 2},
                  {Owner::Lane, 4, 1},
                  {Owner::Register, 2, 1}});
  return Layout(axes).withRowMajorRegisters();
}

bool canMultiplyRegisters(Value tile) {
  return getFormat(tile).getBytes() == 2;
}

} // namespace tile::gpu
