"""The latency suite: what compiling and launching cost on the host."""

from __future__ import annotations

import functools
import os
import random
import tempfile
from collections.abc import Callable

import python_latency
import workloads
from python_latency import host_us
from report import Row, Settings
from trial import Trial
from workloads import Workload, draw_size


def _measure_compile(workload: Workload, row: Row) -> None:
    """From source to machine code, with no cache. Ours includes loading it; Triton's does not."""
    import triton_peers

    trial = Trial(workload)
    programs = []  # Kept, as unloading is no part of compiling.

    def compile_ours() -> None:
        programs.append(trial.load())
        programs[-1].compile(trial.arguments)

    row.ours_us = host_us(compile_ours, samples=5)

    with tempfile.TemporaryDirectory() as caches:

        def compile_triton() -> None:
            os.environ["TRITON_CACHE_DIR"] = tempfile.mkdtemp(dir=caches)
            triton_peers.bind(workload.kernel, *trial.inputs, trial.output).compile()

        try:
            row.peers["triton"] = host_us(compile_triton, samples=3)
        finally:
            del os.environ["TRITON_CACHE_DIR"]


def benchmarks(settings: Settings, rng: random.Random | None) -> dict[str, Callable[[Row], None]]:
    compiled = [
        workloads.add(1 << 24, "bf16").as_example("add"),
        workloads.softmax(4096, 4096).as_example("softmax"),
        workloads.matmul(4096, 4096, 4096).as_example("matmul"),
    ]
    if rng:
        size = functools.partial(draw_size, rng, 16, 4096)
        compiled += [
            workloads.add(size() * size(), "bf16").as_example("add"),
            workloads.softmax(size(), size()).as_example("softmax"),
            workloads.matmul(size(), size(), size()).as_example("matmul"),
        ]
    return {
        **{f"compile {w.name}": functools.partial(_measure_compile, w) for w in compiled},
        **python_latency.benchmarks(size() if rng else None),
    }
