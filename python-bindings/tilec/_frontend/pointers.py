"""Pointers, as a kernel's Python code sees them."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from tilec import _core, _dtypes
from tilec._core import Error, Expr
from tilec._dtypes import DType, PointerType
from tilec._frontend import arithmetic, effects, values
from tilec._frontend.memory import Buffer, mask_syntax
from tilec._frontend.overhang import Valid
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Extents, Value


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


def _bits(dtype: DType) -> int:
    """What an element takes in memory."""
    return 8 if dtype.is_bool() else dtype.primitive_bitwidth


def _index(thing: Any) -> Value:
    return arithmetic.cast(thing, _dtypes.index)


def _comparison(test: Callable[[Any, Any], Any]) -> Any:
    def method(self: Pointer, other: object) -> Any:
        if not isinstance(other, Pointer):
            return NotImplemented if other is None else test(self.to(_dtypes.uint64), other)
        if self.buffer is other.buffer:
            return test(self._distance(), other._distance())
        return test(self.to(_dtypes.uint64), other.to(_dtypes.uint64))

    return method


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Pointer:
    """An address, or a tile of them: `offset` elements past a base that all lanes share.

    The base is `shift` bytes into `buffer`; one made from an integer has no buffer. Lanes
    outside a buffer that is a view touch nothing.
    """

    buffer: Buffer | None
    dtype: PointerType
    offset: Any = 0
    shift: Any = 0
    anchor: _Anchor | None = None

    def __tile_flatten__(self) -> tuple[tuple[Any, Any], Any]:
        return (self.offset, self.shift), (self.buffer, self.dtype.plain, self.anchor)

    @classmethod
    def __tile_unflatten__(cls, numbers: tuple[Any, Any], constant: Any) -> Pointer:
        return cls(constant[0], constant[1], *numbers, constant[2])

    def __repr__(self) -> str:
        return f"{self.dtype}{list(values.extents_of(self.offset)) or ''}"

    @property
    def type(self) -> PointerType:
        return self.dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        return getattr(self.offset, "shape", ())

    def __add__(self, distance: Any) -> Pointer:
        if arithmetic.type_of(distance).is_floating():
            raise Error("a pointer moves by integers, not floats")
        offset = self.offset + _index(distance)
        return dataclasses.replace(self, dtype=self.dtype.plain, offset=offset)

    __radd__ = __add__

    def __sub__(self, distance: Any) -> Pointer:
        if isinstance(distance, Pointer):
            raise Error("pointers cannot be subtracted; cast both to int64")
        return self.__add__(0 - distance * Value(_dtypes.index, expr=ONE))

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = object.__hash__

    def __getitem__(self, key: object) -> Pointer:
        return self.map_lanes(operator.getitem, key)

    def __getattr__(self, name: str) -> Any:
        return values.get_method(self, name)

    def map_lanes(self, move: Callable[..., Any], *args: Any, **keywords: Any) -> Pointer:
        """Applies a function that only moves lanes."""
        return dataclasses.replace(self, offset=move(_index(self.offset), *args, **keywords))

    def _distance(self) -> Any:
        """In bytes, from the start of the buffer."""
        bits = _bits(self.dtype.stored)
        return self.shift + (
            _index(self.offset) * bits // 8 if bits % 8 else _index(self.offset) * (bits // 8)
        )

    def _start(self) -> _core.Value:
        assert self.buffer is not None
        self.buffer.touch()
        root = self.buffer.root
        return root if root.type.kind == "pointer" else current().emit("tile.address {}", root)

    def _origin(self) -> Any:
        """The address of the buffer, as an index."""
        if self.buffer is None:
            return 0
        return _index(Value.of(current().emit("tile.cast {} : ui64", self._start())))

    def _base(self) -> _core.Value:
        trace, element = current(), self.dtype.stored.ir_name
        if self.buffer is None:
            return trace.emit(f"tile.cast {{}} : ptr<{element}>", _index(self.shift).ir)
        base, shift = self._start(), values.to_index(self.shift)
        space = "".join(f", {one}" for one in ("shared", "register") if one in str(base.type))
        if shift != ZERO:
            base = trace.emit(f"tile.cast {{}} : ptr<ui8{space}>", base)
            base = trace.emit("tile.advance {} by {}", base, shift)
        if base.type.element != self.dtype.stored.ir:
            base = trace.emit(f"tile.cast {{}} : ptr<{element}{space}>", base)
        return base

    def address(self) -> _core.Value:
        """A lone pointer, as the IR has it."""
        if self.shape:
            raise Error(f"expected a lone pointer, found the tile {self}")
        return current().emit("tile.advance {} by {}", self._base(), values.to_index(self.offset))

    def to(self, dtype: Any, bitcast: bool = False) -> Any:
        """The address as an integer, or as a pointer of another type."""
        kind = _dtypes.any_type(dtype)
        if isinstance(kind, PointerType):
            return self._retyped(kind.plain)._aligned(kind)
        if kind.is_floating():
            raise Error(f"a pointer can be cast to an integer or a pointer, not to {kind}")
        return kind(self._origin() + self._distance())

    cast = to

    def _retyped(self, kind: PointerType) -> Pointer:
        old, new = _bits(self.dtype.stored), _bits(kind.stored)
        if kind.stored is self.dtype.stored:
            return dataclasses.replace(self, dtype=kind)
        if old % new == 0:
            return Pointer(self.buffer, kind, _index(self.offset) * (old // new), self.shift)
        if not self.shape:
            return Pointer(self.buffer, kind, 0, self._distance())
        if new % 8:
            raise Error(f"a tile of {self.dtype} cannot be cast to {kind}")
        # The new base is the first aligned address, so that each lane is whole elements past it.
        size = new // 8
        shift = -self._origin() % size
        distance = self._distance() - shift
        effects.check(distance % size == 0, f"this address is not aligned for {kind}")
        return Pointer(self.buffer, kind, distance // size, shift)

    def _aligned(self, kind: PointerType) -> Pointer:
        """Promises the type's alignment, which the interpreter checks."""
        if not kind.alignment:
            return self
        if self.shape:
            raise Error("only a lone pointer can have an alignment, not a tile of them")
        address = self.address()
        aligned = f"{str(address.type)[:-1]}, align {{}}>"
        handle = current().emit(f"tile.align {{}} : {aligned}", address, kind.alignment)
        anchor = _Anchor(handle, values.to_index(self.offset))
        return dataclasses.replace(self, dtype=kind, anchor=anchor)

    def _inside(self, offset: Expr) -> list[Expr]:
        """The conditions under which an element lies within the span of the buffer."""
        buffer = self.buffer
        if buffer is None or buffer.root.type.kind == "pointer":
            return []
        sizes = buffer.root.type.shape
        reaches = [(n - ONE) * s for n, s in zip(sizes, buffer.strides, strict=True)]
        low = sum((reach.min(ZERO) for reach in reaches), ZERO)
        end = sum((reach.max(ZERO) for reach in reaches), ONE)
        own, theirs = Expr(_bits(self.dtype.stored)), Expr(_bits(buffer.dtype))
        if (shift := values.to_index(self.shift) * Expr(8)) != ZERO or own != theirs:
            low, end = -((shift - low * theirs) // own), (end * theirs - shift) // own
        return [offset - low, end - ONE - offset, *(size - ONE for size in sizes)]

    def _access(self, mask: Any, *others: Any) -> _Access:
        given = [values.operand(x) for x in (self.offset, mask, *others) if x is not None]
        extents = values.common_extents(*map(values.extents_of, given))
        lanes = _index(self.offset)
        lanes = values.spread(lanes, extents) if lanes.extents else lanes
        offset = values.to_index(lanes)

        conditions = [*self._inside(offset), *lanes.valid]
        if mask is not None:
            mask = arithmetic.convert(mask, _dtypes.int1, extents)
            if mask.conditions is not None:
                conditions, mask = [*conditions, *mask.conditions], None
        address, start = self.anchor or (self._base(), ZERO)
        place = "{}[{}]" + f" if {values.conditions_syntax(conditions)}" * bool(conditions)
        holes = [address, offset - start, *conditions]
        return _Access(extents, lanes.valid, place, holes, *mask_syntax(mask, extents))

    def load(self, mask: Any = None, other: Any = None) -> Any:
        to, dtype = self._access(mask, other), self.dtype.stored
        fill = [] if other is None else [arithmetic.convert(other, dtype, to.extents).ir]
        kind, shape = values.type_syntax(dtype, to.extents)
        syntax = f"tile.read {to.place}{to.masking}{' other {}' * len(fill)} : {kind}"
        value = Value.of(current().emit(syntax, *to.holes, *to.masks, *fill, *shape), to.valid)
        return self.dtype.element_ty(value)

    def _refuse_if_const(self) -> None:
        if self.dtype.const:
            raise Error(f"cannot write through a {self.dtype}")

    def store(self, value: Any, mask: Any = None) -> None:
        self._refuse_if_const()
        if isinstance(value, Pointer) and self.dtype.element_ty.is_ptr():
            value = value.to(self.dtype.stored)
        value = values.operand(value)
        to = self._access(mask, value)
        stored = arithmetic.convert(value, self.dtype.stored, to.extents).ir
        current().effect(f"tile.write {{}}, {to.place}{to.masking}", stored, *to.holes, *to.masks)

    def atomic(self, kind: str, value: Any, expected: Any, mask: Any, flags: str) -> Value:
        self._refuse_if_const()
        value = values.operand(value)
        to, dtype = self._access(mask, value, expected), self.dtype.stored
        numbers = [x for x in (value, expected) if x is not None]
        new, *old = (arithmetic.convert(x, dtype, to.extents).ir for x in numbers)
        result, shape = values.type_syntax(dtype, to.extents)
        tail = " expected {}" * len(old) + f"{to.masking} {flags} : {result}"
        syntax = f"tile.atomic {kind} {{}}, {to.place}{tail}"
        return Value.of(current().effect(syntax, new, *to.holes, *old, *to.masks, *shape).result)


def cast(thing: Any, kind: DType | PointerType) -> Any:
    """A cast from a pointer, or to one."""
    if isinstance(thing, Pointer):
        return thing.to(kind)
    address = values.to_value(thing)
    if address.dtype.is_floating() or address.dtype.primitive_bitwidth != 64:
        raise Error(f"only an integer of 64 bits can become a pointer, not {address.dtype}")
    if address.extents:
        raise Error("only a lone integer can become a pointer; add the tile of offsets afterwards")
    assert isinstance(kind, PointerType)
    return Pointer(None, kind.plain, 0, _index(address)).to(kind)


def select(condition: Any, a: Any, b: Any) -> Pointer:
    """In each lane, one of two pointers."""
    if not (isinstance(a, Pointer) and isinstance(b, Pointer) and a.dtype.plain == b.dtype.plain):
        raise Error(f"expected two pointers of one type, found {a!r} and {b!r}")
    offset = arithmetic.select(condition, _index(a.offset), _index(b.offset))
    if a.buffer is b.buffer and values.to_index(a.shift) == values.to_index(b.shift):
        return Pointer(a.buffer, a.dtype.plain, offset, a.shift)
    if values.extents_of(values.operand(condition)):
        raise Error("the lanes of a tile of pointers must come from one pointer")
    bases = (_index(x._origin() + x.shift) for x in (a, b))
    return Pointer(None, a.dtype.plain, offset, arithmetic.select(condition, *bases))
