"""Translates a fused node of Inductor to a kernel over whole tensors."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch._inductor.utils import get_fused_kernel_name
from torch._inductor.virtualized import V

import tilec.language as tl
from tilec import _core
from tilec._core import Expr
from tilec._frontend import trace
from tilec._frontend.values import Value
from tilec.torch import _pointwise
from tilec.torch._collectives import Collectives
from tilec.torch._lanes import Indexer, Lanes, compute_type, find_parameters, stored_type
from tilec.torch._memory import Memory
from tilec.torch._sizes import Size, Untranslatable, is_nonnegative
from tilec.torch._space import Space
from tilec.torch._terms import Access, Recorder, Term
from tilec.torch._views import View, place_all

_LONGEST_NAME = 60


@dataclasses.dataclass(frozen=True)
class Translation:
    """A kernel, whose arguments are the sizes and then the views."""

    name: str
    text: str
    sizes: list[Size]
    views: list[View]
    # The views that are passed by value: a GPU's kernel may read a scalar that the host has.
    by_value: set[View]
    # The buffers that it needs no memory for.
    local: set[str]


def name_of(nodes: Sequence[Any]) -> str:
    name = get_fused_kernel_name(nodes, "original_aten")
    return "".join(c if c.isalnum() else "_" for c in name)[:_LONGEST_NAME]


def translate(nodes: Sequence[Any]) -> Translation:
    tracer = trace.Trace(_core.Builder(_core.Module()), trace.Decisions(), {}, "block")
    token = trace.active.set(tracer)
    try:
        return _Translator(nodes, tracer).finish()
    finally:
        trace.active.reset(token)


class _Translator:
    def __init__(self, nodes: Sequence[Any], tracer: trace.Trace) -> None:
        self._name, self._trace = name_of(nodes), tracer
        self._space = Space(nodes)
        self._record = record = Recorder(nodes, self._space)
        places = place_all(record.accesses, record.ranges)
        self._written = {places[one].view for one in places if one.kind != "load"}
        views = dict.fromkeys(place.view for place in places.values())
        self._views = sorted(views, key=self._written.__contains__)
        is_host = nodes[0].get_device().type == "cpu"
        self._by_value = {v for v in views if not is_host and V.graph.is_unspec_arg(v.buffer)}

        extents = self._space.extents + [size for view in views for size in view.shape]
        used = record.indices + extents + [x for place in places.values() for x in place.at]
        found = {x for size in used for x in find_parameters(size, record.ranges)}
        # The dialect takes each symbol of a shape to be at least 0, which padding need not be.
        found |= {size for size in extents if not all(map(is_nonnegative, size.free_symbols))}
        self._sizes = sorted(found, key=sympy.default_sort_key)
        arguments = self._declare()
        self._memory = Memory(self._indexer, places, arguments)
        self._collectives = Collectives(self._indexer, self._space.reduced_axes)

    def _declare(self) -> dict[View, _core.Value]:
        """Makes the kernel and the indexer, and gives the argument for each view."""
        parts, holes, facts = [], [], []
        indices = {}
        for size in self._sizes:
            name = self._trace.new_name(str(size) if size.is_Symbol else "n")
            is_integer = getattr(size, "is_integer", False)
            kind = "index" if is_integer else "f64" if isinstance(size, sympy.Expr) else "i1"
            parts.append(f"%{name}: {kind}")
            if is_integer:
                indices[size] = Value(tl.index, expr=Expr.symbol(name))
                least = next((x for x in (1, 0) if is_nonnegative(size - x)), None)
                facts += [] if least is None else [Expr.symbol(name) - Expr(least)]
        self._indexer = indexer = Indexer(self._space.symbols, indices)
        indexer.extents = list(map(indexer.expr, self._space.extents))

        for position, view in enumerate(self._views):
            dtype = stored_type(V.graph.get_dtype(view.buffer))
            name = f"{'out' if view in self._written else 'in'}{position}"
            if view in self._by_value:
                kind = "f64" if dtype.is_floating() else "i1" if dtype.is_bool() else "index"
                parts.append(f"%{name}: {kind}")
            else:
                parts.append(f"%{name}: view<{dtype.ir_name}{'[{}]' * bool(view.shape)}>")
                holes += [list(map(indexer.expr, view.shape))] if view.shape else []
        kernel = self._trace.op(f"tile.kernel @{{}}({', '.join(parts)}) {{ }}", self._name, *holes)
        self._trace.kernel = kernel
        self._trace.require(*facts)
        (body,) = kernel.blocks
        self._trace.move_to(body.operations[-1])
        for size, handle in zip(self._sizes, body.arguments, strict=False):
            indexer.known.setdefault(size, Lanes(Value.of(handle)))
        handles = body.arguments[len(self._sizes) :]
        return dict(zip(self._views, handles, strict=True))

    def finish(self) -> Translation:
        self._run({}, self._record.terms + self._record.effects)
        text = str(self._trace.builder.module.run("cse"))
        views, local = self._views, self._record.local
        return Translation(self._name, text, self._sizes, views, self._by_value, local)

    def _run(self, known: dict[Term, Any], terms: Sequence[Term]) -> None:
        def look_up(x: Any) -> Any:
            if isinstance(x, tuple):
                return tuple(map(look_up, x))
            return known[x] if isinstance(x, Term) else x

        for term in terms:
            args = list(map(look_up, term.args))
            mask = look_up(args[0].mask) if args and isinstance(args[0], Access) else None
            known[term] = self._emit(term, args, mask)

    def _emit(self, term: Term, args: list[Any], mask: Lanes | None) -> Any:
        indexer, memory, collectives = self._indexer, self._memory, self._collectives
        match term.op:
            case "load":
                return memory.load(args[0], mask)
            case "store":
                return memory.store(args[0], args[1], mask, args[2])
            case "check" | "require" | "bucketize":
                return getattr(memory, term.op)(*args)
            case "reduction":
                return collectives.reduce(*args)
            case "scan":
                return collectives.scan(args[0], args[1], term.options["combiner"], self._run)
            case "sort":
                return collectives.sort(*args)
            case "frexp":
                return [Lanes(x, args[0].axes) for x in tl.frexp(args[0].typed.raw)]
            case "item":
                return args[0][args[1]]
            case "constant":
                return _constant(*args)
            case "index":
                return self._index(*args)
            case "indirect":
                indexer.known[self._record.indirect[term]] = self._wrap(*args)
                return None
        if term.op not in _pointwise.FUNCTIONS:
            raise Untranslatable(f"there is no operation '{term.op}'")
        tiles = [x for x in args if isinstance(x, Lanes)]
        if term.op not in _pointwise.COMPARISONS or not all(x.dtype for x in tiles):
            args = [x.typed if isinstance(x, Lanes) else x for x in args]
        return indexer.apply(_pointwise.FUNCTIONS[term.op], *args, **term.options)

    def _index(self, size: Size, dtype: torch.dtype) -> Lanes:
        lanes, target = self._indexer.value(size), compute_type(dtype)
        extent = self._record.ranges.get(size)
        fits = dtype in (torch.int32, torch.int64) or (
            target.is_int() and extent is not None and is_nonnegative(target.max - extent)
        )
        lanes = dataclasses.replace(lanes, dtype=target)
        return lanes if fits and lanes.raw.expr is not None else lanes.typed

    def _wrap(self, lanes: Lanes, size: Size, wraps: bool) -> Lanes:
        def wrap(x: Value, extent: Value) -> Any:
            return tl.where(x < 0, x + tl.int64(extent), x)

        lanes = self._indexer.apply(tl.int64, lanes.typed)
        return self._indexer.apply(wrap, lanes, self._indexer.value(size)) if wraps else lanes


def _constant(number: Any, dtype: torch.dtype) -> Lanes:
    target = compute_type(dtype)
    if dtype in (torch.int32, torch.int64) and abs(number) < 1 << 31:
        return Lanes(Value(tl.index, expr=Expr(int(number))), dtype=target)
    return Lanes(_pointwise.constant(number, target))
