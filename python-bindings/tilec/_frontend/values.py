"""Numbers and tiles, as a kernel's Python code sees them."""

from __future__ import annotations

import copy
import functools
import importlib
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from tilec import _core, _dtypes
from tilec._core import Error, Expr
from tilec._dtypes import DType
from tilec._frontend import coordinates, overhang
from tilec._frontend.overhang import Valid
from tilec._frontend.sizes import ONE, ZERO, NotStatic, product
from tilec._frontend.trace import current
from tilec._symbol import Symbol

Extents = tuple[Expr, ...]
Constant = bool | int | float


@functools.cache
def _language() -> Any:
    return importlib.import_module("tilec.language")


def get_method(owner: object, name: str) -> Any:
    if name.startswith("_") or name not in _language().__all__:
        raise AttributeError(f"a tile has no attribute '{name}'")
    return functools.partial(getattr(_language(), name), owner)


def _forward(name: str, is_reversed: bool = False) -> Any:
    def method(self: Operand, *others: object) -> Any:
        function = getattr(_language(), name)
        return function(*others, self) if is_reversed else function(self, *others)

    return method


def _elementwise(op: str, is_reversed: bool = False) -> Any:
    def method(self: Operand, *others: object) -> Any:
        from tilec._frontend.arithmetic import apply

        if not all(map(is_number_like, others)):
            return NotImplemented
        return apply(op, *others, self) if is_reversed else apply(op, self, *others)

    return method


class Operand:
    """A value, or memory that gives one. Each function of `tilec.language` is a method of it."""

    __array_ufunc__ = None

    @property
    def extents(self) -> Extents:
        raise NotImplementedError

    def load(self) -> Value:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(map(from_expr, self.extents))

    @property
    def ndim(self) -> int:
        return len(self.extents)

    @property
    def numel(self) -> Any:
        return from_expr(product(self.extents))

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def __getattr__(self, name: str) -> Any:
        return get_method(self, name)

    @property
    def type(self) -> Any:
        return _dtypes.block_type(self.dtype, self.shape) if self.extents else self.dtype

    def __divmod__(self, other: object) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: object) -> tuple[Any, Any]:
        return other // self, other % self

    def to(self, *args: Any, **options: Any) -> Any:
        return _language().cast(self, *args, **options)

    T = property(_forward("trans"))
    __neg__, __invert__, __abs__ = _elementwise("neg"), _elementwise("not"), _elementwise("abs")
    __add__, __radd__ = _elementwise("add"), _elementwise("add", True)
    __sub__, __rsub__ = _elementwise("sub"), _elementwise("sub", True)
    __mul__, __rmul__ = _elementwise("mul"), _elementwise("mul", True)
    __truediv__, __rtruediv__ = _elementwise("div"), _elementwise("div", True)
    __floordiv__, __rfloordiv__ = _elementwise("floordiv"), _elementwise("floordiv", True)
    __mod__, __rmod__ = _elementwise("mod"), _elementwise("mod", True)
    __and__, __rand__ = _elementwise("and"), _elementwise("and", True)
    __or__, __ror__ = _elementwise("or"), _elementwise("or", True)
    __xor__, __rxor__ = _elementwise("xor"), _elementwise("xor", True)
    __lshift__, __rlshift__ = _elementwise("shl"), _elementwise("shl", True)
    __rshift__, __rrshift__ = _elementwise("shr"), _elementwise("shr", True)
    __eq__, __ne__ = _elementwise("eq"), _elementwise("ne")
    __lt__, __le__ = _elementwise("lt"), _elementwise("le")
    __gt__, __ge__ = _elementwise("gt"), _elementwise("ge")
    __pow__, __rpow__ = _forward("pow"), _forward("pow", True)
    __matmul__ = _forward("dot")
    __hash__ = object.__hash__

    def __pos__(self) -> Value:
        tile = copy.copy(self.load())
        tile.loaded_from = None
        return tile

    def __bool__(self) -> bool:
        value = self.load()
        if value.expr is not None and not value.extents:
            return bool(value != 0)
        if value.conditions is None or value.extents:
            raise NotStatic(
                "this condition is known only at run time, but is needed when compiling"
            )
        return current().static_truth(value.conditions)

    def __index__(self) -> int:
        value = self.load()
        if value.expr is None or value.extents:
            raise NotStatic("this value is known only at run time, but is needed when compiling")
        return current().static_value(value.expr)

    def __iter__(self) -> NoReturn:
        raise Error("a tile cannot be iterated over; loop over `range` and index it")


