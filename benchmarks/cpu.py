"""Times a workload on the CPU, beside PyTorch on the same cores."""

from __future__ import annotations

import ctypes
import functools
import os
import platform
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch._inductor import cpu_vec_isa

from report import Row, Settings
from trial import Trial
from workloads import Workload

_ROUNDS = 8
_ROUND_SECONDS = 0.06
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    cores = len(os.sched_getaffinity(0))
    return f"{next(names, platform.machine())}, {cores} cores, PyTorch {torch.__version__}"


@functools.cache
def _prepare_process() -> None:
    """Lets PyTorch reuse the memory of its results, as we do, and not pay for new pages."""
    library = ctypes.CDLL(None)
    library.mallopt(_M_MMAP_MAX, 0)
    library.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    torch.set_num_threads(len(os.sched_getaffinity(0)))


def _sample_us(function: Callable[[], object]) -> float:
    function()
    times: list[float] = []
    while len(times) < 2 or sum(times) < _ROUND_SECONDS:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def _compare_us(functions: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Takes turns, and keeps each one's best round: neighbours on a shared host only add time."""
    rounds = []
    for _ in range(_ROUNDS):
        time.sleep(0.25)  # PyTorch's idle threads spin for up to 0.2 s, on the same cores.
        rounds.append({name: _sample_us(f) for name, f in functions.items()})
    return {name: min(times[name] for times in rounds) for name in functions}


@functools.cache
def _copied_bytes_per_us() -> float:
    source = torch.randn(1 << 26)
    target = torch.empty_like(source)
    return 2 * int(source.nbytes) / _compare_us({"": lambda: target.copy_(source)})[""]


def measure(settings: Settings, workload: Workload, row: Row) -> None:
    _prepare_process()
    if settings.with_compile and not cpu_vec_isa.pick_vec_isa():
        raise RuntimeError("torch.compile cannot vectorize here, so it would be no fair peer")
    trial = Trial(workload, "cpu")
    functions = {"ours": trial.launch, **trial.torch_peers(settings)}
    if tuned := trial.tune(settings, row):
        functions["tuned"] = tuned
    row.peers = _compare_us(functions)
    row.ours_us, row.tuned_us = row.peers.pop("ours"), row.peers.pop("tuned", None)
    if workload.has_floor:
        row.floor_us = trial.count_bytes() / _copied_bytes_per_us()


def measure_compile(workload: Workload, row: Row) -> None:
    """From source to code that can run, in a process that has compiled before."""
    trial = Trial(workload, "cpu")
    row.ours_us = _compare_us({"": lambda: trial.load().compile(trial.arguments)})[""]
