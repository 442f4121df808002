"""Reductions, scans, sorts and dots. Lanes of overhang take no part in the first three."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tilec import _core, _dtypes
from tilec._core import Error, Expr
from tilec._frontend import arithmetic, calls, overhang, values
from tilec._frontend.memory import mask_syntax
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec._steps import wrap_axis
from tilec.language import _shapes

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "associative_scan",
    "bitonic_merge",
    "bucketize",
    "cumprod",
    "cumsum",
    "dot",
    "histogram",
    "max",
    "min",
    "moments",
    "prod",
    "reduce",
    "reduce_or",
    "softmax",
    "sort",
    "sum",
    "topk",
    "xor_sum",
]

Axes = int | Sequence[int] | None
_PRECISIONS = "ieee", "tf32", "tf32x3", "bf16x3", "bf16x6"


def _tile(input: Any) -> Value:
    value = values.to_value(input)
    return value if value.extents else values.spread(value, (ONE,))


def _over(
    value: Value, axis: Axes, keep: bool, valid: overhang.Valid
) -> tuple[str, list[Any], overhang.Valid]:
    """The syntax and the holes that follow a reduction's input, and the result's valid lanes."""
    given = range(value.ndim) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    axes = sorted(wrap_axis(one, value.ndim) for one in given)
    kept = [one for one in range(value.ndim) if keep or one not in axes]
    at = [Expr.axis(kept.index(one)) if one in kept else ZERO for one in range(value.ndim)]
    masking, masks = mask_syntax(None, value.extents, valid)
    rest = overhang.move(overhang.apart_from(value.valid, axes), at)
    return f"over {axes}{' keep' * bool(keep)}{masking}", masks, rest


def _reduce(combiner: str, input: Any, axis: Axes, keep: bool) -> Value:
    value = _tile(input)
    syntax, masks, valid = _over(value, axis, keep, value.valid)
    return Value.of(
        current().emit(f"tile.reduce {combiner} {{}} {syntax}", value.ir, *masks), valid
    )


def _accumulate(combine: Callable[[Any], Value], input: Any, dtype: Any) -> Value:
    if dtype is None:
        return combine(input)
    dtype = _dtypes.dtype(dtype)
    return arithmetic.cast(combine(dtype(input)), dtype)


def sum(input: Any, axis: Axes = None, keep_dims: bool = False, dtype: Any = None) -> Value:
    return _accumulate(lambda x: _reduce("sum", x, axis, keep_dims), input, dtype)


def prod(input: Any, axis: Axes = None, keep_dims: bool = False, dtype: Any = None) -> Value:
    return _accumulate(lambda x: _reduce("product", x, axis, keep_dims), input, dtype)


def xor_sum(input: Any, axis: Axes = None, keep_dims: bool = False) -> Value:
    return _reduce("xor", input, axis, keep_dims)


def reduce_or(input: Any, axis: Axes, keep_dims: bool = False) -> Any:
    return reduce(input, axis, operator.or_, keep_dims)


def any(input: Any, axis: Axes = None, keep_dims: bool = False) -> Value:
    return _reduce("any", input, axis, keep_dims)


def all(input: Any, axis: Axes = None, keep_dims: bool = False) -> Value:
    return _reduce("all", input, axis, keep_dims)


def argmax(
    input: Any, axis: Axes = None, tie_break_left: bool = True, keep_dims: bool = False
) -> Value:
    return _reduce("argmax", input, axis, keep_dims)


def argmin(
    input: Any, axis: Axes = None, tie_break_left: bool = True, keep_dims: bool = False
) -> Value:
    return _reduce("argmin", input, axis, keep_dims)


def _extreme(combiner: str) -> Callable[..., Any]:
    def function(
        input: Any,
        axis: Axes = None,
        return_indices: bool = False,
        return_indices_tie_break_left: bool = True,
        keep_dims: bool = False,
    ) -> Any:
        value = _tile(input)
        found = _reduce(combiner, value, axis, keep_dims)
        return (
            (found, _reduce(f"arg{combiner}", value, axis, keep_dims)) if return_indices else found
        )

    function.__name__ = function.__qualname__ = combiner
    return function


max, min = _extreme("max"), _extreme("min")


def moments(input: Any, axis: Axes = None, keep_dims: bool = False) -> tuple[Value, Value]:
    """The mean, and the variance over the number of lanes."""
    value = _tile(input)
    syntax, masks, valid = _over(value, axis, keep_dims, value.valid)
    mean, variance = current().op(f"tile.moments {{}} {syntax}", value.ir, *masks).results
    return Value.of(mean, valid), Value.of(variance, valid)


def softmax(
    x: Any, dim: int | None = None, keep_dims: bool = False, ieee_rounding: bool = True
) -> Any:
    value, axis = _tile(x), dim or 0
    powers = arithmetic.apply("exp", value - max(value, axis, keep_dims=True))
    return powers / sum(powers, axis, keep_dims=True)


def _filled(value: Value, filler: Any) -> Value:
    mask = values.valid_mask(value)
    if mask is None:
        return value
    filled: Value = arithmetic.select(mask, value, value.dtype(filler))
    return filled


def _scan(combiner: str, identity: int, input: Any, axis: int, reverse: bool) -> Value:
    value = _tile(input)
    syntax = f"tile.scan {combiner} {{}} axis {wrap_axis(axis, value.ndim)}{' reverse' * reverse}"
    return Value.of(current().emit(syntax, _filled(value, identity).ir), value.valid)


def cumsum(input: Any, axis: int = 0, reverse: bool = False, dtype: Any = None) -> Value:
    return _accumulate(lambda x: _scan("sum", 0, x, axis, reverse), input, dtype)


def cumprod(input: Any, axis: int = 0, reverse: bool = False, dtype: Any = None) -> Value:
    return _accumulate(lambda x: _scan("product", 1, x, axis, reverse), input, dtype)


class _Combination:
    """Tiles for a user's combiner. It has no identity, so a flag tells which lanes are there."""

    def __init__(self, input: Any, combine: Any, needs_flag: bool) -> None:
        self._is_tuple, self._combine = isinstance(input, tuple | list), combine
        given = [_tile(x) for x in (input if self._is_tuple else [input])]
        extents = values.common_extents(*(x.extents for x in given))
        self.valid = values.lanewise_valid(given, extents)
        self.tiles = [values.spread(x, extents).with_valid(self.valid) for x in given]
        self._count = len(given)
        if needs_flag or self.valid:
            self.tiles.append(Value(_dtypes.int1, extents, conditions=self.valid))

    def emit(self, head: str, holes: Sequence[object], valid: overhang.Valid) -> Any:
        trace, width = current(), len(self.tiles)
        names = [f"%lane{number}" for number in range(2 * width)]
        region = f" with ({', '.join(names)}) {{ tile.yield {', '.join(names[:width])} }}"
        op = trace.op(head + region, [tile.ir for tile in self.tiles], *holes)
        (block,) = op.blocks
        with trace.inside(block), trace.lanewise():
            lanes = [Value.of(argument) for argument in block.arguments]
            combined = self._apply(lanes[:width], lanes[width:])
            handles = [tile.dtype(x).ir for tile, x in zip(self.tiles, combined, strict=True)]
        trace.end(block, "tile.yield {}", handles)
        results = tuple(Value.of(result, valid) for result in op.results[: self._count])
        return results if self._is_tuple else results[0]

    def _apply(self, left: list[Value], right: list[Value]) -> list[Any]:
        count = self._count
        result = calls.call(self._combine, *left[:count], *right[:count])
        results = list(result) if isinstance(result, tuple | list) else [result]
        if len(results) != count:
            raise Error(f"expected the combiner to give {count} values, found {len(results)}")
        if len(left) == count:
            return results
        select = arithmetic.select
        picked = [
            select(left[-1], select(right[-1], a.dtype(both), a), b)
            for both, a, b in zip(results, left, right, strict=False)
        ]
        return [*picked, left[-1] | right[-1]]


