// Matrix products, with their error bounds.

#pragma once

#include "Accuracy.h"
#include "Thread.h"

#include "llvm/ADT/Sequence.h"

namespace tile::interpreter {

/// `[batch, rows, depth]` times `[batch, depth, columns]`.
struct Dot {
  /// One whose operands and result fill the first cells of a thread.
  static Dot inOwnCells(NumberFormat from, NumberFormat to, int64_t rows,
                        int64_t depth, int64_t columns) {
    uint32_t used = 0;
    auto allocate = [&](int64_t lanes) {
      return Slot{std::exchange(used, used + lanes), 1, uint32_t(lanes)};
    };
    return {allocate(rows * depth),
            allocate(depth * columns),
            allocate(rows * columns),
            allocate(rows * columns),
            from,
            to,
            rows,
            depth,
            columns};
  }

  void operator()(Thread &thread) const {
    if (to.isFloat())
      runOnFloats(thread);
    else
      runOnIntegers(thread);
  }

  /// Calls `visit` with each lane of the result, and the first lanes of its row
  /// and of its column.
  template <typename Visitor>
  void forEachLane(Visitor visit) const {
    for (int64_t lane : llvm::seq(result.lanes)) {
      int64_t row = lane / columns;
      visit(lane, row * depth, row / rows * depth * columns + lane % columns);
    }
  }

  void runOnIntegers(Thread &thread) const {
    forEachLane([&](int64_t lane, int64_t row, int64_t column) {
      Bits sum = thread.get(acc, lane);
      double error = thread.getError(acc, lane);
      for (int64_t k : llvm::seq(depth)) {
        int64_t i = row + k, j = column + k * columns;
        sum = evaluate(Opcode::Fma, to, convert(thread.get(lhs, i), from, to),
                       convert(thread.get(rhs, j), from, to), sum);
        error += thread.getError(lhs, i) + thread.getError(rhs, j);
      }
      thread.set(result, lane, sum, error);
    });
  }

  void runOnFloats(Thread &thread) const {
    auto widen = [&](Slot slot) {
      SmallVector<double, 32> values(slot.lanes);
      for (auto [lane, value] : llvm::enumerate(values))
        value = toDouble(thread.get(slot, lane), from);
      return values;
    };
    SmallVector<double, 32> as = widen(lhs), bs = widen(rhs);
    forEachLane([&](int64_t lane, int64_t row, int64_t column) {
      Accumulator sum(Opcode::Add);
      sum.combine(toDouble(thread.get(acc, lane), to),
                  thread.getError(acc, lane));
      for (int64_t k : llvm::seq(depth)) {
        int64_t i = row + k, j = column + k * columns;
        double a = as[i * lhs.step], aError = thread.getError(lhs, i);
        double b = bs[j * rhs.step], bError = thread.getError(rhs, j);
        double error = 0;
        if (aError != 0 || bError != 0)
          error = aError * (std::abs(b) + bError) + bError * std::abs(a);
        if (loss != 0 && std::isfinite(a * b))
          error += loss * std::abs(a * b);
        sum.combine(static_cast<long double>(a) * b, error);
      }
      auto [bits, error] = sum.round(to);
      thread.set(result, lane, bits, error);
    });
  }

  Slot lhs, rhs, acc, result;
  NumberFormat from, to;
  int64_t rows, depth, columns;
  /// The share of each product that the target may lose, beside rounding.
  double loss = 0;
};

} // namespace tile::interpreter
