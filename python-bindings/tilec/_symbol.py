"""Sizes that are not known yet."""

from __future__ import annotations

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from tilec._core import Expr

# Expressions are never freed, so the names of dead symbols are used again.
_free_names: list[str] = []
_numbers = itertools.count()


class Unknown:
    """What a name in a symbol's expression stands for."""

    def __init__(self, name: str | None, meta_range: tuple[int, int] | None = None) -> None:
        self.name = name
        self.meta_range = meta_range
        try:
            self._key = name or _free_names.pop()
        except IndexError:
            self._key = f"size${next(_numbers)}"
        # Some names mean something else in an expression.
        is_plain = self._key.isascii() and not re.fullmatch(r"[dv]\d+|min|max", self._key)
        self.expr = Expr.symbol(self._key if is_plain else f"name${self._key.encode().hex()}")

    def __del__(self, release: Callable[[str], None] = _free_names.append) -> None:
        if self.name is None:
            release(self._key)


def _operator(function: Callable[[Expr, Expr], Expr], is_reversed: bool = False) -> Any:
    def apply(self: Symbol, other: object) -> Size:
        if not isinstance(other, Symbol) and not hasattr(other, "__index__"):
            return NotImplemented  # type: ignore[no-any-return]
        a, b = self.expr, to_expr(other)
        return to_size(function(b, a) if is_reversed else function(a, b), (self, other))

    return apply


class Symbol:
    """A size: a name, or arithmetic on names.

    The compiler picks a `meta` symbol, among the powers of two from `lower_bound` to
    `upper_bound`. The caller passes a `constexpr` one by keyword. Bounds on others are hints.
    """

    expr: Expr
    unknowns: dict[Expr, Unknown]

    def __init__(
        self,
        name: str | int | Symbol | None,
        constexpr: bool | None = None,
        meta: bool | None = None,
        lower_bound: int | None = None,
        upper_bound: int | None = None,
        power_of_two: bool | None = None,
    ) -> None:
        if name is not None and not isinstance(name, str):
            self.expr, self.unknowns = to_expr(name), unknowns_of([name])
            return
        if name is not None and not name.isidentifier():
            raise ValueError(f"the name of a symbol must be an identifier, not {name!r}")
        if meta and constexpr is False:
            raise ValueError("a meta symbol is always constexpr")
        unknown = Unknown(name, _meta_range(lower_bound, upper_bound) if meta else None)
        self.expr, self.unknowns = unknown.expr, {unknown.expr: unknown}

    __add__ = __radd__ = _operator(operator.add)
    __mul__ = __rmul__ = _operator(operator.mul)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, True)
    __mod__, __rmod__ = _operator(operator.mod), _operator(operator.mod, True)
    __floordiv__, __rfloordiv__ = _operator(operator.floordiv), _operator(operator.floordiv, True)

    def __pow__(self, exponent: int) -> Size:
        if not isinstance(exponent, int) or exponent < 0:
            raise ValueError(f"expected an exponent that is an integer from 0 up, not {exponent!r}")
        return math.prod([self] * exponent)

    def __neg__(self) -> Size:
        return to_size(-self.expr, [self])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbol) and self.expr == other.expr

    def __hash__(self) -> int:
        return hash(self.expr)

    def __deepcopy__(self, memo: object) -> Symbol:
        return self

    def __repr__(self) -> str:
        return str(self.expr)


Size = int | Symbol


def _meta_range(low: int | None, high: int | None) -> tuple[int, int]:
    low = min(32, high or 32) if low is None else low
    high = max(1024, low) if high is None else high
    if not 1 <= low <= high:
        raise ValueError(f"expected 1 <= lower_bound <= upper_bound, found {low} and {high}")
    has_power_of_two = 1 << (low - 1).bit_length() <= high
    return low, high if has_power_of_two else low


def block_size(lower_bound: int | None = None, upper_bound: int | None = None) -> Symbol:
    """A new meta symbol."""
    return Symbol(None, meta=True, lower_bound=lower_bound, upper_bound=upper_bound)


def to_expr(size: Any) -> Expr:
    return size.expr if isinstance(size, Symbol) else Expr(operator.index(size))


def unknowns_of(sizes: Iterable[object]) -> dict[Expr, Unknown]:
    return {k: v for size in sizes if isinstance(size, Symbol) for k, v in size.unknowns.items()}


def to_size(expr: Expr, origins: Iterable[object]) -> Size:
    """`expr`, whose names come from the symbols among `origins`."""
    if (constant := expr.constant) is not None:
        return constant
    known = unknowns_of(origins)
    symbol = object.__new__(Symbol)
    symbol.expr, symbol.unknowns = expr, {name: known[name] for name in expr.symbols}
    return symbol
