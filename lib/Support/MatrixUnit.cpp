// The number types of tensor cores.

#include "tile/Support/MatrixUnit.h"

#include "mlir/IR/BuiltinTypes.h"

namespace tile {

Type MatrixUnit::getSumType(Type element) {
  if (element.isF16() || element.isBF16() || element.isTF32() ||
      isImprecise(element))
    return Float32Type::get(element.getContext());
  if (element.isSignlessInteger(8))
    return IntegerType::get(element.getContext(), 32);
  return {};
}

bool MatrixUnit::isImprecise(Type element) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(element);
}

} // namespace tile
