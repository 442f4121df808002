// What one program would need, if each program took one element of some axes.
//
// Those axes are the free ones. A softmax over rows has one, and needs a whole
// row of its input. With the columns free too, each program would find the
// row's maximum again: the reduction repeats along that axis.

#pragma once

#include "LaneMap.h"

#include "tile/Analysis/Facts.h"

#include "llvm/ADT/SmallBitVector.h"

namespace tile {

/// Some lanes of an op. The shape of `map` is what it needs whole.
struct Need {
  Operation *op;
  LaneMap map;
  /// The free axes that these lanes depend on.
  llvm::SmallBitVector axes;
};

/// Where the lanes of an access lie, as expressions of the free axes d0, d1,
/// ... and then of the whole ones.
struct Place {
  Value root;
  SmallVector<Expr> coordinates, conditions;
  Expr offset;
};

class Demand {
public:
  Demand(Facts &facts, ArrayRef<Expr> extents)
      : facts(&facts), extents(extents) {}

  /// Adds all that an effect, or the op of a tile, is computed from. `axes`
  /// gives the free axis that each axis of its lanes is, or -1.
  void add(Operation *root, ArrayRef<int64_t> axes);
  /// The demand of `root` alone. Its axes are free where `isFree` says so.
  static Demand of(Facts &facts, Operation *root,
                   const llvm::SmallBitVector &isFree);
  /// The same with all axes free.
  static Demand of(Facts &facts, Operation *root) {
    return of(facts, root,
              llvm::SmallBitVector(getRank(getLaneType(root)), true));
  }

  Facts &getFacts() const { return *facts; }
  ArrayRef<Expr> getExtents() const { return extents; }
  ArrayRef<Need> getNeeds() const { return needs; }
  template <typename... Ops>
  bool has() const {
    return llvm::any_of(needs,
                        [](const Need &need) { return isa<Ops...>(need.op); });
  }

  /// The free axis that a coordinate of a need is, or -1.
  int64_t getFreeAxis(Expr coordinate) const;
  /// The free axis along which `need` scans, or -1.
  int64_t getScannedAxis(const Need &need) const;
  /// The scans along free axes; and the last one's axis, or -1, and whether it
  /// is reversed.
  SmallVector<ScanOp> getScans() const;
  std::pair<int64_t, bool> getScan() const;
  /// These expressions of the op of `need`, in terms of the axes of a Place.
  /// Leaves the facts with those axes.
  SmallVector<Expr> locate(const Need &need, ArrayRef<Expr> exprs,
                           ValueRange indices) const;
  /// Keeps only the conditions that can fail.
  Place locate(const Need &access) const;

private:
  Expr getPlaceholder(size_t axis) const;

  Facts *facts;
  SmallVector<Expr> extents;
  SmallVector<Need, 0> needs;
  DenseSet<std::pair<Operation *, Attribute>> seen;
};

/// The numbers 0, 1, ... where `isFree` is set, and otherwise -1.
SmallVector<int64_t> numberAxes(const llvm::SmallBitVector &isFree);

/// Whether `op` combines lanes, so that it is costly to do again.
bool isCollective(Operation *op);

/// Whether `op` reads or writes memory through a view.
bool touchesView(Operation *op);

/// Visits each value that `op`, or an op inside it, takes from outside.
void forEachUsedValue(Operation *op, function_ref<void(Value)> visit);

} // namespace tile
