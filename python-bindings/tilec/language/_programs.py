"""Programs and threads, loops and checks."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Sequence
from typing import Any

from tilec import _dtypes
from tilec._core import Error, Expr
from tilec._frontend import effects
from tilec._frontend.loops import Range, TaskMapping
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec._steps import wrap_axis

__all__ = [
    "assume",
    "barrier",
    "condition",
    "const",
    "constexpr",
    "debug_barrier",
    "device_assert",
    "device_print",
    "launch",
    "max_constancy",
    "max_contiguous",
    "multiple_of",
    "num_programs",
    "num_threads",
    "program_id",
    "range",
    "repeat",
    "spatial",
    "static_assert",
    "static_print",
    "static_range",
    "thread_id",
]


def constexpr(value: Any) -> Any:
    """As a parameter's annotation: the kernel is compiled for each value that it is given."""
    return value


class const:
    """Triton's annotation for a parameter that is only read. The compiler finds that by itself."""


def _builtin(name: str, axis: int) -> Value:
    return Value(_dtypes.index, expr=Expr.symbol(f"{name}.{'xyz'[wrap_axis(axis, 3)]}"))


def program_id(axis: int = 0) -> Value:
    return _builtin("program", axis)


def num_programs(axis: int = 0) -> Value:
    return _builtin("grid", axis)


def thread_id(axis: int = 0) -> Value:
    return _builtin("thread", axis)


def num_threads(axis: int = 0) -> Value:
    return _builtin("block", axis)


def range(
    arg1: Any,
    arg2: Any = None,
    step: Any = None,
    num_stages: int | None = None,
    loop_unroll_factor: int | None = None,
    disallow_acc_multi_buffer: bool = False,
    flatten: bool = False,
    warp_specialize: bool = False,
    disable_licm: bool = False,
    *,
    hint: str = ".",
) -> Range:
    """Python's, with a hint: "u" unrolls, "u4" by 4, "u+" or fails; "p" is parallel."""
    start, stop = (0, arg1) if arg2 is None else (arg1, arg2)
    hint = f"u{int(loop_unroll_factor)}" if loop_unroll_factor else hint
    return Range(start, stop, 1 if step is None else step, hint)


def condition(arg1: Any, disable_licm: bool = False) -> Any:
    """Triton's wrapper for the condition of a `while`."""
    return arg1


def static_range(arg1: Any, arg2: Any = None, step: Any = None) -> Iterator[int]:
    """A loop that runs when compiling, so that its variable is a Python integer."""
    return iter(range(arg1, arg2, step))


def spatial(*shape: Any, ranks: Sequence[int] | None = None) -> TaskMapping:
    """One worker for each point of `shape`. `ranks` orders the axes; 0 is the slowest."""
    return TaskMapping.factor("spatial", shape, ranks)


def repeat(*shape: Any, ranks: Sequence[int] | None = None) -> TaskMapping:
    """One worker, with every point of `shape`."""
    return TaskMapping.factor("repeat", shape, ranks)


def barrier() -> None:
    """Waits for all threads of the program, and orders their accesses."""
    current().effect("tile_gpu.barrier")


def debug_barrier() -> None:
    """As `barrier`. At block level the compiler places them, so there it does nothing."""
    if current().level == "thread":
        barrier()


def launch(
    kernel: Any,
    *args: Any,
    grid: Any = None,
    block: Any = None,
    cluster: Any = None,
    shared: Any = None,
    **keywords: Any,
) -> None:
    """Launches a kernel from a `tilec.host` function. `shared` is bytes of dynamic memory."""
    if not hasattr(kernel, "_launch"):
        raise Error(f"expected a kernel, found {kernel!r}")
    kernel._launch(args, keywords, grid=grid, cluster=cluster, block=block, shared=shared)


def static_assert(cond: Any, msg: str = "") -> None:
    if not cond:
        raise Error(f"static assertion failed{': ' if msg else ''}{msg}")


def static_print(*values: Any, **options: Any) -> None:
    builtins.print(*values, **options)


def device_assert(cond: Any, msg: str = "assertion failed", mask: Any = None) -> None:
    effects.check(cond, msg, mask)


def device_print(prefix: Any = "", *args: Any, hex: bool = False) -> None:
    """Writes a line for each lane: the text, the lane's coordinates, and the values."""
    things = (prefix, *args)
    text = " ".join(thing for thing in things if isinstance(thing, str))
    effects.show(text, [thing for thing in things if not isinstance(thing, str)])


def assume(cond: Any) -> None:
    """A hint of Triton's. The compiler proves what it uses, so this does nothing."""


def multiple_of(input: Any, values: Any) -> Any:
    """As for `assume`."""
    return input


max_contiguous = max_constancy = multiple_of
