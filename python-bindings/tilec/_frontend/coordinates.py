"""Where the lanes of one tile lie in another: an expression of d0, d1, ... for each axis."""

from __future__ import annotations

from collections.abc import Sequence

from tilec._core import Expr
from tilec._frontend.sizes import ONE, ZERO


def identity(rank: int) -> list[Expr]:
    return [Expr.axis(axis) for axis in range(rank)]


def broadcast(extents: Sequence[Expr], along: Sequence[int]) -> list[Expr]:
    """In a tile whose axis i becomes the axis `along[i]`. An axis of size 1 is repeated."""
    pairs = zip(extents, along, strict=True)
    return [ZERO if size == ONE else Expr.axis(axis) for size, axis in pairs]


def move(expr: Expr, at: Sequence[Expr]) -> Expr:
    """`expr` with `at` in place of d0, d1, ..."""
    return expr.substitute(list(zip(identity(len(at)), at, strict=True)))
