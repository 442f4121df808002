"""A kernel: calling it, and looking at its code."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import linecache
import os
import pathlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilec import _core, _pipelines, _programs, ir
from tilec._core import Error
from tilec._dtypes import PointerType
from tilec._frontend import entry, launches, parameters, source
from tilec._frontend.entry import Blueprint
from tilec._frontend.trace import Trace
from tilec._tensor import Tensor

Function = Callable[..., Any]


class Kernel(_core.Launcher):
    """Call it with an array or a number for each parameter, and symbols by keyword.

    The arrays' device picks the target. On a GPU the call only enqueues the kernel, on the
    current stream of the arrays' library.
    """

    def __init__(self, blueprint: Blueprint, simulator: str = "") -> None:
        self._blueprint, self._simulator = blueprint, simulator
        source.tree_of(blueprint.function)
        given = inspect.signature(blueprint.function, follow_wrapped=False).parameters
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in given.values()):
            raise Error(f"'{blueprint.name}' cannot take * or ** parameters; pass a tuple")
        self._names = list(given)
        self._defaults = {name: p.default for name, p in given.items() if p.default is not p.empty}
        for name, tensor in blueprint.annotations.items():
            if isinstance(tensor, Tensor) and tensor.source.value is not None:
                self._defaults[name] = tensor.source.value
        are_constant = [name in blueprint.constants for name in given]
        super().__init__(blueprint.name, self._names, are_constant, self._defaults)
        self.__name__, self.__doc__ = blueprint.name, blueprint.function.__doc__

    def __repr__(self) -> str:
        return f"<tilec.Kernel {self.__name__}>"

    @functools.cached_property
    def interpret(self) -> Kernel:
        """This kernel on the interpreter, which reports races and reads of unset memory."""
        return Kernel(self._blueprint, "interpreter")

    @functools.cached_property
    def npu(self) -> Kernel:
        """This kernel on the simulated NPU. Its `estimate` gives the cycles of a call."""
        return Kernel(self._blueprint, "npu")

    @property
    def clauses(self) -> dict[str, int]:
        """Those of "elements", "cluster" and "warps" that were stated, or that `tune` chose."""
        return self._blueprint.clauses

    @property
    def __tile_function__(self) -> Function:
        """What a call from another kernel runs."""
        return self._blueprint.function

    @property
    def _default_arch(self) -> str:
        return "npu" if self._simulator == "npu" else ""

    def _trace(
        self,
        values: Mapping[str, Any],
        keywords: Mapping[str, Any],
        builder: _core.Builder | None = None,
    ) -> tuple[_core.Module, Trace]:
        blueprint = self._blueprint
        arguments = {
            name: _constant(name, x) if name in blueprint.constants else parameters.describe(x)
            for name, x in values.items()
        }
        builder = builder or _core.Builder(_core.Module())
        try:
            trace = entry.trace_function(builder, blueprint, arguments, keywords)
        except entry.LocatedError as error:
            raise Error(str(error)) from error.__cause__
        trace.refuse_unused_keywords(blueprint.name)
        return builder.module.run("cse"), trace

    def _specialize(self, values: list[Any], keywords: dict[str, Any]) -> tuple[Any, list[Any]]:
        module, trace = self._trace(dict(zip(self._names, values, strict=True)), keywords)
        if any(leaf.device == "any" for leaf in trace.leaves):
            raise Error(f"'{self.__name__}' must be called on arrays, not on a symbolic Tensor")
        touched = [(b.name, str(b.device)) for b in trace.buffers if b.is_touched]
        target = _programs.pick_target(touched, self._simulator)
        watches = [*trace.watches.values(), _programs.watch_settings()]
        return _programs.load(module.text(locations=True), target), watches

    def _bind(
        self, args: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Each parameter's value, and the other keywords. A declared tensor may be left out."""
        if len(args) > len(self._names):
            raise TypeError(f"{self.__name__}() takes {len(self._names)} arguments")
        declared = {
            name: tensor
            for name, tensor in self._blueprint.annotations.items()
            if isinstance(tensor, Tensor | PointerType) and name not in self._blueprint.constants
        }
        given = {
            **declared,
            **self._defaults,
            **dict(zip(self._names, args, strict=False)),
            **keywords,
        }
        for name in self._names:
            if name not in given:
                raise TypeError(f"{self.__name__}() needs the argument '{name}'")
        return {name: given.pop(name) for name in self._names}, given

    def _launch(self, args: Sequence[Any], keywords: Mapping[str, Any], **geometry: Any) -> None:
        launches.launch(self._blueprint, *self._bind(args, keywords), geometry)

    def _module_for(
        self, args: Sequence[Any], keywords: Mapping[str, Any], is_variant: bool
    ) -> _core.Module:
        module, trace = self._trace(*self._bind(args, keywords))
        if is_variant and self._blueprint.level != "host":
            (kernel,) = module.body.operations
            builder, example = _core.Builder(module), trace.example()
            builder.set_attribute(kernel, "variant_of", "{}", self.__name__)
            syntax = "{ " + ", ".join(["{} = {}"] * len(example)) + " }"
            builder.set_attribute(
                kernel, "example", syntax, *(x for pair in example.items() for x in pair)
            )
        return module

    def tune(self, *args: Any, **keywords: Any) -> Kernel:
        """This kernel with the meta symbols and clauses that are fastest on these arguments.

        It measures on copies of what the kernel writes, and remembers the answer on disk.
        """
        from tilec import _tuning

        blueprint = dataclasses.replace(self._blueprint, chosen={})
        module, trace = Kernel(blueprint)._trace(*self._bind(args, keywords))
        devices = sorted({str(buffer.device) for buffer in trace.buffers if buffer.is_touched})
        is_gpu = any(device.startswith("cuda") for device in devices)

        def make(choice: _tuning.Choice) -> Kernel:
            return Kernel(_tuning.apply(blueprint, choice))

        key = str(module), trace.example(), [_tuning.identify(device) for device in devices]
        choices = _tuning.list_choices(blueprint, trace, is_gpu)
        return make(
            _tuning.choose(self.__name__, key, choices, make, lambda f: f(*args, **keywords))
        )

    def ir(self, *args: Any, after: str = "", **keywords: Any) -> _core.Module:
        """The IR for arguments like these, after passes such as "tile-masking,cse".

        What a call would run before the first of them runs too.
        Needs no device. A `Tensor` can stand for an array, and does by default where the kernel
        declares one; its type defaults to float32.
        """
        module = self._module_for(args, keywords, is_variant=bool(after))
        return module.run(_pipelines.lead_up_to(after, self._default_arch)) if after else module

    def ptx(self, *args: Any, arch: str = "", **keywords: Any) -> str:
        """The PTX for arguments like these, which are as for `ir`."""
        return str(ir.translate(self._module_for(args, keywords, is_variant=True), "ptx", arch))

    def ascendc(self, *args: Any, **keywords: Any) -> str:
        """The Ascend C for arguments like these, which are as for `ir`."""
        return str(ir.translate(self._module_for(args, keywords, is_variant=True), "ascendc"))

    def report(self, *args: Any, arch: str = "", **keywords: Any) -> str:
        """What the compiler makes of each line, and the time of each stage. Needs no device.

        The arguments are as for `ir`, and `arch` is a GPU, a CPU or an NPU.
        """
        start = time.perf_counter()
        text = self._module_for(args, keywords, is_variant=True).text(locations=True)
        seconds = time.perf_counter() - start
        return _core.report(text, arch or self._default_arch, seconds, linecache.getline)

    def build(
        self, path: str | os.PathLike[str], *args: Any, arch: str = "", **keywords: Any
    ) -> None:
        """For `folder/name`, writes `folder/name.h` and `folder/libname.a`, for C programs.

        The arguments are as for `ir`, and `arch` is a GPU or a CPU.
        """
        write_library(self._module_for(args, keywords, is_variant=False), pathlib.Path(path), arch)


def write_library(module: _core.Module, path: pathlib.Path, arch: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    _core.build_library(module.text(locations=True), str(path), arch)


def _constant(name: str, value: Any) -> Any:
    found = _core.describe(value)
    if found is None or not found.device:
        return value
    if type(value).__module__ != "numpy" or type(value).__hash__ is None:
        raise Error(f"argument '{name}': it is constexpr, so it cannot be an array")
    return value.item()
