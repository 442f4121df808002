"""Times a workload on the GPU, beside eager and compiled PyTorch."""

from __future__ import annotations

import functools
import statistics
from collections.abc import Callable

import torch

from report import Row, Settings
from trial import Trial
from workloads import Workload

_FLUSH_BYTES = 256 << 20  # Several times any L2.
_BUDGET_US = 30_000


def device_us(*functions: Callable[[], object]) -> list[float]:
    """The median time of each on the GPU, from a cold L2.

    They take turns, as a GPU that has grown hot is slower.
    """
    flush = torch.empty(_FLUSH_BYTES, dtype=torch.int8, device="cuda")

    def enqueue(function: Callable[[], object]) -> tuple[torch.cuda.Event, torch.cuda.Event]:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        flush.zero_()  # It also keeps the GPU busy while the host enqueues.
        start.record()
        function()
        end.record()
        return start, end

    def sample(count: int) -> list[float]:
        rounds = [list(map(enqueue, functions)) for _ in range(count)]
        torch.cuda.synchronize()
        return [
            1e3 * float(statistics.median(start.elapsed_time(end) for start, end in own))
            for own in zip(*rounds, strict=True)
        ]

    for function in functions:
        function()
    return sample(max(5, min(100, int(_BUDGET_US / statistics.mean(sample(2))))))


@functools.cache
def _copied_bytes_per_us() -> float:
    source = torch.randn(1 << 28, device="cuda")
    target = torch.empty_like(source)
    return 2 * int(source.nbytes) / device_us(lambda: target.copy_(source))[0]


def measure(settings: Settings, workload: Workload, row: Row) -> None:
    trial = Trial(workload)
    tuned = trial.tune(settings, row)
    peers = trial.torch_peers(settings)
    row.ours_us, *others = device_us(trial.launch, *peers.values(), *filter(None, [tuned]))
    row.tuned_us = others.pop() if tuned else None
    row.peers = dict(zip(peers, others, strict=True))
    if workload.has_floor:
        row.floor_us = trial.count_bytes() / _copied_bytes_per_us()
