"""Runs the loop bodies of a fused node, and records what they do as one list of terms."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy
import torch
from torch._inductor.virtualized import OpsValue, OpsWrapper, V

from tilec.torch._sizes import Size, Untranslatable
from tilec.torch._space import Axes, Space

_RESULTS = {"welford_reduce": 3, "argmax_with_value": 2, "argmin_with_value": 2}


@dataclasses.dataclass(eq=False)
class Term:
    """One of Inductor's operations. Its arguments are earlier terms and constants."""

    op: str
    args: tuple[Any, ...]
    options: dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Access:
    buffer: str
    index: Size
    mask: Term | None = None
    # "load", "store", or the kind of an atomic.
    kind: str = "load"


class Recorder:
    """Inductor calls a method for each operation. Equal terms are recorded once."""

    def __init__(self, nodes: Sequence[Any], space: Space) -> None:
        self.space = space
        self.terms: list[Term] = []
        # These wait for all terms, so no load has to move past a store to be shared.
        self.effects: list[Term] = []
        self.accesses: list[Access] = []
        self.indices: list[Size] = list(space.extents)
        self.ranges = dict(zip(space.symbols, space.extents, strict=True))
        self.indirect: dict[Term, Size] = {}
        # The buffers that only this kernel reads, and so need no memory.
        self.local: set[str] = set()
        self._names = {node.get_name() for node in nodes}
        self._known: dict[object, Term] = {}
        self._stored: dict[str, Term] = {}
        self._mask: Term | None = None
        for node in nodes:
            self._axes = space.axes_of(node)
            with V.set_ops_handler(self):
                node._body(space.variables(node))

    def __getattr__(self, op: str) -> Callable[..., Term]:
        return functools.partial(self._term, op)

    def _term(self, op: str, *args: Any, **options: Any) -> Term:
        # In Python 0.0 equals -0.0, and NaN does not equal itself.
        key = op, *(repr(x) if isinstance(x, float) else x for x in args), *options.items()
        if key not in self._known:
            self._known[key] = Term(op, args, options)
            self.terms.append(self._known[key])
        return self._known[key]

    def _items(self, term: Term, count: int) -> tuple[Term, ...]:
        return tuple(self._term("item", term, position) for position in range(count))

    def _index(self, index: Size) -> Size:
        self.indices.append(self.space.simplify(index))
        return self.indices[-1]

    def _access(self, name: str, index: Size, kind: str = "load") -> Access:
        self.accesses.append(Access(_real_name(name), self._index(index), self._mask, kind))
        return self.accesses[-1]

    def _effect(self, op: str, *args: Any) -> None:
        # Several nodes may check the same index.
        if op == "store" or all(args != other.args for other in self.effects):
            self.effects.append(Term(op, args, {}))

    def index_expr(self, index: Size, dtype: torch.dtype) -> Term:
        return self._term("index", self._index(index), dtype)

    value_expr = index_expr

    def load(self, name: str, index: Size) -> Term:
        # Inductor fuses a reader with a writer only if each lane reads what it wrote.
        if stored := self._stored.get(_real_name(name)):
            return stored
        return self._term("load", self._access(name, index))

    load_seed = load

    def store(self, name: str, index: Size, value: Term, mode: str | None = None) -> None:
        self._store(name, index, value, mode, self._axes)

    def store_reduction(self, name: str, index: Size, value: Term) -> None:
        self._store(name, index, value, None, self.space.free_axes)

    def _store(self, name: str, index: Size, value: Term, mode: str | None, axes: Axes) -> None:
        if mode is None:
            self._stored[_real_name(name)] = self._term("to_dtype", value, V.graph.get_dtype(name))
        if V.graph.scheduler.can_buffer_be_removed_through_fusion(name, self._names):
            self.local.add(name)
        else:
            kind = mode.removeprefix("atomic_") if mode else "store"
            self._effect("store", self._access(name, index, kind), value, axes)

    def masked(self, mask: Term, body: Callable[[], Term | None], other: Any) -> Term | None:
        outer = self._mask
        self._mask = self._term("and_", outer, mask) if outer else mask
        value = body()
        self._mask = outer
        return value and self._term("fill", mask, value, other)

    def indirect_indexing(
        self, value: Term, size: Size, check: bool = True, wrap_neg: bool = True
    ) -> Size:
        term = self._term("indirect", value, self._index(size), wrap_neg)
        fresh = sympy.Symbol(f"found{len(self.indirect)}", integer=True, nonnegative=True)
        symbol = self.indirect.setdefault(term, fresh)
        self.ranges[symbol] = term.args[1]
        if check:
            self.check_bounds(symbol, size, True, True)
        return symbol

    def check_bounds(self, index: Size, size: Size, lower: bool, upper: bool) -> None:
        if torch._inductor.config.assert_indirect_indexing and (lower or upper):
            index, size = self._index(index), self._index(size)
            self._effect("check", index, size, lower, upper, self._mask, self.space.free_axes)

    def device_assert_async(self, condition: Term, message: str) -> None:
        self._effect("require", condition, message, self._mask, self.space.free_axes)

    def reduction(self, dtype: torch.dtype, src_dtype: torch.dtype, kind: str, value: Any) -> Any:
        position = None
        if isinstance(value, tuple | list):
            if not kind.startswith("arg"):
                raise Untranslatable(f"there is no reduction '{kind}'")
            value, position = value
            if position.op == "index" and position.args[0] == self.space.position:
                position = None
        term = self._term("reduction", kind, value, position, dtype, src_dtype)
        return self._items(term, _RESULTS[kind]) if kind in _RESULTS else term

    def scan(
        self, dtypes: Sequence[torch.dtype], combine: Callable[..., Any], values: Sequence[Term]
    ) -> tuple[Term, ...]:
        key = combine, len(values)
        if key not in self._known:
            self._known[key] = self._record_combiner(combine, len(values))
        term = self._term("scan", tuple(dtypes), tuple(values), combiner=self._known[key])
        return self._items(term, len(values))

    def _record_combiner(self, combine: Callable[..., Any], count: int) -> Term:
        outer = self.terms, self._known
        self.terms, self._known = [], {}
        lanes = tuple(self._term("lane", position) for position in range(2 * count))
        given = tuple(map(OpsValue, lanes))
        results = OpsWrapper._unwrap(combine(given[:count], given[count:]))
        combiner = Term("combiner", (lanes, self.terms[len(lanes) :], results), {})
        self.terms, self._known = outer
        return combiner

    def sort(
        self, dtypes: Sequence[torch.dtype], values: Sequence[Term], stable: bool, descending: bool
    ) -> tuple[Term, ...]:
        return self._items(self._term("sort", tuple(values), descending), len(values))

    def frexp(self, value: Term) -> tuple[Term, ...]:
        return self._items(self._term("frexp", value), 2)

    def bucketize(
        self,
        value: Term,
        boundaries: tuple[str, Size, Size, Size],
        start: Term | int,
        dtype: torch.dtype,
        right: bool,
        sorter: tuple[str, Size] | None = None,
        sorter_start: Term | int | None = None,
    ) -> Term:
        name, count, _, stride = boundaries
        rows = [self._row(name, start, stride, count)]
        rows += [self._row(sorter[0], sorter_start, sorter[1], count)] if sorter else []
        return self._term("bucketize", value, self._index(count), dtype, right, *rows)

    def _row(self, name: str, start: Any, stride: Size, count: Size) -> tuple[Access, Size]:
        """An access to any of `count` elements, and the symbol that picks one."""
        if isinstance(start, Term):
            if start.op not in ("index", "constant"):
                raise Untranslatable("the boundaries of a bucketize start at a computed place")
            start = start.args[0]
        symbol = sympy.Symbol(f"edge{len(self.ranges)}", integer=True, nonnegative=True)
        self.ranges[symbol] = count
        return self._access(name, start + symbol * stride), symbol


def _real_name(name: str) -> str:
    """A mutation gives its buffer a new name, but no new memory."""
    return str(V.graph.scheduler.mutation_real_name.get(name, name))


def conditions(mask: Term | None) -> Iterator[Size]:
    """Index expressions that are at least 0 wherever the mask is true."""
    if mask and mask.op in ("and_", "logical_and", "bitwise_and"):
        for part in mask.args:
            yield from conditions(part)
    elif mask and mask.op in ("ge", "gt", "le", "lt", "eq") and all(map(_is_index, mask.args)):
        excess = sympy.sympify(mask.args[0].args[0] - mask.args[1].args[0])
        tests = {"ge": [excess], "gt": [excess - 1], "le": [-excess], "lt": [-excess - 1]}
        yield from tests.get(mask.op, [excess, -excess])


def _is_index(term: Any) -> bool:
    is_leaf = isinstance(term, Term) and term.op in ("index", "constant")
    return is_leaf and term.args[1] in (torch.int32, torch.int64)
