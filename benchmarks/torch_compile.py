"""Times torch.compile with Tile's back end beside the default one, on a CUDA GPU or the CPU.

The workloads are the memory suite as ordinary PyTorch, and a training step of four models. A
second table has the time that each back end spends on generating and compiling kernels.
"""

from __future__ import annotations

import argparse
import functools
import json
import logging
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._dynamo.utils import compilation_time_metrics

import cpu
import throughput
import torch_models
import workloads
from report import Row, format_table
from trial import Trial

Functions = dict[str, Callable[[], object]]
_BACKENDS = {"ours": "tilec", "torch.compile": "inductor"}
# Writing the kernels, waiting for their compilers, and Inductor's choice among its block sizes.
_KERNEL_PHASES = (
    "Scheduler.codegen",
    "PyCodeCache.load_by_key_path",
    "CachingAutotuner.benchmark_all_configs",
)
_MODEL_ROUNDS, _MODEL_STEPS = 5, 3


class _FailOnFallback(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        raise RuntimeError(record.getMessage())


class _CheckedTrial(Trial):
    def check(self, function: Callable[[], object]) -> None:
        self._checked(lambda: self.output.copy_(function()))


def _compile(make: Callable[[str], Callable[[], object]], compiles: Row) -> Functions:
    """The function for each back end, after its first call."""
    torch.compiler.reset()
    functions = {name: make(backend) for name, backend in _BACKENDS.items()}
    for name, function in functions.items():
        compilation_time_metrics.clear()
        function()
        phases = (compilation_time_metrics.get(phase, ()) for phase in _KERNEL_PHASES)
        compiles.peers[name] = 1e6 * sum(map(sum, phases))
    compiles.ours_us = compiles.peers.pop("ours")
    return functions


def _compare_us(functions: Functions, device: str) -> dict[str, float]:
    if device == "cpu":
        return cpu._compare_us(functions)
    return dict(zip(functions, throughput.device_us(*functions.values()), strict=True))


def _compare_steps_us(functions: Functions, device: str) -> dict[str, float]:
    """By the clock, as the host's work between launches counts too."""

    def sample(function: Callable[[], object]) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(_MODEL_STEPS):
            function()
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start) / _MODEL_STEPS

    if device == "cpu":
        return cpu._compare_us(functions)
    rounds = [{name: sample(f) for name, f in functions.items()} for _ in range(_MODEL_ROUNDS + 1)]
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in functions}


def _measure_workload(
    workload: workloads.Workload, options: argparse.Namespace, compiles: Row
) -> dict[str, float]:
    trial = _CheckedTrial(workload, options.device)

    def make(backend: str) -> Callable[[], object]:
        compiled = torch.compile(workload.function, backend=backend, dynamic=options.dynamic)
        return functools.partial(compiled, *trial.inputs)

    functions = _compile(make, compiles)
    trial.check(functions["ours"])
    return _compare_us({**functions, "plain kernel": trial.launch}, options.device)


def _measure_model(name: str, options: argparse.Namespace, compiles: Row) -> dict[str, float]:
    dtype = torch.float32 if options.device == "cpu" else torch.bfloat16
    model, inputs = torch_models.make(name, options.device, dtype, options.tiny)

    def make(backend: str) -> Callable[[], object]:
        compiled = torch.compile(model, backend=backend, dynamic=options.dynamic, mode=options.mode)
        return functools.partial(torch_models.step, compiled, inputs)

    return _compare_steps_us(_compile(make, compiles), options.device)


def _benchmarks(options: argparse.Namespace) -> dict[str, Any]:
    if options.suite == "models":
        return {name: functools.partial(_measure_model, name) for name in torch_models.MODELS}
    rng = None if options.seed is None else random.Random(options.seed)
    found = (workloads.cpu if options.device == "cpu" else workloads.memory)(rng)
    plain = (workload for workload in found if not workload.name.startswith("matmul"))
    return {workload.name: functools.partial(_measure_workload, workload) for workload in plain}


def _start(device: str, cache: str) -> str:
    """Empties the caches, has each back end pay for its start, and describes the machine."""
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=cache, TILE_CACHE_DIR="")
    logging.getLogger("tilec.torch").addHandler(_FailOnFallback())
    if device == "cpu":
        cpu._prepare_process()
    for backend in _BACKENDS.values():
        torch.compile(lambda x: x.cos().sum(0), backend=backend)(torch.ones(9, 9, device=device))
    if device == "cpu":
        return cpu.describe_machine()
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", required=True, choices=("memory", "models"))
    parser.add_argument("--device", default="cuda", choices=("cuda", "cpu"))
    parser.add_argument("--seed", type=int, help="also run shapes drawn from this seed")
    parser.add_argument(
        "--only", type=re.compile, default="", metavar="REGEX", help="select workloads by name"
    )
    parser.add_argument("--dynamic", action="store_true", help="compile for symbolic sizes")
    parser.add_argument("--tiny", action="store_true", help="give the models the tests' sizes")
    parser.add_argument("--mode", help="torch.compile's, for the models")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here")
    return parser.parse_args()


def main() -> None:
    options = _parse_arguments()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no GPU; pass --device cpu")
    chosen = {k: x for k, x in _benchmarks(options).items() if options.only.search(k)}
    if not chosen:
        sys.exit(f"error: no workload matches '{options.only.pattern}'")
    runs, compiles = [], []
    with tempfile.TemporaryDirectory() as cache:
        print(_start(options.device, cache), flush=True)
        for name, measure in chosen.items():
            runs.append(row := Row(name))
            compiles.append(Row(f"compile {name}"))
            try:
                row.peers = measure(options, compiles[-1])
                row.ours_us = row.peers.pop("ours")
            except Exception as error:
                row.fail(error)
            print(f"{name}: {row.error or f'{row.ours_us:.1f} us'}", file=sys.stderr, flush=True)
            if options.json:
                rows = [one.to_json() for one in runs + compiles]
                options.json.write_text(json.dumps(rows, indent=2) + "\n")
    print(format_table(runs), format_table(compiles), sep="\n\n")
    if failures := sum(row.error is not None for row in runs):
        sys.exit(f"error: {failures} of {len(runs)} workloads failed")


if __name__ == "__main__":
    main()
