"""How Inductor's generated module loads and calls a kernel, and compiling one before that."""

from __future__ import annotations

import dataclasses
import hashlib
import pathlib
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch._inductor.virtualized import V

from tilec import ir
from tilec.torch._sizes import Size
from tilec.torch._translate import Translation
from tilec.torch._views import View, hint


@dataclasses.dataclass(frozen=True)
class Options:
    save_mlir: str = ""
    npu: bool = False
    interpret: bool = False

    def simulators(self, device: torch.device) -> dict[str, Any]:
        """The keywords for `ir.Program`."""
        asked = {"npu": self.npu, "interpret": self.interpret}
        return {name: True for name in asked if asked[name] and device.type == "cpu"}


def prepare_compile(
    kernel: Translation, device: torch.device, options: Options
) -> Callable[[], None]:
    """A job for any thread. It compiles the variant that the first call is likely to need."""

    def evaluate(size: Size) -> Any:
        size = sympy.sympify(size)
        guesses = {x: hint(x) if x.is_integer else 1.0 for x in size.free_symbols}
        found = sympy.sympify(size.subs(guesses))
        kind = bool if not isinstance(size, sympy.Expr) else int if size.is_integer else float
        return kind(found)

    numbers = list(map(evaluate, kernel.sizes))
    tensors = [
        (
            list(map(evaluate, view.shape)),
            list(map(evaluate, view.strides)),
            max(evaluate(view.offset), 0) % 256,
            V.graph.get_dtype(view.buffer),
            view in kernel.by_value,
        )
        for view in kernel.views
    ]

    def allocate(
        shape: list[int], strides: list[int], offset: int, dtype: torch.dtype, by_value: bool
    ) -> Any:
        if by_value:
            return torch.zeros((), dtype=dtype, device="cpu").item()
        span = 1 + sum(max(size - 1, 0) * step for size, step in zip(shape, strides, strict=True))
        memory = torch.empty(offset + span, dtype=dtype, device=device)
        return memory.as_strided(shape, strides, offset)

    def job() -> None:
        try:
            arrays = [allocate(*tensor) for tensor in tensors]
        except RuntimeError:
            return  # There is no room for them now, so the first call compiles.
        ir.Program(kernel.text, **options.simulators(device)).compile(*numbers, *arrays)

    return job


def write_call(kernel: Translation, device: torch.device, options: Options) -> None:
    wrapper = V.graph.wrapper_code
    keywords = "".join(f", {name}=True" for name in options.simulators(device))
    source = f'tilec.ir.Program(r"""\n{kernel.text.strip()}\n"""{keywords})'
    wrapper.add_import_once("import tilec.ir")
    if source not in wrapper.src_to_kernel:
        wrapper.src_to_kernel[source] = f"tilec_{kernel.name}_{wrapper.next_kernel_suffix()}"
        wrapper.define_kernel(wrapper.src_to_kernel[source], source, gpu=False)
        if options.save_mlir:
            _save(kernel, pathlib.Path(options.save_mlir))
    arguments = [wrapper.codegen_python_sizevar(size) for size in kernel.sizes]
    for view in kernel.views:
        arguments.append(f"{view.buffer}.item()" if view in kernel.by_value else _spell(view))
    wrapper.writeline(f"{wrapper.src_to_kernel[source]}({', '.join(arguments)})")


def _spell(view: View) -> str:
    wrapper, layout = V.graph.wrapper_code, V.graph.get_buffer(view.buffer).get_layout()
    if (view.shape, view.strides, view.offset) == (tuple(layout.size), tuple(layout.stride), 0):
        return view.buffer
    shape, strides = map(wrapper.codegen_python_shape_tuple, (view.shape, view.strides))
    offset = wrapper.codegen_python_sizevar(view.offset)
    return f"reinterpret_tensor({view.buffer}, {shape}, {strides}, {offset})"


def _save(kernel: Translation, folder: pathlib.Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(kernel.text.encode()).hexdigest()[:8]
    (folder / f"{kernel.name}_{digest}.mlir").write_text(kernel.text, "utf-8")
