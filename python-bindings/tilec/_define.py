"""The ways to define a kernel."""

from __future__ import annotations

import inspect
import operator
import pathlib
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, overload

from tilec._core import Error
from tilec._dtypes import DType, PointerType
from tilec._frontend import source
from tilec._frontend.entry import Blueprint, Grid
from tilec._kernel import Function, Kernel
from tilec._tensor import Tensor, arrange

Counts = int | Iterable[int] | None


def _is_constexpr(annotation: object) -> bool:
    if isinstance(annotation, Tensor):
        return bool(annotation.source.constexpr)
    return getattr(annotation, "__name__", None) == "constexpr"


def _read_annotations(function: Any, scope: Mapping[str, Any]) -> dict[str, Any]:
    def read(annotation: object) -> object:
        if not isinstance(annotation, str):
            return annotation
        return eval(annotation, function.__globals__, dict(scope))

    return {name: read(text) for name, text in function.__annotations__.items() if name != "return"}


def _counts(counts: Counts) -> tuple[int, ...]:
    given = counts if isinstance(counts, Iterable) else [] if counts is None else [counts]
    return tuple(map(operator.index, given))


def _define(function: Any, annotations: Mapping[str, Any], name: str | None, **rest: Any) -> Kernel:
    source.tree_of(function)
    kept = {key: x for key, x in annotations.items() if isinstance(x, Tensor | DType | PointerType)}
    constants = frozenset(key for key, x in annotations.items() if _is_constexpr(x))
    return Kernel(
        Blueprint(function, name or function.__name__.strip("<>"), kept, constants, **rest)
    )


def _decorator(function: Function | None, name: str | None, **rest: Any) -> Any:
    # Postponed annotations may use the variables of the function that defines the kernel.
    scope = sys._getframe(2).f_locals

    def define(function: Function) -> Kernel:
        return _define(function, _read_annotations(function, scope), name, **rest)

    return define if function is None else define(function)


def make(
    arrangement: Function,
    application: Function,
    tensors: Iterable[Any],
    caller: str = "torch",
    kernel_name: str | None = None,
    output_dir: Any = None,
    num_warps: Counts = None,
    num_stages: Counts = None,
    max_num_configs: int | None = None,
) -> Kernel:
    """A kernel that runs `application` on each block of `arrangement(*tensors)`.

    With `caller="cuda"` it is also built as a library, in `output_dir`.
    """
    if caller not in ("torch", "cuda") or (caller == "cuda" and output_dir is None):
        raise Error("expected the caller 'torch', or 'cuda' with an `output_dir`")
    arranged = arrange(arrangement, tensors)
    application = getattr(application, "__tile_function__", application)
    source.tree_of(application)
    annotations = dict(zip(inspect.signature(application).parameters, arranged, strict=False))
    if len(annotations) < len(arranged):
        raise Error(
            f"the arrangement gives {len(arranged)} tensors, but '{application.__name__}' takes "
            f"{len(annotations)}"
        )
    stated = {
        name: x
        for name, x in application.__annotations__.items()
        if _is_constexpr(x) or isinstance(x, PointerType)
    }
    defined = _define(
        application,
        {**stated, **annotations},
        kernel_name,
        warps=_counts(num_warps),
        max_choices=max_num_configs,
    )
    if caller == "cuda":
        defined.build(pathlib.Path(output_dir, defined.__name__.strip("_")))
    return defined


@overload
def jit(func: Function, /) -> Kernel: ...
@overload
def jit(
    *,
    caller: str = ...,
    kernel_name: str | None = ...,
    num_warps: Counts = ...,
    num_stages: Counts = ...,
    max_num_configs: int | None = ...,
) -> Callable[[Function], Kernel]: ...
def jit(
    func: Function | None = None,
    /,
    *,
    caller: str = "torch",
    kernel_name: str | None = None,
    num_warps: Counts = None,
    num_stages: Counts = None,
    max_num_configs: int | None = None,
) -> Any:
    """Defines a kernel whose parameters are annotated with their arrangements."""
    return _decorator(func, kernel_name, warps=_counts(num_warps), max_choices=max_num_configs)


@overload
def kernel(function: Function, /) -> Kernel: ...
@overload
def kernel(
    *,
    grid: Grid = ...,
    threads: Counts = ...,
    elements: Counts = ...,
    cluster: Counts = ...,
    num_warps: Counts = ...,
    name: str | None = ...,
) -> Callable[[Function], Kernel]: ...
def kernel(
    function: Function | None = None,
    /,
    *,
    grid: Grid = None,
    threads: Counts = None,
    elements: Counts = None,
    cluster: Counts = None,
    num_warps: Counts = None,
    name: str | None = None,
) -> Any:
    """Defines a kernel over whole tensors.

    `grid` is up to three numbers of programs, or a function of the arguments that gives them.
    With `threads`, each thread of a program runs the body; `threads=()` leaves them to a launch.
    The compiler picks the `elements` of a tile, the thread blocks in a `cluster` and their
    `num_warps`, unless they are stated. Of several counts the first holds, and `tune` tries all.
    """
    options: dict[str, Any] = {"grid": grid, "warps": _counts(num_warps)}
    options.update(elements=_counts(elements), cluster=_counts(cluster))
    if threads is not None:
        options.update(level="thread", threads=_counts(threads))
    return _decorator(function, name, **options)


def host(function: Function, /) -> Kernel:
    """Defines a sequence of `language.launch` calls, which is called as one kernel is."""
    defined: Kernel = _decorator(function, None, level="host")
    return defined
