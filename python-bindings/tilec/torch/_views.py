"""Gives each access a strided view of its buffer, which becomes an argument, and coordinates in it.

Inductor's indices are flat, but the passes schedule by axes. The first of these that is provably
right is taken:

- an axis for each term of the index, so that an affine access is a load of a whole argument;
- the buffer's own axes, which comes first for padding and stencils, as it shows their rows;
- all of the buffer's memory as one axis.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Sequence

import sympy
from torch._inductor import ir
from torch._inductor.virtualized import V
from torch.utils._sympy.functions import Max

from tilec.torch._sizes import Ranges, Size, bounds, divide, is_nonnegative, split_terms
from tilec.torch._space import MAX_AXES, is_axis
from tilec.torch._terms import Access, conditions


@dataclasses.dataclass(frozen=True)
class View:
    """Memory from `offset` elements past the start of a buffer."""

    buffer: str
    shape: tuple[Size, ...]
    strides: tuple[Size, ...]
    offset: Size = sympy.S.Zero


@dataclasses.dataclass(frozen=True)
class Place:
    view: View
    at: tuple[Size, ...]
    # Whether the view may hold elements that are not the buffer's own.
    has_gaps: bool = False


def hint(size: Size) -> int:
    """Its value in the call at hand, or a guess if that depends on data."""
    return int(V.graph.sizevars.optimization_hint(sympy.sympify(size), fallback=64))


def place_all(accesses: Sequence[Access], ranges: Ranges) -> dict[Access, Place]:
    indices = collections.defaultdict(set)
    by_memory = collections.defaultdict(list)
    for access in dict.fromkeys(accesses):
        indices[access.buffer].add(access.index)
        by_memory[_find_owner(access.buffer)[0]].append(access)

    places = {}
    for sharers in by_memory.values():
        found = {one: _place(one, ranges, len(indices[one.buffer]) > 1) for one in sharers}
        views = {place.view for place in found.values()}
        # A launch refuses arguments that overlap a written one. The parts of a `cat` do not.
        are_parts = len(views) == len({one.buffer for one in sharers}) and not any(
            place.has_gaps for place in found.values()
        )
        if len(views) > 1 and not are_parts and any(one.kind != "load" for one in sharers):
            found = {one: _flat(one, sharers[0].buffer) for one in sharers}
        places.update(found)
    return places


def _place(access: Access, ranges: Ranges, has_neighbours: bool) -> Place:
    choices = [_by_terms, _by_layout]
    for choice in choices[::-1] if access.mask or has_neighbours else choices:
        if place := choice(access, ranges):
            return place
    return _flat(access, access.buffer)


def _layout(name: str) -> ir.Layout:
    return V.graph.get_buffer(name).get_layout()


def _find_owner(name: str) -> tuple[str, Size]:
    """The buffer that this one is a part of, and where it starts there."""
    if not isinstance(layout := _layout(name), ir.NonOwningLayout):
        return name, sympy.S.Zero
    owner, start = _find_owner(layout.view.get_name())
    return owner, start + layout.view.get_layout().offset


def _flat(access: Access, through: str) -> Place:
    owner, start = _find_owner(access.buffer)
    size = sympy.sympify(_layout(owner).storage_size())
    size = size if is_nonnegative(size) else Max(size, 0)
    view = View(through, (size,), (sympy.S.One,), -_find_owner(through)[1])
    return Place(view, (access.index + start,), has_gaps=True)


def _by_terms(access: Access, ranges: Ranges) -> Place | None:
    factors, offset = split_terms(access.index, ranges)
    axes = []
    for part, factor in factors.items():
        if not (ends := bounds(part, ranges)):
            return None
        # PyTorch has no negative strides.
        if is_nonnegative(factor):
            first, stride, at = ends[0], factor, part - ends[0]
        elif is_nonnegative(-factor):
            first, stride, at = ends[1], -factor, ends[1] - part
        else:
            return None
        offset += factor * first
        axes.append((ends[1] - ends[0] + 1, stride, at))
    axes.sort(key=lambda axis: (-hint(axis[1]), str(axis[2])))
    shape, strides, at = (tuple(axis[n] for axis in axes) for n in range(3))

    # Unless each element is accessed, the view could reach into other tensors.
    is_whole = not access.mask and all(map(is_axis, factors))
    if not is_whole:
        last = offset + sum((size - 1) * stride for size, stride, _ in axes)
        room = _layout(access.buffer).storage_size() - 1 - last
        if len(axes) > MAX_AXES or not (is_nonnegative(offset) and is_nonnegative(room)):
            return None
        if access.kind != "load" and not _are_nested(shape, strides):
            return None
    return Place(View(access.buffer, shape, strides, offset), at, has_gaps=not is_whole)


def _are_nested(shape: Sequence[Size], strides: Sequence[Size]) -> bool:
    steps = zip(strides, shape[1:], strides[1:], strict=False)
    return all(is_nonnegative(outer - size * stride) for outer, size, stride in steps)


def _by_layout(access: Access, ranges: Ranges) -> Place | None:
    layout = _layout(access.buffer)
    axes = [
        (sympy.sympify(size), sympy.sympify(stride))
        for size, stride in zip(layout.size, layout.stride, strict=True)
        if size != 1 and stride != 0
    ]
    axes.sort(key=lambda axis: -hint(axis[1]))
    factors, rest = split_terms(access.index - layout.offset, ranges)
    limits = list(conditions(access.mask))

    # Each term goes to the outermost axis that it steps along.
    shape: list[Size] = []
    strides: list[Size] = []
    at: list[Size] = []
    for size, stride in axes:
        steps = {part: divide(factor, stride) for part, factor in factors.items()}
        factors = {part: factors[part] for part, step in steps.items() if step is None}
        along = sum((part * step for part, step in steps.items() if step is not None), sympy.S.Zero)
        if at and at[-1] == 0 and divide(strides[-1], stride) == size:
            size *= shape.pop()
            del strides[-1], at[-1]
        # A mask that keeps a coordinate from being negative tells where that starts.
        starts = [limit - along for limit in limits if not (limit - along).has(*ranges)]
        ends = bounds(along, ranges)
        start = min(starts, key=hint) if starts and along != 0 else -ends[0] if ends else 0
        rest -= start * stride
        shape.append(size)
        strides.append(stride)
        at.append(along + start)
    for axis, stride in enumerate(strides):
        parts = [_whole_steps(term, stride) for term in sympy.Add.make_args(sympy.expand(rest))]
        at[axis] += sum(parts)
        rest -= sum(parts) * stride

    holds = functools.partial(_holds, ranges=ranges, limits=limits)
    if factors or sympy.expand(rest) != 0 or len(shape) > MAX_AXES:
        return None
    if not all(holds(x) and holds(size - 1 - x) for x, size in zip(at, shape, strict=True)):
        return None
    view = View(access.buffer, tuple(shape), tuple(strides), sympy.sympify(layout.offset))
    return Place(view, tuple(at))


def _whole_steps(distance: Size, stride: Size) -> Size:
    if distance.is_Integer and stride.is_Integer:
        return distance // stride
    return divide(distance, stride) or sympy.S.Zero


def _holds(condition: Size, ranges: Ranges, limits: Sequence[Size]) -> bool:
    """Whether it is at least 0 in every lane where all of `limits` are."""
    slacks = (bounds(condition - limit, ranges) for limit in [0, *limits])
    return any(ends and is_nonnegative(ends[0]) for ends in slacks)
