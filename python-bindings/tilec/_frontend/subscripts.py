"""`x[...]`, on views and on tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilec import _core, _steps
from tilec._core import Error, Expr
from tilec._frontend import arithmetic, coordinates, overhang, values
from tilec._frontend.overhang import Valid
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Extents, Value
from tilec._steps import Step


def read_items(key: object, rank: int) -> list[Any]:
    """One item for each axis, and each None. A number is an Expr, and a tile stays a Value."""

    def read(item: Any) -> Any:
        if item is None:
            return None
        if isinstance(item, slice):
            start, stop = (x if x is None else values.to_index(x) for x in (item.start, item.stop))
            return slice(start, stop, item.step)
        value = values.operand(item)
        if isinstance(value, bool) or (isinstance(value, Value) and value.dtype.is_bool()):
            raise Error("a mask cannot be an index; use `where`")
        return value if values.extents_of(value) else values.to_index(value)

    return [read(item) for item in _steps.spell_out(key, rank)]


def narrow(view: _core.Value, items: Sequence[Any]) -> _core.Value:
    """Applies numbers, slices and None to the outermost level."""

    def make_slice(axis: int, item: slice) -> Step:
        if all(bound is None or values.is_size(bound) for bound in (item.start, item.stop)):
            return _steps.slice_step(axis, item)
        # A window that moves. Its lanes outside the view are invalid.
        shape = view.type.levels[0]
        start = item.start or ZERO
        length = (item.stop or shape[axis]) - start
        if item.step is not None or not values.is_size(length):
            raise Error("a slice with run-time bounds needs a fixed length and no step: `i:i + 4`")
        shape[axis] = length
        at = [Expr.axis(a) + (start if a == axis else ZERO) for a in range(len(shape))]
        return Step("view", "[{}] at [{}]", (shape, at))

    for step in _steps.subscript_steps(items, make_slice):
        view = _steps.apply(current().op, view, [step])
    return view


def gather_lanes(
    items: Sequence[Any], sizes: Extents, inner: Extents = ()
) -> tuple[Extents, list[Expr], Valid]:
    """The lanes that numbers and tiles of indices pick, their coordinates, and which are valid.

    As in NumPy, trailing whole axes follow the indices' own. The axes of `inner` levels are
    broadcast with them instead.
    """
    count = len(items)
    while count and _steps.is_whole(items[count - 1]):
        count -= 1
    if any(item is None or isinstance(item, slice) for item in items[:count]):
        raise Error("tiles of indices must come first, and cannot be mixed with slices or None")
    whole = sizes[count:] + inner
    tiles = [item for item in items if isinstance(item, Value)]
    own = values.common_extents(*(tile.extents for tile in tiles))
    extents = values.common_extents(own, whole) if inner else own + whole
    end = len(extents) if inner else len(own)

    at: list[Expr] = []
    valid: list[Expr] = []
    for item, size in zip(items[:count], sizes, strict=False):
        if isinstance(item, Value):
            item = values.spread(item, extents, range(end - item.ndim, end))
            valid += item.valid
            item = values.to_index(item)
        at.append(item + size if (item.constant or 0) < 0 else item)
    at += coordinates.broadcast(whole, range(len(extents) - len(whole), len(extents)))
    return extents, at, tuple(dict.fromkeys(valid))


def _locate(extents: Extents, items: Sequence[Any]) -> tuple[Extents, list[Expr]]:
    """The shape of a part of a tile, and the coordinates of its lanes in the whole."""
    view = narrow(_steps.stand_in(current().op, extents), items)
    located = tuple(view.type.shape), current().builder.access(view)[0]
    chain = [view]
    while chain and (op := chain[0].owner):
        chain = op.operands[:1]
        op.erase()
    return located


def pick(tile: Value, key: object) -> Any:
    items = read_items(key, tile.ndim)
    if all(item is None or _steps.is_whole(item) for item in items):
        sizes = iter(tile.extents)
        extents = tuple(ONE if item is None else next(sizes) for item in items)
        along = [axis for axis, item in enumerate(items) if item is not None]
        return values.spread(tile, extents, along) if extents else tile
    if any(isinstance(item, Value) for item in items):
        extents, at, valid = gather_lanes(items, tile.extents)
        return values.gather(tile, extents, at).with_valid(valid)
    extents, at = _locate(tile.extents, items)
    return values.gather(tile, extents, at).with_valid(overhang.move(tile.valid, at))


def replace(tile: Value, key: object, part: Any) -> Value:
    """`tile` with `part` in place of `tile[key]`."""
    items = read_items(key, tile.ndim)
    if any(item is None or isinstance(item, Value) for item in items):
        raise Error("only numbers and slices can pick the part of a tile that is assigned")
    extents, at = _locate(tile.extents, items)
    kept = [axis for axis, item in enumerate(items) if isinstance(item, slice)]
    box = tuple(extents[kept.index(a)] if a in kept else ONE for a in range(tile.ndim))
    part = values.spread(arithmetic.convert(part, tile.dtype, extents), box, kept)
    steps = [item.step or 1 if isinstance(item, slice) else 1 for item in items]
    corner = [coordinates.move(x, [ZERO] * len(extents)) for x in at]
    syntax = "tile.insert_slice {}, {} at [{}] step [{}]"
    return Value.of(current().emit(syntax, part.ir, tile.ir, corner, steps), tile.valid)
