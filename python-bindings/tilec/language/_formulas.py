"""What the math functions that are formulas over other ops share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tilec import _dtypes
from tilec._frontend import arithmetic
from tilec._frontend.values import Operand


def float_type(*operands: Any) -> _dtypes.DType:
    """The type of a math function's result."""
    types = [arithmetic.type_of(x) for x in operands if isinstance(x, Operand)]
    dtype = functools.reduce(arithmetic.promote, types or [_dtypes.float32])
    return dtype if dtype.is_floating() else _dtypes.float32


def in_double(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Computes in f64, which leaves a narrower result all but correctly rounded."""

    @functools.wraps(formula)
    def function(*args: Any, **keywords: Any) -> Any:
        operands = inspect.signature(formula).bind(*args, **keywords).args
        return float_type(*operands)(formula(*map(_dtypes.float64, operands)))

    return function


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """The highest coefficient comes first."""
    return functools.reduce(lambda total, c: arithmetic.apply("fma", total, x, c), coefficients)


def fitted(fit: tuple[float, Sequence[float]], x: Any) -> Any:
    """A polynomial of `_fits`."""
    end, coefficients = fit
    return polynomial(coefficients, arithmetic.apply("fma", x, 2 / end, -1.0))
