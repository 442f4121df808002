"""Checks a workload and times it on the GPU, beside eager and compiled PyTorch."""

from __future__ import annotations

import functools
import statistics
from collections.abc import Callable

import torch

from report import Row, Settings
from tile_capi import Arguments, Program, example_source
from workloads import Workload

_FLUSH_BYTES = 256 << 20  # Several times any L2.
_BUDGET_US = 30_000
_COMPILE_OPTIONS = {
    "memory": {"coordinate_descent_tuning": True},
    # Left to choose, it would call the library that eager PyTorch already stands for.
    "matrix": {
        "max_autotune": True,
        "max_autotune_gemm_backends": "TRITON",
        "max_autotune_conv_backends": "TRITON",
    },
}


def device_us(function: Callable[[], object]) -> float:
    """The median time on the GPU, from a cold L2."""
    flush = torch.empty(_FLUSH_BYTES, dtype=torch.int8, device="cuda")

    def sample(count: int) -> float:
        events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(count)]
        for start, end in events:
            flush.zero_()  # It also keeps the GPU busy while the host enqueues.
            start.record()
            function()
            end.record()
        torch.cuda.synchronize()
        return 1e3 * float(statistics.median(start.elapsed_time(end) for start, end in events))

    function()
    return sample(max(3, min(100, int(_BUDGET_US / sample(2)))))


@functools.cache
def _copied_bytes_per_us() -> float:
    source = torch.randn(1 << 28, device="cuda")
    target = torch.empty_like(source)
    return 2 * int(source.nbytes) / device_us(lambda: target.copy_(source))


def _check(found: torch.Tensor, expected: torch.Tensor) -> None:
    """Allows the output's rounding, and f32 error in sums whose terms cancel."""
    tolerance = 0
    if found.is_floating_point():
        size = expected.abs()
        tolerance = size * (torch.finfo(found.dtype).eps + 2e-5) + 1e-4 * size.mean()
    wrong = ~((found - expected).abs() <= tolerance)  # Negated, so that NaN is wrong.
    if wrong.any():
        at = tuple(int(i) for i in torch.unravel_index(wrong.byte().argmax(), wrong.shape))
        raise ValueError(
            f"{int(wrong.sum())} of {wrong.numel()} results are wrong; at {at} expected "
            f"{float(expected[at]):.8g}, found {float(found[at]):.8g}"
        )


class Trial:
    """A workload on random data. Making one compiles our kernel and checks its result."""

    def __init__(self, workload: Workload, target: str = "cuda") -> None:
        self.workload, self.target = workload, target
        noise = (workload.allocate(shape, target).normal_() for shape in workload.input_shapes)
        self.inputs = workload.prepare(*noise)
        expected = workload.function(
            *(tensor.double() if tensor.is_floating_point() else tensor for tensor in self.inputs)
        )
        if expected.is_floating_point():
            self.output = workload.allocate(expected.shape, target).fill_(torch.nan)
        else:
            self.output = torch.full_like(expected, -1)
        self.arguments = Arguments(*workload.arrange(*self.inputs, self.output))
        self.source = example_source(workload.example, workload.type_name)

        stream = torch.cuda.current_stream().cuda_stream if target == "cuda" else 0
        self.launch = self.load().launcher(self.arguments, stream=stream)
        self.launch()
        _check(self.output, expected)

    def load(self) -> Program:
        """A new program, which has compiled nothing yet."""
        return Program(self.source, name=f"{self.workload.example}.mlir", target=self.target)

    def count_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in (*self.inputs, self.output))

    def torch_peers(self, settings: Settings) -> dict[str, Callable[[], object]]:
        functions = {"eager": self.workload.function}
        if settings.with_compile:
            torch.compiler.reset()  # Past a few shapes, it would fall back to eager.
            functions["torch.compile"] = torch.compile(
                self.workload.function, dynamic=False, options=_COMPILE_OPTIONS.get(settings.suite)
            )
        return {name: functools.partial(f, *self.inputs) for name, f in functions.items()}


def measure(settings: Settings, workload: Workload, row: Row) -> None:
    trial = Trial(workload)
    row.ours_us = device_us(trial.launch)
    if workload.has_floor:
        row.floor_us = trial.count_bytes() / _copied_bytes_per_us()
    for name, function in trial.torch_peers(settings).items():
        row.peers[name] = device_us(function)
