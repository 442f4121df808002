"""What a benchmark run is asked for, and what it reports."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Settings:
    suite: str
    seed: int | None
    with_compile: bool


@dataclass
class Row:
    """One workload's times, filled in as they come so that a failure keeps the earlier ones."""

    workload: str
    ours_us: float | None = None
    floor_us: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    error: str | None = None

    def fail(self, error: Exception) -> None:
        first_line = str(error).strip().partition("\n")[0]
        self.error = f"{type(error).__name__}: {first_line}"

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "error" or value}

    def over(self, baseline: float | None) -> float | None:
        return self.ours_us / baseline if self.ours_us and baseline else None


def _cell(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _geometric_mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.geometric_mean(known) if known else None


def format_table(rows: Sequence[Row]) -> str:
    peers = list(dict.fromkeys(name for row in rows for name in row.peers))
    columns = {"floor": [row.over(row.floor_us) for row in rows]}
    columns |= {name: [row.over(row.peers.get(name)) for row in rows] for name in peers}
    columns["best peer"] = [row.over(min(row.peers.values(), default=None)) for row in rows]

    table = [["microseconds", "ours", "floor", *peers, *(f"ours/{name}" for name in columns)]]
    for row, *ratios in zip(rows, *columns.values(), strict=True):
        times = [row.ours_us, row.floor_us, *map(row.peers.get, peers)]
        name = row.workload + (" (failed)" if row.error else "")
        table.append([name, *(_cell(t, 1) for t in times), *(_cell(r, 2) for r in ratios)])
    means = [_cell(_geometric_mean(ratios), 2) for ratios in columns.values()]
    table.append(["geometric mean", *[""] * (2 + len(peers)), *means])

    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in table
    )
