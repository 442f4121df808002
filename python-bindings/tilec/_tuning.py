"""Measured tuning: tries values of the meta symbols and of a kernel's clauses."""

from __future__ import annotations

import concurrent.futures
import contextlib
import dataclasses
import hashlib
import itertools
import json
import math
import os
import pathlib
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilec import _core
from tilec._frontend.entry import CLAUSES, Blueprint
from tilec._frontend.trace import Trace

# Values of meta symbols and of clauses. Empty is the compiler's own choice.
Choice = dict[str, int]
Axes = Mapping[str, Sequence[int]]
_DEFAULT_MAX_CHOICES = 32
_MAX_REMEMBERED = 4096


def _key(clause: str) -> str:
    """No meta symbol has such a name."""
    return f"clause {clause}"


def apply(blueprint: Blueprint, choice: Choice) -> Blueprint:
    stated: dict[str, Any] = {c: (choice[_key(c)],) for c in CLAUSES if _key(c) in choice}
    return dataclasses.replace(blueprint, chosen=choice, **stated)


def list_choices(blueprint: Blueprint, trace: Trace, is_gpu: bool) -> list[Choice]:
    """The compiler's own choice, and others that are spread evenly over all there are."""
    metas = {
        name: [1 << n for n in range(high.bit_length()) if 1 << n >= low] or [low]
        for name, (low, high) in trace.metas.items()
    }
    spaces: list[dict[str, Sequence[int]]] = [{}]
    if blueprint.level == "block" and blueprint.grid is None and not trace.has_grid:
        spaces = [{"elements": (2048, 4096, 8192, 16384)}]
        # For a given row, either of these two fixes the other, so only one varies at a time.
        if is_gpu:
            spaces.append({"cluster": (1, 2, 4, 8, 16)})
            spaces = [{**space, "warps": (4, 8, 16)} for space in spaces]
    elif blueprint.level == "block" and is_gpu:
        spaces = [{"warps": (2, 4, 8)}]

    usable = CLAUSES if is_gpu else ["elements"]
    stated = {name: counts for name in usable if len(counts := getattr(blueprint, name)) > 1}
    share = ((blueprint.max_choices or _DEFAULT_MAX_CHOICES) - 1) // len(spaces)
    choices: list[Choice] = [{}]
    for space in spaces:
        free = {name: counts for name, counts in space.items() if name not in blueprint.clauses}
        axes = {_key(name): counts for name, counts in {**free, **stated}.items()}
        choices += [x for x in _spread({**metas, **axes}, share) if x not in choices]
    return choices


def _spread(axes: Axes, limit: int) -> list[Choice]:
    total = math.prod(map(len, axes.values())) if axes else 0
    count = min(total, limit)
    choices = []
    # A step that shares no factor with the total varies every axis.
    step = next(n for n in itertools.count(total // max(count, 1)) if math.gcd(n, total) == 1)
    for number in range(count):
        rest, choice = number * step, {}
        for name, options in axes.items():
            rest, digit = divmod(rest, len(options))
            choice[name] = options[digit]
        choices.append(choice)
    return choices


def identify(device: str) -> object:
    kind, _, ordinal = device.partition(":")
    return _core.architecture(int(ordinal)) if kind == "cuda" else (os.uname(), os.cpu_count())


def _show(label: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        bar = ("#" * (20 * done // total)).ljust(20, ".")
        print(f"\r{label} [{bar}] {done}/{total}", end="\n" * (done == total), file=sys.stderr)


def _fastest(
    name: str, kernels: Sequence[_core.Launcher], call: Callable[[Callable[..., Any]], Any]
) -> int:
    call(kernels[0].compile)

    def attempt(method: Callable[..., Any]) -> float:
        try:
            return call(method) or 0.0
        except _core.Error:  # Such as tiles that do not fit, or a cluster that cannot start.
            return math.inf

    total, times = 2 * len(kernels), []
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for time in pool.map(attempt, [kernel.compile for kernel in kernels]):
            times.append(time)
            _show(f"tuning {name}", len(times), total)
    for number, kernel in enumerate(kernels):
        if times[number] < math.inf:
            times[number] = attempt(kernel.measure) if number else call(kernel.measure)
        _show(f"tuning {name}", len(kernels) + number + 1, total)
    return times.index(min(times))


def _remember(path: pathlib.Path, choice: Choice) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_MAX_REMEMBERED]:
        old.unlink()
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        json.dump(choice, file)
    pathlib.Path(file.name).replace(path)


def choose(
    name: str,
    key: object,
    choices: list[Choice],
    make: Callable[[Choice], _core.Launcher],
    call: Callable[[Callable[..., Any]], Any],
) -> Choice:
    """The fastest choice, as measured now or remembered under `key`."""
    digest = hashlib.sha256(repr((key, choices)).encode()).hexdigest()
    folder = _core.cache_folder()
    path = pathlib.Path(folder, "tuning", digest) if folder else None
    with contextlib.suppress(OSError, ValueError):
        if path:
            return choices[choices.index(json.loads(path.read_text()))]
    best = choices[_fastest(name, [make(choice) for choice in choices], call)]
    with contextlib.suppress(OSError):
        if path:
            _remember(path, best)
    return best
