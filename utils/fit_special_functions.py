"""Fits the polynomials of tilec's special functions, or measures the functions. Needs mpmath.

python utils/fit_special_functions.py > python-bindings/tilec/language/_fits.py
PYTHONPATH=build/python python utils/fit_special_functions.py --measure
"""

from __future__ import annotations

import functools
import sys
import textwrap
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

Function = Callable[[Any], Any]
# Where the Bessel functions change from series in x to series in 1 / x.
NEAR, I_NEAR = 4, 12


def erfcx(x: Any) -> Any:
    return mp.erfc(x) * mp.exp(x * x)


def scaled_erfcx(u: Any) -> Any:
    x = 4 * u / (1 - u)
    return ((1 + 2 * x) * erfcx(x) - 1) / u


def y_rest(order: int, square: Any) -> Any:
    x = mp.sqrt(square)
    singular = 2 / mp.pi * (mp.log(x) * mp.besselj(order, x) - order / x)
    return (mp.bessely(order, x) - singular) / x**order


def hankel(order: int, is_q: bool, inverse_square: Any) -> Any:
    x = 1 / mp.sqrt(inverse_square)
    wave = mp.mpc(mp.besselj(order, x), mp.bessely(order, x))
    slow = wave * mp.sqrt(mp.pi * x / 2) * mp.expj((2 * order + 1) * mp.pi / 4 - x)
    return slow.imag * x if is_q else slow.real


def far_i(order: int, inverse: Any) -> Any:
    return mp.besseli(order, 1 / inverse) * mp.exp(-1 / inverse) / mp.sqrt(inverse)


# Each has a meaning, and the end of its interval, which starts at 0.
FITS: dict[str, tuple[str, float, Function]] = {
    "ERFCX": ("((1 + 2x) erfcx(x) - 1) / u, of u = x / (x + 4)", 1, scaled_erfcx),
    "LGAMMA": ("lgamma(1 + t) / (t (t - 1))", 1, lambda t: mp.loggamma(1 + t) / (t * (t - 1))),
    "J0": ("(j0(x) - 1) / x^2, of x^2", NEAR**2, lambda s: (mp.besselj(0, mp.sqrt(s)) - 1) / s),
    "J1": ("j1(x) / x, of x^2", NEAR**2, lambda s: mp.besselj(1, mp.sqrt(s)) / mp.sqrt(s)),
    "Y0": ("y0(x) - 2 / pi log(x) j0(x), of x^2", NEAR**2, lambda s: y_rest(0, s)),
    "Y1": ("(y1(x) - 2 / pi (log(x) j1(x) - 1 / x)) / x, of x^2", NEAR**2, lambda s: y_rest(1, s)),
    "P0": ("Hankel's P of order 0, of 1 / x^2", NEAR**-2, lambda s: hankel(0, False, s)),
    "Q0": ("x times his Q of order 0, of 1 / x^2", NEAR**-2, lambda s: hankel(0, True, s)),
    "P1": ("P of order 1", NEAR**-2, lambda s: hankel(1, False, s)),
    "Q1": ("x times Q of order 1", NEAR**-2, lambda s: hankel(1, True, s)),
    "I0": ("i0(x) sqrt(x) / e^x, of 1 / x", 1 / I_NEAR, lambda s: far_i(0, s)),
    "I1": ("i1(x) sqrt(x) / e^x, of 1 / x", 1 / I_NEAR, lambda s: far_i(1, s)),
}


def fit(function: Function, end: float) -> list[float]:
    """Its Chebyshev series, cut where the rest is under a quarter ulp of the first term."""
    count = 64
    angles = [mp.pi * (k + 0.5) / count for k in range(count)]
    samples = [(angle, function((mp.cos(angle) + 1) * end / 2)) for angle in angles]
    series = [2 * sum(y * mp.cos(n * angle) for angle, y in samples) / count for n in range(count)]
    series[0] /= 2
    length = next(n for n in range(count) if sum(map(abs, series[n:])) < 2**-55 * abs(series[0]))
    powers = np.polynomial.chebyshev.cheb2poly(np.array(series[:length], object))
    return [float(coefficient) for coefficient in powers[::-1]]


