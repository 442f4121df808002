"""Casts, choices and arithmetic, lane by lane."""

from __future__ import annotations

import builtins
import enum
import math
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._frontend import arithmetic, calls, pointers, values
from tilec._frontend.arithmetic import apply
from tilec._frontend.trace import current
from tilec._frontend.values import Operand, Value
from tilec.language._bits import mulhi

__all__ = [
    "PropagateNan",
    "add",
    "cast",
    "cdiv",
    "clamp",
    "logical_and",
    "logical_or",
    "map_elementwise",
    "maximum",
    "minimum",
    "mul",
    "next_power_of_2",
    "sub",
    "swizzle2d",
    "truncdiv",
    "umulhi",
    "where",
]


class PropagateNan(enum.Enum):
    NONE = 0
    ALL = 1


def _round_toward_zero(value: Value, dtype: _dtypes.DType) -> Value:
    """The nearest number, or where that is further from zero, the one before it."""
    if not (value.dtype.is_floating() and dtype.is_floating()) or dtype is _dtypes.float8_e8m0fnu:
        raise Error(f"'rtz' is for casts between signed floats, not {value.dtype} to {dtype}")
    wide = _dtypes.float64 if value.dtype is _dtypes.float64 else _dtypes.float32
    size, nearest = abs(wide(value)), cast(value, dtype, saturate=True)
    bits = cast(nearest, f"uint{8 * dtype.itemsize}", bitcast=True)
    step = 1 << 13 if dtype is _dtypes.tfloat32 else 1
    before = cast(bits - step, dtype, bitcast=True)
    finite = where(abs(wide(nearest)) > size, before, nearest)
    result: Value = where(size == math.inf, cast(value, dtype), finite)
    return result


def cast(
    input: Any,
    dtype: Any,
    fp_downcast_rounding: str | None = None,
    bitcast: bool = False,
    *,
    saturate: bool = False,
) -> Any:
    """With `saturate`, what would overflow a float gives its largest finite value."""
    if fp_downcast_rounding not in (None, "rtne", "rtz"):
        raise Error(f"expected the rounding 'rtne' or 'rtz', found {fp_downcast_rounding!r}")
    dtype = _dtypes.any_type(dtype)
    if isinstance(input, pointers.Pointer) or isinstance(dtype, _dtypes.PointerType):
        return pointers.cast(input, dtype)
    if fp_downcast_rounding == "rtz":
        return _round_toward_zero(values.to_value(input), dtype)
    if not bitcast:
        return arithmetic.cast(input, dtype, saturate=saturate)
    value = values.to_value(input)
    return Value.of(current().emit(f"tile.bitcast {{}} : {dtype.ir_name}", value.ir), value.valid)


def where(condition: Any, x: Any, y: Any) -> Any:
    has_pointer = isinstance(x, pointers.Pointer) or isinstance(y, pointers.Pointer)
    return (pointers.select if has_pointer else arithmetic.select)(condition, x, y)


def _extreme(op: str, x: Any, y: Any, propagate_nan: Any) -> Any:
    if isinstance(x, int) and isinstance(y, int):
        return getattr(builtins, op)(x, y)
    return apply(op + "num" * (getattr(propagate_nan, "name", None) == "NONE"), x, y)


def maximum(x: Any, y: Any, propagate_nan: Any = PropagateNan.ALL) -> Any:
    return _extreme("max", x, y, propagate_nan)


def minimum(x: Any, y: Any, propagate_nan: Any = PropagateNan.ALL) -> Any:
    return _extreme("min", x, y, propagate_nan)


def clamp(x: Any, min: Any, max: Any, propagate_nan: Any = PropagateNan.ALL) -> Any:
    return minimum(maximum(x, min, propagate_nan), max, propagate_nan)


def add(x: Any, y: Any, sanitize_overflow: bool = True) -> Any:
    return x + y


def sub(x: Any, y: Any, sanitize_overflow: bool = True) -> Any:
    return x - y


def mul(x: Any, y: Any, sanitize_overflow: bool = True) -> Any:
    return x * y


def cdiv(x: Any, div: Any) -> Any:
    """The quotient, rounded up."""
    if not all(isinstance(v, int) or getattr(v, "expr", None) is not None for v in (x, div)):
        return apply("ceildiv", x, div)
    # The first form is how the dialect spells a number of blocks.
    return (x + div - 1) // div if _is_positive(div) else -(-x // div)


def _is_positive(size: Any) -> bool:
    if isinstance(size, int):
        return size > 0
    size = values.to_value(size)
    return not current().builder.drop_proven([values.to_index(size - 1)], size.extents)


def truncdiv(x: Any, y: Any) -> Any:
    """The quotient of integers, rounded toward zero as in C. `//` rounds down."""
    return apply("truncdiv", x, y)


def next_power_of_2(n: Any) -> int:
    return 1 << builtins.max(int(n) - 1, 0).bit_length()


def umulhi(x: Any, y: Any) -> Any:
    """The upper half of the product of two unsigned integers."""
    dtype = arithmetic.type_of(x if isinstance(x, Operand) else y)
    unsigned = _dtypes.dtype(f"uint{dtype.primitive_bitwidth}")
    return dtype(mulhi(unsigned(x), unsigned(y)))


def logical_and(x: Any, y: Any) -> Any:
    return arithmetic.truth(x) & arithmetic.truth(y)


def logical_or(x: Any, y: Any) -> Any:
    return arithmetic.truth(x) | arithmetic.truth(y)


def swizzle2d(i: Any, j: Any, size_i: Any, size_j: Any, size_g: Any) -> tuple[Any, Any]:
    """Renumbers a row-major matrix so that each group of `size_g` rows is column-major."""
    top, place = i // size_g * size_g, i % size_g * size_j + j
    rows = minimum(size_i - top, size_g)
    return top + place % rows, place // rows


def map_elementwise(scalar_fn: Any, *args: Any, pack: int = 1) -> Any:
    """Applies a function of numbers to each lane. Both paths of its `if` statements are computed.

    It takes `pack` lanes of each argument, and gives as many of each result. Which lanes is
    unspecified; here they are copies of one.
    """
    if not isinstance(pack, int) or pack < 1:
        raise Error(f"expected a `pack` from 1 up, found {pack!r}")
    given = [values.to_value(x) for x in args]
    extents = values.common_extents(*(x.extents for x in given))
    with current().lanewise():
        found = calls.call(scalar_fn, *(x for x in given for _ in range(pack)))
    found = found if isinstance(found, tuple | list) else [found]
    if len(found) % pack:
        raise Error(f"expected {pack} values for each result, found {len(found)} in all")
    valid = values.lanewise_valid(given, extents)
    results = [values.spread(values.to_value(x), extents).with_valid(valid) for x in found[::pack]]
    return results[0] if len(results) == 1 else tuple(results)