def reduce(input: Any, axis: Axes, combine_fn: Any, keep_dims: bool = False) -> Any:
    """Reduces a tile, or a tuple of them, by an associative function."""
    combination = _Combination(input, combine_fn, needs_flag=True)
    syntax, _, valid = _over(combination.tiles[0], axis, keep_dims, ())
    identities = [_zero(tile) for tile in combination.tiles]
    return combination.emit(f"tile.combine {{}} {syntax} identity ({{}})", [identities], valid)


def _zero(tile: Value) -> _core.Value:
    return current().emit(f"tile.constant 0 : {tile.dtype.ir_name}")


def associative_scan(input: Any, axis: int, combine_fn: Any, reverse: bool = False) -> Any:
    combination = _Combination(input, combine_fn, needs_flag=False)
    axis = wrap_axis(axis, combination.tiles[0].ndim)
    return combination.emit(
        f"tile.scan {{}} axis {axis}{' reverse' * reverse}", [], combination.valid
    )


def _sort(x: Any, dim: int | None, descending: Any, wants_positions: bool) -> Value:
    value, descending = _tile(x), bool(descending)
    axis = wrap_axis(-1 if dim is None else dim, value.ndim)

    def run(tile: Value, is_descending: bool) -> list[Value]:
        syntax = f"tile.sort {{}} axis {axis}{' descending' * is_descending}"
        return [Value.of(result) for result in current().op(syntax, tile.ir).results]

    step = [(Expr.axis(axis), Expr.axis(axis) + ONE)]
    slopes = [(c.substitute(step) - c).constant for c in value.valid]
    if builtins.all(slope is not None and slope <= 0 for slope in slopes):
        # The overhang is at the end, where a stable sort leaves the last value of the order.
        ends = (
            (math.nan, -math.inf)
            if value.dtype.is_floating()
            else (value.dtype.max, value.dtype.min)
        )
        return run(_filled(value, ends[descending]), descending)[wants_positions].with_valid(
            value.valid
        )

    # Otherwise a second sort moves it behind the rest, and the results go to the valid lanes.
    mask = Value(_dtypes.int1, value.extents, conditions=value.valid)
    both = run(value, descending)
    order = run(_dtypes.int32(_shapes.gather(mask, both[1], axis)), True)[1]
    place = _shapes.gather(order, cumsum(mask, axis) - 1, axis)
    return _shapes.gather(both[wants_positions], place, axis).with_valid(value.valid)


