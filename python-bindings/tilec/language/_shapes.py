"""Making tiles, and moving their lanes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tilec import _dtypes
from tilec._core import Error, Expr
from tilec._frontend import arithmetic, coordinates, overhang, values
from tilec._frontend.pointers import Pointer
from tilec._frontend.sizes import ONE, ZERO, product
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec._steps import wrap_axis

__all__ = [
    "arange",
    "broadcast",
    "broadcast_to",
    "cat",
    "expand_dims",
    "flip",
    "full",
    "gather",
    "interleave",
    "join",
    "permute",
    "ravel",
    "reshape",
    "split",
    "squeeze",
    "trans",
    "unsqueeze",
    "view",
    "zeros",
    "zeros_like",
]

Result = TypeVar("Result")


def _unpacked(items: Sequence[Any]) -> Sequence[Any]:
    """Arguments that may come one by one, or in one sequence."""
    return items[0] if len(items) == 1 and isinstance(items[0], Sequence) else items


def _also_on_pointers(function: Callable[..., Result]) -> Callable[..., Result]:
    @functools.wraps(function)
    def on_either(*args: Any, **keywords: Any) -> Any:
        if args and isinstance(args[0], Pointer):
            return args[0].map_lanes(function, *args[1:], **keywords)
        return function(*args, **keywords)

    return on_either


def full(shape: Any, value: Any, dtype: Any) -> Value:
    return arithmetic.convert(value, _dtypes.dtype(dtype), values.to_extents([shape]))


def zeros(shape: Any, dtype: Any) -> Value:
    return full(shape, 0, dtype)


def zeros_like(input: Any) -> Value:
    return zeros(input.shape, input.dtype)


def arange(start: Any, end: Any) -> Value:
    """The indices from `start` up to `end`. Their count may be any size."""
    first = values.to_index(start)
    extents = values.to_extents([values.from_expr(values.to_index(end) - first)])
    return Value(_dtypes.index, extents, expr=first + Expr.axis(0))


@_also_on_pointers
def broadcast_to(input: Any, *shape: Any) -> Value:
    return values.spread(values.to_value(input), values.to_extents(shape))


def broadcast(input: Any, other: Any) -> tuple[Value, Value]:
    a, b = values.to_value(input), values.to_value(other)
    extents = values.common_extents(a.extents, b.extents)
    return values.spread(a, extents), values.spread(b, extents)


@_also_on_pointers
def expand_dims(input: Any, axis: int | Sequence[int]) -> Any:
    value, given = values.to_value(input), _unpacked([axis])
    rank = value.ndim + len(given)
    axes = {wrap_axis(one, rank) for one in given}
    if len(axes) != len(given):
        raise Error("an axis is named twice")
    return value[tuple(None if one in axes else slice(None) for one in range(rank))]


def unsqueeze(input: Any, dim: int) -> Any:
    return expand_dims(input, dim)


@_also_on_pointers
def squeeze(input: Any, dim: int) -> Any:
    value = values.to_value(input)
    axis = wrap_axis(dim, value.ndim)
    current().sizes.equate(value.extents[axis], ONE)
    return value[(*[slice(None)] * axis, 0)]


@_also_on_pointers
def permute(input: Any, *dims: Any) -> Value:
    value = values.to_value(input)
    axes = [wrap_axis(axis, value.ndim) for axis in _unpacked(dims)]
    if sorted(axes) != list(range(value.ndim)):
        raise Error(f"expected each of {value.ndim} axes once, found {axes}")
    extents = tuple(value.extents[axis] for axis in axes)
    return values.spread(value, extents, [axes.index(axis) for axis in range(value.ndim)])


@_also_on_pointers
def trans(input: Any, *dims: Any) -> Value:
    """As `permute`. With no axes, it swaps the last two."""
    value = values.to_value(input)
    return permute(value, *dims) if dims else permute(value, *range(value.ndim - 2), -1, -2)


@_also_on_pointers
def flip(x: Any, dim: int | None = None) -> Value:
    value = values.to_value(x)
    axis = wrap_axis(-1 if dim is None else dim, value.ndim)
    at = coordinates.identity(value.ndim)
    at[axis] = value.extents[axis] - ONE - at[axis]
    return values.reindex(value, value.extents, at)


@_also_on_pointers
def reshape(input: Any, *shape: Any, can_reorder: bool = False) -> Value:
    """The same lanes in row-major order. One size may be -1."""
    value, extents = values.to_value(input), list(values.to_extents(shape))
    if Expr(-1) in extents:
        axis = extents.index(Expr(-1))
        extents[axis] = current().sizes.divide(product(value.extents), -product(extents))
    current().sizes.equate(product(value.extents), product(extents))
    if not value.extents:
        return values.spread(value, tuple(extents))

    # The dialect has the same map, but the valid lanes need it too.
    flat = sum((Expr.axis(a) * product(extents[a + 1 :]) for a in range(len(extents))), ZERO)
    at = [flat // product(value.extents[a + 1 :]) % size for a, size in enumerate(value.extents)]
    kind, holes = values.type_syntax(value.dtype, extents)
    handle = current().emit(f"tile.reshape {{}} : {kind}", value.ir, *holes)
    return Value.of(handle, overhang.move(value.valid, at))


view = reshape


@_also_on_pointers
def ravel(x: Any, can_reorder: bool = False) -> Value:
    value = values.to_value(x)
    return reshape(value, value.numel)


def cat(input: Any, other: Any, can_reorder: bool = False, dim: int = 0) -> Value:
    a, b = values.to_value(input), values.to_value(other)
    axis, dtype = wrap_axis(dim, a.ndim), arithmetic.promote(a.dtype, b.dtype)
    for one, (left, right) in enumerate(zip(a.extents, b.extents, strict=True)):
        if one != axis:
            current().sizes.equate(left, right)
    handle = current().emit(f"tile.cat {{}}, {{}} axis {axis}", dtype(a).ir, dtype(b).ir)
    if not a.valid and not b.valid:
        return Value.of(handle)
    at = coordinates.identity(a.ndim)
    at[axis] -= a.extents[axis]
    sides = [(*a.valid, -at[axis] - ONE), (*overhang.move(b.valid, at), at[axis])]
    return Value.of(handle, overhang.either(sides))


def join(a: Any, b: Any) -> Any:
    """Pairs the lanes of two tiles, along a new last axis."""
    first, second = (side[..., None] for side in broadcast(a, b))
    valid = values.lanewise_valid([first, second], first.extents)
    return arithmetic.select(arange(0, 2) == 0, first, second).with_valid(valid)


def split(a: Any) -> tuple[Any, Any]:
    """The inverse of `join`."""
    value = values.to_value(a)
    current().sizes.equate(value.extents[wrap_axis(-1, value.ndim)], Expr(2))
    return value[..., 0], value[..., 1]


def interleave(a: Any, b: Any) -> Any:
    pairs = join(a, b)
    return reshape(pairs, *pairs.shape[:-2], 2 * pairs.shape[-2]) if pairs.ndim > 1 else pairs


def gather(src: Any, index: Any, axis: int) -> Value:
    """Along `axis`, the lanes of `src` at `index`. One that is out of range gives 0."""
    value, picks = values.to_value(src), values.to_value(index)
    if picks.ndim != value.ndim:
        raise Error(f"expected indices of rank {value.ndim}, found {picks.ndim}")
    at = coordinates.identity(value.ndim)
    at[wrap_axis(axis, value.ndim)] = values.to_index(picks)
    return values.gather(value, picks.extents, at).with_valid(picks.valid)
