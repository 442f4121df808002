"""Libdevice's functions on integers, and on the bits of floats."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tilec._core import Error
from tilec._dtypes import DType, float32, float64, int32, int64, uint32, uint64
from tilec._frontend import values
from tilec._frontend.arithmetic import promote, select
from tilec._frontend.values import Value

__all__ = [
    "brev", "byte_perm", "clz", "double2hiint", "double2loint", "double_as_longlong", "ffs",
    "float_as_int", "float_as_uint", "hadd", "hiloint2double", "int_as_float",
    "longlong_as_double", "mul24", "mulhi", "popc", "rhadd", "sad", "uint_as_float",
]  # fmt: skip


def _integer(x: Any) -> Value:
    value = values.to_value(x)
    if value.dtype.is_floating() or not 8 <= value.dtype.primitive_bitwidth <= 64:
        raise Error(f"expected an integer of 8 to 64 bits, found {value.dtype}")
    return value


def _unsigned(x: Any) -> tuple[Any, int]:
    """The bits in a word of at least 32, and how many they are."""
    value = _integer(x)
    width = value.dtype.primitive_bitwidth
    return uint32.with_width(max(width, 32))(uint32.with_width(width)(value)), width


def _alternating(run: int, width: int) -> int:
    """`run` ones, then `run` zeros, and so on from the lowest bit."""
    return ((1 << width) - 1) // ((1 << run) + 1)


def _runs(width: int) -> list[int]:
    return [1 << step for step in range(width.bit_length() - 1)]


def popc(x: Any) -> Any:
    """How many bits are set."""
    bits, width = _unsigned(x)
    for run in _runs(width):
        bits = (bits & _alternating(run, width)) + (bits >> run & _alternating(run, width))
    return int32(bits)


def brev(x: Any) -> Any:
    """The bits in reverse order."""
    bits, width = _unsigned(x)
    for run in _runs(width):
        bits = (bits & _alternating(run, width)) << run | bits >> run & _alternating(run, width)
    return _integer(x).dtype(bits)


def clz(x: Any) -> Any:
    """How many zeros lie above the highest set bit."""
    bits, width = _unsigned(x)
    for run in _runs(width):
        bits = bits | bits >> run
    return width - popc(bits)


def ffs(x: Any) -> Any:
    """The position of the lowest set bit, from 1; or 0."""
    bits, _ = _unsigned(x)
    return select(bits == 0, 0, popc(bits ^ (bits - 1)))


def _pair(x: Any, y: Any) -> tuple[Any, Any]:
    typed = [_integer(one).dtype for one in (x, y) if type(one) is not int] or [int32]
    dtype = promote(typed[0], typed[-1])
    return dtype(x), dtype(y)


def mulhi(x: Any, y: Any) -> Any:
    """The upper half of the product."""
    x, y = _pair(x, y)
    width = x.dtype.primitive_bitwidth
    wide = x.dtype.with_width(2 * width)
    return x.dtype(wide(x) * wide(y) >> width)


def mul24(x: Any, y: Any) -> Any:
    """The product of the low 24 bits of each."""
    x, y = (one.dtype.with_width(32)(one) << 8 >> 8 for one in _pair(x, y))
    return x * y


def hadd(x: Any, y: Any) -> Any:
    """The mean, rounded down, without overflow."""
    x, y = _pair(x, y)
    return (x & y) + ((x ^ y) >> 1)


def rhadd(x: Any, y: Any) -> Any:
    """The mean, rounded up."""
    x, y = _pair(x, y)
    return (x | y) - ((x ^ y) >> 1)


def sad(x: Any, y: Any, z: Any) -> Any:
    """`abs(x - y) + z`."""
    x, y = _pair(x, y)
    return select(x > y, x - y, y - x) + x.dtype(z)


def _join(high: Any, low: Any) -> Any:
    return uint64(uint32(_integer(high))) << 32 | uint64(uint32(_integer(low)))


def byte_perm(x: Any, y: Any, selector: Any) -> Any:
    """Byte k is the one among those of `x` and then `y` that nibble k of `selector` names."""
    both, picks = _join(y, x), _integer(selector)
    return int32(sum((both >> 8 * (picks >> 4 * k & 7) & 255) << 8 * k for k in range(4)))


def _reinterpret(source: DType, result: DType) -> Callable[[Any], Any]:
    return lambda x: source(x).to(result, bitcast=True)


float_as_int, int_as_float = _reinterpret(float32, int32), _reinterpret(int32, float32)
float_as_uint, uint_as_float = _reinterpret(float32, uint32), _reinterpret(uint32, float32)
double_as_longlong, longlong_as_double = _reinterpret(float64, int64), _reinterpret(int64, float64)


def double2hiint(x: Any) -> Any:
    return int32(double_as_longlong(x) >> 32)


def double2loint(x: Any) -> Any:
    return int32(double_as_longlong(x))


def hiloint2double(high: Any, low: Any) -> Any:
    return longlong_as_double(_join(high, low))
