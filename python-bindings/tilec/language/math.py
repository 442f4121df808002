"""The elementary functions."""

from __future__ import annotations

import functools
import math as _math
from collections.abc import Callable
from typing import Any

from tilec import _dtypes
from tilec._frontend import values
from tilec._frontend.arithmetic import apply, select
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec.language._formulas import float_type, in_double

__all__ = [  # noqa: RUF022
    "abs", "acos", "acosh", "add_rn", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil",
    "copysign", "cos", "cosh", "cospi", "div_rn", "erf", "exp", "exp10", "exp2", "expm1",
    "fast_cosf", "fast_dividef", "fast_exp10f", "fast_exp2f",
    "fast_expf", "fast_log10f", "fast_log2f",
    "fast_logf", "fast_powf", "fast_sinf", "fast_tanf", "fdim", "fdiv", "finitef", "floor", "fma",
    "fma_rn", "fmax", "fmin", "fmod", "frexp", "hypot", "ilogb", "isfinite", "isfinited", "isinf",
    "isnan", "ldexp", "llrint", "llround", "log", "log10", "log1p", "log2", "logb", "mul_rn",
    "nearbyint", "norm3d", "norm4d", "pow", "rcbrt", "rcp_rn", "remainder", "rhypot", "rint",
    "rnorm3d", "rnorm4d", "round", "rsqrt", "rsqrt_rn", "saturatef", "scalbn", "sigmoid", "signbit",
    "sin", "sinh", "sinpi", "sqrt", "sqrt_rn", "sub_rn", "tan", "tanh", "trunc",
]  # fmt: skip


_BINARY = "add", "sub", "mul", "div", "rem", "maxnum", "minnum", "atan2"


def _op(name: str, fastmath: bool = False) -> Callable[..., Any]:
    def unary(x: Any) -> Any:
        return apply(name, x, fastmath=fastmath)

    def binary(x: Any, y: Any) -> Any:
        return apply(name, x, y, fastmath=fastmath)

    function: Callable[..., Any] = binary if name in _BINARY else unary
    function.__name__ = function.__qualname__ = name
    return function


abs, floor, ceil, trunc = _op("abs"), _op("floor"), _op("ceil"), _op("trunc")
sqrt, rsqrt, erf, sigmoid = _op("sqrt"), _op("rsqrt"), _op("erf"), _op("sigmoid")
exp, exp2, expm1 = _op("exp"), _op("exp2"), _op("expm1")
log, log2, log1p = _op("log"), _op("log2"), _op("log1p")
sin, cos, tan, tanh, atan2 = _op("sin"), _op("cos"), _op("tan"), _op("tanh"), _op("atan2")
fmod, fmax, fmin = _op("rem"), _op("maxnum"), _op("minnum")
rint = nearbyint = _op("round")
add_rn, sub_rn, mul_rn, div_rn = _op("add"), _op("sub"), _op("mul"), _op("div")
sqrt_rn, rsqrt_rn = sqrt, rsqrt
fast_expf, fast_dividef = _op("exp", fastmath=True), _op("div", fastmath=True)
fast_exp2f = _op("exp2", fastmath=True)
fast_logf, fast_log2f, fast_sinf, fast_cosf, fast_tanf = log, log2, sin, cos, tan


def fma(x: Any, y: Any, z: Any) -> Any:
    return apply("fma", x, y, z)


fma_rn = fma


def fdiv(x: Any, y: Any, ieee_rounding: bool = True) -> Any:
    return div_rn(x, y)


def rcp_rn(x: Any) -> Any:
    return div_rn(1, x)


def pow(x: Any, y: Any) -> Any:
    """An integer to a constant power from 0 up is an integer."""
    base, exponent = values.operand(x), values.operand(y)
    is_integer = isinstance(base, Value) and base.dtype.is_int()
    if type(exponent) is not int or not (exponent >= 0 if is_integer else 1 <= exponent <= 2):
        return apply("pow", base, exponent)
    if exponent <= 1:
        return base if exponent else base * 0 + 1
    half = pow(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


fast_powf = pow


def frexp(x: Any) -> tuple[Value, Value]:
    value = values.to_value(x)
    mantissa, exponent = current().op("tile.frexp {}", value.ir).results
    return Value.of(mantissa, value.valid), Value.of(exponent, value.valid)


def isnan(x: Any) -> Any:
    return apply("ne", x, x)


def isinf(x: Any) -> Any:
    return apply("eq", abs(x), _math.inf)


def isfinite(x: Any) -> Any:
    return apply("lt", abs(x), _math.inf)


finitef = isfinited = isfinite


def signbit(x: Any) -> Any:
    value = values.to_value(x)
    if value.dtype.is_int():
        return value < 0
    value = value if value.dtype is _dtypes.float64 else _dtypes.float32(value)
    return value.to(f"int{value.dtype.primitive_bitwidth}", bitcast=True) < 0


def copysign(x: Any, y: Any) -> Any:
    return select(signbit(y), -abs(x), abs(x))


def saturatef(x: Any) -> Any:
    return fmin(fmax(x, 0.0), 1.0)


def llrint(x: Any) -> Any:
    return _dtypes.int64(rint(x))


def round(x: Any) -> Any:
    """To the nearest whole number, with ties away from zero as in C."""
    whole = trunc(x)
    return select(abs(x - whole) >= 0.5, whole + copysign(whole * 0 + 1, x), whole)


def llround(x: Any) -> Any:
    return _dtypes.int64(round(x))


def atan(x: Any) -> Any:
    return atan2(x, 1.0)


@in_double
def asin(x: Any) -> Any:
    return atan2(x, sqrt((1 - x) * (1 + x)))


@in_double
def acos(x: Any) -> Any:
    return atan2(sqrt((1 - x) * (1 + x)), x)


@in_double
def cosh(x: Any) -> Any:
    # Near overflow, half of e to the x is finite where the whole is not.
    whole, root = exp(abs(x)), exp(abs(x) * 0.5)
    return select(isinf(whole), 0.5 * root * root, 0.5 * whole + 0.5 / whole)


@in_double
def sinh(x: Any) -> Any:
    less = expm1(abs(x))
    return copysign(select(less > 1e17, cosh(x), 0.5 * (less + less / (less + 1))), x)


@in_double
def asinh(x: Any) -> Any:
    size = abs(x)
    small = log1p(size + size * size / (1 + sqrt(1 + size * size)))
    return copysign(select(size > 1e9, log(size) + _math.log(2), small), x)


@in_double
def acosh(x: Any) -> Any:
    small = log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))
    return select(x > 1e9, log(x) + _math.log(2), small)


