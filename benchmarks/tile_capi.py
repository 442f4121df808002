"""A thin ctypes wrapper over include/tile-c/Tile.h, for NumPy and PyTorch arrays.

The library is $TILE_LIBRARY, or build/lib/libTile.so of this checkout.
"""

from __future__ import annotations

import ctypes
import functools
import os
import weakref
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

ROOT = Path(__file__).resolve().parent.parent

# NumPy, ml_dtypes and PyTorch agree on these names.
_DTYPE_OF_TYPE = {
    "i1": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "f8E5M2": "float8_e5m2",
    "f8E4M3": "float8_e4m3",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}
_TYPE_OF_DTYPE = {dtype: name for name, dtype in _DTYPE_OF_TYPE.items()}
PACKED_BITS = {"f6E2M3FN": 6, "f6E3M2FN": 6, "f4E2M1FN": 4}
_SCALAR_RANK = -1


class TileError(Exception):
    """A failure that the library reported."""


class _Argument(ctypes.Structure):
    _fields_ = (
        ("type", c_int32),
        ("rank", c_int32),
        ("data", c_void_p),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("isReadOnly", c_bool),
    )


class _Options(ctypes.Structure):
    _fields_ = (
        *((field, c_char_p) for field in ("name", "target", "arch", "pipeline")),
        ("isGeneral", c_bool),
        ("cacheFolder", c_char_p),
    )


_CALL = (c_char_p, POINTER(_Argument), c_size_t)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "tileErrorGetMessage": (c_char_p, c_void_p),
    "tileErrorDestroy": (None, c_void_p),
    "tileLookupElementType": (c_int32, c_char_p),
    "tileCheckTarget": (c_void_p, c_char_p),
    "tileProgramCreate": (c_void_p, c_char_p, c_size_t, POINTER(_Options), POINTER(c_void_p)),
    "tileProgramDestroy": (None, c_void_p),
    "tileProgramCompile": (c_void_p, c_void_p, *_CALL),
    "tileProgramLaunch": (c_void_p, c_void_p, *_CALL, c_void_p),
    "tileProgramSynchronize": (c_void_p, c_void_p, c_void_p),
    "tileProgramRun": (c_void_p, c_void_p, *_CALL),
    "tileProgramTranslate": (c_void_p, c_void_p, c_char_p, *_CALL, POINTER(c_void_p)),
    "tileBufferGetData": (c_void_p, c_void_p),
    "tileBufferGetSize": (c_size_t, c_void_p),
    "tileBufferDestroy": (None, c_void_p),
}


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ.get("TILE_LIBRARY", str(ROOT / "build/lib/libTile.so")))
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


def _check(error: int | None) -> None:
    if error:
        message = _library().tileErrorGetMessage(error).decode(errors="replace")
        _library().tileErrorDestroy(error)
        raise TileError(message)


def _encode(text: str | None) -> bytes | None:
    return None if text is None else text.encode()


def _element_type(name: str) -> int:
    element_type: int = _library().tileLookupElementType(name.encode())
    if element_type < 0:
        raise TypeError(f"unknown element type '{name}'")
    return element_type


def numpy_dtype(type_name: str) -> np.dtype[Any]:
    """The NumPy type that stores the IR type `type_name`."""
    name = _DTYPE_OF_TYPE[{"index": "i64", "tf32": "f32"}.get(type_name, type_name)]
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes  # Late, so that users of the standard types need not have it.

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def why_unavailable(target: str) -> str | None:
    """The reason that `target` cannot run on this machine, or None if it can."""
    try:
        _check(_library().tileCheckTarget(target.encode()))
    except TileError as error:
        return str(error)
    return None


def example_source(name: str, type_name: str = "f32") -> str:
    """The text of an example, with its f32 views changed to `type_name`."""
    source = (ROOT / "examples" / f"{name}.mlir").read_text(encoding="utf-8")
    return source.replace("view<f32[", f"view<{type_name}[")


@dataclass(frozen=True)
class Scalar:
    """A Python number with the IR type to pass it as, such as `Scalar(1e-5, "f32")`."""

    value: float
    type_name: str

    def to_bytes(self) -> bytes:
        if self.type_name in ("i128", "ui128"):
            return int(self.value).to_bytes(16, "little", signed=self.type_name == "i128")
        return np.array(self.value, numpy_dtype(self.type_name)).tobytes()


