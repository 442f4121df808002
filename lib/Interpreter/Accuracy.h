// Running error analysis: beside each number goes a bound on its distance from
// what any correct compilation computes. Zero means equal bits. An integer or
// bool that inexact floats could change has an infinite bound.

#pragma once

#include "tile/Support/Number.h"

namespace tile::interpreter {

struct Estimate {
  Bits bits = 0;
  double error = 0;
};

/// The bound of `result`, which `opcode` made of operands of `format`.
double boundOperation(Opcode opcode, NumberFormat format,
                      ArrayRef<Estimate> operands, Bits result);
double boundFastMath(Opcode opcode, NumberFormat format,
                     ArrayRef<Estimate> operands, Bits result);
double boundCast(Estimate input, NumberFormat from, NumberFormat to,
                 bool saturate);

/// Sums or multiplies floats in extended precision, and bounds what any order
/// of rounded operations gives.
class Accumulator {
public:
  explicit Accumulator(Opcode opcode)
      : isProduct(opcode == Opcode::Mul), value(isProduct), size(isProduct) {}

  void combine(long double term, long double error) {
    ++count;
    if (isProduct) {
      value *= term;
      size *= std::abs(term) + error;
    } else {
      value += term;
      size += std::abs(term) + error;
      inherited += error;
    }
  }

  Estimate round(NumberFormat format) const;

private:
  bool isProduct;
  int64_t count = 0;
  /// `size` is the result on the greatest magnitudes that the terms may have.
  long double value, size, inherited = 0;
};

} // namespace tile::interpreter
