"""Pointers, as a kernel's Python code sees them."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

from tilec import _core, _dtypes
from tilec._core import Error, Expr
from tilec._dtypes import DType
from tilec._frontend import arithmetic, values
from tilec._frontend.memory import Buffer, mask_syntax
from tilec._frontend.overhang import Valid
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Extents, Value


@dataclasses.dataclass(frozen=True)
class PointerType:
    """`alignment` is a number of bytes that divides the address, or 0."""

    element_ty: DType
    alignment: int = 0

    def __call__(self, pointer: Pointer) -> Pointer:
        return pointer.to(self)

    def is_ptr(self) -> bool:
        return True


class _Anchor(NamedTuple):
    """An address of known alignment, and its offset."""

    handle: _core.Value
    offset: Expr


class _Access(NamedTuple):
    extents: Extents
    valid: Valid
    place: str
    holes: list[Any]
    masking: str
    masks: list[_core.Value]


class Pointer:
    """An address in a buffer, or a tile of them. Lanes outside the buffer touch nothing."""

    def __init__(self, buffer: Buffer, offset: Any, anchor: _Anchor | None = None) -> None:
        self.buffer, self.offset, self._anchor = buffer, offset, anchor
        self.dtype = self.type = PointerType(buffer.dtype)

    def __tile_flatten__(self) -> tuple[tuple[Any], Any]:
        return (self.offset,), (self.buffer, self._anchor)

    @classmethod
    def __tile_unflatten__(cls, offsets: tuple[Any], constant: Any) -> Pointer:
        return cls(constant[0], offsets[0], constant[1])

    def to(self, kind: PointerType) -> Pointer:
        """Promises the type's alignment, which the interpreter checks."""
        if not isinstance(kind, PointerType) or kind.element_ty is not self.buffer.dtype:
            raise Error(f"a pointer to {self.buffer.dtype} can be cast only to another such")
        if not kind.alignment:
            return self
        if self.shape:
            raise Error("only a lone pointer can have an alignment, not a tile of them")
        address = self.address()
        aligned = f"{str(address.type)[:-1]}, align {{}}>"
        handle = current().emit(f"tile.align {{}} : {aligned}", address, kind.alignment)
        result = Pointer(self.buffer, self.offset, _Anchor(handle, values.to_index(self.offset)))
        result.dtype = result.type = kind
        return result

    @property
    def shape(self) -> tuple[Any, ...]:
        return getattr(self.offset, "shape", ())

    def __add__(self, distance: Any) -> Pointer:
        if arithmetic.type_of(distance).is_floating():
            raise Error("a pointer moves by integers, not floats")
        return Pointer(
            self.buffer, self.offset + arithmetic.cast(distance, _dtypes.index), self._anchor
        )

    __radd__ = __add__

    def __sub__(self, distance: Any) -> Pointer:
        return self.__add__(0 - distance * Value(_dtypes.index, expr=ONE))

    def __getitem__(self, key: object) -> Pointer:
        return Pointer(self.buffer, values.to_value(self.offset)[key], self._anchor)

    def address(self) -> _core.Value:
        """A lone pointer, as the IR has it."""
        self.buffer.touch()
        start = current().emit("tile.address {}", self.buffer.root)
        return current().emit("tile.advance {} by {}", start, values.to_index(self.offset))

    def _access(self, mask: Any, *others: Any) -> _Access:
        self.buffer.touch()
        given = [values.operand(x) for x in (self.offset, mask, *others) if x is not None]
        extents = values.common_extents(*map(values.extents_of, given))
        lanes = arithmetic.cast(self.offset, _dtypes.index)
        lanes = values.spread(lanes, extents) if lanes.extents else lanes
        offset = values.to_index(lanes)

        sizes = self.buffer.root.type.shape
        reaches = [(n - ONE) * s for n, s in zip(sizes, self.buffer.strides, strict=True)]
        low = sum((reach.min(ZERO) for reach in reaches), ZERO)
        high = sum((reach.max(ZERO) for reach in reaches), ZERO)
        conditions = [offset - low, high - offset, *(size - ONE for size in sizes), *lanes.valid]
        if mask is not None:
            mask = arithmetic.convert(mask, _dtypes.int1, extents)
            if mask.conditions is not None:
                conditions, mask = [*conditions, *mask.conditions], None
        address, start = self._anchor or (current().emit("tile.address {}", self.buffer.root), ZERO)
        place = f"{{}}[{{}}] if {values.conditions_syntax(conditions)}"
        holes = [address, offset - start, *conditions]
        return _Access(extents, lanes.valid, place, holes, *mask_syntax(mask, extents))

    def load(self, mask: Any = None, other: Any = None) -> Value:
        to, dtype = self._access(mask, other), self.buffer.dtype
        fill = [] if other is None else [arithmetic.convert(other, dtype, to.extents).ir]
        kind, shape = values.type_syntax(dtype, to.extents)
        syntax = f"tile.read {to.place}{to.masking}{' other {}' * len(fill)} : {kind}"
        return Value.of(current().emit(syntax, *to.holes, *to.masks, *fill, *shape), to.valid)

    def store(self, value: Any, mask: Any = None) -> None:
        value = values.operand(value)
        to = self._access(mask, value)
        stored = arithmetic.convert(value, self.buffer.dtype, to.extents).ir
        current().effect(f"tile.write {{}}, {to.place}{to.masking}", stored, *to.holes, *to.masks)

    def atomic(self, kind: str, value: Any, expected: Any, mask: Any, flags: str) -> Value:
        value = values.operand(value)
        to, dtype = self._access(mask, value, expected), self.buffer.dtype
        numbers = [x for x in (value, expected) if x is not None]
        new, *old = (arithmetic.convert(x, dtype, to.extents).ir for x in numbers)
        result, shape = values.type_syntax(dtype, to.extents)
        tail = " expected {}" * len(old) + f"{to.masking} {flags} : {result}"
        syntax = f"tile.atomic {kind} {{}}, {to.place}{tail}"
        return Value.of(current().effect(syntax, new, *to.holes, *old, *to.masks, *shape).result)
