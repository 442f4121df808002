"""Traces a function into a `tile.kernel` or a `tile.host`."""

from __future__ import annotations

import dataclasses
import functools
import math
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilec import _core, _steps, _trees
from tilec._core import Error, Expr
from tilec._dtypes import DType, PointerType
from tilec._frontend import arithmetic, source, statements, values
from tilec._frontend.frames import Frame
from tilec._frontend.memory import Buffer, Reference, View
from tilec._frontend.parameters import Jagged, JaggedBuffer, Leaf
from tilec._frontend.sizes import Retrace
from tilec._frontend.trace import Decisions, Trace, active
from tilec._symbol import Symbol
from tilec._tensor import Tensor

Grid = Callable[..., Any] | Sequence[Any] | int | None
_MAX_TRACES = 1000
CLAUSES = "elements", "cluster", "warps"


@dataclasses.dataclass(frozen=True)
class Blueprint:
    """All that defines a kernel."""

    function: types.FunctionType
    name: str
    # For a parameter, its arrangement, the type that a number is cast to, or a pointer type.
    annotations: Mapping[str, Tensor | DType | PointerType]
    constants: frozenset[str]
    level: str = "block"
    threads: tuple[int, ...] = ()
    grid: Grid = None
    # The `CLAUSES`. The first of each counts; tuning tries them all.
    elements: tuple[int, ...] = ()
    cluster: tuple[int, ...] = ()
    warps: tuple[int, ...] = ()
    max_choices: int | None = None
    # Values of meta symbols, by their names in the IR.
    chosen: Mapping[str, int] = dataclasses.field(default_factory=dict)

    @property
    def clauses(self) -> dict[str, int]:
        return {name: counts[0] for name in CLAUSES if (counts := getattr(self, name))}


class LocatedError(Error):
    """It already shows its place, so the trace of a host function adds none."""


def trace_function(
    builder: _core.Builder,
    blueprint: Blueprint,
    arguments: Mapping[str, Any],
    keywords: Mapping[str, Any],
    before: _core.Operation | None = None,
) -> Trace:
    """Adds the function to the builder's module. `arguments` come from `parameters.describe`."""
    decisions = Decisions()
    decisions.sizes.bindings = {Expr.symbol(k): Expr(x) for k, x in blueprint.chosen.items()}
    for _ in range(_MAX_TRACES):
        builder.insert_before(before) if before else builder.append_to(builder.module.body)
        trace = Trace(builder, decisions, keywords, blueprint.level)
        token = active.set(trace)
        try:
            _Entry(trace, blueprint, arguments).run()
            return trace
        except Retrace:
            for op in [*trace.callees, *([trace.kernel] if hasattr(trace, "kernel") else [])]:
                op.erase()
        except LocatedError:
            raise
        except Error as error:
            raise LocatedError(source.show(trace.places(), str(error))) from None
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            raise LocatedError(source.show(trace.places(), message)) from error
        finally:
            active.reset(token)
    raise Error(f"'{blueprint.name}' is past the limit of {_MAX_TRACES} attempts to trace it")


def _as_pointer(name: str, argument: Any, kind: PointerType) -> Leaf:
    if not isinstance(argument, Leaf) or argument.is_scalar:
        raise Error(f"argument '{name}': it is a pointer, so it must be an array")
    if argument.dtype is not kind.stored and not argument.fault:
        raise Error(f"argument '{name}': expected {kind.stored}, found {argument.dtype}")
    return argument.to_pointer(kind)


