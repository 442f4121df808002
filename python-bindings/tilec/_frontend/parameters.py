"""A kernel's arguments: what tracing knows of them, and what stands for them in its code."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from tilec import _arguments, _core, _dtypes, _steps, _trees
from tilec._core import Error, Expr
from tilec._dtypes import DType, PointerType
from tilec._frontend.memory import Buffer, Reference, View
from tilec._frontend.pointers import Pointer
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Extents, Value
from tilec._symbol import to_expr
from tilec._tensor import Tensor


class Leaf:
    """An array or a number. Without a call, its sizes and its value are None."""

    # Set for each trace: its name and its argument in the IR, and its sizes or its value, as
    # symbols of its own and as what those are assumed to be.
    name: str
    declared: list[Expr]
    symbols: list[Expr]
    handle: _core.Value

    def __init__(
        self,
        dtype: DType,
        device: str,
        shape: Sequence[int | None] = (),
        value: int | None = None,
        strides: Sequence[int] = (),
        fault: str | None = None,
    ) -> None:
        self.dtype, self.device, self.shape, self.value = dtype, device, tuple(shape), value
        self.strides, self.fault = tuple(strides), fault
        self.is_scalar = not device
        # Whether it is a Python float, which is an f32 except beside an f64.
        self.is_weak = self.is_scalar and dtype is _dtypes.float64
        # For an array of which the kernel gets only the address.
        self.pointer: PointerType | None = None

    def to_pointer(self, kind: PointerType) -> Leaf:
        leaf = Leaf(kind.stored, self.device, fault=self.fault)
        leaf.pointer = kind
        return leaf

    def declare(self, path: str) -> None:
        trace = current()
        self.name = trace.new_name(path)
        unknowns = [
            (trace.new_name(f"{path}_{axis}"), size, f"{path}.shape[{axis}]")
            for axis, size in enumerate(self.shape)
        ]
        if self.dtype is _dtypes.index and not self.pointer:
            unknowns = [(self.name, self.value, path)]
        self.declared = [Expr.symbol(name) for name, _, _ in unknowns]
        self.symbols = [trace.sizes.declare(*unknown) for unknown in unknowns]

    @property
    def extents(self) -> list[Expr]:
        return self.symbols[: len(self.shape)]

    def syntax(self) -> tuple[str, list[object]]:
        if self.pointer:
            alignment = f", align {self.pointer.alignment}" * bool(self.pointer.alignment)
            return f"%{self.name}: ptr<{self.dtype.ir_name}{alignment}>", []
        if self.is_scalar:
            return f"%{self.name}: {self.dtype.ir_name}", []
        return f"%{self.name}: view<{self.dtype.ir_name}[{{}}]>", [self.symbols]

    def buffer(self) -> Buffer:
        strides = [Expr.symbol(f"{self.name}.stride{axis}") for axis in range(len(self.shape))]
        buffer = Buffer(self.name, self.handle, strides)
        buffer.device, buffer.fault = self.device, self.fault
        current().buffers.append(buffer)
        return buffer

    def bind(self) -> Any:
        """What the kernel's code gets for it."""
        if self.pointer:
            return Pointer(self.buffer(), self.pointer)
        return self.scalar() if self.is_scalar else View(self.buffer(), self.handle)

    def scalar(self) -> Any:
        trace = current()
        if self.symbols:
            own, (bound,) = Expr.symbol(self.name), self.symbols
            trace.require(own - bound, bound - own)
            return Value(self.dtype, expr=bound) if bound.constant is None else bound.constant
        if not self.is_weak or trace.level == "host":
            value = Value.of(self.handle)
        else:
            value = Value.of(trace.emit("tile.cast {} : f32", self.handle))
        value.wide = self.handle if self.is_weak else None
        return HostNumber(self.name, value) if self.device else value


@dataclasses.dataclass
class Jagged:
    values: Leaf
    offsets: Leaf
    longest: Leaf
    axis: int

    @property
    def extents(self) -> list[Expr]:
        """The batch, and then the axes of a row that is as long as the longest."""
        shape = [self.offsets.symbols[0] - ONE, *self.values.symbols]
        shape[self.axis] = self.longest.symbols[0]
        return shape


