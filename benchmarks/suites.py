"""Finds the benchmarks of a suite and runs one of them."""

from __future__ import annotations

import functools
import os
import random
from collections.abc import Callable

import torch

import cpu
import latency
import throughput
import workloads
from report import Row, Settings
from tile_capi import why_unavailable

# The driver reads this when it starts. Its cache would hide the cost of assembling PTX.
os.environ["CUDA_CACHE_DISABLE"] = "1"
torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False

Benchmark = Callable[[Row], None]


def describe_machine(settings: Settings) -> str:
    if settings.suite == "cpu":
        return cpu.describe_machine()
    if reason := why_unavailable("cuda"):
        raise RuntimeError(reason)
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"


def benchmarks(settings: Settings) -> dict[str, Benchmark]:
    rng = None if settings.seed is None else random.Random(settings.seed)
    if settings.suite == "latency":
        return latency.benchmarks(settings, rng)
    if settings.suite == "cpu":
        found = {w.name: functools.partial(cpu.measure, settings, w) for w in workloads.cpu(rng)}
        softmax = workloads.softmax(64, 4096, "f32").as_example("softmax")
        for w in (softmax, workloads.matmul(256, 256, 256, "f32").as_example("matmul")):
            found[f"compile {w.kernel}"] = functools.partial(cpu.measure_compile, w)
        return dict(found)
    suite = {"memory": workloads.memory, "matrix": workloads.matrix}[settings.suite]
    return {w.name: functools.partial(throughput.measure, settings, w) for w in suite(rng)}


def measure(settings: Settings, name: str) -> Row:
    """Reports a failure in the row, and raises only if this process cannot go on."""
    row = Row(name)
    if settings.with_tuning:
        os.environ["TILE_CACHE_DIR"] = ""  # It would remember an earlier run's winner.
    torch.manual_seed(settings.seed or 0)
    try:
        benchmarks(settings)[name](row)
    except Exception as error:
        row.fail(error)
    if settings.suite != "cpu":
        torch.cuda.synchronize()  # After a fault, every call on the context fails.
        torch.cuda.empty_cache()
    return row
