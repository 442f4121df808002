"""Draws a view as nested grids, in SVG."""

from __future__ import annotations

import html
import math
import os
import pathlib
import re
from collections.abc import Callable, Iterable
from typing import Any

from tilec._core import Error
from tilec._tensor import Tensor

_CELL, _GAP = 30, 8
_MAX_LANES = 1 << 16
_COLORS = "#9ecae1", "#fdd0a2", "#a1d99b", "#fcbba1", "#dadaeb", "#e7cb94"


class Picture(str):
    """SVG text, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


def _draw(lanes: Any, ranks: list[int], color: str) -> tuple[str, int, int]:
    """The levels of those ranks, with their width and height. A level's last axis runs across."""
    if not ranks:
        fill, label = (color, int(lanes)) if lanes >= 0 else ("none", "")
        cell = f'<rect width="{_CELL}" height="{_CELL}" fill="{fill}" stroke="#555"/>'
        return f'{cell}<text x="{_CELL // 2}" y="{_CELL // 2 + 4}">{label}</text>', _CELL, _CELL
    level, inner = lanes.shape[: ranks[0]], lanes.shape[ranks[0] :]
    columns, gap = level[-1] if level else 1, _GAP * (len(ranks) - 1)
    parts, right, bottom = [], 0, 0
    for number, element in enumerate(lanes.reshape(math.prod(level), *inner)):
        text, width, height = _draw(element, ranks[1:], color)
        x, y = number % columns * (width + gap), number // columns * (height + gap)
        parts.append(f'<g transform="translate({x} {y})">{text}</g>')
        right, bottom = max(right, x + width), y + height
    return "".join(parts), right, bottom


def _picture(
    views: Iterable[tuple[Tensor, str]], save_path: str | os.PathLike[str] | None
) -> Picture:
    parts, width, top = [], 0, _GAP
    for view, color in views:
        lanes = view.eval()
        if lanes.size > _MAX_LANES:
            raise Error(f"a picture is past the limit of {_MAX_LANES} lanes")
        if numbered := re.fullmatch(r"C(\d+)", color):
            color = _COLORS[int(numbered[1]) % len(_COLORS)]
        text, right, bottom = _draw(lanes, [x.ndim for x in view.levels()], html.escape(color))
        parts.append(f'<g transform="translate({_GAP} {top})">{text}</g>')
        width, top = max(width, right + 2 * _GAP), top + bottom + 3 * _GAP
    picture = Picture(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
        f'font-family="sans-serif" font-size="11" text-anchor="middle">{"".join(parts)}</svg>\n'
    )
    if save_path is not None:
        if pathlib.Path(save_path).suffix.lower() != ".svg":
            raise Error(f"a picture is SVG, so its name must end in .svg, not {save_path}")
        pathlib.Path(save_path).write_text(picture, encoding="utf-8")
    return picture


def visualize(
    tensor: Tensor, color: str | None = None, save_path: str | os.PathLike[str] | None = None
) -> Picture:
    """Each lane shows its position in the source, or is blank if it is invalid.

    All sizes must be integers. `color` is one of CSS, or "C0", "C1", ...
    """
    return _picture([(tensor, color or "C0")], save_path)


def visualize_arrangement(
    arrangement: Callable[..., Any],
    tensors: Iterable[Any],
    save_path: str | os.PathLike[str] | None = None,
) -> Picture:
    """The arranged tensors, one below another."""
    arranged = arrangement(*tensors)
    views = [arranged] if isinstance(arranged, Tensor) else arranged
    return _picture([(view, f"C{number}") for number, view in enumerate(views)], save_path)