@dataclass(frozen=True)
class View:
    """Memory as any IR type, such as i128 or packed f4E2M1FN. Strides count elements."""

    type_name: str
    address: int
    sizes: Sequence[int]
    strides: Sequence[int]
    read_only: bool = False

    def convert(self) -> _Argument:
        axes = c_int64 * len(self.sizes)
        return _Argument(
            _element_type(self.type_name),
            len(self.sizes),
            self.address,
            axes(*self.sizes),
            axes(*self.strides),
            self.read_only,
        )


def _view(
    dtype: str, address: int, sizes: Sequence[int], strides: Sequence[int], read_only: bool
) -> _Argument:
    if dtype not in _TYPE_OF_DTYPE:
        raise TypeError(f"arrays of {dtype} are not supported")
    if _TYPE_OF_DTYPE[dtype] in PACKED_BITS:
        raise TypeError(f"an array of {dtype} is not packed; pack it, and pass a View")
    return View(_TYPE_OF_DTYPE[dtype], address, sizes, strides, read_only).convert()


def _convert(value: Any) -> _Argument:
    if isinstance(value, View):
        return value.convert()
    if isinstance(value, Scalar):
        # The cast keeps the buffer alive for as long as the argument.
        data = ctypes.cast(ctypes.create_string_buffer(value.to_bytes()), c_void_p)
        return _Argument(_element_type(value.type_name), _SCALAR_RANK, data)
    if isinstance(value, np.ndarray):
        if not value.dtype.isnative or any(step % value.itemsize for step in value.strides):
            raise TypeError("an array needs native byte order and strides of whole elements")
        strides = [step // value.itemsize for step in value.strides]
        read_only = not value.flags.writeable
        return _view(value.dtype.name, value.ctypes.data, value.shape, strides, read_only)
    if hasattr(value, "data_ptr"):
        dtype = str(value.dtype).removeprefix("torch.")
        return _view(dtype, value.data_ptr(), value.shape, value.stride(), read_only=False)
    raise TypeError(f"expected an array, a tensor or a Scalar, found {type(value).__name__}")


class Arguments:
    """Arrays, tensors and Scalars, converted once for any number of calls."""

    def __init__(self, *values: Any) -> None:
        converted = [_convert(value) for value in values]
        self.array = (_Argument * len(values))(*converted)
        self._owners = values, converted


class Program:
    """A TileProgram. Wherever it is asked for, no `entry` means the only one."""

    def __init__(
        self,
        source: str | bytes,
        *,
        name: str | None = None,
        target: str | None = None,
        arch: str | None = None,
        pipeline: str | None = None,
        general: bool = False,
    ) -> None:
        data = source.encode() if isinstance(source, str) else source
        options = _Options(*map(_encode, (name, target, arch, pipeline)), general)
        self._handle = c_void_p()
        _check(_library().tileProgramCreate(data, len(data), options, byref(self._handle)))
        weakref.finalize(self, _library().tileProgramDestroy, self._handle)

    def _call(self, arguments: Arguments, entry: str | None) -> tuple[Any, ...]:
        return self._handle, _encode(entry), arguments.array, c_size_t(len(arguments.array))

    def compile(self, arguments: Arguments, entry: str | None = None) -> None:
        """Compiles and loads the variant for `arguments`, without launching it."""
        _check(_library().tileProgramCompile(*self._call(arguments, entry)))

    def run(self, arguments: Arguments, entry: str | None = None) -> None:
        """Runs on arrays in host memory, and waits."""
        _check(_library().tileProgramRun(*self._call(arguments, entry)))

    def launcher(
        self, arguments: Arguments, entry: str | None = None, stream: int = 0
    ) -> Callable[[], None]:
        """A function that launches on arrays in the target's memory, converting nothing."""
        function = _library().tileProgramLaunch
        operands = (*self._call(arguments, entry), c_void_p(stream))

        # The default keeps the program and the arrays alive.
        def launch(_owners: object = (self, arguments)) -> None:
            _check(function(*operands))

        return launch

    def synchronize(self, stream: int = 0) -> None:
        """Waits for the launches on `stream`, and raises an assert that has failed."""
        _check(_library().tileProgramSynchronize(self._handle, stream))

    def translate(
        self,
        to: Literal["ptx", "cubin", "llvmir"],
        examples: Arguments | None = None,
        entry: str | None = None,
    ) -> bytes:
        """The code of the variant for `examples`, or of the whole program."""
        library, output = _library(), c_void_p()
        array, count = (examples.array, len(examples.array)) if examples else (None, 0)
        _check(
            library.tileProgramTranslate(
                self._handle, to.encode(), _encode(entry), array, count, byref(output)
            )
        )
        code = ctypes.string_at(
            library.tileBufferGetData(output), library.tileBufferGetSize(output)
        )
        library.tileBufferDestroy(output)
        return code
