"""The error functions and the gamma functions."""

from __future__ import annotations

from math import inf, nan, pi
from typing import Any

from tilec._frontend.arithmetic import select
from tilec.language import _fits
from tilec.language._formulas import fitted, in_double, polynomial
from tilec.language._lanewise import minimum
from tilec.language.math import abs, copysign, erf, exp, floor, fma, log, log1p, pow, sinpi, sqrt

__all__ = ["erfc", "erfcinv", "erfcx", "erfinv", "lgamma", "normcdf", "normcdfinv", "tgamma"]

# From here up, Stirling's series is exact to f64 with these terms, B(2k) / (2k (2k - 1)).
_LARGE = 10
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_ROOT_TWO_PI, _LOG_ROOT_TWO_PI = 2.5066282746310007, 0.9189385332046728


def _erfcx(size: Any) -> Any:
    """Of a number from 0 up."""
    u = select(size == inf, 1.0, size / (size + 4))
    return 0.5 * fma(u, fitted(_fits.ERFCX, u), 1.0) / (size + 0.5)


def _gaussian(size: Any, factor: float) -> Any:
    """e to `factor * size ** 2`, without the rounding of the square, which e would magnify."""
    size = minimum(size, 40.0)
    square = size * size
    return exp(factor * square) * fma(factor, fma(size, size, -square), 1.0)


@in_double
def erfc(x: Any) -> Any:
    tail = _gaussian(abs(x), -1.0) * _erfcx(abs(x))
    return select(x < 0, 2 - tail, tail)


@in_double
def erfcx(x: Any) -> Any:
    """`exp(x * x) * erfc(x)`."""
    tail = _erfcx(abs(x))
    return select(x < 0, 2 * _gaussian(abs(x), 1.0) - tail, tail)


@in_double
def normcdf(x: Any) -> Any:
    tail = _gaussian(abs(x), -0.5) * (0.5 * _erfcx(abs(x) * 0.5**0.5))
    return select(x > 0, 1 - tail, tail)


def _invert(p: Any, q: Any) -> Any:
    """The y with erf(y) = p and erfc(y) = q. Only the lesser of p and q need be exact."""
    is_central, log_q = p < 0.5, log(q)
    # With w = -log(1 - p^2), y^2 is near pi w / 4 if w is small, and w - log(w) / 2 if large.
    w = -(log_q + log1p(p))
    y = select(p < 0.01, p * (pi**0.5 / 2), sqrt(w - 0.5 * log1p(0.46 * w)))
    # Halley's method triples the digits. In the tail it solves log(erfc(y)) = log(q).
    for _ in range(2):
        scaled = _erfcx(y)
        central = (erf(y) - p) * exp(y * y)
        step = select(is_central, central, (fma(y, y, log_q) - log(scaled)) * scaled) * pi**0.5 / 2
        bend = select(is_central, y, y - pi**-0.5 / scaled)
        y = y - step / fma(step, bend, 1.0)
    return select(q == 0, inf, select(q < 0, nan, y))


@in_double
def erfinv(x: Any) -> Any:
    return copysign(_invert(abs(x), 1 - abs(x)), x)


@in_double
def erfcinv(x: Any) -> Any:
    return copysign(_invert(abs(1 - x), minimum(x, 2 - x)), 1 - x)


@in_double
def normcdfinv(x: Any) -> Any:
    return 0 - 2**0.5 * erfcinv(2 * x)


def _reduce(size: Any) -> tuple[Any, Any]:
    """Below `_LARGE`, gamma is e to the first result times the second; below 1, also over size."""
    t = size - floor(size)
    product = 1.0
    for k in range(1, _LARGE - 1):
        product = product * select(size >= k + 1, size - k, 1.0)
    return t * (t - 1) * fitted(_fits.LGAMMA, t), product


def _stirling(size: Any) -> Any:
    inverse = 1 / size
    return inverse * polynomial(_STIRLING, inverse * inverse)


@in_double
def tgamma(x: Any) -> Any:
    size = minimum(abs(x), 200.0)
    logarithm, product = _reduce(size)
    # Gamma stays in two factors, as its reciprocal may be finite where it is not.
    root = pow(size, 0.5 * size - 0.25)
    large = root * exp(-size) * (_ROOT_TWO_PI * exp(_stirling(size)))
    head = select(size < _LARGE, exp(logarithm) * product, large)
    tail = select(size < _LARGE, 1.0, root)
    direct = select(size < 1, head / x, head * tail)
    reflected = pi / (sinpi(x) * head) / select(size < 1, 1.0, size * tail)
    return select(x < 0, select(x == floor(x), nan, reflected), direct)


@in_double
def lgamma(x: Any) -> Any:
    """The logarithm of the absolute value of gamma."""
    size = abs(x)
    is_small, sine = size < _LARGE, abs(sinpi(x)) / pi
    logarithm, product = _reduce(size)
    large = fma(size - 0.5, log(size) - 1, _stirling(size) + (_LOG_ROOT_TWO_PI - 0.5))
    head, product = select(is_small, logarithm, large), select(is_small, product, 1.0)
    # Gamma is e^head times a factor, or for a negative x the reciprocal of that.
    factor = select(size < 1, select(x < 0, sine, size), product * select(x < 0, sine * size, 1.0))
    result = select(x < 0, -head, head) + select((x < 0) | (size < 1), -1.0, 1.0) * log(factor)
    return select((size == inf) | ((x < 0) & (sine == 0)), inf, result)
