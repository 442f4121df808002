"""The matrix product of operands in the OCP's microscaling formats."""

from __future__ import annotations

from typing import Any

from tilec import _dtypes
from tilec._core import Error, Expr
from tilec._frontend import coordinates, values
from tilec._frontend.trace import current
from tilec.language._collectives import dot
from tilec.language._shapes import interleave, trans

__all__ = ["dot_scaled"]

_FORMATS = {
    "e2m1": _dtypes.float4_e2m1fn,
    "e4m3": _dtypes.float8e4nv,
    "e5m2": _dtypes.float8e5,
    "bf16": _dtypes.bfloat16,
    "fp16": _dtypes.float16,
}


def _decode(tile: Any, scale: Any, format: str, is_packed_along_k: bool) -> Any:
    """The numbers of an operand whose last axis is summed over, in f32."""
    if format not in _FORMATS:
        raise Error(f"expected a format among {', '.join(_FORMATS)}, found {format!r}")
    dtype = _FORMATS[format]
    if format == "e2m1" and tile.dtype is not dtype:
        tile = (tile if is_packed_along_k else trans(tile)).to(_dtypes.uint8, bitcast=True)
        tile = interleave(tile & 15, tile >> 4)
        tile = tile if is_packed_along_k else trans(tile)
    if tile.dtype.is_floating() and tile.dtype is not dtype:
        raise Error(f"expected {dtype} or its bits for the format '{format}', found {tile.dtype}")
    numbers = _dtypes.float32(tile if tile.dtype is dtype else tile.to(dtype, bitcast=True))
    if scale is None:
        return numbers

    scale = values.to_value(scale)
    if scale.ndim != numbers.ndim:
        raise Error(f"expected scales of rank {numbers.ndim}, found {scale.ndim}")
    group = Expr(16 if scale.dtype is _dtypes.float8e4nv else 32)
    *rows, depth = numbers.extents
    for size, expected in zip(scale.extents, (*rows, -(-depth // group)), strict=True):
        current().sizes.equate(size, expected)
    scale = scale.to(_dtypes.float8_e8m0fnu, bitcast=True) if scale.dtype.is_int() else scale
    at = [*coordinates.identity(len(rows)), Expr.axis(len(rows)) // group]
    return numbers * values.reindex(_dtypes.float32(scale), numbers.extents, at)


def dot_scaled(
    lhs: Any,
    lhs_scale: Any,
    lhs_format: str,
    rhs: Any,
    rhs_scale: Any,
    rhs_format: str,
    acc: Any = None,
    fast_math: bool = False,
    lhs_k_pack: bool = True,
    rhs_k_pack: bool = True,
    out_dtype: Any = None,
) -> Any:
    """An f32 `dot` of the scaled numbers.

    A scale serves 32 numbers along K, or 16 if it is an e4m3; both tiles of scales have K last.
    A byte of "e2m1" holds two numbers, the first in its low bits.
    """
    a = _decode(values.to_value(lhs), lhs_scale, lhs_format, lhs_k_pack)
    b = _decode(trans(rhs), rhs_scale, rhs_format, rhs_k_pack)
    return dot(a, trans(b), acc, out_dtype=out_dtype)
