"""Meta-operations, recorded so that they can be applied to any view. The dialect gives their
meaning: nothing here computes a shape or an index."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from tilec import _core
from tilec._core import Expr


class Step(NamedTuple):
    """An op on one level. `syntax` follows its source, and each of `holes` is a size or a list."""

    name: str
    syntax: str = ""
    holes: tuple[Any, ...] = ()
    level: int = 0

    def map(self, function: Callable[[Any], Any]) -> Step:
        """The same with `function` of each size."""
        return self._replace(
            holes=tuple(
                tuple(map(function, hole)) if isinstance(hole, tuple) else function(hole)
                for hole in self.holes
            )
        )

    def sizes(self) -> list[Any]:
        return [x for hole in self.holes for x in (hole if isinstance(hole, tuple) else (hole,))]


def apply(
    create: Callable[..., _core.Operation], view: _core.Value, steps: Iterable[Step]
) -> _core.Value:
    for step in steps:
        level = f" level {step.level}" if step.level else ""
        view = create(f"tile.{step.name} {{}} {step.syntax}{level}", view, *step.holes).result
    return view


def stand_in(create: Callable[..., _core.Operation], *levels: Sequence[Expr]) -> _core.Value:
    """A view of no memory, to ask the dialect about. It must not stay in a kernel."""
    shapes = "[{}]" * len(levels)
    return create(f"builtin.unrealized_conversion_cast to !tile.view<f32{shapes}>", *levels).result


def wrap_axis(axis: Any, rank: int) -> int:
    axis = operator.index(axis)
    if not -rank <= axis < rank:
        raise _core.Error(f"there is no axis {axis} among {rank}")
    return int(axis % rank)


def spell_out(key: object, rank: int) -> list[Any]:
    """The items of a subscript: one for each axis, and each None."""
    items = list(key) if isinstance(key, tuple) else [key]
    dots = [position for position, item in enumerate(items) if item is ...]
    missing = rank - sum(item is not None and item is not ... for item in items)
    if len(dots) > 1:
        raise _core.Error("a subscript can have only one ellipsis")
    if missing < 0:
        raise _core.Error(f"expected at most {rank} indices, found {rank - missing}")
    at = dots[0] if dots else len(items)
    return items[:at] + [slice(None)] * missing + items[at + 1 :]


def slice_step(axis: int, item: slice) -> Step:
    bounds = {"from": item.start, "to": item.stop}
    given = {word: bound for word, bound in bounds.items() if bound is not None}
    step = 1 if item.step is None else operator.index(item.step)
    syntax = f"axis {axis} " + "".join(f"{word} {{}} " for word in given) + f"step {step}"
    return Step("slice", syntax, tuple(given.values()))


def is_whole(item: object) -> bool:
    return isinstance(item, slice) and item.start is item.stop is item.step is None


def subscript_steps(
    items: Sequence[Any], make_slice: Callable[[int, slice], Step] = slice_step
) -> Iterable[Step]:
    axis = 0
    for item in items:
        if item is None:
            yield Step("unsqueeze", str(axis))
        elif not isinstance(item, slice):
            yield Step("take", f"axis {axis} at {{}}", (item,))
            continue
        elif not is_whole(item):
            yield make_slice(axis, item)
        axis += 1
