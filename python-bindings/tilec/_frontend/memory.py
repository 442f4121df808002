"""Views, as a kernel's Python code sees them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from tilec import _core, _dtypes, _steps
from tilec._core import Error, Expr
from tilec._dtypes import DType
from tilec._frontend import arithmetic, coordinates, overhang, subscripts, values
from tilec._frontend.overhang import Valid
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Extents, Operand, Value


class Buffer:
    """An argument, or declared memory."""

    def __init__(self, name: str, root: _core.Value, strides: Sequence[Expr]) -> None:
        self.name = name
        self.root = root
        self.strides = list(strides)
        self.dtype = _dtypes.dtype(root.type.element)
        # What arrangements start from, and whether its invalid lanes read a value of their own.
        self.whole = root
        self.has_fill = False
        self.extents: Extents = tuple(root.type.shape) if root.type.kind == "view" else ()
        self.device: str | None = None
        self.fault: str | None = None
        self.is_touched = False

    def touch(self) -> None:
        if self.fault:
            raise Error(f"argument '{self.name}': {self.fault}")
        self.is_touched = True

    def locate(self, view: _core.Value) -> tuple[list[Expr], list[Expr]]:
        """A lane's coordinates in `whole`, and the conditions under which it is valid."""
        return current().builder.access(view)


def _join_masks(mask: Any, extents: Extents, valid: Valid) -> Value | None:
    masks = [] if mask is None else [arithmetic.convert(mask, _dtypes.int1, extents)]
    masks += [Value(_dtypes.int1, extents, conditions=valid)] if valid else []
    return functools.reduce(Value.__and__, masks) if masks else None


def mask_syntax(mask: Any, extents: Extents, valid: Valid = ()) -> tuple[str, list[_core.Value]]:
    joined = _join_masks(mask, extents, valid)
    return ("", []) if joined is None else (" mask {}", [joined.ir])


def _inside(buffer: Buffer, view: _core.Value, extents: Extents, at: list[Expr]) -> Valid:
    """The conditions, but for proven ones, under which the coordinates `at` are within `view`."""
    ends = [size - x - ONE for x, size in zip(at, view.type.shape, strict=True)]
    conditions = [*at, *ends, *overhang.move(buffer.locate(view)[1], at)]
    return tuple(current().builder.drop_proven(conditions, extents))


def _stored(thing: Any, dtype: DType, extents: Extents) -> _core.Value:
    """What a store takes: it casts, and a number stands for every lane."""
    value = values.operand(thing)
    if not isinstance(value, Value):
        return values.literal(value)
    if value.wide:
        return arithmetic.cast(value, dtype).ir
    return values.spread(value, extents).ir if value.extents else value.ir


class Reference(Operand):
    """Lanes of memory. Used as a value, they are loaded."""

    buffer: Buffer

    def load(self, mask: Any = None, other: Any = None) -> Value:
        raise NotImplementedError

    def store(self, value: Any, mask: Any = None) -> None:
        raise NotImplementedError

    def atomic(self, kind: str, value: Any, expected: Any, mask: Any, flags: str) -> Value:
        raise NotImplementedError

    @property
    def is_read_by_name(self) -> bool:
        """Whether a variable that is assigned this gets its contents."""
        return True


