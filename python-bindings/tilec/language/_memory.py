"""Loads, stores and atomics, on pointers and on parts of views, and declared buffers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tilec import _dtypes
from tilec._core import Error, Expr
from tilec._dtypes import PointerType
from tilec._frontend import values
from tilec._frontend.memory import Buffer, Reference, View
from tilec._frontend.pointers import Pointer
from tilec._frontend.sizes import ONE
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec.language._blocks import BlockPointer

__all__ = [
    "atomic_add",
    "atomic_and",
    "atomic_cas",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_xchg",
    "atomic_xor",
    "declare",
    "load",
    "local",
    "pi32_t",
    "pointer_type",
    "shared",
    "store",
]

_SCOPES = {None: "device", "gpu": "device", "cta": "program", "sys": "system"}
_ORDERS = None, "relaxed", "acquire", "release", "acq_rel"


def pointer_type(
    element_ty: Any, address_space: int = 1, const: bool = False, *, alignment: int = 0
) -> PointerType:
    """`alignment` bytes divide the address: a cast promises that, and a launch checks it."""
    if address_space != 1:
        raise Error(f"expected the address space 1, found {address_space!r}")
    return PointerType(_dtypes.any_type(element_ty), alignment, const)


pi32_t = pointer_type(_dtypes.int32)


def _memory(pointer: Any, *block_options: Any) -> Pointer | Reference:
    if not isinstance(pointer, Pointer | Reference):
        found = type(pointer).__name__ if isinstance(pointer, BlockPointer) else repr(pointer)
        raise Error(f"expected a pointer or a part of a view, found {found}")
    if any(option not in ((), [], "", None) for option in block_options):
        raise Error("`boundary_check` and `padding_option` are for block pointers; use `mask`")
    return pointer


def _refuse_mask(*options: Any) -> None:
    if any(option is not None for option in options):
        raise Error("a block pointer takes no `mask` or `other`; use `boundary_check`")


def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    boundary_check: Any = (),
    padding_option: str = "",
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
) -> Any:
    """Lanes outside the memory, or where `mask` is false, give `other` or else 0."""
    if volatile:
        raise Error("there are no volatile loads; to wait for another program, use an atomic")
    if isinstance(pointer, BlockPointer):
        _refuse_mask(mask, other)
        return pointer.load(boundary_check, padding_option)
    return _memory(pointer, boundary_check, padding_option).load(mask, other)


def store(
    pointer: Any,
    value: Any,
    mask: Any = None,
    boundary_check: Any = (),
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    if isinstance(pointer, BlockPointer):
        _refuse_mask(mask)
        pointer.store(value, boundary_check)
    else:
        _memory(pointer, boundary_check).store(value, mask)


def _flags(sem: str | None, scope: str | None) -> str:
    if sem not in _ORDERS:
        raise Error(f"expected an order among {_ORDERS[1:]}, found {sem!r}")
    if scope not in _SCOPES:
        raise Error(f"expected the scope 'gpu', 'cta' or 'sys', found {scope!r}")
    return f"order {sem or 'acq_rel'} scope {_SCOPES[scope]}"


def _atomic(kind: str) -> Callable[..., Value]:
    def function(
        pointer: Any, val: Any, mask: Any = None, sem: str | None = None, scope: str | None = None
    ) -> Value:
        return _memory(pointer).atomic(kind, val, None, mask, _flags(sem, scope))

    function.__name__ = function.__qualname__ = f"atomic_{kind}"
    return function


atomic_add, atomic_max, atomic_min = _atomic("add"), _atomic("max"), _atomic("min")
atomic_and, atomic_or, atomic_xor = _atomic("and"), _atomic("or"), _atomic("xor")
atomic_xchg = _atomic("exchange")


def atomic_cas(
    pointer: Any, cmp: Any, val: Any, sem: str | None = None, scope: str | None = None
) -> Value:
    return _memory(pointer).atomic("cas", val, cmp, None, _flags(sem, scope))


def declare(
    shape: Any, dtype: Any, space: str = "register", init: Any = None, static: bool = False
) -> View:
    """A buffer of a thread-level kernel, in "register", "shared" or "global" memory.

    A `static` global one starts as zeros, and keeps its contents from launch to launch.
    """
    if space not in ("register", "shared", "global"):
        raise Error(f"expected 'register', 'shared' or 'global', found {space!r}")
    extents, dtype = values.to_extents([shape]), _dtypes.dtype(dtype)
    is_dynamic = space == "shared" and any(size.constant is None for size in extents)
    if not is_dynamic:
        extents = tuple(Expr(int(values.from_expr(size))) for size in extents)
    fill = [] if init is None else [dtype(init).ir]
    flags = " dynamic" * is_dynamic + " static" * static + " init {}" * len(fill)
    root = current().emit(
        f"tile.declare {space}{flags} : view<{dtype.ir_name}[{{}}]>", *fill, extents
    )
    strides = [ONE]
    for size in reversed(extents[1:]):
        strides.insert(0, strides[0] * size)
    return View(Buffer(f"a {space} buffer", root, strides[: len(extents)]), root, is_source=True)


def shared(shape: Any, dtype: Any, init: Any = None) -> View:
    """A buffer for the threads of a program. After `init`, a barrier must follow."""
    return declare(shape, dtype, "shared", init)


def local(shape: Any, dtype: Any, init: Any = None) -> View:
    """A buffer for one thread, which lives in registers if its indices are constant."""
    return declare(shape, dtype, "register", init)
