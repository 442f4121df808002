"""Runs Python's statements.

`break`, `continue` and `return` only set the hidden variable EXIT. Where that is not static, the
statements that follow go in a branch on it.
"""

from __future__ import annotations

import ast
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tilec import _core, _dtypes, _trees
from tilec._core import Error
from tilec._frontend import arithmetic, calls, control, effects, expressions, source, subscripts
from tilec._frontend.frames import BREAK, CONTINUE, EXIT, RESULT, RETURN, RUNNING
from tilec._frontend.loops import DeviceLoop, Range
from tilec._frontend.memory import Reference
from tilec._frontend.sizes import NotStatic, Retrace
from tilec._frontend.trace import current
from tilec._frontend.values import Value

_MAX_STATIC_TRIPS = 1 << 16
_EXITS = ast.Return | ast.Break | ast.Continue


def _has(kind: Any, statements: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, kind) for statement in statements for node in ast.walk(statement))


def _decide(node: ast.AST, is_static: bool) -> None:
    """Traces again, with this statement run while tracing, or else on the device."""
    decisions = current().decisions.is_static
    if not decisions.get(node) and decisions.get(node) is not is_static:
        decisions[node] = is_static
        raise Retrace


class Statements(expressions.Expressions):
    def run_function(self, tree: source.Definition) -> None:
        if isinstance(tree, ast.Lambda):
            self.frame.variables[RESULT] = expressions.read(self.evaluate(tree.body))
            return
        last = tree.body[-1]
        is_endless = isinstance(last, ast.While) and isinstance(last.test, ast.Constant)
        end = [] if is_endless else [ast.copy_location(ast.Return(), last)]
        self._block([*tree.body, *end], exits=RETURN)

    def _block(self, statements: Sequence[ast.stmt], exits: int | None = None) -> None:
        """`exits` is the only way to leave these statements, if there is just one."""
        variables = self.frame.variables
        for position, statement in enumerate(statements):
            if variables[EXIT] is not RUNNING:
                rest = functools.partial(self._block, statements[position:], exits)
                return self._unless_exited(rest, exits)
            if isinstance(statement, ast.If) and isinstance(statement.body[-1], _EXITS):
                return self._if(statement, statements[position + 1 :], exits)
            self.evaluate(statement)
        return None

    def _unless_exited(self, body: Callable[[], object], exits: int | None = None) -> None:
        variables = self.frame.variables
        state = variables[EXIT]
        if isinstance(state, int):
            if state == RUNNING:
                body()
            return

        def run() -> None:
            variables[EXIT] = RUNNING
            body()

        control.branch(state == RUNNING, [run, lambda: variables.update({EXIT: exits or state})])

    def _forgive(self, kind: int, others: Any, body: Sequence[ast.stmt]) -> None:
        """Ends an exit of that kind. `others` are the statements that leave by more."""
        state = self.frame.variables[EXIT]
        if isinstance(state, int) or not _has(others, body):
            state = state if isinstance(state, int) and state != kind else RUNNING
        else:
            state = arithmetic.select(state == kind, RUNNING, state)
        self.frame.variables[EXIT] = state

    def _pass(self, node: ast.Pass) -> None:
        pass

    def _break(self, node: ast.Break) -> None:
        self.frame.variables[EXIT] = BREAK

    def _continue(self, node: ast.Continue) -> None:
        self.frame.variables[EXIT] = CONTINUE

    def _return(self, node: ast.Return) -> None:
        result = expressions.read(self.evaluate(node.value)) if node.value else None
        if result is not None and len(current().frames) == 1:
            self.frame.node = node
            raise Error("a kernel returns nothing; assign the result to a parameter")
        self.frame.variables.update({RESULT: result, EXIT: RETURN})

    def _raise(self, node: ast.Raise) -> None:
        error = self.evaluate(node.exc) if node.exc else Error("there is nothing to raise again")
        self.frame.node = node
        raise error

    def _assert(self, node: ast.Assert) -> None:
        condition = self.evaluate(node.test)
        message = self.evaluate(node.msg) if node.msg else ast.unparse(node.test)
        self.at(node, effects.check, condition, str(message))

    def _functiondef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Error("a function inside a kernel cannot have decorators")
        self.frame.variables[node.name] = calls.define(node, self.frame, self.evaluate)

    def _expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Call):
            self.evaluate(node.value)
            return
        call = node.value
        function, args, keywords = self.arguments(call)
        if not isinstance(function, calls.Helper):
            function(*args, **keywords)
            return

        # Called as a statement, a helper writes through its parameters.
        given = function.bind(args, keywords)
        final = function.run(given, writes_through=True).variables
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return
        places = function.signature.bind_partial(
            *[None] * (len(args) - len(call.args)),
            *call.args,
            **{keyword.arg: keyword.value for keyword in call.keywords if keyword.arg},
        )
        for name, place in places.arguments.items():
            if final[name] is not given[name] and isinstance(
                place, ast.Name | ast.Subscript | ast.Attribute
            ):
                self.assign(place, final[name])

    def _assign(self, node: ast.Assign) -> None:
        value = self.at(node.value, expressions.read, self.evaluate(node.value))
        for target in node.targets:
            self.assign(target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, expressions.read(self.evaluate(node.value)))

    def _augassign(self, node: ast.AugAssign) -> None:
        old, write = self._place(node.target)
        new = self.at(node, expressions.OPERATORS[type(node.op)], old(), self.evaluate(node.value))
        self.at(node.target, write, new)

    def assign(self, target: ast.expr, value: Any) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            self.at(target, self._place(target)[1], value)
            return
        self.frame.node = target
        items, names = list(value), target.elts
        for at, name in enumerate(names):
            if isinstance(name, ast.Starred) and len(items) >= len(names) - 1:
                end = len(items) - (len(names) - at - 1)
                items[at:end] = [items[at:end]]
        if len(items) != len(names):
            raise Error(f"expected {len(names)} values to unpack, found {len(items)}")
        for name, item in zip(names, items, strict=True):
            self.assign(name.value if isinstance(name, ast.Starred) else name, item)

    def _place(self, target: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        """How to read and to write `target`, whose parts are evaluated once."""
        variables = self.frame.variables
        if isinstance(target, ast.Name):
            get = functools.partial(self.evaluate, target)
            if target.id in self.frame.outputs:
                return get, variables[target.id].store
            return get, functools.partial(variables.__setitem__, target.id)
        assert isinstance(target, ast.Attribute | ast.Subscript)
        owner = self.evaluate(target.value)
        if isinstance(target, ast.Attribute):
            if not _trees.is_record(type(owner)):
                raise Error("only a dataclass, or an object that flattens itself, can be changed")
            return (lambda: getattr(owner, target.attr)), lambda x: setattr(owner, target.attr, x)
        key = self.evaluate(target.slice)
        self.frame.node = target
        if isinstance(owner, Reference):
            part = operator.getitem(owner, key)
            return (lambda: part), part.store

        def write(value: Any) -> None:
            if isinstance(owner, Value) and owner.loaded_from is not None:
                raise Error(
                    "this variable holds what was loaded, so assigning to it stores nothing; "
                    "index the parameter itself, or copy the tile with `+`"
                )
            if isinstance(owner, Value):
                self.assign(target.value, subscripts.replace(owner, key, value))
            else:
                owner[key] = value

        return (lambda: owner[key]), write

    def _condition(self, node: ast.expr) -> Value | bool:
        condition = self.at(node, arithmetic.truth, self.evaluate(node))
        if isinstance(condition, Value) and condition.extents:
            if any(size.constant != 1 for size in condition.extents):
                raise Error(f"expected one condition, found a tile {condition}; use `where`")
            condition = condition[(0,) * condition.ndim]
        result: Value | bool = condition
        return result

    def _if(self, node: ast.If, rest: Sequence[ast.stmt] = (), exits: int | None = None) -> None:
        """`rest` follows a body that ends in an exit, so it belongs with the `else`."""
        if current().is_lanewise:
            condition = self.at(node.test, arithmetic.truth, self.evaluate(node.test))
        else:
            condition = self._condition(node.test)
        bodies = [
            functools.partial(self._block, body, exits)
            for body in (node.body, [*node.orelse, *rest])
        ]
        trace = current()
        if isinstance(condition, bool) or trace.decisions.is_static.get(node):
            bodies[not condition]()
            return
        tests = condition.conditions
        is_known = (
            tests is not None
            and not condition.extents
            and all(map(trace.sizes.is_of_launch, tests))
        )
        remedy = functools.partial(_decide, node, True) if is_known else None
        try:
            control.branch(condition, bodies, remedy)
        except Error:
            # The error may be in the path that these arguments do not take.
            if remedy:
                remedy()
            raise

    def _iteration(self, node: ast.For | ast.While, item: Any = None) -> None:
        if isinstance(node, ast.For):
            self.frame.outputs.discard(getattr(node.target, "id", ""))
            self.assign(node.target, item)
        self._block(node.body)
        self._forgive(CONTINUE, ast.Break | ast.Return, node.body)

    def _finish(self, node: ast.For | ast.While) -> None:
        if not node.orelse:
            self._forgive(BREAK, ast.Return, node.body)
            return
        is_done = self.frame.variables[EXIT] == RUNNING
        self._forgive(BREAK, ast.Return, node.body)
        if isinstance(is_done, Value):
            self._unless_exited(
                lambda: control.branch(is_done, [lambda: self._block(node.orelse), tuple])
            )
        elif is_done:
            self._block(node.orelse)

    def _unroll(self, node: ast.For, items: Iterable[Any]) -> None:
        for count, item in enumerate(items):
            state = self.frame.variables[EXIT]
            if isinstance(state, int) and state != RUNNING:
                break
            self.at(node, _check_trips, count)
            self._unless_exited(functools.partial(self._iteration, node, item))

    def _for(self, node: ast.For) -> None:
        trace, items = current(), self.evaluate(node.iter)
        if isinstance(items, range):
            items = Range(items.start, items.stop, items.step) if items else ()
        is_range = isinstance(items, Range)
        is_static = is_range and (trace.level == "host" or trace.decisions.is_static.get(node))
        if is_static or not isinstance(items, DeviceLoop):
            self._unroll(node, items)
            return self._finish(node)
        is_short = isinstance(items, Range) and items.is_constant and _is_short(items)

        def body(counters: list[_core.Value]) -> None:
            indices = [Value(_dtypes.index, expr=trace.builder.variable(x)) for x in counters]
            num_ops = trace.num_ops
            self._iteration(node, items.target(indices))
            if is_short and trace.num_ops == num_ops:
                _decide(node, True)

        remedy = functools.partial(_decide, node, True) if is_short else None
        self.frame.node = node
        try:
            control.loop(*items.head(), body, remedy=remedy)
        except NotStatic:
            if is_range and _is_short(items):
                _decide(node, True)
            raise
        return self._finish(node)

    def _while(self, node: ast.While) -> None:
        """Runs while tracing for as long as it is static and emits nothing."""
        trace, variables = current(), self.frame.variables
        is_static = trace.decisions.is_static.get(node)
        starts_static = isinstance(condition := self._condition(node.test), bool)
        for count in itertools.count():
            if is_static is False or not isinstance(condition, bool) or not condition:
                break
            self.at(node, _check_trips, count)
            num_ops = trace.num_ops
            self._iteration(node)
            if trace.num_ops != num_ops:
                _decide(node, False)
            condition = self._go_on(node)

        def body(counters: object) -> Any:
            self._iteration(node)
            return self._go_on(node)

        if condition is not False:
            entered = variables[EXIT]
            self.frame.node = node
            try:
                control.loop("tile.while", [], body, arithmetic.cast(condition, _dtypes.int1))
            except NotStatic:
                if starts_static and entered is RUNNING:
                    _decide(node, True)
                raise
        self._finish(node)

    def _go_on(self, node: ast.While) -> Any:
        state = self.frame.variables[EXIT]
        if isinstance(state, int):
            return state == RUNNING and self._condition(node.test)
        return self.choose(state == RUNNING, lambda: self._condition(node.test), bool)


def _is_short(items: Any) -> bool:
    """Whether a range is known when compiling, and worth unrolling where that is needed."""
    try:
        return next(itertools.islice(items, 1024, None), None) is None
    except NotStatic:
        return False


def _check_trips(count: int) -> None:
    if count >= _MAX_STATIC_TRIPS:
        raise Error(f"a loop that runs when compiling is past the limit of {count} iterations")
