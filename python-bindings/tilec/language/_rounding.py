"""Arithmetic and conversions that round toward zero (`_rz`), down (`_rd`) or up (`_ru`).

Each takes the nearest number, finds exactly on which side of the true result that lies, and steps
to its neighbour if that is the wrong one.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._dtypes import DType, float32, float64
from tilec._frontend.arithmetic import select
from tilec.language import math
from tilec.language._formulas import float_type
from tilec.language._lanewise import maximum
from tilec.language.math import fma, frexp, isfinite, isinf, isnan, ldexp, signbit


def _step(x: Any, is_up: Any) -> Any:
    """The next float above `x`, or below."""
    if x.dtype not in (_dtypes.float16, _dtypes.bfloat16, float32, float64):
        raise Error(f"expected float16, bfloat16, float32 or float64, found {x.dtype}")
    start = select(x == 0, select(is_up, math.abs(x), -math.abs(x)), x)
    bits = start.to(f"int{x.dtype.primitive_bitwidth}", bitcast=True)
    return select((bits < 0) != is_up, bits + 1, bits - 1).to(x.dtype, bitcast=True)


def nextafter(x: Any, y: Any) -> Any:
    x, y = map(float_type(x, y), (x, y))
    return select(isnan(x) | isnan(y), x + y, select(x == y, y, _step(x, y > x)))


def _direct(mode: str, nearest: Any, rest: Any) -> Any:
    is_up = signbit(nearest) if mode == "rz" else mode == "ru"
    return select(select(is_up, rest > 0, rest < 0), _step(nearest, is_up), nearest)


def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _rest(a: Any, b: Any, c: Any, nearest: Any) -> Any:
    """A number with the sign of `a * b + c - nearest`, where `nearest` is that rounded, or 0."""
    # Scale the greater term to about 1. Of a far smaller one, only the sign counts.
    (a, first), (b, second), (c, third) = (frexp(float64(x)) for x in (a, b, c))
    exponents = select(a * b == 0, -4000, first + second), select(c == 0, -4000, third)
    top = maximum(*exponents)
    a, c = (ldexp(x, maximum(e - top, -200)) for x, e in zip((a, c), exponents, strict=True))

    product = a * b
    inner, low = _two_sum(c, fma(a, b, -product))
    high, middle = _two_sum(product, inner)
    return high - ldexp(float64(nearest), -top) + middle + low


def _fma(mode: str, x: Any, y: Any, z: Any) -> Any:
    if mode == "rd":  # This way, terms that cancel give -0.
        return -_fma("ru", -x, y, -z)
    nearest = fma(x, y, z)
    return _direct(mode, nearest, _rest(x, y, z, nearest))


def _add(mode: str, x: Any, y: Any) -> Any:
    return _fma(mode, x, x.dtype(1), y)


def _sub(mode: str, x: Any, y: Any) -> Any:
    return _add(mode, x, -y)


def _mul(mode: str, x: Any, y: Any) -> Any:
    return _direct(mode, x * y, _rest(x, y, 0.0, x * y))


def _div(mode: str, x: Any, y: Any) -> Any:
    nearest = x / y
    rest = _rest(-nearest, y, x, 0.0) * select(signbit(y), -1.0, 1.0)
    overflows = isinf(nearest) & isfinite(x) & (y != 0)
    return _direct(mode, nearest, select(overflows, -nearest, rest))


def _rcp(mode: str, x: Any) -> Any:
    return _div(mode, x.dtype(1), x)


def _sqrt(mode: str, x: Any) -> Any:
    nearest = math.sqrt(x)
    return _direct(mode, nearest, _rest(-nearest, nearest, x, 0.0))


def _compute(formula: Callable[..., Any], mode: str, *operands: Any) -> Any:
    dtype = float64 if float_type(*operands) is float64 else float32
    return formula(mode, *map(dtype, operands))


def _convert(source: DType, result: DType, mode: str, x: Any) -> Any:
    x = source(x)
    if result.is_int():
        whole = {"rn": math.rint, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}[mode]
        return result(whole(x))
    nearest, exact = result(x), float64 if source is float64 else _dtypes.int128
    return nearest if mode == "rn" else _direct(mode, nearest, exact(x) - exact(nearest))


def _list_functions() -> dict[str, Callable[..., Any]]:
    modes = "rz", "rd", "ru"
    functions: dict[str, Callable[..., Any]] = {
        f"{formula.__name__[1:]}_{mode}": functools.partial(_compute, formula, mode)
        for formula in (_add, _sub, _mul, _div, _rcp, _sqrt, _fma)
        for mode in modes
    }
    floats = {"float": float32, "double": float64}
    integers = {"int": "i32", "uint": "u32", "ll": "i64", "ull": "u64"}
    types = {**floats, **{name: _dtypes.dtype(dtype) for name, dtype in integers.items()}}
    pairs = [pair for a in floats for b in integers for pair in ((a, b), (b, a))]
    for a, b in [("double", "float"), *pairs]:
        for mode in "rn", *modes:
            functions[f"{a}2{b}_{mode}"] = functools.partial(_convert, types[a], types[b], mode)
    return functions


FUNCTIONS = _list_functions()
