"""Block pointers and tensor descriptors: tiles of pointers, masked by a shape."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._frontend import values
from tilec._frontend.memory import View
from tilec._frontend.pointers import Pointer
from tilec._frontend.values import Extents, Value
from tilec._steps import wrap_axis
from tilec.language._shapes import arange

__all__ = [
    "advance",
    "load_tensor_descriptor",
    "make_block_ptr",
    "make_tensor_descriptor",
    "store_tensor_descriptor",
    "tensor_descriptor",
]


def _listed(items: Any) -> Sequence[Any]:
    return items if isinstance(items, Sequence) else [items]


def _indices(what: str, items: Any, rank: int) -> tuple[Value, ...]:
    given = [values.operand(item) for item in _listed(items)]
    if len(given) != rank:
        raise Error(f"expected {rank} {what}, one for each axis of the block, found {len(given)}")
    if any(map(values.extents_of, given)):
        raise Error(f"the {what} must be numbers, not tiles")
    return tuple(Value(_dtypes.index, expr=values.to_index(item)) for item in given)


def _padding(option: str, dtype: _dtypes.DType) -> float | None:
    if option not in ("", "zero", "nan"):
        raise Error(f"expected the padding 'zero' or 'nan', found {option!r}")
    if option == "nan" and not dtype.is_floating():
        raise Error(f"the padding 'nan' needs floats, not {dtype}")
    return math.nan if option == "nan" else None


def _atomic(kind: str) -> Callable[..., None]:
    def method(self: tensor_descriptor, offsets: Any, value: Any) -> None:
        pointers, mask = self.locate(self.lanes(offsets))
        pointers.atomic(kind, _fitted(value, pointers), None, mask, "order relaxed scope device")

    return method


def _fitted(value: Any, pointers: Pointer) -> Any:
    """`value`, which may be broadcast to the block, but not the block to it."""
    tile = values.operand(value)
    return values.spread(tile, pointers.offset.extents) if isinstance(tile, Value) else tile


@dataclasses.dataclass(frozen=True)
class tensor_descriptor:
    """A strided tensor that is read and written in blocks. Lanes outside it touch nothing."""

    base: Pointer
    shape: tuple[Value, ...]
    strides: tuple[Value, ...]
    extents: Extents
    padding: str

    def __tile_flatten__(self) -> tuple[Any, Any]:
        return (self.base, self.shape, self.strides), (self.extents, self.padding)

    @classmethod
    def __tile_unflatten__(cls, parts: Any, constant: Any) -> tensor_descriptor:
        return cls(*parts, *constant)

    @property
    def dtype(self) -> _dtypes.DType:
        return self.base.dtype.stored

    @property
    def block_shape(self) -> tuple[Any, ...]:
        return tuple(map(values.from_expr, self.extents))

    def lanes(self, offsets: Any) -> list[Value]:
        """For each axis, the coordinates of a block's lanes."""
        starts = _indices("offsets", offsets, len(self.extents))
        return [
            values.spread(start + arange(0, size), self.extents, [axis])
            for axis, (start, size) in enumerate(zip(starts, self.block_shape, strict=True))
        ]

    def locate(self, at: list[Value], checked: Iterable[int] | None = None) -> tuple[Pointer, Any]:
        """The pointers for coordinates, and which are inside along the `checked` axes."""
        mask = None
        for axis in range(len(at)) if checked is None else checked:
            inside = (at[axis] >= 0) & (at[axis] < self.shape[axis])
            mask = inside if mask is None else mask & inside
        return self.base + sum(x * step for x, step in zip(at, self.strides, strict=True)), mask

    def read(self, at: list[Value], padding: str, checked: Iterable[int] | None = None) -> Any:
        pointers, mask = self.locate(at, checked)
        return pointers.load(mask, _padding(padding, self.dtype))

    def write(self, at: list[Value], value: Any, checked: Iterable[int] | None = None) -> None:
        pointers, mask = self.locate(at, checked)
        pointers.store(_fitted(value, pointers), mask)

    def load(self, offsets: Any) -> Any:
        return self.read(self.lanes(offsets), self.padding)

    def store(self, offsets: Any, value: Any) -> None:
        self.write(self.lanes(offsets), value)

    def _rows(self, x_offsets: Any, y_offset: Any) -> list[Value]:
        rows = values.to_value(x_offsets)
        if len(self.extents) != 2 or self.extents[0].constant != 1:
            raise Error(f"expected blocks of one row, found the shape {list(self.extents)}")
        if rows.ndim != 1 or rows.dtype.is_floating():
            raise Error(f"expected a tile of integers of rank 1, found {rows}")
        return [_dtypes.index(rows)[:, None], self.lanes((0, y_offset))[1]]

    def gather(self, x_offsets: Any, y_offset: Any) -> Any:
        """A block of one row from each of the rows `x_offsets`."""
        return self.read(self._rows(x_offsets, y_offset), self.padding)

    def scatter(self, value: Any, x_offsets: Any, y_offset: Any) -> None:
        self.write(self._rows(x_offsets, y_offset), value)

    atomic_add, atomic_max, atomic_min = _atomic("add"), _atomic("max"), _atomic("min")
    atomic_and, atomic_or, atomic_xor = _atomic("and"), _atomic("or"), _atomic("xor")


