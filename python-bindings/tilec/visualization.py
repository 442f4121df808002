"""Draws views, layouts and task mappings as grids, in SVG."""

from __future__ import annotations

import html
import math
import os
import pathlib
import re
from collections.abc import Callable, Iterable
from typing import Any

from tilec import _core
from tilec._core import Error
from tilec._frontend.loops import TaskMapping
from tilec._tensor import Tensor, arrange

_CELL, _GAP = 30, 8
_MAX_LANES = 1 << 16
_WARP_SIZE = 32
_COLORS = "#9ecae1", "#fdd0a2", "#a1d99b", "#fcbba1", "#dadaeb", "#e7cb94"

# SVG elements, with their width and height.
_Drawing = tuple[str, int, int]


class Picture(str):
    """SVG text, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


def _cell(fill: str, *labels: object) -> _Drawing:
    parts = [f'<rect width="{_CELL}" height="{_CELL}" fill="{html.escape(fill)}" stroke="#555"/>']
    for row, label in enumerate(labels):
        y = _CELL // 2 + 4 + 12 * row - 6 * (len(labels) - 1)
        parts.append(f'<text x="{_CELL // 2}" y="{y}">{label}</text>')
    return "".join(parts), _CELL, _CELL


def _grid(drawings: Iterable[_Drawing], shape: Iterable[int], gap: int) -> _Drawing:
    """Drawings of one size, in row-major order. The last axis runs across."""
    *_, columns = 1, *shape
    parts, right, bottom = [], 0, 0
    for number, (text, width, height) in enumerate(drawings):
        x, y = number % columns * (width + gap), number // columns * (height + gap)
        parts.append(f'<g transform="translate({x} {y})">{text}</g>')
        right, bottom = max(right, x + width), y + height
    return "".join(parts), right, bottom


def _draw_levels(lanes: Any, ranks: list[int], color: str) -> _Drawing:
    if not ranks:
        return _cell(color, int(lanes)) if lanes >= 0 else _cell("none", "")
    level, inner = lanes.shape[: ranks[0]], lanes.shape[ranks[0] :]
    elements = lanes.reshape(math.prod(level), *inner)
    return _grid(
        (_draw_levels(one, ranks[1:], color) for one in elements), level, _GAP * (len(ranks) - 1)
    )


def _draw_view(view: Tensor, color: str) -> _Drawing:
    lanes = view.eval()
    if lanes.size > _MAX_LANES:
        raise Error(f"a picture is past the limit of {_MAX_LANES} lanes")
    if numbered := re.fullmatch(r"C(\d+)", color):
        color = _COLORS[int(numbered[1]) % len(_COLORS)]
    return _draw_levels(lanes, [x.ndim for x in view.levels()], color)


def _picture(drawings: Iterable[_Drawing], save_path: str | os.PathLike[str] | None) -> Picture:
    parts, width, top = [], 0, _GAP
    for text, right, bottom in drawings:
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
    return _picture([_draw_view(tensor, color or "C0")], save_path)


def visualize_arrangement(
    arrangement: Callable[..., Any],
    tensors: Iterable[Any],
    save_path: str | os.PathLike[str] | None = None,
) -> Picture:
    """The arranged tensors, one below another."""
    views = arrange(arrangement, tensors)
    return _picture([_draw_view(view, f"C{n}") for n, view in enumerate(views)], save_path)


def visualize_layout(layout: str, save_path: str | os.PathLike[str] | None = None) -> Picture:
    """Each element shows the first thread that holds it, and below that its register.

    `layout` is the text of a `#tile_gpu.layout`, as a report or `Type.layout` gives it. A `+` marks
    an element that more threads hold. Colors tell warps apart, and a tooltip has all the ids.
    """
    if not isinstance(layout, str):
        raise Error(f"expected the text of a layout, found {layout!r}")
    shape, elements = _core.tabulate_layout(layout, _MAX_LANES)
    warps = 1 + max(warp for owners in elements for _, _, warp, _ in owners)

    def draw(owners: list[list[int]]) -> _Drawing:
        register, lane, warp, block = owners[0]
        text, width, height = _cell(
            _COLORS[(block * warps + warp) % len(_COLORS)],
            warp * _WARP_SIZE + lane,
            f"r{register}{'+' * (len(owners) > 1)}",
        )
        title = f"register {register}, lane {lane}, warp {warp}, block {block}"
        if len(owners) > 1:
            title += f"; {len(owners)} replicas"
        return f"<title>{title}</title>{text}", width, height

    return _picture([_grid(map(draw, elements), shape, 0)], save_path)


def visualize_mapping(
    mapping: TaskMapping | str, save_path: str | os.PathLike[str] | None = None
) -> Picture:
    """Each task shows its worker, and below that its place among that worker's tasks.

    `mapping` is made of `spatial` and `repeat`, or is text like "repeat(2, 1) * spatial(2, 2)".
    """
    shape, tasks = _core.tabulate_layout(f"#tile.mapping<{mapping}>", _MAX_LANES)
    cells = (
        _cell(_COLORS[worker % len(_COLORS)], worker, f"#{n}") for ((n, worker, _, _),) in tasks
    )
    return _picture([_grid(cells, shape, 0)], save_path)
