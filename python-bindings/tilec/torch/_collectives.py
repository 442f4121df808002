"""Reductions, scans and sorts, along the reduced axes of a fused node."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

import tilec.language as tl
from tilec._core import Expr
from tilec._frontend import values
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec.torch._lanes import Indexer, Lanes, compute_type, union
from tilec.torch._sizes import Untranslatable
from tilec.torch._space import Axes
from tilec.torch._terms import Term

_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": tl.sum,
    "prod": tl.prod,
    "max": tl.max,
    "min": tl.min,
    "any": tl.any,
    "xor_sum": tl.xor_sum,
    "argmax_value": tl.max,
    "argmin_value": tl.min,
}
_SCANS = {"add": "sum", "mul": "product", "maximum": "max", "minimum": "min"}


class Collectives:
    def __init__(self, indexer: Indexer, reduced: Axes) -> None:
        self._indexer, self._reduced = indexer, reduced

    def _spread(self, *given: Lanes) -> tuple[list[Value], Axes]:
        axes = union(self._reduced, *(lanes.axes for lanes in given))
        return [self._indexer.spread(lanes.typed, axes) for lanes in given], axes

    def _over(self, function: Callable[..., Any], lanes: Lanes) -> Any:
        (tile,), axes = self._spread(lanes)
        free = axes[: len(axes) - len(self._reduced)]
        found = function(tile, list(range(len(free), len(axes))))
        return [Lanes(x, free) for x in found] if isinstance(found, tuple) else Lanes(found, free)

    def reduce(
        self,
        kind: str,
        lanes: Lanes,
        position: Lanes | None,
        dtype: torch.dtype,
        src_dtype: torch.dtype,
    ) -> Lanes | tuple[Lanes, ...]:
        apply = self._indexer.apply
        lanes = apply(compute_type(src_dtype), lanes)
        if kind in _REDUCTIONS:
            return apply(compute_type(dtype), self._over(_REDUCTIONS[kind], lanes))
        if kind == "fmax":
            return self._max_of_numbers(lanes)
        if kind == "welford_reduce":
            mean, variance = self._over(tl.moments, lanes)
            count = functools.reduce(Expr.__mul__, self._indexer.shape(self._reduced))
            weight = Lanes(mean.raw.dtype(values.from_expr(count)))
            return mean, apply(tl.mul, variance, weight), weight
        if kind in ("argmax", "argmin"):
            return self._locate(kind[3:], lanes, position)
        if kind in ("argmax_with_value", "argmin_with_value"):
            extreme = self._over(_REDUCTIONS[kind[3:6]], lanes)
            return extreme, self._locate(kind[3:6], lanes, position)
        raise Untranslatable(f"there is no reduction '{kind}'")

    def _max_of_numbers(self, lanes: Lanes) -> Lanes:
        apply = self._indexer.apply
        top = self._over(tl.max, apply(tl.fmax, lanes, -torch.inf))
        return apply(tl.where, self._over(tl.all, apply(tl.isnan, lanes)), torch.nan, top)

    def _locate(self, extreme: str, lanes: Lanes, position: Lanes | None) -> Lanes:
        apply = self._indexer.apply
        if position is None:
            return apply(tl.int64, self._over(getattr(tl, f"arg{extreme}"), lanes))

        # Inductor has reordered the loops, so ties go by the position that it gives.
        def pick(x: Value, best: Value, at: Value) -> Any:
            return tl.where((x == best) | tl.isnan(x), tl.int64(at), tl.int64.max)

        best = self._over(_REDUCTIONS[extreme], lanes)
        found: Lanes = self._over(tl.min, apply(pick, lanes, best, position))
        return found

    def scan(
        self,
        dtypes: Sequence[torch.dtype],
        given: Sequence[Lanes],
        combiner: Term,
        run: Callable[[dict[Term, Any], Sequence[Term]], None],
    ) -> tuple[Lanes, ...]:
        """`run` adds the value of each term to those that are known."""
        types = list(map(compute_type, dtypes))
        tiles, axes = self._spread(*map(self._indexer.apply, types, given))
        lanes, terms, results = combiner.args
        if len(terms) == 1 and terms[0].op in _SCANS and {*terms[0].args} == {*lanes}:
            syntax = f"tile.scan {_SCANS[terms[0].op]} {{}} axis {len(axes) - 1}"
            return (Lanes(types[0](Value.of(current().emit(syntax, tiles[0].ir))), axes),)

        def combine(*numbers: Value) -> list[Value]:
            known = dict(zip(lanes, map(Lanes, numbers), strict=True))
            run(known, terms)
            return [known[result].typed.raw for result in results]

        # As a partial it is called, where a plain function would be traced from its source.
        found = tl.associative_scan(tiles, len(axes) - 1, functools.partial(combine))
        return tuple(Lanes(tile, axes) for tile in found)

    def sort(self, given: Sequence[Lanes], descending: bool) -> tuple[Lanes, ...]:
        """The others follow the first."""
        axes = union(self._reduced, *(lanes.axes for lanes in given))
        keys, last = self._indexer.spread(given[0].typed, axes), len(axes) - 1
        syntax = f"tile.sort {{}} axis {last}{' descending' * descending}"
        ordered, positions = map(Value.of, current().op(syntax, keys.ir).results)
        at = [*map(Expr.axis, range(last)), values.to_index(positions)]

        def follow(lanes: Lanes) -> Lanes:
            tile = self._indexer.spread(lanes, axes)
            is_iota = tile.expr == Expr.axis(last)
            moved = positions if is_iota else values.gather(tile, tile.extents, at)
            return dataclasses.replace(lanes, raw=moved, axes=axes).typed

        return Lanes(ordered, axes), *map(follow, given[1:])
