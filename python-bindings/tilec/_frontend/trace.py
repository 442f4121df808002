"""The state of one run of a kernel's function."""

from __future__ import annotations

import ast
import contextlib
import contextvars
import dataclasses
import operator
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tilec import _core
from tilec._core import Error, Expr
from tilec._frontend.sizes import ONE, NotStatic, Sizes, product
from tilec._frontend.source import Place
from tilec._symbol import Size, Symbol, Unknown, to_expr

if TYPE_CHECKING:
    from tilec._frontend.frames import Frame
    from tilec._frontend.memory import Buffer
    from tilec._frontend.parameters import Leaf

active: contextvars.ContextVar[Trace] = contextvars.ContextVar("trace")


def current() -> Trace:
    try:
        return active.get()
    except LookupError:
        raise Error("this can be used only inside a kernel") from None


@dataclasses.dataclass
class Decisions:
    """What earlier runs have learned."""

    sizes: Sizes = dataclasses.field(default_factory=Sizes)
    # For a loop or a branch, whether it runs while tracing, if that is not as by default.
    is_static: dict[ast.AST, bool] = dataclasses.field(default_factory=dict)


class Trace:
    kernel: _core.Operation

    def __init__(
        self, builder: _core.Builder, decisions: Decisions, keywords: Mapping[str, Any], level: str
    ) -> None:
        self.builder = builder
        self.decisions = decisions
        self.sizes = decisions.sizes
        self.keywords = keywords
        self.level = level  # "block", "thread" or "host".
        self.frames: list[Frame] = []
        self.leaves: list[Leaf] = []
        self.buffers: list[Buffer] = []
        self.callees: list[_core.Operation] = []
        self._used_keywords: set[str] = set()
        self.has_grid = False
        self.metas: dict[str, tuple[int, int]] = {}
        self.symbols: dict[Expr, Expr] = {}
        self.watches: dict[tuple[int, str], tuple[object, str, object]] = {}
        self.num_ops = 0
        # In a function of lanes, such as a combiner, whose branches become selects.
        self.is_lanewise = False
        # Loads that may be used again: nothing was stored since, and no region began or ended.
        self.memo: dict[object, Any] = {}
        self._facts: dict[Expr, None] = {}
        self._names = {"min", "max"}
        self._located: list[Place] = []
        self._point: _core.Operation | None = None

    def places(self) -> list[Place]:
        return [frame.place for frame in self.frames]

    def op(self, syntax: str, *holes: object) -> _core.Operation:
        if self.frames and (places := self.places()) != self._located:
            self._located = places
            self.builder.locate(places)
        self.num_ops += 1
        return self.builder.create(syntax, *holes)

    def emit(self, syntax: str, *holes: object) -> _core.Value:
        return self.op(syntax, *holes).result

    def effect(self, syntax: str, *holes: object) -> _core.Operation:
        """An op after which memory may differ."""
        self.allow_effect()
        self.memo = {}
        return self.op(syntax, *holes)

    def allow_effect(self) -> None:
        if self.is_lanewise:
            raise Error("a function that is applied to lanes cannot write, assert or print")

    @contextlib.contextmanager
    def lanewise(self) -> Iterator[None]:
        outer, self.is_lanewise = self.is_lanewise, True
        try:
            yield
        finally:
            self.is_lanewise = outer

    @property
    def is_outside_regions(self) -> bool:
        return self._point is not None and self._point.parent == self.kernel

    def move_to(self, point: _core.Operation) -> None:
        self._point, self.memo = point, {}
        self.builder.insert_before(point)

    def resume(self) -> None:
        """Takes the builder back from another trace."""
        assert self._point is not None
        self._located = []
        self.move_to(self._point)

    @contextlib.contextmanager
    def inside(self, block: _core.Block) -> Iterator[None]:
        """Adds ops before the terminator of `block`."""
        outer = self._point
        assert outer is not None
        self.move_to(block.operations[-1])
        try:
            yield
        finally:
            self.move_to(outer)

    def end(self, block: _core.Block, syntax: str, *holes: object) -> None:
        """Replaces the terminator of `block`."""
        block.operations[-1].erase()
        self.builder.append_to(block)
        self.op(syntax, *holes)
        self.resume()

    def new_name(self, wanted: str) -> str:
        """A name like `wanted` that the IR takes for an argument or a symbol."""
        stem = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        stem = f"_{stem}" if re.match(r"\d|[dv]\d+$|$", stem) else stem
        name, count = stem, 0
        while name in self._names:
            name = f"{stem}_{(count := count + 1)}"
        self._names.add(name)
        return name

    def resolve(self, size: Size, own: Mapping[Expr, Expr] | None = None) -> Expr:
        """A size of an arrangement, in the kernel's symbols. `own` takes precedence."""
        if not isinstance(size, Symbol):
            return to_expr(size)
        own = own or {}
        names = size.unknowns.items()
        return size.expr.substitute([(k, own.get(k) or self._lookup(v)) for k, v in names])

    def _lookup(self, unknown: Unknown) -> Expr:
        if unknown.name in self.keywords:
            assert unknown.name is not None
            self._used_keywords.add(unknown.name)
            value = self.keywords[unknown.name]
            if not hasattr(value, "__index__"):
                raise Error(f"argument '{unknown.name}': expected an integer, found {value!r}")
            return Expr(operator.index(value))
        if unknown.expr not in self.symbols:
            if unknown.meta_range:
                self.symbols[unknown.expr] = self._add_meta(unknown.name, *unknown.meta_range)
            elif unknown.name:
                raise Error(f"the symbol '{unknown.name}' needs a value; pass it by keyword")
            else:
                raise Error("this uses the size of a tensor that is not an argument of the kernel")
        return self.symbols[unknown.expr]

    def refuse_unused_keywords(self, name: str) -> None:
        for keyword in self.keywords.keys() - self._used_keywords:
            raise TypeError(f"{name}() has no parameter or symbol '{keyword}'")

    def offer_grid(self, view: _core.Value) -> Expr:
        """The size of the outermost level. That of the first view is the grid."""
        count = product(view.type.levels[0])
        if not self.has_grid:
            self.has_grid = True
            self.set_exprs("grid", [count])
        return count

    def example(self) -> dict[str, int]:
        """The sizes, strides and integers of the call at hand, by their symbols."""
        known = {}
        for leaf in self.leaves:
            known.update({f"{leaf.name}.stride{axis}": x for axis, x in enumerate(leaf.strides)})
            for own, symbol in zip(leaf.declared, leaf.symbols, strict=True):
                value = self.sizes.example(own).constant
                if value is not None and (own == symbol or leaf.is_scalar):
                    known[str(own)] = value
        return known

    def _add_meta(self, wanted: str | None, low: int, high: int) -> Expr:
        name = self.new_name(wanted or "BLOCK")
        symbol = Expr.symbol(name)
        if symbol in self.sizes.bindings:
            return self.sizes.bindings[symbol]
        self.metas[name] = low, high
        self.publish()
        return symbol

    def publish(self) -> None:
        """Writes the meta symbols and the facts on the kernel, once that exists."""
        if not hasattr(self, "kernel"):
            return
        if self.metas:
            items = ", ".join(["#tile.meta<{}, {}, {}>"] * len(self.metas))
            holes = [hole for name, bounds in self.metas.items() for hole in (name, *bounds)]
            self.builder.set_attribute(self.kernel, "meta", f"[{items}]", *holes)
        if self._facts:
            self.set_exprs("facts", list(self._facts))

    def set_exprs(self, name: str, exprs: list[Expr]) -> None:
        items = ", ".join(["#tile.expr<{}>"] * len(exprs))
        self.builder.set_attribute(self.kernel, name, f"[{items}]", *exprs)

    @property
    def facts(self) -> list[Expr]:
        return list(self._facts)

    def require(self, *conditions: Expr) -> None:
        """Makes each launch check the conditions."""
        self._facts.update((c, None) for c in conditions if c.constant is None or c.constant < 0)
        self.publish()

    def _evaluate(self, expr: Expr) -> int:
        """In the call at hand. A meta symbol is fixed at its least value, by tracing again."""
        lowest = {
            Expr.symbol(name): Expr(low if low == high else 1 << (low - 1).bit_length())
            for name, (low, high) in self.metas.items()
        }
        metas = {symbol: lowest[symbol] for symbol in expr.symbols if symbol in lowest}
        value = self.sizes.example(expr).substitute(list(metas.items())).constant
        if value is None:
            raise NotStatic("this value is known only at run time, but is needed when compiling")
        if metas:
            self.sizes.bind(metas)
        return value

    def static_value(self, expr: Expr) -> int:
        """The value in the call at hand, which the kernel is then compiled for."""
        value = self._evaluate(expr)
        self.require(expr - Expr(value), Expr(value) - expr)
        return value

    def static_truth(self, conditions: tuple[Expr, ...]) -> bool:
        """Likewise, whether all the conditions hold."""
        failed = [condition for condition in conditions if self._evaluate(condition) < 0]
        self.require(*([-failed[0] - ONE] if failed else conditions))
        return not failed