@in_double
def atanh(x: Any) -> Any:
    return copysign(0.5 * log1p(2 * abs(x) / (1 - abs(x))), x)


@in_double
def log10(x: Any) -> Any:
    return log(x) / _math.log(10)


@in_double
def exp10(x: Any) -> Any:
    return pow(10.0, x)


@in_double
def cbrt(x: Any) -> Any:
    # A step of Newton's method makes up for the rounding of 1 / 3.
    root = pow(abs(x), 1 / 3)
    better = root - (root - abs(x) / (root * root)) / 3
    return copysign(select(isfinite(better), better, root), x)


@in_double
def rcbrt(x: Any) -> Any:
    return 1 / cbrt(x)


def _norm(sides: tuple[Any, ...], is_reciprocal: bool = False) -> Any:
    # Scaling by a power of two is exact, and keeps the squares in range.
    longest = functools.reduce(fmax, map(abs, sides))
    scale = select(longest > 2.0**500, 2.0**-600, _dtypes.float64(1))
    scale = select(longest < 2.0**-500, 2.0**600, scale)
    root = sqrt(functools.reduce(lambda total, x: fma(x * scale, x * scale, total), sides, 0.0))
    root = select(longest == _math.inf, longest, root)
    return scale / root if is_reciprocal else root / scale


@in_double
def hypot(*sides: Any) -> Any:
    return _norm(sides)


@in_double
def rhypot(*sides: Any) -> Any:
    return _norm(sides, is_reciprocal=True)


norm3d = norm4d = hypot
rnorm3d = rnorm4d = rhypot


def _half_turns(x: Any) -> tuple[Any, Any]:
    """The exact distance from the nearest whole number, and -1 if that is odd or else 1."""
    whole = rint(x)
    return x - whole, select(floor(0.5 * whole) == 0.5 * whole, 1.0, -1.0)


@in_double
def sinpi(x: Any) -> Any:
    rest, sign = _half_turns(x)
    return select(rest == 0, x * 0, sign * sin(_math.pi * rest))


@in_double
def cospi(x: Any) -> Any:
    rest, sign = _half_turns(x)
    return sign * sin(_math.pi * (0.5 - abs(rest))) + 0.0


@in_double
def remainder(x: Any, y: Any) -> Any:
    """What is left of `x` after the nearest multiple of `y`; of two, the even one."""
    size = abs(y)
    rest = fmod(abs(x), 2 * size)
    once = rest - size
    rest = select(2 * rest > size, select(2 * once >= size, once - size, once), rest)
    return select(signbit(x), -rest, rest)


def fdim(x: Any, y: Any) -> Any:
    x, y = map(float_type(x, y), (x, y))
    return select(x <= y, 0.0, x - y)


@in_double
def logb(x: Any) -> Any:
    exponent = _dtypes.float64(frexp(x)[1] - 1)
    return select(x == 0, -_math.inf, select(isfinite(x), exponent, abs(x)))


def ilogb(x: Any) -> Any:
    """The least int32 for 0 and NaN, and the greatest for infinity."""
    return _dtypes.int32(fmax(logb(_dtypes.float64(x)), -_math.inf))


def ldexp(x: Any, exponent: Any) -> Any:
    def power(n: Any) -> Any:
        return ((n + 1023) << 52).to(_dtypes.float64, bitcast=True)

    n = apply("min", apply("max", _dtypes.int64(exponent), -3000), 3000)
    third = apply("truncdiv", n, 3)
    scaled = _dtypes.float64(x) * power(n - 2 * third) * power(third) * power(third)
    return float_type(x)(scaled)


scalbn, fast_exp10f, fast_log10f = ldexp, exp10, log10