def print_fits() -> None:
    print('"""Written by utils/fit_special_functions.py.\n')
    print("Each fit is the end of an interval from 0, and the coefficients, highest first, of a")
    print('polynomial in that interval mapped to [-1, 1].\n"""\n')
    print(f"NEAR, I_NEAR = {NEAR}, {I_NEAR}")
    for name, (meaning, end, function) in FITS.items():
        numbers = textwrap.fill(", ".join(map(repr, fit(function, end))) + ",", 96)
        print(f"\n# {meaning}\n{name} = {end}, (\n{textwrap.indent(numbers, '    ')}")
        print(")  # fmt: skip")


def erfcinv(q: Any) -> Any:
    if q > 1e-9:
        return mp.erfinv(1 - q)
    return mp.findroot(lambda y: mp.log(mp.erfc(y) / q), mp.sqrt(-mp.log(q)))


def bessel(function: Any, order: int) -> tuple[Function, float, float, Function]:
    """Where it oscillates, the error is measured against its amplitude."""

    def amplitude(x: Any) -> Any:
        return mp.sqrt(2 / (mp.pi * x)) if x > max(order, 0.5) else 0

    return functools.partial(function, order), 0, 60 + 2 * order, amplitude


def measure() -> None:
    import tilec
    import tilec.language as tl

    # The reference, the range, and a size to measure against if the result is smaller.
    cases: dict[str, tuple[Any, ...]] = {
        "erfc(x)": (mp.erfc, -6, 27),
        "erfcx(x)": (erfcx, -26, 100),
        "normcdf(x)": (mp.ncdf, -38, 8),
        "erfinv(x)": (mp.erfinv, -1, 1),
        "erfcinv(x)": (erfcinv, 0, 2),
        "normcdfinv(x)": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), 0, 1),
        "tgamma(x)": (mp.gamma, -180, 171),
        "lgamma(x)": (mp.loggamma, 0, 1000),
        "lgamma(-x)": (lambda x: mp.log(abs(mp.gamma(-x))), 0, 200, lambda x: 1),
        "cyl_bessel_i0(x)": (functools.partial(mp.besseli, 0), -713, 713),
        "cyl_bessel_i1(x)": (functools.partial(mp.besseli, 1), -713, 713),
        "sinpi(x)": (mp.sinpi, -100, 100),
        "cospi(x)": (mp.cospi, -100, 100),
    }
    for letter, function in ("j", mp.besselj), ("y", mp.bessely):
        cases.update({f"{letter}{n}(x)": bessel(function, n) for n in (0, 1)})
        cases.update({f"{letter}n({n}, x)": bessel(function, n) for n in (2, 10, 100)})
    random = np.random.default_rng(0).random
    for text, (reference, low, high, *floor) in cases.items():
        spread = low + (high - low) * random(1000)
        points = np.concatenate([spread, spread * random(1000) ** 3, high * 1e-30 ** random(300)])
        source = f"def f(x, y): y = tl.libdevice.{text}"
        kernel = tilec.kernel(tilec.from_source(source, {"tl": tl}))
        print(f"{text:20}", end="")
        for dtype in np.float32, np.float64:
            x = points.astype(dtype)
            y, info, worst = np.zeros_like(x), np.finfo(dtype), 0.0
            kernel(x, y)
            for at, found in zip(map(mp.mpf, x.tolist()), y.tolist(), strict=True):
                if (at <= 0 and mp.isint(at)) or abs(exact := reference(at)) > float(info.max):
                    continue
                size = max(abs(exact), float(info.tiny), *(f(at) for f in floor))
                error = abs(found - exact) / mp.ldexp(1, mp.frexp(size)[1] - 1 - int(info.nmant))
                worst = max(worst, np.inf if mp.isnan(error) else float(error))
            print(f"{info.dtype} {worst:6.1f} ulp   ", end="")
        print(flush=True)


if __name__ == "__main__":
    mp.mp.dps = 30 if "--measure" in sys.argv else 80
    measure() if "--measure" in sys.argv else print_fits()
