"""The Bessel functions."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial, inf, pi
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._frontend import arithmetic, calls, values
from tilec._frontend.arithmetic import select
from tilec.language import _collectives, _fits
from tilec.language._formulas import fitted, float_type, in_double, polynomial
from tilec.language._lanewise import minimum
from tilec.language.math import abs, cos, exp, fma, isinf, log, signbit, sin, sqrt

__all__ = ["cyl_bessel_i0", "cyl_bessel_i1", "j0", "j1", "jn", "y0", "y1", "yn"]

_MAX_UNROLLED = 128
_I_TERMS = 28
# Scaled by this, Y is still finite where J is subnormal.
_HEADROOM = 2.0**-100


def _first_orders(order: int, size: Any) -> tuple[Any, Any]:
    """J and Y of order 0 or 1. For a negative `size`, Y is NaN and J is of no use."""
    square, is_near = size * size, size < _fits.NEAR
    if order == 0:
        j = fma(square, fitted(_fits.J0, square), 1.0)
        y = 2 / pi * log(size) * j + fitted(_fits.Y0, square)
    else:
        j = size * fitted(_fits.J1, square)
        y = 2 / pi * log(size) * j + size * fitted(_fits.Y1, square) - 2 / pi / size

    fits = (_fits.P1, _fits.Q1) if order else (_fits.P0, _fits.Q0)
    p, q = fitted(fits[0], 1 / square), fitted(fits[1], 1 / square) / size
    # The phase lags `size` by an odd number of eighth turns; subtracting that would round.
    cosine, sine = sin(size) + cos(size), sin(size) - cos(size)
    if order:
        cosine, sine = sine, -cosine
    amplitude = pi**-0.5 / sqrt(size)
    j = select(is_near, j, amplitude * (p * cosine - q * sine))
    y = select(is_near, y, amplitude * (p * sine + q * cosine))
    return select(size == inf, 0.0, j), select(size == inf, 0.0, select(size == 0, -inf, y))


@in_double
def j0(x: Any) -> Any:
    return _first_orders(0, abs(x))[0]


@in_double
def j1(x: Any) -> Any:
    return _first_orders(1, abs(x))[0] * select(signbit(x), -1.0, 1.0)


@in_double
def y0(x: Any) -> Any:
    return _first_orders(0, x)[1]


@in_double
def y1(x: Any) -> Any:
    return _first_orders(1, x)[1]


def _loop(count: Any, step: Callable[[Any, Any], Any], state: Any) -> Any:
    for k in range(count):
        state = step(k, state)
    return state


def _repeat(count: Any, step: Callable[[Any, Any], Any], state: Any) -> Any:
    """Unrolled where it can be, as no loop can carry a tile that is computed in parts."""
    is_short = isinstance(count, int) and count <= _MAX_UNROLLED
    return (_loop if is_short else calls.Helper.of(_loop))(count, step, state)  # type: ignore[arg-type]


def _read_order(n: Any) -> tuple[Any, Any]:
    """The absolute value of each order, and the greatest."""
    order = values.operand(n)
    if arithmetic.type_of(order).is_floating():
        raise Error(f"expected an order that is an integer, found {order!r}")
    if isinstance(order, int):
        return max(order, -order), max(order, -order)
    order = abs(_dtypes.int64(order))
    return order, _collectives.max(order) if order.extents else order


def _climb(order: Any, highest: Any, size: Any, first: Any, second: Any) -> tuple[Any, Any]:
    """From J or Y of orders 0 and 1, those of `order` - 1 and `order`."""

    def step(k: Any, pair: tuple[Any, Any]) -> tuple[Any, Any]:
        before, last = pair
        after = select(isinf(last), last, 2 * (k + 1) * last / size - before)
        return _pick(k + 1 < order, (last, after), pair)

    return _pick(order == 0, (-second, first), _repeat(highest - 1, step, (first, second)))


def _pick(condition: Any, a: tuple[Any, Any], b: tuple[Any, Any]) -> tuple[Any, Any]:
    if isinstance(condition, bool):
        return a if condition else b
    return select(condition, a[0], b[0]), select(condition, a[1], b[1])


def yn(n: Any, x: Any) -> Any:
    """Takes a step for each order up to `n`."""
    (order, highest), size = _read_order(n), _dtypes.float64(x)
    y = _climb(order, highest, size, y0(size), y1(size))[1]
    return float_type(x)(select((n < 0) & (order % 2 == 1), -y, y))


def jn(n: Any, x: Any) -> Any:
    """Takes a step for each order up to `n`."""
    (order, highest), signed = _read_order(n), _dtypes.float64(x)
    size = abs(signed)
    js, ys = zip(_first_orders(0, size), _first_orders(1, size), strict=True)
    climbed = _climb(order, highest, size, *js)[1]

    # Past the order x, climbing is unstable for J but not for Y. The Wronskian then gives J from
    # Y and x J(n + 1) / J(n), which is a continued fraction.
    depth = 8 * (highest + 0.0) ** (1 / 3) + 6
    depth = int(depth) if isinstance(depth, float) else _dtypes.int64(depth)
    ratio = _repeat(depth, lambda k, r: size * size / (2 * (order + depth - k) - r), size * 0)
    before, last = _climb(order, highest, size, *(y * _HEADROOM for y in ys))
    decayed = 2 / pi / last / (size * (before / last) - 2 * order + ratio) * _HEADROOM
    decayed = select(isinf(last), 0.0, decayed)
    j = select((size < order) & (order > 1), decayed, climbed)
    return float_type(x)(select((signbit(signed) != (n < 0)) & (order % 2 == 1), -j, j))


def _modified(order: int, x: Any) -> Any:
    size = minimum(abs(x), 800.0)
    taylor = [1 / (factorial(k) * factorial(k + order)) for k in reversed(range(_I_TERMS))]
    near = polynomial(taylor, 0.25 * size * size)
    # In two factors, e to the x overflows no sooner than the result.
    root = exp(0.5 * size)
    far = root * (fitted(_fits.I1 if order else _fits.I0, 1 / size) / sqrt(size)) * root
    if order:
        near, far = 0.5 * x * near, select(x < 0, -far, far)
    return select(size < _fits.I_NEAR, near, far)


@in_double
def cyl_bessel_i0(x: Any) -> Any:
    return _modified(0, x)


@in_double
def cyl_bessel_i1(x: Any) -> Any:
    return _modified(1, x)
