"""Which lanes of a value lie inside the views that it came from.

That is a tuple of conditions on the lane's coordinates, empty if all lanes do. So moving axes
is a substitution, and the compiler can prove most of it away.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence

from tilec._core import Expr
from tilec._frontend import coordinates

Valid = tuple[Expr, ...]


def move(conditions: Sequence[Expr], at: Sequence[Expr]) -> Valid:
    """The conditions with `at` in place of d0, d1, ..."""
    moved = (coordinates.move(condition, at) for condition in conditions)
    return tuple(dict.fromkeys(c for c in moved if c.constant is None or c.constant < 0))


def apart_from(valid: Valid, axes: Collection[int]) -> Valid:
    return tuple(c for c in valid if not any(axis in axes for axis in c.axes))


def either(choices: Sequence[Valid]) -> Valid:
    shared = tuple(c for c in choices[0] if all(c in other for other in choices))
    rests = dict.fromkeys(tuple(c for c in choice if c not in shared) for choice in choices)
    if () in rests:
        return shared
    return (*shared, functools.reduce(Expr.max, (functools.reduce(Expr.min, r) for r in rests)))


def of_lanewise(operands: Sequence[tuple[Valid, set[int]]]) -> Valid:
    """Each operand comes with the axes along which it is not broadcast. Along an axis, a lane
    is overhang only if it is so in all of those that have the axis."""
    groups: list[set[int]] = []
    for condition in (c for valid, _ in operands for c in valid):
        axes = set(condition.axes)
        linked = [group for group in groups if group & axes or group == axes]
        groups = [group for group in groups if group not in linked] + [axes.union(*linked)]

    result: list[Expr] = []
    widest = max((len(axes) for _, axes in operands), default=0)
    for group in groups:
        choices = [
            tuple(c for c in valid if group.intersection(c.axes) or not (group or c.axes))
            for valid, axes in operands
            if (axes & group if group else len(axes) == widest)
        ]
        result += either(choices) if choices else ()
    return tuple(result)