class Value(Operand):
    """A number or a tile.

    An index may be only an `expr` of the lane's coordinates, and a mask only `conditions`. Ops
    are then emitted where it is used, and accesses take the expression as it is.
    """

    def __init__(
        self,
        dtype: DType,
        extents: Iterable[Expr] = (),
        *,
        handle: _core.Value | None = None,
        expr: Expr | None = None,
        conditions: Valid | None = None,
        valid: Valid = (),
    ) -> None:
        self.dtype = dtype
        self._extents = tuple(extents)
        self.handle = handle
        self.expr = expr
        self.conditions = conditions
        self.valid = valid if self._extents else ()
        # For a Python float of the launch, the same number as an f64.
        self.wide: _core.Value | None = None
        self.loaded_from: Any = None
        # Whether its lanes of overhang are known to hold 0.
        self.is_zero_outside = False

    @staticmethod
    def of(handle: _core.Value, valid: Valid = ()) -> Value:
        kind = handle.type
        return Value(_dtypes.dtype(kind.element), kind.shape, handle=handle, valid=valid)

    @property
    def extents(self) -> Extents:
        return self._extents

    def load(self) -> Value:
        return self

    @property
    def ir(self) -> _core.Value:
        if self.handle is not None:
            return self.handle
        syntax, holes = type_syntax(self.dtype, self.extents)
        if self.expr is not None:
            return current().emit(f"tile.index {{}} : {syntax}", self.expr, *holes)
        tests = conditions_syntax(self.conditions or (ZERO,))
        return current().emit(f"tile.test {tests} : {syntax}", *(self.conditions or [ZERO]), *holes)

    def with_valid(self, valid: Valid) -> Value:
        if valid == self.valid:
            return self
        forms: Any = {"handle": self.handle, "expr": self.expr, "conditions": self.conditions}
        return Value(self.dtype, self.extents, **forms, valid=valid)

    def __getattr__(self, name: str) -> Any:
        if name in ("offsets", "source") and self.loaded_from is not None:
            return getattr(self.loaded_from, name)
        return super().__getattr__(name)

    def __getitem__(self, key: object) -> Any:
        from tilec._frontend.subscripts import pick

        return pick(self, key)

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.extents) or ''}"


def type_syntax(dtype: DType, extents: Sequence[Expr]) -> tuple[str, list[object]]:
    return (dtype.ir_name + "[{}]", [tuple(extents)]) if extents else (dtype.ir_name, [])


def conditions_syntax(conditions: Sequence[Expr]) -> str:
    return "[" + ", ".join(["{} >= 0"] * len(conditions)) + "]"


def from_expr(expr: Expr) -> Any:
    constant = expr.constant
    return Value(_dtypes.index, expr=expr) if constant is None else constant


def is_number_like(thing: object) -> bool:
    return isinstance(thing, Operand | numbers.Real | Symbol) or hasattr(
        thing, "__array_priority__"
    )


def operand(thing: Any) -> Value | Constant:
    """A loaded value, or a plain Python number."""
    if isinstance(thing, Operand):
        return thing.load()
    if isinstance(thing, bool):
        return thing
    if isinstance(thing, numbers.Real):
        return int(thing) if isinstance(thing, numbers.Integral) else float(thing)
    if isinstance(thing, Symbol):
        return operand(from_expr(current().resolve(thing)))
    if getattr(thing, "ndim", None) == 0 and hasattr(thing, "item"):
        return operand(thing.item())
    raise Error(f"expected a number or a tile, found {type(thing).__name__}")


def literal(constant: Constant) -> _core.Value:
    return current().emit("tile.constant {}", constant)


def to_value(thing: Any) -> Value:
    """As `operand`, but a Python number gets the type that it has alone."""
    value = operand(thing)
    if isinstance(value, Value):
        return value
    dtype = _dtypes.dtype(literal(value).type.element)
    return Value.of(current().emit(f"tile.constant {{}} : {dtype.ir_name}", value))


