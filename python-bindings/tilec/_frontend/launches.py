"""The launches of a host function."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tilec import _core, _dtypes, _trees
from tilec._core import Error, Expr
from tilec._dtypes import PointerType
from tilec._frontend import entry, values
from tilec._frontend.memory import View
from tilec._frontend.parameters import Leaf
from tilec._frontend.pointers import Pointer
from tilec._frontend.sizes import ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Value


def _pass_on(thing: Any) -> tuple[Leaf, _core.Value, list[Expr]]:
    """What the callee knows of an argument, its operand, and its sizes or its value."""
    trace = current()
    if isinstance(thing, View):
        if thing.handle != thing.buffer.root:
            raise Error("a launch takes whole arguments, not parts of them")
        thing.buffer.touch()
        shape = [trace.sizes.example(size).constant for size in thing.extents]
        return Leaf(thing.buffer.dtype, "any", shape), thing.handle, list(thing.extents)
    if isinstance(thing, Pointer):
        buffer, moves = thing.buffer, (thing.offset, thing.shift)
        is_moved = any(values.to_index(x) != ZERO for x in moves)
        if buffer is None or is_moved or thing.dtype.stored is not buffer.dtype:
            raise Error("a launch takes whole arguments, not pointers that are moved or cast")
        buffer.touch()
        return Leaf(buffer.dtype, "any").to_pointer(thing.dtype), buffer.root, []
    value = values.operand(thing)
    if isinstance(value, float):
        return Leaf(_dtypes.float64, ""), trace.emit("tile.constant {} : f64", value), []
    value = Value(_dtypes.index, expr=Expr(value)) if type(value) is int else values.to_value(value)
    example = None if value.expr is None else trace.sizes.example(value.expr).constant
    leaf = Leaf(value.dtype, "", value=example)
    leaf.is_weak = value.wide is not None
    return leaf, value.ir, [] if value.expr is None else [value.expr]


def launch(
    blueprint: entry.Blueprint,
    arguments: Mapping[str, Any],
    keywords: Mapping[str, Any],
    geometry: Mapping[str, Any],
) -> None:
    host = current()
    if host.level != "host" or blueprint.level == "host":
        raise Error("only a function that is marked `tilec.host` can launch, and only kernels")
    passed = []

    def describe(thing: Any, path: str) -> Any:
        if not values.is_number_like(thing) and not isinstance(thing, Pointer):
            return thing
        if isinstance(thing, View) and isinstance(blueprint.annotations.get(path), PointerType):
            thing = thing.data_ptr() if thing.handle == thing.buffer.root else thing
        passed.append(_pass_on(thing))
        return passed[-1][0]

    described = {
        name: x if name in blueprint.constants else _trees.map_leaves(describe, x, name, Pointer)
        for name, x in arguments.items()
    }
    name = f"{blueprint.name}_{len(host.callees)}"
    callee = entry.trace_function(
        host.builder, dataclasses.replace(blueprint, name=name), described, keywords, host.kernel
    )
    host.callees.append(callee.kernel)
    host.watches.update(callee.watches)
    host.resume()
    callee.refuse_unused_keywords(blueprint.name)

    # What the callee has assumed of its sizes, the host assumes of its own.
    sized = [(leaf, exprs) for leaf, _, exprs in passed if not leaf.pointer]
    pairs = [pair for leaf, exprs in sized for pair in zip(leaf.declared, exprs, strict=True)]
    for leaf, exprs in sized:
        for assumed, actual in zip(leaf.symbols, exprs, strict=True):
            host.sizes.equate(assumed.substitute(pairs), actual)
    known = {symbol for symbol, _ in pairs}
    host.require(*(f.substitute(pairs) for f in callee.facts if known.issuperset(f.symbols)))

    syntax, holes = "tile.launch @{}({})", [name, [operand for _, operand, _ in passed]]
    for clause, sizes in geometry.items():
        if sizes is not None:
            syntax += " shared {}" if clause == "shared" else f" {clause} [{{}}]"
            holes.append(values.to_extents(sizes if isinstance(sizes, Sequence) else [sizes]))
    host.op(syntax, *holes)