@dataclasses.dataclass(frozen=True)
class BlockPointer:
    """One block of a tensor. An access masks only the axes that it is told to check."""

    tensor: tensor_descriptor
    offsets: tuple[Value, ...]

    @property
    def dtype(self) -> _dtypes.PointerType:
        return self.tensor.base.dtype

    type = dtype

    def advance(self, offsets: Any) -> BlockPointer:
        steps = _indices("offsets", offsets, len(self.offsets))
        moved = [start + step for start, step in zip(self.offsets, steps, strict=True)]
        return BlockPointer(self.tensor, _indices("offsets", moved, len(moved)))

    def _axes(self, boundary_check: Any) -> list[int]:
        return [wrap_axis(axis, len(self.offsets)) for axis in _listed(boundary_check)]

    def load(self, boundary_check: Any = (), padding_option: str = "") -> Any:
        at = self.tensor.lanes(self.offsets)
        return self.tensor.read(at, padding_option, self._axes(boundary_check))

    def store(self, value: Any, boundary_check: Any = ()) -> None:
        self.tensor.write(self.tensor.lanes(self.offsets), value, self._axes(boundary_check))


def make_tensor_descriptor(
    base: Any, shape: Any, strides: Any, block_shape: Any, padding_option: str = "zero"
) -> tensor_descriptor:
    """`base` is a pointer or a whole argument. Any strides and alignment will do."""
    if isinstance(base, View) and base.handle in (base.buffer.root, base.buffer.whole):
        base = base.data_ptr()
    if not isinstance(base, Pointer) or base.shape:
        raise Error(f"expected a lone pointer or a whole argument, found {base!r}")
    extents = values.to_extents(_listed(block_shape))
    if not extents:
        raise Error("a block needs at least one axis")
    _padding(padding_option, base.dtype.stored)
    shape = _indices("sizes", shape, len(extents))
    strides = _indices("strides", strides, len(extents))
    return tensor_descriptor(base, shape, strides, extents, padding_option)


def _descriptor(desc: Any) -> tensor_descriptor:
    if not isinstance(desc, tensor_descriptor):
        raise Error(f"expected a tensor descriptor, found {type(desc).__name__}")
    return desc


def load_tensor_descriptor(desc: Any, offsets: Any) -> Any:
    return _descriptor(desc).load(offsets)


def store_tensor_descriptor(desc: Any, offsets: Any, value: Any) -> None:
    _descriptor(desc).store(offsets, value)


def make_block_ptr(
    base: Any, shape: Any, strides: Any, offsets: Any, block_shape: Any, order: Any
) -> BlockPointer:
    """`order` is only checked: the compiler finds the order of the axes from the strides."""
    tensor = make_tensor_descriptor(base, shape, strides, block_shape)
    rank = len(tensor.extents)
    if sorted(_listed(order)) != list(range(rank)):
        raise Error(f"expected an order with each of {rank} axes once, found {order}")
    return BlockPointer(tensor, _indices("offsets", offsets, rank))


def advance(base: Any, offsets: Any) -> BlockPointer:
    """A new block pointer, `offsets` elements further along each axis."""
    if not isinstance(base, BlockPointer):
        raise Error(f"expected a block pointer, found {base!r}")
    return base.advance(offsets)