def describe(argument: Any) -> Any:
    """`argument` with a Leaf for each array and number, in the order that a launch reads them.
    A `Tensor` stands for an array of its rank and type, and a pointer type for a pointer."""

    def visit(thing: Any, path: str) -> Any:
        if isinstance(thing, Tensor):
            return placeholder(thing)
        if isinstance(thing, PointerType):
            return Leaf(thing.stored, "any").to_pointer(thing)
        if _arguments.is_jagged(type(thing)):
            axis, parts = _arguments.split(thing)
            values, offsets, longest = map(describe, parts)
            return Jagged(values, offsets, longest, axis)  # type: ignore[arg-type]
        found = _core.describe(thing)
        if found is None:
            return thing
        value = thing if isinstance(thing, int) else None
        dtype = _dtypes.dtype(found.type)
        return Leaf(dtype, found.device, found.shape, value, found.strides, found.fault)

    return _trees.map_leaves(visit, argument, whole=PointerType)


def placeholder(tensor: Tensor) -> Any:
    source = tensor.source
    dtype = _dtypes.dtype(source.dtype or _dtypes.float32)
    shape = [to_expr(size).constant for size in source.shape]
    if source.jagged_dim is not None:
        offsets = Leaf(_dtypes.int64, "any", [None])
        rows = Leaf(dtype, "any", shape[1:])
        return Jagged(rows, offsets, Leaf(_dtypes.index, ""), source.jagged_dim)
    leaf = Leaf(dtype, "any" if shape or tensor.steps() else "", shape)
    leaf.is_weak = False
    return leaf


class HostNumber(Reference):
    """An array of rank 0 on the host, whose number a GPU kernel gets by value."""

    def __init__(self, name: str, value: Value) -> None:
        self._name, self._value, self.dtype = name, value, value.dtype

    @property
    def extents(self) -> Extents:
        return ()

    def load(self, mask: Any = None, other: Any = None) -> Value:
        return self._value

    def store(self, value: Any, mask: Any = None) -> None:
        raise Error(f"argument '{self._name}': it is written, so it must be on the GPU")

    def atomic(self, kind: str, value: Any, expected: Any, mask: Any, flags: str) -> Value:
        self.store(value)
        return self._value


class JaggedBuffer(Buffer):
    """One row of a jagged tensor, seen as if each row of the batch were that one."""

    def __init__(self, jagged: Jagged, steps: Sequence[_steps.Step]) -> None:
        rows, self._offsets = jagged.values.buffer(), jagged.offsets.buffer()
        super().__init__(rows.name, rows.root, [ZERO, *rows.strides])
        self._rows, self._axis, self._shape = rows, jagged.axis, jagged.extents
        trace, shape = current(), self._shape

        # The row is where the arrangement takes this program along the batch.
        batch = trace.emit("tile.view {} [{}] at [d0]", self._offsets.root, shape)
        arranged = _steps.apply(trace.op, batch, steps)
        trace.offer_grid(arranged)
        (self._row,), _ = trace.builder.access(trace.emit("tile.program {}", arranged))
        inner = arranged.type.shape[len(arranged.type.levels[0]) :]
        single = [(Expr.axis(axis), ZERO) for axis, size in enumerate(inner) if size == ONE]
        self._row = self._row.substitute(single)
        if self._row.axes:
            raise Error(f"argument '{self.name}': each program must stay in one row of the batch")

        self._order = [self._axis - 1, *(a for a in range(len(shape) - 1) if a != self._axis - 1)]
        view = trace.emit("tile.permute {} [{}]", rows.root, self._order)
        cut = "tile.jagged {} by {}[{}] max {}"
        view = trace.emit(cut, view, self._offsets.root, self._row, shape[self._axis])
        at = [Expr.axis(axis + 1) for axis in self._order]
        self.whole = trace.emit("tile.view {} [{}] at [{}]", view, shape, at)

        bounds = View(self._offsets, self._offsets.root)
        row = Value(_dtypes.index, expr=self._row)
        start, end = (trace.builder.variable(bounds[at].load().ir) for at in (row, row + 1))
        self.extents = (*shape[: self._axis], end - start, *shape[self._axis + 1 :])

    def touch(self) -> None:
        self._rows.touch()

    def locate(self, view: _core.Value) -> tuple[list[Expr], list[Expr]]:
        at, conditions = super().locate(view)
        conditions.append(self.extents[self._axis] - at[0] - ONE)
        return [self._row, *(at[self._order.index(axis)] for axis in range(len(at)))], conditions
