"""What the launch path asks of Python, about arguments that it cannot read by itself."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from tilec import _dtypes, _trees
from tilec._core import Error

_CUDA_DEVICES = 2, 13  # DLPack's kDLCUDA and kDLCUDAManaged.
_LEGACY_STREAM = 1


def is_jagged(kind: type) -> bool:
    return kind.__name__ == "NestedTensor" and kind.__module__.startswith("torch.")


def role_of(kind: type) -> str:
    """Asked once for each type."""
    if is_jagged(kind) or _trees.is_container(kind):
        return "tree"
    protocols = "__dlpack__", "__array_interface__", "__buffer__", "buffer_info"
    is_array = any(hasattr(kind, name) for name in protocols) or kind in (memoryview, bytearray)
    is_number = issubclass(kind, int | float)
    return "leaf" if (is_array or is_number) and not issubclass(kind, str | bytes) else "constant"


def split(tree: Any) -> tuple[object, tuple[Any, ...]]:
    """A constant, and the parts that are arguments."""
    if not is_jagged(type(tree)):
        return _trees.split(tree)
    if tree.lengths() is not None:
        raise Error("the jagged tensor has gaps between its rows; make it contiguous")
    offsets = tree.offsets()
    longest = int(offsets.diff().max()) if len(offsets) > 1 else 0
    axis = next(axis for axis, size in enumerate(tree.shape) if not isinstance(size, int))
    return axis, (tree.values(), offsets, longest)


class Exported(NamedTuple):
    """`memory` is a DLPack capsule or a buffer. If it is of no use, `fault` says why."""

    memory: object
    shape: tuple[int, ...]
    fault: str
    stream: int = 0
    is_read_only: bool = False
    type: str | None = None


def _current_stream(array: Any) -> int:
    library = type(array).__module__.partition(".")[0]
    if library == "torch":
        return int(sys.modules["torch"].cuda.current_stream(array.device).cuda_stream)
    if library == "cupy":
        return int(sys.modules["cupy"].cuda.get_current_stream(array.device.id).ptr)
    return 0


def export(array: Any) -> Exported:
    if isinstance(array, float):
        import struct

        return Exported(memoryview(struct.pack("d", array)).cast("d", ()), (), "")
    shape = tuple(getattr(array, "shape", ()))
    kind = getattr(array, "dtype", type(array).__name__)
    fault = f"an array of {kind} with these strides, on this device, is not supported"
    # JAX does not mark its arrays, which are immutable.
    is_read_only = type(array).__module__.startswith("jax")
    try:
        if getattr(kind, "type", type).__module__ == "ml_dtypes" and not is_read_only:
            element = _dtypes.dtype(kind)
            if element.primitive_bitwidth < 8:
                return Exported(
                    None, shape, f"an array of {kind} must be packed, and come by DLPack"
                )
            return Exported(array.view(f"u{array.itemsize}"), shape, fault, type=element.ir_name)
        is_cuda = array.__dlpack_device__()[0] in _CUDA_DEVICES
        stream = _current_stream(array) if is_cuda else 0
        order = {"stream": stream or _LEGACY_STREAM} if is_cuda else {}
        try:
            capsule = array.__dlpack__(max_version=(1, 1), **order)
        except TypeError:  # Before DLPack 1.0.
            capsule = array.__dlpack__(**order)
    except (AttributeError, BufferError, Error, RuntimeError, ValueError) as error:
        return Exported(None, shape, f"cannot read this array of {kind}: {error}")
    return Exported(capsule, shape, fault, stream, is_read_only)
