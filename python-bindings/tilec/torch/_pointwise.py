"""Inductor's lane-wise operations, in `tilec.language`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import torch

import tilec.language as tl
from tilec._dtypes import DType
from tilec._frontend import arithmetic
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec.torch._lanes import compute_type, stored_type

COMPARISONS = "eq", "ne", "lt", "le", "gt", "ge"
_SAME_NAME = """
    abs acos acosh asin asinh atan atan2 atanh copysign cos cosh div_rn erf erfc erfcx erfinv
    exp exp2 expm1 fma fmod hypot isinf isnan ldexp lgamma log log10 log1p log2 logical_and
    logical_or maximum minimum mul_rn rand randn rsqrt sigmoid signbit sin sinh sqrt tan tanh
    truncdiv where
"""
_OPERATORS = "add", "sub", "mul", "neg", "truediv", "floordiv", "and_", "or_", "xor"


def constant(number: Any, dtype: DType) -> Value:
    if dtype.is_floating():
        return arithmetic.cast(float(number), dtype)
    if dtype is tl.int1:
        number = bool(number)
    elif math.isinf(number):
        number = dtype.max if number > 0 else dtype.min
    else:
        number = (int(number) - dtype.min) % (1 << dtype.primitive_bitwidth) + dtype.min
    return Value.of(current().emit(f"tile.constant {{}} : {dtype.ir_name}", number))


def _to_dtype(
    x: Value,
    dtype: torch.dtype,
    src_dtype: torch.dtype | None = None,
    use_compute_types: bool = True,
) -> Any:
    target = compute_type(dtype) if use_compute_types else stored_type(dtype)
    if x.dtype.is_floating() and target in (tl.int8, tl.uint8, tl.int16):
        return target(tl.int32(x))  # In PyTorch these wrap, where ours would saturate.
    return target(x)


def _bitcast(x: Value, dtype: torch.dtype, src_dtype: torch.dtype) -> Any:
    source, target = stored_type(src_dtype), stored_type(dtype)
    if tl.int1 in (source, target):
        return target(x)
    return compute_type(dtype)(source(x).to(target, bitcast=True))


def _pow(x: Value, y: Value) -> Any:
    if x.dtype.is_floating() or y.dtype.is_floating():
        return tl.pow(x, y)
    # Higher bits of the exponent matter only in that they make an even base give 0.
    width, result, square = x.dtype.primitive_bitwidth, x.dtype(1), x
    for bit in range(min(width, y.dtype.primitive_bitwidth)):
        result, square = tl.where(y >> bit & 1, result * square, result), square * square
    return tl.where((y < 0) & (abs(x) != 1), 0, result)


def _randint64(seed: Value, offset: Value, low: Value, high: Value) -> Any:
    first, second, _, _ = map(tl.uint64, tl.randint4x(seed, offset))
    return tl.int64((first | second << 32) % tl.uint64(high - low)) + low


def _to_int(rounding: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda x, dtype: stored_type(dtype)(rounding(x))


def _rounding(function: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda x: function(x) if x.dtype.is_floating() else x


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(tl, name) for name in _SAME_NAME.split()},
    **{name: getattr(operator, name) for name in (*_OPERATORS, *COMPARISONS, "lshift", "rshift")},
    **{f"bessel_{name}": getattr(tl, name) for name in ("j0", "j1", "y0", "y1")},
    **dict.fromkeys(["i0", "modified_bessel_i0"], tl.cyl_bessel_i0),
    **dict.fromkeys(["i1", "modified_bessel_i1"], tl.cyl_bessel_i1),
    **{name: _rounding(getattr(tl, name)) for name in ("floor", "ceil", "trunc")},
    **{f"{name}_to_int": _to_int(getattr(tl, name)) for name in ("floor", "ceil", "trunc")},
    "round": _rounding(tl.rint),
    "round_to_int": _to_int(tl.rint),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_not": operator.invert,
    "bitwise_left_shift": operator.lshift,
    "bitwise_right_shift": operator.rshift,
    "logical_not": arithmetic.negate,
    "logical_xor": lambda x, y: tl.int1(x) ^ tl.int1(y),
    # Inductor's `mod` has the sign of the dividend, and its `remainder` that of the divisor.
    "mod": tl.fmod,
    "remainder": operator.mod,
    "int_truediv": lambda x, y: tl.float64(x) / y,
    "reciprocal": lambda x: 1 / x,
    "square": lambda x: x * x,
    "pow": _pow,
    "relu": lambda x: tl.maximum(x, x.dtype(0)),
    "sign": lambda x: x.dtype(tl.int8(x > 0) - tl.int8(x < 0)),
    "fmaximum": tl.fmax,
    "nextafter": tl.libdevice.nextafter,
    "ndtr": tl.normcdf,
    "ndtri": tl.normcdfinv,
    "randint64": _randint64,
    "identity": lambda x: x,
    "to_dtype": _to_dtype,
    "to_dtype_bitcast": _bitcast,
    # What a masked region gives.
    "fill": lambda mask, x, other: tl.where(
        mask, x, other if isinstance(other, Value) else constant(other, x.dtype)
    ),
}
