"""Loads, stores, searches and checks, on the views that are a kernel's arguments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch._inductor.virtualized import V

import tilec.language as tl
from tilec import _core
from tilec._core import Expr
from tilec._frontend import values
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec.torch._lanes import Indexer, Lanes, compute_type, stored_type, union
from tilec.torch._sizes import Size, Untranslatable
from tilec.torch._space import Axes
from tilec.torch._terms import Access
from tilec.torch._views import Place, View

_ATOMICS = {
    "xchg": "exchange",
    **{x: x for x in ("store", "add", "max", "min", "and", "or", "xor")},
}
_LONGEST_SEARCH = 40


class Memory:
    def __init__(
        self,
        indexer: Indexer,
        places: Mapping[Access, Place],
        arguments: Mapping[View, _core.Value],
    ) -> None:
        self._indexer, self._places, self._arguments = indexer, places, arguments

    def _mask(self, mask: Lanes | None, axes: Axes) -> tuple[str, list[_core.Value]]:
        if mask is None:
            return "", []
        return " mask {}", [tl.int1(self._indexer.spread(mask, axes)).ir]

    def _view(self, place: Place, axes: Axes) -> _core.Value | None:
        """One that has the lanes of `axes`, unless the place depends on data."""
        root, shape = self._arguments[place.view], self._indexer.shape(axes)
        at = [self._indexer.expr(x, axes) for x in place.at]
        if any(x.variables for x in at) or (at and not axes):
            return None
        order = [Expr.axis(axis) for axis in range(len(axes))]
        if len(at) == len(axes) and {*at} == {*order}:
            permutation = list(map(at.index, order))
            if tuple(root.type.shape[axis] for axis in permutation) == shape:
                syntax = f"tile.permute {{}} {permutation}"
                return root if at == order else current().emit(syntax, root)
        return current().emit("tile.view {} [{}] at [{}]", root, shape, at) if at else None

    def load(self, access: Access, mask: Lanes | None) -> Lanes:
        place, dtype = self._places[access], V.graph.get_dtype(access.buffer)
        root = self._arguments[place.view]
        if root.type.kind != "view":
            return Lanes(compute_type(dtype)(Value.of(root)))
        # A lane outside the view reads nothing, so a mask only spares the others.
        axes = self._indexer.axes_of(*place.at)
        if mask and (not {*mask.axes} <= {*axes} or self._is_border(place, mask, axes)):
            mask = None
        masking, masks = self._mask(mask, axes)
        if view := self._view(place, axes):
            handle = current().emit("tile.load {}" + masking, view, *masks)
        else:
            at = [self._indexer.expr(x, axes) for x in place.at]
            kind, holes = values.type_syntax(stored_type(dtype), self._indexer.shape(axes))
            syntax = f"tile.buffer_load {{}}[{{}}]{masking} protected : {kind}"
            handle = current().emit(syntax, root, at, *masks, *holes)
        return Lanes(compute_type(dtype)(Value.of(handle)), axes)

    def _is_border(self, place: Place, mask: Lanes, axes: Axes) -> bool:
        """Whether the mask is false only outside the view."""
        if mask.raw.conditions is None:
            return False
        tests = self._indexer.spread(mask, axes).conditions or ()
        left = {*current().builder.drop_proven(tests, self._indexer.shape(axes))}
        for x, size in zip(place.at, place.view.shape, strict=True):
            left -= {self._indexer.expr(edge, axes) for edge in (x, size - 1 - x)}
        return not left

    def store(self, access: Access, lanes: Lanes, mask: Lanes | None, axes: Axes) -> None:
        place, dtype = self._places[access], stored_type(V.graph.get_dtype(access.buffer))
        if access.kind not in _ATOMICS:
            raise Untranslatable(f"there is no store '{access.kind}'")
        tile = self._indexer.spread(self._indexer.apply(dtype, lanes), axes).ir
        masking, masks = self._mask(mask, axes)
        is_plain = access.kind == "store" and self._indexer.axes_of(*place.at) == axes
        if is_plain and (view := self._view(place, axes)):
            current().effect("tile.store {}, {}" + masking, tile, view, *masks)
            return
        # Lanes may meet here, and then one of them wins.
        at = [self._indexer.expr(x, axes) for x in place.at]
        kind = "or" if access.kind == "add" and dtype is tl.int1 else _ATOMICS[access.kind]
        head, tail = f"tile.buffer_atomic {kind}", "order relaxed protected"
        if is_plain and not axes:
            head, tail = "tile.buffer_store", "protected"
        syntax = f"{head} {{}}, {{}}[{{}}]{masking} {tail}"
        current().effect(syntax, tile, self._arguments[place.view], at, *masks)

    def require(self, condition: Lanes, message: str, mask: Lanes | None, free: Axes) -> None:
        """With the `free` axes of the node's stores it can join their step, and needs no launch."""
        axes = union(free, condition.axes, mask.axes if mask else ())
        masking, masks = self._mask(mask, axes)
        holds = tl.int1(self._indexer.spread(condition, axes))
        current().effect("tile.assert {}, {}" + masking, holds.ir, message, *masks)

    def check(
        self, index: Size, size: Size, lower: bool, upper: bool, mask: Lanes | None, free: Axes
    ) -> None:
        axes = union(free, self._indexer.axes_of(index), mask.axes if mask else ())
        tests = [index] * lower + [size - 1 - index] * upper
        exprs = tuple(self._indexer.expr(test, axes) for test in tests)
        inside = Lanes(Value(tl.int1, self._indexer.shape(axes), conditions=exprs), axes)
        self.require(inside, f"index out of bounds for size {size}", mask, free)

    def bucketize(
        self,
        lanes: Lanes,
        count: Size,
        dtype: torch.dtype,
        right: bool,
        *rows: tuple[Access, Size],
    ) -> Lanes:
        """`rows` are the boundaries and perhaps their sorter, each with the symbol along it."""
        places = [(self._places[access], symbol) for access, symbol in rows]
        if any(self._indexer.axes_of(*place.at) for place, _ in places):
            found = self._search(lanes.typed, count, right, rows)
        else:
            views = [self._line(place, symbol, count) for place, symbol in places]
            syntax = "tile.bucketize {}, {}" + " right" * right + " sorter {}" * (len(rows) - 1)
            found = Lanes(Value.of(current().emit(syntax, lanes.typed.raw.ir, *views)), lanes.axes)
        return self._indexer.apply(stored_type(dtype), found)

    def _line(self, place: Place, symbol: Size, count: Size) -> _core.Value:
        length = self._indexer.expr(count)
        self._indexer.known[symbol] = Lanes(Value(tl.index, expr=Expr.axis(0)))
        at = [self._indexer.expr(x) for x in place.at]
        root = self._arguments[place.view]
        return current().emit("tile.view {} [{}] at [{}]", root, [length], at)

    def _search(
        self, lanes: Lanes, count: Size, right: bool, rows: Sequence[tuple[Access, Size]]
    ) -> Lanes:
        """`tile.bucketize` has one row of boundaries for all lanes. Here each has its own."""
        apply, length = self._indexer.apply, self._indexer.value(count)

        def advance(found: Value, probe: Value, edge: Value, x: Value, length: Value) -> Any:
            is_above = (x >= edge if right else x > edge) | tl.isnan(x)
            return tl.where(is_above & (probe < length), probe + 1, found)

        found = Lanes(tl.int64(0))
        steps = int(count).bit_length() if count.is_Integer else _LONGEST_SEARCH
        for bit in reversed(range(steps)):
            edge = probe = apply(tl.add, found, (1 << bit) - 1)
            for access, symbol in reversed(rows):
                self._indexer.known[symbol] = edge
                edge = self.load(access, None)
            found = apply(advance, found, probe, edge, lanes, length)
        return found
