"""The axes that the loops of a fused node share.

Inductor fuses nodes whose loops have the same product, as [32, 640] and [32, 32, 20]. They all get
the finest axes, so that tiles pass between them as they are. Axes are also split where an index
divides them, which makes that index affine.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from torch._inductor.virtualized import V
from torch.utils._sympy.functions import FloorDiv, Identity, ModularIndexing

from tilec.torch._sizes import Size, Untranslatable, divide

Axes = tuple[int, ...]
MAX_AXES = 8
_SYMBOLS = [sympy.Symbol(f"axis{n}", integer=True, nonnegative=True) for n in range(MAX_AXES)]


def is_axis(index: Size) -> bool:
    return index in _SYMBOLS


class Space:
    """Row-major axes: the free ones, and then those that reductions, scans and sorts consume."""

    def __init__(self, nodes: Sequence[Any]) -> None:
        _, group = max(nodes, key=lambda node: node.is_reduction()).group
        self._free, self._reduced = map(_plain, group)
        self._total = self._free * self._reduced
        self._needs_one_axis = any({"scan", "sort"} & find_collectives(node) for node in nodes)
        # The stride of each axis in the row-major order of all lanes, after the number of lanes.
        self._cuts: list[Size] = list(dict.fromkeys([self._total, self._reduced, sympy.S.One]))
        for node in nodes:
            for stride, _ in self._loops(node):
                self._cut(stride)
        while any(self._cut(at) for node in nodes for at in self._divisions(node)):
            pass

    @property
    def extents(self) -> list[Size]:
        return [divide(outer, inner) for outer, inner in itertools.pairwise(self._cuts)]

    @property
    def symbols(self) -> list[Size]:
        return _SYMBOLS[: len(self._cuts) - 1]

    @property
    def free_axes(self) -> Axes:
        return tuple(range(self._cuts.index(self._reduced)))

    @property
    def reduced_axes(self) -> Axes:
        return tuple(range(self._cuts.index(self._reduced), len(self._cuts) - 1))

    @property
    def position(self) -> Size:
        """A lane's number among those that are reduced with it."""
        return sum(self.symbols[axis] * self._cuts[axis + 1] for axis in self.reduced_axes)

    def axes_of(self, node: Any) -> Axes:
        return self.free_axes + (self.reduced_axes if self._spans_all(node) else ())

    def variables(self, node: Any) -> list[Size]:
        """What each loop variable of the node is."""
        cuts, symbols = self._cuts, self.symbols
        lane = sum(symbol * stride for symbol, stride in zip(symbols, cuts[1:], strict=True))
        found = []
        for stride, size in self._loops(node):
            end = self._find(stride * size)
            if end is not None and (start := self._find(stride)) is not None:
                parts = (symbols[n] * divide(cuts[n + 1], stride) for n in range(end, start))
                found.append(sum(parts, sympy.S.Zero))
            else:
                found.append(ModularIndexing(lane, stride, size))
        return found

    def simplify(self, index: Size) -> Size:
        index = _plain(index)
        if index.has(FloorDiv, ModularIndexing):
            ranges = dict(zip(self.symbols, self.extents, strict=True))
            index = V.graph.sizevars.simplify_with_ranges(index, ranges)
        return index

    def _spans_all(self, node: Any) -> bool:
        count = sympy.prod(_sizes_of(node))
        if divide(count, self._total) == 1:
            return True
        if divide(count, self._free) == 1:
            return False
        raise Untranslatable(f"a loop of {count} is fused with one of {self._total}")

    def _loops(self, node: Any) -> list[tuple[Size, Size]]:
        """The stride and the size of each."""
        stride = sympy.S.One if self._spans_all(node) else self._reduced
        loops = []
        for size in reversed(_sizes_of(node)):
            loops.append((stride, size))
            stride = stride * size
        return loops[::-1]

    def _find(self, stride: Size) -> int | None:
        return next((n for n, cut in enumerate(self._cuts) if divide(cut, stride) == 1), None)

    def _cut(self, stride: Size) -> bool:
        """Splits the axis that has such a stride inside it, if there is one."""
        if len(self._cuts) > MAX_AXES or self._find(stride) is not None:
            return False
        for axis, (outer, inner) in enumerate(itertools.pairwise(self._cuts)):
            if divide(outer, stride) is not None and divide(stride, inner) is not None:
                if self._needs_one_axis and axis in self.reduced_axes:
                    return False
                self._cuts.insert(axis + 1, stride)
                return True
        return False

    def _divisions(self, node: Any) -> Iterator[Size]:
        """The strides at which the node's indices divide an axis."""
        body = node._body
        given = dict(zip(body.var_ranges, self.variables(node), strict=True))
        strides = dict(zip(self.symbols, self._cuts[1:], strict=True))
        for index in body.indexing_exprs.values():
            if not sympy.sympify(index).has(FloorDiv, ModularIndexing):
                continue
            found = self.simplify(index.xreplace(given)).atoms(FloorDiv, ModularIndexing)
            for division in sorted(found, key=sympy.default_sort_key):
                base, *factors = division.args
                for divisor, symbol in itertools.product(
                    itertools.accumulate(factors, sympy.Mul), strides
                ):
                    slope = base.coeff(symbol)
                    if slope != 0 and (inner := divide(divisor, slope)) is not None:
                        yield strides[symbol] * inner


def _plain(size: Size) -> Size:
    """Without the wrappers and abbreviations that Inductor keeps for its own generators."""
    size = V.graph.sizevars.remove_precomputed_replacements(sympy.sympify(size))
    return V.graph.sizevars.simplify(size.replace(Identity, lambda inner: inner))


def _sizes_of(node: Any) -> list[Size]:
    return [_plain(size) for loops in node.get_ranges() for size in loops]


def find_collectives(node: Any) -> set[str]:
    """Those of "scan", "sort" and "bucketize" that a node has."""
    scans = {"scan" for name in node._body.submodules if name.startswith("scan")}
    return scans | {op for op in ("sort", "bucketize") if node._body.has_op(op)}
