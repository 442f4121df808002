"""A workload on any target: its data, our checked launch, and its peers in PyTorch."""

from __future__ import annotations

import functools
from collections.abc import Callable

import torch

from report import Row, Settings
from tile_capi import Arguments, Program, example_source
from workloads import Workload

_CHECKED_AT_ONCE = 1 << 25
_COMPILE_OPTIONS = {
    "memory": {"coordinate_descent_tuning": True},
    # Left to choose, it would call the library that eager PyTorch already stands for.
    "matrix": {
        "max_autotune": True,
        "max_autotune_gemm_backends": "TRITON",
        "max_autotune_conv_backends": "TRITON",
    },
}


def _check(found: torch.Tensor, expected: torch.Tensor, sum_error: float) -> None:
    """Allows the output's rounding, and f32 error in sums whose terms cancel."""
    relative = absolute = 0.0
    if found.is_floating_point():
        relative = torch.finfo(found.dtype).eps + 2e-5
        absolute = sum_error * float(torch.linalg.vector_norm(expected, 1)) / expected.numel()
    parts = (tensor.reshape(-1).split(_CHECKED_AT_ONCE) for tensor in (found, expected))
    for number, (ours, theirs) in enumerate(zip(*parts, strict=True)):
        # Negated, so that NaN is wrong.
        wrong = ~((ours - theirs).abs_() <= theirs.abs() * relative + absolute)
        if wrong.any():
            first = wrong.byte().argmax() + number * _CHECKED_AT_ONCE
            at = tuple(int(i) for i in torch.unravel_index(first, found.shape or (1,)))
            raise ValueError(
                f"{int(wrong.sum())} of {len(wrong)} results are wrong; at {at} expected "
                f"{float(theirs[wrong][0]):.8g}, found {float(ours[wrong][0]):.8g}"
            )


class Trial:
    """A workload on random data. Making one compiles our kernel and checks its result."""

    def __init__(self, workload: Workload, target: str = "cuda") -> None:
        self.workload, self.target = workload, target
        noise = (workload.allocate(shape, target).normal_() for shape in workload.input_shapes)
        self.inputs = workload.prepare(*noise)
        self._expected = (workload.reference or workload.function)(
            *(tensor.double() if tensor.is_floating_point() else tensor for tensor in self.inputs)
        )
        if self._expected.is_floating_point():
            self.output = workload.allocate(self._expected.shape, target)
        else:
            self.output = torch.empty_like(self._expected)
        self._values = *self.inputs, self.output, *workload.constants
        if isinstance(workload.kernel, str):
            self.arguments = Arguments(*self._values)
            self.source = example_source(workload.kernel, workload.type_name)
            stream = torch.cuda.current_stream().cuda_stream if target == "cuda" else 0
            self.launch = self._checked(self.load().launcher(self.arguments, stream=stream))
        else:
            self.launch = self._checked(functools.partial(workload.kernel, *self._values))

    def _checked(self, launch: Callable[[], object]) -> Callable[[], object]:
        self.output.fill_(torch.nan if self.output.is_floating_point() else -1)
        launch()
        _check(self.output, self._expected, self.workload.sum_error)
        return launch

    def load(self) -> Program:
        """A new program of the example, which has compiled nothing yet."""
        return Program(self.source, name=f"{self.workload.kernel}.mlir", target=self.target)

    def tune(self, settings: Settings, row: Row) -> Callable[[], object] | None:
        """The launch of the kernel that tuning picks, if that is asked for and possible."""
        if not settings.with_tuning or isinstance(self.workload.kernel, str):
            return None
        winner = self.workload.kernel.tune(*self._values)
        row.tuned_clauses = winner.clauses
        return self._checked(functools.partial(winner, *self._values))

    def count_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in (*self.inputs, self.output))

    def torch_peers(self, settings: Settings) -> dict[str, Callable[[], object]]:
        functions = {"eager": self.workload.function}
        if settings.with_compile:
            torch.compiler.reset()  # Past a few shapes, it would fall back to eager.
            make = self.workload.make_compilable
            functions["torch.compile"] = torch.compile(
                make() if make else self.workload.function,
                dynamic=False,
                options=_COMPILE_OPTIONS.get(settings.suite),
            )
        return {name: functools.partial(f, *self.inputs) for name, f in functions.items()}
