"""Borders and sliding windows, as pooling and stencils need them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilec._core import Error, Expr
from tilec._frontend import coordinates, overhang, values
from tilec._frontend.sizes import ONE
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec._steps import wrap_axis

__all__ = ["pad", "unfold"]


def _expect_at_least(what: str, found: Expr, least: Expr) -> None:
    """Checks the call at hand, and makes each later launch check the same."""
    trace = current()
    if (trace.sizes.example(found - least).constant or 0) < 0:
        describe = trace.sizes.describe
        raise Error(f"expected {what} of at least {describe(least)}, found {describe(found)}")
    trace.require(found - least)


def pad(input: Any, pad: Sequence[tuple[Any, Any]], other: Any = 0) -> Value:
    """Adds `(low, high)` lanes of `other` around each axis. A negative amount crops."""
    value = values.to_value(input)
    if len(pad) != value.ndim or any(not isinstance(p, Sequence) or len(p) != 2 for p in pad):
        raise Error(f"expected a pair (low, high) for each of {value.ndim} axes, found {pad}")
    if not pad:
        return value
    extents, at = [], []
    for axis, (extent, pair) in enumerate(zip(value.extents, pad, strict=True)):
        low, high = values.to_extents(pair)
        if (added := (low + high).constant) is None or added < 0:
            _expect_at_least("a size", extent, -low - high)
        extents.append(extent + low + high)
        at.append(Expr.axis(axis) - low)
    kind, holes = values.type_syntax(value.dtype, extents)
    syntax = f"tile.gather {{}}[{{}}] other {{}} : {kind}"
    handle = current().emit(syntax, value.ir, at, value.dtype(other).ir, *holes)
    # The border is data, even where it continues a row of overhang.
    borders = [
        (c,) for x, size in zip(at, value.extents, strict=True) for c in (-x - ONE, x - size)
    ]
    return Value.of(handle, overhang.either([overhang.move(value.valid, at), *borders]))


def unfold(input: Any, axis: int, size: Any, step: Any) -> Value:
    """As `torch.Tensor.unfold`: `axis` counts whole windows, and a new last axis is each one."""
    value = values.to_value(input)
    axis = wrap_axis(axis, value.ndim)
    length, stride = values.to_extents([size, step])
    _expect_at_least("a window", length, Expr(0))
    _expect_at_least("a step", stride, ONE)
    _expect_at_least("a size", value.extents[axis], length)
    extents = [*value.extents, length]
    extents[axis] = (extents[axis] - length) // stride + ONE
    at = coordinates.identity(value.ndim)
    at[axis] = at[axis] * stride + Expr.axis(value.ndim)
    return values.reindex(value, tuple(extents), at)
