"""What can be proven of Inductor's sizes and indices, which are SymPy expressions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import sympy
from torch._inductor.virtualized import V
from torch.utils._sympy.functions import FloorDiv, Max, Min, ModularIndexing

Size: TypeAlias = Any
# The extent of each axis and of each indirect index, by its symbol.
Ranges: TypeAlias = Mapping[Size, Size]


class Untranslatable(Exception):
    """Why a fused node gets no kernel of ours."""


def is_nonnegative(size: Size) -> bool:
    size = sympy.expand(size)
    return bool(size >= 0 if size.is_number else V.graph.sizevars.statically_known_geq(size, 0))


def divide(size: Size, divisor: Size) -> Size | None:
    """The quotient, if it is whole for any values of the symbols."""
    size, divisor = sympy.sympify(size), sympy.sympify(divisor)
    if size == divisor:
        return sympy.S.One
    if divisor == 0:
        return None
    quotient = size / divisor
    if not quotient.is_integer and quotient.has(sympy.Add):
        # Opaque, as SymPy would take our functions apart.
        hidden = {part: sympy.Dummy(integer=True) for part in quotient.atoms(sympy.Function)}
        quotient = sympy.cancel(quotient.xreplace(hidden))
        if not quotient.is_integer:
            return None
        return quotient.xreplace({dummy: part for part, dummy in hidden.items()})
    return quotient if quotient.is_integer else None


def split_terms(index: Size, ranges: Ranges) -> tuple[dict[Size, Size], Size]:
    """An index as a sum: the factor of each part that varies by lane, and the rest."""
    factors: dict[Size, Size] = {}
    rest = sympy.S.Zero
    for term in sympy.Add.make_args(index):
        factor, part = term.as_independent(*ranges, as_Add=False) if ranges else (term, sympy.S.One)
        if part == 1 or term == 0:
            rest += term
            continue
        inner, constant = split_terms(part, ranges) if part.is_Add else ({part: 1}, 0)
        rest += factor * constant
        for one, times in inner.items():
            factors[one] = factors.get(one, 0) + factor * times
    return {part: factor for part, factor in factors.items() if factor != 0}, rest


def bounds(index: Size, ranges: Ranges) -> tuple[Size, Size] | None:
    """No lane is below the first or above the second."""
    factors, low = split_terms(index, ranges)
    high = low
    for part, factor in factors.items():
        ends = _bounds_of_part(part, ranges)
        if ends is None or not (is_nonnegative(factor) or is_nonnegative(-factor)):
            return None
        least, most = ends if is_nonnegative(factor) else ends[::-1]
        low, high = low + factor * least, high + factor * most
    return low, high


def _bounds_of_part(part: Size, ranges: Ranges) -> tuple[Size, Size] | None:
    if part in ranges:
        return sympy.S.Zero, ranges[part] - 1
    if isinstance(part, Min | Max):
        each = [ends for one in part.args if (ends := bounds(one, ranges))]
        lows, highs = ([ends[side] for ends in each] for side in (0, 1))
        return (part.func(*lows), part.func(*highs)) if len(each) == len(part.args) else None
    if not isinstance(part, FloorDiv | ModularIndexing):
        return None
    base, *constants = part.args
    if any(one.has(*ranges) or not is_nonnegative(one - 1) for one in constants):
        return None
    if isinstance(part, ModularIndexing):
        return sympy.S.Zero, constants[1] - 1
    ends = bounds(base, ranges)
    return ends and (FloorDiv(ends[0], constants[0]), FloorDiv(ends[1], constants[0]))
