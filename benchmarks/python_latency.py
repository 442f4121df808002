"""What tilec costs on the host, beside Triton: importing, compiling, a first call, a warm call."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch

import python_kernels
from report import Row

_LAUNCHES_PER_SAMPLE = 500  # Few enough that the launch queue never fills and blocks.

_REFERENCES: dict[str, Callable[..., torch.Tensor]] = {
    "add": torch.add,
    "softmax": lambda x: x.softmax(1),
    "matmul": lambda a, b: (a.double() @ b.double()).to(a.dtype),
    "attention": torch.nn.functional.scaled_dot_product_attention,
}
_KEYWORDS = {"attention": {"is_causal": False}}
_COMPILED = {
    "add": (1 << 24,),
    "softmax": (4096, 4096),
    "matmul": (4096, 4096),
    "attention": (4, 32, 4096, 128),
}

_EMPTY_KERNEL = b"""
.version 7.0
.target sm_80
.address_size 64
.entry empty(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 n) { ret; }
"""
_LAUNCH_LOOP = """
typedef int Launch(void *, int, int, int, int, int, int, int, void *, void **, void **);
int repeat(Launch *launch, void *kernel, int count) {
  long zero = 0;
  void *parameters[] = {&zero, &zero, &zero, &zero};
  int status = 0;
  while (count--)
    status |= launch(kernel, 1, 1, 1, 128, 1, 1, 0, 0, parameters, 0);
  return status;
}
"""
# Each prints the seconds that its import takes, and then those of a first call.
_FRESH_PROCESS = """
import gc, time, torch
a, b, c = torch.ones(3, 1 << 20, device="cuda")
torch.cuda.synchronize()
gc.collect()  # Or a pass over PyTorch's objects may fall into either phase.
start = time.perf_counter()
import {module} as module
imported = time.perf_counter()
{call}
torch.cuda.synchronize()
print(imported - start, time.perf_counter() - imported)
assert bool((c == 2).all())
"""
_FIRST_CALLS = {
    "ours": {"module": "python_kernels", "call": "module.make('add')(a, b, c)"},
    "triton": {"module": "triton_peers", "call": "module.bind('add', a, b, c).launcher()()"},
}


def host_us(function: Callable[[], object], samples: int, calls: int = 1) -> float:
    """The median time of a call. One slow sample, such as the first, does not count."""
    times = []
    for _ in range(samples):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            function()
        times.append((time.perf_counter() - start) * 1e6 / calls)
    return statistics.median(times)


@contextlib.contextmanager
def _empty_caches() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        names = {"TILE_CACHE_DIR": f"{folder}/tile", "TRITON_CACHE_DIR": f"{folder}/triton"}
        with mock.patch.dict(os.environ, names):
            yield


def _arguments(example: str, shape: tuple[int, ...], dtype: Any) -> list[Any]:
    count = {"softmax": 2, "attention": 4}.get(example, 3)
    return [torch.randn(shape, device="cuda", dtype=dtype) for _ in range(count)]


def _check(example: str, kernel: Callable[..., None], arguments: list[Any]) -> None:
    kernel(*arguments, **_KEYWORDS.get(example, {}))
    *inputs, output = arguments
    # These two round their sums in another way than PyTorch does.
    loose = {"rtol": 2**-6, "atol": 2**-6} if example in ("matmul", "attention") else {}
    torch.testing.assert_close(output, _REFERENCES[example](*inputs), **loose)


def _measure_compile(example: str, shape: tuple[int, ...], row: Row) -> None:
    """From Python source to machine code. Ours includes loading it; Triton's does not."""
    import triton_peers

    arguments = _arguments(example, shape, torch.bfloat16)
    _check(example, python_kernels.make(example), arguments)
    kernels = []  # Kept, as unloading is no part of compiling.

    @_empty_caches()
    def ours() -> None:
        kernels.append(python_kernels.make(example))
        kernels[-1].compile(*arguments, **_KEYWORDS.get(example, {}))

    row.ours_us = host_us(ours, samples=7)
    peer = _empty_caches()(lambda: triton_peers.bind(example, *arguments).compile())
    row.peers["triton"] = host_us(peer, samples=5)


@functools.cache
def _in_fresh_process(who: str) -> list[float]:
    with _empty_caches():
        command = [sys.executable, "-c", _FRESH_PROCESS.format(**_FIRST_CALLS[who])]
        output = subprocess.check_output(command, cwd=Path(__file__).parent)
    return [float(seconds) * 1e6 for seconds in output.split()]


def _measure_fresh(phase: int, row: Row) -> None:
    row.ours_us, row.peers["triton"] = (_in_fresh_process(who)[phase] for who in _FIRST_CALLS)


def _bare_launches() -> Callable[[], object]:
    """A sample's worth of cuLaunchKernel, in a loop in C."""
    driver, module, kernel = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", f"{folder}/loop.so"]
        subprocess.run(command, input=_LAUNCH_LOOP, text=True, check=True)
        loop = ctypes.CDLL(f"{folder}/loop.so")
    launch = functools.partial(loop.repeat, driver.cuLaunchKernel, kernel, _LAUNCHES_PER_SAMPLE)
    if (
        driver.cuModuleLoadData(ctypes.byref(module), _EMPTY_KERNEL)
        or driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"empty")
        or launch()
    ):
        raise RuntimeError("cannot launch an empty kernel")
    return launch


def _measure_launch(size: int, row: Row) -> None:
    """A warm call on PyTorch's tensors."""
    import triton_peers

    a, b, c = arguments = _arguments("add", (size,), torch.float32)
    kernel = python_kernels.make("add")
    _check("add", kernel, arguments)
    bare = _bare_launches()
    calls: dict[str, Callable[[], object]] = {
        "ours": functools.partial(kernel, a, b, c),
        "triton": triton_peers.bind("add", a, b, c).launcher(),
        "eager": functools.partial(torch.add, a, b, out=c),
    }
    # They take turns, as the driver's own cost drifts.
    samples: dict[str, list[float]] = {name: [] for name in ("floor", *calls)}
    for _ in range(101):
        samples["floor"].append(host_us(bare, samples=1) / _LAUNCHES_PER_SAMPLE)
        for name, call in calls.items():
            samples[name].append(host_us(call, samples=1, calls=_LAUNCHES_PER_SAMPLE))
    row.peers = {name: statistics.median(times) for name, times in samples.items()}
    row.floor_us, row.ours_us = row.peers.pop("floor"), row.peers.pop("ours")


def benchmarks(drawn_size: int | None) -> dict[str, Callable[[Row], None]]:
    sizes = [1024] if drawn_size is None else [1024, drawn_size]
    return {
        "python import": functools.partial(_measure_fresh, 0),
        "python first call": functools.partial(_measure_fresh, 1),
        **{
            f"python compile {example}": functools.partial(_measure_compile, example, shape)
            for example, shape in _COMPILED.items()
        },
        **{f"python launch add {size}": functools.partial(_measure_launch, size) for size in sizes},
    }