def sort(x: Any, dim: int | None = None, descending: Any = False) -> Value:
    return _sort(x, dim, descending, wants_positions=False)


bitonic_merge = sort


def argsort(x: Any, dim: int | None = None, descending: Any = False) -> Value:
    """Where each lane of the stable `sort` comes from."""
    return _sort(x, dim, descending, wants_positions=True)


def topk(x: Any, k: Any, dim: int | None = None) -> Any:
    ordered = sort(x, dim, descending=True)
    axis = wrap_axis(-1 if dim is None else dim, ordered.ndim)
    return ordered[(*[slice(None)] * axis, slice(k))]


def histogram(input: Any, num_bins: Any, mask: Any = None) -> Value:
    """How many lanes of a tile of integers equal each of 0 to `num_bins` - 1."""
    value = _tile(input)
    hits = value[..., None] == _shapes.arange(0, num_bins)
    if mask is not None:
        hits = (hits & values.to_value(mask)[..., None]).with_valid(hits.valid)
    return sum(hits, list(range(value.ndim)))


def bucketize(input: Any, boundaries: Any, right: bool = False) -> Value:
    """How many of the sorted `boundaries` are less than each lane; with `right`, or equal."""
    value, edges = values.to_value(input), _tile(boundaries)
    edges = _filled(edges, math.nan if edges.dtype.is_floating() else edges.dtype.max)
    syntax = "tile.bucketize {}, {}" + " right" * right
    return Value.of(current().emit(syntax, value.ir, edges.ir), value.valid)


def _zero_outside(tile: Value, but_for: overhang.Valid) -> Value:
    if tile.is_zero_outside:
        return tile
    return _filled(tile.with_valid(tuple(c for c in tile.valid if c not in but_for)), 0)


def dot(
    input: Any,
    other: Any,
    acc: Any = None,
    input_precision: str | None = None,
    allow_tf32: bool | None = None,
    max_num_imprecise_acc: int | None = None,
    out_dtype: Any = None,
) -> Value:
    """The matrix product, over any leading axes. An f32 product is f32 unless "tf32" is asked."""
    if input_precision not in (None, *_PRECISIONS):
        raise Error(f"expected a precision among {_PRECISIONS}, found {input_precision!r}")
    a, b = _tile(input), _tile(other)
    if a.ndim < 2 or a.ndim != b.ndim:
        raise Error(f"expected two tiles of one rank from 2 up, found {a} and {b}")
    for left, right in zip((*a.extents[:-2], a.extents[-1]), b.extents[:-1], strict=True):
        current().sizes.equate(left, right)

    # A lane that overhangs the axis of the sum may hold anything, as exp(0) is not 0.
    rank = a.ndim
    rows, columns = (
        overhang.apart_from(a.valid, [rank - 1]),
        overhang.apart_from(b.valid, [rank - 2]),
    )
    a, b = _zero_outside(a, rows), _zero_outside(b, columns)
    if input_precision == "tf32" or (allow_tf32 and input_precision is None):
        a, b = (_dtypes.tfloat32(x) if x.dtype is _dtypes.float32 else x for x in (a, b))
    op = current().op("tile.dot {}, {}", a.ir, b.ir)
    product = Value.of(op.result, (*rows, *columns))
    if acc is not None and arithmetic.type_of(acc) is product.dtype:
        op.erase()
        start = arithmetic.convert(acc, product.dtype, product.extents)
        valid = values.lanewise_valid([product, start], product.extents)
        product = Value.of(current().emit("tile.dot {}, {} acc {}", a.ir, b.ir, start.ir), valid)
    elif acc is not None:
        product = product + acc
    return product if out_dtype is None else arithmetic.cast(product, _dtypes.dtype(out_dtype))