class Elements(Reference):
    """The lanes of a view of one level at given coordinates. Those outside it touch nothing."""

    def __init__(
        self, buffer: Buffer, view: _core.Value, extents: Extents, at: list[Expr], valid: Valid = ()
    ) -> None:
        self.buffer, self._view, self._extents, self._at = buffer, view, extents, at
        self._valid = valid
        self.dtype = buffer.dtype

    @property
    def extents(self) -> Extents:
        return self._extents

    def load(self, mask: Any = None, other: Any = None) -> Value:
        self.buffer.touch()
        masking, masks = mask_syntax(mask, self.extents)
        kind, holes = values.type_syntax(self.dtype, self.extents)
        syntax = f"tile.buffer_load {{}}[{{}}]{masking} protected : {kind}"
        value = Value.of(current().emit(syntax, self._view, self._at, *masks, *holes), self._valid)
        if other is None:
            return value

        # The lanes that get `other` are data, and no longer overhang.
        inside = _inside(self.buffer, self._view, self.extents, self._at)
        is_read = _join_masks(mask, self.extents, inside)
        if is_read is None:
            return value
        filled: Value = arithmetic.select(is_read, value, arithmetic.cast(other, self.dtype))
        return filled.with_valid(tuple(c for c in self._valid if c not in inside))

    def _widened(self, value: Any) -> Elements:
        """The same elements, with as many axes as `value` has."""
        extra = len(values.extents_of(value)) - self.ndim
        if extra <= 0:
            return self
        axes = [Expr.axis(axis + extra) for axis in range(self.ndim)]
        at = [coordinates.move(x, axes) for x in self._at]
        extents = (ONE,) * extra + self.extents
        return Elements(self.buffer, self._view, extents, at, overhang.move(self._valid, axes))

    def store(self, value: Any, mask: Any = None) -> None:
        self.buffer.touch()
        value = values.operand(value)
        to = self._widened(value)
        masking, masks = mask_syntax(mask, to.extents, to._valid)
        if to.extents:
            value = arithmetic.convert(value, self.dtype, to.extents)
        syntax = f"tile.buffer_store {{}}, {{}}[{{}}]{masking} protected"
        current().effect(syntax, _stored(value, self.dtype, to.extents), to._view, to._at, *masks)

    def atomic(self, kind: str, value: Any, expected: Any, mask: Any, flags: str) -> Value:
        self.buffer.touch()
        value = values.operand(value)
        to = self._widened(value)
        extents = values.common_extents(to.extents, values.extents_of(value))
        masking, masks = mask_syntax(mask, extents, to._valid)
        numbers = [x for x in (value, expected) if x is not None]
        new, *old = (arithmetic.convert(x, self.dtype, extents).ir for x in numbers)
        result, holes = values.type_syntax(self.dtype, extents)
        tail = " expected {}" * len(old) + f"{masking} {flags} protected : {result}"
        syntax = f"tile.buffer_atomic {kind} {{}}, {{}}[{{}}]{tail}"
        return Value.of(
            current().effect(syntax, new, to._view, to._at, *old, *masks, *holes).result
        )


@dataclasses.dataclass(frozen=True)
class Level:
    """The `dtype` of a view whose elements are views."""

    shape: tuple[Any, ...]
    dtype: Any

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]


