"""Tensor kernels in Python, compiled by Tile. See docs/python.md."""

from tilec._build import build
from tilec._core import Error, synchronize
from tilec._define import host, jit, kernel, make
from tilec._dtypes import (
    bfloat16,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from tilec._frontend.source import from_source
from tilec._kernel import Kernel
from tilec._symbol import Symbol, block_size
from tilec._tensor import Tensor

eval = Tensor.eval
subs = Tensor.subs

__all__ = [
    "Error",
    "Kernel",
    "Symbol",
    "Tensor",
    "bfloat16",
    "block_size",
    "build",
    "eval",
    "float16",
    "float32",
    "float64",
    "from_source",
    "host",
    "int8",
    "int16",
    "int32",
    "int64",
    "jit",
    "kernel",
    "make",
    "subs",
    "synchronize",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
