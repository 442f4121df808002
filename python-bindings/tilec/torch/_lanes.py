"""Tiles over some axes of a fused node, and Inductor's index expressions on them."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import sympy
import torch
from torch.utils._sympy import functions

import tilec.language as tl
from tilec._core import Expr
from tilec._dtypes import DType
from tilec._frontend import values
from tilec._frontend.values import Value
from tilec.torch._sizes import Ranges, Size, Untranslatable
from tilec.torch._space import Axes


def _fold(combine: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *parts: functools.reduce(combine, parts)


# What the dialect's index expressions have, by the name of SymPy's class.
_INDICES: dict[str, Callable[..., Expr]] = {
    "Add": _fold(operator.add),
    "Mul": _fold(operator.mul),
    "Min": _fold(Expr.min),
    "Max": _fold(Expr.max),
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "ModularIndexing": lambda x, divisor, modulus: x // divisor % modulus,
    "Pow": lambda x, power: functools.reduce(operator.mul, [x] * power.constant),
}
# The rest is computed on values.
_VALUES: dict[str, Callable[..., Any]] = {
    "Add": _fold(operator.add),
    "Mul": _fold(operator.mul),
    "Min": _fold(tl.minimum),
    "Max": _fold(tl.maximum),
    "Abs": abs,
    "Where": tl.where,
    "ToFloat": tl.float64,
    "TruncToFloat": tl.trunc,
    **dict.fromkeys(["Pow", "FloatPow"], lambda x, y: tl.pow(tl.float64(x), y)),
    **dict.fromkeys(["IntTrueDiv", "FloatTrueDiv"], lambda x, y: tl.float64(x) / y),
    **dict.fromkeys(["floor", "FloorToInt"], lambda x: tl.int64(tl.floor(x))),
    **dict.fromkeys(["ceiling", "CeilToInt"], lambda x: tl.int64(tl.ceil(x))),
    "TruncToInt": tl.int64,
    "RoundToInt": lambda x: tl.int64(tl.rint(x)),
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
}


def stored_type(dtype: torch.dtype) -> DType:
    return tl.dtype(dtype)


def compute_type(dtype: torch.dtype) -> DType:
    """As Inductor has it, 16-bit floats are f32 until they are stored."""
    return tl.float32 if dtype in (torch.float16, torch.bfloat16) else stored_type(dtype)


@dataclasses.dataclass(frozen=True, eq=False)
class Lanes:
    """A tile with just the axes that it varies along, or a number."""

    raw: Value
    axes: Axes = ()
    # If set, `raw` is an index that stands for this type. The passes can reason about its tests.
    dtype: DType | None = None

    @property
    def typed(self) -> Lanes:
        return Lanes(self.dtype(self.raw), self.axes) if self.dtype else self


def union(*axes: Iterable[int]) -> Axes:
    return tuple(sorted({axis for some in axes for axis in some}))


def _is_index(size: Size) -> bool:
    if isinstance(size, sympy.Pow):
        return bool(size.exp.is_Integer and size.exp > 0 and size.base.is_integer)
    return type(size).__name__ in _INDICES and all(part.is_integer for part in size.args)


def find_parameters(size: Size, ranges: Ranges) -> Iterator[Size]:
    """The symbols of an expression, and the parts that the host had better compute."""
    if isinstance(size, sympy.Number | int) or size in ranges:
        return
    if _is_index(size) or size.has(*ranges):
        for part in size.args:
            yield from find_parameters(part, ranges)
    else:
        yield size


class Indexer:
    """Must be used inside the kernel, whose numbers are `parameters`."""

    def __init__(self, symbols: Sequence[Size], parameters: Mapping[Size, Value]) -> None:
        self._symbols = symbols
        self.known = {size: Lanes(value) for size, value in parameters.items()}
        self.extents: list[Expr] = []

    def shape(self, axes: Axes) -> tuple[Expr, ...]:
        return tuple(self.extents[axis] for axis in axes)

    def spread(self, lanes: Lanes, axes: Axes) -> Value:
        if lanes.axes == axes:
            return lanes.raw
        return values.spread(lanes.raw, self.shape(axes), list(map(axes.index, lanes.axes)))

    def operand(self, lanes: Lanes, axes: Axes) -> Value:
        """As `spread`, but a number can stand for all lanes as it is."""
        return self.spread(lanes, axes) if lanes.axes else lanes.raw

    def apply(self, function: Callable[..., Any], *args: Any, **options: Any) -> Lanes:
        axes = union(*(x.axes for x in args if isinstance(x, Lanes)))
        given = [self.operand(x, axes) if isinstance(x, Lanes) else x for x in args]
        result = values.to_value(function(*given, **options))
        return Lanes(result, axes if result.extents else ())

    def axes_of(self, *sizes: Size) -> Axes:
        used = set().union(*(size.free_symbols for size in sizes))
        own = [axis for axis, symbol in enumerate(self._symbols) if symbol in used]
        return union(own, *(self.known[symbol].axes for symbol in used if symbol in self.known))

    def expr(self, size: Size, axes: Axes = ()) -> Expr:
        size = sympy.sympify(size)
        if size.is_Integer:
            return Expr(int(size))
        if size in self._symbols:
            return Expr.axis(axes.index(self._symbols.index(size)))
        if _is_index(size) and size not in self.known:
            return _INDICES[type(size).__name__](*(self.expr(part, axes) for part in size.args))
        return values.to_index(self.operand(self.value(size), axes))

    def value(self, size: Size) -> Lanes:
        if size in self.known:
            return self.known[size]
        if size.is_Integer or size in self._symbols or _is_index(size):
            axes = self.axes_of(size)
            expr = self.expr(size, axes)
            value = Value(tl.index, self.shape(axes), expr=expr)
            # The tiles in an expression have its lanes, so it could not be spread further.
            return Lanes(Value.of(value.ir) if expr.variables else value, axes)
        if size.is_Number:
            return Lanes(tl.float64(float(size)))
        if isinstance(size, functions.Identity):
            return self.value(size.args[0])
        if type(size).__name__ not in _VALUES:
            raise Untranslatable(f"an index has the function '{type(size).__name__}'")
        return self.apply(_VALUES[type(size).__name__], *map(self.value, size.args))