class _Entry:
    def __init__(self, trace: Trace, blueprint: Blueprint, arguments: Mapping[str, Any]) -> None:
        self.trace, self.blueprint, self.arguments = trace, blueprint, dict(arguments)
        self.tree = source.tree_of(blueprint.function)
        self.tensors = {
            name: tensor
            for name, tensor in blueprint.annotations.items()
            if isinstance(tensor, Tensor) and name not in blueprint.constants
        }
        # For each arranged parameter, the sizes of its source in the kernel's symbols.
        self.own_sizes: dict[str, dict[Expr, Expr]] = {}
        self.programs: dict[str, tuple[Buffer, Expr]] = {}

    def run(self) -> None:
        trace = self.trace
        frame = Frame(self.blueprint.function, self.tree, None)
        trace.frames.append(frame)
        self._declare()
        groups = self._find_alike()
        self._create()
        for name, argument in self.arguments.items():
            value = frame.variables[name] = self._bind(name, argument)
            if isinstance(value, Reference):
                frame.outputs.add(name)
        if (grid := self.blueprint.grid) is not None:
            sizes = grid(*map(frame.lookup, self.arguments)) if callable(grid) else grid
            sizes = sizes if isinstance(sizes, Sequence) else [sizes]
            trace.set_exprs("grid", list(values.to_extents(sizes)))
        statements.Statements(frame).run_function(self.tree)
        frame.node = self.tree
        for group in groups:
            self._check_programs(group)

    def _declare(self) -> None:
        trace = self.trace

        def declare(thing: Any, path: str) -> None:
            if isinstance(thing, Leaf):
                trace.leaves.append(thing)
                thing.declare(path.replace("_values", "") if is_jagged else path)

        for name, argument in self.arguments.items():
            is_jagged = isinstance(argument, Jagged)
            if isinstance(kind := self.blueprint.annotations.get(name), PointerType):
                argument = self.arguments[name] = _as_pointer(name, argument, kind)
            if name not in self.blueprint.constants:
                _trees.map_leaves(declare, argument, name)
        if any(leaf.device.startswith("cuda") for leaf in trace.leaves):
            for leaf in trace.leaves:
                leaf.is_scalar |= leaf.device == "cpu" and not (leaf.shape or leaf.pointer)

        shapes = {name: self._shape(name, tensor.source) for name, tensor in self.tensors.items()}
        stated = []
        for name, shape in shapes.items():
            own = self.own_sizes[name] = {}
            for size, actual in zip(self.tensors[name].source.shape, shape, strict=True):
                unknown = size.unknowns.get(size.expr) if isinstance(size, Symbol) else None
                if unknown and not unknown.meta_range and unknown.name not in trace.keywords:
                    trace.symbols.setdefault(unknown.expr, actual)
                    own.update({} if unknown.name else {unknown.expr: actual})
                stated.append((name, size, actual))
        for name, size, actual in stated:
            trace.sizes.equate(trace.resolve(size, self.own_sizes[name]), actual)

    def _shape(self, name: str, tensor: Tensor) -> list[Expr]:
        argument = self.arguments[name]
        if not isinstance(argument, Leaf | Jagged):
            raise Error(f"argument '{name}': expected an array, found {type(argument).__name__}")
        axis = argument.axis if isinstance(argument, Jagged) else None
        if axis != tensor.jagged_dim:
            raise Error(f"argument '{name}': expected jagged_dim {tensor.jagged_dim}, found {axis}")
        shape = argument.extents
        if len(shape) != tensor.ndim:
            raise Error(f"argument '{name}': expected rank {tensor.ndim}, found {len(shape)}")
        return shape

    def _find_alike(self) -> list[list[str]]:
        """The parameters that are arranged identically. Those of one shape share their sizes."""
        groups: dict[object, list[str]] = {}
        for name, tensor in self.tensors.items():
            axes = {size: Expr.axis(axis) for axis, size in enumerate(self.own_sizes[name])}
            resolve = functools.partial(self.trace.resolve, own=axes)
            steps = tuple(step.map(resolve) for step in tensor.steps())
            groups.setdefault((tensor.source.ndim, steps), []).append(name)
        for names in groups.values():
            first, *others = (self.arguments[name] for name in names)
            for other in others:
                if (
                    isinstance(first, Leaf)
                    and isinstance(other, Leaf)
                    and first.shape == other.shape
                ):
                    for a, b in zip(first.extents, other.extents, strict=True):
                        self.trace.sizes.try_equate(a, b)
        return list(groups.values())

    def _create(self) -> None:
        trace, blueprint = self.trace, self.blueprint
        parts = [leaf.syntax() for leaf in trace.leaves]
        kind = "host" if blueprint.level == "host" else "kernel"
        clauses = f"threads {list(blueprint.threads) or ''}" if blueprint.level == "thread" else ""
        clauses += "".join(f" {name} {count}" for name, count in blueprint.clauses.items())
        syntax = f"tile.{kind} @{{}}({', '.join(text for text, _ in parts)}) {clauses} {{ }}"
        trace.kernel = trace.op(syntax, blueprint.name, *(x for _, holes in parts for x in holes))
        trace.publish()
        (body,) = trace.kernel.blocks
        for leaf, handle in zip(trace.leaves, body.arguments, strict=True):
            leaf.handle = handle
        trace.move_to(body.operations[-1])

    def _bind(self, name: str, argument: Any) -> Any:
        if name in self.blueprint.constants:
            return argument
        annotation = self.blueprint.annotations.get(name)
        if isinstance(annotation, Tensor) and (annotation.ndim or annotation.steps()):
            return self._arrange(name, annotation, argument)
        if isinstance(argument, Jagged):
            raise Error(f"argument '{name}': a jagged tensor needs an arrangement")

        def bind(leaf: Any, path: str) -> Any:
            return leaf.bind() if isinstance(leaf, Leaf) else leaf

        value = _trees.map_leaves(bind, argument)
        return arithmetic.cast(value, annotation) if isinstance(annotation, DType) else value

    def _arrange(self, name: str, tensor: Tensor, argument: Leaf | Jagged) -> View:
        trace = self.trace
        resolve = functools.partial(trace.resolve, own=self.own_sizes[name])
        steps = [step.map(resolve) for step in tensor.outermost_steps()]
        if isinstance(argument, Jagged):
            argument.longest.scalar()
            buffer: Buffer = JaggedBuffer(argument, steps)
        elif argument.is_scalar:
            raise Error(f"argument '{name}': it is arranged, so it must be an array on the device")
        else:
            buffer = argument.buffer()
        if (other := tensor.source.other) is not None:
            other = values.operand(other)
            if isinstance(other, float) and math.isinf(other) and buffer.dtype.is_int():
                other = buffer.dtype.max if other > 0 else buffer.dtype.min
            assert not isinstance(other, values.Value)
            buffer.whole = trace.emit("tile.fill {} with {}", buffer.whole, values.literal(other))
            buffer.has_fill = True
        arranged = _steps.apply(trace.op, buffer.whole, steps)
        self.programs[name] = buffer, trace.offer_grid(arranged)
        return View(buffer, trace.emit("tile.program {}", arranged))

    def _check_programs(self, names: list[str]) -> None:
        sizes = self.trace.sizes
        used = [
            name for name in names if name in self.programs and self.programs[name][0].is_touched
        ]
        for name in used[1:]:
            expected, found = self.programs[used[0]][1], self.programs[name][1]
            if sizes.example(expected - found).constant:
                raise Error(
                    f"argument '{name}': it gives {sizes.example(found)} programs, but "
                    f"'{used[0]}', which is arranged alike, gives {sizes.example(expected)}"
                )
            self.trace.require(expected - found, found - expected)
