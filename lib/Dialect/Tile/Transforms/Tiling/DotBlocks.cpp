// A model of the time that the blocks of a product take.

#include "DotBlocks.h"

#include "tile/Analysis/Box.h"
#include "tile/Support/MatrixUnit.h"
#include "tile/Support/TargetDescription.h"

namespace tile {

static Type getOperandType(DotOp op) {
  return op.getLhs().getType().getElementType();
}

bool suitsMatrixUnit(DotOp op) {
  auto kernel = op->getParentOfType<KernelOp>();
  return TargetDescription::of(op).hasMatrixUnit && !kernel.isThreadLevel() &&
         !kernel.getElements() && kernel.getCluster().value_or(1) == 1 &&
         MatrixUnit::getSumType(getOperandType(op)) ==
             op.getType().getElementType();
}

int64_t chooseDotDepth(DotOp op) {
  return MatrixUnit::PreferredDepthBytes /
         NumberFormat::of(getOperandType(op)).getBytes();
}

/// In cycles, for one turn. Small blocks wait for their operands.
static int64_t estimateTurn(DotBlock block) {
  constexpr int64_t SumsPerCycle = 32, Overhead = 40;
  return std::max(block.rows * block.columns / SumsPerCycle,
                  (block.rows + block.columns) * 12 / 5) +
         Overhead;
}

DotBlock chooseDotBlock(Facts &facts, DotOp op, DotBlock most,
                        function_ref<Expr(DotBlock)> countBlocks) {
  // Operands that pass through registers, and sums that are kept twice, leave
  // room for half as many sums.
  bool hasBoxes = true;
  for (Value operand : {op.getLhs(), op.getRhs()})
    for (LoadOp load : findLoads(operand))
      if (StringRef reason; !Box::locate(facts, load, reason))
        hasBoxes = false;
  bool isRoomy = hasBoxes && !MatrixUnit::isImprecise(getOperandType(op));
  DotBlock block{std::min(most.rows, 2 * MatrixUnit::Rows), 0};
  if (std::optional<uint64_t> warps = facts.getKernel().getWarps())
    block.rows = std::min<int64_t>(most.rows, MatrixUnit::Rows / 4 * *warps);
  block.columns =
      std::min({most.columns, MatrixUnit::MaxColumns,
                MatrixUnit::MaxSums / (isRoomy ? 1 : 2) / block.rows});

  int64_t cores = TargetDescription::of(op).cores;
  auto estimate = [&](DotBlock one) {
    Expr count = countBlocks(one);
    return ceilDiv(count, constantLike(count, cores)) * estimateTurn(one);
  };
  auto tryInstead = [&](DotBlock other) {
    bool isBetter =
        other.rows >= MatrixUnit::Rows &&
        other.columns >= MatrixUnit::ColumnStep &&
        (other.rows == block.rows || !facts.getKernel().getWarps()) &&
        facts.decide(isLess(estimate(other), estimate(block))) == true;
    return block = isBetter ? other : block, isBetter;
  };
  while (tryInstead({block.rows, block.columns / 2}) ||
         tryInstead({block.rows / 2, block.columns})) {
  }
  // Three quarters of the most may fill the last wave better, and just fit
  // twice.
  if (most.columns > MatrixUnit::MaxColumns && hasBoxes &&
      block.columns == MatrixUnit::MaxColumns / (isRoomy ? 1 : 2))
    tryInstead({block.rows, MatrixUnit::MaxColumns * 3 / 4});
  return block;
}

} // namespace tile
