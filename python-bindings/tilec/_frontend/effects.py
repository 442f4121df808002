"""Asserts and prints. Lanes of overhang take no part in them."""

from __future__ import annotations

from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._frontend import arithmetic, values
from tilec._frontend.memory import mask_syntax
from tilec._frontend.trace import current
from tilec._frontend.values import Value


def check(condition: Any, message: str, mask: Any = None) -> None:
    holds = arithmetic.truth(condition)
    if holds is True:
        return
    trace = current()
    if holds is False and mask is None and trace.is_outside_regions:
        raise Error(f"assertion failed: {message}")
    value = arithmetic.cast(holds, _dtypes.int1)
    masking, masks = mask_syntax(mask, value.extents, value.valid)
    trace.allow_effect()
    trace.op("tile.assert {}, {}" + masking, value.ir, message, *masks)


def show(text: str, things: list[Any]) -> None:
    given = [values.to_value(thing) for thing in things]
    extents = values.common_extents(*(value.extents for value in given))
    masking, masks = mask_syntax(None, extents, values.lanewise_valid(given, extents))
    shown: list[Value] = [values.spread(x, extents) if x.extents else x for x in given]
    holes = [[value.ir for value in shown]] if shown else []
    current().allow_effect()
    current().op("tile.print {}" + " values({})" * len(holes) + masking, text, *holes, *masks)