def extents_of(value: Value | Constant) -> Extents:
    return value.extents if isinstance(value, Value) else ()


def to_index(thing: Any) -> Expr:
    """An integer, or a tile of them, as an expression in the lanes that it has."""
    value = operand(thing)
    if isinstance(value, float) or (isinstance(value, Value) and value.dtype.is_floating()):
        raise Error(f"expected an integer, found {value!r}")
    if not isinstance(value, Value):
        return Expr(int(value))
    if value.expr is not None:
        return value.expr
    handle = value.ir
    if value.dtype.is_int_unsigned() or value.dtype.primitive_bitwidth > 64:
        handle = current().emit("tile.cast {} : index", handle)
    return current().builder.variable(handle)


def is_size(expr: Expr) -> bool:
    """Whether it is the same in all programs and threads of a launch."""
    varies = any(str(symbol)[-2:] in (".x", ".y", ".z") for symbol in expr.symbols)
    return not (varies or expr.variables or expr.axes)


def to_extents(shape: Any) -> Extents:
    if len(shape) == 1 and isinstance(shape[0], Sequence):
        shape = shape[0]
    extents = tuple(map(to_index, shape))
    if not all(map(is_size, extents)):
        raise NotStatic("a shape must follow from constants and from the arguments' sizes")
    return extents


def common_extents(*shapes: Extents) -> Extents:
    result: list[Expr] = []
    for shape in shapes:
        result[:0] = [ONE] * (len(shape) - len(result))
        for axis, size in enumerate(shape, len(result) - len(shape)):
            result[axis] = current().sizes.broadcast(result[axis], size)
    return tuple(result)


def spread(value: Value, extents: Extents, along: Sequence[int] | None = None) -> Value:
    """Makes axis i of `value` the axis `along[i]` of a tile. By default they are its last."""
    rank = len(extents)
    if along is None:
        if value.extents == extents:
            return value
        along = range(rank - value.ndim, rank)
    if value.ndim > rank:
        raise Error(f"cannot broadcast a tile of rank {value.ndim} to rank {rank}")
    sizes = current().sizes
    for size, axis in zip(value.extents, along, strict=True):
        if sizes.broadcast(size, extents[axis]) != extents[axis]:
            sizes.equate(size, extents[axis])
    at = coordinates.broadcast(value.extents, along)
    if value.handle is None:
        return reindex(value, extents, at)
    syntax, holes = type_syntax(value.dtype, extents)
    handle = current().emit(f"tile.broadcast {{}} along {list(along)} : {syntax}", value.ir, *holes)
    result = Value.of(handle, overhang.move(value.valid, at))
    result.is_zero_outside = value.is_zero_outside
    return result


def reindex(value: Value, extents: Extents, at: Sequence[Expr]) -> Value:
    """The tile whose lanes are those of `value` at the coordinates `at`, which are in range."""
    valid = overhang.move(value.valid, at)
    if value.expr is not None:
        return Value(value.dtype, extents, expr=coordinates.move(value.expr, at), valid=valid)
    if value.conditions is not None:
        conditions = overhang.move(value.conditions, at)
        return Value(value.dtype, extents, conditions=conditions, valid=valid)
    return gather(value, extents, at).with_valid(valid)


def gather(value: Value, extents: Extents, at: Sequence[Expr]) -> Value:
    syntax, holes = type_syntax(value.dtype, extents)
    return Value.of(current().emit(f"tile.gather {{}}[{{}}] : {syntax}", value.ir, at, *holes))


def lanewise_valid(operands: Iterable[Value | Constant], extents: Extents) -> Valid:
    """The valid lanes of a result with these extents. The operands are not broadcast yet."""
    tiles = [value for value in operands if isinstance(value, Value) and value.extents]
    if not any(tile.valid for tile in tiles):
        return ()
    votes = []
    for tile in tiles:
        at = coordinates.broadcast(tile.extents, range(len(extents) - tile.ndim, len(extents)))
        votes.append((overhang.move(tile.valid, at), {axis for x in at for axis in x.axes}))
    return overhang.of_lanewise(votes)


def valid_mask(value: Value) -> Value | None:
    return Value(_dtypes.int1, value.extents, conditions=value.valid) if value.valid else None
