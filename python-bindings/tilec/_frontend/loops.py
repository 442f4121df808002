"""What a `for` can loop over on the device."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from typing import Any

from tilec._core import Error
from tilec._frontend import values


class DeviceLoop:
    """Gives the start of a loop op. One that can be iterated over can be unrolled instead."""

    def head(self) -> tuple[str, list[object]]:
        raise NotImplementedError

    def target(self, counters: list[Any]) -> Any:
        raise NotImplementedError


def _hint_syntax(hint: str) -> str:
    found = re.fullmatch(r"\.|u\+|([up])([1-9]\d*)?", hint)
    if not found:
        raise Error(f"expected a hint such as '.', 'u', 'u4', 'u+', 'p' or 'p8', found {hint!r}")
    return "" if hint == "." else f'hint "{hint}"'


class Range(DeviceLoop):
    def __init__(self, start: Any, stop: Any, step: Any, hint: str = ".") -> None:
        self._bounds = [values.operand(bound) for bound in (start, stop, step)]
        if any(map(values.extents_of, self._bounds)):
            raise Error("the bounds of a loop must be numbers, not tiles")
        self._hint = _hint_syntax(hint)

    @property
    def is_constant(self) -> bool:
        return all(isinstance(bound, int) for bound in self._bounds)

    def head(self) -> tuple[str, list[object]]:
        syntax = "tile.for %counter = {} to {} step {} " + self._hint
        return syntax, [values.to_index(bound) for bound in self._bounds]

    def target(self, counters: list[Any]) -> Any:
        return counters[0]

    def __iter__(self) -> Iterator[int]:
        return iter(range(*(operator.index(bound) for bound in self._bounds)))  # type: ignore[arg-type]


class TaskMapping:
    """Gives each worker an ordered list of tasks. `a * b` puts all of `b` at each task of `a`."""

    def __init__(self, syntax: str, rank: int) -> None:
        self._syntax, self._rank = syntax, rank

    @staticmethod
    def factor(kind: str, shape: tuple[Any, ...], ranks: Any) -> TaskMapping:
        sizes = ", ".join(str(operator.index(size)) for size in shape)
        order = "" if ranks is None else f" ranks {[operator.index(rank) for rank in ranks]}"
        return TaskMapping(f"{kind}({sizes}){order}", len(shape))

    def __mul__(self, other: TaskMapping) -> TaskMapping:
        return TaskMapping(f"{self._syntax} * {other._syntax}", self._rank)

    def on(self, worker: Any, hint: str = ".") -> Tasks:
        """The tasks of `worker`, for a `for` statement."""
        names = ", ".join(f"%task{axis}" for axis in range(self._rank))
        syntax = f"tile.for_tasks ({names}) in {self._syntax} worker {{}} {_hint_syntax(hint)}"
        return Tasks(syntax, worker)

    def __repr__(self) -> str:
        return self._syntax


class Tasks(DeviceLoop):
    def __init__(self, syntax: str, worker: Any) -> None:
        self._syntax, self._worker = syntax, worker

    def head(self) -> tuple[str, list[object]]:
        return self._syntax, [values.to_index(self._worker)]

    def target(self, counters: list[Any]) -> Any:
        return counters[0] if len(counters) == 1 else tuple(counters)