class View(Reference):
    def __init__(self, buffer: Buffer, handle: _core.Value, is_source: bool = False) -> None:
        self.buffer, self.handle, self._is_source = buffer, handle, is_source
        self._levels = [tuple(level) for level in handle.type.levels]

    @property
    def extents(self) -> Extents:
        return self.buffer.extents if self._is_source else self._levels[0]

    @property
    def dtype(self) -> Any:
        inner: Any = self.buffer.dtype
        for level in reversed(self._levels[1:]):
            inner = Level(tuple(map(values.from_expr, level)), inner)
        return inner

    @property
    def source(self) -> View:
        return View(self.buffer, self.buffer.whole, is_source=True)

    @property
    def is_read_by_name(self) -> bool:
        is_tile = current().level == "block" and not self._is_source
        return len(self._levels) == 1 and current().level != "host" and (is_tile or not self.ndim)

    def _innermost(self) -> _core.Value:
        if len(self._levels) > 1:
            raise Error(f"this view of '{self.buffer.name}' has inner levels; index it first")
        return self.handle

    def stride(self, dim: int) -> Any:
        strides = self.buffer.strides
        return values.from_expr(strides[_steps.wrap_axis(dim, len(strides))])

    def data_ptr(self) -> Any:
        from tilec._frontend.pointers import Pointer

        return Pointer(self.buffer, _dtypes.PointerType(self.buffer.dtype))

    def offsets(self, dim: int | None = None) -> Any:
        """Each lane's coordinate along an axis of the source, over the axes that it depends on.
        With no axis, each lane's distance in memory from the source's first element."""
        at, _ = self.buffer.locate(self._innermost())
        if dim is None:
            terms = map(Expr.__mul__, at, self.buffer.strides)
            return Value(_dtypes.index, self._levels[0], expr=sum(terms, ZERO))
        expr = at[_steps.wrap_axis(dim, len(at))]
        axes = expr.axes
        expr = expr.substitute([(Expr.axis(old), Expr.axis(new)) for new, old in enumerate(axes)])
        return Value(_dtypes.index, [self._levels[0][axis] for axis in axes], expr=expr)

    def load(self, mask: Any = None, other: Any = None) -> Value:
        trace, view = current(), self._innermost()
        if mask is None and other is None and trace.level == "block" and view in trace.memo:
            remembered: Value = trace.memo[view]
            return remembered
        self.buffer.touch()
        extents = self._levels[0]
        syntax, holes = mask_syntax(mask, extents)
        if other is not None:
            syntax, holes = syntax + " other {}", [*holes, self._filler(other)]
        handle = trace.emit("tile.load {}" + syntax, view, *holes)
        valid: Sequence[Expr] = ()
        if extents and other is None and not self.buffer.has_fill:
            valid = trace.builder.drop_proven(self.buffer.locate(view)[1], extents)
        value = Value.of(handle, tuple(valid))
        value.loaded_from, value.is_zero_outside = self, True
        if not holes:
            trace.memo[view] = value
        return value

    def _filler(self, other: Any) -> _core.Value:
        return _stored(arithmetic.cast(other, self.dtype), self.dtype, self._levels[0])

    def store(self, value: Any, mask: Any = None) -> None:
        self.buffer.touch()
        value = values.operand(value)
        extra = max(len(values.extents_of(value)) - self.ndim, 0)
        view = subscripts.narrow(self._innermost(), [None] * extra)
        extents = (ONE,) * extra + self._levels[0]
        stored = _stored(value, self.dtype, extents)
        masking, masks = mask_syntax(mask, extents)
        current().effect("tile.store {}, {}" + masking, stored, view, *masks)

    def atomic(self, kind: str, value: Any, expected: Any, mask: Any, flags: str) -> Value:
        at = coordinates.broadcast(self._levels[0], range(len(self._levels[0])))
        lanes = Elements(self.buffer, self._innermost(), self._levels[0], at)
        return lanes.atomic(kind, value, expected, mask, flags)

    def __getitem__(self, key: object) -> Reference:
        trace, sizes = current(), self._levels[0]
        items = subscripts.read_items(key, len(sizes))
        is_point = all(isinstance(item, Expr) for item in items)
        has_levels = len(self._levels) > 1
        if any(isinstance(item, Value) for item in items) or (is_point and not has_levels):
            inner = tuple(size for level in self._levels[1:] for size in level)
            view = trace.emit("tile.ravel {}", self.handle) if has_levels else self.handle
            extents, at, valid = subscripts.gather_lanes(items, sizes, inner)
            is_regular = all(x.expr is not None for x in items if isinstance(x, Value))
            if extents and is_regular and not self.buffer.has_fill:
                valid += _inside(self.buffer, view, extents, at)
            return Elements(self.buffer, view, extents, at, valid)
        if not is_point:
            return View(self.buffer, subscripts.narrow(self.handle, items))
        _, at, _ = subscripts.gather_lanes(items, sizes)
        if (name := (self.handle, *at)) not in trace.memo:
            trace.memo[name] = trace.emit("tile.subview {}[{}]", self.handle, at)
        return View(self.buffer, trace.memo[name])

    def __setitem__(self, key: object, value: Any) -> None:
        self[key].store(value)

    def __len__(self) -> int:
        return int(self.shape[0])

    def __repr__(self) -> str:
        return str(self.handle.type)
