"""Finds what a target's pipeline runs before a pass."""

from __future__ import annotations

import re

from tilec import _core

_START = re.compile(r"\s*(?P<setting>tile-set-target\{target=(?P<target>\w+)\}\s*,\s*)?")
# By the start of a target's name.
_PIPELINES = {"sm": "tile-to-nvvm", "cpu": "tile-to-cpu", "npu": "tile-to-npu"}


def _name(passes: str) -> str:
    """That of the first."""
    return re.split(r"[^\w-]", passes)[0]


def lead_up_to(passes: str, default_target: str = "") -> str:
    """`passes`, after those that a real pipeline runs before the first of them.

    The pipeline is that of the target which `passes` begin by setting, or else that of the default,
    or else the first that has such a pass. If none has, nothing is added.
    """
    start = _START.match(passes)
    assert start is not None
    setting, rest = start["setting"] or "", passes[start.end() :]
    kinds = [kind for kind in _PIPELINES if (start["target"] or default_target).startswith(kind)]
    for kind in kinds or _PIPELINES:
        real = _core.list_passes(_PIPELINES[kind])
        if setting:
            real = [one for one in real if _name(one) != "tile-set-target"]
        names = [_name(one) for one in real]
        if _name(rest) in names:
            return setting + ",".join([*real[: names.index(_name(rest))], rest])
    return passes
