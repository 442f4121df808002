"""Measured tuning: tries values of the meta symbols and numbers of warps."""

from __future__ import annotations

import concurrent.futures
import contextlib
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

# A value for each meta symbol, and under WARPS the number of warps. Empty is the compiler's own.
Choice = dict[str, int]
WARPS = "num warps"
_DEFAULT_MAX_CHOICES = 32
_MAX_REMEMBERED = 4096


def list_choices(
    metas: Mapping[str, tuple[int, int]], warps: Sequence[int], limit: int | None
) -> list[Choice]:
    """The compiler's own choice, and others that are spread evenly over all there are."""
    axes = {
        name: [1 << n for n in range(high.bit_length()) if 1 << n >= low] or [low]
        for name, (low, high) in metas.items()
    }
    axes.update({WARPS: list(warps)} if warps else {})
    total = math.prod(map(len, axes.values())) if axes else 0
    count = min(total, (limit or _DEFAULT_MAX_CHOICES) - 1)
    choices: list[Choice] = [{}]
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

    def compiles(kernel: _core.Launcher) -> bool:
        try:
            call(kernel.compile)
        except _core.Error:  # Such as tiles that do not fit.
            return False
        return True

    total, usable = 2 * len(kernels), []
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, is_usable in enumerate(pool.map(compiles, kernels), 1):
            usable.append(is_usable)
            _show(f"tuning {name}", done, total)
    times = []
    for done, (kernel, is_usable) in enumerate(zip(kernels, usable, strict=True), len(kernels) + 1):
        times.append(call(kernel.measure) if is_usable else math.inf)
        _show(f"tuning {name}", done, total)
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
