// What a tensor core that is fed by warpgroups can multiply.

#pragma once

#include "tile/Support/MLIR.h"

#include "mlir/IR/Types.h"

namespace tile {

struct MatrixUnit {
  /// Of the product of one group of threads.
  static constexpr int64_t Rows = 64, MaxColumns = 256, ColumnStep = 16;
  /// The depth of one instruction, and the depth that keeps the unit busiest.
  static constexpr int64_t StepBytes = 32, PreferredDepthBytes = 128;
  /// The sums that the registers of one program have room for.
  static constexpr int64_t MaxSums = 32768;

  /// The most that it may add up of elements that are imprecise.
  static constexpr int64_t MaxImpreciseDepth = 256;
  /// On a dot: the target takes its operands as they are.
  static constexpr StringLiteral NativeAttrName = "native";

  /// What products of `element` add up in; null if it takes no such elements.
  static Type getSumType(Type element);
  /// The same for the products of single warps, which every GPU has.
  static Type getWarpSumType(Type element) {
    return isImprecise(element) ? Type() : getSumType(element);
  }
  /// Whether sums of `element` lose bits in the unit, so that it may add up
  /// only short runs.
  static bool isImprecise(Type element);
  static bool takes(int64_t elementBytes, int64_t columns, int64_t depth) {
    return columns > 0 && columns % ColumnStep == 0 && columns <= MaxColumns &&
           depth > 0 && depth * elementBytes % StepBytes == 0;
  }
};

} // namespace tile
