// The part of a scan that one vector of a nest does.
//
// Along the vector axis, shifts by 1, 2, 4... lanes scan a vector in registers,
// and the loop carries its last lane to the next. Along any other axis each
// vector only joins the running totals of its lanes. Those take one slice of
// the tile, so that the loops can keep the order of memory.

#pragma once

#include "LaneEmitter.h"

namespace tile::simd {

class ScanEmitter {
public:
  /// Emits what must come before the loops, which have this `order`.
  ScanEmitter(Storage &storage, LaneEmitter &lanes, int64_t width, ScanOp op,
              const Order &order);

  /// If so, that axis must be the innermost loop, which carries a value.
  bool isAlongVectors() const { return !totals.pointer; }
  Value getFirstCarry();
  /// Whether the loop over `axis`, and its lanes, must start from the end.
  bool runsBackwards(int64_t axis) {
    return op.getReverse() && axis == int64_t(op.getAxis());
  }

  /// Gives the result at `at`, and updates `carry` if there is one.
  Value emit(const Position &at, Value &carry);

private:
  Value getIdentity();
  Value scanVector(Value values, Value &carry);

  TileBuilder &builder;
  LaneEmitter &lanes;
  int64_t width;
  ScanOp op;
  Buffer totals;
};

} // namespace tile::simd
