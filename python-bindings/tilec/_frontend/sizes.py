"""What a trace assumes of its arguments' sizes.

Each axis starts as a symbol of its own. Where the kernel needs two sizes to be the same, and in
the call at hand they are, one is renamed to the other and tracing starts again. The kernel's
signature then says so, and a call for which it does not hold is traced anew.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import NoReturn

from tilec._core import Error, Expr

ZERO, ONE = Expr(0), Expr(1)


def product(extents: Iterable[Expr]) -> Expr:
    return math.prod(extents, start=ONE)


class Retrace(BaseException):
    """Something was learned that the trace so far did not assume."""


class NotStatic(Error):
    """A value that is known only at run time is needed now."""


class Sizes:
    def __init__(self) -> None:
        self.bindings: dict[Expr, Expr] = {}
        # The value of each launch symbol in the call at hand, if there is a call.
        self._examples: dict[Expr, int | None] = {}
        self._origins: dict[Expr, str] = {}

    def declare(self, name: str, example: int | None, origin: str) -> Expr:
        symbol = Expr.symbol(name)
        self._examples[symbol], self._origins[symbol] = example, origin
        return self.bindings.get(symbol, symbol)

    def is_of_launch(self, expr: Expr) -> bool:
        """Whether the arguments alone give its value."""
        is_known = all(symbol in self._examples for symbol in expr.symbols)
        return is_known and not expr.variables and not expr.axes

    def example(self, expr: Expr) -> Expr:
        values = ((symbol, self._examples.get(symbol)) for symbol in expr.symbols)
        return expr.substitute([(name, Expr(x)) for name, x in values if x is not None])

    def bind(self, pairs: dict[Expr, Expr]) -> NoReturn:
        for symbol, value in pairs.items():
            self.bindings = {k: v.substitute([(symbol, value)]) for k, v in self.bindings.items()}
            self.bindings[symbol] = value
        raise Retrace

    def try_equate(self, a: Expr, b: Expr) -> None:
        """Traces again with `a` and `b` the same, unless they are already or cannot be."""
        left, right = self.example(a), self.example(b)
        is_open = any(symbol in self._examples for symbol in (left - right).symbols)
        if a == b or (left != right and not is_open):
            return
        for lone, other in (b, a), (a, b):
            if lone in self._examples and self.is_of_launch(other) and lone not in other.symbols:
                self.bind({lone: other})

        # As when two flattened tensors have one shape.
        mine = [s for s in self._examples if s in a.symbols and s not in b.symbols]
        theirs = [s for s in self._examples if s in b.symbols and s not in a.symbols]
        pairs = dict(zip(theirs, mine, strict=False))
        are_equal = all(self._examples[x] == self._examples[y] for x, y in pairs.items())
        if pairs and are_equal and b.substitute(list(pairs.items())) == a:
            self.bind(pairs)
        self._fix_until(operator.eq, a, b)

    def _fix_until(self, holds: Callable[[Expr, Expr], bool], a: Expr, b: Expr) -> None:
        """Traces again with as few sizes static as make `holds(a, b)` true, if any do."""

        def is_enough(fixed: dict[Expr, Expr]) -> bool:
            return holds(a.substitute(list(fixed.items())), b.substitute(list(fixed.items())))

        used = a.symbols + b.symbols
        fixed = {s: Expr(x) for s, x in self._examples.items() if s in used and x is not None}
        if holds(a, b) or not is_enough(fixed):
            return
        # Later axes are freed first, as a reshape splits the earliest one that it can.
        for symbol in reversed(list(fixed)):
            if is_enough(fewer := {s: x for s, x in fixed.items() if s != symbol}):
                fixed = fewer
        self.bind(fixed)

    def divide(self, a: Expr, b: Expr) -> Expr:
        """The quotient, which is exact if it is so in the call at hand."""
        # The algebra cancels no symbol, as that may be 0.
        for symbol in b.symbols:
            less_a, less_b = (x.substitute([(symbol, ONE)]) for x in (a, b))
            if less_a * symbol == a and less_b * symbol == b:
                a, b = less_a, less_b
        self._fix_until(lambda x, y: x // y * y == x, a, b)
        return a // b

    def equate(self, a: Expr, b: Expr) -> Expr:
        self.try_equate(a, b)
        if a != b:
            raise Error(f"the sizes {self.describe(a)} and {self.describe(b)} differ")
        return a

    def broadcast(self, a: Expr, b: Expr) -> Expr:
        if a == b or ONE in (a, b):
            return b if a == ONE else a
        self.try_equate(a, b)
        for size in a, b:
            if self.example(size) == ONE:
                self.try_equate(size, ONE)
        return self.equate(a, b)

    def describe(self, expr: Expr) -> str:
        origins = ", ".join(self._origins[s] for s in expr.symbols if s in self._origins)
        return f"{self.example(expr)} ({origins})" if origins else str(expr)
