// Makes the Plan of one step, for CostModel.h.
//
// Each free axis starts with one lane. The contiguous axes first get their runs
// of memory, or else a dot gets its block. Then all axes grow until the tile is
// large enough, and last comes the cluster.

#pragma once

#include "CostModel.h"
#include "Runs.h"

namespace tile {

class BlockPlanner {
public:
  /// `largestPart` is that of the CostModel.
  BlockPlanner(const Demand &demand, bool mayCluster, int64_t largestPart);

  Plan run(ArrayRef<int64_t> stated);

private:
  /// Tiles that have the same free axes, and the most lanes that one of them
  /// needs whole.
  struct Shape {
    llvm::SmallBitVector axes;
    double whole;
  };

  // BlockPlanner.cpp
  void findShapes();
  Expr countElements(const Need &need);
  bool findsLittleInMuch();
  /// Those of the largest tile, with the blocks as they are so far.
  double countLanes() const;
  /// Whether the programs, with their clusters, make at least so many blocks.
  std::optional<bool> hasBlocks(int64_t count);
  std::optional<int64_t> getRoomForTotals() const;
  bool isSharedBadly(int64_t axis, int64_t count) const;
  void give(int64_t axis, int64_t most);
  int64_t chooseBudget();
  void fill();

  // PlanRuns.cpp
  bool isRagged(int64_t axis);
  bool isFlatStencil() const;
  bool wantsTwoRuns(int64_t axis);
  bool wantsShorterRuns(int64_t capacity);
  bool wantsLongRuns();
  void takeRuns(int64_t capacity);

  // PlanDots.cpp
  bool chooseForMatrixUnit();
  void chooseSquare();

  // PlanScans.cpp
  bool scansColumns() const;
  bool tryBroadScan();
  bool canLookBack(double columns);
  void chooseScanBlock(int64_t budget);

  // PlanClusters.cpp
  bool canCluster();
  void chooseCluster();

  Facts &facts;
  const TargetDescription &target;
  KernelOp kernel;
  const Demand &demand;
  ArrayRef<Expr> extents;

  Plan plan;
  /// Those of the block along each free axis, padding included.
  SmallVector<double> lanes;
  SmallVector<Shape> shapes;
  bool isKnown = true, isStreaming = false;
  std::optional<Schedule> asked;
  int64_t mostCluster = 1, numReductions = 0;

  const Runs runs;
  int64_t largestPart;
  /// Whether `tryBroadScan` found programs enough.
  bool isBroad = false;
};

} // namespace tile
