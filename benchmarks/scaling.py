"""How the time in our passes grows with the length of a kernel. Needs no GPU.

Each shape of kernel goes through `tile-opt --tile-to-nvvm` at two lengths, one ten times the other.
"""

from __future__ import annotations

import argparse
import collections
import json
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

LIMIT = 12
ROW = "%x: view<f32[N]>, %y: view<f32[N]>"


def _chain(clauses: str, step: str, length: int, arguments: str = ROW) -> str:
    """A kernel in which `step` makes `%v{next}` of `%v{i}`, `length` times."""
    steps = "\n".join(step.format(i=i, next=i + 1) for i in range(length))
    return f"""tile.kernel @k({arguments}) {clauses} {{
      %v0 = tile.load %x
      {steps}
      tile.store %v{length}, %y
    }}"""


def _threads(length: int) -> str:
    step = """%b{i} = tile.declare shared : view<f32[128]>
      tile.buffer_store %v{i}, %b{i}[thread.x]
      tile_gpu.barrier
      %v{next} = tile.buffer_load %b{i}[(thread.x + {next}) mod 128]"""
    steps = "\n".join(step.format(i=i, next=i + 1) for i in range(length))
    return f"""tile.kernel @k(%x: view<f32[128]>) threads [128] {{
      %v0 = tile.buffer_load %x[thread.x]
      {steps}
      tile.buffer_store %v{length}, %x[thread.x]
    }}"""


_SMALL = "where [N <= 1024]"
_SQUARE = "%x: view<f32[32, 32]>, %y: view<f32[32, 32]>"
_ARITHMETIC = "%s{i} = tile.mul %v{i}, %v0\n%v{next} = tile.add %s{i}, %v{i}"
_REDUCTION = "%s{i} = tile.reduce sum %v{i} over [0]\n%v{next} = tile.sub %v{i}, %s{i}"
_ACCESS = "tile.store %v{i}, %y\n%v{next} = tile.buffer_load %y[d0 + {next}] protected : f32[N]"
_LOOP = """%v{next} = tile.for %k{i} = 0 to N carry(%c{i} = %v{i}) {{
  %s{i} = tile.add %c{i}, %v0
  tile.yield %s{i}
}}"""
_BRANCH = """%t{i} = tile.test [N > {i}]
%v{next} = tile.if %t{i} {{
  %s{i} = tile.add %v{i}, %v0
  tile.yield %s{i}
}} else {{
  tile.yield %v{i}
}}"""

SHAPES: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda length: _chain(_SMALL, _ARITHMETIC, length),
    "arithmetic on a looped tile": lambda length: _chain("", _ARITHMETIC, length),
    "reductions": lambda length: _chain(_SMALL, _REDUCTION, length),
    "stores and loads": lambda length: _chain(_SMALL, _ACCESS, length),
    "loops": lambda length: _chain(_SMALL, _LOOP, length),
    "branches": lambda length: _chain(_SMALL, _BRANCH, length),
    "transposes": lambda length: _chain(
        "", "%t{i} = tile.transpose %v{i} [1, 0]\n%v{next} = tile.add %t{i}, %v{i}", length, _SQUARE
    ),
    "shared buffers": _threads,
}


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tool: Path, source: str) -> tuple[dict[str, float], float]:
    """The seconds of each pass by MLIR's timers, and the CPU seconds of the whole process."""
    flags = ["--tile-to-nvvm", "--verify-each=false", "--mlir-disable-threading", "-o", "/dev/null"]
    timing = ["--mlir-timing", "--mlir-output-format=json"]
    before = _children_seconds()
    result = subprocess.run([tool, *flags, *timing], input=source, text=True, capture_output=True)
    if result.returncode:
        sys.exit(result.stderr[:2000])
    passes: dict[str, float] = collections.defaultdict(float)
    for entry in json.loads(result.stderr):
        if entry.get("name", "").endswith("Pass"):
            passes[entry["name"]] += entry["wall"]["duration"]
    return passes, _children_seconds() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tool", type=Path, default=Path(__file__).parents[1] / "build/bin/tile-opt"
    )
    parser.add_argument("--length", type=int, default=100, help="steps of the shorter kernel")
    parser.add_argument("--repeat", type=int, default=5, help="runs, of which the fastest counts")
    parser.add_argument("--only", default="", help="part of the name of a shape")
    options = parser.parse_args()

    print(f"{'':28}{'short, ms':>10}{'long, ms':>10}{'ratio':>7}{'of CPU time':>13}  longest pass")
    worst = 0.0
    for name, make in SHAPES.items():
        if options.only not in name:
            continue
        best = []
        for length in (options.length, 10 * options.length):
            runs = [measure(options.tool, make(length)) for _ in range(options.repeat)]
            passes = {key: min(run[0][key] for run in runs) for key in runs[0][0]}
            best.append((passes, sum(passes.values()), min(run[1] for run in runs)))
        (_, short, short_cpu), (passes, long, long_cpu) = best
        worst = max(worst, long / short)
        print(
            f"{name:28}{short * 1e3:10.1f}{long * 1e3:10.1f}{long / short:7.1f}"
            f"{long_cpu / short_cpu:13.1f}  {max(passes, key=passes.__getitem__)}",
            flush=True,
        )
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
