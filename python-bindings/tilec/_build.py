"""Ahead-of-time libraries."""

from __future__ import annotations

import dataclasses
import inspect
import os
import pathlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tilec import _core
from tilec._core import Error
from tilec._define import make
from tilec._kernel import Kernel, write_library

Config = tuple[Sequence[Any], Mapping[str, Any], Mapping[str, Any]]


@dataclasses.dataclass
class Library:
    """The kernels of a library, by their configurations.

    A call takes a kernel's arguments, and then the values that pick its configuration.
    """

    name: str
    kernels: dict[tuple[Any, ...], Kernel]

    def __call__(self, *args: Any) -> None:
        split = len(args) - len(next(iter(self.kernels)))
        if args[split:] not in self.kernels:
            raise Error(f"'{self.name}' has no configuration {args[split:]}")
        self.kernels[args[split:]](*args[:split])


def build(
    premake: Callable[..., Any],
    configs: Iterable[Config],
    *,
    meta_parameters: Iterable[str] | None = None,
    caller: str | None = None,
    kernel_name: str | None = None,
    output_dir: str | os.PathLike[str],
    lazy: bool = False,
    arch: str = "",
) -> Library:
    """Writes a header and a library with the entries `name_0`, `name_1`, ...

    Each config is `(args, kwargs, options)`: `premake(*args, **kwargs)` gives the first three
    arguments of `make`, and `options` any others. Of the configs that differ only in options and
    in `meta_parameters`, the first counts.
    """
    metas = set(meta_parameters or ())
    kernels: dict[tuple[Any, ...], Kernel] = {}
    for args, keywords, options in configs:
        given = inspect.signature(premake).bind(*args, **keywords).arguments
        key = tuple(value for parameter, value in given.items() if parameter not in metas)
        if key not in kernels:
            arrangement, application, tensors = premake(*args, **keywords)
            name = kernel_name = kernel_name or application.__name__.strip("_")
            entry = f"{name}_{len(kernels)}"
            kernels[key] = make(arrangement, application, tensors, kernel_name=entry, **options)
    if len({len(key) for key in kernels}) != 1:
        raise Error("expected one or more configs, which all give the same parameters")
    builder = _core.Builder(_core.Module())
    for kernel in kernels.values():
        kernel._trace(*kernel._bind((), {}), builder)
    write_library(builder.module, pathlib.Path(output_dir, name), arch)
    return Library(name, kernels)
