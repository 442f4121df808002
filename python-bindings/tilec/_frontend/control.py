"""Branches and loops that run on the device. What their bodies change becomes their results."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from tilec import _core, _trees
from tilec._core import Error
from tilec._dtypes import DType
from tilec._frontend import arithmetic, values
from tilec._frontend.frames import EXIT, RESULT, RUNNING, Slot, State, Unknowable
from tilec._frontend.memory import Reference
from tilec._frontend.overhang import Valid
from tilec._frontend.trace import current
from tilec._frontend.values import Extents, Operand, Value

Remedy = Callable[[], None] | None
_MISSING = Unknowable("is not assigned on every path that leads here")


@dataclasses.dataclass(frozen=True)
class _Kind:
    """The type of a result, and the valid lanes that all its sources agree on."""

    dtype: DType
    extents: Extents
    valid: Valid

    @staticmethod
    def of(leaf: Any) -> _Kind:
        if isinstance(leaf, Reference) and leaf.is_read_by_name:
            return _Kind(leaf.buffer.dtype, leaf.extents, ())
        if isinstance(leaf, Value):
            return _Kind(leaf.dtype, leaf.extents, leaf.valid)
        if isinstance(leaf, Operand) or not values.is_number_like(leaf):
            raise Error(f"{leaf!r} is not a number or a tile")
        return _Kind(arithmetic.type_of(leaf), (), ())

    def join(self, other: _Kind) -> _Kind:
        extents = values.common_extents(self.extents, other.extents)
        is_alike = self.extents == other.extents
        valid = tuple(c for c in self.valid if c in other.valid and is_alike)
        return _Kind(arithmetic.promote(self.dtype, other.dtype), extents, valid)


class _Merge:
    """How the values that one variable has on several paths become one."""

    def __init__(self, tree: Any) -> None:
        self._structure, self._leaves = _trees.flatten(tree)
        # For each leaf that is not the same on all paths.
        self.kinds: dict[int, _Kind] = {}

    def add(self, tree: Any) -> bool:
        """Returns whether that changed the results. Raises if there can be none."""
        if isinstance(tree, Unknowable):
            tree.refuse("it", may_retrace=False)
        structure, leaves = _trees.flatten(tree)
        if structure != self._structure:
            raise Error("its structure changes")
        before = dict(self.kinds)
        for position, (first, leaf) in enumerate(zip(self._leaves, leaves, strict=True)):
            if position in self.kinds or not _is_same(first, leaf):
                self.kinds[position] = self.kinds.get(position) or _Kind.of(first)
                self.kinds[position] = self.kinds[position].join(_Kind.of(leaf))
        return self.kinds != before

    def vary_numbers(self) -> None:
        """For a path that gives no value, and so yields zeros."""
        for position, leaf in enumerate(self._leaves):
            if isinstance(leaf, Operand):
                self.kinds.setdefault(position, _Kind.of(leaf))

    def lower(self, tree: Any) -> list[_core.Value]:
        leaves = (
            [0] * len(self._leaves) if isinstance(tree, Unknowable) else _trees.flatten(tree)[1]
        )
        return [arithmetic.convert(leaves[p], k.dtype, k.extents).ir for p, k in self.kinds.items()]

    def lift(self, handles: list[_core.Value]) -> Any:
        """Takes its own from the front of `handles`."""
        leaves = list(self._leaves)
        for position, kind in self.kinds.items():
            leaves[position] = Value.of(handles.pop(0), kind.valid)
        return _trees.unflatten(self._structure, leaves)


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, Value) and isinstance(b, Value) and a.expr is not None:
        return (a.expr, a.extents) == (b.expr, b.extents)
    is_plain = type(a) is type(b) and isinstance(a, int | float | str | range | slice)
    return a is b or (is_plain and repr(a) == repr(b))


def _give_up(state: State, slot: Slot, reason: str, remedy: Remedy) -> Unknowable:
    unknowable = Unknowable(reason, remedy)
    if not state.is_variable(slot):
        unknowable.refuse(f"the item {slot[1]!r} of a container")
    return unknowable


def branch(condition: Value, bodies: Sequence[Callable[[], object]], remedy: Remedy = None) -> None:
    """Runs the first of two bodies where `condition` is true, and else the second.

    In a function of lanes both run, and each lane selects its results.
    """
    trace, before = current(), State()
    op = None if trace.is_lanewise else trace.op("tile.if {} { } else { }", condition.ir)

    def inside(path: int) -> contextlib.AbstractContextManager[None]:
        return trace.inside(op.blocks[path]) if op else contextlib.nullcontext()

    ends = []
    for path, body in enumerate(bodies):
        before.restore()
        with inside(path):
            body()
        ends.append(before.again())

    merges: dict[Slot, _Merge] = {}
    changes: dict[Slot, Any] = {}
    for slot in {**ends[0].slots, **ends[1].slots}:
        trees = [end.slots.get(slot, _MISSING) for end in ends]
        if trees[0] is trees[1]:
            changes[slot] = trees[0]
            continue
        # A path that has left does not use a variable, nor one that has not its result.
        paths = [
            (end, tree)
            for end, tree in zip(ends, trees, strict=True)
            if not isinstance(tree, Unknowable) or not _is_irrelevant(end, slot, tree)
        ]
        try:
            merges[slot] = _merge_paths(paths or [(ends[0], trees[0])])
        except Error as error:
            reason = f"differs between the paths of a run-time `if`: {error}"
            changes[slot] = _give_up(before, slot, reason, remedy)

    yields = []
    for path, end in enumerate(ends):
        end.restore()
        with inside(path):
            yields.append(
                [x for s, m in merges.items() for x in m.lower(end.slots.get(s, _MISSING))]
            )
    results = []
    if op is None:
        pairs = zip(*(map(Value.of, handles) for handles in yields), strict=True)
        results = [arithmetic.select(condition, *pair).ir for pair in pairs]
    elif yields[0]:
        op = op.with_results([handle.type for handle in yields[0]])
        for block, handles in zip(op.blocks, yields, strict=True):
            trace.end(block, "tile.yield {}", handles)
        results = op.results
    before.restore({**changes, **{slot: merge.lift(results) for slot, merge in merges.items()}})


def _is_irrelevant(end: State, slot: Slot, tree: Unknowable) -> bool:
    exit_ = end.slots.get((slot[0], EXIT), RUNNING)
    return tree is _MISSING if slot[1] == RESULT else isinstance(exit_, int) and exit_ != RUNNING


def _start_merge(state: State, tree: Any) -> _Merge:
    if isinstance(tree, Unknowable):
        tree.refuse("it", may_retrace=False)
    state.restore()
    return _Merge(tree)


def _merge_paths(paths: Sequence[tuple[State, Any]]) -> _Merge:
    merge = _start_merge(*paths[0])
    for state, tree in paths[1:]:
        state.restore()
        merge.add(tree)
    if len(paths) == 1:
        merge.vary_numbers()
    return merge


def loop(
    head: str,
    holes: Sequence[object],
    body: Callable[[list[_core.Value]], Any],
    condition: Value | None = None,
    remedy: Remedy = None,
) -> None:
    """Emits the loop op that starts with `head`. `body` gets its counters.

    With a `condition` it is a `tile.while`, and `body` gives the next one. The body is traced
    again until it is known which variables it changes, and to what types.
    """
    trace, before = current(), State()
    exit_slot = id(trace.frames[-1].variables), EXIT
    merges: dict[Slot, _Merge] = {}
    lost: dict[Slot, Any] = {}
    lead = [] if condition is None else [condition.ir]
    is_settled = False
    while not is_settled:
        before.restore()
        starts = [x for s, m in merges.items() for x in m.lower(before.slots.get(s, _MISSING))]
        names = [f"%carried{number}" for number in range(len(lead + starts))]
        carried = ", ".join(f"{name} = {{}}" for name in names)
        clause = f"({carried})" if lead else f"carry({carried})" if names else ""
        syntax = f"{head} {clause} {{ tile.yield {', '.join(names)} }}"
        op = trace.op(syntax, *holes, *lead, *starts)
        (block,) = op.blocks
        arguments = block.arguments
        counters = arguments[: len(arguments) - len(names)]
        handles = arguments[len(arguments) - len(starts) :]
        entry = {**lost, **{slot: merge.lift(handles) for slot, merge in merges.items()}}
        before.restore({**entry, exit_slot: RUNNING})
        with trace.inside(block):
            again = body(counters)
            end = before.again()
            is_settled = not _learn(before, end, merges, lost, remedy)
            if is_settled:
                end.restore()
                nexts = [x for s, m in merges.items() for x in m.lower(end.slots.get(s, _MISSING))]
                if lead:
                    nexts.insert(0, values.to_value(again).ir)
                elif (leaves := arithmetic.truth(end.slots[exit_slot])) is not False:
                    test = trace.op("tile.if {} { }", values.to_value(leaves).ir)
                    trace.end(test.blocks[0], "tile.break {}", nexts)
        if not is_settled:
            op.erase()
    trace.end(block, "tile.yield {}", nexts)

    results = op.results[len(lead) :]
    inner = Unknowable("is assigned only inside a loop that may not run", remedy)
    changes = {slot: inner for slot in end.slots if slot not in before.slots}
    before.restore({**changes, **lost, **{s: merge.lift(results) for s, merge in merges.items()}})


def _learn(
    before: State, end: State, merges: dict[Slot, _Merge], lost: dict[Slot, Any], remedy: Remedy
) -> bool:
    """Adds what a run of a loop's body has changed. Returns whether any of it is new."""
    is_new = False
    for slot in {**before.slots, **end.slots}:
        start, tree = before.slots.get(slot, _MISSING), end.slots.get(slot, _MISSING)
        if slot in lost or (tree is start and slot not in merges):
            continue
        is_first_result = slot[1] == RESULT and start is _MISSING
        if isinstance(start, Unknowable) and before.is_variable(slot) and not is_first_result:
            continue
        try:
            if slot not in merges:
                is_new = True
                merges[slot] = _start_merge(*((end, tree) if is_first_result else (before, start)))
                if is_first_result:
                    merges[slot].vary_numbers()
            end.restore()
            is_new |= merges[slot].add(tree)
        except Error as error:
            is_new = True
            merges.pop(slot, None)
            lost[slot] = _give_up(before, slot, f"cannot be carried by the loop: {error}", remedy)
    return is_new
